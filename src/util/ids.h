/*
 * ids.h
 *		Lists of int64, which PostgreSQL's lists lack.  Each element points to one.
 */
#ifndef HARNESS_UTIL_IDS_H
#define HARNESS_UTIL_IDS_H

#include "util/compat.h"

extern List *ids_append(List *ids, int64 id);
extern List *ids_append_unique(List *ids, int64 id);
extern bool ids_contain(const List *ids, int64 id);
extern void ids_sort(List *ids);

/* As a bigint[]. */
extern Datum ids_to_array(const List *ids);

#endif /* HARNESS_UTIL_IDS_H */
