"""Our requests, held against the providers' own Python clients."""

import base64
import collections.abc
import json
import re
import types
import typing

import anthropic
import pytest
import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google import genai
from google.oauth2.credentials import Credentials
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from model_bench import every_api
from sample_files import pdf, png
from stub_model import API_KEY, Call, Error, Reply, in_order

REQUEST_TYPES = {
    "openai_chat": CompletionCreateParamsStreaming,
    "openai_responses": ResponseCreateParamsStreaming,
    "anthropic": MessageCreateParamsStreaming,
}
SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}},
    "required": ["n"],
    "additionalProperties": False,
}
WRAPPERS = (typing_extensions.Required, typing_extensions.NotRequired, typing.Annotated)


def conforms(value, hint):
    """Pydantic would pass over unknown members, and read an Iterable only when it is used."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(hint, typing_extensions.TypeAliasType):
        return conforms(value, hint.__value__)
    if origin in WRAPPERS:
        return conforms(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(conforms(value, argument) for argument in arguments)
    if origin in (typing.Literal, typing_extensions.Literal):
        return value in arguments
    if origin in (dict, collections.abc.Mapping):
        return isinstance(value, dict) and all(conforms(v, arguments[1]) for v in value.values())
    if origin is not None:
        return isinstance(value, list) and all(conforms(item, arguments[0]) for item in value)
    if typing_extensions.is_typeddict(hint):
        members = typing_extensions.get_type_hints(hint, include_extras=True)
        required = {k for k, m in members.items() if typing.get_origin(m) is WRAPPERS[0]}
        return (
            isinstance(value, dict)
            and required <= set(value) <= set(members)
            and all(conforms(member, members[key]) for key, member in value.items())
        )
    return hint is object or isinstance(value, int | float if hint is float else hint)


class GeminiRequest(genai._common.BaseModel):
    """The client has types for the members, which refuse what they do not know."""

    contents: list[genai.types.Content]
    system_instruction: genai.types.Content | None = None
    tools: list[genai.types.Tool] | None = None
    generation_config: genai.types.GenerationConfig


def is_accepted(api, body):
    if api != "gemini":
        return conforms(body, REQUEST_TYPES[api])
    try:
        return bool(GeminiRequest.model_validate_json(json.dumps(body)))
    except ValueError:
        return False


@every_api
def test_the_clients_types_accept_our_requests(bench, api):
    calls = [Call("note", {"body": "a"}), Call("ping"), Call("note", "{")]
    # What compatible servers sign a turn with is unknown to OpenAI.
    signed = api != "openai_chat"
    respond = in_order(Reply("Let me see.", calls), '{"n": 1}')
    model = bench.model(respond, api, signed=signed, options={"structured_output": True})
    bench.model([Reply("First.", calls), Error(401)], name="other", fallback="m")
    bench.answer("other")
    bench.answer(tools=[], output_schema=SCHEMA)

    assert [request.turn for request in model.requests] == [1, 2, 0]
    for request in model.requests:
        assert is_accepted(api, request.body), request.body
    # The check does reach the depths.
    for key in "name", "role":
        misspelt = model.requests[1].raw.replace(f'"{key}":'.encode(), b'"nome":')
        assert not is_accepted(api, json.loads(misspelt))


@every_api
def test_the_clients_types_accept_our_files(bench, api):
    bench.db.execute(f"""
        CREATE FUNCTION scan() RETURNS bytea[] STABLE
            RETURN ARRAY['\\x{png(3).hex()}', '\\x{pdf(3).hex()}']::bytea[];
        SELECT harness.define_tool('scan', function => 'scan')""")
    ids = bench.db.column("SELECT harness.attach(unnest(%s), '')", ([png(), pdf()],))
    model = bench.model([Call("scan"), "Done."], api)
    bench.answer(tools=["scan"], attachments=ids)

    request = model.requests[-1]
    assert request.files == [png(), pdf(), png(3), pdf(3)]
    assert is_accepted(api, request.body), request.body
    for key in b'"data":', b'"file_data":':
        if key in request.raw:
            assert not is_accepted(api, json.loads(request.raw.replace(key, b'"datum":')))


def ask_claude(client, model):
    message = {"role": "user", "content": "Hi."}
    request = {"model": model, "max_tokens": 9, "messages": [message]}
    if isinstance(client, anthropic.AnthropicBedrock):
        # It reads Amazon's frames only with botocore, which is large.
        with client.messages.with_streaming_response.create(**request, stream=True) as response:
            chunks = re.findall(rb'"bytes": "([^"]*)"', response.read())
        events = [json.loads(base64.b64decode(chunk)) for chunk in chunks]
        return "".join(event.get("delta", {}).get("text", "") for event in events)
    with client.messages.stream(**request) as stream:
        return stream.get_final_text()


def ask_gemini(client, model):
    chunks = client.models.generate_content_stream(
        model=model, contents="Hi.", config={"max_output_tokens": 9}
    )
    return "".join(chunk.text or "" for chunk in chunks)


def claude_on_vertex(origin):
    return anthropic.AnthropicVertex(
        base_url=f"{origin}/v1", project_id="p", region="global", access_token=API_KEY
    )


def claude_on_bedrock(origin):
    return anthropic.AnthropicBedrock(base_url=origin, aws_region="us-east-1", api_key=API_KEY)


def gemini(origin):
    return genai.Client(vertexai=False, api_key=API_KEY, http_options={"base_url": origin})


def gemini_on_vertex(origin):
    return genai.Client(
        vertexai=True,
        project="p",
        location="global",
        credentials=Credentials(API_KEY),
        http_options={"base_url": origin, "api_version": "v1"},
    )


PROJECT = "/v1/projects/p/locations/global"
PROFILE = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1"


@pytest.mark.parametrize(
    "client, api, platform, path, name",
    [
        (claude_on_vertex, "anthropic", "vertex", PROJECT, "claude-haiku-4-5@20251001"),
        (claude_on_bedrock, "anthropic", "bedrock", "", "us.anthropic.claude-haiku-4-5-v1:0"),
        (claude_on_bedrock, "anthropic", "bedrock", "", PROFILE),
        (gemini, "gemini", "direct", "", "gemini-3-flash"),
        (gemini_on_vertex, "gemini", "vertex", PROJECT, "gemini-3-flash"),
    ],
)
def test_we_address_a_request_as_the_client_does(bench, client, api, platform, path, name):
    origin = bench.stub.url.removesuffix("/v1")
    server = {"url": origin + path, "platform": platform}
    model = bench.model(["Done."], api, model=name, server=server)
    ask = ask_gemini if api == "gemini" else ask_claude
    assert bench.answer() == ask(client(origin), name) == "Done."

    def address(request):
        keyed = {name: value for name, value in request.headers.items() if API_KEY in value}
        return request.path, keyed, {"model", "anthropic_version"} & set(request.body)

    ours, theirs = model.requests
    assert address(ours) == address(theirs)
