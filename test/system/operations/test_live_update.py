"""A cluster in use goes from a release's own library to this one: a restart, then the update."""

import threading

import psycopg
import pytest

from cluster import ROOT, wait_until
from release import RELEASED, VERSION, checkout_of
from run_support import (
    call,
    define_add,
    define_agent,
    effects,
    pending,
    reconnect,
    refused,
    start,
    status,
    wait_for_all,
)

EARLIER = [release for release in RELEASED if release != VERSION]


class Application(threading.Thread):
    """Reads its runs, and files tickets whose trigger starts more, until it is stopped."""

    def __init__(self, cluster, database):
        super().__init__()
        self.cluster, self.database = cluster, database
        self.errors, self.filed = [], 0
        self.stopping = threading.Event()

    def run(self):
        connection = None
        while not self.stopping.wait(0.01):
            try:
                connection = connection or self.cluster.connect(self.database, "app")
                with connection.transaction():
                    connection.execute("SELECT count(*) FROM harness.actions")
                    connection.execute("INSERT INTO ticket DEFAULT VALUES")
                    connection.execute("SELECT count(*) FROM harness.runs")
                self.filed += 1
            except psycopg.Error as error:
                if connection is None or connection.broken:
                    connection = None
                else:
                    self.errors.append(error)

    def stop(self):
        self.stopping.set()
        self.join()

    def wait_for_progress(self):
        target = self.filed + 10
        wait_until(lambda: self.errors or self.filed >= target, message="more tickets")
        assert self.errors == []


@pytest.mark.parametrize("release", EARLIER)
def test_an_application_goes_on_through_the_restart_and_the_update(make_cluster, request, release):
    cluster = make_cluster(root=checkout_of(release), env={"HARNESS_FLAVOR": "test"})
    db = cluster.create_database("shop")
    assert db.value("SELECT (harness.library_facts()).version") == release
    app = db.create_role("app", "run", "approve")
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    define_agent(db, "triage", replies=["Filed."], tools=[])
    db.execute("""
        CREATE TABLE ticket (id serial); GRANT ALL ON ticket, ticket_id_seq TO app;
        CREATE TRIGGER triage AFTER INSERT ON ticket FOR EACH ROW EXECUTE FUNCTION
            harness.start_from_trigger('triage', 'Triage it.', '{}', '{"input": ["id"]}')""")
    runs = approved_early, approved_late, cancelled = [start(app) for _ in range(3)]
    approvals = {run: pending(app, run)["id"] for run in runs}
    application = Application(cluster, "shop")
    request.addfinalizer(application.stop)
    application.start()
    application.wait_for_progress()

    cluster.stop()
    cluster.root, cluster.env = ROOT, {}
    cluster.start()
    db = reconnect(db, "shop")
    app = db.connect_as("app")
    application.wait_for_progress()
    assert db.rows("SELECT check_name, status FROM harness.doctor()") == [("version", "error")]

    meanwhile = start(app, "triage", task_id="once")
    assert start(app, "triage", task_id="once") == meanwhile
    app.execute("SELECT harness.approve(%s)", (approvals[approved_early],))
    assert app.value("SELECT harness.cancel(%s)", (cancelled,))
    app.execute("SELECT harness.remember('Likes tea.', 'ann')")
    app.execute("SELECT harness.remember('José 喜欢绿茶', 'ann')")
    assert app.column("SELECT content FROM harness.recall('José', 'ann')") == ["José 喜欢绿茶"]
    for early in [
        f"SELECT harness.drive({meanwhile})",
        "SELECT harness.call_tool('add', '{\"n\": 2}')",
        "SELECT harness.undefine('agent', 'triage')",
    ]:
        with refused("55000", f"is at version {release}, but its library is at version {VERSION}"):
            db.execute(early)
    application.wait_for_progress()
    assert (status(app, meanwhile), effects(db)) == ("queued", [])
    assert cluster.log().count("WARNING:  extension") < 10 < application.filed

    db.execute("ALTER EXTENSION harness UPDATE")
    application.wait_for_progress()
    application.stop()
    app.execute("SELECT harness.approve(%s)", (approvals[approved_late],))

    tickets = db.column("SELECT id FROM ticket ORDER BY id")
    assert wait_for_all(db) == {"completed": len(tickets) + 3, "cancelled": 1}
    triaged = "SELECT (input ->> 'id')::int FROM harness.runs WHERE input ? 'id' ORDER BY 1"
    assert app.column(triaged) == tickets
    assert effects(db) == [(approved_early, 1), (approved_late, 1)]
    assert start(app, "triage", task_id="once") == meanwhile
    assert app.column("SELECT content FROM harness.recall('tea', 'ann')") == ["Likes tea."]
    for query in "jose", "绿茶":
        assert app.column("SELECT content FROM harness.recall(%s, 'ann')", (query,)) == [
            "José 喜欢绿茶"
        ]
    assert application.errors == []


@pytest.mark.parametrize("release", EARLIER)
def test_the_update_gives_way_to_a_transaction_that_it_would_deadlock_with(cluster, release):
    db = cluster.create_database(extension=False)
    db.execute(f"CREATE EXTENSION harness VERSION '{release}'")
    app, watcher = db.connect_as(), db.connect_as()
    update = threading.Thread(target=db.execute, args=("ALTER EXTENSION harness UPDATE",))
    with app.transaction():
        app.execute("SELECT FROM harness.memory")
        update.start()
        wait_until(lambda: watcher.rows("SELECT FROM pg_locks WHERE NOT granted"))
        app.execute("SELECT FROM harness.definition")
    update.join()
    assert db.value("SELECT extversion FROM pg_extension WHERE extname = 'harness'") == VERSION
    assert "deadlock" not in cluster.log()


@pytest.mark.parametrize("release", EARLIER)
def test_the_update_touches_nothing_that_is_not_its_own(cluster, release):
    db = cluster.create_database(extension=False)
    db.execute(f"CREATE EXTENSION harness VERSION '{release}'")
    db.create_role("app", "run")
    db.execute("""
        REVOKE EXECUTE ON FUNCTION harness.call_tool FROM app;
        CREATE ROLE own; GRANT EXECUTE ON FUNCTION harness.call_tool TO own WITH GRANT OPTION;
        CREATE TABLE harness.mine (); CREATE FUNCTION harness.my_function() RETURNS int RETURN 1""")
    with db.transaction():
        db.execute("ALTER EXTENSION harness UPDATE")
        catalogs = "SELECT FROM pg_locks WHERE relation < 16384 AND mode = 'AccessExclusiveLock'"
        assert db.rows(catalogs) == []
    assert db.rows("""
        SELECT has_function_privilege('app', 'harness.call_tool'::regproc, 'EXECUTE'),
               has_table_privilege('app', 'harness.mine', 'SELECT'),
               has_function_privilege('app', 'harness.my_function()', 'EXECUTE')""") == [
        (False, False, True)
    ]
    assert db.value(
        "SELECT has_function_privilege('own', 'harness.call_tool'::regproc, %s)",
        ("EXECUTE WITH GRANT OPTION",),
    )


def test_a_stored_command_of_0_1_0_keeps_its_meaning(cluster):
    db = cluster.create_database(extension=False)
    db.execute("""
        CREATE EXTENSION harness VERSION '0.1.0';
        INSERT INTO harness.inbox (run_id, command) VALUES (1, '{"verb": "held", "ms": 250}');
        ALTER EXTENSION harness UPDATE""")
    assert db.value("SELECT command FROM harness.inbox") == {"verb": "hook_time", "ms": 250}
