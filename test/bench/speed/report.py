"""Turns samples into medians, ratios and verdicts."""

import json
import operator
import os
import platform
import re
import subprocess
from pathlib import Path
from statistics import median

from cluster import ROOT
from contenders import CLIENTS
from stub_server import NODE

FIGURES = {
    "throughput": "Throughput, runs/s",
    "cpu": "CPU a run, ms",
    "cpu_server": "  in PostgreSQL",
    "cpu_client": "  in the client",
    "cpu_stub": "  not counted: in the stub",
    "other_cores": "  cores busy with other work",
    "wal": "WAL a run, kB",
    "latency": "One run alone, ms",
    "spread": "16 tenants, runs/s",
    "one_tenant": "One tenant and budget key, runs/s",
    "2000_seconds": "2,000 in flight, s",
    "2000_of_ideal": "  times the ideal",
    "2000_memory": "  worker memory, MB",
    "10000_seconds": "10,000 in flight, s",
    "10000_of_ideal": "  times the ideal",
    "10000_memory": "  worker memory, MB",
    "50_turns_seconds": "50 turns, s",
    "50_turns_storage": "  storage, kB",
    "500_turns_seconds": "500 turns, s",
    "500_turns_storage": "  storage, kB",
    "streams_p99": "500 streams: 99% of pieces seen within, ms",
    "streams_median": "  half of them within, ms",
    "streams_rate": "  pieces shown a second, of 15,000",
    "streams_cpu": "  CPU a piece, us",
    "slow_calls": "A 1 s tool, calls/s",
    "quick_p95": "  95% of quick runs beside it within, ms",
    "quick_median": "  half of them within, ms",
    "quick_slowest": "  the slowest, ms",
    "plain": "A plain tool, runs/s",
    "plain_cpu": "  CPU a run, ms",
    "reversible": "A reversible tool, runs/s",
    "reversible_cpu": "  CPU a run, ms",
    "empty_throughput": "Empty tables, runs/s",
    "empty_latency": "  one run alone, ms",
    "full_throughput": "Full tables, runs/s",
    "full_latency": "  one run alone, ms",
    "full_size": "  their size, GB",
    "pgbench_without": "pgbench without the extension, tps",
    "pgbench_beside": "pgbench beside it, tps",
    "pgbench_cost": "  mean cost, %",
    "pgbench_noise": "  noise (two standard errors), %",
    "idle_wal": "WAL written while idle, bytes",
    "idle_cpu": "Workers' CPU while idle, % of a core",
    "insert": "An insert, us",
    "trigger_adds": "  a trigger's start adds",
    "write": "A serializable write, us",
    "call_tool_adds": "  a guarded call_tool adds",
}
COMPARED = {"throughput", "cpu", "wal", "latency", "2000_seconds", "2000_memory", "streams_cpu"} | {
    f"{turns}_turns_{kind}" for turns in (50, 500) for kind in ("seconds", "storage")
}
RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}

# What is judged, our figure, what it is divided by (a peer's, or another of ours), and the bound.
TARGETS = [
    ("Throughput / DBOS's", "throughput", "dbos", "at least", 8),
    ("CPU a run / DBOS's", "cpu", "dbos", "at most", 1 / 9),
    ("WAL a run / DBOS's", "wal", "dbos", "at most", 1),
    ("One run alone / DBOS's", "latency", "dbos", "at most", 1 / 2),
    ("2,000 in flight / the ideal", "2000_of_ideal", None, "at most", 1.25),
    ("2,000 in flight, worker memory in MB", "2000_memory", None, "under", 150),
    ("10,000 in flight / the ideal", "10000_of_ideal", None, "at most", 1.25),
    ("Throughput on one tenant / on 16", "one_tenant", "spread", "at least", 1 / 2),
    ("Storage of 500 turns / of 50", "500_turns_storage", "50_turns_storage", "at most", 11),
    ("Storage of 500 turns / DBOS's", "500_turns_storage", "dbos", "at most", 1),
    ("Time of 500 turns / DBOS's", "500_turns_seconds", "dbos", "at most", 1 / 3),
    ("500 streams, 99% of pieces in ms", "streams_p99", None, "at most", 100),
    ("CPU a streamed piece / DBOS's", "streams_cpu", "dbos", "under", 1),
    ("Calls of a 1 s tool, a second", "slow_calls", None, "at least", 25),
    ("  95% of quick runs beside it, in ms", "quick_p95", None, "under", 100),
    ("Throughput, reversible / plain", "reversible", "plain", "at least", 1 / 2),
    ("Throughput, full tables / empty", "full_throughput", "empty_throughput", "at least", 0.9),
    ("One run alone, full tables / empty", "full_latency", "empty_latency", "at most", 1.1),
    ("Idle cost to pgbench / the noise", "pgbench_cost", "pgbench_noise", "at most", 1),
    ("  that noise, in %, for it to count", "pgbench_noise", None, "at most", 5),
    ("WAL written while idle, bytes", "idle_wal", None, "at most", 0),
]


