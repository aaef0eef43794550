"""Images and PDFs: how they are stored, who sees them, and how they reach a model."""

import base64
import json
import random

import pytest

from books_service import Reply as HttpReply
from mcp_client import create_server
from mcp_mock import HANDSHAKE, Mock
from model_bench import every_api
from run_support import (
    actions,
    by_drive,
    by_workers,
    call,
    define,
    define_agent,
    define_tool,
    ending,
    refused,
    start,
    start_many,
    wait,
    wait_for_all,
)
from sample_files import gif, heic, jpeg, pdf, png, webp
from stub_model import Call, Error, Hold, in_order

TENANTS = {"harness.tenant_setting": "app.tenant"}


def attach(db, content, media_type="image/png", name=None, tenant=None):
    return db.value("SELECT harness.attach(%s, %s, %s, %s)", (content, media_type, name, tenant))


def send(db, run, message, *ids):
    return db.value("SELECT harness.send(%s, %s, %s)", (run, message, list(ids)))


def stored(db, columns="id"):
    return db.rows(f"SELECT {columns} FROM harness.attachments ORDER BY id")


def define_album(db, *files, **options):
    """The tool photo(n), whose result is a row with the nth file."""
    db.execute("CREATE TABLE album (n serial, content bytea)")
    db.execute("INSERT INTO album (content) SELECT unnest(%s::bytea[])", (list(files),))
    db.execute("""CREATE FUNCTION photo(n int) RETURNS album LANGUAGE sql STABLE
                  AS 'SELECT * FROM album WHERE n = $1'""")
    define(db, "tool", "photo", function="photo", **options)


def test_what_is_stored_and_what_is_refused(db):
    encrypted = pdf(5, compressed=True).replace(b"stream\r\nx", b"stream\r\n?")
    cases = [
        (png(30, 20), "image/png", 30, 20, None),
        (jpeg(4032, 3024), "image/jpeg", 4032, 3024, None),
        (gif(7, 300), "image/gif", 7, 300, None),
        *(
            (webp(640, 480, kind), "image/webp", 640, 480, None)
            for kind in (b"VP8 ", b"VP8L", b"VP8X")
        ),
        (heic(), "image/heic", None, None, None),
        (pdf(3), "application/pdf", None, None, 3),
        (b"\r\n" + pdf(40, compressed=True), "application/pdf", None, None, 40),
        (encrypted, "application/pdf", None, None, None),
    ]
    ids = [attach(db, content, " Image/JPG; q=1") for content, *_ in cases]
    assert stored(db, "content, media_type, width, height, pages") == cases
    assert [attach(db, content) for content, *_ in cases] == ids
    assert attach(db, cases[0][0], name="other.png") not in ids
    assert attach(db, cases[0][0], tenant="other") not in ids

    # A file that breaks off, or is damaged after its signature, is measured as far as it goes.
    chance = random.Random(16)
    damaged = [content[:length] for content, *_ in cases for length in range(16, len(content))]
    damaged += [content[:16] + chance.randbytes(60) for content, *_ in cases * 20]
    sizes = "SELECT count(harness.attach(content, '')) FROM unnest(%s::bytea[]) content"
    assert db.value(sizes, (damaged,)) == len(damaged)

    db.execute("SET harness.max_attachment_size = '1kB'")
    for content, media_type, sqlstate, message in [
        (png(padding=1024), "image/png", "54000", "larger than 1 kB"),
        (base64.b64encode(png()), "image/png", "22023", "not a file of type image/png"),
        (b"", "image/png", "22023", "must not be empty"),
        (b"name,amount\n", "text/csv", "0A000", 'of type "text/csv"'),
        (None, "image/png", "22004", "content"),
    ]:
        with refused(sqlstate, message):
            attach(db, content, media_type)


