-- A thread as its user saw it.

-- An approver may not read a run's row, which holds far more than the conversation.
-- So this function gives approvers the conversation alone.
CREATE FUNCTION harness.conversation_to_decide(
    OUT thread_id text, OUT tenant_id text, OUT user_id text, OUT run_id bigint, OUT role text,
    OUT kind text, OUT content text, OUT attachments bigint[], OUT created_at timestamptz, OUT ordinal bigint
) RETURNS SETOF record LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'harness_conversation_to_decide';
COMMENT ON FUNCTION harness.conversation_to_decide IS
    'The rows of harness.conversation that a role sees only as an approver';

CREATE POLICY approvers ON harness.attachment FOR SELECT USING (
    id IN (SELECT pg_catalog.unnest(attachments) FROM harness.conversation_to_decide()));
COMMENT ON POLICY approvers ON harness.attachment IS 'For an approver who reads a conversation that has it';

CREATE VIEW harness.conversation WITH (security_invoker) AS
SELECT r.thread_id, r.tenant_id, r.user_id, r.id AS run_id, said.role, said.kind, said.content,
       ARRAY(SELECT (a ->> 'id')::bigint FROM pg_catalog.json_array_elements(r.attachments) a
             WHERE COALESCE((a ->> 'news')::bigint, 0) = said.news AND a -> 'inherited' IS NULL) AS attachments,
       said.created_at, said.ordinal
FROM harness.run r, LATERAL (
    SELECT turn ->> 'role', 'history', turn ->> 'content', NULL::bigint, r.created_at,
           n - 1 - pg_catalog.json_array_length(r.contract -> 'history')
    FROM pg_catalog.json_array_elements(r.contract -> 'history') WITH ORDINALITY h (turn, n)
    UNION ALL
    SELECT 'user', 'goal', r.contract ->> 'user_goal', 0, r.created_at, 0
    UNION ALL
    SELECT 'user', 'message', e.data ->> 'message', pg_catalog.row_number() OVER (ORDER BY e.id),
           e.created_at, e.id
    FROM harness.event e WHERE e.run_id = r.id AND e.type = 'run.message'
    UNION ALL
    SELECT q.role, q.kind, q.content, NULL, q.said_at, 0
    FROM harness.call c, LATERAL (VALUES ('assistant', 'question', c.detail ->> 'request', c.created_at),
                                         ('user', 'reply', c.result #>> '{}', c.finished_at)) q (role, kind, content, said_at)
    WHERE c.run_id = r.id AND c.kind = 'person' AND c.detail ->> 'kind' = 'question' AND q.content IS NOT NULL
    UNION ALL
    -- The last event's id sorts the answer after any message that the same batch took in.
    SELECT 'assistant', 'answer', r.answer, NULL, r.finished_at,
           (SELECT pg_catalog.max(e.id) FROM harness.event e WHERE e.run_id = r.id)
    WHERE r.status = 'completed'
) said (role, kind, content, news, created_at, ordinal)
WHERE r.agent IS NOT NULL AND r.parent_call_id IS NULL
  AND (r.caller IS NULL OR r.parent_id IS NOT NULL)
UNION ALL
SELECT * FROM harness.conversation_to_decide()
ORDER BY created_at, ordinal;
COMMENT ON VIEW harness.conversation IS
    'Each thread as its user saw it: their messages, the questions put to them, and the accepted answers';
