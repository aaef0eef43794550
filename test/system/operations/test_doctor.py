"""harness.doctor(): a healthy installation is all ok, and each check can be provoked."""

import pytest

from books_service import Lose
from cluster import wait_until
from run_support import define, define_agent, define_tool, refused, start, wait
from saga_support import step
from standby import Standby

HEALTHY = {"fsync": "on", "harness.retention": "30d", "harness.max_in_flight": "100"}
SECRET = "sk-live-4be1c07d9a"


def findings(db, check):
    """What that check has to say, as (status, finding and fix)."""
    rows = db.records("SELECT * FROM harness.doctor() WHERE check_name = %s", (check,))
    assert all((row["fix"] is None) == (row["status"] in ("ok", "skipped")) for row in rows)
    return [(row["status"], f"{row['finding']} {row['fix']}") for row in rows]


def statuses(db, check):
    return [status for status, _ in findings(db, check)]


def expect(db, check, status, *words):
    """The check has this one finding."""
    [(found, text)] = findings(db, check)
    assert found == status and all(word in text for word in words), text


def apply_fixes(db, check):
    for fix in db.column("SELECT fix FROM harness.doctor() WHERE check_name = %s", (check,)):
        db.execute(fix)
    expect(db, check, "ok")


def add_server(db, name, mapping, role="PUBLIC", url="https://models.example/v1", more=""):
    db.execute(f"""
        CREATE SERVER {name} FOREIGN DATA WRAPPER harness
            OPTIONS (api 'openai_chat', url '{url}' {more});
        CREATE USER MAPPING FOR {role} SERVER {name} OPTIONS ({mapping})""")


def test_a_healthy_installation_is_all_ok(db, cluster, stub):
    add_server(db, "by_file", f"api_key_file '{cluster.write_file('key', SECRET)}'")
    add_server(db, "by_variable", "api_key_env 'PATH'")
    db.execute("""CREATE TYPE "Mood" AS ENUM ('good')""")
    define_tool(db, 'look(mood "Mood", at timestamptz, tags varchar[])', "RETURN 'seen';")
    define(db, "hook", "bell", events=["*"], channel="bell")
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db, tools=["look", "ask_human"], run_as="postgres")
    wait(db, start(db))
    cluster.configure(HEALTHY)

    for level in ("monitor", "admin"):
        rows = db.create_role(f"a_{level}", level).records("SELECT * FROM harness.doctor()")
        assert [row for row in rows if row["status"] != "ok"] == []
        assert len({row["check_name"] for row in rows}) == len(rows) > 15
    assert len(model.requests) == 1


def test_who_may_ask(db):
    with refused("42501"):
        db.create_role("alice", "run", "approve").execute("SELECT harness.doctor()")
    admin = db.create_role("boss", "admin")
    for part in ("is_readable('/')", "key_problem('s', 0)", "library_facts()", "diagnose_access()"):
        with refused("42501"):
            admin.execute(f"SELECT harness.{part}")


def test_a_library_that_is_not_preloaded(make_cluster):
    db = make_cluster(preload=False).create_database()
    expect(db.connect_as(), "preload", "error", "shared_preload_libraries")
    expect(db, "workers", "skipped")

    define_agent(db, replies=["Done."])
    run = start(db)
    expect(db, "runs", "ok")
    db.execute("UPDATE harness.run SET created_at = created_at - interval '1 hour'")
    expect(db, "runs", "error", '"overdue": 1', f"run {run}")


def test_another_version(db):
    monitor = db.create_role("auditor", "monitor")
    db.execute("UPDATE pg_extension SET extversion = '0.0.0' WHERE extname = 'harness'")
    expect(monitor, "version", "error", "0.0.0", "ALTER EXTENSION harness UPDATE")


def test_workers_that_found_no_slot(make_cluster):
    db = make_cluster({"max_worker_processes": 0}).create_database()
    assert [text.split(".")[0] for _, text in findings(db, "workers")] == [
        "The dispatcher is not running",
        "The launcher is not running",
    ]
    expect(db, "worker_slots", "error", "max_worker_processes to 6")


