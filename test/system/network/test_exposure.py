"""No credential is taken where other roles can read it or the server logs it."""

import base64

import psycopg
import pytest

from books_service import Reply
from cluster import ROOT
from endpoint_support import define, ended, everything_stored, failure, run_once, set_mapping, start
from release import checkout_of
from run_support import reconnect, refused
from stub_model import Error, literal

MARK = "5eCr3t0f7e1d9c4b8a2e6f31"
URL = "https://api.example/v1"


def create_server(db, **options):
    listed = ", ".join(
        f"{k} {literal(v)}" for k, v in ({"api": "http", "url": URL} | options).items()
    )
    db.execute(f"CREATE SERVER s FOREIGN DATA WRAPPER harness OPTIONS ({listed})")


def test_a_credential_is_refused_in_a_servers_options(db):
    names = [
        "Authorization",
        "proxy-authorization",
        "Cookie",
        "X-Api-Key",
        "apikey",
        "X-Auth-Token",
    ]
    names += ["Ocp-Apim-Subscription-Key", "Helicone-Auth", "clientSecret", "X-API-Key-V2"]
    queries = ["api_key", "accessToken", "sig", "code", "X-Amz-Signature", "password"]
    token = {"auth": "oauth", "token_url": URL}
    for options in [
        *({"headers": {"X-Title": "Shop", name: MARK}} for name in names),
        {"headers": {"X-Team": f"Bearer {MARK}"}},
        {"headers": {"X-Team": f"sk-{MARK}"}},
        {"headers": {"X-Door": MARK}, "auth_header": "x-door"},
        *({"url": f"{URL}?v=1&{name}={MARK}"} for name in queries),
        {"url": f"{URL}/ghp_{MARK}/mcp"},
        {"url": f"{URL}/?api%5Fkey={MARK}"},
        {"url": f"{URL}/;token={MARK}"},
        {"headers": {"X-Api-Key": f"{{{MARK}}}"}},
        {"url": f"https://Hooks.Slack.com/services/T0/B0/{MARK}", "api": "webhook"},
        token | {"token_url": f"https://me:{MARK}@id.example"},
        token | {"token_url": f"{URL}?client_secret={MARK}"},
        token | {"token_parameters": {"client_secret": MARK}},
    ]:
        with refused("HV024", "credential"):
            create_server(db, **options)
    assert MARK not in db.cluster.log()


def test_what_only_resembles_one_is_taken(db):
    headers = ["X-Auth-Email", "X-Session-Id", "X-Key-Id", "X-Max-Tokens", "anthropic-workspace-id"]
    url = f"{URL}/sk-learn/token?api-version=1&monkey=1&code=DE&keyword=a&sort_key=name"
    create_server(db, url=url, headers=dict.fromkeys(headers, "Basic plan"))
    assert db.value("SELECT harness.server_exposure('s')") is None


def test_a_credential_is_refused_in_a_definition(db):
    create_server(db)
    db.execute(
        f"CREATE SERVER m FOREIGN DATA WRAPPER harness OPTIONS (api 'anthropic', url '{URL}')"
    )

    def tool(path, headers):
        named = f"path => {literal(path)}, headers => {literal(headers)}"
        return f"SELECT harness.define_tool('t', server => 's', {named})"

    def model(options):
        named = f"model => 'm', options => {literal(options)}"
        return f"SELECT harness.define_model('m', server => 'm', {named})"

    for statement in [
        tool(f"/a?token={MARK}", {}),
        tool("/a", {"Authorization": MARK}),
        tool("/a", {"X-Secret": MARK}),
        model({"api_key": MARK}),
        model({"mcp_servers": [{"name": "a", "authorization_token": MARK}]}),
    ]:
        with refused("22023", "holds a credential"):
            db.execute(statement)
    assert MARK not in db.cluster.log()

    db.execute(tool("/a?page_token={page}", {"X-Cache-Key": "{page}"}))
    db.execute(model({"prompt_cache_key": "shop"}))


