"""The provider APIs as the stub model reads and writes them.

Each dialect turns a request body into neutral messages, refusing what the provider
would refuse, and a neutral reply into a response body.
"""

import base64
import binascii
import hashlib
import json
import re
from dataclasses import dataclass, field

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}\Z")


class Violation(Exception):
    """Something in a request that a provider answers with 400."""


def require(condition, complaint):
    if not condition:
        raise Violation(complaint)


@dataclass
class Call:
    """A tool call. A string as `args` is sent as it is, JSON or not."""

    name: str
    args: object = field(default_factory=dict)
    id: str | None = None  # None: the stub makes a unique one

    @property
    def arguments(self):
        return self.args if isinstance(self.args, str) else json.dumps(self.args)


@dataclass
class Usage:
    input: int  # the whole prompt, cache reads and writes included
    output: int
    cached: int = 0
    cache_write: int = 0


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    usage: Usage | bool = True  # True: counted at four bytes a token; False: left out
    finish: str | None = None  # "length", "refusal" or (Anthropic) "pause"
    signed: bool = False  # adds provider state that must come back unchanged


@dataclass
class Message:
    role: str  # "user", "assistant" or "tool"
    text: str = ""
    calls: list = field(default_factory=list)
    call_id: str | None = None
    is_error: bool = False  # OpenAI's APIs have no such flag
    state: list = field(default_factory=list)  # thinking, reasoning items or signatures
    prefix: str | None = None  # Anthropic: a digest of all that came before
    files: list = field(default_factory=list)  # the bytes of its images and PDFs

    @property
    def json(self):
        return json.loads(self.text)


def parse_arguments(arguments):
    try:
        args = json.loads(arguments)
    except ValueError:
        args = None
    require(isinstance(args, dict), f"arguments are not a JSON object: {arguments!r:.200}")
    return args


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", part.get("refusal", "")) for part in content)
    return content or ""


SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/heic": rb"....ftyphei",
    "application/pdf": rb"\s*%PDF-",
}
IMAGES = {"image/png", "image/jpeg", "image/gif", "image/webp"}
PDF = {"application/pdf"}


def read_file(media_type, data, accepted):
    require(media_type in accepted, f"unsupported media type {media_type}")
    try:
        content = base64.b64decode(data, validate=True)
    except binascii.Error:
        raise Violation("invalid base64 data") from None
    require(re.match(SIGNATURES[media_type], content, re.S), f"the data is not {media_type}")
    return content


def read_data_url(url, accepted):
    parts = re.fullmatch(r"data:([^;]+);base64,(.*)", url, re.S)
    require(parts, "not a data URL in base64")
    return read_file(*parts.groups(), accepted)


def openai_files(content, text_type):
    """The files among the parts of a message, on either of OpenAI's APIs."""
    files = []
    for part in content if isinstance(content, list) else []:
        match text_type, part["type"]:
            case "text", "image_url":
                files.append(read_data_url(part["image_url"]["url"], IMAGES))
            case "input_text", "input_image":
                files.append(read_data_url(part["image_url"], IMAGES))
            case ("text", "file") | ("input_text", "input_file"):
                file = part.get("file", part)
                require(file["filename"].endswith(".pdf"), "a file's name does not tell its type")
                files.append(read_data_url(file["file_data"], PDF))
            case _:
                require(part["type"] == text_type, f"a part is of type {part['type']}")
    return files


class Dialect:
    binds_state_to_prefix = False

    def prefix(self, body):
        return None

    def check_address(self, path, headers, body):
        require(path.endswith(self.path), f"wrong path {path}")

    def streams(self, path, body):
        require(body.get("stream", True) is True, "stream is not true")
        if "stream_options" in body:
            require(isinstance(self, Chat) and "stream" in body, "stream_options is not allowed")
            require(body["stream_options"] == {"include_usage": True}, "unknown stream_options")
        return "stream" in body


class OpenAIDialect(Dialect):
    def error(self, status, message, code=None):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def overflow(self, tokens, window):
        message = f"Your input of {tokens} tokens exceeds the context window of {window}."
        return self.error(400, message, "context_length_exceeded")

    def out_of_credit(self):
        return self.error(429, "You exceeded your current quota.", "insufficient_quota")


