"""HTTP tools and servers as they are: character sets, media types, addresses, arrays."""

import pytest

from books_service import API_KEY, Reply
from run_support import actions, by_workers, call, define, define_agent
from stub_model import Call


@pytest.fixture
def ask(db, books, stub):
    """Has a model get each reply; returns the reason code, the result and what the model read."""
    books.define_server(db, "api")

    def ask(replies, method="GET", **options):
        books.route(method, "/{n}", lambda request: replies[int(request.params["n"])])
        define(db, "tool", "t", server="api", path="/{n}", method=method, risk="low", **options)
        calls = [Call("t", {"n": str(n)}) for n in range(len(replies))]
        model = stub.define_model(db, "agent", [calls, "Done."])
        define_agent(db)
        made = actions(db, by_workers(db), "reason_code, result")
        read = model.requests[-1].results
        return [(*action, message.text) for action, message in zip(made, read, strict=True)]

    return ask


def typed(body, content_type):
    return Reply(body, 200, {"Content-Type": content_type})


def test_the_declared_character_set_is_read(ask):
    xml = '<?xml version="1.0" encoding="windows-1251"?><a>Мир</a>'
    html = '<meta name="x"><META http-equiv=Content-Type content="text/html; charset=gbk">北京'
    misnamed = '<?xml version="1.0" encoding="utf-16"?><a>é</a>'
    cases = [
        ("Müller;Köln".encode("latin1"), "text/csv; charset=ISO-8859-1", "Müller;Köln"),
        ('["5 €"]'.encode("iso-8859-15"), 'application/json;Charset="iso-8859-15"', ["5 €"]),
        ("東京都".encode("shift_jis"), "text/html; charset=Shift_JIS", "東京都"),
        ('["😀"]'.encode("utf-16-le"), "application/json; charset=UTF-16LE", ["😀"]),
        ("é".encode("utf-16"), "text/plain", "é"),
        ('["é"]'.encode("utf-8-sig"), "application/json; charset=latin1", ["é"]),
        (xml.encode("cp1251"), "application/xml", xml),
        (html.encode("gbk"), "text/html", html),
        (misnamed.encode(), "text/xml", misnamed),
        ("“5 €”".encode("cp1252"), "text/plain; charset=latin1", "“5 €”"),
        ("镕".encode("gbk"), "text/plain; charset=GB2312", "镕"),
        ("똠".encode("cp949"), "text/plain; charset=EUC-KR", "똠"),
        (b"+/v8 plain", "text/plain; charset=none", "+/v8 plain"),
    ]
    made = ask([typed(body, content_type) for body, content_type, _ in cases])
    assert [result for _, result, _ in made] == [result for _, _, result in cases]


def test_what_cannot_be_converted_is_named(db, ask):
    db.cluster.configure({"harness.max_result_size": "64kB"})
    swelling = typed(b"\x80" * 40000, "text/plain; charset=windows-1252")
    unknown, large = ask([typed(b"\xe9", "text/plain; charset=klingon"), swelling])
    assert (unknown[0], large[0]) == ("invalid_result", "result_too_large")
    assert '"klingon"' in unknown[2]


def test_a_key_is_blanked_in_any_character_set(ask):
    [(_, result, _)] = ask([typed(API_KEY.encode("utf-16-be"), "text/plain; charset=utf-16be")])
    assert result == "[redacted]"


def test_json_stays_json_when_a_number_in_it_is_a_secret(db, ask):
    account = 1234567890123456
    db.execute(f"""ALTER USER MAPPING FOR PUBLIC SERVER api
        OPTIONS (ADD headers '{{"X-Account": "{account}"}}')""")
    sent = {"note": f'"\\ {account}', "account": account, "owed": [-account, 1.5, True]}
    [(_, result, _)] = ask([Reply(sent)])
    assert result == {
        "note": '"\\ [redacted]',
        "account": "[redacted]",
        "owed": ["-[redacted]", 1.5, True],
    }


