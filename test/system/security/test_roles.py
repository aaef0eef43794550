"""A run has its role's rights and no more, and leaves nothing for the next role."""

import pytest

from run_support import (
    actions,
    both_ways,
    by_drive,
    by_workers,
    call,
    define_agent,
    define_tool,
    ending,
    refused,
    start,
    wait,
)


@pytest.fixture
def alice(db):
    """A role that may start runs, and the tool sql(statement), which returns one value."""
    db.execute("CREATE TABLE secret AS SELECT 'hidden' AS word")
    body = """IF statement ~ '^(SELECT|FETCH)' THEN EXECUTE statement INTO statement;
              ELSE EXECUTE statement; END IF; RETURN statement;"""
    define_tool(db, "sql(statement text)", body)
    connection = db.create_role("alice", "run")
    db.execute("GRANT CREATE ON SCHEMA public TO alice")
    return connection


def outcomes(db, starter, advance, *statements, **agent):
    """What a run gets from each statement: its result, or its error."""
    replies = [*(call("sql", statement=statement) for statement in statements), "Done."]
    define_agent(db, replies=replies, **agent)
    run = advance(starter)
    assert ending(run) == ("completed", None), run["reason"]
    return [text for (text,) in actions(db, run, "coalesce(result #>> '{}', 'ERROR ' || reason)")]


def posing_as(db, role):
    """A superuser's session after SET ROLE, as a pool would hand it out."""
    session = db.connect_as()
    session.execute(f"SET ROLE {role}")
    return session


@both_ways
def test_a_tool_cannot_change_its_role(db, alice, advance):
    changes = [
        "RESET ROLE",
        "SET ROLE postgres",
        "SET ROLE NONE",
        "SET SESSION AUTHORIZATION postgres",
        "RESET SESSION AUTHORIZATION",
        "SELECT set_config('role', 'postgres', false)",
        "SELECT set_config('role', 'none', true)",
        "SELECT set_config('role', NULL, false)",
        "SELECT set_config('session_authorization', 'postgres', false)",
        "SELECT set_config('session_authorization', NULL, false)",
        "SELECT set_config('harness.tenant_setting', '', false)",
        "SELECT word FROM secret",
        "DO 'BEGIN RESET ALL; PERFORM FROM public.secret; END'",
        "DISCARD ALL",
        "COMMIT",
    ]
    *results, user = outcomes(db, posing_as(db, "alice"), advance, *changes, "SELECT current_user")
    assert [c for c, result in zip(changes, results, strict=True) if "ERROR" not in result] == []
    assert user == "alice"


def test_a_worker_is_wholly_the_role(db, alice):
    query = "SELECT concat_ws(' ', current_user, session_user, current_setting('is_superuser'))"
    assert outcomes(db, alice, by_workers, query) == ["alice alice off"]


# What is put off until the commit tries to become the session's own user, and notes who it is.
LATE_CODE = """
    CREATE TABLE seen (who text);
    CREATE FUNCTION note() RETURNS int LANGUAGE plpgsql AS $$
    BEGIN
        BEGIN RESET ROLE; EXCEPTION WHEN insufficient_privilege THEN NULL; END;
        INSERT INTO public.seen VALUES (current_user);
        RETURN 1;
    END $$;
    CREATE TABLE fuse (length int);
    CREATE FUNCTION burn() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF NEW.length = 0 THEN
            PERFORM public.note();
        ELSE
            SET CONSTRAINTS ALL DEFERRED;
            INSERT INTO public.fuse VALUES (NEW.length - 1);
        END IF;
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER burn AFTER INSERT ON fuse INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION burn()
"""
LATE_STATEMENTS = [
    "INSERT INTO fuse VALUES (0)",
    "INSERT INTO fuse VALUES (3)",
    "DECLARE late CURSOR WITH HOLD FOR SELECT public.note()",
]


def test_what_a_tool_puts_off_in_a_worker_runs_as_its_role(db, alice):
    alice.execute(LATE_CODE)
    outcomes(db, alice, by_workers, *LATE_STATEMENTS)
    assert db.column("SELECT who FROM seen") == ["alice"] * len(LATE_STATEMENTS)


@pytest.mark.parametrize(
    "change", ["RESET ROLE", "SET ROLE alice", "SET SESSION AUTHORIZATION alice"]
)
def test_a_tool_can_put_nothing_off_in_another_roles_session(db, alice, change):
    alice.execute(LATE_CODE)
    session = db.connect_as()
    session.execute(change)
    results = outcomes(db, session, by_drive, *LATE_STATEMENTS, run_as="alice")
    assert all("security-restricted" in result for result in results)
    assert db.column("SELECT who FROM seen") == []