class Chat(OpenAIDialect):
    path = "/chat/completions"

    def output_cap(self, body):
        caps = [body[key] for key in ("max_tokens", "max_completion_tokens") if key in body]
        require(len(caps) == 1, "exactly one output cap is expected")
        return caps[0]

    def tools(self, body):
        require(body.get("tools") != [], "tools is an empty array")
        return {
            tool["function"]["name"]: {
                "description": tool["function"].get("description"),
                "schema": tool["function"]["parameters"],
            }
            for tool in body.get("tools", [])
        }

    def system(self, body):
        return "".join(m["content"] for m in body["messages"] if m["role"] == "system")

    def messages(self, body):
        return [self.message(m) for m in body["messages"] if m["role"] != "system"]

    def message(self, wire):
        message = Message(wire["role"], text_of(wire.get("content")))
        if message.role == "tool":
            require(isinstance(wire.get("content"), str), "a tool message has no content")
            message.call_id = wire["tool_call_id"]
        elif message.role == "user":
            message.files = openai_files(wire["content"], "text")
        require(wire.get("tool_calls") != [], "tool_calls is an empty array")
        for call in wire.get("tool_calls", []):
            require(call["type"] == "function", "a call has the wrong type")
            function = call["function"]
            args = parse_arguments(function["arguments"])
            message.calls.append(Call(function["name"], args, call["id"]))
        message.state = self.state(wire)
        return message

    def state(self, turn):
        holders = [turn, *turn.get("tool_calls", [])]
        keys = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
        return [holder[key] for holder in holders for key in keys if key in holder]

    def render(self, reply, usage, signature):
        turn = {"role": "assistant", "content": reply.text or None, "refusal": None}
        if reply.finish == "refusal":
            turn.update(content=None, refusal=reply.text)
        if reply.calls:
            turn["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in reply.calls
            ]
        if signature:
            turn["reasoning_content"] = ""
            signed = turn["tool_calls"][0] if reply.calls else turn
            signed["extra_content"] = {"google": {"thought_signature": signature}}
        finish = "length" if reply.finish == "length" else "tool_calls" if reply.calls else "stop"
        body = {"choices": [{"index": 0, "message": turn, "finish_reason": finish}]}
        if usage:
            body["usage"] = {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "prompt_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
            }
        return body, self.state(turn)


class Responses(OpenAIDialect):
    path = "/responses"

    def output_cap(self, body):
        return body["max_output_tokens"]

    def tools(self, body):
        tools = body.get("tools", [])
        require(all("strict" in tool for tool in tools), "a tool leaves strict to the server")
        return {
            tool["name"]: {"description": tool.get("description"), "schema": tool["parameters"]}
            for tool in tools
        }

    def system(self, body):
        return body.get("instructions", "")

    def messages(self, body):
        messages = []
        for item in body["input"]:
            require("created_by" not in item, "unknown parameter created_by")
            if item.get("type") == "function_call_output":
                output = item["output"]
                require(isinstance(output, str | list), "a result is neither a string nor parts")
                files = openai_files(output, "input_text")
                messages.append(
                    Message("tool", text_of(output), call_id=item["call_id"], files=files)
                )
            elif item.get("role") == "user":
                files = openai_files(item["content"], "input_text")
                messages.append(Message("user", text_of(item["content"]), files=files))
            else:
                if not messages or messages[-1].role != "assistant":
                    messages.append(Message("assistant"))
                self.add_item(messages[-1], item)
        return messages

    def add_item(self, turn, item):
        if item.get("type") == "reasoning":
            require(item.get("encrypted_content"), "a reasoning item was not found")
            require(not turn.calls, "a reasoning item is out of order")
            turn.state.append(item)
        elif item.get("type") == "function_call":
            args = parse_arguments(item["arguments"])
            turn.calls.append(Call(item["name"], args, item["call_id"]))
        else:
            turn.text += text_of(item["content"])

    def render(self, reply, usage, signature):
        state = []
        if signature:
            item = {"type": "reasoning", "id": f"rs_{signature}", "summary": []}
            state.append({**item, "encrypted_content": signature})
        output = list(state)
        if reply.text:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            if reply.finish == "refusal":
                part = {"type": "refusal", "refusal": reply.text}
            item = {"type": "message", "id": "msg_1", "status": "completed"}
            output.append({**item, "role": "assistant", "content": [part]})
        for call in reply.calls:
            item = {"type": "function_call", "call_id": call.id, "name": call.name}
            output.append({**item, "arguments": call.arguments, "created_by": "stub"})
        body = {"object": "response", "status": "completed", "error": None, "output": output}
        if reply.finish == "length":
            body.update(status="incomplete", incomplete_details={"reason": "max_output_tokens"})
        if usage:
            body["usage"] = {
                "input_tokens": usage.input,
                "output_tokens": usage.output,
                "input_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
            }
        return body, state


