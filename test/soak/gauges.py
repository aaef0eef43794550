"""What a soak measures, and when a series of measurements counts as flat.

The medians of the soak's last quarter are compared with those of its second quarter.
"""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

MB = 2**20
TABLES = ["queue", "inbox", "account"]
GROWING_TABLES = ["run", "call", "step"]
LARGEST_EXECUTOR = "executor, the largest"


@dataclass(frozen=True)
class Gauge:
    subject: str
    unit: str


# The later median may be the earlier one times the factor, plus the slack. The tables swing with
# autovacuum's rhythm; what it never cleaned would more than double.
LIMITS = {
    "MB of memory": (1, 2),
    "MB of shared segments": (1, 2),
    "descriptors": (1, 16),
    "MB with indexes": (1.5, 1),
    "kB a run": (1.1, 0.1),
    "dead rows": (1.5, 2000),
    # A share that was never cleaned would be flat too, so this limit is absolute. Autovacuum's
    # default scale factor of 0.2 calls it at 17%.
    "% dead rows": (0, 25),
    # Runs that retention has left for over twice its time. A steady lag would be flat too.
    "runs overdue": (0, 0),
}


def read_worker(pid):
    """From Linux's /proc. Pages of shared_buffers, which a process only visits, do not count."""
    process = Path(f"/proc/{pid}")
    kilobytes = re.findall(r"(?:RssAnon|VmSwap):\s+(\d+)", (process / "status").read_text())
    return {
        "MB of memory": sum(map(int, kilobytes)) * 1024 / MB,
        "descriptors": len(list((process / "fd").iterdir())),
    }


def read_workers(db):
    """Executors come and go, so the largest of the moment is a gauge of its own."""
    readings = {}
    for kind, pid in db.rows("SELECT kind, pid FROM harness.workers ORDER BY kind DESC, pid"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for unit, value in read_worker(pid).items():
                readings[Gauge(f"{kind} {pid}", unit)] = value
                if kind == "executor":
                    largest = Gauge(LARGEST_EXECUTOR, unit)
                    readings[largest] = max(value, readings.get(largest, 0))
    return readings


def read_segments(db):
    """What the exchange takes beyond its fixed area. The soak has the server keep it in files."""
    size = db.value("""SELECT coalesce(sum((pg_stat_file('pg_dynshmem/' || name, true)).size), 0)
                       FROM pg_ls_dir('pg_dynshmem') name""")
    return {Gauge("server", "MB of shared segments"): float(size) / MB}


def read_tables(db, runs):
    """The ledger keeps a run's own accounts until the run is pruned."""
    readings = {}
    for table in TABLES:
        [(size, dead)] = db.rows(
            """SELECT pg_total_relation_size(relid), n_dead_tup FROM pg_stat_user_tables
               WHERE relid = %s::regclass""",
            (f"harness.{table}",),
        )
        if table == "account":
            readings[Gauge(table, "kB a run")] = size / 1024 / runs
        else:
            readings[Gauge(table, "MB with indexes")] = size / MB
        readings[Gauge(table, "dead rows")] = dead
    return readings


def read_dead_shares(db):
    """These tables grow with the runs, and their rows are updated in place."""
    shares = db.rows(
        """SELECT relname, 100.0 * n_dead_tup / greatest(n_live_tup + n_dead_tup, 1)
           FROM pg_stat_user_tables WHERE schemaname = 'harness' AND relname = ANY (%s)
           ORDER BY 1""",
        (GROWING_TABLES,),
    )
    return {Gauge(table, "% dead rows"): float(share) for table, share in shares}


def read_retention(db):
    overdue = db.value("""SELECT count(*) FROM harness.run WHERE finished_at
                              < now() - 2 * current_setting('harness.retention')::interval
                          AND thread_id IS NULL""")
    return {Gauge("retention", "runs overdue"): overdue}


def read_all(db, runs, pruned_db):
    of_server = read_workers(db) | read_segments(db)
    return of_server | read_tables(db, runs) | read_dead_shares(db) | read_retention(pruned_db)


@dataclass
class Verdict:
    gauge: Gauge
    early: float | None = None
    late: float | None = None
    allowed: float | None = None

    @property
    def is_flat(self):
        return self.late is not None and self.late <= self.allowed


def is_one_executor(gauge):
    return re.fullmatch(r"executor \d+", gauge.subject) is not None


def judge(samples):
    """Compares the second quarter with the last; the first is for caches to fill.

    An executor keeps the memory of its largest batch, which one meets sooner than another, so each
    is held to the largest. One that came or went has no verdict of its own.
    """
    quarter = len(samples) // 4
    early, late = samples[quarter : 2 * quarter], samples[-quarter:]
    verdicts = []
    for gauge in {gauge: None for sample in samples for gauge in sample}:
        factor, slack = LIMITS[gauge.unit]
        base = Gauge(LARGEST_EXECUTOR, gauge.unit) if is_one_executor(gauge) else gauge
        if all(gauge in sample for sample in samples[quarter:]):
            before, after = (median(sample[gauge] for sample in part) for part in (early, late))
            allowed = median(sample[base] for sample in early) * factor + slack
            verdicts.append(Verdict(gauge, before, after, allowed))
        elif not is_one_executor(gauge):
            verdicts.append(Verdict(gauge))
    return verdicts


def count_executors(samples):
    """How many were seen, and how many from the second quarter on, in which a leak would show."""
    present = [{g.subject for g in sample if is_one_executor(g)} for sample in samples]
    return len(set.union(*present)), len(set.intersection(*present[len(samples) // 4 :]))
