"""Keys that sign or get a token, and keys by tenant."""

import base64
import json

import pytest

import mcp_client
import mcp_mock
from books_service import Reply, Stall
from cluster import wait_until
from endpoint_support import (
    define,
    ended,
    everything_stored,
    failure,
    run_once,
    set_mapping,
    start,
)
from run_support import actions, by_workers, call, define_agent, start_many, wait_for_all
from stub_model import Error, literal
from token_issuer import Issuer, aws_signer, make_private_key, verified_jwt

SECRET = "Qx8~s3cr:et+/=9f1b"
CLIENT = f"client_id 'shop', api_key '{SECRET}'"
BY_ASSERTION = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
EXTENSION = {"extensions": {"io.modelcontextprotocol/oauth-client-credentials": {}}}


@pytest.fixture
def issuer(books):
    return Issuer(books)


def behind_issuer(db, stub, issuer, mapping=CLIENT, **server):
    def respond(request):
        sent = request.headers.get("authorization")
        return "Done." if sent in issuer.valid else Error(401, f"Refused: {sent}")

    model = define(db, stub, respond, server={"auth": "oauth", "token_url": issuer.url} | server)
    set_mapping(db, mapping)
    return model


def completes(db):
    run = run_once(db)
    assert run["status"] == "completed", run["reason"]


def test_one_token_serves_all_runs(db, stub, issuer):
    behind_issuer(db, stub, issuer, token_scope="https://ai.example/.default read")
    start_many(db, 40, "m")
    assert wait_for_all(db) == {"completed": 40}

    [request] = issuer.requests
    pair = base64.b64decode(request.headers["authorization"].removeprefix("Basic "))
    assert pair == b"shop:Qx8~s3cr%3Aet%2B%2F%3D9f1b"
    scope = "https://ai.example/.default read"
    assert request.form == {"grant_type": "client_credentials", "scope": scope}


@pytest.mark.parametrize(
    ("token_auth", "fields"),
    [
        ("client_secret_post", {"client_secret": SECRET}),
        ("client_assertion", {"client_assertion": SECRET, "client_assertion_type": BY_ASSERTION}),
    ],
)
def test_a_key_goes_in_the_form(db, stub, issuer, token_auth, fields):
    behind_issuer(db, stub, issuer, token_auth=token_auth, token_parameters={"audience": "a&b"})
    completes(db)
    [request] = issuer.requests
    common = {"grant_type": "client_credentials", "client_id": "shop", "audience": "a&b"}
    assert request.form == common | fields
    assert "authorization" not in request.headers


@pytest.mark.parametrize("algorithm", ["RS256", "ES256"])
def test_a_private_key_signs_an_assertion(db, stub, issuer, tmp_path, algorithm):
    key = make_private_key(tmp_path, algorithm)
    behind_issuer(db, stub, issuer, f"client_id 'shop', api_key '{key}'")
    completes(db)

    [request] = issuer.requests
    header, claims = verified_jwt(request.form["client_assertion"], tmp_path)
    assert (header["alg"], request.form["client_assertion_type"]) == (algorithm, BY_ASSERTION)
    assert (claims["iss"], claims["sub"], claims["aud"]) == ("shop", "shop", issuer.url)


def test_a_service_account_signs_its_grant_for_the_owners_url(db, stub, issuer, tmp_path):
    account = {
        "type": "service_account",
        "private_key_id": "k1",
        "private_key": make_private_key(tmp_path, "RS256"),
        "client_email": "runs@shop.example",
        "token_uri": f"{issuer.books.url}/elsewhere",
    }
    file = db.cluster.write_file("account.json", json.dumps(account, indent=2))
    behind_issuer(db, stub, issuer, f"api_key_file '{file}'", auth="google")
    completes(db)

    [request] = issuer.books.requests
    header, claims = verified_jwt(request.form["assertion"], tmp_path)
    assert request.form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    assert (header["kid"], claims["iss"]) == ("k1", "runs@shop.example")
    assert claims["aud"] == "https://oauth2.googleapis.com/token"
    assert claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"
    assert db.column("SELECT status FROM harness.doctor() WHERE check_name = 'keys'") == ["ok"]

    db.cluster.write_file("account.json", json.dumps(account))
    db.execute("ALTER SERVER m OPTIONS (DROP auth, DROP token_url)")
    assert 'must not be sent, so the server needs the option "auth"' in failure(db)


def test_a_token_is_renewed_when_it_expires(db, stub, issuer):
    issuer.expires_in = "1"
    behind_issuer(db, stub, issuer)
    wait_until(lambda: completes(db) or len(issuer.requests) == 2)


