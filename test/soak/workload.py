"""A mix of runs that takes most paths through the workers, the failing ones too."""

from run_support import define, define_tool

TENANTS = 50

# To each server. Without a cap, the pool of idle connections follows the largest recent burst.
CONNECTIONS = 4

# For each agent: the stub's script, its contract, and how its runs end.
AGENTS = {
    "writes": ({"calls": 3, "tools": "look,record"}, {}, "completed"),
    "posts": ({"calls": 2, "tools": "record,post"}, {}, "completed"),
    "approved": ({"calls": 1, "tools": "risky"}, {}, "completed"),
    "rejected": ({"calls": 1, "tools": "risky"}, {}, "completed"),
    "stumbles": ({"calls": 3, "tools": "broken,unheard_of,forbidden"}, {}, "completed"),
    "delegates": ({"calls": 0}, {"plan": [{"step": "Ask.", "agent": "helper"}]}, "completed"),
    "undone": ({"calls": 3, "tools": "record,post"}, {"budget": {"max_model_calls": 2}}, "failed"),
    "unchecked": ({"calls": 0}, {"output_schema": {"type": "object"}}, "failed"),
    "misrouted": ({}, {}, "failed"),
    "cancelled": ({"calls": 0, "delay": 60000}, {}, "cancelled"),
}
MIX = [*AGENTS, *["writes"] * 7, *["posts"] * 3]


def define_server(db, name, api, url):
    db.execute(f"""CREATE SERVER {name} FOREIGN DATA WRAPPER harness
                       OPTIONS (api '{api}', url '{url}', max_in_flight '{CONNECTIONS}');
                   CREATE USER MAPPING FOR PUBLIC SERVER {name} OPTIONS (api_key 'soak-key-4f1d');
                   GRANT USAGE ON FOREIGN SERVER {name} TO PUBLIC""")


def define_tools(db, stub):
    db.execute("""CREATE TABLE entry (run_id bigint, n int); GRANT ALL ON entry TO PUBLIC;
                  CREATE FUNCTION allow(n int) RETURNS boolean RETURN n >= 0;
                  CREATE FUNCTION forbid() RETURNS boolean RETURN false;
                  CREATE FUNCTION note(run_id bigint) RETURNS void LANGUAGE sql
                      AS 'INSERT INTO entry VALUES (run_id, NULL)'""")
    write = "INSERT INTO entry SELECT id, n FROM harness.current_run(); RETURN n;"
    define_tool(db, "look(n int)", "RETURN repeat('x', 2000);", traits="STABLE")
    define_tool(db, "erase(n int)", write)
    define_tool(db, "record(n int)", write, compensate="erase")
    define_tool(db, "risky(n int)", write, risk="high")
    define_tool(db, "forbidden(n int)", write)
    define_tool(db, "broken(n int)", "RAISE 'broken';")

    define_server(db, "office", "http", stub.url())
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    route = {"server": "office", "method": "POST", "path": "/effects", "input_schema": schema}
    define(db, "tool", "unpost", **route)
    define(db, "tool", "post", **route, risk="low", compensate="unpost")

    define(db, "guard", "allow", function="allow", tools=["record", "post"])
    define(db, "guard", "forbid", function="forbid", tools=["forbidden"])
    per_tenant = {"max": 10**12, "per": ["tenant_id"]}
    define(db, "budget", "writes", measure="calls", tools=["record", "post"], **per_tenant)
    define(db, "budget", "tokens", measure="tokens", **per_tenant)


def define_agents(db, stub):
    tools = ["look", "record", "post", "risky", "forbidden", "broken"]
    for name, (script, contract, _) in ({"helper": AGENTS["writes"]} | AGENTS).items():
        if script:
            define_server(db, name, "openai_chat", stub.url("/v1", **script))
        else:
            define_server(db, name, "openai_responses", stub.url("/v1"))  # the stub says 404
        define(db, "model", name, server=name, model="stub")
        define(db, "agent", name, model=name, tools=tools, contract=contract)
    define(db, "hook", "note", events=["run.failed"], function="note")
    define(db, "hook", "ring", events=["approval.pending"], channel="approvals")


def start(db, first, count):
    db.execute(
        """SELECT harness.start((%(mix)s::text[])[n %% cardinality(%(mix)s::text[]) + 1], 'Go.',
                                jsonb_build_object('tenant_id', n / 7 %% %(tenants)s, 'task_id', n))
           FROM generate_series(%(first)s::int, %(last)s::int) n""",
        {"mix": MIX, "tenants": TENANTS, "first": first, "last": first + count - 1},
    )


def play_the_people(db):
    """A transaction for each verb: one that held many runs would keep the workers waiting."""
    live = "FROM harness.queue q JOIN harness.runs r ON r.id = q.run_id"
    for (
        approval,
        agent,
    ) in db.rows(f"""SELECT a.id, agent {live} JOIN harness.approvals a USING (run_id)
                                       WHERE stage = 'waiting' AND a.status = 'pending'"""):
        db.execute(
            f"SELECT harness.{'approve' if agent == 'approved' else 'reject'}(%s)", (approval,)
        )
    for run in db.column(f"SELECT id {live} WHERE agent = 'cancelled' AND status = 'running'"):
        db.execute("SELECT harness.cancel(%s)", (run,))


def wrong_endings(db):
    endings = db.rows("""SELECT agent, status, reason_code, count(*) FROM harness.runs
                         WHERE parent_id IS NULL GROUP BY 1, 2, 3""")
    return [
        f"{count} runs of {agent} are {status} ({reason_code})"
        for agent, status, reason_code, count in endings
        if status != AGENTS[agent][2] or reason_code == "internal_error"
    ]
