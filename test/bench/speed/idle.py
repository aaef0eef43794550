"""What the extension costs a server on which runs only wait."""

import math
import re
import time
from statistics import mean, stdev

import processes
from cluster import wait_until
from full_tables import fill

WAITING = 10_000
PGBENCH_SCALE = 10
PGBENCH_SECONDS = 4
WATCH_SECONDS = 20

# The server notes its running transactions and its checkpoints whether we are there or not.
WAL_BYTES = """SELECT coalesce(sum(record_length), 0) FROM pg_get_wal_records_info(%s, %s)
               WHERE record_type <> 'RUNNING_XACTS' AND record_type !~ '^CHECKPOINT'"""


def wait_for_rest(sitting):
    wait_until(lambda: not sitting.cluster.worker_pids("executor"), message="executors to leave")


def pgbench(harness, seconds):
    options = ["--protocol=prepared", "--client=4", f"--time={harness.sitting.scaled(seconds)}"]
    output = harness.sitting.cluster.client("pgbench", "--no-vacuum", *options, harness.database)
    return float(re.search(r"^tps = ([\d.]+)", output, re.MULTILINE)[1])


def compare_pgbench(sitting, harness):
    scale = f"--scale={sitting.scaled(PGBENCH_SCALE)}"
    sitting.cluster.client("sh", "-c", f"pgbench --initialize {scale} {harness.database} 2>&1")
    rates = {"without": [], "beside": []}
    for side in sitting.turns(list(rates), 2 * sitting.repetitions):
        harness.restart({"shared_preload_libraries": "harness" if side == "beside" else ""})
        pgbench(harness, PGBENCH_SECONDS / 2)
        wait_for_rest(sitting)
        rates[side].append(pgbench(harness, PGBENCH_SECONDS))
        sitting.record("harness", **{f"pgbench_{side}": rates[side][-1]})
    harness.restart({"shared_preload_libraries": "harness"})

    costs = [100 * (1 - beside / without) for without, beside in zip(*rates.values(), strict=True)]
    noise = 2 * stdev(costs) / math.sqrt(len(costs))
    sitting.record("harness", pgbench_cost=mean(costs), pgbench_noise=noise)


def watch(sitting, harness):
    """Autovacuum is off meanwhile: its WAL for earlier work could not be told from ours."""
    harness.db.execute("CREATE EXTENSION pg_walinspect")
    seconds = WATCH_SECONDS * sitting.size

    def reading():
        cpu = sum(map(processes.cpu_seconds, harness.worker_pids()))
        exited = processes.cpu_seconds(sitting.postmaster)
        harness.db.execute("CHECKPOINT")  # only flushed WAL can be read
        return harness.db.value("SELECT pg_current_wal_flush_lsn()"), cpu + exited

    with harness.restarted_with({"autovacuum": "off"}):
        harness.run_once("last")
        wait_for_rest(sitting)
        reading()  # the first use of a catalog may prune it
        start, cpu_before = reading()
        time.sleep(seconds)
        end, cpu = reading()
        written = harness.db.value(WAL_BYTES, (start, end))
    sitting.record("harness", idle_wal=written, idle_cpu=100 * (cpu - cpu_before) / seconds)


def idle(sitting):
    with sitting.database() as harness:
        fill(harness, 0, sitting.scaled(WAITING))
        watch(sitting, harness)
        compare_pgbench(sitting, harness)
