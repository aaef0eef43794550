"""Servers and user mappings, as the requests of real runs show them."""

import html
import json
import ssl
import subprocess
from urllib.parse import quote

import psycopg
import pytest

from endpoint_support import (
    define,
    ended,
    everything_stored,
    failure,
    run_once,
    set_mapping,
    start,
    wait_for_no_server,
)
from stub_model import API_KEY, Error, Raw, Stub


def sent_headers(db, model):
    assert run_once(db)["status"] == "completed"
    return model.requests[-1].headers


@pytest.fixture
def other_stub():
    server = Stub()
    yield server
    server.close()


@pytest.mark.parametrize(
    ("api", "options", "expected"),
    [
        ("openai_chat", {}, {"authorization": f"Bearer {API_KEY}"}),
        ("openai_responses", {"auth_header": "api-key"}, {"api-key": API_KEY}),
        ("anthropic", {}, {"x-api-key": API_KEY, "anthropic-version": "2023-06-01"}),
        (
            "anthropic",
            {"auth_header": "Authorization", "anthropic_version": "2026-10-21"},
            {"authorization": f"Bearer {API_KEY}", "anthropic-version": "2026-10-21"},
        ),
    ],
)
def test_key_goes_in_one_header(db, stub, api, options, expected):
    headers = sent_headers(db, define(db, stub, ["Done."], api=api, server=options))
    assert headers.items() >= expected.items()
    assert headers["content-type"] == "application/json"
    assert sum(API_KEY in value for value in headers.values()) == 1


def test_forms_of_url(db, stub):
    root = stub.url.removesuffix("/v1")
    define(db, stub, ["Done."], name="chat")
    define(db, stub, ["Done."], name="claude", api="anthropic")
    for name, given, path in [
        ("chat", "/v1/", "/v1/chat/completions"),
        ("chat", "", "/chat/completions"),
        ("chat", "/v1/chat/completions/", "/v1/chat/completions"),
        ("chat", "/a/?api-version=1/2", "/a/chat/completions?api-version=1/2"),
        ("chat", "/a/chat/completions?v=1", "/a/chat/completions?v=1"),
        ("claude", "", "/v1/messages"),
        ("claude", "/anthropic/", "/anthropic/v1/messages"),
        ("claude", "/v1/messages", "/v1/messages"),
    ]:
        db.execute(f"ALTER SERVER {name} OPTIONS (SET url '{root}{given}')")
        assert run_once(db, name)["status"] == "completed"
        assert stub.requests[-1].path == path


def test_name_of_output_cap(db, stub):
    model = define(db, stub, ["Done."])
    run_once(db)
    db.execute("ALTER SERVER m OPTIONS (ADD max_tokens_field 'max_completion_tokens')")
    run_once(db)
    caps = [[key for key in request.body if key.startswith("max_")] for request in model.requests]
    assert caps == [["max_tokens"], ["max_completion_tokens"]]


def test_mapping_headers_replace_the_servers(db, stub):
    model = define(db, stub, ["Done."], server={"headers": {"X-Title": "Shop", "X-Team": "all"}})
    set_mapping(db, """api_key 'Basic dXNlcg==', headers '{"x-team": "billing"}'""")
    expected = {"x-title": "Shop", "x-team": "billing", "authorization": "Basic dXNlcg=="}
    assert sent_headers(db, model).items() >= expected.items()


def test_own_mapping_then_public_then_none(db, stub):
    model = define(db, stub, ["Done."])
    alice = db.create_role("alice", "run")
    set_mapping(db, "api_key 'key-of-alice'", "alice")
    assert sent_headers(alice, model)["authorization"] == "Bearer key-of-alice"
    assert sent_headers(db, model)["authorization"] == f"Bearer {API_KEY}"
    db.execute("DROP USER MAPPING FOR alice SERVER m")
    assert sent_headers(alice, model)["authorization"] == f"Bearer {API_KEY}"
    db.execute("DROP USER MAPPING FOR PUBLIC SERVER m")
    assert "authorization" not in sent_headers(alice, model)


def test_usage_is_checked_for_each_request(db, stub):
    admin = db.connect_as()
    alice = db.create_role("alice", "run")

    def revoke_and_fail(request):
        admin.execute("REVOKE USAGE ON FOREIGN SERVER m FROM PUBLIC")
        return Error(503, headers={"retry-after-ms": 1})

    model = define(db, stub, revoke_and_fail)
    run = ended(alice, start(alice))
    assert run["status"] == "failed"
    assert 'permission denied for foreign server "m"' in run["reason"]
    assert len(model.requests) == 1


