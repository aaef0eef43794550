"""A library and a schema that do not belong together."""

import re

import pytest

from cluster import wait_until
from run_support import by_workers, define_agent, refused, start, wait
from stub_model import Hold, in_order


def test_a_schema_of_the_same_name_is_neither_served_nor_adopted(make_cluster):
    cluster = make_cluster()
    db = cluster.create_database("other", extension=False)
    db.execute("CREATE SCHEMA harness; CREATE TABLE harness.queue AS SELECT 'mine' AS run_id")
    with refused("42P06", 'schema "harness" already exists'):
        db.execute("CREATE EXTENSION harness")

    # After a restart, an executor looks into each database.
    cluster.restart(settings={"log_min_messages": "debug1"})
    left = r'background worker "harness executor" \(PID \d+\) exited with exit code (\d+)'
    wait_until(lambda: len(re.findall(left, cluster.log())) == 2)
    assert re.findall(left, cluster.log()) == ["0", "0"]
    assert cluster.connect("other").rows("TABLE harness.queue") == [("mine",)]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_only_utf8_is_accepted(cluster, encoding):
    options = f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
    with refused("0A000", "UTF8"):
        cluster.create_database(options=options)


def test_a_schema_of_no_known_release_is_left_alone(make_cluster, stub):
    cluster = make_cluster()
    db = cluster.create_database("old")
    stub.define_model(db, "agent", in_order(Hold(), "Done."))
    define_agent(db)
    run = start(db)
    stub.wait_for_held()
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'harness'")
    db.execute("UPDATE pg_extension SET extversion = '0.0.1' WHERE extname = 'harness'")
    cluster.restart()

    db = cluster.connect("old")
    mismatch = f'extension "harness" is at version 0.0.1, but its library is at version {version}'
    wait_until(lambda: f"WARNING:  {mismatch}" in cluster.log(), message="a warning")
    wait_until(lambda: not cluster.worker_pids("executor"))
    with refused("55000", mismatch):
        start(db)
    assert (db.value("SELECT status FROM harness.run"), len(stub.requests)) == ("running", 1)

    [control] = (cluster.directory / "install").rglob("harness.control")
    control.with_name(f"harness--0.0.1--{version}.sql").write_text("")
    db.execute("ALTER EXTENSION harness UPDATE")
    assert wait(db, run)["status"] == "completed"
    assert cluster.log().count(f"WARNING:  {mismatch}") == 1


def test_columns_are_found_by_name_and_their_types_are_checked(db):
    define_agent(db, replies=["Done."])
    assert by_workers(db)["status"] == "completed"
    for table in ["run", "step", "call", "message", "event", "queue"]:
        db.execute(f"ALTER TABLE harness.{table} ADD COLUMN later text")
    assert by_workers(db)["status"] == "completed"

    db.execute("ALTER TABLE harness.queue ALTER failures TYPE text")
    with refused("XX000", 'column "failures" of "queue" is not of type bigint'):
        start(db)


def test_a_missing_column_is_an_error(db):
    define_agent(db, replies=["Done."])
    db.execute("ALTER TABLE harness.run RENAME news TO olds")
    with refused("42703", 'column "news" of relation "harness.run" does not exist'):
        start(db)
