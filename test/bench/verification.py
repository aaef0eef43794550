"""Measures 20-step success with and without verification, on a simulated model.

The job is a running total: each step adds one number to the result of the step before.
The model reads its prompt and does the sum, but a seeded 5% of its replies are wrong,
repairs included. A run succeeds if it completes with the right total.
"""

import argparse
import json
import math
import random
import re
import sys

from cluster import Cluster, wait_until
from stub_model import Stub

STEPS = 20
ERROR_RATE = 0.05
TARGET = 0.99
BATCH = 100

CHECK = """
    CREATE FUNCTION total_is_right(input jsonb, output jsonb) RETURNS boolean IMMUTABLE RETURN (
        SELECT sum(number::int) = (output ->> 'total')::int
        FROM jsonb_array_elements(input -> 'numbers') WITH ORDINALITY AS n (number, step)
        WHERE step <= (output ->> 'step')::int)
"""


def simulated_model(seed):
    def respond(request):
        brief = request.messages[0].text
        job = json.loads(re.search(r"^Details of this request.*\n(.*)", brief, re.M)[1])
        step = int(re.search(r"^Do this step now.*\n(\d+)\.", brief, re.M)[1])
        before = re.search(r"builds on:\n\d+: (.*)", brief)
        total = (json.loads(before[1])["total"] if before else 0) + job["numbers"][step - 1]

        # Keyed by its place, so that the order in which workers ask changes nothing.
        dice = random.Random(f"{seed} {job['trial']} {step} {request.turn}")
        if dice.random() < ERROR_RATE:
            total += dice.randint(1, 9)
        return json.dumps({"step": step, "total": total})

    return respond


def define_agent(db, name, criteria):
    plan = [
        {"step": f"Add number {step} to the total", "done_criteria": criteria}
        for step in range(1, STEPS + 1)
    ]
    db.execute("SELECT harness.define_agent(%s, 'model', contract => %s)", (name, {"plan": plan}))


def run_trials(db, stub, agent, trials, seed):
    unfinished = "SELECT count(*) FROM harness.runs WHERE finished_at IS NULL"
    for first in range(0, trials, BATCH):
        with db.transaction():
            for trial in range(first, min(first + BATCH, trials)):
                numbers = random.Random(f"{seed} {trial}").choices(range(100), k=STEPS)
                contract = {"input": {"trial": trial, "numbers": numbers}}
                db.execute("SELECT harness.start(%s, 'Add up the numbers.', %s)", (agent, contract))
        wait_until(lambda: db.value(unfinished) == 0, timeout=600, message="a batch of runs")
        assert not stub.violations, stub.violations[0]
        for kept in (stub.requests, stub.models["model"].requests, stub.issued):
            kept.clear()


def is_right(run):
    return json.loads(run["answer"])["total"] == sum(run["input"]["numbers"])


def lower_bound(successes, trials, confidence=0.95):
    """The exact one-sided (Clopper-Pearson) bound on the rate of success."""

    def chance_of_as_many(rate):
        return sum(
            math.exp(
                math.log(math.comb(trials, n))
                + n * math.log(rate)
                + (trials - n) * math.log1p(-rate)
            )
            for n in range(successes, trials + 1)
        )

    low, high = 0.0, 1.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        if chance_of_as_many(middle) < 1 - confidence:
            low = middle
        else:
            high = middle
    return low


def report(db, agent):
    """Prints an agent's figures, and returns the bound on its success and its tokens."""
    runs = db.records("SELECT * FROM harness.runs WHERE agent = %s", (agent,))
    completed = [run for run in runs if run["status"] == "completed"]
    right = sum(map(is_right, completed))
    bound = lower_bound(right, len(runs))
    tokens = sum(run["tokens"] for run in runs) / len(runs)
    print(
        f"{agent}: {right} of {len(runs)} right ({right / len(runs):.1%}; "
        f"at least {bound:.1%} at 95% confidence), {len(completed) - right} completed but wrong, "
        f"{len(runs) - len(completed)} failed, {tokens:,.0f} tokens a run",
        flush=True,
    )
    return bound, tokens


def measure(db, stub, trials, seed):
    db.execute(CHECK)
    stub.define_model(db, "model", simulated_model(seed))
    define_agent(db, "unverified", [])
    define_agent(db, "verified", [{"text": "The total is right", "function": "total_is_right"}])

    print(f"Simulation: {STEPS} steps, {ERROR_RATE:.0%} of replies wrong, seed {seed}")
    run_trials(db, stub, "unverified", trials, seed)
    _, plain_tokens = report(db, "unverified")
    run_trials(db, stub, "verified", trials, seed)
    bound, tokens = report(db, "verified")
    print(f"extra tokens: {tokens / plain_tokens - 1:.1%}")
    return bound


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="for each of the two agents")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    cluster, stub = Cluster(), Stub()
    try:
        cluster.start()
        bound = measure(cluster.create_database(), stub, arguments.runs, arguments.seed)
    finally:
        stub.close()
        cluster.destroy()
    if bound < TARGET:
        sys.exit(f"These runs do not show that at least {TARGET:.0%} of verified runs succeed.")


if __name__ == "__main__":
    main()
