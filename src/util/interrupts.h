/*
 * interrupts.h
 *		What a process does each time round a loop that waits on its latch.
 */
#ifndef HARNESS_UTIL_INTERRUPTS_H
#define HARNESS_UTIL_INTERRUPTS_H

/* Resets the latch, acts on a request to cancel or end, and reloads the settings if asked to. */
extern void interrupts_process(void);

#endif /* HARNESS_UTIL_INTERRUPTS_H */
