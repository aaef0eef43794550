"""Writes test/releases/VERSION, for "make freeze". It is a test so as to have the fixtures.

It also copies the version's scripts to sql/released/, which later versions install too.
test_releases.py, test_live_update.py and test_manual.py hold every later version to these files:

    commit          The release's source. A later version must take a live cluster over from it,
                    and end with a schema equal to a fresh one.
    grants.sql      What grant_access() gave each level. An update must add its new grants, and
                    leave them all in pg_dump.
    interface.txt   Routines, arguments, columns, settings, statuses, options and keys, one a
                    line. Every line must stay.
    dump.sql        A populated database, whose runs must finish.
    rows.jsonl      The rows of its views, which must show the same values.
    queue.tsv       Its queue, which no dump has, for an update in place.
    manual.json     The SQL of its manual, which must still run and give the same output.
"""

import json
import re
import shutil
import subprocess
from dataclasses import asdict

from cluster import ROOT
from manual_pages import name_of
from manual_player import WITH_SQL, script_of
from release import RELEASES, SCRIPTS, VERSION, dump, interface, listed_in, record
from release_sample import populate
from release_sample_bob import FOR_EVER

# The columns that tell one kind of row from another, and the arrays that list their values.
KINDS = {
    ("run", "status"): ("store/record.c", "run_status_names"),
    ("step", "status"): ("store/record.c", "step_status_names"),
    ("call", "kind"): ("store/call.c", "call_kind_names"),
    ("call", "purpose"): ("store/call.c", "call_purpose_names"),
    ("call", "status"): ("store/call.c", "call_status_names"),
    ("message", "purpose"): ("store/record.c", "message_purpose_names"),
}
DUMPED_TABLES = """
    SELECT c.oid::regclass::text FROM pg_extension e JOIN pg_class c ON c.oid = ANY (extconfig)
    WHERE extname = 'harness' AND relkind = 'r'"""


def lacking(db):
    """The kinds of row that the sample does not have."""
    for (table, column), place in KINDS.items():
        values = set(listed_in(*place)) - set(db.column(f"SELECT {column} FROM harness.{table}"))
        yield from (f"{table}.{column} {value}" for value in sorted(values))
    for rows in [
        *db.column(DUMPED_TABLES),
        "harness.run WHERE replan IS NOT NULL",
        "harness.deliveries WHERE status = 'pending'",
    ]:
        if not db.rows(f"SELECT FROM {rows}"):
            yield rows


def put_off_expiry(db):
    """The sample is opened years later, but a question, a plan or an undo waits only three days."""
    db.execute(f"""
        UPDATE harness.call SET due_at = due_at + '{FOR_EVER}'
        WHERE kind = 'person' AND finished_at IS NULL AND due_at < now() + '1 year';
        UPDATE harness.queue SET wake_at = wake_at + '{FOR_EVER}'
        WHERE stage = 'waiting' AND wake_at < now() + '1 year'""")


def test_freeze(db, stub, office, clerk):
    directory = RELEASES / VERSION
    directory.mkdir(parents=True)

    for script in db.cluster.directory.glob(f"install/**/extension/harness*--{VERSION}.sql"):
        shutil.copy(script, SCRIPTS)
    (directory / "commit").write_bytes(
        subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"])
    )

    populate(db, stub, office)
    put_off_expiry(db)
    (directory / "dump.sql").write_text(dump(db))
    with db.cursor().copy("COPY harness.queue TO STDOUT") as rows:
        (directory / "queue.tsv").write_bytes(b"".join(rows))

    copy = db.cluster.create_database(extension=False)
    db.cluster.client("psql", "-Xq", "-f", directory / "dump.sql", copy.info.dbname)
    assert list(lacking(copy)) == []
    shown = record(copy)
    assert all(shown.values()), "the sample leaves a relation empty"
    lines = [json.dumps([name, row]) for name, rows in shown.items() for row in rows]
    (directory / "rows.jsonl").write_text("\n".join(lines) + "\n")
    (directory / "interface.txt").write_text("\n".join(interface(copy)) + "\n")

    grants = re.findall(r"(?m)^GRANT .* TO level_\w+;\n", dump(copy, "--schema-only"))
    (directory / "grants.sql").write_text("".join(grants))

    scripts = {name_of(page): [asdict(block) for block in script_of(page)] for page in WITH_SQL}
    (directory / "manual.json").write_text(json.dumps(scripts, indent=1) + "\n")
