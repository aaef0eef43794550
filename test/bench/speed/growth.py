"""How the cluster's CPU time grows with a job: its usual size against ten times that."""

import contextlib
from pathlib import Path
from statistics import median

import processes
from growth_jobs import JOBS, finish
from report import cell, number, print_table

FACTOR = 10
MOST_RATIO = 15


def warm_up(db):
    """What a process does only once would weigh on the small job, and so hide growth."""
    finish(db, "SELECT harness.start('writer', '2') FROM generate_series(1, 50)")


def cpu_ms(sitting, job, size):
    readings = []

    def read():
        readings.append(
            processes.family_cpu_seconds(sitting.postmaster, processes.exact_cpu_seconds)
        )

    @contextlib.contextmanager
    def measured():
        read()
        yield
        read()

    with sitting.database() as harness:
        harness.db.execute(Path(__file__).with_name("growth.sql").read_text())
        warm_up(harness.db)
        job.perform(harness.db, size, measured)
    before, after = readings
    return 1000 * (after - before)


def growth(sitting):
    for name, job in JOBS.items():
        usual = sitting.scaled(job.size)
        for suffix, size in sitting.turns([("usual", usual), ("tenfold", FACTOR * usual)]):
            sitting.record("harness", **{f"growth_{name}_{suffix}": cpu_ms(sitting, job, size)})


def print_growth(sitting):
    rows = [["CPU in ms for", "Usual size", "Ten times that", "Ratio", f"At most {MOST_RATIO}"]]
    for name, job in JOBS.items():
        usual, tenfold = (
            sitting.samples[f"growth_{name}_{suffix}"]["harness"] for suffix in ("usual", "tenfold")
        )
        ratio = median(tenfold) / median(usual)
        verdict = "met" if ratio <= MOST_RATIO else "MISSED"
        title = f"{sitting.scaled(job.size):,} {job.title}"
        rows.append([title, cell(usual), cell(tenfold), number(ratio), verdict])
    print_table(rows)
