"""Dumps, restores and copies: all is kept, and nothing goes on until it is resumed."""

import subprocess

import pytest

from cluster import wait_until
from run_support import (
    actions,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    events,
    refused,
    start,
    status,
    wait,
    wait_for_all,
)
from saga_support import PRICE, action, pending, steer, step
from sample_files import png
from standby import Standby
from upkeep_support import NOT_DUMPED, RELATIONS, contents, standing, until_quiet

RESTORED = ("paused", "restored")


def restore(db, target=None, form="plain", dump_as="postgres"):
    """Dumps the database, and restores it as "copy"."""
    target = target or db.cluster
    path = str(db.cluster.directory / f"{db.info.dbname}.{form}")
    db.cluster.client("pg_dump", "-U", dump_as, "-F", form, "-f", path, db.info.dbname)
    copy = target.create_database("copy", extension=False)
    if form == "plain":
        target.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", path, "copy")
    else:
        target.client(
            "pg_restore", "-e", "-j", "1" if form == "custom" else "3", "-d", "copy", path
        )
    return copy


def clone(db):
    """Copies the database as a template, which nobody may be connected to."""
    name = db.info.dbname
    db.close()
    db.cluster.configure({"harness.executor_idle_timeout": "50ms"})
    return db.cluster.create_database("copy", f"TEMPLATE {name}", extension=False)


def drop_source(db, name):
    db.cluster.connect().execute(f"DROP DATABASE {name} (FORCE)")


@pytest.fixture(params=["restore", "template"])
def copy_of(request):
    """Makes a copy, and drops the source, so that all further requests are the copy's."""

    def copy_of(db):
        name = db.info.dbname
        copy = restore(db) if request.param == "restore" else clone(db)
        drop_source(copy, name)
        return copy

    return copy_of


def let_workers_look(db):
    """A new run ends, and the executors leave, having found nothing else to do."""
    define(db, "model", "idle", replies='["Done."]')
    define(db, "agent", "idle", model="idle")
    assert by_workers(db, "idle")["status"] == "completed"
    until_quiet(db)


def leave_unread(db, run, verb):
    """A command that a snapshot catches in the inbox."""
    until_quiet(db)
    command = {"verb": verb}
    db.execute("INSERT INTO harness.inbox (run_id, command) VALUES (%s, %s)", (run, command))


def cap(db):
    return db.rows("SELECT used, held FROM harness.budget_usage WHERE budget = 'cap'")[0]


@pytest.fixture
def capped(db, clerk):
    define(db, "budget", "cap", max=1000, measure="args.amount", tools=["book", "risky", "burn"])


def test_everything_is_marked_for_dumps_or_left_out_on_purpose(db):
    marked = "SELECT unnest(extconfig)::regclass::text FROM pg_extension WHERE extname = 'harness'"
    assert set(db.column(RELATIONS)) - set(db.column(marked)) == NOT_DUMPED


def fill(db, office):
    """Leaves rows in every table, and returns a run of alice's that waits for an approval."""
    alice = db.create_role("alice", "run")
    db.execute("GRANT USAGE ON FOREIGN SERVER office TO alice")
    db.execute("CREATE FUNCTION lease() RETURNS bool LANGUAGE sql RETURN harness.claim('desk')")
    define(db, "guard", "lease", function="lease", tools=["book"])
    define_add(db, risk="high")
    define_agent(db, "filler", [call("book", item="a", amount=1), call("add", n=1), "Done."])
    by_workers(alice, "filler", dry_run=True)
    db.execute("CREATE TABLE note (n int); GRANT ALL ON note TO alice")
    define_tool(db, "jot()", "INSERT INTO note VALUES (1); RETURN 'ok';", reversible=True)
    alice.execute("SELECT harness.call_tool('jot')")
    db.execute("""CREATE FUNCTION once(item text) RETURNS bool
                  RETURN NOT EXISTS (SELECT FROM harness.calls_of('book', 'item', item))""")
    define(db, "guard", "once", function="once", tools=["book"])
    db.execute("INSERT INTO harness.kept_setting VALUES ('harness.captured_settings', 'app.user')")
    db.execute("SELECT harness.set_budget('cap', '', 500)")
    alice.execute("SELECT harness.remember('Tea, not coffee.')")
    photo = alice.value("SELECT harness.attach(%s, 'image/png')", (png(),))
    run = by_workers(alice, "filler", attachments=[photo])["id"]
    leave_unread(db, run, "wake")
    db.execute("""SELECT harness.grant_access('alice', 'approve');
                  SELECT harness.create_token('laptop', 'alice', 'filler');
                  SELECT harness.map_slack_user('T01', 'U01', 'alice')""")
    assert all(contents(db).values())
    return run


