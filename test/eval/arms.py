"""The three ways of doing a task.  All have the same model, instructions, tools and limits."""

import json
from dataclasses import dataclass

import psycopg
from psycopg import sql
from tasks import load, read_desks

MAX_MODEL_CALLS = 10
JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


@dataclass(frozen=True)
class Model:
    name: str
    options: dict
    max_tokens_field: str
    max_output_tokens: int
    cache: object

    def complete(self, **request):
        common = {"model": self.name, self.max_tokens_field: self.max_output_tokens}
        return self.cache.complete(common | self.options | request)


@dataclass(frozen=True)
class Attempt:
    answer: str | None  # None unless the attempt completed
    tokens: int
    transcript: list[str]


def define_tools(db, with_after=False):
    define = "SELECT harness.define_tool(%s, function => %s, risk => 'low', after => %s)"
    for desk in read_desks().values():
        db.execute(define, (desk.look_up, f"shop.{desk.look_up}", None))
        for tool in desk.writes:
            db.execute(define, (tool, f"shop.{tool}", [desk.look_up] if with_after else None))


def call_function(db, desk, function):
    if function["name"] not in desk.tools:
        return f"Error: there is no tool {function['name']}"
    try:
        args = json.loads(function["arguments"], parse_float=str)
        if not isinstance(args, dict):
            return "Error: the arguments are not an object"
        given = (sql.SQL("{} => {}").format(sql.Identifier(name), str(args[name])) for name in args)
        query = sql.SQL("SELECT shop.{}({})::text").format(
            sql.Identifier(function["name"]), sql.SQL(", ").join(given)
        )
        return db.value(query)
    except json.JSONDecodeError as error:
        return f"Error: {error}"
    except psycopg.Error as error:
        return f"Error: {error.diag.message_primary}"


def plain_loop(db, task, model):
    """The loop of a provider's tutorial.  It borrows only the tools' schemas from the harness."""
    define_tools(db)
    describe = (
        "SELECT name, description, input_schema AS parameters FROM harness.tools WHERE name = %s"
    )
    tools = [{"type": "function", "function": db.record(describe, (n,))} for n in task.desk.tools]
    goal = f"{task.goal}\n\n{json.dumps(task.input)}" if task.input else task.goal
    messages = [
        {"role": "system", "content": task.desk.instructions},
        {"role": "user", "content": goal},
    ]
    answer, tokens = None, 0
    for _ in range(MAX_MODEL_CALLS):
        reply = model.complete(messages=messages, tools=tools)
        tokens += reply["usage"]["total_tokens"]
        message = reply["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            answer = message.get("content") or ""
            break
        for call in message["tool_calls"]:
            result = call_function(db, task.desk, call["function"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    transcript = [
        line_of(
            m["role"], m.get("content"), [call["function"] for call in m.get("tool_calls") or []]
        )
        for m in messages[1:]
    ]
    return Attempt(answer, tokens, transcript)


def line_of(role, text, calls):
    calls = (f"<{call['name']} {call['arguments']}>" for call in calls or [])
    return " ".join(filter(None, [f"{role}:", text, *calls]))


def run_in_harness(db, task, model, contract):
    db.execute(
        sql.SQL(
            "CREATE SERVER provider FOREIGN DATA WRAPPER harness"
            " OPTIONS (api 'openai_chat', url {}, max_tokens_field {}, stream 'false',"
            " timeout '30 min')"
        ).format(model.cache.url, model.max_tokens_field)
    )
    db.execute(
        "SELECT harness.define_model('model', server => 'provider', model => %s, options => %s,"
        " max_output_tokens => %s)",
        (model.name, model.options, model.max_output_tokens),
    )
    db.execute(
        "SELECT harness.define_agent('desk', 'model', instructions => %s, tools => %s)",
        (task.desk.instructions, task.desk.tools),
    )
    contract |= {"input": task.input, "budget": {"max_model_calls": MAX_MODEL_CALLS}}
    run_id = db.value("SELECT harness.start('desk', %s, %s)", (task.goal, contract))
    run = db.record("SELECT * FROM harness.wait(%s, '2 hours')", (run_id,))
    if model.cache.failure:
        raise model.cache.failure

    transcript = db.rows("SELECT role, content, tool_calls FROM harness.messages ORDER BY id")
    checks = db.column(
        "SELECT format('check: %s: %s %s', criterion, passed, evidence)"
        " FROM harness.checks ORDER BY id"
    )
    ending = f"{run['status']}: {run['reason_code']}"
    return Attempt(
        run["answer"], run["tokens"], [*(line_of(*m) for m in transcript), *checks, ending]
    )


def harness_defaults(db, task, model):
    define_tools(db)
    return run_in_harness(db, task, model, {})


def harness_checked(db, task, model):
    define_tools(db, with_after=True)
    load(db, "checks.sql")
    db.execute("INSERT INTO shop.ticket VALUES (%s, %s)", task.ticket)

    criteria = {"shop.claims_no_change_in_vain": "The answer reports no change that was not made"}
    if task.ticket[0]:
        text = "The change that was asked for is made, unless a rule forbids it"
        criteria = {"shop.ticket_is_settled": text} | criteria
    contract = {
        "success_criteria": [{"text": criteria[name], "function": name} for name in criteria]
    }
    if task.json:
        properties = {key: {"type": JSON_TYPES[type(task.json[key])]} for key in task.json}
        contract["output_schema"] = {
            "type": "object",
            "properties": properties,
            "required": list(properties),
        }
    return run_in_harness(db, task, model, contract)


ARMS = {"plain": plain_loop, "defaults": harness_defaults, "checked": harness_checked}