def test_key_from_file(db, stub):
    model = define(db, stub, ["Done."])
    path = db.cluster.write_file("key", "first-key\n")
    set_mapping(db, f"api_key_file '{path}'")
    assert sent_headers(db, model)["authorization"] == "Bearer first-key"
    db.cluster.write_file("key", "rotated-key\r\n")
    assert sent_headers(db, model)["authorization"] == "Bearer rotated-key"

    for content, problem in [
        ("\n", "it is empty"),
        ("sk-top\nX-Other: 1\n", "not one line"),
        ("sk-top\0", "not one line"),
        ("sk-top" * 5000, "too large"),
    ]:
        db.cluster.write_file("key", content)
        assert problem in failure(db)
    path.unlink()
    assert f'could not read file "{path}"' in failure(db)
    assert len(model.requests) == 2
    assert "sk-top" not in everything_stored(db) + db.cluster.log()


def test_referenced_key_needs_a_superusers_server(db, stub):
    model = define(db, stub, ["Done."])
    set_mapping(db, f"api_key_file '{db.cluster.write_file('key', API_KEY)}'")
    db.create_role("alice")
    db.execute("ALTER SERVER m OWNER TO alice")
    assert "a server that a superuser owns" in failure(db)
    assert not model.requests


def test_environment_gives_keys_but_no_proxy(make_cluster, stub, other_stub):
    proxy = other_stub.url.removesuffix("/v1")
    variables = {"MODEL_KEY": "key-from-env", "http_proxy": proxy, "ALL_PROXY": proxy}
    cluster = make_cluster(env=variables | {"no_proxy": "", "NO_PROXY": ""})
    db = cluster.create_database()
    model = define(db, stub, ["Done."])
    set_mapping(db, "api_key_env 'MODEL_KEY'")
    assert sent_headers(db, model)["authorization"] == "Bearer key-from-env"
    assert not other_stub.connections

    set_mapping(db, "api_key_env 'UNSET_KEY'")
    assert "UNSET_KEY is not set" in failure(db)
    set_mapping(db, "api_key_env 'gsk_pasted_by_mistake'")
    assert "gsk_" not in failure(db)


def test_proxy_setting(db, stub, other_stub):
    define(db, stub, ["Direct."])
    proxied = other_stub.add_model("m", ["Proxied."])
    wait_for_no_server(db)
    db.cluster.configure({"harness.proxy": other_stub.url.removesuffix("/v1")})
    assert run_once(db)["answer"] == "Proxied."
    assert proxied.requests[0].path == f"{stub.url}/chat/completions"

    db.cluster.configure({"harness.proxy": "http://127.0.0.1:no-port"})
    assert "proxy" in failure(db)
    assert not stub.connections


@pytest.mark.parametrize("status", [302, 307])
def test_redirect_is_not_followed(db, stub, other_stub, status):
    define(db, stub, Raw("", status, {"Location": f"{other_stub.url}/messages"}), api="anthropic")
    assert str(status) in failure(db)
    assert not other_stub.connections


def test_certificate_is_verified(db, stub, tmp_path):
    def make_certificate(name):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        subject = f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        command = f"{request} {subject} -keyout {name}.key -out {name}.pem"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
        return db.cluster.write_file(f"{name}.pem", (tmp_path / f"{name}.pem").read_text())

    own, other = make_certificate("own"), make_certificate("other")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    stub.socket = context.wrap_socket(stub.socket, server_side=True)
    url = stub.url.replace("http:", "https:")
    model = define(db, stub, ["Done."], server={"url": url})

    run = ended(db, start(db))
    assert run["status"] == "failed"
    assert "certificate" in run["reason"]
    assert db.value("SELECT attempts FROM harness.model_calls") == 1, "it is not retried"

    db.execute(f"ALTER SERVER m OPTIONS (ADD ca_file '{own}')")
    assert run_once(db)["status"] == "completed"

    # The connection that is still open was verified against another file, and another name.
    db.execute(f"ALTER SERVER m OPTIONS (SET ca_file '{other}')")
    assert "certificate" in failure(db)
    renamed = url.replace("127.0.0.1", "localhost")
    db.execute(f"ALTER SERVER m OPTIONS (SET ca_file '{own}', SET url '{renamed}')")
    assert "localhost" in failure(db)
    assert len(model.requests) == 1