@pytest.mark.parametrize("form", ["custom", "directory"])
def test_a_restore_keeps_every_row(db, office, capped, form):
    fill(db, office)
    assert contents(restore(db, form=form)) == contents(db)


def test_a_restore_into_a_bare_server_with_other_oids(db, office, capped, make_cluster):
    run = fill(db, office)
    target = make_cluster(preload=False)
    target.connect().execute("CREATE ROLE somebody; CREATE ROLE alice LOGIN")
    copy = restore(db, target)
    oid = "SELECT 'alice'::regrole::oid"
    assert copy.value(oid) != db.value(oid)
    assert contents(copy) == contents(db)
    for query in (
        "SELECT srvname, srvoptions, srvacl::text FROM pg_foreign_server ORDER BY 1",
        "SELECT srvname, usename, umoptions FROM pg_user_mappings ORDER BY 1, 2",
    ):
        assert copy.rows(query) == db.rows(query) != []

    alice = copy.connect_as("alice")
    assert standing(alice, run) == ending(wait(alice, run)) == RESTORED
    assert alice.column("SELECT content FROM harness.recall('tea')") == ["Tea, not coffee."]
    assert alice.rows("SELECT content, runs FROM harness.attachments") == [(png(), [run])]
    with refused("42501"):
        alice.execute("SELECT settings FROM harness.run")
    with refused("42501"):
        alice.execute("SELECT harness.prune('0')")

    target.restart(settings={"shared_preload_libraries": "harness"})
    copy, alice = target.connect("copy"), target.connect("copy", "alice")
    steer(alice, "cancel", run)
    steer(alice, "resume", run)
    assert wait_for_all(copy) == {"cancelled": 1, "completed": 2}
    assert office.books == ["+a", "-a"]


def test_a_childs_effect_is_undone_under_its_roles_new_oid(db, office, clerk, make_cluster):
    alice = db.create_role("alice", "run")
    for server in db.column("SELECT srvname FROM pg_foreign_server"):
        db.execute(f'GRANT USAGE ON FOREIGN SERVER "{server}" TO alice')
    plan = [step("a", agent="helper"), step("b", "wait")]
    define(db, "model", "booker", replies='[{"tool": "book", "args": {"item": "a"}}, "Done."]')
    define(db, "agent", "helper", model="booker", tools=["book"])
    run = start(alice, plan=plan)
    clerk.wait_for_silence()

    target = make_cluster()
    target.connect().execute("CREATE ROLE somebody; CREATE ROLE alice")
    copy = restore(db, target)
    drop_source(db, db.info.dbname)
    steer(copy, "cancel", run)
    steer(copy, "resume", run)
    assert wait_for_all(copy) == {"completed": 1, "cancelled": 1}
    assert office.books == ["+a", "-a"]


def test_the_role_that_a_backup_needs(db, office, capped):
    fill(db, office)
    db.create_role("reader")
    db.create_role("backup")
    db.create_role("watcher", "monitor")
    db.execute("GRANT pg_read_all_data TO reader, backup; ALTER ROLE backup BYPASSRLS")
    db.execute("SELECT harness.grant_access('reader', 'run')")

    def dump(role, *options):
        return db.cluster.client("pg_dump", "-U", role, *options, db.info.dbname)

    for role, *options in ["reader"], ["watcher"], ["watcher", "--enable-row-security"]:
        with pytest.raises(subprocess.CalledProcessError):
            dump(role, *options)
    assert "Tea, not" not in dump("reader", "--enable-row-security")

    copy = restore(db, dump_as="backup")
    assert contents(copy) == contents(db)
    assert copy.column("SELECT DISTINCT umoptions FROM pg_user_mappings") == [None]


