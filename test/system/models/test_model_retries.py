"""Which failures of a model are tried again, when, and with which model."""

import time

import pytest

from cluster import wait_until
from model_bench import every_api
from stub_model import DIALECTS, Error, Half, Hold, Raw, in_order

FIRST_WAIT = 0.25  # seconds, at least


def timed(*answers):
    """Like in_order(), and notes when each request came."""
    arrivals = []
    respond = in_order(*answers)
    return arrivals, lambda request: arrivals.append(time.monotonic()) or respond(request)


@every_api
def test_a_429_for_lack_of_credit_stops_at_once(bench, api):
    model = bench.model(Raw(DIALECTS[api].out_of_credit(), 429, {"Retry-After": 1}), api)
    run = bench.run()
    assert (run["status"], len(model.requests)) == ("failed", 1)
    assert "exceeded your current quota" in run["reason"]
    assert bench.model_calls()[0]["reason_code"] == "quota"


@pytest.mark.parametrize(
    "api, headers",
    [
        ("openai_chat", {"retry-after-ms": 0, "Retry-After": 2}),
        ("openai_responses", {"retry-after-ms": 2000.5}),
        ("anthropic", {"Retry-After": 2}),
    ],
)
def test_a_429_for_rate_waits_as_long_as_it_is_told(bench, api, headers):
    arrivals, respond = timed(Error(429, headers=headers), "Done.")
    bench.model(respond, api)
    assert bench.answer() == "Done."
    assert arrivals[1] - arrivals[0] >= 2
    assert bench.model_calls()[0]["attempts"] == 2


def test_transient_failures_back_off(bench):
    arrivals, respond = timed(Error(500), Half(), Raw(b"<html>"), "Done.")
    model = bench.model(respond)
    assert bench.answer(budget={"max_retries": 3}) == "Done."
    assert len({request.raw for request in model.requests}) == 1
    assert arrivals[1] - arrivals[0] >= FIRST_WAIT
    assert arrivals[3] - arrivals[2] >= 4 * FIRST_WAIT


def test_retries_run_out(bench):
    model = bench.model(Error(500, "No template."))
    run = bench.run(budget={"max_retries": 1})
    assert (run["status"], len(model.requests)) == ("failed", 2)
    assert "No template." in run["reason"]


@pytest.mark.parametrize(
    "failure",
    [Error(400), Error(401), Error(404), Error(500, headers={"x-should-retry": "false"})],
    ids=lambda failure: str(failure.status),
)
def test_a_permanent_failure_stops_at_once_with_its_reason(bench, failure):
    model = bench.model(failure)
    run = bench.run()
    assert (run["status"], len(model.requests)) == ("failed", 1)
    assert failure.message in run["reason"]


@pytest.mark.parametrize(
    "failure",
    [Error(400, code="tool_use_failed"), Error(400, headers={"x-should-retry": "true"})],
    ids=["tool_use_failed", "x-should-retry"],
)
def test_some_400s_are_tried_again(bench, failure):
    bench.model(in_order(failure, "Done."))
    assert bench.answer() == "Done."


def test_a_silent_server_times_out(bench):
    bench.model(Hold(), server={"timeout": "100ms"})
    assert bench.run(budget={"max_retries": 0})["status"] == "failed"
    assert bench.model_calls()[0]["reason_code"] == "timeout"


def test_a_fallback_takes_over_when_retries_run_out(bench):
    last = bench.model(["Done."], "anthropic", "last")
    spare = bench.model(Error(402), "openai_responses", "spare", fallback="last")
    first = bench.model(Error(500), fallback="spare")
    assert bench.answer(budget={"max_retries": 1}) == "Done."
    assert [len(model.requests) for model in (first, spare, last)] == [2, 1, 1]


def test_a_run_that_waits_to_retry_can_be_cancelled(bench):
    model = bench.model(Error(429, headers={"Retry-After": 50}))
    run = bench.start()
    wait_until(lambda: any(call["error"] for call in bench.model_calls()))
    bench.db.execute("SELECT harness.cancel(%s)", (run,))
    assert (bench.wait(run)["status"], len(model.requests)) == ("cancelled", 1)
