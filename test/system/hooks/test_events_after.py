"""events_after() with real workers; test/isolation/events_after.spec has the orders of commits."""

import random
from concurrent.futures import ThreadPoolExecutor

from run_support import (
    Barrier,
    by_drive,
    by_workers,
    call,
    define_add,
    define_agent,
    refused,
    start_many,
    wait_for_all,
)


def ids_after(db, cursor, max_events=1000):
    return db.column("SELECT id FROM harness.events_after(%s, %s)", (cursor, max_events))


def all_ids(db):
    return db.column("SELECT id FROM harness.events ORDER BY id")


def start_and_dawdle(db, seed):
    """Gives the workers runs, and commits events of its own late, or never."""
    chance = random.Random(seed)
    for _ in range(25):
        with db.transaction(force_rollback=chance.random() < 0.2):
            start_many(db, 4)
            by_drive(db)
            db.execute("SELECT pg_sleep(%s)", (chance.random() / 50,))


def test_a_follower_sees_every_event_once_under_load(db):
    define_add(db)
    define_agent(db, replies=[call("add", n=1), call("add", n=2), "Done."])
    follower = db.create_role("follower", "monitor")
    seen = [0]

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(start_and_dawdle, db.connect_as(), seed) for seed in range(3)]
        load = pool.submit(lambda: [writer.result() for writer in writers] and wait_for_all(db))
        while not load.done():
            seen += ids_after(follower, seen[-1], 100)
        assert load.result()["completed"] > 200
    while news := ids_after(follower, seen[-1]):
        seen += news

    assert seen[1:] == all_ids(db)


def test_a_role_follows_its_own_runs_page_by_page(db):
    define_agent(db, replies=["Done."])
    alice = db.create_role("alice", "run")
    by_workers(db)
    run = by_workers(alice)["id"]
    by_workers(db)
    own = db.records("SELECT * FROM harness.events WHERE run_id = %s ORDER BY id", (run,))

    assert alice.records("SELECT * FROM harness.events_after(NULL)") == own
    assert ids_after(alice, 0, 2) == [event["id"] for event in own[:2]]
    assert ids_after(alice, own[1]["id"], 1) == [own[2]["id"]]
    assert ids_after(alice, own[-1]["id"]) == []
    assert ids_after(db.create_role("bob", "approve"), 0) == []
    with refused("42501"):
        ids_after(db.create_role("eve"), 0)


def test_a_prepared_transaction_holds_the_follower_across_a_restart(make_cluster):
    cluster = make_cluster({"max_prepared_transactions": 1}, preload=False)
    db = cluster.create_database("shop")
    define_agent(db, replies=["Done."])
    by_drive(db)
    before = all_ids(db)
    db.execute(
        "BEGIN; SELECT harness.drive(harness.start('agent', 'Go.')); PREPARE TRANSACTION 'late'"
    )
    by_drive(db)
    assert ids_after(db, 0) == before

    cluster.restart("immediate")
    db = cluster.connect("shop")
    assert ids_after(db, 0) == before
    db.execute("COMMIT PREPARED 'late'")
    assert ids_after(db, 0) == all_ids(db)
    assert len(all_ids(db)) == 3 * len(before)


def test_a_crash_takes_back_no_event_that_was_followed(make_cluster):
    slow_flush = {"synchronous_commit": "off", "wal_writer_delay": "10s"}
    cluster = make_cluster(slow_flush, preload=False)
    db = cluster.create_database("shop")
    define_agent(db, replies=["Done."])
    db.execute("CHECKPOINT")
    by_drive(db)
    seen = ids_after(db, 0)

    cluster.restart("immediate")
    assert all_ids(cluster.connect("shop")) == seen != []


def test_a_slow_tool_holds_nobody_up(db):
    define_add(db)
    barrier = Barrier(db)
    define_agent(db, "slow", [call("barrier"), "Done."])
    define_agent(db, replies=["Done."])
    start_many(db, 1, "slow")
    barrier.wait_for_caller()
    by_drive(db)
    assert ids_after(db, 0) == all_ids(db)
    barrier.open()


def test_another_database_holds_nobody_up(db):
    other = db.cluster.create_database()
    for each in db, other:
        define_agent(each, replies=["Done."])
    with other.transaction():
        by_drive(other)
        by_drive(db)
        assert ids_after(db, 0) == all_ids(db)


def test_what_could_miss_an_event_is_refused(db):
    assert ids_after(db, 0) == []
    for arguments, sqlstate, message in [
        ((-1, 1), "22023", "must not be negative"),
        ((1, 1), "22023", "cursor 1 is ahead"),
        ((0, 0), "22023", "must be positive"),
        ((0, None), "22004", "must not be null"),
    ]:
        with refused(sqlstate, message):
            ids_after(db, *arguments)
    for level in "repeatable read", "serializable":
        db.execute(f"SET default_transaction_isolation = '{level}'")
        with refused("0A000", "above isolation level READ COMMITTED"):
            ids_after(db, 0)


def test_an_approver_follows_the_approvals_of_its_tenant(db, cluster):
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    run = by_workers(db, tenant_id="acme")["id"]
    by_workers(db, tenant_id="other")
    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    wait_for_all(db)

    cluster.configure({"harness.tenant_setting": "app.tenant"})
    bob = db.create_role("bob", "approve")
    assert ids_after(bob, 0) == []
    bob.execute("SET app.tenant = 'acme'")
    assert bob.rows("SELECT run_id, type FROM harness.events_after(0)") == [
        (run, "approval.pending"),
        (run, "approval.approved"),
    ]
