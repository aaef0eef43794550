"""A server that really runs out: of predicate locks, of disk space, of dynamic shared memory."""

import tempfile

import pytest

from cluster import wait_until
from run_support import (
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    start,
    start_many,
    wait,
    wait_for_all,
)
from shortage_support import (
    doctor,
    fill,
    free,
    on_server,
    small_file_system,
    wait_for_waiting,
    warnings,
)
from stub_model import Hold

MB = 1024 * 1024
RICH = {"budget": {"max_tokens": 100_000_000}}

# Room for the locks on about 2,000 rows, and for 300 transactions.
FEW_PREDICATE_LOCKS = {"max_connections": 10, "max_wal_senders": 0}


@pytest.fixture
def shop(make_cluster):
    """Each run's guard reads 30 rows of its own, through an index."""
    db = make_cluster(FEW_PREDICATE_LOCKS).create_database()
    define_add(db)
    db.execute("""
        CREATE TABLE orders AS SELECT i % 1000 AS customer, repeat('x', 200) AS note
                               FROM generate_series(1, 30000) i;
        CREATE INDEX ON orders (customer); ANALYZE orders;
        CREATE FUNCTION known(run_id bigint) RETURNS boolean LANGUAGE sql
            AS 'SELECT count(note) > 0 FROM orders WHERE customer = run_id::int % 1000'""")
    define(db, "guard", "known", function="known")
    define_agent(db, replies=[call("add", n=1), "Done."])
    return db


def long_transaction(db):
    idle = db.connect_as()
    idle.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1")
    return idle


def check_neighbour_can_work(db):
    neighbour = db.cluster.connect()
    neighbour.execute("""CREATE TABLE t (i int PRIMARY KEY);
                         INSERT INTO t SELECT generate_series(1, 10000); ANALYZE t""")
    neighbour.execute("""BEGIN ISOLATION LEVEL SERIALIZABLE;
                         SELECT FROM t WHERE i IN (7, 700, 7000); COMMIT""")


def test_runs_go_on_behind_a_long_transaction_and_leave_room(shop):
    idle = long_transaction(shop)
    runs = start_many(shop, 150)
    assert wait_for_all(shop) == {"completed": 150}
    assert effects(shop) == [(run, 1) for run in runs]
    check_neighbour_can_work(shop)
    found = doctor(shop, "predicate_locks")
    assert found.startswith("warning") and f"process {idle.info.backend_pid}" in found

    idle.execute("COMMIT")
    assert doctor(shop, "predicate_locks") == ""


def test_runs_are_held_back_before_the_predicate_locks_are_gone(shop):
    shop.cluster.configure({"harness.max_shortage_wait": 0})
    define_tool(shop, "scan()", "PERFORM FROM shelves; RETURN 'ok';")
    shop.execute("CREATE TABLE shelves (n int) PARTITION BY LIST (n)")
    for n in range(50):
        shop.execute(f"CREATE TABLE shelf_{n} PARTITION OF shelves FOR VALUES IN ({n})")
    define_agent(shop, replies=[call("scan"), "Done."])
    idle = long_transaction(shop)
    start_many(shop, 80)

    wait_until(lambda: doctor(shop, "predicate_locks").startswith("error"))
    wait_until(lambda: "predicate locks" in doctor(shop, "shortages"))
    check_neighbour_can_work(shop)
    idle.execute("COMMIT")
    assert wait_for_all(shop) == {"completed": 80}
    assert shop.column("SELECT DISTINCT status FROM harness.actions") == ["confirmed"]
    assert warnings(shop.cluster) == ["runs of harness are waiting for predicate locks"]


def test_a_full_disk(make_cluster):
    with tempfile.TemporaryDirectory(dir="/tmp") as disk:
        cluster = make_cluster(wrapper=small_file_system(disk, 16 * MB))
        admin = cluster.connect()
        on_server(admin, f"mkdir {disk}/space")
        admin.execute(f"CREATE TABLESPACE small LOCATION '{disk}/space'")
        db = cluster.create_database(options="TABLESPACE small")
        define_add(db)
        define_agent(db, replies=[call("add", n=1), call("add", n=2), "Done."])
        cluster.configure({"harness.paused": "on"})
        runs = start_many(db, 30)

        fill(admin, disk)
        cluster.configure({"harness.paused": "off"})
        lasted = "SELECT FROM harness.present_shortages() WHERE now() - since > '2 s'"
        wait_until(lambda: db.rows(lasted))
        assert "disk space" in doctor(db, "shortages")

        free(admin, disk)
        assert wait_for_all(db) == {"completed": 30}
        assert effects(db) == [(run, n) for run in runs for n in (1, 2)]
        assert warnings(cluster) == ["runs of harness are waiting for disk space"]
        cluster.stop()


def test_requests_and_replies_wait_for_shared_memory(make_cluster, stub):
    cluster = make_cluster(wrapper=small_file_system("/dev/shm", 32 * MB))
    db = cluster.create_database()
    large = "x" * 5 * MB
    answer, unwanted = Hold(large), Hold(large)
    options = {"context_tokens": 10_000_000, "max_output_tokens": 2_000_000}
    models = [
        stub.define_model(db, name, [reply], **options)
        for name, reply in {"answers": answer, "cancelled": unwanted, "asks": "Done."}.items()
    ]
    for name in ("answers", "cancelled", "asks"):
        define_agent(db, name, contract=RICH)
    answered, cancelled = start(db, "answers"), start(db, "cancelled")
    stub.wait_for_held(2)

    fill(db, "/dev/shm")
    answer.release()
    unwanted.release()
    wait_until(lambda: "dynamic shared memory" in doctor(db, "shortages"))
    asked = start(db, "asks", large)
    wait_for_waiting(db)
    db.execute("SELECT harness.cancel(%s)", (cancelled,))
    assert ending(wait(db, cancelled)) == ("cancelled", "cancelled")

    # A request that would never fit does not wait for ever.
    impatient = cluster.create_database("impatient", extension=False)
    impatient.execute("ALTER DATABASE impatient SET harness.max_shortage_wait = 0")
    impatient.execute("CREATE EXTENSION harness")
    stub.define_model(impatient, "agent", ["Done."], **options)
    define_agent(impatient, contract=RICH)
    assert ending(by_workers(impatient, goal=large)) == ("failed", "shortage")

    free(db, "/dev/shm")
    assert wait(db, answered)["answer"] == large
    assert wait(db, asked)["status"] == "completed"
    assert [len(model.requests) for model in models] == [1, 1, 1]
