"""Writes test/releases/VERSION, for "make freeze". It is a test so as to have the fixtures."""

import json
import re
import shutil
import subprocess

from cluster import ROOT
from release import RELEASES, SCRIPTS, VERSION, dump, interface, record
from release_sample import populate


def test_freeze(db, stub, office, clerk):
    directory = RELEASES / VERSION
    directory.mkdir(parents=True)

    for script in db.cluster.directory.glob(f"install/**/extension/harness*--{VERSION}.sql"):
        shutil.copy(script, SCRIPTS)
    (directory / "commit").write_bytes(
        subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"])
    )

    populate(db, stub, office)
    (directory / "dump.sql").write_text(dump(db))
    with db.cursor().copy("COPY harness.queue TO STDOUT") as rows:
        (directory / "queue.tsv").write_bytes(b"".join(rows))

    copy = db.cluster.create_database(extension=False)
    db.cluster.client("psql", "-Xq", "-f", directory / "dump.sql", copy.info.dbname)
    shown = record(copy)
    assert all(shown.values()), "the sample leaves a relation empty"
    lines = [json.dumps([name, row]) for name, rows in shown.items() for row in rows]
    (directory / "rows.jsonl").write_text("\n".join(lines) + "\n")
    (directory / "interface.txt").write_text("\n".join(interface(copy)) + "\n")

    grants = re.findall(r"(?m)^GRANT .* TO level_\w+;\n", dump(copy, "--schema-only"))
    (directory / "grants.sql").write_text("".join(grants))
