"""Fails unless the workers' memory and descriptors, and the busiest tables, stay flat."""

import argparse
import contextlib
import os
import re
import signal
import sys
import time

import gauges
import workload
from traffic import Traffic

from cluster import Cluster
from stub_server import StubServer

FEWEST_RUNS = 10_000
SAMPLES = 200
SAMPLES_A_LINE = 10
UNFINISHED = 256
POLL_SECONDS = 0.05
STALL_SECONDS = 120

# A second database has the same mix, and this retention.
PRUNED_SHARE = 0.1
RETENTION_SECONDS = 30
PRUNED_TABLES = [
    "run",
    "step",
    "call",
    "message",
    "event",
    "change",
    "image",
    "dry_write",
    "attachment",
]

COLUMNS = [
    *((kind, unit) for kind in ["launcher", "dispatcher", "executor"] for unit in ["MB", "descr"]),
    *((table, unit) for table in ["queue", "inbox"] for unit in ["MB", "dead"]),
    *(("account", unit) for unit in ["kB a run", "dead"]),
    *((table, "% dead") for table in gauges.GROWING_TABLES),
]


def show_line(*cells):
    print("".join(f"{cell:>11}" for cell in cells), flush=True)


def show_sample(runs, seconds, sample):
    """Of several executors, the largest."""

    def cell(subject, unit):
        values = [
            value
            for gauge, value in sample.items()
            if gauge.subject.startswith(subject) and gauge.unit.startswith(unit)
        ]
        return round(max(values, default=0), 1)

    show_line(runs, round(seconds), *(cell(*column) for column in COLUMNS))


def soak(kept, pruned, runs):
    """Keeps some runs unfinished until all have been started; returns evenly spaced samples."""
    show_line("runs", "seconds", *(subject for subject, _ in COLUMNS))
    show_line("", "", *(unit for _, unit in COLUMNS))
    samples, started, began = [], 0, time.monotonic()
    progressed = began
    while (unfinished := kept.tend() + pruned.tend()) or started < runs:
        count = min(UNFINISHED - unfinished, runs - started)
        if count > 0:
            started += count
            pruned.start(int(started * PRUNED_SHARE) - pruned.started)
            kept.start(started - pruned.started - kept.started)
            progressed = time.monotonic()
        while len(samples) < started * SAMPLES // runs:
            samples.append(gauges.read_all(kept.db, kept.started, pruned.db))
            if len(samples) % SAMPLES_A_LINE == 0:
                show_sample(started, time.monotonic() - began, samples[-1])
        if time.monotonic() - progressed > STALL_SECONDS:
            queued = [t.db.records("SELECT * FROM harness.queue LIMIT 10") for t in (kept, pruned)]
            sys.exit(f"runs are stuck: {queued}")
        time.sleep(POLL_SECONDS)
    return samples


def growth(samples):
    print(f"\n{'':42}{'second quarter':>16}{'last quarter':>16}{'allowed':>16}")
    faults = []
    for verdict in gauges.judge(samples):
        name = f"{verdict.gauge.subject}, {verdict.gauge.unit}"
        if verdict.late is None:
            faults.append(f"{name}: the process was not there throughout")
            continue
        print(f"{name:42}{verdict.early:16.1f}{verdict.late:16.1f}{verdict.allowed:16.1f}")
        if not verdict.is_flat:
            faults.append(f"{name}: it is more than allowed")

    seen, stayed = gauges.count_executors(samples)
    print(f"\nexecutors: {seen} were seen, and {stayed} stayed")
    if stayed == 0:
        faults.append("no executor stayed, so a leak could have gone unseen")
    if stayed == seen:
        faults.append("no executor came or went")
    return faults


def what_remains(kept, pruned):
    """Once the runs have ended, the executors leave, and retention empties its database."""
    deadline = time.monotonic() + 2 * RETENTION_SECONDS
    while True:
        counts = {
            f"rows of {table} were not pruned": pruned.db.value(
                f"SELECT count(*) FROM harness.{table}"
            )
            for table in PRUNED_TABLES
        }
        counts["executors did not leave"] = kept.db.value("""SELECT count(*) FROM pg_stat_activity
            WHERE backend_type = 'harness executor' AND datname = current_database()""")
        faults = [f"{count} {what}" for what, count in counts.items() if count]
        if not faults or time.monotonic() > deadline:
            return faults
        time.sleep(1)


def leftovers(db, stub):
    vacuums = db.rows(
        """SELECT relname, autovacuum_count FROM pg_stat_user_tables
           WHERE schemaname = 'harness' AND relname = ANY (%s) ORDER BY 1""",
        (gauges.TABLES + gauges.GROWING_TABLES,),
    )
    print("\nautovacuum runs:", ", ".join(f"{table} {count}" for table, count in vacuums))
    repeated = sum(count > 1 for count in stub.get("/effects").values())
    return [
        *([f"{repeated} HTTP writes were repeated"] if repeated else []),
        *db.cluster.unexpected_crashes(),
        *re.findall(r"harness \w+ .*(?:WARNING|ERROR|FATAL):.*", db.cluster.log())[:10],
    ]


def open_traffic(cluster, stub, name, retention):
    db = cluster.create_database(name)
    db.execute(f"ALTER DATABASE {name} SET harness.retention = {retention}")
    db.execute(f"SET harness.retention = {retention}")
    workload.define_tools(db, stub)
    workload.define_agents(db, stub)
    db.execute("SET enable_seqscan = off; SET jit = off")
    return Traffic(db, db.create_role(f"{name}_app", "run"))


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--naptime", type=int, default=10, help="autovacuum's, in seconds")
    options = parser.parse_args()
    if options.runs < FEWEST_RUNS:
        parser.error(f"--runs must be at least {FEWEST_RUNS}, for the caches to fill")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cluster = Cluster()
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(cluster.destroy)
        stub = cleanup.enter_context(contextlib.closing(StubServer()))
        cluster.start(
            {
                # Enough that neither database has to take the other's executors away.
                "max_worker_processes": 3 * os.cpu_count() + 24,
                # Longer than any pause in the traffic, and shorter than that between two bursts.
                "harness.executor_idle_timeout": "10s",
                "autovacuum_naptime": options.naptime,
                "dynamic_shared_memory_type": "mmap",
            }
        )
        kept = open_traffic(cluster, stub, "kept", 0)
        pruned = open_traffic(cluster, stub, "pruned", RETENTION_SECONDS)
        samples = soak(kept, pruned, options.runs)
        faults = growth(samples) + kept.audit() + pruned.audit()
        faults += what_remains(kept, pruned) + leftovers(kept.db, stub)
    if faults:
        sys.exit("\n".join(["\nThe soak failed:", *faults]))
    print(f"All stayed flat over {options.runs:,} runs.")


if __name__ == "__main__":
    main()