def test_a_write_in_flight_is_reconciled_and_a_model_call_is_lost(
    db, stub, office, clerk, capped, copy_of
):
    delays = [office.delay("book a"), office.delay("book b")]
    booking, burning = start(db, plan=[step("a")]), start(db, plan=[step("b", "burn b")])
    thinking = start(db, plan=[step("c", "wait")])
    for delay in delays:
        delay.wait_for_request()
    clerk.wait_for_silence()
    later = start(db, plan=[step("d")], start_at="2999-01-01T00:00:00Z")

    copy = copy_of(db)
    requests = len(office.service.requests), len(stub.requests)
    for _ in range(2):
        assert {standing(copy, run) for run in (booking, burning, thinking, later)} == {RESTORED}
        assert actions(copy, booking) == actions(copy, burning) == [("unknown", "restored")]
        assert "unknown" in steer(copy, "report", booking)
        let_workers_look(copy)
        assert steer(copy, "drive", booking)
    assert (len(office.service.requests), len(stub.requests)) == requests
    assert cap(copy) == (0, 2 * PRICE)

    # A month in a dump is not runtime.
    copy.execute("UPDATE harness.run SET active_since = active_since - interval '30 days'")
    copy.execute(
        """UPDATE harness.call SET created_at = created_at - interval '30 days',
                                   finished_at = finished_at - interval '30 days'"""
    )
    clerk.hold.release()
    copy.execute("SELECT harness.resume(id) FROM harness.runs WHERE reason_code = 'restored'")
    assert ending(wait(copy, burning)) == ("unresolved", "unknown_outcome")
    steer(copy, "resolve", action(copy, "burn", "b")["id"], "confirmed")
    assert status(copy, later) == "queued"
    steer(copy, "cancel", later)
    assert wait_for_all(copy) == {"completed": 5, "cancelled": 1}
    assert sorted(office.books) == ["+a", "+b"]
    assert action(copy, "book", "a")["resolved_by"] == "reconcile"
    assert cap(copy) == (2 * PRICE, 0)
    lost = "SELECT attempts, estimated FROM harness.model_calls WHERE run_id = %s"
    assert copy.rows(lost, (thinking,)) == [(2, True)]
    assert {"run.paused", "run.resumed"} <= set(events(copy, thinking))


@pytest.mark.parametrize("made", [True, False], ids=["made", "not made"])
def test_a_write_that_awaited_approval_may_have_been_made_since(db, office, capped, made):
    define_agent(db, "scripted", [call("risky", item="a", amount=PRICE), "Done."])
    run = start(db, "scripted")
    approval = pending(db)["id"]
    copy = restore(db)
    steer(db, "approve" if made else "reject", approval)
    wait_for_all(db)

    assert actions(copy, run) == [("unknown", "restored")]
    assert copy.column("SELECT status FROM harness.approvals") == ["cancelled"]
    with refused("55000", "already cancelled"):
        steer(copy, "approve", approval)
    steer(copy, "resume", run)
    assert wait_for_all(copy) == {"completed": 1}
    assert actions(copy, run)[0] == (("confirmed", None) if made else ("failed", "not_done"))
    assert office.books == (["+a"] if made else [])
    assert cap(copy) == (PRICE if made else 0, 0)


def test_an_approved_sql_write_and_its_thread_wait_for_resume(db, copy_of):
    define_add(db, risk="medium")
    define_agent(db, replies=[call("add", n=1), "Done."])
    define_agent(db, "talker", ["Hello."])
    first = by_workers(db, thread_id="t")["id"]
    steer(db, "pause", first)
    second = start(db, "talker", thread_id="t")
    wait_until(lambda: standing(db, second) == ("queued", "thread"))
    leave_unread(db, first, "resume")

    copy = copy_of(db)
    assert actions(copy, first, "status") == [("intended",)]
    steer(copy, "approve", pending(copy)["id"])
    steer(copy, "pause", first)
    steer(copy, "resume", second)
    let_workers_look(copy)
    assert (standing(copy, first), standing(copy, second)) == (RESTORED, ("queued", "thread"))
    assert effects(copy) == []

    steer(copy, "resume", first)
    assert wait_for_all(copy) == {"completed": 3}
    assert effects(copy) == [(first, 1)]


def test_a_family_is_resumed_or_cancelled_by_its_root(db, copy_of):
    define_add(db, risk="high")
    define_agent(db, "helper", [call("add", n=1), "Done."])
    define(db, "tool", "ask", agent="helper", risk="low", description="Helps")
    define_agent(db, "middle", [call("ask", goal="Help."), "Done."])
    define(db, "tool", "ask_middle", agent="middle", risk="low", description="Helps")
    define_agent(db, replies=[call("ask_middle", goal="Help."), "Done."])
    resumed, cancelled = by_workers(db)["id"], by_workers(db)["id"]

    copy = copy_of(db)
    family = "SELECT status FROM harness.runs WHERE root_id = %s"
    assert copy.column(family, (resumed,)) == ["paused"] * 3
    steer(copy, "cancel", cancelled)
    assert copy.column(family, (cancelled,)) == ["cancelled"] * 3
    steer(copy, "resume", resumed)
    steer(copy, "approve", pending(copy)["id"])
    assert wait_for_all(copy) == {"completed": 3, "cancelled": 3}
    assert len(effects(copy)) == 1


