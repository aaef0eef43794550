"""tau-bench's retail tasks and recorded conversations, through the workers over HTTP."""

import json
from collections import Counter
from pathlib import Path

import pytest

from cluster import wait_until
from stub_model import APIS, Call, Reply, Usage


class Shop:
    """The shop with its tools. Its runs act as a role that cannot write the initial records."""

    def __init__(self, db, stub, directory, reversible=False):
        self.db = db
        self.stub = stub
        self.directory = directory
        db.cluster.configure({"harness.tenant_setting": "app.tenant_id"})
        self.clerk = db.create_role("clerk", "run")
        db.execute(Path(__file__).with_name("tau_retail.sql").read_text())
        for kind in ("user", "order", "product"):
            db.execute(
                """INSERT INTO retail.initial (kind, id, record)
                   SELECT %s, key, value::jsonb FROM json_each(%s::json)""",
                (kind, self.text(f"{kind}s.json")),
            )
        db.execute("ANALYZE retail.initial")
        self.initial = {kind: self.json(f"{kind}.json") for kind in ("users", "orders")}

        tools = [tool["function"] for tool in self.json("tools.json")]
        self.tools = [tool["name"] for tool in tools]
        for tool in tools:
            db.execute(
                """SELECT harness.define_tool(%(name)s, function => 'retail.' || %(name)s,
                       description => %(description)s, input_schema => %(schema)s,
                       risk => 'low', reversible => %(reversible)s AND provolatile = 'v')
                   FROM pg_proc WHERE oid = ('retail.' || %(name)s)::regproc""",
                tool | {"schema": json.dumps(tool["parameters"]), "reversible": reversible},
            )

    def text(self, name):
        return (self.directory / "tau-retail" / name).read_text()

    def json(self, name):
        return json.loads(self.text(name))

    def start(self, tenant, policy, goals, replies, **contract):
        """Queue one thread of runs for a tenant. Tenants take turns at the provider APIs."""
        api = APIS[len(self.stub.models) % len(APIS)]
        model = self.stub.define_model(self.db, tenant, replies, api, signed=True)
        self.db.execute(
            "SELECT harness.define_agent(%s, model => %s, instructions => %s, tools => %s)",
            (tenant, tenant, self.text(policy), self.tools),
        )
        self.clerk.execute("SELECT set_config('app.tenant_id', %s, false)", (tenant,))
        for goal in goals:
            self.clerk.execute(
                "SELECT harness.start(%s, %s, %s)", (tenant, goal, {"thread_id": "chat"} | contract)
            )
        return model

    def finish(self):
        unfinished = "SELECT count(*) FROM harness.runs WHERE finished_at IS NULL"
        wait_until(lambda: self.db.value(unfinished) == 0, timeout=240, message="the runs to end")
        failed = "SELECT tenant_id, reason FROM harness.runs WHERE status <> 'completed'"
        assert self.db.rows(failed) == []

    def changes(self, tenant):
        """Every record that differs from its initial form, as the data set lists them."""
        changes = {"users": {}, "orders": {}}
        for kind, key, record in self.db.rows(
            """SELECT kind, id, c.record FROM retail.changed c LEFT JOIN retail.initial i
               USING (kind, id) WHERE tenant = %s AND c.record IS DISTINCT FROM i.record""",
            (tenant,),
        ):
            changes[f"{kind}s"][key] = record
        return changes

    def actions(self, tenant):
        return self.db.records(
            """SELECT a.* FROM harness.actions a JOIN harness.runs r ON r.id = a.run_id
               WHERE r.tenant_id = %s ORDER BY a.id""",
            (tenant,),
        )

    def answers(self, tenant):
        return self.db.column(
            "SELECT answer FROM harness.runs WHERE tenant_id = %s ORDER BY id", (tenant,)
        )


@pytest.fixture
def shop(data_dir, stub, db):
    return Shop(db, stub, data_dir)


def assert_results_reached(model, actions):
    """The model's last request holds each action's recorded result or error, in order."""
    for action, result in zip(actions, model.requests[-1].results, strict=True):
        if action["status"] != "confirmed":
            assert action["reason"] in result.text
        elif isinstance(action["result"], str):
            assert action["result"] in result.text
        else:
            assert result.json == action["result"]


def test_every_task_reaches_its_final_state_and_is_undone(data_dir, stub, db):
    shop = Shop(db, stub, data_dir, reversible=True)
    tasks = {f"task_{task['id']}": task for task in shop.json("tasks.json")}
    models = {}
    for tenant, task in tasks.items():
        calls = [Call(action["name"], action["arguments"]) for action in task["actions"]]
        models[tenant] = shop.start(tenant, "policy.md", [task["instruction"]], [*calls, "Done."])
    shop.finish()

    statuses = Counter()
    for tenant, task in tasks.items():
        assert shop.changes(tenant) == task["expected_changes"], tenant
        actions = shop.actions(tenant)
        assert_results_reached(models[tenant], actions)
        for action, expected in zip(actions, task["actions"], strict=True):
            assert (action["tool"], action["args"]) == (expected["name"], expected["arguments"])
            if error := expected.get("expected_error"):
                assert error.removeprefix("Error: ") in action["reason"], tenant
            statuses[action["status"]] += 1
    assert len(tasks) == 115
    assert statuses == {"confirmed": 558, "failed": 24}

    db.execute("SELECT harness.undo(id) FROM harness.runs")
    working = """SELECT count(*) FROM harness.runs
                 WHERE status NOT IN ('completed', 'failed', 'waiting_for_approval')"""
    wait_until(lambda: db.value(working) == 0, timeout=240, message="the approvals")
    assert all(shop.changes(tenant) == task["expected_changes"] for tenant, task in tasks.items())
    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    shop.finish()
    assert db.rows("TABLE retail.changed") == []
    assert db.rows("SELECT count(*), max(not_undone::text) FROM harness.undos") == [(115, "[]")]


