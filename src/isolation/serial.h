/*
 * serial.h
 *		Keeps a transaction serializable although its statements had fresh snapshots.
 *
 * PostgreSQL assumes that a serializable transaction never sees a concurrent one's
 * writes.  Ours may, which does no harm unless it has also missed some of them: it
 * would then come both before and after the other.  PostgreSQL records whose writes a
 * transaction has missed.  If none of those was visible in its newest snapshot, it has
 * read what it would have read with that snapshot throughout, and the usual checks hold.
 */
#ifndef HARNESS_ISOLATION_SERIAL_H
#define HARNESS_ISOLATION_SERIAL_H

#include "isolation/fresh.h"

/* Notes that the transaction has read as of this instant.  The check is made at its commit. */
extern void serial_note_sight(const Instant *instant);

#endif /* HARNESS_ISOLATION_SERIAL_H */
