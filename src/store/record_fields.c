/*
 * record_fields.c
 *		Which field of a record is which column.
 */
#include "postgres.h"

#include "store/mapping.h"
#include "store/record.h"

static const Field run_fields[] = {
	FIELD(Run, id, FIELD_INT),
	FIELD(Run, version, FIELD_INT),
	FIELD(Run, agent, FIELD_TEXT),
	FIELD(Run, agent_version, FIELD_ID),
	FIELD(Run, tool_versions, FIELD_FIXED_JSON),
	FIELD(Run, role, FIELD_TEXT),
	FIELD(Run, role_id, FIELD_ROLE),
	FIELD(Run, started_by, FIELD_TEXT),
	FIELD(Run, started_by_id, FIELD_ROLE),
	FIELD(Run, tenant_id, FIELD_TEXT),
	FIELD(Run, user_id, FIELD_TEXT),
	FIELD(Run, task_id, FIELD_TEXT),
	FIELD(Run, thread_id, FIELD_TEXT),
	FIELD(Run, parent_id, FIELD_ID),
	FIELD(Run, parent_call_id, FIELD_ID),
	FIELD(Run, root_id, FIELD_INT),
	FIELD(Run, depth, FIELD_INT),
	FIELD(Run, outer_accounts, FIELD_FIXED_JSON),
	FIELD(Run, approved_calls, FIELD_FIXED_JSON),
	FIELD_AT("contract", Run, contract_json, FIELD_FIXED_JSON, NULL),
	FIELD(Run, settings, FIELD_FIXED_JSON),

	FIELD(Run, continues, FIELD_ID),
	FIELD(Run, undoes, FIELD_ID),
	FIELD(Run, inherited, FIELD_FIXED_JSON),
	FIELD(Run, news, FIELD_JSON),
	FIELD(Run, replan, FIELD_JSON),
	FIELD(Run, attachments, FIELD_JSON),
	ENUM_FIELD(Run, stop_status, run_status_names),
	FIELD(Run, stop_code, FIELD_TEXT),
	FIELD(Run, stop_reason, FIELD_TEXT),
	FIELD(Run, stop_step_id, FIELD_ID),
	FIELD(Run, stop_compensates, FIELD_BOOL),
	ENUM_FIELD(Run, status, run_status_names),
	FIELD(Run, reason_code, FIELD_TEXT),
	FIELD(Run, reason, FIELD_TEXT),
	FIELD_AT("answer", Run, last_answer, FIELD_TEXT, NULL),
	FIELD(Run, output, FIELD_JSON),
	FIELD(Run, tokens, FIELD_INT),
	FIELD(Run, cost, FIELD_NUMERIC),
	FIELD(Run, tool_calls, FIELD_INT),
	FIELD(Run, active_ms, FIELD_INT),
	FIELD(Run, active_since, FIELD_TIME),
	FIELD(Run, retried_after, FIELD_INT),
	FIELD(Run, origin, FIELD_INT),
	FIELD(Run, restored, FIELD_BOOL),
	FIELD(Run, created_at, FIELD_TIME),
	FIELD(Run, started_at, FIELD_TIME),
	FIELD(Run, finished_at, FIELD_TIME),
	FIELD(Run, era, FIELD_INT),
	FIELD(Run, heard_after, FIELD_INT),
	FIELD(Run, key_seed, FIELD_TEXT),
	FIELD(Run, heard_turn, FIELD_INT),
	FIELD(Run, task_table, FIELD_TEXT),
	FIELD(Run, task_budget, FIELD_FIXED_JSON),
	FIELD(Run, dry_root_id, FIELD_ID),
	FIELD(Run, fork_of, FIELD_ID),
	FIELD(Run, fork, FIELD_FIXED_JSON),
	FIELD(Run, evaluation_id, FIELD_ID),
	DERIVED_FIELD(Run, dry_run, FIELD_BOOL),
	DERIVED_FIELD(Run, goal, FIELD_TEXT),
	DERIVED_FIELD(Run, input, FIELD_JSON),
	{"last_answer", offsetof(Run, shown_last_answer), FIELD_TEXT, NULL, true},
};
const Mapping run_mapping = MAPPING("run", run_fields);

static const Field step_fields[] = {
	FIELD(Step, id, FIELD_INT),
	FIELD(Step, run_id, FIELD_INT),
	FIELD(Step, version, FIELD_INT),
	FIELD(Step, plan_version, FIELD_INT),
	FIELD(Step, spec, FIELD_FIXED_JSON),
	FIELD(Step, is_final, FIELD_BOOL),
	ENUM_FIELD(Step, status, step_status_names),
	FIELD(Step, retry_count, FIELD_INT),
	FIELD(Step, input, FIELD_JSON),
	FIELD(Step, output, FIELD_JSON),
	FIELD(Step, started_at, FIELD_TIME),
	FIELD(Step, finished_at, FIELD_TIME),
};
const Mapping step_mapping = MAPPING("step", step_fields);

