/*
 * event.c
 *		What a change makes known: an event for people and hooks, or a command for another run.
 */
#include "postgres.h"

#include "apply/delivery.h"
#include "apply/internal.h"
#include "store/event.h"
#include "store/inbox.h"

/* An event lives only until it is saved, which is in this transaction. */
void
apply_event(Batch *batch, Run *run, const char *type, const Json *data)
{
	Event *event = palloc(sizeof(Event));

	*event = (Event){.run_id = run->id,
					 .id = event_next_id(),
					 .type = type,
					 .data = data ? data : json_new_object(),
					 .created_at = batch->now};
	apply_touch(run, &event->row, &run->unsaved_events);
	apply_deliveries(batch, run, event);
}

void
apply_post(Batch *batch, int64 run_id, const Json *command)
{
	Command *post = palloc(sizeof(Command));

	*post = (Command){run_id, command};
	batch->commands = lappend(batch->commands, post);
}
