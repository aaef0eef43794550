"""Fuzzes the parsers, one after the other, in a throwaway cluster's single-user backend."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys

from psycopg import sql

from cluster import ROOT, Cluster
from seeds import TARGETS, seeds, words

KEPT = ROOT / "build/fuzz"

# An input that takes longer, or needs more, is a finding.
LIMITS = ["-timeout=30", "-rss_limit_mb=4096", "-max_len=8192"]

# What is compared may be an address, which differs from run to run.
REPEATABLE = ["-seed=1", "-use_cmp=0", "-reload=0"]

# Progress, frames of the server and of libFuzzer, which have no source, and dumps.
NOISE = re.compile(r"^#\d+\t|^\tNEW_FUNC|INFO: |\(BuildId: |^(  |=>)?0x\w+[:,]|^  [\w ]+: +\w\w\b")


def make_directory(cluster, name):
    path = cluster.directory / name
    path.mkdir()
    os.chown(path, cluster.directory.stat().st_uid, -1)
    return path


def write_inputs(cluster, target, inputs):
    """Returns the option that names them: a directory would be read in no fixed order."""
    paths = [cluster.write_file(f"{target}/seed-{n}", data) for n, data in enumerate(inputs)]
    return f"-seed_inputs=@{cluster.write_file(f'{target}/seeds', ','.join(map(str, paths)))}"


def run_libfuzzer(cluster, target, arguments):
    values = (target, json.dumps(LIMITS + arguments), json.dumps(words(target)))
    return subprocess.run(
        [ROOT / "scripts/cluster", "-d", cluster.directory, "single"],
        input=sql.SQL("SELECT fuzz({}, {}, {})\n").format(*values).as_string(),
        env=os.environ | cluster.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def report(target, result, findings):
    """Returns whether the target has passed."""
    ends = re.findall(r"^#(\d+)\s+DONE\s+cov: (\d+)", result.stdout, re.MULTILINE)
    if result.returncode == 0 and ends:
        print(f"ok      fuzz/{target}: {ends[0][0]} inputs, {ends[0][1]} edges", flush=True)
        return True
    print("\n".join(line[:200] for line in result.stdout.splitlines() if not NOISE.search(line)))
    print(f"FAILED  fuzz/{target}", flush=True)
    for finding in findings:
        print(f"its input is {os.path.relpath(shutil.copy(finding, KEPT))}")
    return False


def fuzz(cluster, target, options):
    work = make_directory(cluster, target)
    corpus = make_directory(cluster, f"{target}/corpus")
    inputs = seeds(target)
    if options.inputs is not None:
        effort = [*REPEATABLE, f"-runs={len(inputs) + options.inputs}"]
    else:
        effort = [f"-max_total_time={options.seconds}"]
        inputs += [file.read_bytes() for file in (KEPT / target).glob("*")]

    places = [write_inputs(cluster, target, inputs), f"-artifact_prefix={work}/{target}-"]
    result = run_libfuzzer(cluster, target, [*effort, *places, str(corpus)])
    if options.inputs is None:
        shutil.copytree(corpus, KEPT / target, dirs_exist_ok=True)
    return report(target, result, work.glob(f"{target}-*"))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--seconds", type=int, default=300, help="go on from the kept corpus")
    effort.add_argument("--inputs", type=int, help="try the seeds and so many more, repeatably")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"unknown target: {', '.join(sorted(unknown))}")
    return options


def main():
    options = parse_options()
    KEPT.mkdir(exist_ok=True)
    cluster = Cluster({"HARNESS_FLAVOR": "sanitize"})
    try:
        cluster.start({"shared_preload_libraries": ""})
        cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", ROOT / "test/fuzz/setup.sql")
        cluster.stop()
        passed = [fuzz(cluster, target, options) for target in options.targets]
    finally:
        cluster.destroy()
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
