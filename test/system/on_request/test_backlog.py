"""A backlog meets a rate limit and an outage, against the clock. `make test-outage` runs it."""

import time

import pytest

from busy_provider import OVERLOADED, BusyProvider, define_undoable_agent
from cluster import wait_until
from run_support import effects, start_many, wait_for_all

RUNS, REQUESTS_A_RUN = 2000, 2
RATE = 50  # requests a second
OUTAGE = 120  # seconds
IDEAL = OUTAGE + RUNS * REQUESTS_A_RUN / RATE


@pytest.mark.timeout(3 * IDEAL)
@pytest.mark.parametrize("headers", [{"Retry-After": 1}, {}], ids=["stated_wait", "no_stated_wait"])
def test_a_backlog_outlasts_its_provider(db, stub, record_property, headers):
    provider = BusyProvider(RATE, headers, latency=0.2)
    define_undoable_agent(db, stub, provider)
    began = time.monotonic()
    start_many(db, RUNS)

    wait_until(lambda: provider.served >= RUNS / 2)
    provider.failure = OVERLOADED
    time.sleep(OUTAGE)
    provider.failure = None
    wait_until(lambda: provider.served == RUNS * REQUESTS_A_RUN, 2 * IDEAL)
    endings = wait_for_all(db)
    took = time.monotonic() - began

    record_property(
        "summary",
        f"{endings} in {took:.0f} s, {took / IDEAL:.2f} times the ideal\n"
        f"requests: {provider.served} served, {provider.refused} refused for their rate, "
        f"{provider.failed} sent into the outage",
    )
    assert endings == {"completed": RUNS}
    assert len(effects(db)) == RUNS
    assert took <= 1.5 * IDEAL
