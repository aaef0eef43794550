"""Replies that arrive as streams, and follow(), which shows them as they do."""

import json

import psycopg
import pytest

import text_forms
from cluster import wait_until
from model_bench import Bench, every_api
from stub_model import API_KEY, Call, Chunks, Hold, Raw, Reply, Stall, Usage, in_order
from stub_stream import AWS_TYPE, aws_chunk, aws_frame, sse

ENDINGS = ("run.completed", "run.failed", "run.cancelled")
ANSWER = "Your parcel é 包 left today."
FIRST_WORDS = "Your parcel"


class Viewer:
    """What a chat page does with the rows of follow()."""

    def __init__(self, db, run):
        self.db, self.run = db, run
        self.cursor = None
        self.text = ""
        self.rows = []
        self.ever_shown = []

    @property
    def types(self):
        return [row["type"] for row in self.rows]

    def read(self, timeout="60 s"):
        query = "SELECT * FROM harness.follow(%s, %s, %s)"
        rows = self.db.records(query, (self.run, self.cursor, timeout))
        for row in rows:
            self.cursor = row["cursor"]
            if row["type"] == "text.reset":
                self.text = ""
            elif row["type"] == "text.delta":
                self.text += row["data"]["text"]
                self.ever_shown.append(self.text)
        self.rows += rows
        return rows

    def until(self, text):
        while self.text != text:
            assert self.read(), f"waited for {text!r}, and got {self.rows}"
        return self

    def to_end(self):
        while not (self.rows and self.types[-1] in ENDINGS):
            assert self.read(), self.rows
        return self.text


