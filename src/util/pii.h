/*
 * pii.h
 *		Finds personal data that has a recognisable form.
 */
#ifndef HARNESS_UTIL_PII_H
#define HARNESS_UTIL_PII_H

#include "nodes/pg_list.h"

typedef struct PiiMatch
{
	const char *kind; /* email, phone, card, iban or ssn */
	int offset;		  /* in bytes */
	int length;
} PiiMatch;

/* A list of PiiMatch, in order and without overlaps. */
extern List *pii_find(const char *text);

/* The text with each match replaced by its kind in brackets. */
extern char *pii_mask(const char *text);

#endif /* HARNESS_UTIL_PII_H */
