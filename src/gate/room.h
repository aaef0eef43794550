/*
 * room.h
 *		Keeps the results of a turn, and of a run, to what an executor can hold in memory.
 *
 * A result is never dropped once its call has been made.  Instead, when the results
 * so far have reached a limit, further calls are not made.
 */
#ifndef HARNESS_GATE_ROOM_H
#define HARNESS_GATE_ROOM_H

#include "store/record.h"

/* What a result counts for, with the files that came beside it. */
extern int64 room_taken_by(const Outcome *outcome);

/* Why the call may not be made, in words for the model; or NULL. */
extern const char *room_objection(const Run *run, const Call *call);

/*
 * The most bytes that the call's reply may have.  A turn's reads are sent in parallel, so they
 * divide the turn's limit among them.
 */
extern size_t room_for_reply(const Run *run, const Call *call);
extern bool room_is_shared(const Run *run, const Call *call);

#endif /* HARNESS_GATE_ROOM_H */