def unmarked(blocks):
    """Marks for the cache may move without changing what thinking is bound to."""
    if not isinstance(blocks, list):
        return blocks
    return [{k: v for k, v in block.items() if k != "cache_control"} for block in blocks]


class Anthropic(Dialect):
    path = "/messages"
    binds_state_to_prefix = True

    def check_address(self, path, headers, body):
        vertex = r"/anthropic/models/[^/]+:(rawPredict|streamRawPredict)$"
        if cloud := re.search(vertex + r"|/model/[^/]+/invoke(-with-response-stream)?$", path):
            require(("stream" in body) == (cloud[1] == "streamRawPredict"), "stream is misplaced")
            version = body.get("anthropic_version", "")
            own = "vertex-2023-10-16" if cloud[1] else "bedrock-2023-05-31"
            require(version in (own, "2026-10-21"), f"bad anthropic_version {version!r}")
            require(not {"model", "cache_control"} & set(body), "extra inputs are not permitted")
        else:
            super().check_address(path, headers, body)
            require("anthropic-version" in headers, "anthropic-version is missing")
            require("anthropic_version" not in body, "extra inputs are not permitted")

    def streams(self, path, body):
        return super().streams(path, body) or "/invoke-with-response-stream" in path

    def cache_marks(self, body):
        groups = [body.get("tools"), body.get("system"), *(m["content"] for m in body["messages"])]
        holders = [holder for group in groups if isinstance(group, list) for holder in group]
        return [holder["cache_control"] for holder in [*holders, body] if "cache_control" in holder]

    def error(self, status, message, code=None):
        kinds = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
        kind = "api_error" if status >= 500 else kinds.get(status, "invalid_request_error")
        details = {"details": {"error_code": code}} if code else {}
        return {"type": "error", "error": {"type": kind, "message": message, **details}}

    def overflow(self, tokens, window):
        return self.error(400, f"prompt is too long: {tokens} tokens > {window} maximum")

    def out_of_credit(self):
        return self.error(429, "You exceeded your current quota.", "enforced_spend_limit_reached")

    def output_cap(self, body):
        return body["max_tokens"]

    def tools(self, body):
        if body.get("tool_choice") == {"type": "none"}:
            return {}
        return {
            tool["name"]: {"description": tool.get("description"), "schema": tool["input_schema"]}
            for tool in body.get("tools", [])
        }

    def system(self, body):
        return text_of(body.get("system"))

    def prefixes(self, body):
        """The digest of what precedes each turn, and last that of the whole request."""
        digest = hashlib.sha256(
            json.dumps([unmarked(body.get(key)) for key in ("system", "tools")]).encode()
        )
        for turn in body["messages"]:
            yield digest.hexdigest()
            digest.update(json.dumps([turn["role"], unmarked(turn["content"])]).encode())
        yield digest.hexdigest()

    def prefix(self, body):
        return list(self.prefixes(body))[-1]

    def messages(self, body):
        require(body["messages"][0]["role"] == "user", "the first turn is not the user's")
        lifetimes = [mark.get("ttl", "5m") for mark in self.cache_marks(body)]
        require(len(lifetimes) <= 4, "more than four marks for the cache")
        require(lifetimes == sorted(lifetimes), "a mark for an hour follows one for five minutes")
        messages = []
        for turn, prefix in zip(body["messages"], self.prefixes(body), strict=False):
            blocks = turn["content"]
            if isinstance(blocks, str):
                blocks = [{"type": "text", "text": blocks}]
            require(blocks, "a turn is empty")
            texts = [block["text"] for block in blocks if block["type"] == "text"]
            require(all(text.strip() for text in texts), "a text block is blank")
            if turn["role"] == "assistant":
                messages.append(self.assistant_turn(blocks, "".join(texts), prefix))
            else:
                messages.extend(self.user_block(block) for block in blocks)
        if any(message.calls for message in messages):
            require(body.get("tools"), "tool_use blocks need the tools parameter")
        return messages

    def assistant_turn(self, blocks, text, prefix):
        turn = Message("assistant", text, prefix=prefix)
        for block in blocks:
            if block["type"] == "tool_use":
                require(isinstance(block["input"], dict), "a tool_use input is not an object")
                require(NAME.match(block["id"]), f"bad tool_use id {block['id']!r}")
                turn.calls.append(Call(block["name"], block["input"], block["id"]))
            elif block["type"] != "text":
                require(not turn.calls, "a thinking block is out of order")
                turn.state.append(block)
        return turn

    def files(self, blocks):
        files = []
        for block in blocks if isinstance(blocks, list) else []:
            if block["type"] == "text":
                require(block["text"].strip(), "a text block is blank")
                continue
            source, is_image = block["source"], block["type"] == "image"
            require(source["type"] == "base64", "a source is of the wrong type")
            require(not is_image or len(source["data"]) <= 10**7, "image exceeds 10 MB maximum")
            files.append(
                read_file(source["media_type"], source["data"], IMAGES if is_image else PDF)
            )
        return files

    def user_block(self, block):
        if block["type"] != "tool_result":
            return Message("user", block.get("text", ""), files=self.files([block]))
        text, is_error = text_of(block.get("content")), block.get("is_error", False)
        require(text or not is_error, "an error result is empty")
        files = self.files(block.get("content"))
        return Message("tool", text, call_id=block["tool_use_id"], is_error=is_error, files=files)

    def render(self, reply, usage, signature):
        state = [{"type": "thinking", "thinking": "", "signature": signature}] if signature else []
        content = list(state)
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        for call in reply.calls:
            try:
                args = json.loads(call.arguments)
            except ValueError:
                args = call.args
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": args})
        reasons = {"length": "max_tokens", "refusal": "refusal", "pause": "pause_turn"}
        reason = reasons.get(reply.finish, "tool_use" if reply.calls else "end_turn")
        body = {"type": "message", "role": "assistant", "content": content, "stop_reason": reason}
        if usage:
            body["usage"] = {
                "input_tokens": usage.input - usage.cached - usage.cache_write,
                "cache_read_input_tokens": usage.cached,
                "cache_creation_input_tokens": usage.cache_write,
                "output_tokens": usage.output,
            }
        return body, state


