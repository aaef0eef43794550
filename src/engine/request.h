/*
 * request.h
 *		Rebuilds the request of a past call of a model.
 */
#ifndef HARNESS_ENGINE_REQUEST_H
#define HARNESS_ENGINE_REQUEST_H

#include "store/record.h"

/* NULL if no request was made.  Warns if the result is known to differ from what was sent. */
extern const char *request_rebuild(int64 run_id, int64 call_id);

/*
 * The checksum by which request_rebuild() notices a difference.  It covers the whole prompt on
 * every turn, so it is a cheap CRC.
 */
extern int64 request_checksum(const char *body);

#endif /* HARNESS_ENGINE_REQUEST_H */
