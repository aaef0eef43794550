"""Token and cost ceilings under load, crashes and cancels: reserve before, settle on every exit.

HARNESS_LEDGER_SEEDS sets how many random orders of those are tried.
"""

import os
import random
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal

import pytest

from cluster import wait_until
from refund_desk import crash, open_desk, open_holds, start, wait_for, wait_for_all
from run_support import define_tool
from stub_model import APIS, Error, Half, Hold, Reply, Usage, in_order

OUTPUT = 100
LEAST_OUTPUT = 16
PRICE = {"input": 1000, "output": 3000, "cache_write": 1000}


def cost_of(input_tokens, output_tokens):
    return Decimal(input_tokens * PRICE["input"] + output_tokens * PRICE["output"]) / 10**6


def open_ledger(db, stub, respond, tokens=10**9, cost=10**9, **options):
    options = {"max_output_tokens": OUTPUT, "price": PRICE} | options
    model = open_desk(db, stub, respond, tools=[], **options)
    for measure, ceiling in ("tokens", tokens), ("cost", cost):
        db.execute(
            "SELECT harness.define_budget(%s, max => %s, measure => %s, per => '{tenant_id}')",
            (measure, ceiling, measure),
        )
    return model


def usage(db, budget, tenant="a"):
    """(used, held)"""
    query = "SELECT used, held FROM harness.budget_usage WHERE budget = %s AND key = %s"
    return next(iter(db.rows(query, (budget, tenant))), (0, 0))


def start_many(db, count, tenant="a"):
    return db.column(
        "SELECT harness.start('desk', 'Help.', %s) FROM generate_series(1, %s)",
        ({"tenant_id": tenant}, count),
    )


def wait_for_admission(db, stub, count):
    """Until each of so many runs has a request at the stub, or waits for a hold to end."""
    query = "SELECT count(*) FROM harness.model_calls WHERE reason_code = 'budget_held'"
    wait_until(lambda: db.value(query) + len(stub.held) == count, message="admission")


@pytest.mark.parametrize(("measure", "ceiling"), [("tokens", 4000), ("cost", 8)])
def test_a_tenants_ceiling_holds_under_200_runs(db, stub, measure, ceiling):
    billed = []

    def bill_in_full(request):
        billed.append((request.tokens, request.max_output_tokens))
        return Reply("Done.", usage=Usage(*billed[-1]))

    hold = Hold(bill_in_full)
    open_ledger(db, stub, hold, **{measure: ceiling})
    start_many(db, 200)
    wait_for_admission(db, stub, 200)
    assert 4 < len(stub.held) < 200
    assert ceiling * 0.9 < usage(db, measure)[1] <= ceiling

    hold.release()
    assert wait_for_all(db) == {"completed": len(billed), "failed": 200 - len(billed)}
    assert usage(db, "tokens") == (sum(map(sum, billed)), 0)
    assert usage(db, "cost") == (sum(cost_of(*call) for call in billed), 0)
    assert ceiling * 0.9 < usage(db, measure)[0] <= ceiling
    reasons = db.column("SELECT DISTINCT reason_code FROM harness.runs WHERE status = 'failed'")
    assert reasons == ["budget_exhausted"]
    wait_for(db, start(db, tenant_id="b"))


def test_a_model_call_cannot_reserve_what_a_running_tool_is_about_to_spend(db, stub):
    """The tool stops between reading the account and charging it, where only its key is locked."""
    model = open_ledger(db, stub, ["Done."], cost=10)
    define_tool(db, "buy()", "PERFORM pg_advisory_xact_lock_shared(1); RETURN 'bought';", price=5)
    buy = """SELECT harness.call_tool('buy', '{}', '{"tenant_id": "a"}')"""
    waiters = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    db.execute(buy)  # An account that is new would be protected by its insertion.

    db.execute("SELECT pg_advisory_lock(1)")
    with ThreadPoolExecutor() as pool:
        try:
            bought = pool.submit(db.connect_as().value, buy)
            wait_until(lambda: db.value(waiters) == 1)
            start(db, tenant_id="a")
            wait_until(lambda: db.value(waiters) > 1 or model.requests)
        finally:
            db.execute("SELECT pg_advisory_unlock(1)")

    assert bought.result()["status"] == "confirmed"
    assert wait_for_all(db) == {"completed": 2, "failed": 1}
    assert (len(model.requests), usage(db, "cost")) == (0, (10, 0))