def test_media_types(ask):
    lines = '{"a": 1}\n{"a": 2}\n'
    cases = [
        (b"[1]", "application/x-amz-json-1.1", [1]),
        (b"[1]", "application/vnd.api+json", [1]),
        (b"[1]", "", [1]),
        (b"OK", "", "OK"),
        (b"[1]", "text/plain", "[1]"),
        (lines.encode(), "application/jsonl", lines),
        (b"a;b", "application/csv", "a;b"),
        ("é = 1".encode(), "application/octet-stream", "é = 1"),
        (b'{"a": ', "", None),
        (b"PK\x03\x04", "application/octet-stream", None),
        (b"%PDF-1.4", "application/pdf", None),
    ]
    made = ask([typed(body, content_type) for body, content_type, _ in cases])
    assert [(code, result) for code, result, _ in made] == [
        (None if result else "invalid_result", result) for _, _, result in cases
    ]


def test_json_served_as_text_is_parsed_for_an_output_schema(ask):
    made = ask([typed(b'{"a": 1}', "text/plain")], output_schema={"type": "object"})
    assert made[0][:2] == (None, {"a": 1})


def test_a_write_tells_where_its_work_is(ask):
    there = {"Location": "/tickets/47"}
    created, accepted, bodied, bare, empty = ask(
        [
            Reply(b"", 201, there),
            Reply(b"", 202),
            Reply({"ok": True}, 201, there),
            Reply(b"", 204, there),
            Reply(b"", 200),
        ],
        "POST",
    )
    assert created == (
        None,
        {"status": 201, "location": "/tickets/47"},
        '{"status":201,"location":"/tickets/47"}',
    )
    assert accepted[:2] == (None, {"status": 202})
    assert bodied == (None, {"ok": True}, '{"ok":true}\nLocation: /tickets/47')
    assert bare == (None, None, "Done.\nLocation: /tickets/47")
    assert empty[0] == "empty_result"


def test_the_location_outlasts_a_reply_that_is_of_no_use(ask):
    reply = Reply(b"", 201, {"Location": "/tickets/47"})
    [(code, _, text)] = ask([reply], "POST", output_schema={"type": "object"})
    assert code == "empty_result"
    assert "/tickets/47" in text


def test_the_model_learns_of_the_next_page(ask):
    links = {
        '</a?p=1>; rel="prev", </a?ids=1,2;p=3>; rel="next"': "/a?ids=1,2;p=3",
        '</x>; title="a, <b>; rel=next", </y>;type=t; REL = "last next"': "/y",
        "</say this>;rel=next": "/say%20this",
        '</x>; rel="next-archive", </y>; rev=next, <': None,
    }
    made = ask([Reply([1], 200, {"Link": link}) for link in links])
    assert made == [
        (None, [1], f"[1]\nThis is one page. The next is at {page}" if page else "[1]")
        for page in links.values()
    ]


def test_a_redirect_and_a_challenge_are_named(ask):
    challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
    moved, refused = ask([Reply(b"", 301, {"Location": "/v2/x"}), Reply(b"", 401, challenge)])
    assert moved[0] == "redirected"
    assert "/v2/x" in moved[2]
    assert "invalid_token" in refused[2]


def test_arrays_in_a_query(db, books):
    books.define_server(db, "api")
    books.route("GET", "/x", lambda request: request.target)
    schema = {"type": "object", "properties": {key: {} for key in ("a", "b", "c[]")}}
    define(db, "tool", "t", server="api", path="/x?b={b}", method="GET", input_schema=schema)
    cases = [
        ({"a": ["x&y", 2, None, "p,q"]}, "/x?a=x%26y&a=2&a=p%2Cq"),
        ({"b": ["x&y", 2]}, "/x?b=x%26y,2"),
        ({"c[]": [1, 2]}, "/x?c%5B%5D=1&c%5B%5D=2"),
        ({"a": [{"k": 1}]}, "/x?a%5B0%5D%5Bk%5D=1"),
        ({"a": [], "b": []}, "/x"),
        ({"b": ["p,q"]}, None),
        ({"b": [[1]]}, None),
    ]
    define_agent(db, replies=[[call("t", **args) for args, _ in cases], "Done."])
    assert actions(db, by_workers(db), "reason_code, result") == [
        (None if target else "not_sent", target) for _, target in cases
    ]
