/*
 * installation.h
 *		The extension as it is installed in the current database.
 */
#ifndef HARNESS_INSTALLATION_H
#define HARNESS_INSTALLATION_H

typedef struct Installation
{
	uint64 generation; /* changes when the extension is dropped and created again */
	Oid schema;
	Oid owner;
} Installation;

/* Absence, or a version other than the library's, is an error. */
extern const Installation *installation_get(void);

/* Is it there, in the library's version?  Then it stays until the transaction ends. */
extern bool installation_lock(void);

extern Oid installation_relation(const char *name);

#endif /* HARNESS_INSTALLATION_H */