@pytest.mark.parametrize(
    ("setting", "value", "check", "status", "words"),
    [
        ("harness.max_executors", "6", "worker_slots", "warning", "max_worker_processes to 9"),
        ("harness.paused", "on", "paused", "warning", "harness.paused off"),
        ("fsync", "off", "durability", "error", "fsync on"),
        ("synchronous_commit", "off", "durability", "warning", "synchronous_commit on"),
        ("autovacuum", "off", "autovacuum", "error", "autovacuum on"),
        ("track_counts", "off", "autovacuum", "error", "track_counts on"),
        ("harness.retention", "0", "retention", "warning", "harness.retention"),
    ],
)
def test_settings(db, cluster, setting, value, check, status, words):
    cluster.configure(HEALTHY | {setting: value})
    expect(db.connect_as(), check, status, words)


@pytest.mark.parametrize(
    ("facts", "check", "status", "words"),
    [
        ("20000, false, true", "libcurl", "error", "asynchronous name resolution"),
        ("20000, true, false", "libcurl", "error", "no TLS"),
        ("1024, true, true", "open_files", "warning", "Raise it to 12000"),
    ],
)
def test_a_host_that_falls_short(db, facts, check, status, words):
    """What the library reports is replaced, since the host's libcurl cannot be."""
    db.execute(f"""
        ALTER FUNCTION harness.library_facts RENAME TO real_facts;
        CREATE FUNCTION harness.library_facts(
            OUT version text, OUT preloaded bool, OUT other_workers int, OUT max_open_files int,
            OUT curl_has_async_dns bool, OUT curl_has_tls bool, OUT builtin_tools text[])
        AS 'SELECT version, preloaded, other_workers, {facts}, builtin_tools
            FROM harness.real_facts()' LANGUAGE sql""")
    expect(db, check, status, words)


def test_standbys(make_cluster, request):
    db = make_cluster().create_database()
    standby = Standby(db.cluster)
    request.addfinalizer(standby.destroy)
    standby.create()
    wait_until(lambda: statuses(db, "replication") == ["warning"])
    reader = standby.connect(db.info.dbname)
    expect(reader, "primary", "warning", "standby")
    expect(reader, "workers", "skipped")

    standby.make_synchronous()
    expect(db, "replication", "ok")
    standby.stop()
    wait_until(lambda: statuses(db, "replication") == ["error"])


def test_keys_that_cannot_be_had(db, cluster):
    missing = cluster.directory / "missing"
    add_server(db, "a", "api_key_env 'NO_SUCH_KEY'")
    add_server(db, "b", f"api_key_file '{missing}'")
    add_server(db, "c", f"api_key_file '{cluster.write_file('two', SECRET + chr(10) + SECRET)}'")
    add_server(db, "d", f"api_key '{SECRET}'", more=f", ca_file '{missing}'")

    found = findings(db.create_role("auditor", "monitor"), "keys")
    words = ["NO_SUCH_KEY is not set", "could not read file", "not one line", "ca_file"]
    assert len(found) == len(words)
    for (status, text), expected in zip(found, words, strict=True):
        assert status == "error" and expected in text and SECRET not in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"role": "alice"}, "Role alice can read"),
        ({"url": "http://localhost.models.example/v1"}, "without TLS"),
    ],
)
def test_exposed_secrets(db, options, words):
    db.execute("CREATE ROLE alice")
    add_server(db, "s", f"api_key '{SECRET}'", **options)
    expect(db, "secrets", "warning", words)
    assert SECRET not in str(db.rows("SELECT * FROM harness.doctor()"))


@pytest.mark.parametrize(
    ("mistake", "check"),
    [
        ("GRANT SELECT ON harness.run TO PUBLIC", "privileges"),
        ("GRANT EXECUTE ON FUNCTION harness.start TO PUBLIC", "privileges"),
        ("ALTER TABLE harness.call DISABLE ROW LEVEL SECURITY", "privileges"),
        ("ALTER TABLE harness.queue SET (autovacuum_enabled = off)", "autovacuum"),
    ],
)
def test_fixes_that_are_statements_work(db, mistake, check):
    db.execute(mistake)
    expect(db, check, "error", "harness.")
    apply_fixes(db, check)


def test_a_template_database(db):
    db.execute(f"ALTER DATABASE {db.info.dbname} IS_TEMPLATE true")
    try:
        expect(db, "workers", "warning", "template")
    finally:
        apply_fixes(db, "workers")


