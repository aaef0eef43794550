"""What open-weights models write where their server has no parser for it."""

NOTE = '{"name": "note", "arguments": {"body": "7"}}'

# Each is one call of note with the text "7".
READABLE_CALLS = {
    "hermes": f"<tool_call>\n{NOTE}\n</tool_call>",
    "hermes, unclosed": f"<tool_call>{NOTE}",
    "after prose": f"I will note it. <tool_call>{NOTE}</tool_call>\n",
    "after reasoning": f"<think>Use <tool_call>?</think>\n<tool_call>{NOTE}</tool_call>",
    "qwen": "<tool_call>\n<function=note>\n<parameter=body>\n7\n</parameter>\n</function>\n"
    "</tool_call>",
    "qwen, unwrapped": "<function=note><parameter=body>7</parameter></function>",
    "glm": "<tool_call>note\n<arg_key>body</arg_key>\n<arg_value>7</arg_value>\n</tool_call>",
    "llama": '<function=note>{"body": "7"}</function>',
    "llama, tagged": '<|python_tag|>{"name": "note", "parameters": {"body": "7"}}',
    "mistral": f"[TOOL_CALLS][{NOTE}]",
    "mistral, newer": '[TOOL_CALLS]note[ARGS]{"body": "7"}',
    "nemotron": f"<TOOLCALL>[{NOTE}]</TOOLCALL>",
    "bare": NOTE,
    "bare, fenced": f"```json\n{NOTE}\n```",
    "bare, as on the wire": '{"tool_calls": [{"type": "function", "function":'
    ' {"name": "note", "arguments": "{\\"body\\": \\"7\\"}"}}]}',
}

UNREADABLE_CALLS = {
    "broken": '<tool_call>{"name": "note", "arguments": {"body": }</tool_call>',
    "cut short": "<tool_call><function=note><parameter=body>7</parameter>",
    "with a made-up result": f"<tool_call>{NOTE}</tool_call>\nI have noted it.",
    "only closed": f"{NOTE}\n</tool_call>",
    "deepseek": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>note<｜tool▁sep｜>{}",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.note:0",
    "harmony": '<|channel|>commentary to=functions.note<|message|>{"body": "7"}',
    "invoke": 'Noting.\n<function_calls>\n<invoke name="note">\n</invoke>\n</function_calls>',
    "python": '[note(body="7")]',
    "gemma": '```tool_code\nnote(body="7")\n```',
    "bare, in a sentence": f"I will call {NOTE}.",
    "bare, twice": f"{NOTE}\n{NOTE}",
    "bare, after prose": f"I will call this:\n```json\n{NOTE}\n```",
}

# Each is reasoning, and then the answer "Done."
REASONING = {
    "think": "<think>\nHm.\n</think>\n\nDone.",
    "twice": "<think>Hm.</think><think>So.</think>Done.",
    "opened by the template": "Hm, with ``` in it.\n</think>\n\nDone.",
    "opened by the template, tight": "Hm.</think>Done.",
    "after a word": "Sure.\n<think>Hm.</think>\nDone.",
    "magistral": "[THINK]Hm.[/THINK]Done.",
    "kimi": "◁think▷Hm.◁/think▷Done.",
    "gemma": "<|channel>thought\nHm.<channel|>Done.",
    "harmony": "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant"
    "<|channel|>final<|message|>Done.",
    "harmony, stripped": "analysisHm.assistantfinalDone.",
    "bedrock": "<reasoning>Hm.</reasoning>Done.",
    "gemini": "<thought>Hm.</thought>Done.",
}

# These only resemble the others.
ANSWERS = [
    "Hermes models put a call in <tool_call> tags, and end reasoning with </think> as a rule.",
    f"A call looks like `<tool_call>{NOTE}</tool_call>`.",
    f"For example:\n```\n<think>Hm.</think>\n<tool_call>\n{NOTE}\n</tool_call>\n```\nThat is all.",
    '{"log": "Hm.</think><tool_call>{}</tool_call>"}',
    '{"name": "note"}',
    '{"name": "Ada", "arguments": {"for": 1}}',
    '{"name": "note", "arguments": {}, "calls_today": 3}',
    "note(s) were taken.",
    "[]",
]
