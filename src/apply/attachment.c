/*
 * attachment.c
 *		Stores the files in a tool's result, and leaves their ids in their place.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "apply/apply.h"
#include "store/attachment.h"
#include "util/settings.h"
#include "util/text.h"

#define MAX_FILES_PER_RESULT 20

/* What to_json() writes before the digits of a bytea. */
#define HEX_PREFIX "\\x"

/* The digits of a bytea that is an image or a PDF; otherwise NULL. */
static const char *
digits_of_file(const Json *value)
{
	const char *digits = json_as_string(value);
	char signature[MEDIA_SIGNATURE_BYTES];
	size_t length;

	if (digits == NULL || strncmp(digits, HEX_PREFIX, strlen(HEX_PREFIX)) != 0)
		return NULL;
	digits += strlen(HEX_PREFIX);
	length = strspn(digits, "0123456789abcdef");
	if (digits[length] != '\0' || length % 2 != 0)
		return NULL;
	length = hex_decode(digits, Min(length, 2 * sizeof(signature)), signature);
	return media_type_of(signature, length) ? digits : NULL;
}

static bool
holds_file(const Json *value)
{
	check_stack_depth();
	json_foreach(item, value)
	{
		if (holds_file(item))
			return true;
	}
	return digits_of_file(value) != NULL;
}

/* Puts an object in the place of each file, and adds the file to the list. */
static List *
take_out_files(Json *value, List *files)
{
	const char *digits = digits_of_file(value);
	char *bytes;
	size_t length;

	check_stack_depth();
	json_foreach(item, value)
		files = take_out_files(item, files);
	if (digits == NULL)
		return files;

	bytes = palloc(strlen(digits) / 2);
	length = hex_decode(digits, strlen(digits), bytes);
	*value = *json_set_string(json_new_object(), "media_type", media_type_of(bytes, length));
	return result_files_add(files, bytes, length, NULL, value);
}

/*
 * Any other result from the database is read by a program, such as a compensation, which needs
 * the bytes.
 */
static bool
is_only_for_model(const Run *run, const Call *call)
{
	const Call *parent = run_call(run, call->parent_id);

	if (call->kind != CALL_SQL && !(call->kind == CALL_BUILTIN && text_equal(call->name, "query")))
		return false;
	return call->detail.compensate == NULL &&
		   (call->purpose == PURPOSE_CONTEXT ||
			(call->purpose == PURPOSE_ACT &&
			 (parent ? parent->kind == CALL_MODEL : run->tool_key != NULL)));
}

/* Why a file is not stored, or NULL. */
static const char *
objection(const ResultFile *file, int stored)
{
	if (stored >= MAX_FILES_PER_RESULT)
		return psprintf("A result can have at most %d files.", MAX_FILES_PER_RESULT);
	if (file->length > (size_t) harness_max_attachment_kb * 1024)
		return psprintf("The file is larger than %d kB.", harness_max_attachment_kb);
	return NULL;
}

static void
store_files(Run *run, Call *call, const List *files)
{
	AttachmentOwner owner = attachment_owner_of(run);
	Json *descriptions = NULL;

	foreach_ptr(const ResultFile, file, files)
	{
		const char *reason = objection(file, json_length(descriptions));
		const Attachment *stored;

		if (reason != NULL)
		{
			json_set_string(json_set_bool(file->place, "omitted", true), "reason", reason);
			continue;
		}
		stored = attachment_store(&owner, file->bytes, file->length, file->name);
		json_remove(file->place, "omitted");
		json_set_int(file->place, "attachment", stored->id);
		descriptions =
			json_push(descriptions ? descriptions : json_new_array(), attachment_to_json(stored));
	}
	attachment_use(run->id, descriptions);
	apply_notes(run, call, NULL, &(CallDetail){.attachments = descriptions});
}

const Json *
apply_result_files(Run *run, Call *call, const Outcome *outcome)
{
	Json *result;

	if (outcome->files != NIL)
		store_files(run, call, outcome->files);
	if (!is_only_for_model(run, call) || !holds_file(outcome->result))
		return outcome->result;

	result = json_copy(outcome->result);
	store_files(run, call, take_out_files(result, NIL));
	return result;
}
