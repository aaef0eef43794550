"""Measures harness beside DBOS and LangGraph; docs/performance.md gives the method."""

import argparse
import signal
import sys
import time
from pathlib import Path

import runs
from cluster import ROOT
from contenders import CONTENDERS
from full_tables import full_tables
from growth import growth, print_growth
from idle import idle
from overheads import overheads
from report import describe, report
from reversible import reversible
from sitting import Sitting
from slow_tools import slow_tools
from streams import streams

WITH_PEERS = {
    "throughput": runs.throughput,
    "latency": runs.latency,
    "in-flight-2000": runs.in_flight_2000,
    "long-runs": runs.long_runs,
    "streams": streams,
}
MEASURES = WITH_PEERS | {
    "in-flight-10000": runs.in_flight_10000,
    "one-tenant": runs.one_tenant,
    "slow-tools": slow_tools,
    "reversible": reversible,
    "overheads": overheads,
    "idle": idle,
    "full-tables": full_tables,
    "growth": growth,
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"{', '.join(MEASURES)}; by default all")
    parser.add_argument("--only", action="append", choices=CONTENDERS, help="may be repeated")
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument("--size", type=float, default=1, help="scales counts, delays and times")
    parser.add_argument("--json", type=Path, default=ROOT / "build/bench/results.json")
    arguments = parser.parse_args()

    arguments.only = [name for name in CONTENDERS if name in (arguments.only or CONTENDERS)]
    possible = MEASURES if "harness" in arguments.only else WITH_PEERS
    for measure in arguments.measures:
        if measure not in possible:
            parser.error(f'no measure "{measure}" for these contenders: use {", ".join(possible)}')
    if arguments.repetitions < 1 or not arguments.size > 0:
        parser.error("--repetitions and --size must be positive")
    arguments.measures = arguments.measures or list(possible)
    return arguments


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Sitting(arguments.only, arguments.repetitions, arguments.size) as sitting:
        setting = describe(sitting)
        began = time.monotonic()
        for measure in arguments.measures:
            print(f"==> {measure}, after {time.monotonic() - began:.0f} s", file=sys.stderr)
            MEASURES[measure](sitting)
    report(sitting, setting, arguments.json)
    if "growth" in arguments.measures:
        print_growth(sitting)


if __name__ == "__main__":
    main()