def test_a_revoked_token_is_replaced_and_spends_no_retry(db, stub, issuer):
    model = behind_issuer(db, stub, issuer)
    completes(db)
    issuer.valid.clear()
    completes(db)
    assert (len(issuer.requests), len(model.requests)) == (2, 3)

    model.respond = lambda request: Error(401, f"Refused: {request.headers['authorization']}")
    assert "Refused: Bearer [redacted]" in failure(db)
    assert (len(issuer.requests), len(model.requests)) == (3, 5)
    assert "issued-" not in everything_stored(db) + db.cluster.log()


def test_a_mistake_in_the_credentials_fails_at_once_and_quotes_no_secret(db, stub, issuer):
    model = behind_issuer(db, stub, issuer)
    refusal = {"error": "invalid_client", "error_description": f"Wrong secret {SECRET}."}
    for reply, reason in [
        (Reply(refusal, 401), "HTTP 401: invalid_client: Wrong secret [redacted]."),
        (Reply({"id_token": SECRET}), 'no usable "access_token"'),
        (Reply({"access_token": "a\r\nX-Other: 1"}), 'no usable "access_token"'),
        (Reply(status=307, headers={"Location": issuer.url}), f"redirects to {issuer.url}"),
        (Reply(refusal | {"error_description": SECRET * 40}), "HTTP 200: invalid_client: [red"),
        (Reply({"errorSummary": "No such client."}, 400), "HTTP 400: No such client."),
    ]:
        issuer.books.next("POST", "/token", reply)
        run = ended(db, start(db))
        assert (run["reason_code"], reason in run["reason"]) == ("auth", True), run["reason"]

    for mapping, reason in [
        (f"api_key '{SECRET}'", 'no "client_id"'),
        ("client_id 'shop'", "no user mapping with one"),
        ("client_id 'shop', api_key '-----BEGIN PRIVATE KEY-----\nAA'", "not an RSA or P-256 key"),
    ]:
        set_mapping(db, mapping)
        assert reason in failure(db)
    assert (len(issuer.requests), model.requests) == (6, [])
    assert "s3cr" not in everything_stored(db) + db.cluster.log()


def test_an_issuers_outage_is_waited_out(db, stub, issuer):
    behind_issuer(db, stub, issuer)
    completes(db)
    issuer.valid.clear()
    issuer.books.next("POST", "/token", Reply(status=503))
    issuer.books.next("POST", "/token", Reply({"error": "temporarily_unavailable"}, 400))
    completes(db)
    assert db.value("SELECT count(*) FROM harness.events WHERE type = 'model.waiting'") == 1


def test_another_run_takes_over_the_fetch_of_one_that_is_cancelled(db, stub, issuer):
    behind_issuer(db, stub, issuer)
    issuer.books.next("POST", "/token", stall := Stall())
    first = start(db)
    wait_until(stall.arrived.is_set)
    second = start(db)
    load = "SELECT query FROM pg_stat_activity WHERE backend_type = 'harness dispatcher'"
    wait_until(lambda: db.value(load).startswith("2 in flight"))

    db.execute("SELECT harness.cancel(%s)", (first,))
    assert ended(db, second)["status"] == "completed"
    assert ended(db, first)["tokens"] == 0


def test_a_write_gets_past_a_revoked_token_once_and_an_issuers_404_is_not_its_own(db, issuer):
    def book(request):
        return {} if request.headers["authorization"] in issuer.valid else Reply(status=401)

    books = issuer.books
    books.route("POST", "/book", book)
    books.define_server(db, "m", auth="oauth", token_url=issuer.url)
    set_mapping(db, CLIENT)
    db.execute("SELECT harness.define_tool('book', server => 'm', path => '/book', risk => 'low')")
    define_agent(db, replies=[call("book"), "Done."])
    for _ in range(2):
        assert actions(db, by_workers(db), "status, attempts") == [("confirmed", 1)]
        issuer.valid.clear()

    books.next("POST", "/token", Reply(status=404))
    assert actions(db, by_workers(db)) == [("failed", "not_sent")]
    assert [effect.path for effect in books.effects].count("/book") == 2


@pytest.fixture
def tracker(request):
    server = mcp_mock.Mock(request.param)
    server.client_capabilities = EXTENSION
    yield server
    server.close()
    assert not server.violations


@pytest.mark.parametrize("tracker", [mcp_mock.STATELESS, mcp_mock.HANDSHAKE], indirect=True)
def test_each_client_of_an_mcp_server_has_its_own_token_and_session(db, issuer, tracker):
    tracker.add("whoami", lambda exchange: mcp_mock.text(exchange.headers["Authorization"][7:15]))
    mcp_client.create_server(db, tracker.url, "m")
    db.execute(f"ALTER SERVER m OPTIONS (ADD auth 'oauth', ADD token_url '{issuer.url}')")
    db.execute("GRANT USAGE ON FOREIGN SERVER m TO PUBLIC")
    alice = db.create_role("alice", "run")
    set_mapping(db, CLIENT)
    set_mapping(db, "client_id 'alice', api_key 'another'", "alice")
    mcp_client.import_tools(db, "m")

    results = [mcp_client.call(db, "whoami", caller=who)["result"] for who in (db, alice, db)]
    assert results == ["issued-1", "issued-2", "issued-1"]
    assert issuer.requests[0].form["resource"] == tracker.url


