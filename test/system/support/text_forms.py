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
    "qwen, a value unclosed": "<function=note><parameter=body>7<parameter=x>8</parameter>"
    "</function>",
    "glm, a value unclosed": "<tool_call>note<arg_key>body</arg_key><arg_value>7"
    "<arg_key>x</arg_key><arg_value>8</arg_value></tool_call>",
    "arguments twice": f'<tool_call>{NOTE[:-1]}, "parameters": {{"body": "8"}}}}</tool_call>',
    "harmony, stripped": 'analysisHm.assistantcommentary to=functions.note json{"body": "7"}',
    "qwen coder": f"<tools>\n{NOTE}\n</tools>",
    "in a fence alone": f"```xml\n<tool_call>\n{NOTE}\n</tool_call>\n```",
    "phi": f"functools[{NOTE}]",
    "cohere": '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "note", "parameters": {}}]'
    "<|END_ACTION|>",
    "llama 4": '<|python_start|>[note(body="7")]<|python_end|>',
    "function gemma": "<start_function_call>call:note{body:7}<end_function_call>",
    "apertus": '<|tools_prefix|>[{"note": {"body": "7"}}]<|tools_suffix|>',
    "minicpm": '<function name="note"><param name="body">7</param></function>',
    "bare, broken": NOTE[:-1],
    "bare, with a made-up result": f"{NOTE}\nI have noted it.",
    "bare, after a line that is no call": f'{{"thought": "Note it."}}\n{NOTE}',
    "bare, after a made-up tool": f"{NOTE.replace('note', 'think')}\n{NOTE}",
    "in other tags, after prose": f"I found {{}}, so:\n<tools>\n{NOTE}\n</tools>",
    "bare, after prose": f"I will call this:\n```json\n{NOTE}\n```",
}

# Each is reasoning, and then the answer "Done."
REASONING = {
    "think": "<think>\nHm.\n</think>\n\nDone.",
    "twice": "<think>Hm.</think><think>So.</think>Done.",
    "opened by the template": "Hm, with ``` in it.\n</think>\n\nDone.",
    "opened by the template, tight": "Hm.</think>Done.",
    "that speaks of its tags": "No <think> here, nor `</think>`.\n</think>\n\nDone.",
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
    "Use this:\n```python\nanswer = text.rpartition('x</think>')[2]\n```\nThat is all.",
    "The template ends in:\n```\n</think>\n```\nand so on.",
    "The tag is **</think>** in Qwen.",
    "Write `Hm.</think>` there.",
    "It writes <think>Hm.</think> first.",
    'Here it is: {"log": "Hm.</think>So."}',
    '{"name": "Ada", "arguments": {"for": 1}} is her record.',
    '{"name": "note"}',
    '{"name": "Ada", "arguments": {"for": 1}}',
    '{"name": "note", "arguments": {}, "calls_today": 3}',
    "note(s) were taken.",
    "[]",
]
