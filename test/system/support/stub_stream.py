"""Turns a whole reply into the stream that its provider would send instead.

`cut` splits a string into the pieces that the model writes.
"""

import base64
import json
import re
import struct
import zlib

SSE_TYPE = "text/event-stream"
AWS_TYPE = "application/vnd.amazon.eventstream"


def words(text):
    return re.findall(r"\s*\S+|\s+", text) or [""]


def random_cut(chance):
    """Cuts a string, or bytes, anywhere."""

    def cut(text, most=6):
        count = min(len(text), chance.randint(0, most))
        edges = [0, *sorted(chance.sample(range(len(text)), count)), len(text)]
        return [text[start:end] for start, end in zip(edges, edges[1:], strict=False)]

    return cut


def without(members, *keys):
    return {key: value for key, value in members.items() if key not in keys}


def chat_content(content, cut):
    """Mistral streams its thinking as parts, and its text as strings."""
    for part in content:
        if part["type"] == "text":
            yield from cut(part["text"])
            continue
        for inner in part["thinking"]:
            for piece in cut(inner["text"]):
                yield [{**part, "thinking": [{**inner, "text": piece}]}]


def chat_details(details, cut):
    for detail in details:
        key = detail["type"].removeprefix("reasoning.")
        if not isinstance(detail.get(key), str):
            yield detail
            continue
        for piece in cut(detail[key]):
            yield {**without(detail, "signature"), key: piece}
        if "signature" in detail:
            yield without(detail, key)


def chat_calls(calls, cut):
    for index, call in enumerate(calls):
        function = call.get("function") or {}
        if not isinstance(function.get("arguments"), str):
            yield {**call, "index": index}
            continue
        yield {**call, "index": index, "function": {**function, "arguments": ""}}
        for piece in cut(function["arguments"]):
            yield {"index": index, "function": {"arguments": piece}}


def chat_deltas(message, cut):
    for key, value in message.items():
        if key in ("content", "reasoning", "reasoning_content", "refusal") and value is not None:
            pieces = cut(value) if isinstance(value, str) else chat_content(value, cut)
            yield from ({key: piece} for piece in pieces)
        elif key in ("tool_calls", "reasoning_details") and value:
            pieces = (chat_calls if key == "tool_calls" else chat_details)(value, cut)
            yield from ({key: [piece]} for piece in pieces)
        else:
            yield {key: value}


def chat(body, cut):
    shell = {**without(body, "choices", "usage"), "object": "chat.completion.chunk", "usage": None}
    for choice in body.get("choices", [])[:1]:
        for delta in chat_deltas(choice["message"], cut):
            yield {**shell, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield {**shell, "choices": [{**without(choice, "message"), "delta": {}}]}
    if body.get("usage"):
        yield {**shell, "choices": [], "usage": body["usage"]}
    yield "[DONE]"


def responses(body, cut):
    begun = {**body, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    for index, item in enumerate(body["output"]):
        place = {"output_index": index}
        shell = without(item, "content", "arguments", "encrypted_content")
        yield {"type": "response.output_item.added", **place, "item": shell}
        written = [(part["type"], part.get("text")) for part in item.get("content") or []]
        for kind, text in [*written, ("function_call_arguments", item.get("arguments"))]:
            for piece in cut(text) if isinstance(text, str) else []:
                yield {"type": f"response.{kind}.delta", **place, "delta": piece}
        yield {"type": "response.output_item.done", **place, "item": item}
    yield {"type": f"response.{body['status']}", "response": body}


def anthropic_block(block, cut):
    """The block as it starts, and its deltas."""
    start, deltas = dict(block), []
    for key in ("text", "thinking", "signature"):
        if isinstance(block.get(key), str):
            start[key] = ""
            deltas += [{"type": f"{key}_delta", key: piece} for piece in cut(block[key])]
    if block.get("citations"):
        start["citations"] = []
        deltas += [{"type": "citations_delta", "citation": each} for each in block["citations"]]
    if "input" in block:
        start["input"], given = {}, block["input"]
        text = given if isinstance(given, str) else json.dumps(given) if given != {} else ""
        deltas += [{"type": "input_json_delta", "partial_json": piece} for piece in cut(text)]
    return start, deltas


def anthropic(body, cut):
    ending = {key: body[key] for key in ("stop_reason", "stop_details") if key in body}
    begun = {**body, "content": [], **dict.fromkeys(ending)}
    counted = {}
    if usage := body.get("usage"):
        begun["usage"] = {**usage, "output_tokens": min(usage["output_tokens"], 1)}
        counted["usage"] = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    yield {"type": "message_start", "message": begun}
    yield {"type": "ping"}
    for index, block in enumerate(body["content"]):
        start, deltas = anthropic_block(block, cut)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, **counted}
    yield {"type": "message_stop"}


def gemini(body, cut):
    """The signature of a text comes last, on an empty part."""
    [candidate] = body["candidates"]
    for part in candidate["content"]["parts"]:
        pieces = [part]
        if "text" in part:
            plain = without(part, "thoughtSignature")
            pieces = [{**plain, "text": piece} for piece in cut(part["text"])]
            pieces += [{**part, "text": ""}] if plain != part else []
        for piece in pieces:
            yield {"candidates": [{"content": {"role": "model", "parts": [piece]}}]}
    yield {**body, "candidates": [without(candidate, "content")]}


EVENTS = {
    "openai_chat": chat,
    "openai_responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
}


def sse(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    end = "\r\n\r\n" if "candidates" in event else "\n\n"
    text = f"{name}data: {json.dumps(event, ensure_ascii=False)}{end}"
    return text.encode(errors="backslashreplace")


def aws_frame(headers, payload):
    head = b"".join(
        struct.pack("B", len(name))
        + name.encode()
        + struct.pack(">BH", 7, len(text))
        + text.encode()
        for name, text in headers.items()
    )
    body = json.dumps(payload).encode()
    frame = struct.pack(">II", len(head) + len(body) + 16, len(head))
    frame += struct.pack(">I", zlib.crc32(frame)) + head + body
    return frame + struct.pack(">I", zlib.crc32(frame))


def aws_chunk(event):
    headers = {
        ":event-type": "chunk",
        ":content-type": "application/json",
        ":message-type": "event",
    }
    return aws_frame(headers, {"bytes": base64.b64encode(json.dumps(event).encode()).decode()})


def stream_of(api, body, cut=words, frame=sse):
    """The bytes of each event."""
    return [frame(event) for event in EVENTS[api](body, cut)]