AWS_SECRET = "wJalr/K7MDENG+bPxRfiCY0example"
EXPORTED = {"AccessKeyId": "ID1", "SecretAccessKey": AWS_SECRET, "SessionToken": "Fwo/+Z=="}
IN_AWS = {"auth": "aws", "aws_region": "eu-west-1", "aws_service": "bedrock"}


@pytest.mark.parametrize(
    ("mapping", "session_token"),
    [
        (f"client_id 'ID1', api_key '{AWS_SECRET}'", None),
        (f"api_key 'ID1:{AWS_SECRET}:Fwo/+Z=='", "Fwo/+Z=="),
        (f"api_key {literal(json.dumps(EXPORTED, indent=2))}", "Fwo/+Z=="),
    ],
    ids=["apart", "joined", "exported"],
)
def test_aws_signs_whatever_the_model_is_called(db, books, mapping, session_token):
    def invoke(r):
        signer = aws_signer(r.method, r.target, r.headers, r.body, AWS_SECRET)
        assert signer == ("ID1", "eu-west-1", "bedrock")
        assert r.headers.get("x-amz-security-token") == session_token
        return {"content": [{"type": "text", "text": r.params["id"]}], "stop_reason": "end_turn"}

    books.route("POST", "/model/{id}/invoke-with-response-stream", invoke)
    books.define_server(db, "m", api="anthropic", platform="bedrock", **IN_AWS)
    set_mapping(db, mapping)
    for name in ["claude", "anthropic.claude-v1:0", "arn:aws:bedrock:eu-west-1:1:profile/a.b"]:
        db.execute("SELECT harness.define_model('m', server => 'm', model => %s)", (name,))
        define_agent(db, "m")
        assert run_once(db)["answer"] == name, books.errors


def test_aws_signs_a_tools_path_and_query(db, books):
    def find(r):
        return aws_signer(r.method, r.target, r.headers, r.body, AWS_SECRET)

    books.route("GET", "/orders/{id}", find)
    books.define_server(db, "m", **IN_AWS)
    set_mapping(db, f"api_key 'ID1:{AWS_SECRET}'")
    schema = {"type": "object", "properties": {"id": {}, "sort": {}, "after": {}}}
    db.execute(
        """SELECT harness.define_tool('find', server => 'm', method => 'GET',
                                      path => '/orders/{id}', input_schema => %s)""",
        (json.dumps(schema),),
    )
    define_agent(db, replies=[call("find", id="a b", sort="new first", after=3), "Done."])
    assert actions(db, by_workers(db)) == [("confirmed", None)], books.errors


def key_of(db, model, tenant):
    run = ended(db, start(db, **({"tenant_id": tenant} if tenant else {})))
    sent = model.requests[-1].headers["authorization"].removeprefix("Bearer ")
    return sent if run["status"] == "completed" else run["reason"].rpartition(": ")[2]


def test_a_key_is_chosen_by_tenant(db, stub):
    model = define(db, stub, ["Done."])
    directory = db.cluster.write_file("globex", "of-globex\n").parent
    db.cluster.write_file("%2E.%2Fa%20b", "of-odd")
    by_tenant = f"""tenant_keys '{{"acme": "of-acme"}}', tenant_key_dir '{directory}'"""
    tenants = ["acme", "globex", "../a b", f"../{directory.name}/globex", None]

    set_mapping(db, by_tenant)
    own = ["of-acme", "of-globex", "of-odd"]
    none = ["the run's tenant has none", "the run has no tenant"]
    assert [key_of(db, model, tenant) for tenant in tenants] == own + none

    set_mapping(db, f"{by_tenant}, api_key 'shared'")
    assert [key_of(db, model, tenant) for tenant in tenants] == [*own, "shared", "shared"]

    set_mapping(db, f"tenant_key_dir '{directory}/gone', api_key 'shared'")
    assert key_of(db, model, "globex") == "No such file or directory"


def test_one_tenants_rate_limit_holds_up_no_other(db, stub):
    limited = Error(429, headers={"Retry-After": 99})
    define(
        db, stub, lambda request: limited if "acme" in request.headers["authorization"] else "OK"
    )
    set_mapping(db, """tenant_keys '{"acme": "of-acme", "globex": "of-globex"}'""")
    start(db, tenant_id="acme")
    wait_until(lambda: db.column("SELECT reason_code FROM harness.runs") == ["server_wait"])
    assert ended(db, start(db, tenant_id="globex"))["status"] == "completed"