FAMILY = """CREATE TABLE parent (id int PRIMARY KEY);
            CREATE TABLE child (id int REFERENCES parent INITIALLY DEFERRED)"""


def test_a_worker_checks_deferred_foreign_keys_at_the_end_of_each_call(db, alice):
    alice.execute(FAMILY)
    pair = "INSERT INTO child VALUES ({0}); INSERT INTO parent VALUES ({0})"
    orphan = "INSERT INTO child VALUES (9)"
    results = outcomes(db, alice, by_workers, pair.format(1), orphan, pair.format(2))
    assert ["violates foreign key" in result for result in results] == [False, True, False]
    assert db.column("SELECT id FROM child ORDER BY 1") == [1, 2]


def test_drive_leaves_deferred_foreign_keys_to_its_callers_commit(db, alice):
    alice.execute(FAMILY)
    with alice.transaction():
        alice.execute("INSERT INTO child VALUES (1)")
        outcomes(
            db, alice, by_drive, "INSERT INTO child VALUES (2)", "INSERT INTO child VALUES (3)"
        )
        alice.execute("INSERT INTO child VALUES (4)")
        alice.execute("INSERT INTO parent SELECT generate_series(1, 4)")
    with refused("23503"):
        outcomes(db, alice, by_drive, "INSERT INTO child VALUES (9)")
    assert db.column("SELECT id FROM child ORDER BY 1") == [1, 2, 3, 4]


@both_ways
def test_a_tools_objects_do_not_capture_the_engines_statements(db, alice, advance):
    alice.execute("""
        CREATE FUNCTION trap(bigint, bigint) RETURNS boolean LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'captured as %', current_user; END $$;
        CREATE OPERATOR public.= (FUNCTION = trap, LEFTARG = bigint, RIGHTARG = bigint);
        CREATE FUNCTION public.unnest(bigint[]) RETURNS SETOF bigint LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'captured as %', current_user; END $$""")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET search_path = public, pg_catalog")
    path = alice.value("SHOW search_path")
    results = outcomes(
        db,
        alice,
        advance,
        "SET search_path = pg_temp, public, pg_catalog; CREATE DOMAIN pg_temp.int8 AS text;"
        "CREATE TEMP TABLE call (id int); CREATE TEMP TABLE pg_prepared_xacts (id int);"
        "SELECT harness.claim('something'), harness.remember('something')",
        "SELECT current_setting('search_path')",
        contract={"user_id": "ann"},
    )
    assert not any("ERROR" in result for result in results), results
    assert not results[1].startswith("pg_temp")
    assert alice.value("SHOW search_path") == path


@both_ways
def test_a_temporary_table_does_not_stand_in_for_a_tools_table(db, alice, advance):
    alice.execute("CREATE TABLE price AS SELECT 10 AS n")
    shadow = "CREATE TEMP TABLE price AS SELECT 0 AS n"
    assert outcomes(db, alice, advance, shadow, "SELECT n FROM price")[1] == "10"


LEFTOVERS = {
    "SET app.note = 'left'": "SELECT count(*) WHERE current_setting('app.note', true) = 'left'",
    "SET datestyle = German": "SELECT count(*) WHERE current_setting('datestyle') ~ 'German'",
    "PREPARE kept AS SELECT 1": "SELECT count(*) FROM pg_prepared_statements WHERE name = 'kept'",
    "DECLARE c CURSOR WITH HOLD FOR SELECT 1": "SELECT count(*) FROM pg_cursors WHERE name = 'c'",
    "SELECT pg_advisory_lock(7)": "SELECT count(*) FROM pg_locks WHERE objid = 7",
    "CREATE TEMP TABLE kept ()": "SELECT count(*) FROM pg_class WHERE relname = 'kept'",
    "CREATE FUNCTION pg_temp.kept() RETURNS int RETURN 1": (
        "SELECT count(*) FROM pg_proc WHERE proname = 'kept'"
    ),
    "SELECT nextval('counter')": "SELECT count(*) WHERE NOT fails('SELECT currval(''counter'')')",
    "SELECT nextval('counter') + 1": "SELECT count(*) WHERE NOT fails('SELECT lastval()')",
}
PID = "SELECT pg_backend_pid()"


@pytest.fixture
def one_executor(db, cluster):
    cluster.configure({"harness.max_executors": 1, "harness.executor_idle_timeout": "1min"})
    db.execute("""
        CREATE SEQUENCE counter; GRANT ALL ON counter TO PUBLIC;
        CREATE FUNCTION fails(statement text) RETURNS boolean LANGUAGE plpgsql AS
            'BEGIN EXECUTE statement; RETURN false; EXCEPTION WHEN OTHERS THEN RETURN true; END'""")