def test_definitions_that_lost_what_they_use(db):
    db.execute("""
        CREATE ROLE clerk; CREATE TYPE mood AS ENUM ('good');
        CREATE FUNCTION is_fine(answer text) RETURNS boolean RETURN true""")
    add_server(db, "provider", "api_key 'k'")
    define(db, "model", "remote", server="provider", model="m")
    define_tool(db, "look(m mood)", "RETURN '';")
    define_tool(db, "peek()", "RETURN '';")
    criteria = {"success_criteria": [{"text": "Fine", "function": "is_fine"}]}
    define_agent(db, replies=["Done."], run_as="clerk", contract=criteria)
    expect(db, "definitions", "ok")

    db.execute("""
        DROP ROLE clerk; DROP TYPE mood CASCADE; DROP SERVER provider CASCADE;
        ALTER FUNCTION is_fine RENAME TO was_fine;
        DELETE FROM harness.definition WHERE (kind, name) IN (('model', 'agent'), ('tool', 'peek'))
    """)
    assert sorted(text.split(",")[0] for _, text in findings(db, "definitions")) == [
        'The agent "agent" uses the function public.is_fine(pg_catalog.text)',
        'The agent "agent" uses the model agent',
        'The agent "agent" uses the role clerk',
        'The agent "agent" uses the tool peek',
        'The model "remote" uses the server provider',
        'The tool "look" uses the function public.look(public.mood)',
    ]


def test_an_unresolved_run(db, clerk, office):
    office.trouble("book a", Lose())
    run = wait(db, start(db, plan=[step("a", "burn a")]))["id"]
    expect(db, "runs", "warning", "unknown_outcome", f"run {run}")


def test_restored_runs(db, cluster):
    define_agent(db, replies=["Done."])
    run = start(db, start_at="2999-01-01T00:00:00Z")
    copy = cluster.create_database(extension=False)
    dump = cluster.client("pg_dump", db.info.dbname)
    cluster.client("psql", "-q", copy.info.dbname, input=dump)
    expect(copy, "runs", "warning", "restored", f"run {run}")
    copy.execute("SELECT harness.cancel(%s)", (run,))
    wait_until(lambda: statuses(copy, "runs") == ["ok"])


def test_a_failing_hook(db):
    db.execute("CREATE FUNCTION tell(event jsonb) RETURNS int RETURN 1 / (event ->> 'id')::int / 0")
    define(db, "hook", "teller", events=["run.completed"], function="tell")
    define_agent(db, replies=["Done."])
    start(db)
    wait_until(lambda: statuses(db, "hooks") == ["warning"])
    expect(db, "hooks", "warning", "harness.redeliver('teller')")
    db.execute("SELECT harness.undefine('hook', 'teller')")
    expect(db, "hooks", "ok")


@pytest.mark.parametrize(
    ("attempts", "reason_code"), [(0, "slow_call"), (0, "server_busy"), (1, "server_busy")]
)
def test_a_delivery_that_only_waits_is_not_failing(db, attempts, reason_code):
    define(db, "hook", "bell", events=["run.completed"], channel="bell")
    define_agent(db, replies=["Done."])
    start(db)
    wait_until(lambda: not db.rows("SELECT FROM harness.queue"))
    db.execute(
        """UPDATE harness.call SET status = 'intended', attempts = %s, reason_code = %s,
                                   reason = 'It waits.' WHERE kind = 'hook'""",
        (attempts, reason_code),
    )
    db.execute("""INSERT INTO harness.queue
                  SELECT id, version, '', 0, 'waiting', NULL, '2999-01-01', 0 FROM harness.run""")
    expect(db, "hooks", "ok")


def test_a_webhooks_key_needs_no_tls_but_its_headers_do(db):
    db.execute("""
        CREATE SERVER web FOREIGN DATA WRAPPER harness
            OPTIONS (api 'webhook', url 'http://app.example/events');
        CREATE USER MAPPING FOR PUBLIC SERVER web OPTIONS (api_key_env 'PATH')""")
    expect(db, "secrets", "ok")
    db.execute("""ALTER USER MAPPING FOR PUBLIC SERVER web OPTIONS (headers '{"X-Key": "k"}')""")
    expect(db, "secrets", "warning", "without TLS")


def test_an_old_snapshot(db):
    holder = db.connect_as()
    holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    expect(db, "old_snapshot", "ok")
    db.execute("DO 'BEGIN FOR i IN 1..100001 LOOP PERFORM txid_current(); ROLLBACK; END LOOP; END'")
    pid = holder.info.backend_pid
    expect(db.create_role("auditor", "monitor"), "old_snapshot", "warning", f"backend({pid})")
    holder.execute("COMMIT")
    expect(db, "old_snapshot", "ok")
