/*
 * attachment.c
 *		The files that a run is given, and their bytes in its requests.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "engine/attachment.h"
#include "gate/gate.h"
#include "model/attachment.h"
#include "store/attachment.h"
#include "store/installation.h"
#include "store/separation.h"

static bool
describes(const Json *descriptions, int64 id)
{
	json_foreach(description, descriptions)
	{
		if (json_get_int(description, "id", 0) == id)
			return true;
	}
	return false;
}

/* Unless a setting keeps a role's tenants apart, its files need not name theirs. */
static const Attachment *
require_attachment(const Run *run, int64 id)
{
	AttachmentOwner owner = attachment_owner_of(run);
	const Attachment *attachment;

	installation_require_current();
	attachment = attachment_find(&owner, id);
	if (attachment == NULL && owner.tenant_id != NULL && separation_tenant_setting() == NULL &&
		gate_current_run() == NULL)
	{
		owner.tenant_id = NULL;
		attachment = attachment_find(&owner, id);
	}
	if (attachment == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("attachment " INT64_FORMAT " does not exist", id),
			errhint(
				"A run can be given only what the role that starts it has stored with harness.attach(), for the same tenant."));
	return attachment;
}

Json *
attachments_check(const Run *run, const AgentDef *agent, const Json *ids)
{
	Json *descriptions = json_new_array();
	AttachmentRoom room;

	if (json_length(ids) == 0)
		return NULL;

	room = model_attachment_room(definition_require_model(agent->model));
	json_foreach(description, run->attachments)
	{
		if (!json_get_bool(description, "inherited"))
			(void) model_admit_attachment(&room, attachment_from_json(description));
	}

	json_foreach(id, ids)
	{
		const Attachment *attachment = require_attachment(run, pg_strtoint64(id->text));
		const char *objection;

		if (describes(descriptions, attachment->id))
			continue;
		objection = model_admit_attachment(&room, attachment);
		if (objection != NULL)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("agent \"%s\" cannot be shown attachment %s", agent->name,
						   attachment_label(attachment)),
					errdetail_internal("%s", objection));
		json_push(descriptions, attachment_to_json(attachment));
	}
	return descriptions;
}

void
attachments_give(Run *run, const AgentDef *agent, const Run *source)
{
	Json *all = attachments_check(run, agent, json_get(run->contract_json, "attachments"));

	json_foreach(description, source ? source->attachments : NULL)
	{
		const Attachment *attachment = attachment_from_json(description);

		if (!describes(all, attachment->id))
			all = json_push(all ? all : json_new_array(),
							json_set_bool(attachment_to_json(attachment), "inherited", true));
	}
	run->attachments = all;
}

int64
attachments_size(const ModelRequest *request)
{
	int64 size = 0;

	foreach_ptr(const Attachment, attachment, model_request_attachments(request))
		size += attachment->media.size;
	return size;
}

MemoryContext
attachments_load(const ModelRequest *request)
{
	List *attachments = model_request_attachments(request);
	MemoryContext memory;
	MemoryContext caller;

	if (attachments == NIL)
		return NULL;
	memory =
		AllocSetContextCreate(CurrentMemoryContext, "harness attachments", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(memory);
	foreach_ptr(Attachment, attachment, attachments)
		attachment_load(attachment);
	MemoryContextSwitchTo(caller);
	return memory;
}
