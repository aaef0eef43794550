"""A run outlasts the outages and rate limits of its model's server, but not a mistake."""

import itertools
import socket

import pytest

from busy_provider import OVERLOADED, BusyProvider, define_undoable_agent
from cluster import wait_until
from run_support import (
    actions,
    by_workers,
    call,
    define,
    define_agent,
    effects,
    ending,
    events,
    reconnect,
    start,
    start_many,
    wait,
    wait_for_all,
)
from stub_model import Call, Error, Half, Hold, Raw, in_order

NO_RETRIES = {"max_retries": 0}
WAITING = ("queued", "server_wait")
ADD = Call("add", {"n": 1})


def run_row(db, run):
    return db.record("SELECT * FROM harness.runs WHERE id = %s", (run,))


def wait_for_waiting(db, count=1):
    query = "SELECT count(*) FROM harness.runs WHERE (status::text, reason_code) = (%s, %s)"
    wait_until(lambda: db.value(query, WAITING) == count, message=f"{count} waiting runs")


def clock(db, run):
    """The working time so far, and since when it has been running."""
    return db.rows("SELECT active_ms, active_since FROM harness.run WHERE id = %s", (run,))[0]


def wait_no_longer_than(db, limit):
    db.cluster.configure({"harness.max_server_wait": limit})


def go_down_after_a_write(db, stub, failure, **arguments):
    return define_undoable_agent(db, stub, [ADD, failure], **arguments)


def recover(model):
    model.respond = [ADD, "Done."]


@pytest.mark.parametrize(
    "failure",
    [
        OVERLOADED,
        Error(429),
        Error(500),
        Raw("<html>Gateway Timeout</html>", 504),
        Raw({"error": {"code": 429, "message": "The upstream is busy."}}),
        Half(),
        Raw("<html>Back soon.</html>"),
    ],
    ids=["529", "429", "500", "504", "within 200", "broken", "page"],
)
def test_trouble_is_waited_out_and_spends_no_retry(db, stub, failure):
    model = go_down_after_a_write(db, stub, failure)
    run = start(db, budget=NO_RETRIES)
    model.wait_for_requests(3)
    recover(model)

    assert ending(wait(db, run)) == ("completed", None)
    assert actions(db, run) == [("confirmed", None)]
    assert events(db, run).count("model.waiting") == 1


def test_the_wait_shows_and_holds_nothing(db, stub):
    define(db, "budget", "tokens", max=10**6, measure="tokens")
    go_down_after_a_write(db, stub, Error(503, "No capacity.", headers={"Retry-After": 600}))
    run = start(db)
    wait_for_waiting(db)

    assert 'model "agent" (server_error): HTTP 503: No capacity.' in run_row(db, run)["reason"]
    assert clock(db, run)[1] is None
    assert db.column("SELECT held FROM harness.account WHERE held <> 0") == []
    assert db.column("SELECT cause FROM harness.stuck_runs") == ["server_wait"]
    event = db.value("SELECT data FROM harness.events WHERE type = 'model.waiting'")
    assert (event["model"], event["reason_code"]) == ("agent", "server_error")
    finding = db.record("SELECT * FROM harness.doctor() WHERE check_name = 'servers'")
    assert finding["status"] == "warning"
    assert 'model "agent": 1, since' in finding["finding"]

    db.execute("SELECT harness.cancel(%s)", (run,))
    assert ending(wait(db, run)) == ("cancelled", "cancelled")
    assert effects(db) == [], "a cancel undoes as it always does"


def test_a_silent_server_spends_no_working_time(db, stub):
    model = go_down_after_a_write(db, stub, Hold(), server={"timeout": "1 s"})
    run = start(db, budget=NO_RETRIES)
    wait_for_waiting(db)
    before, _ = clock(db, run)
    wait_until(lambda: events(db, run).count("model.retrying") >= 2)
    assert clock(db, run) == (before, None)

    recover(model)
    assert ending(wait(db, run)) == ("completed", None)


def test_an_error_within_a_success_is_waited_out_wherever_it_stands(db, stub):
    turn = {"message": {"role": "assistant", "content": ""}}
    bodies = [
        {"choices": [turn | {"finish_reason": "error", "error": {"code": 502, "message": "Down"}}]},
        {"choices": [turn | {"finish_reason": "insufficient_system_resource"}]},
        {"error": "The model is overloaded."},
        '{"error" : {"code" : 500, "message" : "Busy."}}',
    ]
    for number, body in enumerate(bodies):
        stub.define_model(db, f"m{number}", in_order("Done.", Raw(body), Raw(body), "Done."))
        define_agent(db, f"m{number}")
        by_workers(db, f"m{number}")
        start(db, f"m{number}", budget=NO_RETRIES)
    assert wait_for_all(db) == {"completed": 2 * len(bodies)}


GEMINI_WAIT = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "411.5s"}


