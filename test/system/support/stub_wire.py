"""The three provider APIs as the stub model reads and writes them.

Each dialect turns a request body into neutral messages, refusing what the provider
would refuse, and a neutral reply into a response body.
"""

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
    is_error: bool = False  # only Anthropic has the flag
    state: list = field(default_factory=list)  # thinking, reasoning items or signatures
    prefix: str | None = None  # Anthropic: a digest of all that came before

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
        return "".join(part.get("text", part.get("refusal")) for part in content)
    return content or ""


class OpenAIDialect:
    binds_state_to_prefix = False

    def prefix(self, body):
        return None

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
        keys = ("reasoning_content", "reasoning_details", "extra_content")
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
                require(isinstance(item["output"], str), "a result is not a string")
                messages.append(Message("tool", item["output"], call_id=item["call_id"]))
            elif item.get("role") == "user":
                messages.append(Message("user", text_of(item["content"])))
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
            output.append({"type": "message", "role": "assistant", "content": [part]})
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


class Anthropic:
    path = "/messages"
    binds_state_to_prefix = True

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
        digest = hashlib.sha256(json.dumps([body.get("system"), body.get("tools")]).encode())
        for turn in body["messages"]:
            yield digest.hexdigest()
            digest.update(json.dumps(turn).encode())
        yield digest.hexdigest()

    def prefix(self, body):
        return list(self.prefixes(body))[-1]

    def messages(self, body):
        require(body["messages"][0]["role"] == "user", "the first turn is not the user's")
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

    def user_block(self, block):
        if block["type"] == "text":
            return Message("user", block["text"])
        text, is_error = text_of(block.get("content")), block.get("is_error", False)
        require(text or not is_error, "an error result is empty")
        return Message("tool", text, call_id=block["tool_use_id"], is_error=is_error)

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


DIALECTS = {"openai_chat": Chat(), "openai_responses": Responses(), "anthropic": Anthropic()}
