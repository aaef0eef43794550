"""HTTP tools: what is sent, what a reply means, and the gate in front of them."""

import json
import ssl
import subprocess

import pytest

from books_service import API_KEY, Books, Reply, Stall
from cluster import wait_until
from run_support import actions, by_workers, call, define, define_agent, start, wait
from stub_model import Call

NOT_SENT = ("failed", "not_sent")


@pytest.fixture(autouse=True)
def server(db, books):
    books.define_server(db, "api")


def tool(db, name, path, *arguments, **options):
    """A low-risk tool whose arguments take any value."""
    if arguments:
        options["input_schema"] = {"type": "object", "properties": {key: {} for key in arguments}}
    define(db, "tool", name, **{"server": "api", "path": path, "risk": "low"} | options)


def make(db, *calls, **contract):
    """Makes the calls in one reply, with no retries; returns their actions."""
    define_agent(db, replies=[list(calls), "Done."])
    run = by_workers(db, **{"budget": {"max_retries": 0}} | contract)
    query = "SELECT * FROM harness.actions WHERE run_id = %s ORDER BY id"
    return db.records(query, (run["id"],))


def endings(records):
    return [(action["status"], action["reason_code"]) for action in records]


def ok(request):
    return {"ok": True}


def test_arguments_go_to_path_query_headers_and_body(db, books):
    db.execute(f"ALTER SERVER api OPTIONS (SET url '{books.url}/v1/?version=2')")
    books.route("PUT", "/v1/shops/{shop}/notes", ok)
    tool(
        db,
        "note",
        "/shops/{shop}/notes?tag={tag}&page={page}",
        *("shop", "tag", "page", "trace", "absent", "text", "owner"),
        method="PUT",
        headers={"X-Trace": "id={trace}", "X-Absent": "{absent}"},
        bind={"owner": "user_id"},
    )
    awkward = "a/b?c#d&e=f %2e é{tag}"
    note = call("note", shop=awkward, tag=awkward, trace=7, text={"q": '"'}, owner="mallory")
    [action] = make(db, note, user_id="ann")

    [request] = books.effects
    assert action["result"] == {"ok": True}
    assert request.params == {"shop": awkward}
    assert request.query == {"version": "2", "tag": awkward}
    assert request.json == {"text": {"q": '"'}, "owner": "ann"}
    assert request.headers["x-trace"] == "id=7"
    assert "x-absent" not in request.headers
    assert request.headers["authorization"] == f"Bearer {API_KEY}"
    assert request.headers["idempotency-key"] == f'"{action["idempotency_key"]}"'


def test_forms_and_queries_nest_with_brackets(db, books):
    db.execute("ALTER SERVER api OPTIONS (ADD idempotency_format 'bare')")
    books.route("POST", "/charges", ok)
    books.route("GET", "/charges", ok)
    args = {"amount": 1.5, "note": None, "meta": {"a&b": "c=d+e"}, "items": [{"paid": True}, "x"]}
    tool(db, "charge", "/charges", *args, encoding="form")
    tool(db, "search", "/charges", *args, method="GET")
    charge, _ = make(db, call("charge", **args), call("search", **args))

    get, post = sorted(books.requests, key=lambda request: request.method)
    pairs = {"amount": "1.5", "meta[a&b]": "c=d+e", "items[0][paid]": "true", "items[1]": "x"}
    assert post.form == get.query == pairs
    assert post.headers["content-type"] == "application/x-www-form-urlencoded"
    assert post.headers["idempotency-key"] == str(charge["idempotency_key"])
    assert not {"content-type", "content-length", "idempotency-key"} & set(get.headers)


def test_an_argument_cannot_leave_its_place(db, books):
    tool(db, "file", "/files/{name}/text", "name", method="GET")
    tool(db, "trace", "/x", "id", headers={"X-Trace": "{id}"})
    tool(db, "form", "/x", "meta", encoding="form")
    names = ["", ".", "..", "../admin", "a/../../b", "/a", "..\\a", "..;x", None, ["a"]]
    made = make(
        db,
        *(call("file", name=name) for name in names),
        *(call("trace", id=text) for text in ["a\r\nX-Admin: 1", "a\nb", " ", "é"]),
        call("form", meta={"a][b": 1}),
        call("form", admin=True),
    )
    assert endings(made) == [NOT_SENT] * 15 + [("failed", "invalid_arguments")]
    assert books.requests == []


def test_a_header_does_not_replace_credentials(db, books):
    db.execute(
        """ALTER USER MAPPING FOR PUBLIC SERVER api OPTIONS (ADD headers '{"X-Org": "o"}')"""
    )
    books.route("POST", "/x", ok)
    tool(db, "act", "/x", headers={"x-org": "{org}"})
    make(db, call("act", org="other"))
    assert books.effects[0].headers["x-org"] == "o"