@every_api
def test_files_go_with_a_goal_a_send_and_a_result(bench, api):
    db = bench.db
    big = png(padding=1_000_000)
    define_album(db, webp(), b"no picture")
    hold = Hold([Call("photo", {"n": 1}), Call("photo", {"n": 2}), Call("ping")])
    model = bench.model([hold, "Seen.", "Yes."], api, signed=True)
    photo, invoice = attach(db, big, name='a "b".png'), attach(db, pdf(2), name="Invoice")

    run = bench.start(tools=["photo", "ping"], attachments=[photo, str(photo)], thread_id="t")
    bench.stub.wait_for_held()
    # The hold covers the photo, and not its base64.
    assert 4800 < db.value("SELECT max((hold ->> 'input_tokens')::int) FROM harness.call") < 8000
    hold.release()
    assert bench.wait(run)["answer"] == "Seen."

    first, second = model.requests
    assert first.files == [big]
    assert f'Take notes.\n\n[Attachment {photo} ("a \\"b\\".png", image/png)]' in first.text
    assert second.files == [big, webp()]
    holder = second.last if api == "openai_chat" else second.results[0]
    assert holder.files == [webp()]
    found = second.results[0].json["content"]
    assert found == {"media_type": "image/webp", "attachment": invoice + 1}
    assert second.results[1].json["content"] == "\\x" + b"no picture".hex()

    # The next turn sees them again, and one that it repeats only once.
    with db.transaction():
        later = bench.start(tools=["photo", "ping"], attachments=photo, thread_id="t")
        assert send(db, later, "And this.", invoice)
    assert bench.wait(later)["answer"] == "Yes."
    assert model.requests[-1].files == [big, webp(), pdf(2)]
    assert "is shown above" in model.requests[-1].text
    assert model.requests[-1].last.text.endswith(
        f'And this.\n\n[Attachment {invoice} ("Invoice", application/pdf)]'
    )

    assert stored(db, "runs") == [([run, later],), ([later],), ([run],)]
    shown = "SELECT attachments FROM harness.messages WHERE attachments <> '{}' ORDER BY id"
    assert db.column(shown) == [[photo], [invoice + 1], [photo], [invoice]]
    for table in "run", "call", "message", "event":
        assert db.value(f"SELECT max(length(t::text)) FROM harness.{table} t") < 5000


def test_an_older_gemini_gets_a_results_files_after_it(bench):
    define_album(bench.db, png())
    model = bench.model([Call("photo", {"n": 1}), "Seen."], "gemini", model="gemini-2.5-flash")
    assert bench.answer(tools=["photo"]) == "Seen."
    assert [message.role for message in model.requests[-1].messages if message.files] == ["user"]


def test_files_come_from_http_and_mcp_tools(db, stub, books):
    replies = [
        HttpReply(jpeg(), 200, {"Content-Type": "image/jpeg;charset=ISO-8859-1"}),
        HttpReply(
            pdf(),
            200,
            {
                "Content-Type": "application/octet-stream",
                "Content-Disposition": 'attachment; filename="a;b.pdf"',
            },
        ),
        HttpReply(b"%PDF-1.4 begins a PDF.", 200, {"Content-Type": "text/plain"}),
        HttpReply(png(padding=2048), 200, {"Content-Type": "image/png"}),
    ]
    books.define_server(db, "api")
    books.route("GET", "/{n}", lambda request: replies[int(request.params["n"])])
    define(db, "tool", "get", server="api", path="/{n}", method="GET", risk="low")

    mock = Mock(HANDSHAKE)
    create_server(db, mock.url)
    blocks = [
        {"type": "image", "mimeType": "image/png", "data": base64.encodebytes(png()).decode()},
        {
            "type": "resource",
            "resource": {"uri": "file:///a.pdf", "blob": base64.b64encode(pdf(2)).decode()},
        },
        {"type": "audio", "mimeType": "audio/wav", "data": "UklGRiQAAABXQVZFZm10IA=="},
    ]
    mock.add("shot", lambda _: {"content": blocks})
    define(db, "tool", "shot", server="srv", description="A tool.", risk="low")

    db.cluster.configure({"harness.max_attachment_size": "2kB"})
    calls = [*(Call("get", {"n": str(n)}) for n in range(len(replies))), Call("shot")]
    model = stub.define_model(db, "agent", [calls, "Done."], "anthropic")
    define_agent(db)
    run = by_workers(db)
    mock.close()

    results = model.requests[-1].results
    assert [result.files for result in results] == [[jpeg()], [pdf()], [], [], [png(), pdf(2)]]
    ids = {content: id for id, content in stored(db, "id, content")}
    assert [result for (result,) in actions(db, run, "result")] == [
        {"media_type": "image/jpeg", "attachment": ids[jpeg()]},
        {"media_type": "application/pdf", "name": "a;b.pdf", "attachment": ids[pdf()]},
        "%PDF-1.4 begins a PDF.",
        {"media_type": "image/png", "omitted": True, "reason": "The file is larger than 2 kB."},
        [
            {"type": "image", "mimeType": "image/png", "attachment": ids[png()]},
            {"type": "resource", "resource": {"uri": "file:///a.pdf", "attachment": ids[pdf(2)]}},
            {"type": "audio", "mimeType": "audio/wav", "omitted": True},
        ],
    ]


