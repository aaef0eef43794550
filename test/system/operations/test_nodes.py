"""Ranges of ids. test_two_nodes.py tests the example that builds on them."""

from cluster import wait_until
from run_support import by_workers, call, define_add, define_agent, refused, wait

SEQUENCES = "SELECT sequencename FROM pg_sequences WHERE schemaname = 'harness'"


def test_every_id_comes_from_the_nodes_range(db):
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    earlier = by_workers(db)["id"]
    cursor = db.value("SELECT max(id) FROM harness.events")
    admin = db.create_role("ada", "admin")
    assert admin.value("SELECT harness.node()") == 0
    admin.execute("SELECT harness.set_node(899)")
    assert admin.column("SELECT id FROM harness.events_after(%s)", (cursor,)) == []

    run = by_workers(db)["id"]
    for approval in db.column("SELECT id FROM harness.approvals"):
        db.execute("SELECT harness.approve(%s)", (approval,))
    assert wait(db, earlier)["status"] == wait(db, run)["status"] == "completed"

    assert run == 8_990_000_000_000_001
    assert db.value("SELECT harness.report(%s, 'json')::jsonb::text ~ %s", (run, str(run)))
    assert db.value("SELECT harness.node_of(%s)", (2**53,)) > 899
    followed = db.column("SELECT type FROM harness.events_after(%s)", (cursor,))
    assert followed.count("run.completed") == 2
    # These two only put things in order within one database.
    for sequence in set(db.column(SEQUENCES)) - {"definition_version", "write_number"}:
        assert db.value("SELECT harness.node_of(nextval(%s))", (f"harness.{sequence}",)) == 899


def test_the_number_can_only_rise_and_survives_a_dump(db):
    define_agent(db, replies=["Done."])
    with db.transaction(force_rollback=True):
        db.execute("SELECT harness.set_node(20)")
    db.execute("SELECT harness.set_node(2)")
    first = by_workers(db)["id"]
    db.execute("SELECT harness.set_node(2)")
    with refused("55000", "cannot change node 2 into node 1"):
        db.execute("SELECT harness.set_node(1)")
    for node in -1, 900, None:
        with refused("22023", "between 0 and 899"):
            db.execute("SELECT harness.set_node(%s)", (node,))
    alice = db.create_role("alice", "run", "approve", "monitor")
    with refused("42501"):
        alice.execute("SELECT harness.set_node(3)")
    assert alice.rows("SELECT harness.node(), harness.node_of(%s)", (first,)) == [(2, 2)]

    copy = db.cluster.create_database(extension=False)
    dump = db.cluster.client("pg_dump", db.info.dbname)
    db.cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", copy.info.dbname, input=dump)
    assert copy.value("SELECT harness.node()") == 2
    cursor = db.value("SELECT max(id) FROM harness.events")
    assert by_workers(copy)["id"] == first + 1
    followed = "SELECT DISTINCT run_id FROM harness.events_after(%s)"
    assert wait_until(lambda: copy.column(followed, (cursor,))) == [first + 1]