class Gemini(Dialect):
    path = (":generateContent", ":streamGenerateContent")
    MEMBERS = frozenset(
        [
            "contents",
            "systemInstruction",
            "tools",
            "toolConfig",
            "generationConfig",
            "safetySettings",
            "labels",
        ]
    )
    FUNCTION_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}\Z")
    NO_SIGNATURE = "skip_thought_signature_validator"

    def check_address(self, path, headers, body):
        super().check_address(path, headers, body)
        parts = [part for content in body["contents"] for part in content["parts"]]
        if re.search(r"/gemini-[12]\.", path):
            has_files = any("parts" in part.get("functionResponse", {}) for part in parts)
            require(not has_files, "multimodal function responses are not supported for this model")

    def streams(self, path, body):
        streams = ":streamGenerateContent" in path
        require(streams == bool(re.search(r"[?&]alt=sse(&|$)", path)), "alt=sse is misplaced")
        return streams

    def error(self, status, message, code=None):
        names = {401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        name = "UNAVAILABLE" if status >= 500 else names.get(status, "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": code or name}}

    def overflow(self, tokens, window):
        return self.error(
            400,
            f"The input token count ({tokens}) exceeds the maximum number of tokens ({window}).",
        )

    def out_of_credit(self):
        body = self.error(429, "You exceeded your current quota.")
        daily = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
        kind = "type.googleapis.com/google.rpc.QuotaFailure"
        body["error"]["details"] = [{"@type": kind, "violations": [daily]}]
        return body

    def output_cap(self, body):
        require(set(body) <= self.MEMBERS, f"unknown names: {set(body) - self.MEMBERS}")
        config = body["generationConfig"]
        is_json = config.get("responseMimeType") == "application/json"
        require(is_json or "responseJsonSchema" not in config, "a schema needs its media type")
        require(not (is_json and "tools" in body), "function calling cannot go with JSON output")
        require("max_output_tokens" not in config, "the output cap is given twice")
        return config["maxOutputTokens"]

    def tools(self, body):
        require("tools" in body or "toolConfig" not in body, "toolConfig without functions")
        declared = [f for tool in body.get("tools", []) for f in tool["functionDeclarations"]]
        require(all(self.FUNCTION_NAME.match(f["name"]) for f in declared), "invalid function name")
        return {
            f["name"]: {"description": f.get("description"), "schema": f["parametersJsonSchema"]}
            for f in declared
        }

    def system(self, body):
        return text_of(body.get("systemInstruction", {}).get("parts"))

    def messages(self, body):
        require(body["contents"][0]["role"] == "user", "the first turn is not the user's")
        require(body["contents"][-1]["role"] == "user", "the last turn is not the user's")
        messages = []
        for content in body["contents"]:
            parts = content["parts"]
            require(parts, "contents.parts must not be empty")
            require(content["role"] in ("user", "model"), f"bad role {content['role']}")
            require({"text": ""} not in parts, "a text part is empty")
            if content["role"] == "model":
                messages.append(self.model_turn(parts, len(messages)))
            elif any("functionResponse" in part for part in parts):
                messages.extend(self.results(parts, messages[-1].calls))
            else:
                messages.extend(
                    Message("user", part.get("text", ""), files=self.files([part]))
                    for part in parts
                )
        return messages

    def files(self, parts):
        accepted = set(SIGNATURES) - {"image/gif"}
        blobs = [part["inlineData"] for part in parts if "text" not in part]
        return [read_file(blob["mimeType"], blob["data"], accepted) for blob in blobs]

    def model_turn(self, parts, position):
        turn = Message("assistant")
        for part in parts:
            if part.get("thoughtSignature", self.NO_SIGNATURE) != self.NO_SIGNATURE:
                turn.state.append(part["thoughtSignature"])
            if call := part.get("functionCall"):
                require(isinstance(call.get("args", {}), dict), "args is not an object")
                require(self.FUNCTION_NAME.match(call["name"]), "invalid function name")
                id = call.get("id", f"unnamed_{position}_{len(turn.calls)}")
                turn.calls.append(Call(call["name"], call.get("args", {}), id))
            elif not part.get("thought"):
                turn.text += part["text"]
        return turn

    def results(self, parts, calls):
        require(len(parts) == len(calls), "there must be one response part for each call")
        for part, call in zip(parts, calls, strict=True):
            result = part["functionResponse"]
            require(result["name"] == call.name, "a response has another name than its call")
            require(("id" in result) != call.id.startswith("unnamed_"), "only one has an id")
            [(key, text)] = result["response"].items()
            files = self.files(result.get("parts", []))
            yield Message(
                "tool",
                text,
                call_id=result.get("id", call.id),
                is_error=key == "error",
                files=files,
            )

    def render(self, reply, usage, signature):
        parts = [{"text": reply.text}] if reply.text or not reply.calls else []
        for call in reply.calls:
            try:
                args = json.loads(call.arguments)
            except ValueError:
                args = call.args
            id = {"id": call.id} if call.id else {}
            parts.append({"functionCall": {**id, "name": call.name, "args": args}})
        if signature:
            parts[-len(reply.calls)]["thoughtSignature"] = signature
        reason = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(reply.finish, "STOP")
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        body = {"candidates": [candidate]}
        if usage:
            body["usageMetadata"] = {
                "promptTokenCount": usage.input,
                "cachedContentTokenCount": usage.cached,
                "candidatesTokenCount": usage.output - usage.output // 2,
                "thoughtsTokenCount": usage.output // 2,
            }
        return body, [signature] if signature else []


DIALECTS = {
    "openai_chat": Chat(),
    "openai_responses": Responses(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
}