def test_echoed_secrets_are_blanked(db, stub):
    key, token = 'sk-Zq81/x"7+Hh20Lm', "org-Ww93Kk27"
    in_json = json.dumps(key)[1:-1].replace("/", "\\/")
    in_html = html.escape(key).replace("/", "&#x2F;").replace("+", "&#43;")
    spellings = [
        key,
        in_json,
        "".join(f"\\u{ord(character):04X}" for character in key),
        quote(key, safe=""),
        quote(quote(key, safe="")),
        quote(in_json, safe=""),
        key.replace("+", " "),
        in_html,
        html.escape(in_html),
        quote(in_html),
        in_html.replace("&", "\\u0026"),
        in_html.translate({ord(mark): f"&#{ord(mark)};" for mark in "&#;"}),
        token,
    ]
    quoted = " ".join(spellings)
    blanked = " ".join(["[redacted]"] * len(spellings))
    wait_for_no_server(db)
    model = define(db, stub, [quoted])
    set_mapping(db, f"""api_key '{key}', headers '{{"X-Org": "Token {token}"}}'""")

    assert run_once(db)["answer"] == blanked
    model.respond = Error(401, f"Incorrect key: {quoted}", headers={"X-Request-Id": key})
    assert blanked in failure(db)
    model.respond = Raw(f"<html>{quoted}</html>", 502)
    assert blanked in failure(db)

    kept = everything_stored(db) + db.cluster.log()
    assert "Zq81" not in kept
    assert "Ww93" not in kept


@pytest.mark.parametrize(
    ("key", "quoted", "blanked"),
    [
        ("Ab12cd34ef56\\", "Ab12cd34ef56\\", "[redacted]"),
        ("Ab12cd34ef56%25", "Ab12cd34ef56%2525", "[redacted]"),
        ("Ab12cd34ef56%4", "Ab12cd34ef56%41", "[redacted]"),
        ("41Ab12cd34ef56", "%41Ab12cd34ef56", "%[redacted]"),
        ("%2BAb12cd34ef56", "+Ab12cd34ef56", "[redacted]"),
        # The reply's JSON doubles these. Three layers of it put at most seven before a "/", so
        # only three pairs can be the key's, and the other six backslashes are the text's own.
        ("/Ab12cd34ef56", "\\" * 9 + "/Ab12cd34ef56", "\\" * 6 + "[redacted]"),
    ],
)
def test_a_key_is_blanked_where_an_escape_crosses_its_edge(db, stub, key, quoted, blanked):
    define(db, stub, [f'Use "{quoted}".'])
    set_mapping(db, f"api_key '{key}'")
    assert run_once(db)["answer"] == f'Use "{blanked}".'


def test_a_key_is_blanked_when_html_names_its_punctuation(db, stub):
    # Where a mark has several names, these are the ones that encoders write.
    names = """excl quot num dollar percnt amp apos lpar rpar ast plus comma period sol colon semi
               lt equals gt quest commat lbrack bsol rsqb Hat lowbar grave lbrace vert rcub"""
    quoted = "Ab12" + "".join(f"&{name};z" for name in names.split())
    define(db, stub, [f"Use {quoted}."])
    set_mapping(db, f"api_key $key${html.unescape(quoted)}$key$")
    assert run_once(db)["answer"] == "Use [redacted]."


def test_key_that_is_a_word_spares_good_replies(db, stub):
    model = define(db, stub, ["Install ollama first."])
    set_mapping(db, """api_key 'ollama', headers '{"X-Cache": "true"}'""")
    assert run_once(db)["answer"] == "Install ollama first."
    model.respond = Error(401, "Key ollama is no true key of ollamas.")
    assert "Key [redacted] is no true key of ollamas." in failure(db)


