"""A mix of runs that takes most paths through the workers, the failing ones too.

Bursts of a slow tool make executors come and go.
"""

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
    "streams": ({"pieces": 40}, {}, "completed"),
    "chats": ({"calls": 1, "tools": "look"}, {}, "completed"),
    "shown_a_file": ({"calls": 0}, {}, "completed"),
    "edits": ({"calls": 2, "tools": "edit"}, {}, "completed"),
    "regretted": ({"calls": 2, "tools": "edit"}, {}, "completed"),
    "reverts": ({"calls": 3, "tools": "edit"}, {"budget": {"max_model_calls": 2}}, "failed"),
    "dry": ({"calls": 3, "tools": "edit,record,post"}, {"dry_run": True}, "completed"),
    "forked": ({"calls": 2, "tools": "look,record"}, {}, "completed"),
    "outsider": ({"calls": 0}, {"allowed_data_sources": ["public.item"]}, "completed"),
    "lingers": ({"calls": 1, "tools": "linger"}, {}, "completed"),
}
MIX = [*(agent for agent in AGENTS if agent != "lingers"), *["writes"] * 7, *["posts"] * 3]

# Slow calls come in bursts, so that executors are started for them and leave again.
BURST_EVERY = 9000
BURST = 20


def agent_for(number):
    return "lingers" if number % BURST_EVERY < BURST else MIX[number % len(MIX)]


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

    db.execute("""CREATE TABLE item (run_id bigint, n int, PRIMARY KEY (run_id, n));
                  CREATE SEQUENCE lingered; GRANT ALL ON item, lingered TO PUBLIC""")
    edit = "INSERT INTO item SELECT id, edit.n FROM harness.current_run(); RETURN n;"
    define_tool(db, "edit(n int)", edit, reversible=True)
    define_tool(db, "linger(n int)", "PERFORM nextval('lingered'), pg_sleep(0.4); RETURN n;")

    define_server(db, "office", "http", stub.url())
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    route = {"server": "office", "method": "POST", "path": "/effects", "input_schema": schema}
    define(db, "tool", "unpost", **route)
    define(db, "tool", "post", **route, risk="low", compensate="unpost")

    define(db, "guard", "allow", function="allow", tools=["record", "post"])
    define(db, "guard", "forbid", function="forbid", tools=["forbidden"])
    define(db, "guard", "on_trial", function="forbid", tools=["look"], on_fail="log")
    per_tenant = {"max": 10**12, "per": ["tenant_id"]}
    define(db, "budget", "writes", measure="calls", tools=["record", "post"], **per_tenant)
    define(db, "budget", "tokens", measure="tokens", **per_tenant)


def define_agents(db, stub):
    tools = ["look", "record", "post", "risky", "forbidden", "broken", "edit", "linger"]
    for name, (script, contract, _) in ({"helper": AGENTS["writes"]} | AGENTS).items():
        if script:
            define_server(db, name, "openai_chat", stub.url("/v1", **script))
        else:
            define_server(db, name, "openai_responses", stub.url("/v1"))  # the stub says 404
        define(db, "model", name, server=name, model="stub")
        own = ["query", "modify"] if name == "outsider" else []
        define(db, "agent", name, model=name, tools=tools + own, contract=contract)
    define(db, "hook", "note", events=["run.failed"], function="note")
    define(db, "hook", "ring", events=["approval.pending"], channel="approvals")
