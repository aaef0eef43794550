"""Every release's programs keep working, and its data opens whole, in this version."""

import json

import pytest

from release import LEVELS, RECORD, RELEASED, RELEASES, SCRIPTS, VERSION, interface, record, schema
from release_sample import finish, redirect
from saga_support import Office

every_release = pytest.mark.parametrize("release", RELEASED)


def database_at(cluster, release):
    db = cluster.create_database(extension=False)
    db.execute(f"CREATE EXTENSION harness VERSION '{release}'")
    return db


def test_a_released_script_never_changes(cluster):
    assert list(SCRIPTS.iterdir())
    for released in SCRIPTS.iterdir():
        [installed] = cluster.directory.glob(f"install/**/extension/{released.name}")
        assert installed.read_text() == released.read_text(), (
            f"sql/ differs from release {VERSION}: raise the version, and write an update script"
        )


def restored(cluster, release):
    """Restores the release's dump as a user would, into that version of the extension."""
    db = database_at(cluster, release)
    db.create_role("alice")
    db.create_role("bob")
    dump = RELEASES / release / "dump.sql"
    cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", dump, db.info.dbname)
    return db


@every_release
def test_the_interface_only_grows(cluster, release):
    db = restored(cluster, release)
    db.execute("ALTER EXTENSION harness UPDATE")
    promised = (RELEASES / release / "interface.txt").read_text().splitlines()
    assert promised
    assert sorted(set(promised) - set(interface(db))) == []


@every_release
def test_an_updated_schema_is_a_fresh_one(cluster, release):
    """The grants are the release's own, which an update must add to and keep in backups."""
    updated, fresh = database_at(cluster, release), cluster.create_database()
    grants = (RELEASES / release / "grants.sql").read_text()
    for level in [level for level in LEVELS if f"level_{level};" in grants]:
        updated.create_role(f"level_{level}")
        fresh.execute("SELECT harness.grant_access(%s, %s)", (f"level_{level}", level))
    updated.execute(grants)
    updated.execute("ALTER EXTENSION harness UPDATE")
    assert schema(updated) == schema(fresh)


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE harness.lease ADD COLUMN note text",
        "DROP POLICY readers ON harness.event",
        "ALTER FUNCTION harness.mask_pii SECURITY DEFINER",
        "GRANT SELECT ON harness.runs TO PUBLIC",
        "ALTER EXTENSION harness DROP VIEW harness.claims",
    ],
)
def test_comparing_schemas_finds_a_difference(db, change):
    db.execute(change)
    assert schema(db) != schema(db.cluster.create_database())


@every_release
def test_stored_data_opens_whole_and_its_runs_go_on(cluster, stub, books, release):
    db = restored(cluster, release)
    db.execute("ALTER EXTENSION harness UPDATE")

    lines = (RELEASES / release / "rows.jsonl").read_text().splitlines()
    stored = [json.loads(line) for line in lines]
    shown = record(db)
    assert {name for name, _ in stored} <= set(RECORD)
    for name in {name for name, _ in stored}:
        expected = [row for relation, row in stored if relation == name]
        found = [{column: row[column] for column in expected[0]} for row in shown[name]]
        assert sorted(found, key=json.dumps) == sorted(expected, key=json.dumps), name

    reports = "SELECT harness.report(id, %s) FROM harness.runs"
    assert all(all(db.column(reports, (form,))) for form in ["markdown", "json", "html"])
    owned = "SELECT count(*) FROM harness.runs WHERE started_by = 'alice'"
    assert db.connect_as("alice").value("SELECT count(*) FROM harness.runs") == db.value(owned) > 0
    finish(db, redirect(db, stub, Office(books)))


@every_release
def test_runs_in_flight_go_on_after_an_update_in_place(make_cluster, stub, books, release):
    """With its queue put back and its runs' origin reset, the copy passes for the original."""
    cluster = make_cluster({"harness.paused": "on"})
    db = restored(cluster, release)
    models = redirect(db, stub, Office(books))
    with db.transaction():
        with db.cursor().copy("COPY harness.queue FROM STDIN") as queue:
            queue.write((RELEASES / release / "queue.tsv").read_bytes())
        db.execute("ALTER EXTENSION harness UPDATE")
        db.execute("UPDATE harness.run SET origin = harness.current_origin()")
    assert "restored" not in db.column("SELECT reason_code FROM harness.runs")
    cluster.restart(settings={"harness.paused": "off"})
    finish(cluster.connect(db.info.dbname), models)
