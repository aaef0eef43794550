"""The measures of runs in new databases."""

from contenders import Job, check
from processes import PeakMemory

THROUGHPUT_SECONDS = 8
LATENCY_SECONDS = 3


def under_load(contender, **options):
    return contender.perform(Job(seconds=THROUGHPUT_SECONDS * contender.sitting.size, **options))


def alone(contender):
    return contender.perform(Job(in_flight=1, seconds=LATENCY_SECONDS * contender.sitting.size))


def throughput(sitting):
    for name in sitting.turns(sitting.contenders):
        with sitting.fresh(name) as contender:
            outcome = under_load(contender)
            if name == "harness":
                contender.check_refusals()
        cpu = outcome.cpu_seconds
        ms_a_run = {part: 1000 * seconds / outcome.runs for part, seconds in cpu.items()}
        others = cpu["machine"] - cpu["server"] - cpu["client"] - cpu["stub"]
        sitting.record(
            name,
            throughput=outcome.runs / outcome.seconds,
            cpu=ms_a_run["server"] + ms_a_run["client"],
            cpu_server=ms_a_run["server"],
            cpu_client=ms_a_run["client"],
            cpu_stub=ms_a_run["stub"],
            other_cores=max(0, others) / outcome.seconds,
            wal=outcome.wal_bytes / outcome.runs / 1000,
        )


def latency(sitting):
    for name in sitting.turns(sitting.contenders):
        with sitting.fresh(name) as contender:
            sitting.record(name, latency=alone(contender).median_ms)


def one_tenant(sitting):
    for figure, options in sitting.turns([("spread", {}), ("one_tenant", {"tenants": 1})]):
        with sitting.fresh() as harness:
            outcome = under_load(harness, **options)
        sitting.record("harness", **{figure: outcome.runs / outcome.seconds})


def all_at_once(sitting, name, figure, runs, delay_ms):
    runs = sitting.scaled(runs)
    job = Job(in_flight=runs, runs=runs, delay_ms=sitting.scaled(delay_ms))
    with sitting.fresh(name) as contender, PeakMemory(contender.worker_pids) as peak:
        seconds = contender.perform(job).seconds
    check(f"some memory of {name}", peak.bytes > 0, True)
    ideal = (job.calls + 1) * job.delay_ms / 1000
    figures = {"seconds": seconds, "of_ideal": seconds / ideal, "memory": peak.bytes / 1e6}
    sitting.record(name, **{f"{figure}_{kind}": value for kind, value in figures.items()})


def in_flight_2000(sitting):
    for _ in sitting.turns(sitting.among("harness")):
        all_at_once(sitting, "harness", "2000", 2000, 2000)
    for name in sitting.among("dbos"):
        all_at_once(sitting, name, "2000", 2000, 2000)


def in_flight_10000(sitting):
    all_at_once(sitting, "harness", "10000", 10_000, 10_000)


def long_runs(sitting):
    """Tables grow by whole pages, so the short run is repeated until it has as many turns."""
    for name in sitting.turns(sitting.among("harness", "dbos")):
        with sitting.fresh(name) as contender:
            for turns, runs in (50, 10), (500, 1):
                job = Job(in_flight=1, runs=runs, calls=sitting.scaled(turns), long_results=True)
                before = contender.compacted_bytes()
                seconds = contender.perform(job).seconds
                grown = contender.stored_bytes() - before
                figures = {"seconds": seconds / runs, "storage": grown / runs / 1000}
                sitting.record(name, **{f"{turns}_turns_{k}": v for k, v in figures.items()})
