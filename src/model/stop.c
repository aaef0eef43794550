/*
 * stop.c
 *		What a model's reason for stopping means.
 *
 * Gateways pass on the word of whichever provider is behind them, so one list
 * serves every API.  A word that is not on it may stand for any interruption, and
 * half an answer looks like a whole one, so such a reply is not used.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "model/provider.h"
#include "util/text.h"

typedef enum Stop
{
	STOP_FINISHED,
	STOP_FOR_CALLS,
	STOP_AT_CAP,
	STOP_AT_WINDOW,
	STOP_PAUSED,
	STOP_FILTERED,
	STOP_BAD_CALL,
	STOP_BAD_OUTPUT,
	STOP_BAD_REQUEST,
	STOP_SERVER_FAILED,
	STOP_UNKNOWN
} Stop;

/* Separated by spaces.  Letter case does not count. */
static const char *const words_of[] = {
	[STOP_FINISHED] = "stop end_turn stop_sequence eos eos_token complete completed",
	[STOP_FOR_CALLS] = "tool_calls tool_call tool_use function_call",
	[STOP_AT_CAP] = "length max_tokens max_output_tokens continuation",
	[STOP_AT_WINDOW] = "model_length model_context_window_exceeded",
	[STOP_PAUSED] = "pause_turn",
	[STOP_FILTERED] =
		"refusal content_filter content_filtered guardrail_intervened sensitive safety recitation language blocklist prohibited_content spii model_armor escalation pup_limited_disabled image_safety image_prohibited_content image_recitation",
	[STOP_BAD_CALL] =
		"function_call_filter malformed_function_call unexpected_tool_call too_many_tool_calls malformed_tool_use",
	[STOP_BAD_OUTPUT] = "schema_enforcement_failed malformed_response malformed_model_output",
	[STOP_BAD_REQUEST] = "missing_thought_signature",
	[STOP_SERVER_FAILED] =
		"error abort aborted insufficient_system_resource network_error failed cancelled queued in_progress",
};

/* Gemini's Chat Completions add a colon and a detail to the word. */
static Stop
meaning_of(const char *reason)
{
	const char *word = asc_tolower(reason, strcspn(reason, ": "));

	for (Stop stop = 0; stop < STOP_UNKNOWN; stop++)
	{
		if (names_contain(names_split(words_of[stop], ' '), word))
			return stop;
	}
	return STOP_UNKNOWN;
}

/*
 * The reply's text and calls must have been read.  "explanation" may be NULL.
 * Some servers never give a reason, and a body that arrived whole is all that
 * they have to say.
 */
void
reply_read_stop(ModelReply *reply, const char *reason, const char *explanation)
{
	const char *cause;
	const char *stopped;

	if (is_blank(reason) || reply->error_code)
		return;
	cause = is_blank(explanation) ? reason : psprintf("%s: %s", reason, explanation);
	stopped = psprintf("the model stopped for reason \"%s\"", cause);
	switch (meaning_of(reason))
	{
		case STOP_FINISHED:
			break;
		case STOP_FOR_CALLS:
			/* A server that cannot parse a call may drop it, and leave "Let me look that up." */
			reply->has_stray_call = reply->tool_calls == NIL;
			break;
		case STOP_AT_CAP:
			reply->finish = MODEL_FINISH_LENGTH;
			break;
		case STOP_AT_WINDOW:
			reply->finish = MODEL_FINISH_LENGTH;
			if (is_blank(reply->text) && reply->tool_calls == NIL)
				reply_fail(reply, "context_overflow", stopped, false);
			break;
		case STOP_PAUSED:
			reply->finish = MODEL_FINISH_PAUSED;
			break;
		case STOP_FILTERED:
			reply_refuse(reply, text_equal(reason, "refusal") ? explanation : cause);
			break;
		case STOP_BAD_CALL:
			reply_fail(reply, "tool_use_failed", stopped, true);
			break;
		case STOP_BAD_OUTPUT:
			reply_fail(reply, "malformed", stopped, true);
			break;
		case STOP_BAD_REQUEST:
			reply_fail(reply, "invalid_request", stopped, false);
			break;
		case STOP_SERVER_FAILED:
			reply_fail(reply, "server_error", stopped, true);
			break;
		case STOP_UNKNOWN:
			reply_fail(reply, "unfinished", stopped, true);
			break;
	}
}
