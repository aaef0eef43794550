"""pg_upgrade with runs under way.  "make test-upgrade" runs it, since it needs two versions."""

import os
import shutil
import subprocess
from pathlib import Path

from cluster import wait_until
from run_support import (
    by_workers,
    call,
    define_add,
    define_agent,
    define_tool,
    effects,
    start,
    wait_for_all,
)
from saga_support import RECOVERY, Office, pending, steer
from stub_model import Hold
from undo_support import undo
from upkeep_support import contents


def bindir_of(cluster):
    config = cluster.env.get("PG_CONFIG") or os.environ.get("PG_CONFIG", "pg_config")
    return Path(subprocess.check_output([config, "--bindir"], text=True).strip())


def complete_installation(cluster):
    """pg_upgrade wants all programs in one place, and pg_ctl starts the server beside itself."""
    original = bindir_of(cluster)
    private = cluster.directory / "install" / original.relative_to("/")
    shutil.copy(original / "pg_ctl", private)
    for program in original.iterdir():
        if not (private / program.name).exists():
            (private / program.name).symlink_to(program)
    return private


def upgrade(old, new):
    owner = new.directory.stat()
    if os.geteuid() == 0:
        as_owner = {"user": owner.st_uid, "group": os.stat(new.directory / "data").st_gid}
    else:
        as_owner = {}
    checksums = [bindir_of(new) / "pg_checksums", "--disable", "--no-sync", new.directory / "data"]
    subprocess.run(checksums, check=True, **as_owner)
    result = subprocess.run(
        [
            *(bindir_of(new) / "pg_upgrade", "--no-sync", "--retain", "--username", "postgres"),
            *("--old-bindir", complete_installation(old), "--old-datadir", old.directory / "data"),
            *("--new-bindir", complete_installation(new), "--new-datadir", new.directory / "data"),
        ],
        cwd=new.directory,
        **as_owner,
    )
    restores = new.directory.glob("data/pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log")
    assert result.returncode == 0, "\n".join(log.read_text()[-1000:] for log in restores)
    [log] = new.directory.glob("data/pg_upgrade_output.d/*/log/pg_upgrade_server.log")
    return log.read_text()


def test_runs_go_on_by_themselves_after_an_upgrade(make_cluster, stub, books):
    settings = {"log_min_messages": "debug1"}
    old = make_cluster(settings)
    new = make_cluster(
        settings, env={"PG_CONFIG": os.environ["HARNESS_NEW_PG_CONFIG"], "HARNESS_MOVE_SERVER": "1"}
    )
    db = old.create_database("shop")
    alice = db.create_role("alice", "run", "approve")
    office = Office(books)
    books.define_server(db, "office")
    office.define_tool(db, "find")
    office.define_tool(db, "unbook")
    office.define_tool(db, "book", **RECOVERY)
    define_add(db, risk="high")
    define_agent(db, "asker", [call("add", n=1), "Done."])
    define_agent(db, "booker", [call("book", item="a"), "Done."])
    model = stub.define_model(db, "thinker", [hold := Hold()])
    define_agent(db, "thinker")

    db.execute("""CREATE TABLE t (old int, id int PRIMARY KEY, a int, b int);
                  ALTER TABLE t DROP old; INSERT INTO t VALUES (1, 0, 0)""")
    define_tool(db, "raise_a()", "UPDATE t SET a = 1; RETURN 'ok';", reversible=True)
    raised = db.value("SELECT (harness.call_tool('raise_a') ->> 'run_id')::bigint")
    db.execute("UPDATE t SET b = 2")

    asker = by_workers(alice, "asker")["id"]
    delay = office.delay("book a")
    start(db, "booker")
    start(db, "thinker")
    delay.wait_for_request()
    stub.wait_for_held()
    wait_until(lambda: db.value("SELECT count(ticket) FROM harness.call") == 2)
    before = contents(db)
    old.stop()
    new.stop()
    hold.release()

    log = upgrade(old, new)
    assert log.count("ready to accept connections") > 2 and "harness launcher" not in log
    assert (len(model.requests), len(books.requests)) == (1, 1)
    assert 'starting background worker process "harness launcher"' in old.log()

    new.start({"shared_preload_libraries": ""})
    db = new.connect("shop")
    assert contents(db) == before
    assert db.column("SELECT status FROM harness.runs ORDER BY id") == [
        "completed",
        "waiting_for_approval",
        "running",
        "running",
    ]

    new.restart(settings={"shared_preload_libraries": "harness"})
    db, alice = new.connect("shop"), new.connect("shop", "alice")
    steer(alice, "approve", pending(alice)["id"])
    assert wait_for_all(db) == {"completed": 4}
    assert (office.books, effects(db)) == (["+a"], [(asker, 1)])
    assert by_workers(db, "thinker")["status"] == "completed"
    assert undo(db, raised)["reason"] is None
    assert db.rows("TABLE t") == [(1, 0, 2)]
