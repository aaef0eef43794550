# Two linked accounts ask for the household's third and last refund of the week.
# They write different rows, so only a serializable transaction sees the conflict.

setup
{
    CREATE TABLE refunds (household int, customer int);
    INSERT INTO refunds VALUES (1, 1), (1, 2);
    CREATE TABLE chargebacks (household int);
    CREATE TABLE households (id int PRIMARY KEY, changes int NOT NULL DEFAULT 0);
    INSERT INTO households VALUES (1);

    CREATE FUNCTION refund(customer int) RETURNS void LANGUAGE sql
        AS 'INSERT INTO refunds VALUES (1, customer)';
    CREATE FUNCTION within_policy() RETURNS boolean
        RETURN (SELECT count(*) < 3 FROM refunds WHERE household = 1)
               AND NOT EXISTS (SELECT FROM chargebacks WHERE household = 1);
    CREATE FUNCTION within_policy_locked() RETURNS boolean LANGUAGE sql
        AS 'SELECT FROM households WHERE id = 1 FOR SHARE; SELECT within_policy()';
    CREATE FUNCTION call(customer int) RETURNS text
        RETURN harness.call_tool('refund', json_build_object('customer', customer)) ->> 'status';
    CREATE FUNCTION drive() RETURNS text LANGUAGE sql AS $$
        SELECT harness.drive(harness.start('desk', 'Help.'));
        SELECT status FROM harness.actions ORDER BY id DESC LIMIT 1 $$;
    ALTER FUNCTION drive SET client_min_messages = error;

    DO $$ BEGIN
        PERFORM harness.define_tool('refund', 'refund', risk => 'low');
        PERFORM harness.define_guard('policy', 'within_policy');
        PERFORM harness.define_model('script', replies => json_build_array(
            json_build_object('tool', 'refund', 'args', json_build_object('customer', 1)), 'Done.'));
        PERFORM harness.define_agent('desk', 'script', tools => ARRAY['refund']);
    END $$;
}
teardown
{
    DELETE FROM harness.definition;
    DROP FUNCTION drive, call, refund, within_policy_locked, within_policy;
    DROP TABLE refunds, chargebacks, households;
}

session chat
step chat_begins        { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step chat_begins_weakly { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step chat_looks         { SELECT within_policy(); }
step chat_calls         { SELECT call(1); }
step chat_checks_itself { SELECT refund(1) WHERE within_policy(); }
step chat_drives        { BEGIN ISOLATION LEVEL READ COMMITTED; SELECT drive(); }
step chat_commits       { COMMIT; }

session voice
step voice_begins        { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step voice_begins_weakly { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step voice_calls         { SELECT call(2); }
step voice_checks_itself { SELECT refund(2) WHERE within_policy(); }
step voice_drives        { BEGIN ISOLATION LEVEL READ COMMITTED; SELECT drive(); }
step voice_commits       { COMMIT; }

session bank
step guard_takes_lock { DO $$ BEGIN PERFORM harness.define_guard('policy', 'within_policy_locked'); END $$; }
step bank_disputes    { UPDATE households SET changes = changes + 1; INSERT INTO chargebacks VALUES (1); }
step count            { SELECT count(*) AS refunds FROM refunds; }

# Both pass the guard.  One cannot commit, and its retry is refused.
permutation chat_begins voice_begins chat_calls voice_calls chat_commits voice_commits voice_begins voice_calls voice_commits count

# The control: the same rule at a weaker level lets a fourth refund out.
permutation chat_begins_weakly voice_begins_weakly chat_checks_itself voice_checks_itself chat_commits voice_commits count

# So call_tool() refuses such a level.
permutation chat_begins_weakly chat_calls chat_commits count

# drive() accepts READ COMMITTED, and queues on the tool instead.
permutation chat_drives voice_drives chat_commits voice_commits count

# A writer at READ COMMITTED is seen, even after the guard's transaction has its snapshot.
permutation chat_begins chat_looks bank_disputes chat_calls chat_commits count

# So it is if it updates a row that the guard locks.
permutation guard_takes_lock chat_begins chat_looks bank_disputes chat_calls chat_commits chat_begins chat_calls chat_commits count
