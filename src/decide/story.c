/*
 * story.c
 *		Tells a thread to a run's model: what was said and done, in the order in which it happened.
 *
 * A run's record holds its work as well as its conversation: briefs, drafts and
 * requests for repair.  Other runs are shown only the user's words, the calls and
 * their results, and the accepted answer.  What no message says, such as that a
 * call was undone, goes in as a note.
 *
 * Runs overlap when one waits for a person.  Providers want a result right after
 * its call, so a stand-in goes there, and the result becomes a note in its place.
 */
#include "postgres.h"

#include "decide/excerpt.h"
#include "decide/remake.h"
#include "decide/story.h"
#include "decide/wording.h"
#include "store/history.h"
#include "util/ids.h"
#include "util/text.h"

typedef struct Entry
{
	const Run *run;
	Message *message;
	int position;	  /* in the order of adding, which settles ties */
	bool is_told;	  /* a result that stands beside its call already */
	const Call *late; /* for a result that came after others had spoken: its action */
} Entry;

typedef struct Story
{
	const Message *opening; /* the first message of the run that is told the story */
	const Message *last;	/* the run's own; nothing later is told */
	List *entries;			/* these are placed by the ids of their messages */
	List *notes;			/* and these, which have none, by their times */
	List *told;				/* of Message */
} Story;

static Message *
retell(const Message *source, MessageRole role, MessagePurpose purpose, const char *text)
{
	Message *message = palloc(sizeof(Message));

	*message = (Message){.run_id = source->run_id,
						 .id = source->id,
						 .step_id = source->step_id,
						 .role = role,
						 .purpose = purpose,
						 .created_at = source->created_at,
						 .text = text,
						 .is_retold = true};
	return message;
}

static List *
append_entry(List *entries, const Run *run, Message *message)
{
	Entry *entry = palloc(sizeof(Entry));

	*entry = (Entry){run, message, list_length(entries)};
	return lappend(entries, entry);
}

static void
add_entry(Story *story, const Run *run, Message *message)
{
	if (message->id <= story->last->id)
		story->entries = append_entry(story->entries, run, message);
}

static int
compare_entries(const ListCell *a, const ListCell *b)
{
	const Entry *left = lfirst(a);
	const Entry *right = lfirst(b);

	if (left->message->id != right->message->id)
		return left->message->id < right->message->id ? -1 : 1;
	return left->position - right->position;
}

static int
compare_notes(const ListCell *a, const ListCell *b)
{
	const Entry *left = lfirst(a);
	const Entry *right = lfirst(b);

	if (left->message->created_at != right->message->created_at)
		return left->message->created_at < right->message->created_at ? -1 : 1;
	return left->position - right->position;
}

/* Returns the note, even if it is too late to be told. */
static Message *
add_note(Story *story, const Run *run, TimestampTz time, const char *text)
{
	const Message *opening = linitial(run->messages);
	Message source = {.run_id = run->id, .created_at = Max(time, opening->created_at)};
	Message *note = retell(&source, MESSAGE_USER, SAYS_NOTICE, text);

	if (note->created_at <= story->last->created_at && opening->id <= story->last->id)
		story->notes = append_entry(story->notes, run, note);
	return note;
}

/* Some providers refuse a conversation that the assistant opens, or two of its turns in a row. */
static void
add_imported(Story *story, const Run *run)
{
	const Message *opening = linitial(run->messages);
	Message *previous = NULL;

	json_foreach(turn, json_get(run->contract_json, "history"))
	{
		MessageRole role =
			text_equal(json_get_string(turn, "role"), "user") ? MESSAGE_USER : MESSAGE_ASSISTANT;
		const char *text = json_get_string(turn, "content");

		if (previous == NULL && role == MESSAGE_ASSISTANT)
			add_entry(story, run, retell(opening, MESSAGE_USER, SAYS_NOTICE, wording_chat_opens));
		if (previous && previous->role == role)
		{
			previous->text = psprintf("%s\n\n%s", previous->text, text);
			continue;
		}
		previous = retell(opening, role, role == MESSAGE_USER ? SAYS_NEWS : SAYS_REPLY, text);
		add_entry(story, run, previous);
	}
}

/* The files that the user sent with the news of that number, or with the goal if it is 0. */
static Message *
with_files(Message *message, const Run *run, int number)
{
	Json *files = NULL;

	json_foreach(file, run->attachments)
	{
		if (json_get_int(file, "news", 0) == number)
			files = json_push(files ? files : json_new_array(), file);
	}
	message->attachments = files;
	return message;
}