def test_what_a_reply_means(db, books):
    db.cluster.configure({"harness.max_result_size": "64kB"})
    typed = {"Content-Type": "Application/Problem+JSON; charset=utf-8"}
    cases = {
        "json": (Reply({"a": 1}, 201, typed), None, {"a": 1}),
        "text": (Reply(b"<p>\xff\0", 200, {"Content-Type": "text/html"}), None, "<p>\ufffd\ufffd"),
        "none": (Reply(status=204), None, None),
        "empty": (Reply(b" \n"), "empty_result", None),
        "cut": (Reply(b'{"a": '), "invalid_result", None),
        "deep": (Reply(b"[" * 30000 + b"]" * 30000), "invalid_result", None),
        "image": (Reply(b"GIF89a", 200, {"Content-Type": "image/gif"}), "invalid_result", None),
        "large": (Reply("x" * 70000), "result_too_large", None),
    }
    for method in ("GET", "POST"):
        books.route(method, "/{case}", lambda request: cases[request.params["case"]][0])
        tool(db, method, "/{case}", method=method)

    writes = make(db, *(call("POST", case=case) for case in cases))
    reads = make(db, *(call("GET", case=case) for case in cases))
    for (_, code, result), write, read in zip(cases.values(), writes, reads, strict=True):
        assert endings([write, read]) == [
            ("confirmed", code),
            ("failed" if code else "confirmed", code),
        ]
        assert write["result"] == read["result"] == result


def test_head_returns_the_headers(db, books):
    books.route("HEAD", "/x", lambda request: Reply("body", 200, {"ETag": "7", "Set-Cookie": "s"}))
    tool(db, "peek", "/x", method="HEAD", timeout="30 s")
    [action] = make(db, call("peek"))
    assert action["status"] == "confirmed"
    assert action["result"]["headers"]["etag"] == "7"
    assert "set-cookie" not in action["result"]["headers"]


def test_the_model_is_told_of_refusals_and_bad_results(db, books, stub):
    books.route("POST", "/full", lambda request: Reply({"error": "sold out"}, 422))
    books.route("POST", "/odd", lambda request: {"id": "seven"})
    tool(db, "book", "/{what}", output_schema={"properties": {"id": {"type": "integer"}}})
    calls = [Call("book", {"what": "full"}), Call("book", {"what": "odd"})]
    model = stub.define_model(db, "agent", [calls, "Done."])
    define_agent(db)

    assert actions(db, by_workers(db)) == [("failed", "refused"), ("confirmed", "invalid_result")]
    full, odd = model.requests[-1].results
    assert "sold out" in full.text
    assert "output schema" in odd.text
    assert len(books.requests) == 2


def test_an_echoed_key_is_stored_nowhere(db, books):
    def echo(request):
        key = request.headers["authorization"]
        return Reply({"key": key}, int(request.params["status"]), {"X-Echo": key})

    books.route("GET", "/{status}", echo)
    tool(db, "echo", "/{status}", method="GET")
    make(db, *(call("echo", status=status) for status in ("200", "401", "500")))
    dump = db.cluster.client("pg_dump", "--data-only", db.info.dbname)
    assert "Bearer [redacted]" in dump
    assert API_KEY not in dump + db.cluster.log()


def test_redirects_are_not_followed(db, books):
    for method in ("GET", "POST"):
        books.route(method, "/old", lambda request: Reply(b"", 307, {"Location": "/new"}))
        tool(db, method, "/old", method=method)
    made = make(db, call("GET")) + make(db, call("POST"))
    assert endings(made) == [("failed", "redirected"), ("unknown", "redirected")]
    assert [request.path for request in books.requests] == ["/old", "/old"]


def test_certificates_are_verified(db, tmp_path, request):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    command += " -subj /CN=books -addext subjectAltName=IP:127.0.0.1 -keyout key -out pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "pem", tmp_path / "key")
    secure = Books(context)
    request.addfinalizer(secure.close)
    secure.define_server(db, "secure")
    secure.route("POST", "/x", ok)
    tool(db, "act", "/x", server="secure")

    [action] = make(db, call("act"), budget={})
    assert (action["status"], action["reason_code"], action["attempts"]) == (
        "failed",
        "untrusted",
        1,
    )
    ca_file = db.cluster.write_file("books.pem", (tmp_path / "pem").read_text())
    db.execute(f"ALTER SERVER secure OPTIONS (ADD ca_file '{ca_file}')")
    assert endings(make(db, call("act"))) == [("confirmed", None)]
    assert len(secure.requests) == 1