def test_a_wait_is_read_from_the_header_or_the_body(db, stub):
    refusals = {
        200_000: Error(429, "Please try again in 1s.", headers={"Retry-After": 200}),
        411_500: Raw([{"error": {"code": 429, "message": "Busy.", "details": [GEMINI_WAIT]}}], 429),
        372_500: Error(429, "Limit 6000, Used 5990. Please try again in 6m12.5s. Need more?"),
        90_000: Error(429, "Exceeded the rate limit. Please retry after 90 seconds."),
        120_000: Error(503, "Try again in 2 minutes"),
        75_000: Raw({"message": "Too many.", "retry_after": 75}, 429),
        80_250: Error(429, "Please try again in 80250ms."),
        50_000: Error(429, "Please wait 50 more seconds."),
        95_000: Error(429, "Try again in about 1 minute and 35 seconds."),
        85_000: Raw({"message": "Too many.", "retryAfter": 85}, 429),
        1: Error(429, "Please retry after 3 models have been unloaded."),
        0: Error(429, "Please try again in a while, or retry after 5 failures."),
    }
    for stated, refusal in refusals.items():
        name = f"m{stated}"
        stub.define_model(db, name, refusal)
        define_agent(db, name)
        start(db, name)
    wait_for_waiting(db, len(refusals))

    query = "SELECT data ->> 'model', (data ->> 'wait_ms')::int FROM harness.events WHERE type = %s"
    waits = dict(db.rows(query, ("model.waiting",)))
    assert all(0 < waits[f"m{stated}"] - stated < 5000 for stated in refusals), waits


def test_a_stated_wait_holds_for_other_runs_but_not_for_other_models_or_keys(db, stub):
    busy = stub.define_model(db, "agent", Error(429, "Org 7 is busy.", headers={"Retry-After": 99}))
    define_agent(db)
    start(db)
    wait_for_waiting(db)
    second = start(db)
    wait_for_waiting(db, 2)
    assert len(busy.requests) == 1
    assert "other requests with HTTP 429" in run_row(db, second)["reason"]

    stub.add_model("small", ["Done."])
    define(db, "model", "small", server="agent", model="small")
    define_agent(db, "small")
    assert ending(by_workers(db, "small")) == ("completed", None)

    busy.respond = ["Done."]
    db.execute("ALTER USER MAPPING FOR PUBLIC SERVER agent OPTIONS (SET api_key 'another')")
    assert ending(by_workers(db)) == ("completed", None)


def test_a_backlog_passes_a_rate_limit_and_an_outage(db, stub):
    """`make test-outage` does this at full size, and against the clock."""
    runs = 100
    provider = BusyProvider(rate=50, headers={"Retry-After": 1})
    define_undoable_agent(db, stub, provider)
    provider.failure = OVERLOADED
    start_many(db, runs)
    wait_for_waiting(db, runs)

    # Each run is looked at twice more, and few of them send anything.
    sent = provider.failed
    oldest = "SELECT min((detail ->> 'refused_at')::bigint) FROM harness.call"
    for _ in range(2):
        newest = db.value(oldest.replace("min", "max"))
        wait_until(lambda newest=newest: db.value(oldest) > newest)
    assert provider.failed - sent < runs / 2

    provider.failure = None
    assert wait_for_all(db) == {"completed": runs}
    assert len(effects(db)) == runs
    assert provider.refused < runs


def test_a_share_of_failures_fails_no_run(db, stub):
    answers = itertools.cycle(["Done."] * 4 + [OVERLOADED])
    stub.define_model(db, "agent", lambda request: next(answers))
    define_agent(db)
    start_many(db, 100)
    assert wait_for_all(db) == {"completed": 100}


@pytest.mark.parametrize(
    ("failure", "reason_code"),
    [
        (OVERLOADED, "server_error"),
        (Error(429, headers={"Retry-After": 86400}), "rate_limit"),
    ],
)
def test_when_time_runs_out_nothing_is_undone_and_retry_goes_on(db, stub, failure, reason_code):
    wait_no_longer_than(db, "1 s")
    model = go_down_after_a_write(db, stub, failure)
    run = by_workers(db)
    assert ending(run) == ("failed", reason_code)
    assert "harness.max_server_wait" in run["reason"]
    assert effects(db) == [(run["id"], 1)]

    recover(model)
    db.execute("ALTER USER MAPPING FOR PUBLIC SERVER agent OPTIONS (SET api_key 'not held')")
    db.execute("SELECT harness.retry(%s)", (run["id"],))
    assert ending(wait(db, run["id"])) == ("completed", None)
    assert effects(db) == [(run["id"], 1)]


def test_a_deadline_that_passes_in_the_wait_undoes_nothing(db, stub):
    go_down_after_a_write(db, stub, Error(503, headers={"Retry-After": 600}))
    run = start(db)
    wait_for_waiting(db)
    db.execute("SELECT harness.pause(%s)", (run,))
    soon = "jsonb_build_object('deadline_at', clock_timestamp() + '1 s')"
    db.execute(f"SELECT harness.resume(%s, {soon})", (run,))
    assert ending(wait(db, run)) == ("failed", "deadline")
    assert effects(db) == [(run, 1)]


