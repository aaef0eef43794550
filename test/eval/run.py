"""Measures a real model in a plain tool loop, in the harness, and in the harness with checks.

Transcripts go to build/eval/tuning and build/eval/aside.  The tasks set aside are a fair test only
while nothing is tuned on them, so pass --tuning and do not read their transcripts
while you tune.

The model under test labels any answer that test/eval/labels.jsonl lacks, in
build/eval/labels.jsonl.  Check those labels, and add them to the first file.
"""

import argparse
import json
import os
import signal
import sys
from dataclasses import astuple, fields, replace
from pathlib import Path
from urllib.parse import urlsplit

from arms import ARMS, Model
from reply_cache import ProviderError, ReplyCache
from score import Labeller, Score, attempt_and_score
from tasks import read_tasks, set_up_shop

from cluster import ROOT, Cluster

OUTPUT = ROOT / "build/eval"


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arm", action="append", choices=ARMS, help="default: all")
    parser.add_argument("--task", default="", help="only the tasks whose names contain this")
    parser.add_argument("--tuning", action="store_true", help="leave out the tasks set aside")
    parser.add_argument("--seeds", type=int, default=1, help="tries of each task")
    parser.add_argument("--max-output-tokens", type=int, default=4096)
    parser.add_argument("--url", required=True, help="of a server with Chat Completions")
    parser.add_argument("--model", required=True)
    parser.add_argument("--key-variable", default="", help="the variable that holds its key")
    parser.add_argument("--options", type=json.loads, default={}, help="for each request, as JSON")
    parser.add_argument("--cache", type=Path, default=OUTPUT / "replies")
    return parser.parse_args()


def model_of(arguments):
    key = os.environ.get(arguments.key_variable)
    host = urlsplit(arguments.url).hostname
    return Model(
        name=arguments.model,
        options=arguments.options,
        # OpenAI's reasoning models refuse the usual name, which is all that others know.
        max_tokens_field="max_completion_tokens" if host == "api.openai.com" else "max_tokens",
        max_output_tokens=arguments.max_output_tokens,
        cache=ReplyCache(arguments.url, key, arguments.cache / host),
    )


def play(cluster, task, arm, seed, model, labeller):
    db = cluster.create_database()
    set_up_shop(db, task)
    model = replace(model, options=model.options | {"seed": seed})
    attempt, score = attempt_and_score(db, task, ARMS[arm], model, labeller)
    cluster.reset()

    path = OUTPUT / ("aside" if task.is_set_aside else "tuning") / f"{task.name}.{arm}.{seed}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*attempt.transcript, str(score), ""]))
    return score


def print_table(title, scores):
    columns = ["tries", *(field.name.replace("_", " ") for field in fields(Score))]
    print(f"\n{title:<12}", *(f"{column:>12}" for column in columns))
    for arm, of_arm in scores.items():
        totals = [len(of_arm), *map(sum, zip(*map(astuple, of_arm), strict=True))]
        print(f"{arm:<12}", *(f"{total:>12,}" for total in totals))


def main():
    arguments = read_arguments()
    model = model_of(arguments)
    labeller = Labeller(model)
    tasks = [
        task
        for task in read_tasks()
        if arguments.task in task.name and not (arguments.tuning and task.is_set_aside)
    ]
    if not tasks:
        sys.exit(f'No task to be run has "{arguments.task}" in its name.')
    # A local server is quickest when one request begins like the last.
    tasks.sort(key=lambda task: task.desk.look_up)

    everything, aside = {}, {}
    # By default this signal would skip the "finally" below, and leave the cluster running.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cluster = Cluster()
    try:
        cluster.start()
        for arm in arguments.arm or ARMS:
            for task in tasks:
                for seed in range(1, arguments.seeds + 1):
                    print(arm, task.name, flush=True)
                    score = play(cluster, task, arm, seed, model, labeller)
                    for table in [everything, aside] if task.is_set_aside else [everything]:
                        table.setdefault(arm, []).append(score)
    except ProviderError as error:
        sys.exit(f"The provider failed: {error}\nRun this again to go on from here.")
    finally:
        cluster.destroy()

    print_table("All", everything)
    if aside:
        print_table("Set aside", aside)
    if labeller.asked:
        path = OUTPUT / "labels.jsonl"
        path.write_text("".join(json.dumps(label) + "\n" for label in labeller.asked))
        print(f"\n{model.name} labelled {len(labeller.asked)} answers itself. Check them in {path}")


if __name__ == "__main__":
    main()