def test_200_runs_leave_no_hold_after_a_crash_and_cancels(db, stub):
    hold = Hold()
    model = open_ledger(db, stub, hold, tokens=100_000)
    runs = start_many(db, 200)
    stub.wait_for_held(200)
    _, held = usage(db, "tokens")

    db = crash(db)
    model.wait_for_requests(400)
    assert usage(db, "tokens") == (held, held)
    db.execute("SELECT harness.cancel(id) FROM unnest(%s::bigint[]) id", (runs[::2],))
    wait_until(lambda: usage(db, "tokens") == (held * 3 / 2, held / 2))
    hold.release()

    assert wait_for_all(db) == {"completed": 100, "cancelled": 100}
    assert not open_holds(db)
    tokens, cost = db.rows("SELECT sum(tokens), sum(cost) FROM harness.runs")[0]
    assert (usage(db, "tokens")[0], usage(db, "cost")[0]) == (tokens, cost)
    assert tokens <= 100_000


def test_of_twenty_calls_at_030_a_budget_of_100_admits_three(db, stub):
    hold = Hold(lambda request: Reply("Done.", usage=Usage(10, request.max_output_tokens)))
    model = open_ledger(db, stub, hold, cost=1, price={"input": 0, "output": 3000})
    start_many(db, 20)
    wait_for_admission(db, stub, 20)
    assert len(model.requests) == 3
    assert usage(db, "cost") == (0, Decimal("0.9"))

    hold.release()
    wait_for_all(db)
    # What is left pays for one shorter reply.
    assert [request.max_output_tokens for request in model.requests] == [100, 100, 100, 33]
    assert usage(db, "cost") == (Decimal("0.999"), 0)


def test_ten_interrupted_calls_leave_no_hold(db, stub):
    model = open_ledger(db, stub, Hold())
    for number in range(10):
        sent = len(model.requests)
        run = start(db, tenant_id="a")
        model.wait_for_requests(sent + 1)
        if number % 5 == 1:
            os.kill(*db.cluster.worker_pids("dispatcher"), signal.SIGTERM)
            model.wait_for_requests(sent + 2)
        elif number % 5 == 3:
            db.execute("SELECT pg_terminate_backend(pid) FROM harness.workers WHERE kind ~ 'exec'")
        _, held = usage(db, "tokens")
        db.execute("SELECT harness.cancel(%s)", (run,))
        wait_for(db, run, "cancelled")
        assert not open_holds(db)
        assert usage(db, "tokens")[0] == held * len(model.requests)


def test_a_reply_cut_off_is_charged_an_estimate(db, stub):
    model = open_ledger(db, stub, Half())
    runs = [start(db, tenant_id="a", budget={"max_retries": 0}) for _ in range(4)]
    wait_for_all(db)
    model.respond = in_order(Half(), Reply("Done.", usage=Usage(7, 3)))
    wait_for(db, start(db, tenant_id="a"))

    query = "SELECT input_tokens + output_tokens, estimated FROM harness.model_calls ORDER BY id"
    [(hold, _), *_] = calls = db.rows(query)
    assert hold > model.requests[0].tokens + OUTPUT
    assert calls == [(hold, True)] * len(runs) + [(hold + 10, True)]
    assert usage(db, "tokens") == (5 * hold + 10, 0)


def test_a_refused_request_is_charged_nothing(db, stub):
    open_ledger(db, stub, Error(401))
    wait_for(db, start(db, tenant_id="a"), "failed")
    assert usage(db, "tokens") == usage(db, "cost") == (0, 0)


@pytest.mark.parametrize("api", APIS)
def test_cached_input_is_charged_once(db, stub, api):
    price = {"input": 10, "cached_input": 1, "output": 0}
    open_ledger(db, stub, Reply("Done.", usage=Usage(1000, 5, cached=900)), api=api, price=price)
    run = wait_for(db, start(db, tenant_id="a"))
    assert run["cost"] == usage(db, "cost")[0] == Decimal(100 * 10 + 900 * 1) / 10**6
    assert usage(db, "tokens") == (1005, 0)


def test_a_prompt_billed_above_its_estimate_is_recorded_and_ends_the_budget(db, stub):
    model = open_ledger(db, stub, Reply("Done.", usage=Usage(5000, 1)), tokens=1000)
    wait_for(db, start(db, tenant_id="a"))
    assert usage(db, "tokens") == (5001, 0)
    assert wait_for(db, start(db, tenant_id="a"), "failed")["reason_code"] == "budget_exhausted"
    assert len(model.requests) == 1


