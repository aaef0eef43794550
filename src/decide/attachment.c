/*
 * attachment.c
 *		Which message a file goes with, and whether a request shows it.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "decide/attachment.h"
#include "decide/replan.h"
#include "decide/shown.h"
#include "model/attachment.h"
#include "util/text.h"

/*
 * A file's estimate is its worst case, because a budget's hold must cover that.  Measured so
 * against the window, it would bring on a summary too early, and lose files that the model
 * could still see.  So the window counts what a file commonly takes.
 */
#define LIKELY(tokens) ((tokens) / 4)

typedef struct Choice
{
	Attachment *attachment;
	const char *objection; /* why it is not shown, or NULL */
	bool is_placed;		   /* an earlier message has it */
} Choice;

struct Showing
{
	ModelRequest *request;
	AttachmentRoom room;
	int64 tokens_left;
	int64 refused_up_to; /* the id of a message */
	List *choices;
};

static Json *
add_all(Json *array, const Json *descriptions)
{
	json_foreach(description, descriptions)
		array = json_push(array ? array : json_new_array(),
						  attachment_to_json(attachment_from_json(description)));
	return array;
}

/* The files that came with the news of those numbers.  The goal counts as number 0. */
static Json *
given_with(const Run *run, int first, int last)
{
	Json *given = json_new_array();

	json_foreach(description, run->attachments)
	{
		int64 news = json_get_int(description, "news", 0);

		if (news >= first && news <= last)
			json_push(given, description);
	}
	return add_all(NULL, given);
}

/* As in wording_brief(), the one conversation of a run without a plan gets its news as messages. */
static Json *
of_brief(const Run *run)
{
	Json *attachments = given_with(
		run, 0, run_is_planned(run) || run->messages != NIL ? json_length(run->news) : 0);

	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_CONTEXT && !call->detail.withheld)
			attachments = add_all(attachments, call->detail.attachments);
	}
	return attachments;
}

/* A summary says the brief again, and all that the model has not yet replied to. */
static Json *
of_summary(const Run *run, const Message *summary)
{
	Json *attachments = of_brief(run);

	foreach_newest(const Message, message, shown_messages(run, run_step(run, summary->step_id)))
	{
		if (message->role == MESSAGE_ASSISTANT)
			break;
		if (message->role == MESSAGE_TOOL)
			attachments = add_all(attachments, message->attachments);
	}
	return attachments;
}

static Json *
of_news(const Run *run)
{
	int number = 1;

	foreach_ptr(const Message, message, run->messages)
		number += message->purpose == SAYS_NEWS;
	return given_with(run, number, number);
}

Decision *
attachments_assign(const Run *run, Decision *decision)
{
	foreach_ptr(Message, message, decision->messages)
	{
		if (message->purpose == SAYS_BRIEF || message->purpose == SAYS_REPLAN)
			message->attachments = of_brief(run);
		else if (message->purpose == SAYS_SUMMARY)
			message->attachments = of_summary(run, message);
		else if (message->purpose == SAYS_NEWS)
			message->attachments = of_news(run);
		else if (message->purpose == SAYS_RESULT || message->purpose == SAYS_EXCERPT)
			message->attachments = run_call(run, message->call_id)->detail.attachments;
	}
	return decision;
}

/*
 * A server may refuse a file for what only it knows: the model has no vision, or
 * the file is damaged.  The request is then made without the files that it had
 * and could spare, and after a second refusal without any such.
 */
static int64
refused_up_to(const Run *run, const ModelDef *model)
{
	int64 message_id = -1;

	foreach_ptr(const Call, call, run->calls)
	{
		if (call->id > run->retried_after && text_equal(call->reason_code, ATTACHMENT_REFUSED) &&
			text_equal(call->name, model->name))
			message_id = message_id < 0 ? call->message_id : PG_INT64_MAX;
	}
	return message_id;
}

static Showing *
new_showing(const Run *run, const ModelDef *model, int64 tokens, ModelRequest *request)
{
	Showing *showing = palloc(sizeof(Showing));

	*showing = (Showing){request, model_attachment_room(model), tokens, refused_up_to(run, model)};
	return showing;
}

static Choice *
choice_for(const Showing *showing, const Json *description)
{
	int64 id = json_get_int(description, "id", 0);

	foreach_ptr(Choice, choice, showing->choices)
	{
		if (choice->attachment->id == id)
			return choice;
	}
	return NULL;
}

