"""Slow code waits in a line for its places, is begun once, and leaves executors for the rest."""

import os
import re
from datetime import timedelta

import pytest

from cluster import wait_until
from run_support import (
    Barrier,
    actions,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    ending,
    reconnect,
    start,
    start_many,
    status,
    wait,
    wait_for_all,
)

DEFAULT_PLACES = 3
PATIENT = timedelta(minutes=5)
ROOMY = {"max_worker_processes": 24}
ROOMY_EXECUTORS, ROOMY_PLACES = 17, 16


class Turnstile:
    """Code that waits, on no lock, until it is let through.  Sequences outlast rollbacks."""

    def __init__(self, db, name="slow", meanwhile="PERFORM pg_sleep(0.1);"):
        self.db, self.name = db, name
        db.execute(f"""
            CREATE SEQUENCE {name}_begun; CREATE SEQUENCE {name}_let MINVALUE 0;
            CREATE FUNCTION {name}_turn() RETURNS boolean LANGUAGE plpgsql AS $$
            DECLARE number bigint := {self.draw_number()};
            BEGIN
                RAISE LOG 'turnstile entered by % at %', pg_backend_pid(), now();
                WHILE number > (SELECT last_value FROM {name}_let) LOOP {meanwhile} END LOOP;
                RETURN true;
            END $$""")

    def draw_number(self):
        return f"nextval('{self.name}_begun')"

    def as_tool(self, least_seconds=0):
        """Defines a tool, and an agent that calls it, both of its name."""
        body = f"PERFORM pg_sleep({least_seconds}); RETURN {self.name}_turn();"
        define_tool(self.db, f"{self.name}()", body, timeout=PATIENT)
        define_agent(self.db, self.name, [call(self.name), "Done."])
        return self

    @property
    def begun(self):
        return self.db.value(f"SELECT coalesce(pg_sequence_last_value('{self.name}_begun'), 0)")

    def let(self, count=10**6):
        self.db.execute(f"SELECT setval('{self.name}_let', {count})")

    def holds_all(self, runs):
        """Waits until each of so many runs has begun it or is in the line; returns the former."""
        return wait_until(lambda: (begun := self.begun) + in_line(self.db) == runs and begun)

    def fills(self, places, runs):
        wait_until(lambda: self.begun >= places)
        assert self.holds_all(runs) == places


class ReadOnlyTurnstile(Turnstile):
    """A criterion cannot write, and a guard may run twice in one call, so this reads the log."""

    def draw_number(self):
        return 1

    @property
    def begun(self):
        return len(set(re.findall("LOG: +turnstile entered by .*", self.db.cluster.log())))


def in_line(db):
    return db.value("SELECT count(*) FROM harness.queue WHERE stage = 'slow'")


def define_quick(db):
    define_add(db)
    define_agent(db, "quick", [call("add", n=1), "Done."])


def as_tool(db, turnstile):
    turnstile.as_tool()


def as_guard(db, _):
    define_agent(db, "slow", [call("add", n=1), "Done."])
    define(db, "guard", "slow", function="slow_turn", tools=["add"], agent="slow")


def as_start_guard(db, _):
    define_agent(db, "slow", ["Done."])
    define(db, "guard", "slow", function="slow_turn", stage="start", agent="slow")


def as_criterion(db, _):
    criterion = {"text": "It has had its turn", "function": "slow_turn"}
    define_agent(db, "slow", ["Done."], contract={"success_criteria": [criterion]})


def as_hook(db, _):
    define_agent(db, "slow", ["Done."])
    define(db, "hook", "slow", events=["run.completed"], function="slow_turn", agent="slow")


@pytest.mark.parametrize("install", [as_tool, as_guard, as_start_guard, as_criterion, as_hook])
def test_slow_code_is_begun_once_and_quick_runs_pass_its_backlog(db, install):
    define_quick(db)
    slow = ReadOnlyTurnstile(db)
    install(db, slow)
    start_many(db, 12, "slow")
    assert slow.holds_all(12) <= DEFAULT_PLACES

    assert by_workers(db, "quick")["status"] == "completed"
    slow.let()
    assert wait_for_all(db) == {"completed": 13}
    assert slow.begun == 12
    assert db.column("SELECT reason FROM harness.call WHERE reason_code = 'slow_call'") == []


