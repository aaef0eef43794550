/*
 * internal.h
 *		What the files of the row diff share.
 */
#ifndef HARNESS_ROWDIFF_INTERNAL_H
#define HARNESS_ROWDIFF_INTERNAL_H

#include "access/xlogdefs.h"
#include "common/sha2.h"
#include "datatype/timestamp.h"
#include "executor/tuptable.h"
#include "utils/hsearch.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "rowdiff/rowdiff.h"
#include "util/compat.h"

#define PREVIEW_HINT "Give the tool a \"preview\" function, which replaces the rehearsal."

typedef struct Digest
{
	uint8 bytes[PG_SHA256_DIGEST_LENGTH];
} Digest;

typedef struct DiffColumn
{
	const char *name;
	const char *member; /* if set, only this member of its JSON value counts */
	int position;		/* in DiffTable.columns */
	AttrNumber number;
	int16 length;
	bool by_value;
	FmgrInfo *converter;
} DiffColumn;

/* A table as users know it: for a partition, the root of its tree. */
typedef struct DiffTable
{
	Oid oid;
	const char *name;
	bool holds_runs;
	List *columns; /* of DiffColumn */
	List *key;	   /* those of them that identify a row */
	List *changes; /* of RowChange */
} DiffTable;

/* A relation that stores rows of a DiffTable. */
typedef struct DiffHeap
{
	DiffTable *table;
	Relation relation;
	AttrNumber *numbers; /* of the table's columns, by position */
	TupleTableSlot *old_slot;
	TupleTableSlot *new_slot;
} DiffHeap;

typedef struct RowVersion
{
	DiffHeap *heap; /* NULL before an insert and after a delete */
	ItemPointerData tid;
} RowVersion;

/* A RowVersion as a hash key, free of padding. */
typedef struct VersionKey
{
	Oid relation;
	BlockNumber block;
	uint32 offset;
} VersionKey;

/* The net change to one row.  Its versions can be read only until diff_close(). */
typedef struct RowChange
{
	RowVersion old;
	RowVersion new;
	bool is_replacement; /* the old row was deleted, and the new one inserted under its key */
	int position;		 /* in the order of writing */
	uint64 likeness;	 /* of an insert: a hash of its columns that no execution varies */
	Jsonb *key;
	Digest target;			/* of the table, the operation, the key and the old values */
	const char *new_values; /* a JSON object */
	Json *entry;			/* where it is shown with its values, if it is */
	Json *listed;			/* see row_diff_list() */
} RowChange;

/* Both versions of a row, fetched. */
typedef struct RowImages
{
	const RowChange *change;
	TupleTableSlot *old;
	TupleTableSlot *new;
} RowImages;

/* A sequence at the end of an execution. */
typedef struct SequenceState
{
	Oid sequence;
	const char *name;
	int64 increment;
	int64 cache;
	int64 value;	/* that the session had last drawn */
	int64 reserved; /* the last that any session had drawn, or taken into its cache */
} SequenceState;

/* What one execution of the work did. */
typedef struct Execution
{
	MemoryContext context;
	TimestampTz now; /* what now() and statement_timestamp() returned */
	TimestampTz statement_time;
	TimestampTz began_at; /* by the clock */
	TimestampTz ended_at;
	List *tables;		 /* of DiffTable; in the end sorted by name */
	List *heaps;		 /* of DiffHeap */
	List *changes;		 /* of RowChange, from all tables, sorted by target */
	List *used_tables;	 /* the OIDs of those that its statements name; for a partition, the root */
	List *target_tables; /* of those, the ones that they write to, even if no row changes */
	List *session_values;	 /* as text: the process and transaction ids that it asked for */
	List *sequences;		 /* of SequenceState */
	bool reads_clock;		 /* with clock_timestamp() */
	TimestampTz reads_from;	 /* the earliest time at which it may have done so */
	int64 utc_offset;		 /* of the time zone when it read the clock, in microseconds */
	bool is_of_dry_run;		 /* it is a whole call of a dry run */
	bool lists_all;			 /* each change gets its "listed" */
	bool made_temporary;	 /* which explains writes to the catalogs */
	const char *refused;	 /* what it tried that a diff cannot show */
	struct Execution *outer; /* while its work runs: the one that it is nested in */
} Execution;

/* rowdiff/watch.c */
extern void diff_watch(Execution *execution, RowDiffWork work, void *argument);

/* "behavior" completes "a tool that ...". */
pg_noreturn extern void diff_refuse(const char *behavior);

/* While it is set, a refusal says that the tool cannot be reversible. */
extern bool diff_is_for_images;

/* rowdiff/image.c */
extern Json *diff_images(const Execution *execution);

/* rowdiff/wal.c */
extern void diff_read_wal(Execution *execution, XLogRecPtr start);

/* rowdiff/table.c */
extern char *diff_relation_name(Oid relation);
extern Oid diff_root_table(Oid table);
extern bool diff_is_internal(Relation relation);
extern DiffHeap *diff_open_heap(Execution *execution, Oid oid);
extern void diff_close(Execution *execution);
extern void diff_check_size(const Execution *execution);

extern void diff_net_changes(Execution *execution);
extern HTAB *diff_create_hash(const char *name, Size key_size, Size entry_size);
extern VersionKey diff_version_key(Oid relation, const ItemPointerData *tid);
extern const char *diff_operation(const RowChange *change);
extern RowImages diff_fetch(const RowChange *change);
extern bool diff_column_changed(const RowImages *row, const DiffColumn *column);
extern Json *diff_old_value(const RowImages *row, const DiffColumn *column);
extern Json *diff_new_value(const RowImages *row, const DiffColumn *column);

/* rowdiff/show.c */
extern Json *diff_show(Execution *execution, Snapshot before);

/* rowdiff/summary.c */
extern Digest diff_digest(const char *bytes, size_t length);
extern int diff_compare_digests(const void *a, const void *b);
extern void diff_summarize(Execution *execution);
extern void diff_sort_changes(List *changes);

/* Did "whole" change every row that "part" did, from the same values? */
extern bool diff_rows_are_among(const Execution *part, const Execution *whole);

/* rowdiff/sequence.c: for an execution whose locks are still held. */
extern void diff_note_sequences(Execution *execution);

/*
 * The names of the sequences that gave out that value after one execution, and by the
 * end of another.  "before" is NULL for "at any time".
 */
extern List *diff_sequences_of(const char *value, const Execution *before, const Execution *after);

/*
 * Several sequences may have given out the same number.  Returns the one of "names" that feeds
 * the column, directly or through foreign keys; or all of them, if none does.
 */
extern List *diff_narrow_sequences(List *names, const Execution *execution, Oid table,
								   const char *column);

#endif /* HARNESS_ROWDIFF_INTERNAL_H */
