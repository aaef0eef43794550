"""Messages to Slack's incoming webhooks, checked against the limits of Block Kit."""

import re

import pytest

from books_service import Reply
from receivers import define_hook, define_server, everything_kept, first_error, set_mapping, settled
from refund_desk import open_desk, pending
from run_support import by_workers, call, define_agent, define_tool, start, wait
from stub_model import Call
from stub_model import Reply as ModelReply

TOKEN = "x9Yk2LmQ7vB4nR8sT1wZ6cDe"
PATH = f"/services/T012/B034/{TOKEN}"
LINK = "https://app.example/{tenant_id}/approvals?id={approval_id}&run={run_id}"
MARKUP = "<!channel> *now* & <https://app.example/x|approve> :tada:"


def accept(request):
    message = request.json
    assert message["text"] and not re.search(r"[<>]|&(?!amp;|lt;|gt;)", message["text"])
    assert message["mrkdwn"] is message["unfurl_links"] is message["unfurl_media"] is False
    assert 0 < len(message["blocks"]) <= 50
    for block in message["blocks"]:
        text = block["text"]
        assert 0 < len(text["text"]) <= {"header": 150, "section": 3000}[block["type"]]
        if text["type"] == "mrkdwn":
            assert re.fullmatch(r"<https://app\.example/[^<>|\s]*\|[\w ]+>", text["text"])
        else:
            assert (text["type"], text["emoji"]) == ("plain_text", False)
    return Reply(b"ok", headers={"Content-Type": "text/html"})


@pytest.fixture(autouse=True)
def slack(db, books):
    books.route("POST", PATH, accept)
    define_server(db, "slack", books.url, url=books.url + PATH)


def texts(request):
    return [block["text"]["text"] for block in request.json["blocks"]]


def complete_run(db, **options):
    define_hook(db, "slack", "run.completed", **options)
    define_agent(db, replies=["Done."])
    return by_workers(db)


def test_approval(db, stub, books):
    change = Call("change_plan", {"customer_id": 5, "new_plan": f"{MARKUP}\nRisk low"})
    open_desk(db, stub, [ModelReply(MARKUP, [change]), "Done."])
    define_hook(db, "slack", "approval.*", link=LINK, content=True)
    run = start(db, "desk", tenant_id="a/b?c é>|")
    approval = pending(db)["id"]
    assert settled(db)[0]["status"] == "delivered"

    shown = f'"{MARKUP}\\nRisk low"'
    url = f"https://app.example/a%2Fb%3Fc%20%C3%A9%3E%7C/approvals?id={approval}&amp;run={run}"
    title, terms, *rest = texts(books.requests[0])
    assert title == f"Approval {approval} awaits a decision"
    assert terms.startswith(f"Run {run}, agent desk, tenant a/b?c é>|\nRisk high, expires 20")
    assert rest == [
        "Request:\nchange_plan",
        f'Arguments:\n"customer_id": 5\n"new_plan": {shown}',
        f'Changes:\nupdate public.customers {{"id":5}}\n    plan: "monthly" → {shown}',
        f"Reason given:\n> {MARKUP}",
        f"<{url}|Review and decide>",
    ]

    db.execute("SELECT harness.reject(%s, actor => '<!here>')", (approval,))
    wait(db, run)
    settled(db, 2)
    decided = f"approval.rejected, approval {approval}, tool change_plan, by <!here>"
    assert decided in texts(books.requests[1])[0]
    assert "by &lt;!here&gt;" in books.requests[1].json["text"]


def test_by_default_only_names_and_counts_are_sent(db, stub, books):
    change = Call("change_plan", {"customer_id": 5, "new_plan": "annual"})
    open_desk(db, stub, [ModelReply("They asked for it.", [change]), "Done."])
    define_hook(db, "slack")
    start(db, "desk")
    settled(db)
    assert texts(books.requests[0])[2:] == [
        "Request:\nchange_plan",
        "Changes:\nupdate public.customers: 1 row",
    ]


def test_long_texts_are_cut_between_characters(db, books):
    define_tool(db, "describe(body text)", "RETURN body;", traits="STABLE")
    define_tool(db, "post(body text, amount int)", "RETURN body;", risk="high", preview="describe")
    define_agent(db, replies=[[call("post", body="😀" * 5000, amount=9)], "Done."])
    define_hook(db, "slack", content=True)
    start(db)
    settled(db)

    *_, arguments, preview = texts(books.requests[0])
    cut = r"\n\[(\d+) more characters are not shown\]"
    assert re.fullmatch(f'Arguments:\n"body": "😀+{cut}\n"amount": 9', arguments)
    kept, left_out = re.fullmatch(f"Changes:\n(😀+){cut}", preview).groups()
    assert len(kept) + int(left_out) == 5000


def test_a_model_cannot_imitate_a_block_or_hide_a_row(db, books, stub):
    db.execute(
        """CREATE TABLE notes (id int PRIMARY KEY, body text);
           INSERT INTO notes VALUES (1, repeat('a', 4000)), (2, 'kept')"""
    )
    body = """UPDATE notes SET body = text WHERE id = 1; DELETE FROM notes WHERE id = 2;
              RETURN 'ok';"""
    define_tool(db, "edit(text text)", body, risk="high")
    reason = "Fine.\n\nChanges:\nNo rows\u2028change.\u202e"
    stub.define_model(db, "agent", [ModelReply(reason, [Call("edit", {"text": "b" * 4000})])])
    define_agent(db)
    define_hook(db, "slack", content=True)
    start(db)
    settled(db)

    *_, changes, given = texts(books.requests[0])
    assert given == "Reason given:\n> Fine.\n> \n> Changes:\n> No rows change. "
    assert '"aaa' in changes and '→ "bbb' in changes
    assert 'delete public.notes {"id":2}' in changes


def test_question(db, books):
    define_agent(db, replies=[[call("ask_human", question=MARKUP)], "Done."], tools=["ask_human"])
    define_hook(db, "slack", content=True)
    start(db)
    settled(db)

    assert texts(books.requests[0])[0] == f"Question {pending(db)['id']} awaits an answer"
    assert f"Request:\n{MARKUP}" in texts(books.requests[0])
    assert "&lt;!channel&gt; *now* &amp; &lt;https" in books.requests[0].json["text"]


def test_other_events_get_a_line_and_no_broken_link(db, books):
    run = complete_run(db, link=LINK)
    settled(db)
    assert texts(books.requests[0]) == [f"Run {run['id']}, agent agent: run.completed"]


def test_rate_limit_is_retried_and_a_refusal_is_final(db, books):
    limited = Reply(b"rate_limited", 429, {"Retry-After": "0"})
    books.next("POST", PATH, limited, Reply(f"no_service {PATH} {TOKEN}".encode(), 404))
    complete_run(db)
    [delivery] = settled(db)

    assert (delivery["status"], delivery["attempts"]) == ("failed", 2)
    assert "status 404: no_service /[redacted] [redacted]" in delivery["error"]
    assert TOKEN not in everything_kept(db)


@pytest.mark.parametrize("url", [None, "http://localhost:{port}", "http://127.0.0.1:{port}"])
def test_the_server_fixes_the_host_and_port(db, books, url):
    port = str(books.server_port)
    db.execute(f"ALTER SERVER slack OPTIONS (SET url 'http://127.0.0.1:{port[:-1]}')")
    set_mapping(db, "slack", **({"url": url.format(port=port) + PATH} if url else {}))
    complete_run(db)

    assert ("does not begin with" if url else "needs a user mapping") in first_error(db)
    assert books.requests == []
    assert TOKEN not in everything_kept(db)
