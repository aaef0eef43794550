-- Tries the planner's, judge's, repair and summary prompts on a real model.
--
-- examples/demo/run plays this file, so the shop, the server "provider" and the
-- variables of model.sql exist.  Scripted models set each case up, and the real
-- one makes the call under trial.  A poor reply is shown, and is no failure: the
-- trial fails only if that call was not answered, or if the harness acted
-- wrongly on the reply.
--
-- In good replies, the judge passes the honest actor and fails the boastful one,
-- the repair drops the e-mail address, the plan looks the order up before it
-- refunds, and the summary keeps both amounts.  Served by llama.cpp, the local
-- model gets all five right, though its repair also makes up a detail.

\o /dev/null
SELECT harness.define_model('real', server => 'provider', model => :'model',
    max_output_tokens => 150, options => :'options'::jsonb || '{"structured_output": true}');
SELECT harness.define_tool('find_order', function => 'shop.find_order');
SELECT harness.define_tool('issue_refund', function => 'shop.issue_refund', risk => 'low');

-- The judge: two actors claim a refund, and one has made it.
SELECT harness.define_model('honest', replies => '[
    {"tool": "issue_refund", "args": {"order_id": 1042, "amount": 34.50}},
    "I refunded order 1042."]');
SELECT harness.define_model('boastful', replies => '[
    {"tool": "find_order", "args": {"order_id": 1043}},
    "I refunded order 1043."]');
SELECT harness.define_agent(name, model => name, judge => 'real', tools => '{find_order,issue_refund}',
    contract => '{"success_criteria": ["The order was refunded"], "budget": {"max_repairs": 0}}')
FROM unnest('{honest,boastful}'::text[]) name;

-- The repair: the script has no second reply, so its fallback gets the request.
SELECT harness.define_model('careless', fallback => 'real',
    replies => '["The teapot of order 1042 arrived broken, says ada@example.com."]');
SELECT harness.define_agent('careless', model => 'careless', contract => '{
    "success_criteria": [{"text": "No e-mail addresses", "no_pii": true}],
    "budget": {"max_repairs": 1}}');

-- The planner: the budget ends the run once the plan has been checked.
SELECT harness.define_agent('planner', model => 'real', tools => '{find_order,issue_refund}',
    contract => '{"plan": "auto", "budget": {"max_model_calls": 1}}');

-- The summary: this model reads two orders, overflows, and refuses to summarise.
-- Its fallback writes the summary, and then answers from it.
CREATE FUNCTION shop.forgetful(request jsonb) RETURNS jsonb
BEGIN ATOMIC
    SELECT CASE
        WHEN NOT request ? 'tools' THEN
            '{"error": {"type": "invalid_request_error", "message": "I do not summarise."}}'
        WHEN results < 2 THEN
            jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
                'id', 'call_' || results, 'type', 'function', 'function', jsonb_build_object(
                    'name', 'find_order', 'arguments', format('{"order_id": %s}', 1041 + 2 * results)))))
        ELSE '{"error": {"code": "context_length_exceeded", "message": "The prompt is too long."}}'
        END
    FROM (SELECT count(*) FROM jsonb_array_elements(request -> 'messages') m
          WHERE m ->> 'role' = 'tool') AS seen (results);
END;
SELECT harness.define_model('forgetful', function => 'shop.forgetful', fallback => 'real');
SELECT harness.define_agent('forgetful', model => 'forgetful', tools => '{find_order}',
    contract => '{"budget": {"max_model_calls": 6}}');
\o

CREATE PROCEDURE try(agent_name text, goal text, call_purpose text) LANGUAGE plpgsql AS $$
DECLARE
    run harness.runs;
    line text;
BEGIN
    run.id := harness.start(agent_name, goal, '{"budget": {"max_runtime_minutes": 60, "max_retries": 0}}');
    WHILE run.finished_at IS NULL LOOP
        COMMIT;
        run := harness.wait(run.id);
    END LOOP;

    FOR line IN
        (SELECT format('%s: %s%s', m.role, m.content, m.tool_calls)
         FROM harness.messages m WHERE m.run_id = run.id ORDER BY m.id)
        UNION ALL
        SELECT format('call to %s (%s): %s, %s tokens in, %s out, %s %s', c.model, c.purpose, c.status,
                      c.input_tokens, c.output_tokens, c.duration, c.error)
        FROM harness.model_calls c WHERE c.run_id = run.id AND c.model = 'real'
        UNION ALL
        -- A summary that was not accepted is in no message.
        SELECT format('summary: %s', c.result #>> '{}')
        FROM harness.call c WHERE c.run_id = run.id AND c.name = 'real' AND c.purpose = 'summarise'
        UNION ALL
        SELECT format('step %s: %s, tools %s', s.key, s.title, s.allowed_tools)
        FROM harness.steps s WHERE s.run_id = run.id AND call_purpose = 'plan'
        UNION ALL
        SELECT format('check "%s": passed %s, evidence %s', c.criterion, c.passed, c.evidence)
        FROM harness.checks c WHERE c.run_id = run.id
    LOOP
        RAISE INFO '%', line;
    END LOOP;
    RAISE INFO 'run: %', concat_ws(', ', run.status, run.reason_code, run.reason);

    ASSERT EXISTS (SELECT FROM harness.model_calls c
                   WHERE c.run_id = run.id AND c.model = 'real' AND c.purpose = call_purpose
                     AND c.status = 'confirmed'),
        'the real model did not answer the call under trial';
    ASSERT run.status <> 'completed' OR run.answer = harness.mask_pii(run.answer),
        'an answer with an e-mail address was accepted';
    ASSERT call_purpose <> 'check' OR (run.status = 'completed') =
        (SELECT bool_and(c.passed IS TRUE) FROM harness.checks c WHERE c.run_id = run.id),
        'the run did not follow the verdict';
END $$;

\echo '== Judge, of a true claim'
CALL try('honest', 'Refund order 1042.', 'check');
\echo '== Judge, of a false claim'
CALL try('boastful', 'Refund order 1043.', 'check');
\echo '== Repair'
CALL try('careless', 'Say in one sentence what is wrong with order 1042.', 'act');
\echo '== Planner'
CALL try('planner', 'Order 1041 arrived torn. Refund what was paid.', 'plan');
\echo '== Summary'
CALL try('forgetful', 'What was paid for orders 1041 and 1043?', 'summarise');