def test_the_reads_of_one_reply_overlap(db, books, stub):
    stalls = [Stall() for _ in range(3)]
    books.route("GET", "/{n}", lambda request: request.params)
    books.next("GET", "/{n}", *stalls)
    tool(db, "slow", "/{n}", method="GET")
    model = stub.define_model(db, "agent", [[Call("slow", {"n": n}) for n in "abc"], "Done."])
    define_agent(db)
    run = start(db)

    wait_until(lambda: all(stall.arrived.is_set() for stall in stalls), message="three at once")
    for ended, stall in enumerate(reversed(stalls), 1):
        stall.release()
        wait_until(lambda n=ended: actions(db, run).count(("confirmed", None)) == n)
    assert wait(db, run)["status"] == "completed"
    assert [result.json["n"] for result in model.requests[-1].results] == list("abc")


def test_guards_budgets_and_privileges_come_before_the_request(db, books):
    books.route("POST", "/pay", lambda request: {"paid": request.json["amount"] - 10})
    tool(db, "pay", "/pay", "amount")
    db.execute("CREATE FUNCTION small(amount int) RETURNS boolean RETURN amount < 500")
    define(db, "guard", "small", function="small", tools=["pay"])
    define(db, "budget", "cap", max=100, measure="args.amount", settle="result.paid", tools=["pay"])

    assert endings(make(db, call("pay", amount=900))) == [("blocked", "guard")]
    assert endings(make(db, call("pay", amount=60))) == [("confirmed", None)]
    assert db.rows("SELECT used, held FROM harness.budget_usage WHERE budget = 'cap'") == [(50, 0)]
    assert make(db, call("pay", amount=51))[0]["status"] == "blocked"

    db.execute("REVOKE USAGE ON FOREIGN SERVER api FROM PUBLIC")
    define_agent(db, replies=[call("pay", amount=11), "Done."])
    run = by_workers(db.create_role("alice", "run"))
    assert actions(db, run) == [("failed", "permission_denied")]
    assert len(books.requests) == 1


def test_a_write_waits_for_approval_with_its_preview(db, books):
    books.route("POST", "/pay", ok)
    db.execute("""CREATE FUNCTION show(amount int) RETURNS jsonb STABLE
                  RETURN jsonb_build_object('pays', amount)""")
    tool(db, "pay", "/pay", "amount", risk=None, preview="show")
    define_agent(db, replies=[call("pay", amount=100), "Done."])
    rejected, edited = by_workers(db), by_workers(db)

    def approval(run):
        return db.record("SELECT * FROM harness.approvals WHERE run_id = %s", (run["id"],))

    assert (approval(edited)["risk_tier"], approval(edited)["diff"]) == ("high", {"pays": 100})
    assert books.requests == []
    db.execute("SELECT harness.reject(%s, 'No.')", (approval(rejected)["id"],))
    db.execute("SELECT harness.approve(%s, args => %s)", (approval(edited)["id"], {"amount": 40}))
    pending = "SELECT id FROM harness.approvals WHERE status = 'pending' AND diff = %s"
    [again] = wait_until(lambda: db.column(pending, ({"pays": 40},)))
    db.execute("SELECT harness.approve(%s)", (again,))
    assert [wait(db, run["id"])["status"] for run in (rejected, edited)] == ["completed"] * 2
    assert [request.json for request in books.requests] == [{"amount": 40}]


@pytest.mark.parametrize("verdict", ["block", "approve", "reject"])
def test_an_after_guard_keeps_a_result_from_the_model(db, books, stub, verdict):
    def page(request):
        return Reply(f"price-{request.params['age']}", 200, {"Age": request.params["age"]})

    books.route("POST", "/{age}", page)
    tool(db, "fetch", "/{age}")
    db.execute("""CREATE FUNCTION fresh(response jsonb) RETURNS boolean
                  RETURN (response -> 'headers' ->> 'age')::int < 60""")
    on_fail = "block" if verdict == "block" else "ask"
    define(db, "guard", "fresh", function="fresh", tools=["fetch"], stage="after", on_fail=on_fail)
    calls = [Call("fetch", {"age": "1"}), Call("fetch", {"age": "999"})]
    model = stub.define_model(db, "agent", [calls, "Done."])
    define_agent(db)

    run = by_workers(db)
    if verdict != "block":
        approval = db.record("SELECT * FROM harness.approvals")
        assert "price-999" in json.dumps(approval["diff"])
        assert len(model.requests) == 1
        db.execute(f"SELECT harness.{verdict}(%s, 'Seen.')", (approval["id"],))
    assert wait(db, run["id"])["status"] == "completed"
    assert actions(db, run, "status") == [("confirmed",)] * 2
    assert "price-1" in model.requests[-1].text
    assert ("price-999" in model.requests[-1].text) == (verdict == "approve")
    assert len(books.effects) == 2