def test_a_tool_that_has_become_quick_needs_no_place(db):
    mended, slow = Turnstile(db, "mended").as_tool(), Turnstile(db).as_tool()
    start_many(db, 5, "mended")
    mended.fills(DEFAULT_PLACES, 5)
    mended.let()

    # The last calls to end are the ones that count, so the slow ones must end first.
    wait_for_all(db)
    for _ in range(5):
        by_workers(db, "mended")

    start_many(db, 5, "slow")
    slow.fills(DEFAULT_PLACES, 5)
    assert by_workers(db, "mended")["status"] == "completed"
    slow.let()
    assert wait_for_all(db) == {"completed": 16}


def test_tenants_and_priorities_have_their_turns_in_the_line(db, cluster):
    cluster.configure({"harness.max_executors": 2})
    slow = Turnstile(db).as_tool(least_seconds=0.2)
    backlog = [start(db, "slow", tenant_id="a") for _ in range(8)]
    slow.fills(1, 8)
    urgent, other = start(db, "slow", tenant_id="a", priority=5), start(db, "slow", tenant_id="b")
    slow.holds_all(10)

    # Each of the two executors goes round the tenants by itself.
    slow.let(4)
    assert [wait(db, run)["status"] for run in (urgent, other)] == ["completed"] * 2
    assert status(db, backlog[-1]) == "queued"
    slow.let()
    assert wait_for_all(db) == {"completed": 10}


def test_another_tool_and_another_database_get_the_next_free_places(db, cluster):
    elsewhere = cluster.create_database()
    slow, rare, far = Turnstile(db), Turnstile(db, "rare"), Turnstile(elsewhere)
    for turnstile in slow, rare, far:
        turnstile.as_tool(least_seconds=0.3)
    for turnstile in rare, far:
        turnstile.let(1)
        start(turnstile.db, turnstile.name)
        wait_for_all(turnstile.db)
    start_many(db, 10, "slow")
    slow.fills(DEFAULT_PLACES, 10)
    start(db, "rare")
    start(elsewhere, "slow")
    wait_until(lambda: (in_line(db), in_line(elsewhere)) == (8, 1))

    slow.let(3)
    wait_until(lambda: (rare.begun, far.begun) == (2, 2))
    for turnstile in slow, rare, far:
        turnstile.let()
    assert (wait_for_all(db), wait_for_all(elsewhere)) == ({"completed": 12}, {"completed": 2})


def test_a_run_in_the_line_says_so_and_can_end_there(db):
    slow = Turnstile(db).as_tool()
    start_many(db, 4, "slow")
    slow.fills(DEFAULT_PLACES, 4)
    cancelled = start(db, "slow")
    wait_until(lambda: actions(db, cancelled) == [("intended", "slow_call")])
    db.execute("SELECT harness.cancel(%s)", (cancelled,))
    assert ending(wait(db, cancelled)) == ("cancelled", "cancelled")
    [(cause, reason)] = set(db.rows("SELECT cause, reason FROM harness.stuck_runs"))
    assert cause == "busy_workers" and "waits its turn" in reason
    late = by_workers(db, "slow", budget={"deadline_at": db.value("SELECT to_json(now() + '1 s')")})
    assert ending(late) == ("failed", "deadline")

    slow.let()
    assert wait_for_all(db) == {"completed": 4, "cancelled": 1, "failed": 1}
    assert slow.begun == 4