def test_a_file_that_the_api_cannot_take_is_refused_at_once(bench):
    db = bench.db
    hold = Hold()
    bench.model(hold, "anthropic", name="claude")
    bench.model([], "anthropic", name="bedrock", server={"platform": "bedrock"})
    bench.model([], "gemini", name="gemini")
    bench.model([], "openai_chat", name="gpt")
    for model, files, limit in [
        ("gemini", [gif()], "no files of type image/gif"),
        ("gpt", [heic()], "no files of type image/heic"),
        ("bedrock", [png(padding=3_800_000)], "images of at most 3662 kB"),
        ("claude", [jpeg(8001, 10)], "at most 8000 pixels a side"),
        ("claude", [jpeg(2001, n) for n in range(1, 22)], "at most 20 files if"),
        ("claude", [pdf(601, compressed=True)], "at most 600 pages"),
        ("gemini", [png(n, padding=3_800_000) for n in range(1, 5)], "kB of files in a request"),
    ]:
        with refused("0A000", limit):
            bench.start(model, attachments=[attach(db, file) for file in files])
    with refused("42704", "attachment 999 does not exist"):
        bench.start("gpt", attachments=[999])
    with refused("22023", "attachments"):
        bench.start("gpt", attachments=["photo.png"])
    with refused("22023", "does not apply to call_tool"):
        db.execute("""SELECT harness.call_tool('ping', contract => '{"attachments": [1]}')""")
    assert db.rows("SELECT FROM harness.runs") == []

    run = bench.start("claude", attachments=[attach(db, pdf(100))])
    with refused("0A000", "at most 600 pages"):
        send(db, run, "More.", attach(db, pdf(501)))
    with refused("22004"):
        send(db, run, "More.", None)
    hold.release()
    assert ending(bench.wait(run)) == ("completed", None)

    over = bench.run("gpt", attachments=[attach(db, pdf(3))], budget={"max_tokens": 20000})
    assert ending(over) == ("failed", "budget_exhausted")
    assert len(bench.stub.requests) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        Error(400, "unknown variant `image_url`, expected `text`"),
        Error(400, "messages[1].content must be a string"),
        Error(500, "image input is not supported"),
    ],
    ids=["named", "unnamed", "as an outage"],
)
def test_a_model_without_vision(bench, refusal):
    db = bench.db
    define_album(db, png())

    def respond(request):
        if not request.files:
            return Call("photo", {"n": 1}) if request.turn == 0 else "Done."
        bench.stub.issued.clear()  # the result is to come back with a note
        model.accepts_unknown_turns = True
        return refusal

    model = bench.model(respond)
    assert bench.answer(tools=["photo"]) == "Done."
    assert "cannot be shown to you" in model.requests[-1].results[0].text
    assert [call["reason_code"] for call in bench.model_calls()] == [
        None,
        "attachment_refused",
        None,
    ]

    # To answer without the user's own photo would be wrong, but the thread can go on.
    run = bench.run(attachments=[attach(db, jpeg())], thread_id="t")
    code = "attachment_refused" if "image" in refusal.message else "invalid_request"
    assert ending(run) == ("failed", code) and refusal.message in run["reason"]
    assert len(model.requests) == 4
    model.respond = lambda request: refusal if request.files else "No photo."
    assert bench.answer(thread_id="t") == "No photo."


