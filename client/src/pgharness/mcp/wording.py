"""The tools and the results, as the outside model reads them."""

import base64
from typing import Any

from mcp import types

from pgharness import exact_json
from pgharness.records import ToolCall

STATUS_TOOL = "harness_call_status"
REPEAT_OF = "harness_repeat_of"

_STATUS_DESCRIPTION = types.Tool(
    name=STATUS_TOOL,
    description="Tells how one of your earlier calls stands, such as one that waits for a person, "
    "and gives its result once it has ended.",
    input_schema={
        "type": "object",
        "properties": {"call_id": {"type": "integer", "description": "The call's id."}},
        "required": ["call_id"],
        "additionalProperties": False,
    },
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)

_REPEAT_OF_SCHEMA = {
    "type": "integer",
    "description": "Leave this out, unless a reply said that an equal call was not made again "
    "and you mean to make a second one. Then give the call_id of that reply.",
}


def instructions(listed: dict[str, Any]) -> str:
    text = (
        "Each call of these tools is checked and recorded. Some wait for a person's approval, "
        "which you cannot give: pass the link on to your user, and go on with other work. "
        f"Such a call is made once it is approved, and {STATUS_TOOL} tells its outcome."
    )
    if listed["constraints"]:
        text += "\n\nKeep to these constraints at all times:"
    return text + "".join(f"\n- {constraint}" for constraint in listed["constraints"])


def _tool(listed: dict[str, Any]) -> types.Tool:
    writes = listed["writes"]
    schema = listed["input_schema"] | {"type": "object"}
    if writes:
        schema["properties"] = schema.get("properties", {}) | {REPEAT_OF: _REPEAT_OF_SCHEMA}
    # Clients keep the first list of tools, so one that was left out would never appear.
    sentences = [listed.get("description", "")]
    if listed["after"]:
        sentences.append(f"Call {' and '.join(listed['after'])} first, and read the result.")
    return types.Tool(
        name=listed["name"],
        description=" ".join(sentences).strip(),
        input_schema=schema,
        annotations=types.ToolAnnotations(
            read_only_hint=not writes,
            destructive_hint=writes and listed["risk"] != "low",
            idempotent_hint=not writes,
            open_world_hint=listed["remote"],
        ),
    )


def tools(listed: dict[str, Any]) -> list[types.Tool]:
    for tool in listed["tools"]:
        if tool["name"] == STATUS_TOOL or REPEAT_OF in tool["input_schema"].get("properties", {}):
            raise ValueError(
                f'tool "{tool["name"]}" cannot be served, because the names "{STATUS_TOOL}" '
                f'and "{REPEAT_OF}" are the gate\'s own'
            )
    return [*map(_tool, listed["tools"]), _STATUS_DESCRIPTION]


def error(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=f"Error: {text}")], is_error=True)


def _file(attachment: int, media_type: str, content: bytes) -> types.ContentBlock:
    data = base64.b64encode(content).decode()
    if media_type.startswith("image/"):
        return types.ImageContent(data=data, mime_type=media_type)
    return types.EmbeddedResource(
        resource=types.BlobResourceContents(
            uri=f"harness://attachments/{attachment}", mime_type=media_type, blob=data
        )
    )


def result(
    call: ToolCall, is_repeated: bool, files: list[tuple[int, str, bytes]], console_url: str
) -> types.CallToolResult:
    """The result is text alone: many clients would read structured content into floats."""
    texts = [call.text or ""]
    meta: dict[str, Any] = {"harness/call_id": call.run_id, "harness/status": call.status}
    if call.diff is not None:
        diff = exact_json.dumps(call.diff, ensure_ascii=False)
        texts.append(f"It would make these changes: {diff}")
    if call.status in ("waiting_for_approval", "waiting_for_input"):
        meta["harness/approval_url"] = link = f"{console_url}/inbox/{call.approval_id}"
        texts.append(f"A person decides at {link}")
    if is_repeated:
        meta["harness/repeated"] = True
        texts.append(
            f"This is the reply to your earlier, equal call, whose call_id is {call.run_id}. "
            "It was not made again. If you mean to make a second one, "
            f'add "{REPEAT_OF}": {call.run_id} to the arguments.'
        )
    if not call.ended:
        texts.append(f'To learn the outcome, call {STATUS_TOOL} with "call_id": {call.run_id}.')
    return types.CallToolResult(
        content=[*(types.TextContent(text=text) for text in texts), *(_file(*f) for f in files)],
        is_error=call.is_error,
        _meta=meta,
    )