def test_the_line_spends_no_runtime(db):
    slow = Turnstile(db).as_tool()
    define_tool(db, "read()", "PERFORM pg_sleep(0.2); RETURN 1;", traits="STABLE")
    define_agent(db, "reads", [[call("read"), call("read")], "Done."])
    define_agent(db, "parent", ["Done."])
    body = """PERFORM pg_sleep(0.25); RETURN '{"content": "Done."}';"""
    db.execute(
        f"CREATE FUNCTION think(request jsonb) RETURNS jsonb AS $$ BEGIN {body} END $$"
        " LANGUAGE plpgsql"
    )
    define(db, "model", "thinks", function="think")
    define_agent(db, "thinks")
    for agent in "reads", "thinks":
        by_workers(db, agent)
    start_many(db, DEFAULT_PLACES, "slow")
    slow.fills(DEFAULT_PLACES, DEFAULT_PLACES)

    budget = {"max_runtime_minutes": 2 / 60}
    for agent in "slow", "reads", "thinks":
        start(db, agent, budget=budget)
    start(db, "parent", budget=budget, plan=[{"id": "a", "step": "Go.", "agent": "slow"}])
    waiting = """SELECT count(*) FROM harness.runs WHERE status = 'queued'
                 AND reason_code = 'slow_call' AND created_at < now() - interval '2.5 s'"""
    wait_until(lambda: db.value(waiting) == 5)
    slow.let()
    assert wait_for_all(db) == {"completed": 10}


def test_a_slow_tool_that_always_ends_its_process_fails(db):
    db.execute("CREATE SEQUENCE tries")
    body = """PERFORM pg_sleep(0.5) WHERE nextval('tries') = 1;
              PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60);"""
    define_tool(db, "fatal()", body)
    define_agent(db, replies=[call("fatal"), "Done."])
    assert actions(db, by_workers(db)) == [("failed", "crashed")]


def test_slow_calls_use_the_spare_slots_and_give_them_back(make_cluster):
    cluster = make_cluster(ROOMY | {"harness.executor_idle_timeout": "1min"})
    db = cluster.create_database("roomy")
    db.execute("CREATE TABLE maker (pid int); CREATE TABLE big AS SELECT generate_series(1, 9999)")
    define_tool(db, "note_maker()", "INSERT INTO maker VALUES (pg_backend_pid()); RETURN 'ok';")
    define_agent(db, "quick", [call("note_maker"), "Done."])
    slow = Turnstile(db).as_tool()
    start_many(db, 20, "slow")
    slow.fills(ROOMY_PLACES, 20)
    assert by_workers(db, "quick")["status"] == "completed"
    assert len(cluster.worker_pids("executor")) <= ROOMY_EXECUTORS

    db.execute("""ALTER TABLE big SET (parallel_workers = 4); SET parallel_setup_cost = 0;
                  SET parallel_tuple_cost = 0; SET max_parallel_workers_per_gather = 4""")
    assert "Workers Launched: 4" in str(db.column("EXPLAIN ANALYZE SELECT count(*) FROM big"))
    db.execute("RESET ALL")

    # The executors are still there, but quick work must not keep them all busy.
    slow.let()
    wait_for_all(db)
    start_many(db, 200, "quick")
    assert wait_for_all(db) == {"completed": 221}
    stalled_by_chance = 4
    makers = db.value("SELECT count(DISTINCT pid) FROM maker")
    assert makers <= os.cpu_count() + 1 + stalled_by_chance

    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    wait_until(lambda: not cluster.worker_pids("executor"))

    # A restart forgets what is slow, and not the runs in the line.
    again = Turnstile(db, "again").as_tool()
    start_many(db, 20, "again")
    again.fills(ROOMY_PLACES, 20)
    cluster.restart()
    again.db = db = reconnect(db, "roomy")
    again.let()
    assert wait_for_all(db) == {"completed": 241}


def test_code_that_competes_with_itself_gets_few_places(make_cluster):
    db = make_cluster(ROOMY).create_database()
    define_add(db)
    barrier = Barrier(db, timeout=PATIENT)
    define_agent(db, "locked", [call("barrier"), "Done."])
    start_many(db, 20, "locked")
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_until(lambda: db.value(waiting) + in_line(db) == 20)
    few = 2 * (os.cpu_count() + 2)  # some begin before it is known to be slow
    assert db.value(waiting) <= few
    barrier.open()
    wait_for_all(db)

    spinning = Turnstile(db, meanwhile="NULL;").as_tool()
    start_many(db, 20, "slow")
    spinning.holds_all(20)
    by_workers(db, "locked")
    assert spinning.begun <= few
    spinning.let()
    assert wait_for_all(db) == {"completed": 41}