def test_a_parent_waits_with_its_child_which_is_paused_when_time_runs_out(db, stub):
    model = go_down_after_a_write(db, stub, OVERLOADED)
    define(db, "tool", "helper", agent="agent", risk="low", description="Helps")
    define_agent(db, "boss", [call("helper", goal="Add."), "Done."], tools=["helper"])
    boss = start(db, "boss")
    wait_for_waiting(db, 2)
    assert clock(db, boss)[1] is None

    wait_no_longer_than(db, "3 s")
    wait_until(lambda: ending(run_row(db, boss)) == ("paused", "child_paused"))
    recover(model)
    db.execute("SELECT harness.resume(%s)", (boss,))
    assert wait_for_all(db) == {"completed": 2}
    assert len(effects(db)) == 1


def test_a_fallback_takes_over_promptly_and_at_once_when_the_server_is_down(db, stub):
    stub.define_model(db, "spare", ["Spare."])
    first = stub.define_model(db, "agent", OVERLOADED, fallback="spare")
    define_agent(db)
    start_many(db, 20)
    assert wait_for_all(db) == {"completed": 20}

    sent = len(first.requests)
    start_many(db, 20)
    assert wait_for_all(db) == {"completed": 40}
    assert len(first.requests) - sent < 10


def test_a_fallback_that_fails_for_good_gives_the_run_back(db, stub):
    spare = stub.define_model(db, "spare", Error(401))
    model = go_down_after_a_write(db, stub, OVERLOADED, fallback="spare")
    run = start(db)
    spare.wait_for_requests(1)
    model.wait_for_requests(len(model.requests) + 2)
    recover(model)

    assert ending(wait(db, run)) == ("completed", None)
    assert len(spare.requests) == 1
    assert effects(db) == [(run, 1)]


def test_a_fallback_that_is_down_too_gives_the_run_back_in_the_end(db, stub):
    wait_no_longer_than(db, "5 s")
    spare = stub.define_model(db, "spare", OVERLOADED)
    model = go_down_after_a_write(db, stub, OVERLOADED, fallback="spare")
    run = start(db)
    spare.wait_for_requests(1)
    recover(model)

    assert ending(wait(db, run)) == ("completed", None)
    models = db.column("SELECT model FROM harness.model_calls ORDER BY id")
    assert models == ["agent", "agent", "spare", "agent"]


def test_a_refused_connection_is_a_mistake_until_the_address_has_answered(make_cluster, stub):
    db = make_cluster().create_database("outage")
    stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    assert ending(by_workers(db)) == ("completed", None)
    stub.close()
    db.cluster.restart("immediate")
    db = reconnect(db, "outage")

    start(db, budget=NO_RETRIES)
    wait_for_waiting(db)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        db.execute(f"ALTER SERVER agent OPTIONS (SET url '{url}')")
        assert ending(by_workers(db, budget={"max_retries": 1})) == ("failed", "unreachable")


def test_a_request_that_fails_while_others_pass_spends_its_retries(db, stub):
    def respond(request):
        return Error(500, "It cannot be rendered.") if "Poison" in request.text else "Done."

    stub.define_model(db, "agent", respond)
    define_agent(db)
    by_workers(db)
    run = start(db, goal="Poison.", budget=NO_RETRIES)
    wait_for_waiting(db)
    assert ending(by_workers(db)) == ("completed", None)
    assert ending(wait(db, run)) == ("failed", "server_error")


DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}


@pytest.mark.parametrize(
    ("refusal", "reason_code"),
    [
        (Raw([{"error": {"message": "Spent.", "details": [DAILY, GEMINI_WAIT]}}], 429), "quota"),
        (Error(429, "Request too large for m on tokens per min (TPM)."), "context_overflow"),
        (Error(503, headers={"x-should-retry": "false"}), "server_error"),
        (Error(401), "auth"),
        (Error(404), "not_found"),
    ],
)
def test_what_no_wait_mends_fails_at_once_and_holds_up_nobody(db, stub, refusal, reason_code):
    model = stub.define_model(db, "agent", in_order("Done.", refusal, "Done."))
    define_agent(db)
    endings = [ending(by_workers(db)) for _ in range(3)]
    assert endings == [("completed", None), ("failed", reason_code), ("completed", None)]
    assert len(model.requests) == 3
    assert db.column("SELECT id FROM harness.events WHERE type = 'model.waiting'") == []


def test_without_a_wait_trouble_spends_retries(db, stub):
    wait_no_longer_than(db, "0")
    model = go_down_after_a_write(db, stub, OVERLOADED)
    assert ending(by_workers(db, budget={"max_retries": 1})) == ("failed", "server_error")
    assert len(model.requests) == 3
    assert effects(db) == []
