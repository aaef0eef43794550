/*
 * upkeep.h
 *		What an executor does about harness.retention, between its cycles.
 */
#ifndef HARNESS_UPKEEP_H
#define HARNESS_UPKEEP_H

/* Removes one portion of old runs if that is due, and schedules a wake-up for the next. */
extern void upkeep_tend(void);

#endif /* HARNESS_UPKEEP_H */