def test_a_secret_url_goes_in_the_mapping_for_public(db, stub):
    model = define(db, stub, ["Done."])
    set_mapping(db, f"url '{stub.url}/{MARK}?sig=a{MARK}', api_key 'beside-it'")
    assert run_once(db)["status"] == "completed"
    assert model.requests[0].path == f"/v1/{MARK}/chat/completions?sig=a{MARK}"
    assert model.requests[0].headers["authorization"] == "Bearer beside-it"

    model.respond = lambda request: Error(404, f"No {request.path}")
    assert "No /v1/[redacted]/chat" in failure(db)
    assert MARK not in everything_stored(db)

    set_mapping(db, f"url '{stub.url}2/{MARK}'")
    assert "does not begin with" in failure(db)
    alice = db.create_role("alice", "run")
    set_mapping(alice, f"url '{stub.url}/../admin'", "alice")
    assert "only the mapping for PUBLIC" in failure(alice)
    assert len(model.requests) == 2


def test_the_update_names_servers_that_hold_one_and_they_go_on_working(make_cluster, stub):
    cluster = make_cluster(root=checkout_of("0.1.0"), env={"HARNESS_FLAVOR": "test"})
    db = cluster.create_database("shop")
    model = define(db, stub, ["Done."], server={"headers": {"Helicone-Auth": MARK}})
    create_server(db)
    cluster.stop()
    cluster.root, cluster.env = ROOT, {}
    cluster.start()
    db = reconnect(db, "shop")

    db.execute("ALTER EXTENSION harness UPDATE")
    assert [text for text in db.notices if "credential" in text] == [
        'server "m" has a credential in its options'
    ]
    assert run_once(db)["status"] == "completed"
    assert model.requests[0].headers["helicone-auth"] == MARK
    [finding] = db.column("SELECT finding FROM harness.doctor() WHERE check_name = 'secrets'")
    assert 'Header "Helicone-Auth"' in finding

    copy = cluster.create_database("copy", extension=False)
    cluster.client("psql", "-v", "ON_ERROR_STOP=1", "copy", input=cluster.client("pg_dump", "shop"))
    assert copy.column("SELECT srvname FROM pg_foreign_server ORDER BY 1") == ["m", "s"]
    assert MARK not in cluster.log()


def test_the_proxys_address_takes_no_password(make_cluster):
    address = f"http://ann:{MARK}@127.0.0.1:9"
    cluster = make_cluster()
    db = cluster.create_database("shop")
    for setting in ["proxy", "proxy_credentials_file"]:
        with pytest.raises(psycopg.Error, match=f'"harness.{setting}"'):
            db.execute(f"ALTER SYSTEM SET harness.{setting} = '{address}'")

    with open(cluster.directory / "data/postgresql.conf", "a") as file:
        file.write(f"harness.proxy = '{address}'\n")
    cluster.configure({})
    assert db.value("SHOW harness.proxy") == ""

    cluster.restart("fast")
    assert reconnect(db, "shop").value("SHOW harness.proxy") == "http://127.0.0.1:9"
    assert "proxy_credentials_file names" in cluster.log()
    assert MARK not in cluster.log()


def test_the_proxys_password_comes_from_a_file(db, stub, books):
    pair = f"ann:%41:@{MARK}"
    sent = f"Basic {base64.b64encode(pair.encode()).decode()}"
    books.route("POST", f"{stub.url}/chat/completions", lambda r: Reply([r.headers, pair], 407))
    define(db, stub, ["Direct."])
    file = db.cluster.write_file("proxy", f"{pair}\n")
    db.cluster.configure({"harness.proxy": books.url, "harness.proxy_credentials_file": str(file)})

    assert ended(db, start(db))["reason_code"] == "auth"
    assert books.requests[0].headers["proxy-authorization"] == sent
    kept = everything_stored(db) + db.cluster.log()
    assert MARK not in kept and sent not in kept

    db.cluster.write_file("proxy", MARK)
    assert "USER:PASSWORD" in failure(db)
    assert len(books.requests) == 1

    db.cluster.write_file("proxy", pair)
    db.cluster.configure({"harness.no_proxy": "models.example, 127.0.0.1"})
    assert run_once(db)["answer"] == "Direct."
    assert "proxy-authorization" not in stub.requests[0].headers