def chunk(finish=None, **delta):
    return sse({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


END = chunk("stop") + sse("[DONE]")


def by_case(answers):
    return lambda request: answers[int(request.messages[0].text.split("#")[1])]


def start_cases(bench, count, **contract):
    return [bench.start(goal=f"Case #{number}#", **contract) for number in range(count)]


@every_api
def test_the_text_is_shown_as_it_arrives_and_stays(bench, api):
    stall = Stall(Reply(ANSWER, usage=Usage(90, 8, cached=40)), after="parcel")
    bench.model([stall], api, signed=True)
    viewer = Viewer(bench.db, bench.start()).until(FIRST_WORDS)
    assert viewer.read("0") == []
    reloaded = Viewer(bench.db, viewer.run).until(FIRST_WORDS)

    stall.release()
    assert viewer.to_end() == reloaded.to_end() == bench.wait(viewer.run)["answer"] == ANSWER
    assert "text.reset" not in viewer.types
    events = bench.db.column("SELECT type FROM harness.events ORDER BY id")
    assert [kind for kind in viewer.types if kind != "text.delta"] == events
    assert viewer.read() == []
    (call,) = bench.model_calls()
    assert (call["input_tokens"], call["cached_tokens"], call["output_tokens"]) == (90, 40, 8)

    # Any row's cursor will do.
    for position, row in enumerate(viewer.rows):
        resumed = Viewer(bench.db, viewer.run)
        resumed.cursor = row["cursor"]
        resumed.text = "".join(r["data"].get("text", "") for r in viewer.rows[: position + 1])
        resumed.read()
        assert resumed.text == ANSWER
        assert [k for k in resumed.types if k != "text.delta"] == [
            k for k in viewer.types[position + 1 :] if k != "text.delta"
        ]


def test_each_platform_streams_unless_told_not_to(bench):
    for name, (api, platform, streamed, whole) in enumerate(
        [
            ("anthropic", "vertex", ":streamRawPredict", ":rawPredict"),
            ("anthropic", "bedrock", "/invoke-with-response-stream", "/invoke"),
            ("gemini", "vertex", ":streamGenerateContent?alt=sse", ":generateContent"),
            ("openai_chat", "direct", "/completions", "/completions"),
        ]
    ):
        turns = [Call("ping"), ANSWER]
        model = bench.model(turns, api, f"m{name}", signed=True, server={"platform": platform})
        assert bench.answer(f"m{name}") == ANSWER
        assert model.requests[-1].streams and model.requests[-1].path.endswith(streamed)
        bench.db.execute(f"ALTER SERVER m{name} OPTIONS (ADD stream 'off')")
        assert Viewer(bench.db, bench.start(f"m{name}")).to_end() == ANSWER
        assert not model.requests[-1].streams and model.requests[-1].path.endswith(whole)

    for options, complaint in [
        ("api 'http', stream 'true'", "only to a server of models"),
        ("api 'gemini', stream 'perhaps'", "invalid value"),
        ("api 'gemini', stream 'false', silence_timeout '1 s'", "only to a server that streams"),
        ("api 'gemini', silence_timeout '0'", "invalid value"),
    ]:
        with pytest.raises(psycopg.Error, match=complaint):
            bench.db.execute(
                f"CREATE SERVER s FOREIGN DATA WRAPPER harness OPTIONS (url 'http://a', {options})"
            )


@every_api
def test_what_is_not_the_answer_is_withdrawn(bench, api):
    broken = Stall("Wrong turn taken", after="Wrong", breaks=True)
    preamble = Stall(Reply("Let me look.", [Call("ping")]), after="look")
    bench.model(in_order(broken, preamble, ANSWER), api)
    viewer = Viewer(bench.db, bench.start()).until("Wrong")
    broken.release()
    viewer.until("Let me look.")
    preamble.release()
    assert viewer.to_end() == ANSWER
    for event in "model.retrying", "action.intended":
        assert "text.reset" in viewer.types[: viewer.types.index(event)]
    assert viewer.types.count("text.reset") == 2


def test_a_run_that_does_not_complete_leaves_no_text(bench):
    stall = Stall(ANSWER, after="parcel")
    bench.model([stall])
    viewer = Viewer(bench.db, bench.start()).until(FIRST_WORDS)
    bench.db.execute("SELECT harness.cancel(%s)", (viewer.run,))
    assert viewer.to_end() == ""


def test_text_that_must_be_checked_is_shown_only_once_it_has_passed(bench):
    draft = Stall("Write to ada@example.com today.", after="example")
    bench.model(in_order(draft, "Write to us.", "Ask ada@example.com."))
    checked = {"success_criteria": [{"text": "It names nobody", "no_pii": True}]}
    viewer = Viewer(bench.db, bench.start(**checked))
    bench.stub.wait_for_held()
    while viewer.read("200 ms"):
        pass
    draft.release()
    assert viewer.to_end() == "Write to us."
    assert viewer.ever_shown == ["Write to us."]

    failed = Viewer(bench.db, bench.start(**checked, budget={"max_repairs": 0}))
    failed.to_end()
    assert (failed.types[-1], failed.ever_shown) == ("run.failed", [])


def test_the_text_of_a_child_or_of_an_earlier_step_is_not_shown(bench):
    child, step = Stall("From the child.", after="the"), Stall("From the step.", after="the")
    bench.model([child], name="helper")
    bench.db.execute("SELECT harness.define_agent('helper', model => 'helper')")
    bench.db.execute("SELECT harness.define_tool('helper', agent => 'helper', risk => 'low')")
    bench.model(in_order(Call("helper", {"goal": "Help."}), step, "Done."))
    viewer = Viewer(
        bench.db, bench.start(tools=["helper"], plan=[{"step": "Ask"}, {"step": "Answer"}])
    )
    for stall in child, step:
        bench.stub.wait_until(lambda stall=stall: stall in bench.stub.held, "the stream")
        for run in bench.db.column("SELECT id FROM harness.runs WHERE finished_at IS NULL"):
            each = Viewer(bench.db, run)
            while each.read("200 ms"):
                pass
            assert each.ever_shown == []
        stall.release()
    assert viewer.to_end() == "Done."


def letter_by_letter(text, hold):
    return Chunks([*(chunk(content=letter) for letter in text), hold, END], gap=0.002)


def test_a_secret_is_blanked_however_it_is_cut(bench):
    hold = Hold()
    escaped = API_KEY.replace("-", "%2D")
    bench.model([letter_by_letter(f"Use {API_KEY} or {escaped}, not sk-stub.", hold)])
    blanked = "Use [redacted] or [redacted], not sk-stub."
    viewer = Viewer(bench.db, bench.start()).until(blanked)
    hold.release()
    assert viewer.to_end() == blanked
    assert all(blanked.startswith(shown) for shown in viewer.ever_shown)


def shown_with_secret(bench, secret, sentence):
    """What a viewer sees of a sentence that arrives letter by letter, with a secret header."""
    hold = Hold()
    bench.model([letter_by_letter(sentence, hold)])
    headers = json.dumps({"X-Signature": secret})
    bench.db.execute(f"ALTER USER MAPPING FOR PUBLIC SERVER m OPTIONS (ADD headers '{headers}')")
    viewer = Viewer(bench.db, bench.start())
    while not viewer.text.endswith("."):
        assert viewer.read()
    hold.release()
    shown = viewer.text
    assert viewer.to_end() == shown
    return shown


@pytest.mark.parametrize("code", ["%252F", r"\u005c", r"\u0075", r"%25\u005c", "\\"])
def test_a_secret_that_looks_encoded_is_blanked_too(bench, code):
    secret = f"0123456789{code}/abcdef"
    in_json = json.dumps(secret).strip('"')
    spellings = [
        secret,
        secret.replace("/", "%2F"),
        secret.replace("%", "%25"),
        secret.replace("\\", "%5C"),
        in_json.replace("/", r"\/"),
        in_json.replace("/", r"\u002F"),
    ]
    blanked = " or ".join("[redacted]" for _ in spellings)
    assert shown_with_secret(bench, secret, f"Use {' or '.join(spellings)}.") == f"Use {blanked}."


@pytest.mark.parametrize(
    "secret", [f"{API_KEY}:Zq81Hh20", f"Zq81:{API_KEY}:Hh20", API_KEY[:-2], API_KEY[1:-1]]
)
def test_a_secret_that_contains_another_is_blanked_whole(bench, secret):
    shown = shown_with_secret(bench, secret, f"Use {secret} or {API_KEY}.")
    assert shown == "Use [redacted] or [redacted]."


def test_reasoning_and_calls_in_the_text_are_not_shown(bench):
    """Each text is followed while it arrives a letter at a time."""
    unmarked = [name for name in text_forms.REASONING if name.startswith(("opened", "that"))]
    reasoned = [text for name, text in text_forms.REASONING.items() if name not in unmarked]
    calls = [*text_forms.READABLE_CALLS.values(), *text_forms.UNREADABLE_CALLS.values()]
    texts = [*reasoned, *calls, *text_forms.ANSWERS]
    hold = Hold()
    bench.model(by_case([letter_by_letter(text, hold) for text in texts]))
    runs = start_cases(bench, len(texts), budget={"max_model_calls": 1})

    shown = dict.fromkeys(runs, "")
    cursor = None

    def caught_up():
        nonlocal cursor
        all_sent = len(bench.stub.held) == len(runs)
        rows = bench.db.rows("SELECT * FROM harness.follow(%s, %s, '200 ms')", (runs, cursor))
        for run, cursor, kind, data in rows:  # noqa: B007
            shown[run] += data["text"] if kind == "text.delta" else ""
        return all_sent and not rows and all("Done." in shown[run] for run in runs[: len(reasoned)])

    wait_until(caught_up, message="the text after the reasoning")
    hold.release()

    found = list(shown.values())
    for text, live in zip(reasoned, found, strict=False):
        assert live in ("Done.", "Sure.\nDone."), text
    for text, live in zip(calls, found[len(reasoned) :], strict=False):
        assert not set(live.removeprefix("I found {}, so:")) & set("<[{(`"), text
    for text, run in zip(text_forms.ANSWERS, runs[len(reasoned) + len(calls) :], strict=True):
        assert Viewer(bench.db, run).to_end() == text


def test_reasoning_that_a_template_opens_is_hidden_once_the_model_is_known_for_it(bench):
    bench.model(["Hm.</think>Done."])
    assert Viewer(bench.db, bench.start()).to_end() == "Done."
    thinking, answering = Hold(), Hold()
    pieces = [chunk(content="Hm, so."), thinking, chunk(content="</think>Done."), answering, END]
    bench.stub.models["m"].respond = [Chunks(pieces)]
    viewer = Viewer(bench.db, bench.start())
    bench.stub.wait_for_held()
    while viewer.read("200 ms"):
        pass
    thinking.release()
    assert viewer.until("Done.").ever_shown == ["Done."]


def test_reasoning_and_commentary_that_an_api_marks_are_not_shown(bench):
    def delta(kind, text):
        return {"type": f"response.{kind}.delta", "delta": text}

    def item(**members):
        return {"type": "response.output_item.added", "item": {"type": "message", **members}}

    def block(index, kind, text):
        return {
            "type": "content_block_start",
            "index": index,
            "content_block": {"type": kind, kind: text},
        }

    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]
    parts = [{"text": "Hm.", "thought": True}, {"text": "Done."}]
    deltas = [{"reasoning": "Hm."}, {"content": thinking}, {"content": "Done."}]
    for api, events in {
        "openai_chat": [{"choices": [{"delta": each}]} for each in deltas],
        "openai_responses": [
            delta("reasoning_summary_text", "Hm."),
            item(phase="commentary"),
            delta("output_text", "Hm."),
            item(phase="final_answer"),
            delta("output_text", "Done."),
        ],
        "anthropic": [block(0, "thinking", "Hm."), block(1, "text", "Done.")],
        "gemini": [{"candidates": [{"content": {"parts": parts}}]}],
    }.items():
        bench.model([Chunks([*map(sse, events), Hold()])], api, api)
        assert Viewer(bench.db, bench.start(api)).until("Done.").ever_shown == ["Done."]


def call_piece(name=None, arguments="", **members):
    return chunk(tool_calls=[{**members, "function": {"name": name, "arguments": arguments}}])


def test_streams_as_servers_really_write_them(bench):
    a, b = '{"body": "a"}', '{"body": "b"}'
    hello = chunk(content="Hel") + chunk(content="lo")
    whole = {"choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}]}
    texts = [
        Chunks([hello, chunk("stop")]),
        Chunks([hello, sse("[DONE]")]),
        Chunks([hello, END.rstrip()]),
        Chunks([hello, END, None]),
        Chunks([hello, END, Hold()]),
        Chunks([hello, END], "application/json"),
        Chunks([b"\xef\xbb\xbf: wait\r\r", b"event: ping\ndata: ping\n\ndata:\n\n", hello, END]),
        Chunks([sse({"id": "", "choices": []}), hello.replace(b"data: ", b"data:"), END]),
        Chunks([sse(whole)]),
        Chunks([b"\n", b" ", json.dumps(whole).encode()], gap=0.01),
        Raw(whole),
    ]
    calls = [
        [call_piece("note", a, index=0, id="1"), call_piece("note", b, index=0, id="2")],
        [call_piece("note", a, id=""), call_piece("note", b, id="")],
        [
            call_piece("note", a[:4], index=0, id="1"),
            call_piece("note", b[:4], index=1, id="2"),
            call_piece("note", a[4:], index=0, id="1"),
            call_piece("", b[4:], index=1, id=""),
        ],
    ]
    bench.model(by_case([*texts, *(Chunks([*pieces, END]) for pieces in calls)]))
    runs = start_cases(bench, len(texts) + len(calls), budget={"max_model_calls": 1})
    assert [bench.wait(run)["answer"] for run in runs] == ["Hello"] * len(texts) + [None] * 3
    assert bench.notes() == ["a"] * 3 + ["b"] * 3


def test_streams_that_go_wrong(bench):
    begun = chunk(content="Half of")
    bench.db.cluster.configure({"harness.max_server_wait": "0", "harness.max_reply_size": "64kB"})
    cases = [
        (Chunks([begun]), "server_error", "ended before the reply did"),
        (Chunks([begun, b"data: {]\n\n", END]), "server_error", "not JSON"),
        (Chunks([begun, sse({"error": {"message": f"No {API_KEY}"}})]), "server_error", "No [red"),
        (Chunks([begun, chunk("content_filter"), END[-14:]]), "refused", "content_filter"),
        (Chunks([begun, Hold()]), "timeout", "silence_timeout"),
        (Chunks([chunk(content="x" * 999)] * 70 + [Hold()]), "reply_too_large", "65536 bytes"),
        (Chunks([b"data: " + b"x" * 70000, Hold()]), "reply_too_large", "65536 bytes"),
    ]
    # The limit is on the reply, and not on the stream; and each piece restarts the silence.
    long = Chunks([chunk(content="x") * 2000, *[b": wait\n\n"] * 25, END], gap=0.1)
    answers = [answer for answer, _, _ in cases] + [long]
    bench.model(by_case(answers), server={"silence_timeout": "2 s"}, max_output_tokens=500)
    runs = start_cases(bench, len(answers), budget={"max_retries": 0})
    for run, (_, code, reason) in zip(runs, cases, strict=False):
        ended = bench.wait(run)
        assert (ended["reason_code"], reason in ended["reason"]) == (code, True), ended["reason"]
    assert bench.wait(runs[-1])["answer"] == "x" * 2000
    # The model was at work, and nobody said how much that came to.
    assert bench.model_calls()[0]["output_tokens"] == 500


def test_an_error_in_place_of_a_streams_reply_is_waited_out_and_costs_nothing(bench):
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}}
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    limited = {"type": "error", "code": "rate_limit_exceeded", "message": "Try again in 20ms."}
    headers = {":message-type": "exception", ":exception-type": "throttlingException"}
    throttled = aws_frame(headers, {"message": "Too many tokens."})
    runs = []
    for name, api, platform, refusal in [
        ("a", "anthropic", "direct", Chunks([sse(start), sse(overloaded)])),
        ("b", "anthropic", "bedrock", Chunks([aws_chunk(start), throttled], AWS_TYPE)),
        ("c", "openai_responses", "direct", Chunks([sse(limited)])),
        ("d", "gemini", "direct", Chunks([sse({"error": {"code": 503, "message": "Busy."}})])),
    ]:
        answers = in_order(refusal, Reply("Done.", usage=Usage(7, 3)))
        bench.model(answers, api, name, server={"platform": platform})
        runs.append(bench.start(name, budget={"max_retries": 0}))
    assert [(run["answer"], run["tokens"]) for run in map(bench.wait, runs)] == [("Done.", 10)] * 4