def output(*command):
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()


def describe(sitting):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    packages = json.loads((CLIENTS / "package.json").read_text())["dependencies"]
    with sitting.cluster.connect() as admin:
        server = admin.value("SHOW server_version")
        version = admin.value(
            "SELECT default_version FROM pg_available_extensions WHERE name = 'harness'"
        )
    return {
        "Hardware": f"{len(os.sched_getaffinity(0))} cores of "
        f"{processor[1] if processor else platform.machine()}, {memory / 2**30:.0f} GiB, "
        f"{output('findmnt', '-no', 'FSTYPE', '-T', sitting.cluster.directory)} file system",
        "System": f"{platform.system()} {platform.release()}, Node.js {output(NODE, '--version')}",
        "PostgreSQL": f"{server}, with fsync and synchronous_commit on",
        "harness": f"{version} {output('git', 'describe', '--always', '--dirty')} "
        f"{os.environ.get('COPT', '')}".strip(),
        "Packages": ", ".join(f"{name} {number}" for name, number in packages.items()),
        "Sitting": f"size {sitting.size:g}, repetitions {sitting.repetitions}",
    }


def judge(samples):
    """The targets whose figures were measured."""
    ours = {figure: median(by["harness"]) for figure, by in samples.items() if "harness" in by}
    verdicts = []
    for title, figure, base, relation, bound in TARGETS:
        if figure not in ours:
            continue
        peers = {name: median(values) for name, values in samples[figure].items()}
        if divisor := ({None: 1} | ours | peers).get(base):
            value = ours[figure] / divisor
            met = RELATIONS[relation](value, bound)
            verdicts.append(
                {"target": title, "value": value, "bound": f"{relation} {bound:.3g}", "met": met}
            )
    return verdicts


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def cell(values):
    if not values:
        return "-"
    spread = f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    return number(median(values)) + spread


def ratio(samples, peer):
    ours, theirs = samples.get("harness"), samples.get(peer)
    return number(median(ours) / median(theirs)) if ours and theirs and median(theirs) else ""


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        print("   ".join(map(str.ljust, row, widths)).rstrip())


def print_figures(samples, names):
    peers = [name for name in names if name != "harness" and "harness" in names]
    rows = [["Median (range)", *names, *(f"harness / {peer}" for peer in peers)]]
    for figure, title in FIGURES.items():
        if by := samples.get(figure):
            ratios = [ratio(by, peer) if figure in COMPARED else "" for peer in peers]
            rows.append([title, *(cell(by.get(name)) for name in names), *ratios])
    print_table(rows)
    if any("-" in row for row in rows):
        print(
            '"-": not run. The measure is ours alone, or slow and has no target against the peer.'
        )


def report(sitting, setting, path):
    verdicts = judge(sitting.samples)
    print_table([[f"{name}:", text] for name, text in setting.items()])
    print_figures(sitting.samples, sitting.contenders)
    if verdicts:
        rows = [
            [v["target"], number(v["value"]), v["bound"], "met" if v["met"] else "MISSED"]
            for v in verdicts
        ]
        print_table([["Target", "Found", "Wanted", ""], *rows])
        if sitting.size != 1:
            print("The targets are set for size 1, so these verdicts are only a guide.")
    results = {"setting": setting, "samples": sitting.samples, "targets": verdicts}
    path.write_text(json.dumps(results, indent=2) + "\n")
    print(f"\nEvery sample is in {path}")
