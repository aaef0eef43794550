/*
 * upkeep.h
 *		What an executor does about harness.retention, between its cycles.
 */
#ifndef HARNESS_UPKEEP_H
#define HARNESS_UPKEEP_H

/* Removes one portion if that is due, and has the database looked at when the next is. */
extern void upkeep_tend(void);

#endif /* HARNESS_UPKEEP_H */