/* A summary stands for all before it, so none is told that would hide the reader's own goal. */
static void
add_messages(Story *story, const Run *run)
{
	Message *opening = linitial(run->messages);
	const Message *answer = NULL;

	add_imported(story, run);
	add_entry(story, run,
			  strcmp(opening->text, run->goal) == 0
				  ? opening
				  : with_files(retell(opening, MESSAGE_USER, SAYS_BRIEF, run->goal), run, 0));
	foreach_ptr(const Message, message, run->status == RUN_COMPLETED ? run->messages : NIL)
		answer = message->role == MESSAGE_ASSISTANT ? message : answer;

	foreach_ptr(Message, message, remake_without_old_results(run->messages))
	{
		if (message->step_id == 0)
			continue;
		if (message == answer || message->tool_calls || message->role == MESSAGE_TOOL ||
			message->purpose == SAYS_NEWS)
			add_entry(story, run, message);
		else if (message->purpose == SAYS_SUMMARY && message->id < story->opening->id)
			add_entry(story, run,
					  with_files(retell(message, MESSAGE_USER, SAYS_SUMMARY,
										wording_earlier_summary(run, message->text)),
								 run, 0));
	}
}

static void
add_untold_news(Story *story, const Run *run, const History *history)
{
	int number = 0;

	foreach_ptr(const Message, message, run->messages)
		number += message->purpose == SAYS_NEWS;
	foreach_ptr(const Event, news, history->news)
	{
		if (news->run_id == run->id)
			with_files(
				add_note(story, run, news->created_at, json_get_string(news->data, "message")), run,
				++number);
	}
}

/* Adds to "undone" the ids of the actions that the run has undone. */
static List *
add_compensations(Story *story, const Run *run, List *undone)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose != PURPOSE_COMPENSATE || call->detail.settled == RESOLUTION_STANDS)
			continue;
		if (call->detail.settled == RESOLUTION_NONE)
			add_note(story, run, story->last->created_at, wording_undoing(call->detail.effect));
		else
		{
			add_note(story, run, call->finished_at,
					 wording_undone(json_get_string(call->detail.effect, "tool"),
									json_get(call->detail.effect, "args")));
			undone = ids_append(undone, call_recovered_action(call));
		}
	}
	return undone;
}

static bool
has_open_action(const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call_is_action(call) && call_is_open(call))
			return true;
	}
	return false;
}

static void
add_what_no_message_says(Story *story, const History *history)
{
	List *undone = NIL;

	/* The writes of a step that another agent did. */
	foreach_ptr(const Run, run, history->runs)
	{
		foreach_ptr(const Call, call, run->calls)
		{
			json_foreach(effect, call_is_action(call) ? NULL : call->detail.effects)
				add_note(story, run, call->finished_at, wording_delegated_write(effect));
		}
	}
	foreach_ptr(const Run, run, history->runs)
		undone = add_compensations(story, run, undone);

	foreach_ptr(const Run, run, history->runs)
	{
		/* When a run outside the thread undid it is not known here, so it is told as of now. */
		foreach_ptr(const Call, call, run->calls)
		{
			if (call->status == CALL_COMPENSATED && !ids_contain(undone, call->id))
				add_note(story, run, story->opening->created_at,
						 wording_undone(call->name, call->args));
			json_foreach(effect, call->detail.effects)
			{
				int64 id = json_get_int(effect, "action", 0);

				if (ids_contain(history->undone, id) && !ids_contain(undone, id))
					add_note(
						story, run, story->opening->created_at,
						wording_undone(json_get_string(effect, "tool"), json_get(effect, "args")));
			}
		}
		add_untold_news(story, run, history);
		if (run->status == RUN_FAILED || run->status == RUN_CANCELLED)
			add_note(story, run, run->finished_at, wording_unanswered(run));
		else if (status_awaits_person(run->status) && !has_open_action(run))
			add_note(story, run, story->opening->created_at, wording_unfinished(run));
	}
}

/* What happened in one batch has one time.  There, a note follows its own run's messages. */
static void
tell_notes(Story *story, const Entry *next)
{
	list_sort(story->notes, compare_notes);
	while (story->notes != NIL)
	{
		const Entry *note = linitial(story->notes);

		if (next &&
			note->message->created_at + (note->run == next->run) > next->message->created_at)
			break;
		story->told = lappend(story->told, note->message);
		story->notes = list_delete_first(story->notes);
	}
}

