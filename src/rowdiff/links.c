/*
 * links.c
 *		Adds to each row's digest which other rows have its new ids.
 *
 * The ids themselves differ between executions, and so may the order in which rows draw
 * them.  So an id is known by the rows that mention it, and a row by its ids in turn.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "rowdiff/variation.h"

/* Each round tells rows apart that differ only one link further away. */
#define ROUNDS 8

typedef struct LinkedId
{
	uint64 id;
	uint64 label;
} LinkedId;

typedef struct Mention
{
	LinkedId *id;
	int row;
	uint64 position;
} Mention;

Links
links_create(void)
{
	return (Links){diff_create_hash("harness diff ids", sizeof(uint64), sizeof(LinkedId)), NIL,
				   CurrentMemoryContext};
}

void
links_add(Links *links, uint64 id, int row, uint64 position)
{
	MemoryContext caller = MemoryContextSwitchTo(links->context);
	Mention *mention = palloc(sizeof(Mention));

	*mention = (Mention){hash_search(links->ids, &id, HASH_ENTER, NULL), row, position};
	links->mentions = lappend(links->mentions, mention);
	MemoryContextSwitchTo(caller);
}

static uint64
mix(uint64 label, const Mention *mention)
{
	return hash_bytes_extended((const unsigned char *) &label, sizeof(label), mention->position);
}

/* A row's label is the start of its digest.  Labels are summed, so order does not matter. */
static uint64
label_of(const Digest *digest)
{
	uint64 label;

	memcpy(&label, digest, sizeof(label));
	return label;
}

void
links_apply(Links *links, Digest *rows)
{
	for (int round = 0; round < ROUNDS; round++)
	{
		CHECK_FOR_INTERRUPTS();
		foreach_ptr(const Mention, mention, links->mentions)
			mention->id->label = 0;
		foreach_ptr(const Mention, mention, links->mentions)
			mention->id->label += mix(label_of(&rows[mention->row]), mention);
		foreach_ptr(const Mention, mention, links->mentions)
		{
			uint64 label = label_of(&rows[mention->row]) + mix(mention->id->label, mention);

			memcpy(&rows[mention->row], &label, sizeof(label));
		}
	}
	hash_destroy(links->ids);
	list_free_deep(links->mentions);
}