def test_compensation_waits_for_resume_even_after_cancel(db, office, clerk, copy_of):
    cancelled = start(db, plan=[step("a", "book a; wait")])
    clerk.wait_for_silence()
    kept = start(db, plan=[step("d", "book d; wait")])
    clerk.wait_for_silence()
    delay = office.delay("unbook c")
    undoing = start(db, plan=[step("b", "book b; book c; crash")])
    delay.wait_for_request()

    copy = copy_of(db)
    assert action(copy, "unbook", "c")["status"] == "unknown"
    steer(copy, "cancel", cancelled)
    steer(copy, "cancel", kept, False)
    let_workers_look(copy)
    assert (standing(copy, cancelled), standing(copy, undoing)) == (RESTORED, RESTORED)
    assert status(copy, kept) == "cancelled"
    assert office.books == ["+a", "+d", "+b", "+c", "-c"]

    steer(copy, "resume", cancelled)
    steer(copy, "resume", undoing)
    assert wait_for_all(copy) == {"completed": 1, "cancelled": 2, "failed": 1}
    assert sorted(office.books[5:]) == ["-a", "-b"]
    assert len(office.keys("unbook c")) == 1


def test_the_deliveries_of_a_copy_wait_too(db, copy_of):
    define_add(db, risk="high")
    db.execute("CREATE TABLE heard (id bigint); CREATE TABLE door AS SELECT 0 AS open")
    db.execute(
        """CREATE FUNCTION hear(run_id bigint) RETURNS void LANGUAGE sql
           AS 'INSERT INTO heard SELECT run_id / open FROM door'"""
    )
    define(db, "hook", "ear", function="hear", events=["run.completed", "run.waiting"])
    define_agent(db, replies=[call("add", n=1), "Done."])
    define_agent(db, "talker", ["Hello."])
    ended, waiting = by_workers(db, "talker")["id"], by_workers(db)["id"]

    copy = copy_of(db)
    copy.execute("UPDATE door SET open = 1; UPDATE harness.queue SET wake_at = now()")
    let_workers_look(copy)
    heard = "SELECT DISTINCT id FROM heard WHERE id <= %s ORDER BY 1"
    assert copy.column(heard, (waiting,)) == []
    steer(copy, "prune", "0")
    assert status(copy, ended) == "completed"
    unqueued = "SELECT finding FROM harness.doctor() WHERE finding LIKE 'Deliveries that wait%'"
    count = copy.value("SELECT count(*) FROM harness.deliveries WHERE status = 'pending'")
    assert f": {count}, such as one of run {ended}." in copy.value(unqueued)

    steer(copy, "resume", waiting)
    copy.execute("SELECT harness.redeliver('ear')")
    wait_until(lambda: copy.column(heard, (waiting,)) == [ended, waiting])
    assert copy.column(unqueued) == []


def test_a_failed_run_of_a_copy_can_be_retried(db, copy_of):
    define_add(db)
    define_agent(db, replies=[[call("add", n=1), call("add", n=2)], "Done."])
    run = by_workers(db, budget={"max_tool_calls": 1})
    assert run["status"] == "failed"

    copy = copy_of(db)
    steer(copy, "retry", run["id"], {"max_tool_calls": 5})
    assert wait_for_all(copy) == {"completed": 1}


def test_a_restored_run_can_give_up_compensating(db, office, clerk, copy_of):
    delay = office.delay("unbook c")
    run = start(db, plan=[step("b", "book b; book c; crash")])
    delay.wait_for_request()

    copy = copy_of(db)
    assert steer(copy, "cancel", run, False)
    steer(copy, "resume", run)
    assert wait_for_all(copy) == {"failed": 1}
    assert office.books == ["+b", "+c", "-c"]
    assert action(copy, "book", "c")["status"] == "compensated"


def test_a_childs_compensation_that_was_only_intended_is_given_up_too(db):
    define_tool(db, "vacate(item text)", "RETURN item;")
    define_tool(db, "seat(item text)", "RETURN item;", compensate="vacate")
    db.execute("CREATE FUNCTION ask() RETURNS bool LANGUAGE sql RETURN false")
    define(db, "guard", "ask", function="ask", tools=["vacate"], on_fail="ask")
    replies = [call("seat", item="a"), call("seat", item="b"), "Done."]
    define_agent(db, "helper", replies, contract='{"budget": {"max_model_calls": 2}}')
    define(db, "tool", "delegate", agent="helper", risk="low", description="Helps")
    define_agent(db, replies=[call("delegate", goal="Help."), "Done."])
    run = start(db)
    child = pending(db)["run_id"]

    copy = restore(db)
    assert steer(copy, "cancel", run, False)
    assert (status(copy, run), status(copy, child)) == ("cancelled", "failed")
    assert actions(copy, child, "status") == [("confirmed",), ("confirmed",), ("cancelled",)]
    assert copy.column("SELECT status FROM harness.approvals") == ["cancelled"]