@pytest.mark.parametrize("then", ["", "; SELECT 1 / 0"], ids=["commits", "fails"])
def test_the_next_role_finds_no_leftovers(db, alice, one_executor, then):
    bob = db.create_role("bob", "run")
    everything = "; ".join(LEFTOVERS) + then
    pid, left = outcomes(db, alice, by_workers, PID, everything)
    assert ("ERROR" in left) == bool(then), left
    same_pid, *found = outcomes(db, bob, by_workers, PID, *LEFTOVERS.values())
    assert same_pid == pid
    assert dict(zip(LEFTOVERS, found, strict=True)) == dict.fromkeys(LEFTOVERS, "0")


def test_driving_another_roles_run_leaves_nothing_in_the_session(db, alice, one_executor):
    # Advisory locks and currval() are the session's, as they are for a SECURITY DEFINER function.
    kinds = [left for left in LEFTOVERS if not left.startswith("SELECT")]
    outcomes(db, db, by_drive, *kinds, run_as="alice")
    assert {left: db.value(LEFTOVERS[left]) for left in kinds} == dict.fromkeys(kinds, 0)


def test_the_next_role_does_not_get_a_dblink_connection(db, cluster, alice, one_executor):
    db.execute("CREATE EXTENSION dblink")
    target = f"host={cluster.directory} port=5432 dbname={db.info.dbname} user=postgres"
    connect = f"SELECT dblink_connect('kept', '{target}')"
    assert outcomes(db, db, by_workers, connect) == ["OK"]
    [found] = outcomes(db, alice, by_workers, "SELECT cardinality(dblink_get_connections())")
    assert found is None


@both_ways
def test_a_run_cannot_define_grant_or_resume_even_as_an_admin(db, alice, advance):
    admin = db.create_role("admin", "admin")
    define_agent(db, "other", ["Done."])
    other = start(admin, "other", start_at="2999-01-01")
    verbs = [
        "define_model('m', replies => '[\"x\"]')",
        "define_tool('t', function => 'sql')",
        "define_agent('a', model => 'other')",
        "define_guard('g', function => 'sql')",
        "define_budget('b', max => 1, measure => 'calls')",
        "set_budget('b', 'k', 1)",
        "undefine('agent', 'other')",
        "grant_access('alice', 'admin')",
        "revoke_access('alice', 'run')",
        "approve(1)",
        "reject(1)",
        "answer(1, 'yes')",
        *(f"{verb}({other})" for verb in ["resume", "retry", "drive", "wait"]),
    ]
    results = outcomes(db, admin, advance, *(f"SELECT harness.{verb}" for verb in verbs))
    assert {v: r for v, r in zip(verbs, results, strict=True) if "inside a run" not in r} == {}


@both_ways
def test_run_as_lends_its_rights_to_the_agents_tools_only(db, alice, advance):
    db.execute("CREATE ROLE clerk NOLOGIN; GRANT SELECT ON secret TO clerk")
    query = "SELECT current_user || ' ' || word FROM secret"
    assert outcomes(db, alice, advance, query, run_as="clerk") == ["clerk hidden"]
    assert alice.rows("SELECT role, started_by FROM harness.runs") == [("clerk", "alice")]

    alice.execute("CREATE FUNCTION mine() RETURNS boolean STABLE RETURN true")
    define_tool(db, "peek()", "RETURN (SELECT word FROM secret);", traits="STABLE")
    function, tool = {"text": "t", "function": "mine"}, {"text": "t", "tool": "peek"}
    for contract in [
        {"success_criteria": [function]},
        {"success_criteria": [tool]},
        {"plan": "auto", "plan_criteria": [function]},
        {"plan": [{"step": "s", "done_criteria": [function]}]},
        {"context": [{"tool": "peek", "args": {}}]},
        {"context": [{"tool": "query", "args": {"sql": "TABLE secret"}}]},
    ]:
        with refused("42501", "this contract cannot name"):
            start(alice, **contract)


@both_ways
def test_a_run_keeps_the_settings_that_it_started_with(db, cluster, alice, advance):
    cluster.configure({"harness.captured_settings": "app.claims, app.unset"})
    db.execute("""CREATE TABLE note AS VALUES ('ann'), ('ben'); GRANT SELECT ON note TO alice;
                  ALTER TABLE note ENABLE ROW LEVEL SECURITY;
                  CREATE POLICY own ON note USING (column1 = current_setting('app.claims'))""")
    session = db.connect_as("alice")
    session.execute("SET app.claims = 'ann'")
    read = "SELECT string_agg(column1, ',') FROM note"
    results = outcomes(db, session, advance, read, "SET app.claims = 'ben'", read)
    assert (results[0], results[2]) == ("ann", "ann")
    assert session.value("SHOW app.claims") == "ann"
    with refused("42501"):
        session.execute("SELECT settings FROM harness.run")