def test_a_fallback_is_shown_only_what_its_api_takes(bench):
    db = bench.db
    define_album(db, gif(), *(png(n, padding=5_000_000) for n in (1, 2, 3)))
    calls = [Call("photo", {"n": n}) for n in (1, 2, 3, 4)]
    second = bench.model([calls, "Done."], "gemini", name="second")
    bench.model(Error(401), fallback="second")

    assert bench.answer(tools=["photo"]) == "Done."
    results = second.requests[-1].results
    assert [len(result.files) for result in results] == [0, 0, 1, 1]
    assert "no files of type image/gif" in results[0].text
    assert "kB of files in a request" in results[1].text

    run = bench.run(attachments=[attach(db, gif())])
    assert ending(run) == ("failed", "attachment_refused") and "image/gif" in run["reason"]
    assert len(second.requests) == 2


def test_the_planner_steps_children_and_the_judge_see_them(db, stub):
    define_album(db, jpeg(), gif())
    helper = stub.define_model(db, "helper", ["A cat."])
    define(db, "agent", "helper", model="helper")
    define(db, "tool", "ask", agent="helper", description="Asks.", risk="low")
    judge = stub.define_model(db, "judge", ['{"reason": "So it is.", "verdict": "pass"}'])
    plan = json.dumps({"steps": [{"id": "1", "step": "Look."}]})
    looks = [Call("photo", {"n": 2}), Call("ask", {"goal": "What is it?"})]
    actor = stub.define_model(db, "agent", in_order(plan, looks, "A cat."))
    define_agent(db, judge="judge")

    context = [{"tool": "photo", "args": {"n": 1}}]
    photo = attach(db, png())
    run = by_workers(
        db,
        attachments=[photo],
        plan="auto",
        context=context,
        success_criteria=["It names the animal"],
    )
    assert ending(run) == ("completed", None), run["reason"]
    opening = [png(), jpeg()]
    assert [request.files for request in actor.requests] == [opening, opening, [*opening, gif()]]
    assert helper.requests[0].files == [png()]
    assert judge.requests[0].files == [*opening, gif()]


def test_a_file_sent_to_a_plan_stays_with_the_work_and_is_reported(db, stub):
    plan = {"steps": [{"id": "2", "step": "Look again."}], "undo": []}
    hold = Hold()
    model = stub.define_model(
        db,
        "agent",
        lambda request: (
            hold
            if not request.files
            else json.dumps(plan)
            if "Revise the plan" in request.text
            else "Seen."
        ),
    )
    define_agent(db)
    run = start(db, plan=[{"id": "1", "step": "Look."}])
    stub.wait_for_held()
    photo = attach(db, png(), name="<b>.png")
    assert send(db, run, "Here it is.", photo)
    hold.release()
    assert wait(db, run)["answer"] == "Seen."
    assert not send(db, run, "Too late.", attach(db, gif()))
    told = "SELECT data FROM harness.events WHERE type = 'run.message'"
    assert db.column(told) == [{"message": "Here it is.", "attachments": [photo]}]

    plan["steps"][0]["id"] = "3"
    later = by_workers(db, goal="Once more.", continues=run)
    assert later["answer"] == "Seen."
    assert [request.files for request in model.requests[1:]] == [[png()]] * 4
    assert stored(db, "runs") == [([run, later["id"]],), ([],)]

    def report(form):
        return db.value("SELECT harness.report(%s, %s)", (run, form))

    assert json.loads(report("json"))["attachments"][0]["name"] == "<b>.png"
    assert "<b>.png" in report("markdown")
    assert "&#60;b&#62;.png" in report("html") and "<b>.png" not in report("html")


