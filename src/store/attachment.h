/*
 * attachment.h
 *		The stored files, and which runs use them.
 *
 * A file belongs to a role and a tenant.  It stays while any run uses it.
 */
#ifndef HARNESS_STORE_ATTACHMENT_H
#define HARNESS_STORE_ATTACHMENT_H

#include "datatype/timestamp.h"

#include "media/attachment.h"
#include "store/record.h"

typedef struct AttachmentOwner
{
	const char *role;
	Oid role_id;
	const char *tenant_id;
} AttachmentOwner;

/* A run's files are its starter's, as its memories are. */
extern AttachmentOwner attachment_owner_of(const Run *run);

/*
 * The bytes must be an image or a PDF.  An owner's file of the same bytes and name is used
 * again.
 */
extern Attachment *attachment_store(const AttachmentOwner *owner, const char *bytes, size_t length,
									const char *name);

/* NULL if the owner has none such.  It cannot be removed until the transaction ends. */
extern Attachment *attachment_find(const AttachmentOwner *owner, int64 id);

/* Keeps the described files for as long as the run, and lets its readers see them. */
extern void attachment_use(int64 run_id, const Json *descriptions);

/* Sets its data_url and base64. */
extern void attachment_load(Attachment *attachment);

/*
 * Removes files that no run uses, and that were last attached before the cutoff.  Returns how
 * many.
 */
extern int attachment_prune(TimestampTz cutoff, int64 limit);

/* Removes the tenant's files, and those that only these runs use. */
extern void attachment_erase(const char *tenant_id, const List *run_ids);

#endif /* HARNESS_STORE_ATTACHMENT_H */