static const Field call_fields[] = {
	FIELD(Call, id, FIELD_INT),
	FIELD(Call, run_id, FIELD_INT),
	FIELD(Call, version, FIELD_INT),
	FIELD(Call, revision, FIELD_REVISION),
	FIELD(Call, tenant_id, FIELD_TEXT),
	FIELD(Call, step_id, FIELD_ID),
	FIELD(Call, parent_id, FIELD_ID),
	FIELD(Call, message_id, FIELD_ID),
	FIELD(Call, ordinal, FIELD_INT),
	ENUM_FIELD(Call, kind, call_kind_names),
	ENUM_FIELD(Call, purpose, call_purpose_names),
	FIELD(Call, name, FIELD_TEXT),
	ENUM_FIELD(Call, status, call_status_names),
	FIELD(Call, reason_code, FIELD_TEXT),
	FIELD(Call, reason, FIELD_TEXT),
	ENUM_FIELD(Call, verdict, verdict_names),
	FIELD(Call, args, FIELD_JSON),
	FIELD(Call, result, FIELD_JSON),
	FIELD(Call, detail, FIELD_DETAIL),
	FIELD(Call, diff, FIELD_JSON),
	FIELD(Call, fingerprint, FIELD_FIXED_JSON),
	FIELD(Call, wrote, FIELD_BOOL),
	FIELD(Call, idempotency_key, FIELD_TEXT),
	FIELD(Call, attempts, FIELD_INT),
	FIELD(Call, recoveries, FIELD_INT),
	FIELD(Call, ticket, FIELD_ID),
	FIELD(Call, hold, FIELD_JSON),
	FIELD(Call, input_tokens, FIELD_INT),
	FIELD(Call, cached_tokens, FIELD_INT),
	FIELD(Call, cache_write_tokens, FIELD_INT),
	FIELD(Call, output_tokens, FIELD_INT),
	FIELD(Call, cost, FIELD_NUMERIC),
	FIELD(Call, due_at, FIELD_TIME),
	FIELD(Call, created_at, FIELD_TIME),
	FIELD(Call, started_at, FIELD_TIME),
	FIELD(Call, finished_at, FIELD_TIME),
};
const Mapping call_mapping = MAPPING("call", call_fields);

static const Field message_fields[] = {
	FIELD(Message, run_id, FIELD_INT),
	FIELD(Message, id, FIELD_INT),
	FIELD(Message, version, FIELD_INT),
	FIELD(Message, step_id, FIELD_ID),
	FIELD(Message, call_id, FIELD_ID),
	ENUM_FIELD(Message, role, message_role_names),
	ENUM_FIELD(Message, purpose, message_purpose_names),
	FIELD(Message, content, FIELD_TEXT),
	FIELD(Message, tool_calls, FIELD_JSON),
	FIELD(Message, attachments, FIELD_JSON),
	FIELD(Message, native, FIELD_JSON),
	FIELD_AT("origin", Message, author, FIELD_TEXT, NULL),
	FIELD(Message, prefix, FIELD_ID),
	FIELD(Message, created_at, FIELD_TIME),
	DERIVED_FIELD(Message, text, FIELD_TEXT),
};
const Mapping message_mapping = MAPPING("message", message_fields);

static const Field event_fields[] = {
	FIELD(Event, run_id, FIELD_INT),	  FIELD(Event, id, FIELD_INT),
	FIELD(Event, type, FIELD_TEXT),		  FIELD(Event, data, FIELD_JSON),
	FIELD(Event, created_at, FIELD_TIME),
};
const Mapping event_mapping = MAPPING("event", event_fields);

static const Field queue_fields[] = {
	FIELD(QueueEntry, run_id, FIELD_INT),
	FIELD(QueueEntry, version, FIELD_INT),
	FIELD(QueueEntry, tenant, FIELD_TEXT),
	FIELD(QueueEntry, priority, FIELD_INT),
	ENUM_FIELD(QueueEntry, stage, queue_stage_names),
	FIELD(QueueEntry, owner, FIELD_ID),
	FIELD(QueueEntry, wake_at, FIELD_TIME),
	FIELD(QueueEntry, failures, FIELD_INT),
};
const Mapping queue_mapping = MAPPING("queue", queue_fields);