static Choice *
add_choice(Showing *showing, const Json *description)
{
	Choice *choice = palloc0(sizeof(Choice));

	choice->attachment = attachment_from_json(description);
	choice->attachment->tokens = model_estimate_attachment(showing->room.model, choice->attachment);
	showing->choices = lappend(showing->choices, choice);
	return choice;
}

static void
require(Showing *showing, const Json *description)
{
	Choice *choice = add_choice(showing, description);

	choice->objection = model_admit_attachment(&showing->room, choice->attachment);
	if (choice->objection != NULL)
		showing->request->refusal =
			psprintf("Attachment %s cannot be shown. %s", attachment_label(choice->attachment),
					 choice->objection);
}

static void
offer(Showing *showing, const Json *descriptions, int64 message_id)
{
	json_foreach(description, descriptions)
	{
		Choice *choice = choice_for(showing, description) ? NULL : add_choice(showing, description);

		if (choice == NULL)
			continue;
		if (message_id <= showing->refused_up_to)
			choice->objection = "The model's server refused a request that had it.";
		else if (choice->attachment->tokens > showing->tokens_left)
			choice->objection = "There is no room for it.";
		else
			choice->objection = model_admit_attachment(&showing->room, choice->attachment);

		if (choice->objection == NULL)
		{
			showing->tokens_left -= choice->attachment->tokens;
			showing->request->can_spare_attachments = true;
		}
	}
}

Showing *
attachments_choose(const Run *run, const ModelDef *model, const List *messages,
				   ModelRequest *request)
{
	Showing *showing = NULL;

	foreach_newest(const Message, message, messages)
	{
		if (message->attachments == NULL)
			continue;
		if (showing == NULL)
		{
			/* A tool's long PDF must not cost the run its whole budget. */
			showing = new_showing(run, model, run->contract->limits.max_tokens / 2, request);
			json_foreach(description, run->attachments)
			{
				if (!json_get_bool(description, "inherited") &&
					choice_for(showing, description) == NULL)
					require(showing, description);
			}
		}
		offer(showing, message->attachments, message->id);
	}
	return showing;
}

/* A result names its own files, so it needs a note only for one that does not follow it. */
uint64
attachments_show(Showing *showing, const Message *stored, ModelMessage *message, uint64 hash)
{
	List *notes = NIL;

	json_foreach(description, stored->attachments)
	{
		Choice *choice = choice_for(showing, description);
		const char *label = attachment_label(choice->attachment);

		if (choice->objection != NULL)
			notes = lappend(notes, psprintf("[Attachment %s cannot be shown to you. %s]", label,
											choice->objection));
		else if (choice->is_placed)
			notes = lappend(notes, psprintf("[Attachment %s is shown above.]", label));
		else
		{
			message->attachments = lappend(message->attachments, choice->attachment);
			if (message->role == MODEL_ROLE_USER)
				notes = lappend(notes, psprintf("[Attachment %s]", label));
		}
		choice->is_placed = true;
	}
	if (notes == NIL)
		return hash;

	message->text = psprintf("%s\n\n%s", message->text, names_join(notes, "\n"));
	message->estimate = NULL;
	return text_hash(message->text, hash);
}

void
attachments_show_to_judge(const Run *run, const ModelDef *model, int64 tokens,
						  ModelRequest *request)
{
	Json *seen = NULL;
	Showing *showing;

	foreach_ptr(const Message, message, run->messages)
		seen = add_all(seen, message->attachments);
	if (seen == NULL)
		return;

	showing = new_showing(run, model, tokens, request);
	offer(showing, seen, 0);

	/* Each step's brief has the same files, and one note of each is enough. */
	seen = json_new_array();
	foreach_ptr(const Choice, choice, showing->choices)
		json_push(seen, attachment_to_json(choice->attachment));
	(void) attachments_show(showing, &(Message){.attachments = seen}, llast(request->messages), 0);
}

int64
attachments_likely_tokens(const Message *message)
{
	int64 tokens = 0;

	json_foreach(description, message->attachments)
		tokens += model_estimate_attachment(NULL, attachment_from_json(description));
	return LIKELY(tokens);
}

int64
attachments_margin(const ModelRequest *request)
{
	int64 tokens = 0;

	foreach_ptr(const Attachment, attachment, model_request_attachments(request))
		tokens += attachment->tokens;
	return tokens - LIKELY(tokens);
}