static const Call *
action_of(const Entry *reply, int ordinal)
{
	foreach_newest(const Call, call, reply->run->calls)
	{
		if (call_is_action(call) && call->message_id == reply->message->id &&
			call->ordinal == ordinal)
			return call;
	}
	return NULL;
}

static Entry *
result_of(const Story *story, int from, const Call *action)
{
	for (int i = from; action && i < list_length(story->entries); i++)
	{
		Entry *entry = list_nth(story->entries, i);

		if (entry->message->role == MESSAGE_TOOL && entry->message->call_id == action->id)
			return entry;
	}
	return NULL;
}

/* Another run spoke before this reply had its results.  Each call is shown as it then stood. */
static void
tell_interrupted(Story *story, int position)
{
	const Entry *reply = list_nth(story->entries, position);
	const Entry *interruption = list_nth(story->entries, position + 1);

	for (int i = 0; i < json_length(reply->message->tool_calls); i++)
	{
		const Call *action = action_of(reply, i);
		Entry *result = result_of(story, position, action);
		bool has_ended = action && !call_is_open(action);
		bool had_ended = has_ended && action->finished_at <= interruption->message->created_at;

		if (result && had_ended)
		{
			result->is_told = true;
			story->told = lappend(story->told, result->message);
			continue;
		}
		story->told = lappend(
			story->told, retell(reply->message, MESSAGE_TOOL, SAYS_RESULT,
								had_ended ? wording_outcome(reply->run, action) : wording_pending));
		if (result)
			result->late = action;
		else if (has_ended && !had_ended)
			add_note(story, reply->run, action->finished_at,
					 wording_late_result(action, wording_outcome(reply->run, action)));
		else if (action && !has_ended)
			add_note(story, reply->run,
					 Max(story->opening->created_at, interruption->message->created_at),
					 wording_still_pending(reply->run, action));
	}
}

static bool
follows_reply_of_another(const Story *story, const Message *message)
{
	const Message *previous = story->told ? llast(story->told) : NULL;

	return previous && previous->run_id != message->run_id && previous->role == MESSAGE_ASSISTANT &&
		   message->role == MESSAGE_ASSISTANT;
}

static void
tell_entry(Story *story, int position)
{
	const Entry *entry = list_nth(story->entries, position);
	const Entry *next =
		position + 1 < list_length(story->entries) ? list_nth(story->entries, position + 1) : NULL;
	Message *message = entry->message;

	if (entry->is_told)
		return;
	if (entry->late)
	{
		message = retell(message, MESSAGE_USER, SAYS_NOTICE,
						 wording_late_result(entry->late, message->text));
		message->attachments = entry->message->attachments;
	}
	if (message->role != MESSAGE_TOOL)
		tell_notes(story, entry);
	if (follows_reply_of_another(story, message))
		story->told =
			lappend(story->told, retell(message, MESSAGE_USER, SAYS_NOTICE, wording_other_reply));
	story->told = lappend(story->told, message);
	if (message->tool_calls && next &&
		(next->run != entry->run || next->message->role != MESSAGE_TOOL))
		tell_interrupted(story, position);
}

List *
story_around(const Run *run, const List *own)
{
	Story story = {0};

	if (own == NIL ||
		((run->history == NULL || run->history->runs == NIL) && run->contract->history == NULL))
		return list_copy(own);

	story.opening = linitial(run->messages);
	story.last = llast(own);
	add_imported(&story, run);
	foreach_ptr(Message, message, own)
		add_entry(&story, run, message);
	if (run->history)
	{
		foreach_ptr(const Run, other, run->history->runs)
			add_messages(&story, other);
		add_what_no_message_says(&story, run->history);
	}

	list_sort(story.entries, compare_entries);
	for (int i = 0; i < list_length(story.entries); i++)
		tell_entry(&story, i);
	tell_notes(&story, NULL);
	return story.told;
}

/* The story is told up to a message, so one stands in for the run's last, and is then left out. */
List *
story_of_others(const Run *run)
{
	Message *now =
		run->messages ? retell(llast(run->messages), MESSAGE_USER, SAYS_NOTICE, "") : NULL;
	List *lines = NIL;

	foreach_ptr(const Message, message,
				now ? list_concat_copy(run->prelude, story_around(run, list_make1(now))) : NIL)
	{
		if (message->purpose == SAYS_SUMMARY)
			lines = NIL;
		if (message != now)
			lines = excerpt_message(lines, message);
	}
	return lines;
}