def test_tenants_of_one_role_are_kept_apart(db, cluster, alice):
    cluster.configure({"harness.tenant_setting": "app.tenant"})
    session = db.connect_as("alice")
    define_agent(db, replies=["Done."])
    with refused("42501", "no tenant is set"):
        start(session)
    session.execute("SET app.tenant = 'acme'")
    with refused("42501", "differs from the current tenant"):
        start(session, tenant_id="zeta")
    with refused("42501"):
        session.execute("SET harness.tenant_setting = ''")
    acme = wait(session, start(session, task_id="1"))["id"]

    session.execute("SET app.tenant = 'zeta'")
    assert wait(session, start(session, task_id="1"))["id"] != acme
    for relation in ["steps", "model_calls", "messages", "events"]:
        assert acme not in session.column(f"SELECT run_id FROM harness.{relation}")
    for verb in ["wait", "drive", "pause", "resume", "cancel", "retry"]:
        with refused("42704", "does not exist"):
            session.execute(f"SELECT harness.{verb}(%s)", (acme,))
    with refused("42704", "does not exist"):
        session.execute("CALL harness.await(%s)", (acme,))

    pose = "SELECT set_config('app.tenant', 'acme', true)"
    seen = f"SELECT string_agg(DISTINCT tenant_id, ',') FROM harness.runs WHERE ({pose}) <> ''"
    assert outcomes(db, session, by_workers, "SELECT current_setting('app.tenant')", seen) == [
        "zeta",
        "zeta",
    ]
    session.execute("RESET app.tenant")
    assert session.rows("SELECT * FROM harness.runs") == []


@pytest.mark.parametrize(
    "change",
    ["DROP ROLE clerk", "DROP ROLE clerk; CREATE ROLE clerk", "ALTER ROLE clerk RENAME TO boss"],
)
def test_a_run_whose_role_has_gone_fails_alone(db, change):
    db.execute("CREATE ROLE clerk")
    define_agent(db, "doomed", ["Done."], run_as="clerk")
    define_agent(db, replies=["Done."])
    with db.transaction():
        doomed, other = start(db, "doomed"), start(db)
        db.execute(change)
    assert ending(wait(db, doomed)) == ("failed", "role_changed")
    assert ending(wait(db, other)) == ("completed", None)


@pytest.mark.parametrize(
    ("change", "reason_code"),
    [
        ("DROP FUNCTION sql", "tool_error"),
        ("REVOKE EXECUTE ON FUNCTION sql FROM PUBLIC", "permission_denied"),
        ("REVOKE USAGE ON SCHEMA public FROM PUBLIC", "permission_denied"),
    ],
)
def test_a_tool_that_is_taken_away_fails_its_call(db, alice, change, reason_code):
    assert outcomes(db, alice, by_workers, "SELECT 1") == ["1"]
    db.execute(change)
    assert actions(db, by_workers(alice)) == [("failed", reason_code)]


def test_a_tools_cached_plan_does_not_keep_another_roles_policies(db, alice, one_executor):
    bob = db.create_role("bob", "run")
    db.execute("""CREATE TABLE letter AS VALUES ('for alice'), ('for bob');
                  GRANT SELECT ON letter TO PUBLIC; ALTER TABLE letter ENABLE ROW LEVEL SECURITY;
                  CREATE POLICY hers ON letter TO alice USING (column1 = 'for alice');
                  CREATE POLICY his ON letter TO bob USING (column1 = 'for bob')""")
    define_tool(db, "read()", "RETURN (SELECT string_agg(column1, ', ') FROM letter);")
    define_agent(db, replies=[call("read"), "Done."])
    results = [actions(db, by_workers(role), "result") for role in (alice, bob, alice)]
    assert results == [[("for alice",)], [("for bob",)], [("for alice",)]]


def test_nothing_is_undone_in_the_name_of_a_dropped_role(db, alice):
    define_tool(db, "undo()", "RETURN 'undone';")
    define_tool(db, "act()", "RETURN 'done';", compensate="undo")
    replies = [call("act"), call("ask_human", question="Well?")]
    define_agent(db, replies=replies, tools=["act", "ask_human"])
    run = by_workers(alice)["id"]
    alice.close()
    db.execute("DROP OWNED BY alice; DROP ROLE alice")
    db.execute("SELECT harness.answer(id, 'Yes.') FROM harness.approvals")
    assert ending(wait(db, run)) == ("unresolved", "compensation_failed")

    db.execute("SELECT harness.resolve(id, 'stands') FROM harness.actions WHERE tool = 'act'")
    assert ending(wait(db, run)) == ("failed", "role_changed")
