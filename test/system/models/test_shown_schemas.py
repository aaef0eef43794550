"""What a provider is shown of a tool's schema, while the whole of it is enforced.

The stub refuses what a provider would, so a run that completes was shown a schema that passes.
"""

import json

import pytest

from run_support import actions, define, define_tool, holding
from stub_model import APIS, Call
from stub_schemas import check_schema
from stub_wire import Violation

every_reader = pytest.mark.parametrize(
    ("api", "name"), [*((api, "m") for api in APIS), ("openai_chat", "google/gemini-3")]
)

TEXT = {"type": "string"}
CAPITALISED = {"patternProperties": {r"^\p{Lu}": TEXT}, "additionalProperties": False}

# Each has a schema, a value that fits, and one that does not.
AWKWARD = {
    "big": ({"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1}, 2**62, 2**63),
    "ahead": (TEXT | {"pattern": r"^(?!\.)[a-z.]+$"}, "a.b", ".a"),
    "letters": (TEXT | {"pattern": r"^\p{L}+$"}, "Zoë", "Zoë2"),
    "ranged": (TEXT | {"pattern": r"^[\w-.]+$"}, "a-b.c", "a,b"),
    "caseless": (TEXT | {"pattern": "^(?i)(on|off)$"}, "OFF", "turn on"),
    "loose": (TEXT | {"pattern": r"\d"}, "a1", "a"),
    "long": (TEXT | {"minLength": 2, "maxLength": 65536}, "ab", "a"),
    "day": (TEXT | {"format": "date"}, "2030-01-31", "next Tuesday"),
    "list": ({"type": "array", "maxItems": 5000, "uniqueItems": True}, [1, 2], [1, 1]),
    "pair": ({"items": [TEXT, {"type": "number"}], "additionalItems": False}, ["a", 1], [1, 1]),
    "positive": ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 1, 0),
    "maybe": (TEXT | {"enum": ["a", ""], "nullable": True}, None, "b"),
    "flagged": ({"properties": {"a": TEXT | {"required": True}}}, {"a": "x"}, {}),
    "unset": (TEXT | {"required": None, "description": None, "maxLength": None}, "a", 1),
    "fixed": ({"const": 3}, 3, 4),
    "any": ({"properties": {"a": True, "b": False}, "required": ["c"]}, {"c": 1}, {"b": 1, "c": 1}),
    "map": (CAPITALISED, {"É": "x"}, {"é": "x"}),
    "tree": ({"$ref": "#/$defs/tree"}, {"kids": [{"kids": []}]}, {"kids": [{"kids": [1]}]}),
}  # fmt: skip
TREE = {"type": "object", "properties": {"kids": {"items": {"$ref": "#/$defs/tree"}}}}


@pytest.fixture
def offer(db, books):
    """Defines the HTTP tool t, whose result is its arguments."""
    books.define_server(db, "api")
    books.route("POST", "/", lambda request: request.json)

    def offer(schema):
        text = json.dumps(schema)
        define(db, "tool", "t", server="api", path="/", risk="low", input_schema=text)

    return offer


def shown(bench, api="openai_responses"):
    model = bench.model(["Done."], api)
    bench.answer(tools=["t"])
    return model.requests[0].tools["t"]


@every_reader
def test_awkward_schemas_pass_at_any_depth_and_are_enforced(bench, offer, api, name):
    plain = {key: schema for key, (schema, _, _) in AWKWARD.items()}
    deep = {"type": "array", "items": {"oneOf": [holding(**plain), {"type": "null"}]}}
    offer(holding(**plain, deep=deep) | {"$defs": {"tree": TREE}})
    good = {key: value for key, (_, value, _) in AWKWARD.items()}
    bad = {key: value for key, (_, _, value) in AWKWARD.items()}
    calls = [Call("t", good | {"deep": [good]}), *(Call("t", {key: bad[key]}) for key in bad)]
    bench.model([calls, "Done."], api, model=name)

    first, *others = actions(bench.db, bench.run(tools=["t"]), "reason_code, result")

    assert first == (None, good | {"deep": [good]})
    assert others == [("invalid_arguments", None)] * len(bad)


@pytest.mark.parametrize("key", AWKWARD)
def test_the_stub_refuses_them_as_they_are(key):
    with pytest.raises(Violation):
        for model in ("m", "gemini"):
            check_schema("openai_chat", model, AWKWARD[key][0], key)


@every_reader
def test_a_function_with_keys_defaults_and_odd_names(bench, api, name):
    bench.db.execute("CREATE TYPE size AS ENUM ('s', 'm')")
    signature = """t(id bigint, "größe" size, "order no" int, order_no int DEFAULT 1,
                     tags text[] DEFAULT NULL, other size DEFAULT 's', day date DEFAULT NULL)"""
    define_tool(bench.db, signature, """RETURN concat(id, "größe", "order no", order_no);""")
    args = {"id": 2**62, "gr__e": "m", "order_no_2": 7, "order_no": 8}
    model = bench.model([Call("t", args), "Done."], api, model=name)

    [(stored, result)] = actions(bench.db, bench.run(tools=["t"]), "args, result")

    assert result == f"{2**62}m78"
    assert stored == {"id": 2**62, "größe": "m", "order no": 7, "order_no": 8}
    schema = model.requests[0].tools["t"]["schema"]
    assert list(schema["properties"]) == [*args, "tags", "other", "day"]
    assert schema["required"] == ["id", "gr__e", "order_no_2"]
    assert "größe" in schema["properties"]["gr__e"]["description"]


def test_an_ordinary_schema_is_shown_as_it_is(bench, offer):
    schema = holding(
        zebra=TEXT | {"description": "Z.", "pattern": r"^\d+$", "format": "date", "maxLength": 9},
        a={"type": ["integer", "null"], "minimum": 1, "default": 2},
    ) | {"required": ["zebra"], "additionalProperties": False}
    offer(schema)
    assert shown(bench)["schema"] == schema


def test_what_a_local_server_would_drop_is_said_in_words(bench, offer):
    day = TEXT | {"description": "When.", "format": "date", "maxLength": 9000}
    offer(holding(day={"$ref": "#/definitions/day"}) | {"definitions": {"day": day}})
    assert shown(bench, "openai_chat")["schema"]["properties"]["day"] == TEXT | {
        "format": "date",
        "description": 'When. JSON Schema: {"maxLength":9000,"format":"date"}',
    }


def test_a_tuple_is_shown_for_servers_that_read_only_its_items(bench, offer):
    offer(holding(pair={"type": "array", "items": [TEXT, {"type": "number"}], "maxItems": 2}))
    pair = shown(bench, "openai_chat")["schema"]["properties"]["pair"]
    assert pair["prefixItems"] == pair["items"]["anyOf"] == [TEXT, {"type": "number"}]


@every_reader
def test_a_union_at_the_root_shows_its_arguments(bench, offer, api, name):
    def pet(kind, **properties):
        schema = holding(kind={"const": kind}, **properties)
        return schema | {"required": ["kind", *properties], "additionalProperties": False}

    cat, dog = pet("cat", lives={"type": "integer"}), pet("dog", breed=TEXT)
    offer({"oneOf": [{"$ref": "#/$defs/cat"}, dog], "$defs": {"cat": cat}})
    calls = [
        Call("t", {"kind": "cat", "lives": "9", "breed": None}),
        Call("t", {"kind": "dog", "lives": 9}),
    ]
    model = bench.model([calls, "Done."], api, model=name)

    made = actions(bench.db, bench.run(tools=["t"]), "reason_code, result")

    assert made == [(None, {"kind": "cat", "lives": 9}), ("invalid_arguments", None)]
    tool = model.requests[0].tools["t"]
    kind = TEXT | {"enum": ["cat", "dog"]}
    merged = holding(kind=kind, lives={"type": "integer"}, breed=TEXT) | {"required": ["kind"]}
    assert tool["schema"] == merged
    assert '"required":["kind","breed"]' in tool["description"]


def test_intersections_and_conditions_at_the_root(bench, offer):
    parts = [holding(a=TEXT) | {"required": ["a"]}, holding(b=TEXT) | {"required": ["b", "a"]}]
    offer({"allOf": parts, "if": holding(a={"const": "x"}), "then": holding(c=TEXT)})
    assert shown(bench)["schema"] == holding(a=TEXT, b=TEXT, c=TEXT) | {"required": ["a", "b"]}


def test_definitions_that_multiply_are_cut_short(bench, offer):
    def level(n):
        return holding(**{key: {"$ref": f"#/$defs/{n + 1}"} for key in "abcd"})

    offer({"$ref": "#/$defs/0", "$defs": {str(n): level(n) for n in range(40)} | {"40": TEXT}})
    schema = shown(bench)["schema"]
    assert list(schema["properties"]) == list("abcd")
    assert len(json.dumps(schema)) < 50_000


@pytest.mark.parametrize("api", ["openai_chat", "gemini"])
def test_nested_tuples_and_lists_of_types_do_not_multiply(bench, offer, api):
    tuples = lists = TEXT
    for _ in range(16):
        tuples = {"prefixItems": [tuples], "items": False}
        lists = {"type": ["array", "string"], "items": lists}
    offer(holding(tuples=tuples, lists=lists))
    assert len(json.dumps(shown(bench, api))) < 10_000


@pytest.mark.parametrize("api", ["openai_chat", "openai_responses"])
def test_an_answers_schema_loses_its_huge_bounds(bench, api):
    model = bench.model(['{"n": 1}'], api, options={"structured_output": True})
    bench.answer(tools=[], output_schema=holding(n={"type": "integer", "maximum": 2**63 - 1}))
    assert '"n":{"type":"integer"}' in model.requests[0].raw.decode()
