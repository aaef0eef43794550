/*
 * artifact.c
 *		Texts and files that are kept beside the conversation, not in it.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "model/model.h"
#include "tool/artifact.h"
#include "util/text.h"

#define RESULT_PREFIX "result-"
#define MOST_BYTES_PER_TOKEN 4 /* by the estimate */

char *
artifact_name_for_result(const Call *call)
{
	return psprintf(RESULT_PREFIX INT64_FORMAT, call->id);
}

size_t
artifact_fit(const char *text, int64 tokens)
{
	size_t length;

	if (tokens <= 0)
		return 0;
	length = strnlen(text, tokens * MOST_BYTES_PER_TOKEN + 1);

	/* No byte counts as more than one token. */
	while ((int64) length > tokens)
	{
		char *start = pnstrdup(text, length);
		int64 estimate = model_estimate_text(start);

		pfree(start);
		if (estimate <= tokens)
			break;
		length = Min(length - 1, (size_t) ((double) length * (double) tokens / (double) estimate));
	}
	while (length > 0 && (text[length] & 0xC0) == 0x80)
		length--;
	return length;
}

const char *
artifact_clip(const char *text, int64 tokens)
{
	size_t length = artifact_fit(text, tokens);

	return text[length] ? psprintf("%.*s [cut]", (int) length, text) : text;
}

char *
artifact_page(const char *name, const char *text, int64 offset, int64 tokens, bool can_read_on)
{
	size_t total = strlen(text);
	size_t start = offset;
	size_t end;
	const char *rest = "";

	while (start > 0 && (text[start] & 0xC0) == 0x80)
		start--;
	end = start + artifact_fit(text + start, Max(tokens, MAX_MULTIBYTE_CHAR_LEN));
	if (end < total)
		rest = can_read_on ? psprintf(" To go on, call read_artifact with offset %zu.", end)
						   : " The rest is too large to show; ask for less.";
	return psprintf("%.*s\n[Bytes %zu to %zu of %zu of artifact \"%s\".%s]", (int) (end - start),
					text + start, start, end, total, name, rest);
}

static bool
is_binary(const Json *args)
{
	return text_equal(json_get_string(args, "encoding"), "base64");
}

Json *
artifact_save(const Json *args)
{
	const char *name = json_get_string(args, "name");
	Datum content = CStringGetTextDatum(json_get_string(args, "content"));

	if (text_has_prefix(name, RESULT_PREFIX))
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("names that begin with \"%s\" are kept for large results", RESULT_PREFIX));

	/* The view decodes it for every reader, so it must decode now. */
	if (is_binary(args))
		content = DirectFunctionCall2(binary_decode, content, CStringGetTextDatum("base64"));
	return json_set_int(json_set_string(json_new_object(), "saved", name), "bytes",
						VARSIZE_ANY_EXHDR(DatumGetPointer(content)));
}

static const char *
find_artifact(const Run *run, const char *name, List **names)
{
	foreach_newest(Call, call, run->calls)
	{
		if (call->status != CALL_CONFIRMED || !call_is_action(call))
			continue;
		if (strcmp(artifact_name_for_result(call), name) == 0)
			return json_display(call_shown_result(call));
		if (call->kind != CALL_BUILTIN || strcmp(call->name, "save_artifact") != 0)
			continue;
		*names = lappend(*names, pstrdup(json_get_string(call->args, "name")));
		if (strcmp(llast(*names), name) == 0)
			return json_get_string(call->args, "content");
	}
	return NULL;
}

Json *
artifact_read(const Run *run, const Json *args, int64 tokens)
{
	const char *name = json_get_string(args, "name");
	int64 offset = json_get_int(args, "offset", 0);
	List *names = NIL;
	const char *text = find_artifact(run, name, &names);

	if (text == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("artifact \"%s\" does not exist", name),
				names ? errhint("The saved artifacts are: %s.", names_join(names, ", ")) : 0);
	if (offset < 0 || offset > (int64) strlen(text))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the offset must be between 0 and %zu", strlen(text)));
	return json_new_string(artifact_page(name, text, offset, tokens, true));
}