@dataclass
class Account:
    """What one tenant's ledger should hold. Runs are alike, so it need only count them."""

    prompt: int
    ceiling: int
    used: int = 0
    cost: Decimal = Decimal(0)
    outputs: list = field(default_factory=list)  # the output cap of each open request
    waiting: int = 0
    refused: int = 0

    @property
    def held(self):
        return sum(self.prompt + output for output in self.outputs)

    def admit(self):
        output = min(OUTPUT, self.ceiling - self.used - self.prompt)
        if output < LEAST_OUTPUT:
            self.refused, self.waiting = self.refused + self.waiting, 0
        while self.waiting and self.used + self.held + self.prompt + output <= self.ceiling:
            self.waiting -= 1
            self.outputs.append(output)

    def settle(self, cap, input_tokens, output_tokens):
        self.outputs.remove(cap)
        self.used += input_tokens + output_tokens
        self.cost += cost_of(input_tokens, output_tokens)

    def state(self):
        held_cost = sum(cost_of(self.prompt, output) for output in self.outputs)
        tokens, cost = (self.used, self.held), (self.cost, held_cost)
        return tokens, cost, sorted(self.outputs), self.waiting, self.refused


class Trial:
    """Takes each step both on the server and on the Accounts."""

    def __init__(self, db, stub, seed):
        self.db = db
        self.random = random.Random(seed)
        self.requests = {}  # by job: (output cap, Hold)
        self.jobs = []  # (run, tenant)
        open_ledger(db, stub, self.respond)

        self.reserve("z")
        wait_until(lambda: self.requests)
        hold = usage(db, "tokens", "z")[1]
        db.execute("SELECT harness.cancel(%s)", (self.jobs[0][0],))
        self.requests.clear()

        self.accounts = {}
        for tenant, calls in ("a", 3), ("b", 12):
            ceiling = int(hold) * calls + self.random.randrange(int(hold))
            self.accounts[tenant] = Account(int(hold) - OUTPUT, ceiling)
            db.execute("SELECT harness.set_budget('tokens', %s, %s)", (tenant, ceiling))

    def respond(self, request):
        hold = Hold()
        job = int(re.search(r"Job (\d+)", request.text)[1])
        self.requests[job] = (request.max_output_tokens, hold)
        return hold

    def reserve(self, tenant):
        run = start(self.db, f"Job {len(self.jobs):04}", tenant_id=tenant)
        self.jobs.append((run, tenant))

    def end_request(self, cancel):
        job = self.random.choice(sorted(self.requests))
        cap, hold = self.requests.pop(job)
        run, tenant = self.jobs[job]
        account = self.accounts[tenant]
        if cancel:
            self.db.execute("SELECT harness.cancel(%s)", (run,))
            account.settle(cap, account.prompt, cap)
        else:
            billed = self.random.randint(1, account.prompt), self.random.randint(1, cap)
            hold.answer = Reply("Done.", usage=Usage(*billed))
            hold.release()
            account.settle(cap, *billed)
        wait_for(self.db, run, "cancelled" if cancel else "completed")

    def crash(self):
        self.requests.clear()
        self.db = crash(self.db)
        for account in self.accounts.values():
            for cap in list(account.outputs):
                account.settle(cap, account.prompt, cap)
                account.waiting += 1

    def step(self, kind):
        if kind == "crash":
            self.crash()
        elif kind == "reserve" or not self.requests:
            tenant = self.random.choice("ab")
            self.reserve(tenant)
            self.accounts[tenant].waiting += 1
        else:
            self.end_request(cancel=kind == "cancel")
        for tenant, account in self.accounts.items():
            account.admit()
            self.check(tenant, account)

    def observe(self, tenant):
        waiting, refused = self.db.rows(
            """SELECT count(*) FILTER (WHERE reason_code = 'budget_held'),
                      count(*) FILTER (WHERE reason_code = 'budget_exhausted')
               FROM harness.model_calls WHERE tenant_id = %s""",
            (tenant,),
        )[0]
        caps = [
            cap for job, (cap, _) in self.requests.copy().items() if self.jobs[job][1] == tenant
        ]
        tokens, cost = usage(self.db, "tokens", tenant), usage(self.db, "cost", tenant)
        return tokens, cost, sorted(caps), waiting, refused

    def check(self, tenant, account):
        def agrees():
            seen = self.observe(tenant)
            assert sum(seen[0]) <= account.ceiling
            return seen == account.state()

        try:
            wait_until(agrees)
        except AssertionError:
            assert self.observe(tenant) == account.state()
            raise


@pytest.mark.parametrize("seed", range(int(os.environ.get("HARNESS_LEDGER_SEEDS", 3))))
def test_the_ledger_follows_its_model(db, stub, seed):
    trial = Trial(db, stub, seed)
    kinds = ["reserve"] * 18 + ["settle"] * 8 + ["cancel"] * 3 + ["crash"] * 2
    trial.random.shuffle(kinds)
    for kind in kinds:
        trial.step(kind)
    while trial.requests:
        trial.step(trial.random.choice(["settle", "cancel"]))

    wait_for_all(trial.db)
    assert not open_holds(trial.db)
