"""What providers refuse in a JSON Schema, at any depth, for the stub model to refuse too.

Any API can have any model behind it, so most rules hold for all. Chat Completions stands for
llama.cpp and Ollama too, and a model whose name says so is Gemini behind a gateway.
"""

import re

from stub_wire import require

ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}\Z")
TYPES = {"object", "array", "string", "number", "integer", "boolean", "null"}
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
GEMINI_KEYWORDS = {
    *("type", "format", "title", "description", "enum", "items", "minimum", "maximum"),
    *("anyOf", "properties", "additionalProperties", "required"),
}


def walk(schema, path):
    require(isinstance(schema, dict), f"{path} is {schema!r}, and Ollama reads only objects")
    yield schema, path
    for keyword in ("properties", "patternProperties", "$defs", "definitions"):
        require(isinstance(schema.get(keyword, {}), dict), f"{path}.{keyword} is no object")
        for name, part in schema.get(keyword, {}).items():
            yield from walk(part, f"{path}.{name}")
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        for index, part in enumerate(schema.get(keyword, [])):
            yield from walk(part, f"{path}.{keyword}[{index}]")
    if "items" in schema:
        yield from walk(schema["items"], f"{path}.items")
    if not isinstance(schema.get("additionalProperties", True), bool):
        yield from walk(schema["additionalProperties"], f"{path}.additionalProperties")


def check_draft(schema, path):
    """Anthropic checks a schema against draft 2020-12."""
    types = schema.get("type", [])
    require(set([types] if isinstance(types, str) else types) <= TYPES, f"{path} has a bad type")
    required = schema.get("required", [])
    require(isinstance(required, list), f"{path}.required is no array")
    require(len(set(required)) == len(required), f"{path}.required repeats a name")
    for keyword in ("title", "description", "format", "pattern"):
        require(isinstance(schema.get(keyword, ""), str), f"{path}.{keyword} is no string")
    for keyword in BOUNDS + COUNTS:
        require(type(schema.get(keyword, 0)) in (int, float), f"{path}.{keyword} is no number")


def check_openai(schema, path):
    for keyword in BOUNDS + COUNTS:
        require(abs(schema.get(keyword, 0)) < 2**53, f"{path}.{keyword} is too large")
    require("items" in schema or "array" not in schema.get("type", ""), f"{path} lacks items")
    for pattern in [schema.get("pattern", ""), *schema.get("patternProperties", {})]:
        require(not re.search(r"\(\?<?[=!]", pattern), f"{path} has a lookaround")
        try:
            re.compile(pattern)
        except re.error:
            require(False, f"{path}: {pattern!r} is not a 'regex'")


def check_local(schema, path):
    require("$ref" not in schema, f"{path} is a reference, which Ollama drops")
    pattern = schema.get("pattern", "^$")
    require(pattern[:1] + pattern[-1:] == "^$", f"{path}: llama.cpp wants both anchors")
    require(not re.search(r"\\[A-Za-z]|\(\?", pattern), f"{path}: llama.cpp cannot parse this")
    for keyword in COUNTS:
        require(schema.get(keyword, 0) < 2000, f"{path}.{keyword} is too much for a grammar")


def check_gemini(schema, path):
    require(set(schema) <= GEMINI_KEYWORDS, f"{path}: unknown name {set(schema) - GEMINI_KEYWORDS}")
    require(isinstance(schema.get("type", ""), str), f"{path}.type is a list")
    require(schema.get("format", "date-time") == "date-time", f"{path} has another format")
    for choice in schema.get("enum", []):
        require(isinstance(choice, str) and choice, f"{path}.enum has {choice!r}")
    for name in schema.get("required", []):
        require(name in schema.get("properties", {}), f"{path}: {name} is not defined")


def check_schema(api, model, schema, path):
    checks = [check_draft, check_openai]
    if api == "gemini" or (api == "openai_chat" and "gemini" in model):
        checks.append(check_gemini)
    elif api == "openai_chat":
        checks.append(check_local)
    for part, place in walk(schema, path):
        for check in checks:
            check(part, place)


def check_schemas(request):
    model = request.body.get("model", "")
    for name, tool in request.tools.items():
        schema = tool["schema"]
        require(schema.get("type") == "object", f"the schema of {name} is no object")
        require("properties" in schema, f"the schema of {name} lacks properties")
        for keyword in ("anyOf", "oneOf", "allOf", "not", "enum", "const"):
            require(keyword not in schema, f"the schema of {name} has {keyword} at its root")
        for argument in schema["properties"]:
            require(ARGUMENT_NAME.match(argument), f"{name} has the bad property {argument!r}")
        check_schema(request.api, model, schema, name)

    chat = request.body.get("response_format", {}).get("json_schema", {})
    output = chat or request.body.get("text", {}).get("format", {})
    if "schema" in output and not output.get("strict"):
        check_schema(request.api, model, output["schema"], "the answer")
