"""Upper bounds on what one run of the benchmark's workload costs, in counts and not in time."""

import itertools
import json

import pytest

from cluster import ROOT, wait_until
from stub_model import Call, Hold, Reply

# Commits: the start, a first and a last batch, and for each tool a batch, the call and a batch.
# Flushes: the start, each request's intent, each write, and the ending.
# Transactions that write nothing look for more work, or connect the executor.
MOST = {"commits": 15, "flushes": 11, "transactions": 19, "wal_bytes": 18_600}

QUIET = {
    "fsync": "on",
    "wal_sync_method": "fdatasync",
    "full_page_writes": "off",
    "autovacuum": "off",
    "wal_writer_delay": "10s",
    "wal_writer_flush_after": "1GB",
    "harness.executor_idle_timeout": "200ms",
}
WAL = """SELECT count(*) FILTER (WHERE record_type IN ('COMMIT', 'ABORT')) AS commits,
                sum(record_length - fpi_length) AS wal_bytes
         FROM pg_get_wal_records_info(%s, %s)"""


def counters(observer):
    if observer.info.server_version >= 180000:
        syncs = "SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal' AND context = 'normal'"
    else:
        syncs = "SELECT wal_sync FROM pg_stat_wal"
    return observer.record(f"""
        SELECT pg_current_wal_flush_lsn() AS lsn, ({syncs})::bigint AS flushes,
               xact_commit + xact_rollback AS transactions
        FROM pg_stat_database WHERE datname = 'runs'""")


def cost_between(observer, before, after):
    counted = {name: after[name] - before[name] for name in ("flushes", "transactions")}
    return counted | observer.record(WAL, (before["lsn"], after["lsn"]))


def test_a_run_costs_few_transactions_flushes_and_wal_bytes(make_cluster, stub):
    cluster = make_cluster(QUIET)
    db, observer = cluster.create_database("runs"), cluster.connect()
    observer.execute("CREATE EXTENSION pg_walinspect")
    app = db.create_role("app")
    stub.define_model(db, "stub", [*(Call("record", {"n": n}) for n in range(4)), "done"])
    db.execute((ROOT / "test/bench/speed/workload.sql").read_text())

    def counters_after_a_run():
        run = app.value("SELECT harness.start('recorder', 'Go.', %s)", ({"tenant_id": "acme"},))
        query = "SELECT status, pg_stat_force_next_flush() FROM harness.wait(%s)"
        assert app.rows(query, (run,))[0][0] == "completed"
        wait_until(lambda: not cluster.worker_pids("executor"))  # it reports as it leaves
        return counters(observer)

    readings = [counters_after_a_run() for _ in range(4)]
    assert db.value("SELECT count(*) FROM effects") == 4 * len(readings)
    assert db.column("SELECT status FROM harness.actions") == ["confirmed"] * 4 * len(readings)

    # The server's own processes can only add to a count, so the least is the run's.
    costs = [cost_between(observer, *pair) for pair in itertools.pairwise(readings)]
    least = {name: min(cost[name] for cost in costs) for name in MOST}
    print(least)
    assert all(0 < least[name] <= MOST[name] for name in MOST), least


@pytest.mark.parametrize("api", ["openai_chat", "anthropic"])
def test_a_plain_reply_is_stored_once_and_sent_back_as_it_came(db, stub, api):
    app = db.create_role("app")
    said = 'I will "record" it.\n'
    replies = [Reply(said, [Call("record", {"n": 1})]), "done"]
    model = stub.define_model(db, "stub", replies, api=api)
    db.execute((ROOT / "test/bench/speed/workload.sql").read_text())
    run = app.value("""SELECT harness.start('recorder', 'Go.', '{"tenant_id": "acme"}')""")
    assert app.value("SELECT status FROM harness.wait(%s)", (run,)) == "completed"

    natives = db.column("SELECT native FROM harness.message WHERE role = 'assistant'")
    assert natives == [{api: True}] * 2
    turn, result = model.requests[1].messages[-2:]
    stored_id = db.value("SELECT max(tool_calls -> 0 ->> 'id') FROM harness.messages")
    assert (turn.text, turn.calls[0].id, result.call_id) == (said, stored_id, stored_id)

    # This reads the record anew, and warns if a byte differs.
    rebuilt = db.value("SELECT harness.request(max(id))::text FROM harness.model_calls")
    assert (json.loads(rebuilt), db.notices) == (model.requests[1].body, [])


def test_a_running_run_shows_its_spend_though_no_turn_writes_its_row(db, stub):
    app = db.create_role("app")
    holds = [Hold(Call("record", {"n": 0})), Hold("done")]
    replies = [holds[0], Call("record", {"n": 1}), Call("record", {"n": 2}), holds[1]]
    model = stub.define_model(db, "stub", replies, price={"input": 1, "output": 2})
    db.execute((ROOT / "test/bench/speed/workload.sql").read_text())
    run = app.value("""SELECT harness.start('recorder', 'Go.', '{"tenant_id": "acme"}')""")

    def check_spend(tool_calls):
        counted = db.rows("""SELECT sum(input_tokens + output_tokens), sum(cost)
                             FROM harness.model_calls""")[0]
        for source in f"harness.runs WHERE id = {run}", f"harness.wait({run}, '0')":
            shown = app.rows(f"SELECT tokens, cost, tool_calls FROM {source}")
            assert shown == [(*counted, tool_calls)], source
        return counted

    stub.wait_for_held()
    assert check_spend(0) == (0, None)
    writing = "SELECT xmin::text, active_ms FROM harness.run"
    before = db.record(writing)

    holds[0].release()
    wait_until(lambda: len(model.requests) == len(replies))
    assert min(check_spend(3)) > 0

    # On a busy machine a request waits for the dispatcher, and that time is excused in the row.
    after = db.record(writing)
    assert after["xmin"] == before["xmin"] or after["active_ms"] < before["active_ms"]

    # A verb loads the row that was left behind, and stores the spend with the new status.
    app.execute("SELECT harness.pause(%s)", (run,))
    assert app.value("SELECT status FROM harness.wait(%s)", (run,)) == "paused"
    check_spend(3)

    app.execute("SELECT harness.resume(%s)", (run,))
    holds[1].release()
    assert app.value("SELECT status FROM harness.wait(%s)", (run,)) == "completed"
    check_spend(3)
