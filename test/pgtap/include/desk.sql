-- The shop, a role that runs agents in it, and ways to make a call and see what came of it.
\ir ../../system/support/refund_desk.sql

-- start() warns that there are no workers.
SET LOCAL client_min_messages = error;

CREATE ROLE desk_clerk;
DO $$ BEGIN PERFORM harness.grant_access('desk_clerk', 'run'); END $$;

CREATE FUNCTION script(replies json) RETURNS void LANGUAGE sql SECURITY DEFINER AS $$
    SELECT harness.define_model('script', replies => replies, price => '{"input": 0, "output": 0}');
    SELECT harness.define_agent(name, model => 'script',
        tools => ARRAY(SELECT name FROM harness.tools WHERE function IS NOT NULL) || '{ask_human}')
    FROM unnest('{desk,other_desk}'::text[]) name;
$$;

-- The latest run, and its latest approval.
CREATE FUNCTION run() RETURNS bigint LANGUAGE sql SECURITY DEFINER
    RETURN (SELECT max(id) FROM harness.runs WHERE parent_id IS NULL);
CREATE FUNCTION approval() RETURNS harness.approvals LANGUAGE sql SECURITY DEFINER
    RETURN (SELECT a FROM harness.approvals a WHERE run_id = run() ORDER BY id DESC LIMIT 1);

-- Drives the latest run, and says what became of its latest action, or else of the run.
CREATE FUNCTION outcome() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    state harness.runs := harness.drive(run());
BEGIN
    RETURN coalesce(
        (SELECT concat_ws(': ', status, reason) FROM harness.actions
         WHERE run_id = state.id AND state.status = 'completed' ORDER BY id DESC LIMIT 1),
        concat_ws(': ', state.status, CASE WHEN state.status !~ '^waiting' THEN state.reason END));
END
$$;

-- A run whose model makes one call and then answers.
CREATE FUNCTION attempt(tool text, args json, contract json DEFAULT NULL, agent text DEFAULT 'desk')
RETURNS text LANGUAGE sql AS $$
    SELECT script(json_build_array(json_build_object('tool', tool, 'args', args), 'Done.'));
    SELECT harness.start(agent, 'Help.', contract);
    SELECT outcome();
$$;

CREATE FUNCTION try_refund(customer_id int, amount numeric, contract json DEFAULT NULL,
                           tool text DEFAULT 'refund') RETURNS text LANGUAGE sql
    RETURN attempt(tool, json_build_object('customer_id', customer_id, 'amount', amount), contract);

CREATE FUNCTION approved(edit json DEFAULT NULL) RETURNS text LANGUAGE sql AS $$
    SELECT harness.approve((approval()).id, args => edit);
    SELECT outcome();
$$;

-- What the model of the latest run was told about its calls.
CREATE FUNCTION told() RETURNS text LANGUAGE sql
    RETURN (SELECT string_agg(content, E'\n' ORDER BY id) FROM harness.messages
            WHERE run_id = run() AND role = 'tool');

-- The amounts refunded since this was last called.
CREATE FUNCTION paid() RETURNS numeric[] LANGUAGE sql AS $$
    WITH gone AS (DELETE FROM refunds RETURNING id, amount)
    SELECT ARRAY(SELECT amount FROM gone ORDER BY id)
$$;

CREATE PROCEDURE clear_rules() LANGUAGE sql AS $$
    SELECT harness.undefine('guard', name) FROM harness.guards;
    SELECT harness.undefine('budget', name) FROM harness.budgets;
    DELETE FROM refunds;
$$;