def test_a_dry_run_of_every_task_leaves_the_shop_unchanged(shop):
    tasks = {f"task_{task['id']}": task for task in shop.json("tasks.json")}
    tables = """SELECT (SELECT md5(string_agg(i::text, '' ORDER BY i)) FROM retail.initial i),
                       (SELECT count(*) FROM retail.changed)"""
    before = shop.db.rows(tables)
    for tenant, task in tasks.items():
        calls = [Call(action["name"], action["arguments"]) for action in task["actions"]]
        shop.start(tenant, "policy.md", [task["instruction"]], [*calls, "Done."], dry_run=True)
    shop.finish()
    assert shop.db.rows(tables) == before

    # Each write built on those before it, so the last diff of each record is its final state.
    statuses = Counter()
    for tenant, task in tasks.items():
        changes = {"users": {}, "orders": {}}
        for action in shop.actions(tenant):
            statuses[action["status"]] += 1
            for entry in action["diff"] or []:
                key, (_, record) = entry["key"], entry["changes"]["record"]
                changes[key["kind"] + "s"][key["id"]] = record
        for kind, records in changes.items():
            initial = shop.initial[kind]
            changed = {key: record for key, record in records.items() if record != initial[key]}
            assert changed == task["expected_changes"][kind], tenant
    assert (len(tasks), statuses) == (115, {"confirmed": 558, "failed": 24})


def recorded_reply(message):
    calls = [call["function"] for call in message.get("tool_calls") or []]
    return Reply(
        message["content"] or "",
        [Call(call["name"], call["arguments"]) for call in calls],
        Usage(message["usage"]["prompt_tokens"], message["usage"]["completion_tokens"]),
    )


def play_recorded_conversations(shop):
    conversations = {}
    for number, recording in enumerate(shop.json("trajectories.json")):
        # The greeting is not the model's, and the customer's last words get no reply.
        messages = recording["messages"][1:-1]
        goals = [message["content"] for message in messages if message["role"] == "user"]
        replies = [recorded_reply(m) for m in messages if m["role"] == "assistant"]
        tenant = f"conversation_{number}"
        model = shop.start(tenant, "trajectories-policy.md", goals, replies)
        conversations[tenant] = (recording, goals, replies, model)
    shop.finish()

    return conversations


def test_every_recorded_conversation_replays(shop):
    conversations = play_recorded_conversations(shop)
    for tenant, (recording, goals, replies, model) in conversations.items():
        assert shop.changes(tenant) == recording["replay_changes"], tenant
        assert shop.answers(tenant) == [reply.text for reply in replies if not reply.calls]
        assert_results_reached(model, shop.actions(tenant))
        heard = [message.text for message in model.requests[-1].messages if message.role == "user"]
        assert all(goal in text for goal, text in zip(goals, heard, strict=True)), tenant

    usages = [reply.usage for _, _, replies, _ in conversations.values() for reply in replies]
    assert (len(conversations), len(usages)) == (40, 476)
    # Where a recorded write failed, the judge has read the answer too.
    judged = shop.db.value("""SELECT sum(input_tokens + output_tokens) FROM harness.model_calls
                              WHERE id IN (SELECT id FROM harness.checks WHERE kind = 'claim')""")
    assert shop.db.rows("SELECT sum(tokens), sum(tool_calls) FROM harness.runs") == [
        (sum(usage.input + usage.output for usage in usages) + judged, 299)
    ]


def test_an_evaluation_tells_an_unchanged_agent_from_a_worsened_one(shop):
    db = shop.db
    conversations = play_recorded_conversations(shop)
    runs = db.column("SELECT id FROM harness.runs")
    writers = set(db.column("SELECT run_id FROM harness.actions WHERE wrote"))
    writes = set(db.column("SELECT tool FROM harness.actions WHERE wrote"))
    rows = db.rows("TABLE retail.changed ORDER BY 1, 2, 3")

    def disagreeing(name):
        db.execute("SELECT harness.evaluate(%s, %s)", (name, runs))
        shop.finish()
        cases = db.records("SELECT * FROM harness.evaluations WHERE name = %s", (name,))
        assert len(cases) == len(runs) and len({case["tenant_id"] for case in cases}) == 40
        return cases, {case["original_id"] for case in cases if not case["writes_agree"]}

    cases, differing = disagreeing("unchanged")
    assert differing == set()
    assert all(case["tokens"] == case["original_tokens"] for case in cases)

    # The worse model says that it has done what it has not.
    for _, _, replies, model in conversations.values():
        model.respond = [
            "Done." if any(call.name in writes for call in reply.calls) else reply
            for reply in replies
        ]
    assert disagreeing("worsened")[1] == writers != set()
    assert db.rows("TABLE retail.changed ORDER BY 1, 2, 3") == rows