def test_what_a_person_paused_is_not_resumed_with_the_rest(db, copy_of):
    define_add(db, risk="high")
    define_agent(db, "helper", [call("add", n=1), "Done."])
    define(db, "tool", "ask", agent="helper", risk="low", description="Helps")
    define_agent(db, replies=[call("ask", goal="Help."), "Done."])
    lone, other, parent = (by_workers(db, agent)["id"] for agent in ("helper", "helper", "agent"))
    child = db.value("SELECT id FROM harness.runs WHERE parent_id = %s", (parent,))
    for run in lone, child:
        steer(db, "pause", run)
    wait_until(lambda: status(db, lone) == status(db, parent) == "paused")

    copy = copy_of(db)
    assert standing(copy, lone) == ending(wait(copy, lone)) == ("paused", "paused")
    assert standing(copy, parent) == RESTORED
    copy.execute("SELECT harness.resume(id) FROM harness.runs WHERE reason_code = 'restored'")
    copy.execute("SELECT harness.approve(id) FROM harness.approvals")
    wait_until(lambda: status(copy, other) == "completed")
    until_quiet(copy)
    assert standing(copy, lone) == standing(copy, child) == ("paused", "paused")
    assert effects(copy) == [(other, 1)]

    for run in lone, child:
        steer(copy, "resume", run)
    assert wait_for_all(copy) == {"completed": 4}


@pytest.fixture
def physical_copy(db):
    cluster = Standby(db.cluster)
    yield cluster
    cluster.destroy()


def test_a_physical_copy_that_is_marked_sends_nothing(db, stub, office, clerk, physical_copy):
    db.execute("CREATE TABLE heard (id bigint)")
    db.execute(
        """CREATE FUNCTION hear(run_id bigint) RETURNS void LANGUAGE sql
           AS 'INSERT INTO heard VALUES (run_id)'"""
    )
    define(db, "hook", "ear", function="hear", events=["run.cancelled"])
    admin = db.create_role("boss", "admin")
    db.create_role("alice", "run", "monitor")
    thinking = start(db, plan=[step("a", "book a; wait")])
    clerk.wait_for_silence()
    delay = office.delay("book b")
    booking = start(db, plan=[step("b")])
    delay.wait_for_request()
    with refused("55000", "harness.paused"):
        steer(admin, "mark_as_copy")

    physical_copy.create()
    physical_copy.configure({"harness.paused": "on", "harness.executor_idle_timeout": "1h"})
    physical_copy.promote()
    copy, admin, alice = (
        physical_copy.connect(db.info.dbname, role) for role in ("postgres", "boss", "alice")
    )
    requests = len(office.service.requests), len(stub.requests)

    # An executor and this session have now read the runs and the old origin.
    wait_until(lambda: standing(copy, thinking) == ("queued", "harness_paused"))
    with refused("42501"):
        steer(alice, "mark_as_copy")
    with admin.transaction(force_rollback=True):
        steer(admin, "mark_as_copy")
        assert standing(admin, thinking) == RESTORED
    assert standing(admin, thinking) != RESTORED
    assert steer(admin, "mark_as_copy") == 2
    assert standing(copy, thinking) == standing(copy, booking) == RESTORED

    physical_copy.configure({"harness.paused": "off"})
    let_workers_look(copy)
    assert standing(copy, thinking) == standing(copy, booking) == RESTORED
    steer(copy, "cancel", thinking, False)
    let_workers_look(copy)
    assert status(copy, thinking) == "cancelled"
    assert copy.column("SELECT id FROM heard") == []
    assert (len(office.service.requests), len(stub.requests)) == requests

    steer(copy, "undefine", "hook", "ear")
    assert copy.value("SELECT harness.redeliver(run => %s)", (thinking,)) == 1
    wait_until(lambda: copy.value("SELECT status FROM harness.deliveries") == "cancelled")

    steer(copy, "resume", booking)
    assert ending(wait(copy, booking))[0] == "completed"
    assert office.books == ["+a", "+b"]