def test_a_summary_keeps_the_goals_files_and_those_not_yet_seen(bench):
    define_album(bench.db, jpeg(), gif())
    overflow = Error(400, "Too long.", "context_length_exceeded")
    replies = [Call("photo", {"n": 1}), Call("photo", {"n": 2}), overflow, "A summary.", "Done."]
    model = bench.model(in_order(*replies))
    assert bench.answer(tools=["photo"], attachments=[attach(bench.db, png())]) == "Done."
    assert [request.files for request in model.requests[-2:]] == [[], [png(), gif()]]


def test_a_tools_file_that_does_not_fit_costs_only_itself(bench):
    define_album(bench.db, pdf(130), pdf(100))
    overflow = Error(400, "Too long.", "context_length_exceeded")
    replies = [Call("photo", {"n": 1}), Call("photo", {"n": 2}), overflow, "A summary.", overflow]
    model = bench.model(in_order(*replies, "Done."))
    assert bench.answer(tools=["photo"]) == "Done."
    assert "There is no room for it" in model.requests[1].last.text
    assert [len(request.files) for request in model.requests] == [0, 0, 1, 0, 1, 0]


def test_a_thread_keeps_a_pdf_that_is_likely_to_fit(bench):
    model = bench.model(lambda request: "Yes.", context_tokens=200_000)
    bench.answer(thread_id="t")
    bench.answer(thread_id="t", attachments=[attach(bench.db, pdf(30))])
    bench.answer(thread_id="t")
    bench.answer(thread_id="t")
    assert [len(request.files) for request in model.requests] == [0, 1, 1, 1]


def test_programs_get_the_bytes_and_a_guard_can_withhold_them(db, stub, books):
    define_album(db, png())
    as_text = "\\x" + png().hex()
    called = db.value("""SELECT harness.call_tool('photo', '{"n": 1}')""")
    assert called["result"]["content"] == as_text

    db.execute("""
        CREATE FUNCTION discard() RETURNS album LANGUAGE sql AS 'DELETE FROM album RETURNING *';
        CREATE FUNCTION put_back(content bytea) RETURNS void
            LANGUAGE sql AS 'INSERT INTO album (content) VALUES ($1)'""")
    define(
        db,
        "tool",
        "put_back",
        function="put_back",
        risk="low",
        bind=json.dumps({"content": "result.content"}),
    )
    define(db, "tool", "discard", function="discard", risk="low", compensate="put_back")
    define_agent(db, replies=[call("discard")], tools=["discard"])
    assert by_drive(db)["status"] == "failed"
    assert db.rows("SELECT n, content FROM album") == [(2, png())]
    assert stored(db) == []

    books.define_server(db, "api")
    books.route("GET", "/a", lambda _: HttpReply(png(), 200, {"Content-Type": "image/png"}))
    define(db, "tool", "get", server="api", path="/a", method="GET", risk="low")
    db.execute("CREATE FUNCTION never() RETURNS bool RETURN false")
    define(db, "guard", "never", function="never", tools=["get"], stage="after")
    model = stub.define_model(db, "looker", [Call("get"), "Done."])
    define_agent(db, "looker", tools=["get"])
    assert by_workers(db, "looker")["answer"] == "Done."
    assert "withheld" in model.requests[-1].text and model.requests[-1].files == []


def test_a_model_that_is_a_function_gets_data_urls(db):
    db.execute("""
        CREATE FUNCTION echo(request jsonb) RETURNS jsonb RETURN
            jsonb_build_object('content', request #>> '{messages,-1,content,0,image_url,url}')""")
    define(db, "model", "agent", function="echo")
    define_agent(db)
    url = "data:image/png;base64," + base64.b64encode(png()).decode()
    assert by_drive(db, attachments=[attach(db, png())])["answer"] == url


def test_many_runs_with_large_files(bench):
    large = png(padding=6_000_000)
    model = bench.model(lambda request: str(request.files == [large]))
    photo = attach(bench.db, large)
    with bench.db.transaction():
        for _ in range(9):
            bench.start(attachments=[photo])
    assert wait_for_all(bench.db) == {"completed": 9}
    assert set(bench.db.column("SELECT answer FROM harness.runs")) == {"True"}
    assert len(model.requests) == 9


