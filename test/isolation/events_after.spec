# events_after() shows no event while an earlier one can still commit.

setup
{
    CREATE TABLE place AS SELECT COALESCE(max(id), 0) AS last_seen FROM harness.events;
    CREATE TABLE unrelated (n int);
    CREATE FUNCTION follow() RETURNS SETOF text LANGUAGE sql AS $$
        WITH news AS (SELECT e.* FROM place, harness.events_after(last_seen) e),
             moved AS (UPDATE place SET last_seen = COALESCE((SELECT max(id) FROM news), last_seen))
        SELECT (SELECT goal FROM harness.runs r WHERE r.id = run_id) || ': ' || type
        FROM news WHERE type LIKE 'run.%' ORDER BY id
    $$;
    CREATE PROCEDURE run(goal text) LANGUAGE sql SET client_min_messages = error
        AS $$ SELECT harness.drive(harness.start('agent', goal)) $$;
    DO $$ BEGIN
        PERFORM harness.define_model('model', replies => '["Done."]');
        PERFORM harness.define_agent('agent', 'model');
    END $$;
}
teardown
{
    DROP ROUTINE follow, run;
    DROP TABLE place, unrelated;
}

session slow
step slow_begins       { BEGIN; }
step slow_runs         { CALL run('slow'); }
step slow_runs_again   { CALL run('slow again'); }
step slow_tries        { SAVEPOINT try; CALL run('tried'); ROLLBACK TO try; }
step slow_writes       { INSERT INTO unrelated VALUES (1); }
step slow_unlocks_all  { SELECT pg_advisory_unlock_all(); }
step slow_counts_locks { SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'; }
step slow_follows      { SELECT follow(); }
step slow_commits      { COMMIT; }
step slow_rolls_back   { ROLLBACK; }

session quick
step quick_runs        { CALL run('quick'); }

session client
step follow            { SELECT follow(); }

# What came before the open transaction is shown; what came after it waits.
permutation quick_runs slow_begins slow_runs quick_runs follow slow_commits follow follow
permutation slow_begins slow_runs quick_runs follow slow_rolls_back follow

# One lock serves a whole transaction, whatever becomes of the subtransaction that took it.
permutation slow_begins slow_tries slow_runs slow_unlocks_all quick_runs slow_runs_again
    slow_counts_locks follow slow_commits follow

# A transaction holds nobody up before its first event, and is not shown its own.
permutation slow_begins slow_writes quick_runs follow slow_runs slow_follows slow_commits follow