@pytest.mark.parametrize(
    "reply",
    [
        Error(400, "Bad key:\nhunter2, \u201chunter2\u201d, Bearer%20hunter2, %253Dhunter2."),
        Raw(r'{"error": {"message": "Bad key \u0027hunter2\u0027."}}', 400),
        Raw({"error": {"message": "Bad key hunter2.", "code": 401}}),
        Raw({"object": "error", "message": "Bad key hunter2."}),
        Raw({"success": False, "errors": [{"message": "Bad key hunter2."}]}),
        Raw({"detail": "Bad key hunter2."}),
        Raw('[{"error": {"message": "Bad key hunter2."}}]'),
        Raw("<html><p>Bad key hunter2.</p></html>", headers={"Content-Type": "text/html"}),
        Raw(
            'data: {"choices": [{"index": 0, "delta": {"content": "So"}}]}\n\n'
            'data: {"error": {"message": "Bad key hunter2.", "code": 401}}\n\n',
            headers={"Content-Type": "text/event-stream"},
        ),
    ],
    ids=[
        "after an escape",
        "in escaped quotes",
        "200",
        "200 object",
        "200 list",
        "200 detail",
        "200 array",
        "200 page",
        "in a stream",
    ],
)
def test_key_that_is_a_word_is_blanked_from_any_error(db, stub, reply):
    define(db, stub, reply)
    set_mapping(db, "api_key 'hunter2'")
    assert "[redacted]" in failure(db)
    assert "hunter2" not in everything_stored(db)


def test_key_that_is_a_word_is_blanked_from_the_headers_of_an_error(db, stub):
    define(db, stub, Raw({"error": {"message": "Bad key."}}, headers={"x-request-id": "a-hunter2"}))
    set_mapping(db, "api_key 'hunter2'")
    assert "Bad key." in failure(db)
    assert "a-[redacted]" in everything_stored(db)
    assert "hunter2" not in everything_stored(db)


def test_key_that_is_a_word_is_not_blanked_inside_another_word(db, stub):
    message = "No xhunter2, %41hunter2 or averylongwordhunter2."
    define(db, stub, Error(400, message))
    set_mapping(db, "api_key 'hunter2'")
    assert message in failure(db)


@pytest.mark.parametrize(
    "value",
    [
        "session=Zq81Hh20Lm77; csrftoken=Aa11Bb22Cc33",
        "session=Zq81Hh20Lm77; theme=dark",
        "session=Zq81Hh20Lm77",
        'Token token="Zq81Hh20Lm77"',
        "Token token='Zq81Hh20Lm77'",
        "Key abcd1234id:Zq81Hh20Lm77",
        "Signature sr=foo&sig=Zq81Hh20Lm77&se=1700000000",
        "Bearer  Zq81Hh20Lm77",
        "Zq81Hh20Lm77 Aa11Bb22Cc33",
    ],
)
def test_a_secret_header_is_blanked_whole_and_in_parts(db, stub, value):
    define(db, stub, [f"You sent {value}, and so Zq81Hh20Lm77."])
    set_mapping(db, f"headers $${json.dumps({'Cookie': value})}$$")
    scheme = "Bearer  " if value.startswith("Bearer") else ""
    assert run_once(db)["answer"] == f"You sent {scheme}[redacted], and so [redacted]."


def test_the_words_of_a_secret_header_are_no_secrets(db, stub):
    words = "Use gpt-4o-mini for internationalization, security_advisories at shop.example.com."
    model = define(db, stub, [words])
    headers = {
        "X-Agent": "gpt-4o-mini internationalization message",
        "X-Sets": "repos,security_advisories; domain=shop.example.com",
    }
    set_mapping(db, f"headers '{json.dumps(headers)}'")
    assert run_once(db)["answer"] == words
    model.respond = Error(400, f"Bad message. {words}")
    assert f"Bad message. {words}" in failure(db)


def test_refused_option_keeps_the_key_out_of_the_log(db, stub):
    define(db, stub, ["Done."])
    for statement in [
        "ALTER USER MAPPING FOR PUBLIC SERVER m OPTIONS (ADD apikey 'sk-top')",
        "ALTER SERVER m OPTIONS (SET url 'http://me:sk-top@127.0.0.1/')",
        "ALTER SERVER m OPTIONS (ADD timeout 'soon', ADD headers '{\"X-Key\": \"sk-top\"}')",
        "DO $$ BEGIN ALTER SERVER m OPTIONS (ADD api_key 'sk-top'); END $$",
    ]:
        with pytest.raises(psycopg.Error):
            db.execute(statement)
    assert db.cluster.log().count("ERROR:") == 4
    assert "sk-top" not in db.cluster.log()