def test_writing_tools_return_files_side_by_side(db):
    db.execute("CREATE TABLE scans (run_id bigint)")
    body = f"""INSERT INTO scans VALUES ((harness.current_run()).id);
               RETURN ARRAY['\\x{png().hex()}',
                            '\\x{gif().hex()}' || int8send((harness.current_run()).id)];"""
    define_tool(db, "scan()", body, "bytea[]")
    define_agent(db, replies=[call("scan"), "Done."])
    runs = start_many(db, 40)
    assert wait_for_all(db) == {"completed": 40}
    assert db.column("SELECT run_id FROM scans ORDER BY 1") == runs
    uses = (
        "SELECT media_type, sum(cardinality(runs)) FROM harness.attachments GROUP BY 1 ORDER BY 1"
    )
    assert db.rows(uses) == [("image/gif", 40), ("image/png", 40)]


def test_rights(db):
    define_agent(db, replies=["Done."])
    app, other = db.create_role("app", "run"), db.create_role("other", "run")
    approver, monitor = db.create_role("clerk", "approve"), db.create_role("watcher", "monitor")
    plain, acmes = attach(app, png()), attach(app, png(), tenant="acme")
    assert attach(other, png()) not in (plain, acmes)
    assert ending(by_drive(app, attachments=[plain, acmes], tenant_id="acme")) == (
        "completed",
        None,
    )

    assert stored(app) == [(plain,), (acmes,)]
    assert (len(stored(other)), len(stored(approver)), len(stored(monitor))) == (1, 0, 3)
    for role in other, approver:
        assert role.rows("SELECT FROM harness.attachment_use") == []
    with refused("42501"):
        attach(monitor, png())
    with refused("42704"):
        start(other, attachments=[plain])
    with refused("42704"):
        start(app, attachments=[acmes], tenant_id="zeta")

    db.cluster.configure(TENANTS)
    app = db.connect_as("app")
    app.execute("SET app.tenant = 'zeta'")
    zetas = attach(app, png())
    assert stored(app, "id, tenant_id") == [(zetas, "zeta")]
    with app.transaction():
        run = start(app, attachments=[zetas], start_at="2999-01-01T00:00Z")
    for foreign in plain, acmes:
        with refused("42704"):
            start(app, attachments=[foreign])
        with refused("42704"):
            send(app, run, "Look.", foreign)
    with refused("42501"):
        attach(app, png(), tenant="acme")
    app.execute("SET app.tenant = 'acme'")
    assert stored(app) == [(plain,), (acmes,)]


def test_retention_and_erasure_remove_them(db):
    define_album(db, gif())
    define_agent(db, replies=[call("photo", n=1), "Done."])
    shared, own, unused = (attach(db, png(n)) for n in (1, 2, 3))
    attach(db, png(4), tenant="acme")
    by_drive(db, attachments=[shared, own], tenant_id="acme")
    by_drive(db, attachments=[shared], tenant_id="zeta")
    start(db, attachments=[shared], start_at="2999-01-01T00:00Z")

    assert db.value("SELECT harness.erase_tenant('acme')") == 1
    assert stored(db, "content, tenant_id") == [(png(1), None), (png(3), None), (gif(), "zeta")]

    # To attach a file again makes it new.
    db.execute("UPDATE harness.attachment SET attached_at = now() - interval '2 days'")
    assert attach(db, png(3)) == unused
    db.execute("SELECT harness.prune('1 day')")
    assert len(stored(db)) == 3

    # A file that is being given to a run is spared, and not waited for.
    with (starter := db.connect_as()).transaction():
        start(starter, attachments=[unused], start_at="2999-01-01T00:00Z")
        assert db.value("SELECT harness.prune('0')") == 1
    assert stored(db) == [(shared,), (unused,)]
    assert db.value("SELECT count(*) FROM harness.attachment_use") == 2