def test_an_answer_too_long_to_keep_live_is_completed_at_the_end(bench):
    hold = Hold()
    pieces = [chunk(content="Begin."), hold, *[chunk(content="é" * 999)] * 200, END]
    bench.model([Chunks(pieces)])
    viewer = Viewer(bench.db, bench.start()).until("Begin.")
    hold.release()
    assert viewer.to_end() == "Begin." + "é" * 999 * 200
    assert "text.reset" not in viewer.types


def test_who_may_follow_and_how(bench):
    db = bench.db
    stall = Stall(ANSWER, after="parcel")
    bench.model([stall])
    db.execute("SELECT harness.define_agent('m', model => 'm')")
    alice, bob = db.create_role("alice", "run"), db.create_role("bob", "run")
    mine = alice.value("SELECT harness.start('m', 'Go.')")
    theirs = bob.value("SELECT harness.start('m', 'Go.')")
    Viewer(alice, mine).until(FIRST_WORDS)
    Viewer(alice, str(mine)).until(FIRST_WORDS)
    Viewer(db.create_role("carol", "monitor"), theirs).until(FIRST_WORDS)
    for connection, arguments, complaint in [
        (alice, f"{theirs}", "does not exist"),
        (alice, f"'{{{mine}, {theirs}}}'", "does not exist"),
        (db.create_role("dave", "approve"), f"{mine}", "permission denied"),
        (alice, f"{mine}, '7'", "invalid cursor"),
        (alice, "NULL", "null"),
        (alice, f"ARRAY[{mine}, NULL]::bigint[]", "null"),
        (alice, "harness.start('m', 'Go.')", "has not committed"),
    ]:
        with pytest.raises(psycopg.Error, match=complaint):
            connection.execute(f"SELECT * FROM harness.follow({arguments})")
    with pytest.raises(psycopg.Error, match="READ COMMITTED"), alice.transaction():
        alice.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        alice.execute("SELECT * FROM harness.follow(%s)", (mine,))
    assert alice.rows("SELECT * FROM harness.follow('{}'::bigint[])") == []


