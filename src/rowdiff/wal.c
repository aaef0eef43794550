/*
 * wal.c
 *		Finds the tuples that this transaction wrote since a position in the WAL.
 *
 * Records of other transactions and of aborted subtransactions are passed over.
 * The rest name tuples that cannot be pruned while we are in progress; the one
 * exception, a speculative insertion that lost, is withdrawn by its own record.
 */
#include "postgres.h"

#include "access/heapam_xlog.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xlogutils.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/rel.h"

#include "rowdiff/internal.h"

#include RELATION_FILE_MAP_H

typedef struct KnownFile
{
	RelFileLocator file;
	DiffHeap *heap; /* NULL if its rows are left out */
} KnownFile;

typedef struct LiveVersion
{
	VersionKey key;
	RowChange *change;
} LiveVersion;

typedef struct WalScan
{
	Execution *execution;
	XLogReaderState *reader;
	HTAB *files;	   /* of KnownFile */
	HTAB *live;		   /* of LiveVersion: the newest version of each changed row */
	RowChange *moving; /* left one partition, and has yet to arrive in another */
	int position;
} WalScan;

static DiffHeap *
heap_of_file(WalScan *scan, RelFileLocator file)
{
	bool found;
	KnownFile *known = hash_search(scan->files, &file, HASH_ENTER, &found);

	if (!found)
	{

		Oid relation = relation_of_file(file);

		known->heap = OidIsValid(relation) ? diff_open_heap(scan->execution, relation) : NULL;
	}
	return known->heap;
}

static RowVersion
version_at(WalScan *scan, uint8 block_id, OffsetNumber offset)
{
	RelFileLocator file;
	BlockNumber block;
	RowVersion version;

	XLogRecGetBlockTag(scan->reader, block_id, &file, NULL, &block);
	version.heap = heap_of_file(scan, file);
	ItemPointerSet(&version.tid, block, offset);
	return version;
}

static LiveVersion *
search_live(WalScan *scan, RowVersion version, HASHACTION action)
{
	VersionKey key = diff_version_key(RelationGetRelid(version.heap->relation), &version.tid);

	return hash_search(scan->live, &key, action, NULL);
}

static RowChange *
begin_change(WalScan *scan, DiffTable *table)
{
	RowChange *change = palloc0(sizeof(RowChange));

	diff_check_size(scan->execution);
	change->position = scan->position++;
	table->changes = lappend(table->changes, change);
	return change;
}

/* Returns the change to the row whose version this was. */
static RowChange *
end_version(WalScan *scan, RowVersion version)
{
	LiveVersion *live = search_live(scan, version, HASH_REMOVE);
	RowChange *change = live ? live->change : begin_change(scan, version.heap->table);

	if (live == NULL)
		change->old = version;
	change->new.heap = NULL;
	return change;
}

static void
add_version(WalScan *scan, RowChange *change, RowVersion version)
{
	change->new = version;
	search_live(scan, version, HASH_ENTER)->change = change;
}

static void
read_insert(WalScan *scan, OffsetNumber offset)
{
	RowVersion version = version_at(scan, 0, offset);
	RowChange *change = scan->moving;

	if (version.heap == NULL)
		return;
	if (change && change->old.heap->table == version.heap->table)
		scan->moving = NULL;
	else
		change = begin_change(scan, version.heap->table);
	add_version(scan, change, version);
}

static void
read_multi_insert(WalScan *scan, const xl_heap_multi_insert *record)
{
	bool new_page = XLogRecGetInfo(scan->reader) & XLOG_HEAP_INIT_PAGE;

	for (int i = 0; i < record->ntuples; i++)
		read_insert(scan, new_page ? FirstOffsetNumber + i : record->offsets[i]);
}

static void
read_update(WalScan *scan, const xl_heap_update *record)
{
	uint8 old_block_id = XLogRecHasBlockRef(scan->reader, 1) ? 1 : 0;
	RowVersion old = version_at(scan, old_block_id, record->old_offnum);
	RowVersion new = version_at(scan, 0, record->new_offnum);

	if (old.heap && new.heap)
		add_version(scan, end_version(scan, old), new);
}

static void
read_delete(WalScan *scan, const xl_heap_delete *record)
{
	RowVersion version = version_at(scan, 0, record->offnum);
	RowChange *change;

	if (version.heap == NULL)
		return;
	change = end_version(scan, version);
	if ((record->flags & XLH_DELETE_IS_PARTITION_MOVE) && change->old.heap)
		scan->moving = change;
}

static void
read_record(WalScan *scan)
{
	RmgrId manager = XLogRecGetRmid(scan->reader);
	uint8 info = XLogRecGetInfo(scan->reader) & ~XLR_INFO_MASK;
	uint8 operation = info & XLOG_HEAP_OPMASK;
	const void *data = XLogRecGetData(scan->reader);

	if (manager == RM_HEAP_ID && operation == XLOG_HEAP_INSERT)
		read_insert(scan, ((const xl_heap_insert *) data)->offnum);
	else if (manager == RM_HEAP_ID && operation == XLOG_HEAP_DELETE)
		read_delete(scan, data);
	else if (manager == RM_HEAP_ID &&
			 (operation == XLOG_HEAP_UPDATE || operation == XLOG_HEAP_HOT_UPDATE))
		read_update(scan, data);
	else if (manager == RM_HEAP2_ID && operation == XLOG_HEAP2_MULTI_INSERT)
		read_multi_insert(scan, data);
}

static void
read_records(WalScan *scan, XLogRecPtr start, XLogRecPtr end)
{
	XLogBeginRead(scan->reader, start);
	while (scan->reader->EndRecPtr < end)
	{
		char *problem = NULL;

		CHECK_FOR_INTERRUPTS();
		if (XLogReadRecord(scan->reader, &problem) == NULL)
			ereport(ERROR, errcode(ERRCODE_IO_ERROR),
					errmsg("could not read WAL at %X/%X", LSN_FORMAT_ARGS(scan->reader->EndRecPtr)),
					problem ? errdetail_internal("%s", problem) : 0);
		if (TransactionIdIsCurrentTransactionId(XLogRecGetXid(scan->reader)))
			read_record(scan);
	}
}

void
diff_read_wal(Execution *execution, XLogRecPtr start)
{
	XLogRecPtr end = XactLastRecEnd;
	WalScan scan = {.execution = execution};

	if (end <= start)
		return;
	XLogFlush(end);

	scan.files = diff_create_hash("harness diff files", sizeof(RelFileLocator), sizeof(KnownFile));
	scan.live = diff_create_hash("harness diff rows", sizeof(VersionKey), sizeof(LiveVersion));
	scan.reader = XLogReaderAllocate(wal_segment_size, NULL,
									 XL_ROUTINE(.page_read = read_local_xlog_page,
												.segment_open = wal_segment_open,
												.segment_close = wal_segment_close),
									 NULL);
	if (scan.reader == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));

	/* No resource owner knows of the reader's open file. */
	PG_TRY();
	{
		read_records(&scan, start, end);
	}
	PG_FINALLY();
	{
		XLogReaderFree(scan.reader);
	}
	PG_END_TRY();
	hash_destroy(scan.live);
	hash_destroy(scan.files);
}
