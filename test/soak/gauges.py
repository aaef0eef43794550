"""What a soak measures, and when a series of measurements counts as flat."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

MB = 2**20
TABLES = ["queue", "inbox", "account"]
GROWING_TABLES = ["run", "call", "step"]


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
}


def read_workers(db):
    """From Linux's /proc. Pages of shared_buffers, which a process only visits, do not count."""
    readings = {}
    for kind, pid in db.rows("SELECT kind, pid FROM harness.workers ORDER BY kind DESC, pid"):
        process = Path(f"/proc/{pid}")
        kilobytes = re.findall(r"(?:RssAnon|VmSwap):\s+(\d+)", (process / "status").read_text())
        readings[Gauge(f"{kind} {pid}", "MB of memory")] = sum(map(int, kilobytes)) * 1024 / MB
        readings[Gauge(f"{kind} {pid}", "descriptors")] = len(list((process / "fd").iterdir()))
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


def read_all(db, runs):
    return read_workers(db) | read_segments(db) | read_tables(db, runs) | read_dead_shares(db)


@dataclass
class Verdict:
    gauge: Gauge
    early: float | None = None
    late: float | None = None
    allowed: float | None = None

    @property
    def is_flat(self):
        return self.late is not None and self.late <= self.allowed


def largest_alike(gauge, samples):
    """An executor keeps the memory of its largest batch, which one meets sooner than another."""
    kind = gauge.subject.split()[0]
    alike = [g for g in samples[0] if g.unit == gauge.unit and g.subject.split()[0] == kind]
    return max(median(sample.get(other, 0) for sample in samples) for other in alike)


def judge(samples):
    """Compares the second quarter with the last; the first is for caches to fill."""
    quarter = len(samples) // 4
    early, late = samples[quarter : 2 * quarter], samples[-quarter:]
    verdicts = []
    for gauge in {gauge: None for sample in samples for gauge in sample}:
        factor, slack = LIMITS[gauge.unit]
        if all(gauge in sample for sample in samples[quarter:]):
            before, after = (median(sample[gauge] for sample in part) for part in (early, late))
            verdicts.append(
                Verdict(gauge, before, after, largest_alike(gauge, early) * factor + slack)
            )
        else:
            verdicts.append(Verdict(gauge))
    return verdicts