def test_live_text_is_written_to_no_table(bench):
    # Any write in the cluster changes the snapshot, including that of an automatic ANALYZE.
    bench.db.cluster.configure({"autovacuum": "off"})
    vacuuming = "SELECT FROM pg_stat_activity WHERE backend_type = 'autovacuum worker'"
    wait_until(lambda: not bench.db.rows(vacuuming), message="autovacuum to stop")
    first, second = Hold(), Hold()
    bench.model([Chunks([chunk(content="A"), first, chunk(content=" b") * 2000, second, END])])
    viewer = Viewer(bench.db, bench.start()).until("A")
    before = bench.db.value("SELECT pg_current_snapshot()::text")
    first.release()
    viewer.until("A" + " b" * 2000)
    assert bench.db.value("SELECT pg_current_snapshot()::text") == before


def test_a_follower_ends_with_the_final_text_whatever_dies_in_mid_stream(make_cluster, stub):
    cluster = make_cluster({})
    bench = Bench(cluster.create_database("chat"), stub)
    model = bench.model([])
    for how in "terminate", "kill", "crash":
        model.respond = in_order(Stall("Your parcel got lost.", after=" got"), ANSWER)
        viewer = Viewer(bench.db, bench.start()).until("Your parcel got")
        (dispatcher,) = cluster.worker_pids("dispatcher")
        if how == "terminate":
            bench.db.execute("SELECT pg_terminate_backend(%s)", (dispatcher,))
        elif how == "kill":
            cluster.kill(dispatcher)
        else:
            cluster.restart("immediate")
        bench.db = viewer.db = cluster.connect("chat")
        assert viewer.to_end() == bench.wait(viewer.run)["answer"] == ANSWER, how
        events = bench.db.column(
            "SELECT type FROM harness.events WHERE run_id = %s ORDER BY id", (viewer.run,)
        )
        assert [kind for kind in viewer.types if not kind.startswith("text.")] == events


def test_a_cut_that_only_the_provider_behind_a_gateway_admits(bench):
    last = {"index": 0, "delta": {}, "finish_reason": "stop", "native_finish_reason": "MAX_TOKENS"}
    cut = Chunks([chunk(content="Half of"), sse({"choices": [last]}), sse("[DONE]")])
    bench.model(in_order(cut, ANSWER), "openai_chat")
    bench.wait(bench.start())
    assert bench.model_calls()[0]["finish"] == "length"
