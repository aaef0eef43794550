"""Tenants stay apart, a worker sees its starter's rows, and the update names what changes."""

import json

import pytest

from cluster import ROOT
from release import RELEASED, VERSION, checkout_of
from run_support import (
    actions,
    both_ways,
    by_drive,
    by_workers,
    call,
    define,
    define_agent,
    define_tool,
    reconnect,
    refused,
    start,
)

TENANTS_ON = "SET harness.tenant_setting = 'app.tenant'"
USAGE = "SELECT tenant_id, key, used, max FROM harness.budget_usage WHERE budget = %s ORDER BY 1, 2"


def as_tenant(db, tenant):
    session = db.connect_as("app")
    session.execute("SELECT set_config('app.tenant', %s, false)", (tenant,))
    return session


def open_till(db, **options):
    """Runs that pay the amount in their input, to customer 7."""
    define_tool(db, "pay(customer int, amount int)", "RETURN 'Paid.';", bind={"amount": "input.n"})
    define_agent(db, replies=[call("pay", customer=7), "Done."])
    define_limit(db, **options)


def define_limit(db, **options):
    limit = {"max": 200, "measure": "args.amount", "tools": ["pay"], "per": ["args.customer"]}
    define(db, "budget", "limit", **limit | options)


def pays(session, amount, **contract):
    run = by_workers(session, input={"n": amount}, **contract)
    return actions(session, run, "status") == [("confirmed",)]


@pytest.mark.parametrize("scope", ["DATABASE shop", "SYSTEM"])
def test_tenants_are_apart_in_copies_that_are_made_before_any_use(cluster, scope):
    db = cluster.create_database("shop")
    early = db.create_role("app", "run")
    define_agent(db, replies=["Done."])
    by_drive(early, tenant_id="acme")
    goals = "SELECT goal FROM harness.runs"
    assert early.column(goals) == ["Go."]

    if scope == "SYSTEM":
        cluster.configure({"harness.tenant_setting": "app.tenant"})
    else:
        db.execute(f"ALTER {scope} {TENANTS_ON}")
        assert early.column(goals) == []
    dump = cluster.client("pg_dump", "shop")
    early.close()
    db.close()
    cluster.connect().execute("CREATE DATABASE copied TEMPLATE shop")
    if scope == "SYSTEM":
        cluster.configure({"harness.tenant_setting": ""})
    restored = cluster.create_database("restored", extension=False)
    cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "restored", input=dump)

    for copy in [restored] if scope == "SYSTEM" else [restored, cluster.connect("copied")]:
        assert as_tenant(copy, "acme").column(goals) == ["Go."]
        globex = as_tenant(copy, "globex")
        assert globex.column(goals) == []
        with refused("42501", 'no tenant is set in "app.tenant"'):
            start(copy.connect_as("app"))
        copy.execute("DELETE FROM harness.kept_setting")
        assert globex.column(goals) == ["Go."]


@both_ways
def test_a_run_has_the_settings_that_decide_its_rows_and_no_others(db, advance):
    db.create_role("app", "run")
    names = ["a.plain", "a.deep", "a.view", "b.built", "c.listed", "a.key", "a.late"]
    seen = ", ".join(f"nullif(current_setting('{name}', true), '')" for name in names)
    define_tool(db, "look()", f"RETURN concat_ws(' ', {seen}, 'end');", traits="STABLE")
    define_agent(db, replies=[call("look"), "Done."])
    db.execute("""
        ALTER ROLE app SET "a.plain" = 'a.plain';
        CREATE TABLE note (owner text);
        CREATE FUNCTION "Inner"() RETURNS text LANGUAGE plpgsql
            AS $$ BEGIN RETURN current_setting('A.Deep'); END $$;
        CREATE FUNCTION outer_one() RETURNS text LANGUAGE sql AS 'SELECT public."Inner" ()';
        CREATE FUNCTION claim(name text) RETURNS text RETURN current_setting('b.' || name);
        CREATE POLICY one ON note USING (owner IN (SELECT current_setting('a.plain')));
        CREATE POLICY two ON note WITH CHECK (owner IN (outer_one(), claim('built')));
        CREATE VIEW mine AS SELECT FROM note WHERE owner = current_setting('a.view');
        SET harness.captured_settings = 'c.listed'""")
    define_agent(db)
    app = db.connect_as("app")
    for name in names[1:]:
        app.execute("SELECT set_config(%s, %s, false)", (name, name))

    expected = "a.plain a.deep a.view b.built c.listed"
    assert actions(db, advance(app), "result") == [(f"{expected} end",)]
    db.execute("CREATE POLICY three ON note USING (owner = current_setting('a.late'))")
    assert actions(db, advance(app), "result") == [(f"{expected} a.late end",)]
    assert app.value("SHOW a.key") == "a.key"


def test_budget_keys_are_each_tenants_own(db):
    app = db.create_role("app", "run")
    open_till(db)
    assert pays(app, 120, tenant_id="acme")
    db.execute(f"ALTER DATABASE {db.info.dbname} {TENANTS_ON}")
    acme, other = as_tenant(db, "acme"), as_tenant(db, "é:1")

    # The earlier use may be anyone's, until the record has been read.
    assert not pays(acme, 100) and not pays(other, 100)
    for _ in range(2):
        define_limit(db)
        assert db.rows(USAGE, ("limit",)) == [("acme", "7", 120, 200)]
    assert not pays(acme, 100) and pays(other, 100)

    db.execute("SELECT harness.set_budget('limit', '7', 230)")
    db.execute("SELECT harness.set_budget('limit', '7', 110, tenant_id => 'é:1')")
    assert pays(acme, 100) and not pays(other, 20)
    assert acme.rows(USAGE, ("limit",)) == [("acme", "7", 220, 230)]
    assert other.rows(USAGE, ("limit",)) == [("é:1", "7", 100, 110)]

    db.execute("SELECT harness.set_budget('limit', '7', NULL)")
    define_limit(db, max=330, shared=True)
    assert not pays(acme, 11) and pays(other, 10)
    with refused("22023", "does not apply"):
        db.execute("SELECT harness.set_budget('limit', '7', 1, 'acme')")
    with refused("22023", "one tenant's"):
        define_limit(db, per=["tenant_id"], shared=True)


def test_a_guard_that_row_security_breaks_is_reported(db):
    db.create_role("app", "run")
    db.execute("""
        CREATE ROLE boss;
        CREATE TABLE open (n int); CREATE TABLE ours (n int); CREATE TABLE closed (n int);
        ALTER TABLE closed ENABLE ROW LEVEL SECURITY;
        ALTER TABLE ours ENABLE ROW LEVEL SECURITY, OWNER TO app;
        CREATE VIEW through WITH (security_invoker = on) AS TABLE closed;
        CREATE VIEW around AS TABLE closed;
        CREATE FUNCTION helper() RETURNS bigint RETURN (SELECT count(*) FROM closed);
        CREATE FUNCTION trusted() RETURNS bigint SECURITY DEFINER RETURN helper();
        CREATE FUNCTION lent() RETURNS bigint SECURITY DEFINER RETURN helper();
        ALTER FUNCTION lent OWNER TO boss;
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC""")
    define_tool(db, "act()", "RETURN 'Done.';")
    define_agent(db, replies=[call("act"), "Done."])
    findings = (
        "SELECT finding FROM harness.doctor() WHERE check_name = 'definitions' AND status <> 'ok'"
    )
    for query, breaks in {
        "FROM closed": True,
        'FROM open o, PUBLIC."closed" c': True,
        "FROM open JOIN through USING (n)": True,
        "helper()": True,
        "lent()": True,
        "trusted()": False,
        "FROM around, ours": False,
        "1, 2 AS closed FROM open /* from closed */": False,
    }.items():
        db.execute(f"""CREATE OR REPLACE FUNCTION rule() RETURNS boolean LANGUAGE plpgsql
                       AS $$ BEGIN PERFORM {query}; RETURN true; END $$""")
        db.notices.clear()
        define(db, "guard", "rule", function="rule")
        assert db.notices == ['row-level security would break guard "rule"'] * breaks, query
        assert ["public.closed" in finding for finding in db.column(findings)] == [True] * breaks
        outcome = actions(db, by_drive(db.connect_as("app")), "status")
        assert outcome == [("blocked" if breaks else "confirmed",)], query


def test_a_schema_as_a_source_narrows_like_a_name(db):
    for agents, runs, merged in [
        (["shop.*"], ["shop.orders", "crm.people", "orders"], ["shop.orders"]),
        (["shop.orders", "shopping.list"], ["shop.*"], ["shop.orders"]),
        (["public.*", "crm"], ["orders", "crm", "public.*"], ["public.*", "crm", "public.orders"]),
    ]:
        contract = {"allowed_data_sources": agents}
        define_agent(db, replies=["Done."], tools=["query"], contract=contract)
        run = by_drive(db, allowed_data_sources=runs)
        assert run["contract"]["allowed_data_sources"] == merged
    define_agent(db, tools=["query"], contract={})
    with refused("42501", "needs allowed_data_sources"):
        start(db)


@pytest.mark.parametrize("release", [release for release in RELEASED if release != VERSION])
def test_the_update_names_what_changes_and_keeps_what_is_stored(make_cluster, release):
    cluster = make_cluster(root=checkout_of(release), env={"HARNESS_FLAVOR": "test"})
    db = cluster.create_database("shop")
    db.create_role("app", "run")
    open_till(db)
    define_agent(db, "analyst", model="agent", tools=["query"])
    keeper = [call("remember", content="Likes tea."), call("recall", query="tea"), "Done."]
    define_agent(db, "keeper", replies=keeper, tools=["remember", "recall"])
    db.execute(f"""
        CREATE TABLE ticket (id int, body text); GRANT ALL ON ticket TO app;
        CREATE TRIGGER whole AFTER INSERT OR UPDATE ON ticket FOR EACH ROW EXECUTE FUNCTION
            harness.start_from_trigger('analyst', 'Look.', '', '{{"task_id": "id"}}');
        CREATE SERVER chat FOREIGN DATA WRAPPER harness OPTIONS (api 'slack');
        SELECT harness.define_hook('ask', server => 'chat');
        ALTER DATABASE shop {TENANTS_ON}""")
    acme, globex = as_tenant(db, "acme"), as_tenant(db, "globex")
    assert pays(acme, 20)
    db.execute("SELECT harness.prune('0 seconds')")
    assert pays(acme, 110, thread_id=1, user_id="ann")
    assert pays(globex, 50)
    by_workers(acme, "keeper", thread_id=1)

    cluster.stop()
    cluster.root, cluster.env = ROOT, {}
    cluster.start()
    db = reconnect(db, "shop")
    as_tenant(db, "acme").execute(
        "INSERT INTO ticket VALUES (1, 'a'); UPDATE ticket SET body = 'b'"
    )
    db.execute("ALTER EXTENSION harness UPDATE")
    expected = [
        'trigger "whole" on public.ticket names no columns',
        'trigger "whole" on public.ticket can give a used task_id',
        'agent "analyst" has the query tool',
        'agent "keeper" uses memory',
        'hook "ask" will no longer send values to Slack server "chat"',
        'budget "limit" now has a ceiling for each tenant',
        "threads with runs of several users are now one for each user: 1,",
    ]
    assert len(db.notices) == len(expected)
    assert all(map(str.startswith, db.notices, expected)), db.notices
    assert "names no columns" in repr(db.rows("SELECT * FROM harness.doctor()"))

    # The pruned run's 20 cannot be told to be acme's, and so counts toward both.
    divided = [("acme", "7", 110, 200), ("globex", "7", 50, 200), (None, "7", 20, 200)]
    assert db.rows(USAGE, ("limit",)) == divided
    acme, globex = as_tenant(db, "acme"), as_tenant(db, "globex")
    assert not pays(acme, 71) and pays(acme, 70) and pays(globex, 130)

    replies = json.dumps(keeper[1:])
    define(db, "model", "keeper", replies=replies)
    define_agent(db, "keeper", tools=["recall"], shared_memory=True)
    assert actions(db, by_workers(acme, "keeper"), "result") == [(["Likes tea."],)]


def test_a_policy_on_the_login_refuses_a_start_as_another_role(db):
    ann = db.create_role("ann", "run")
    db.create_role("app", "run")
    db.execute("""
        GRANT app TO ann;
        CREATE TABLE debt AS SELECT 'ann' AS who, 900 AS amount;
        GRANT SELECT ON debt TO app;
        ALTER TABLE debt ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON debt USING (who = session_user)""")
    define_agent(db, "idle", ["Done."])
    define_tool(db, "owed()", "RETURN (SELECT sum(amount) FROM debt);", "int", "STABLE")
    define_agent(db, replies=[call("owed"), "Done."])
    assert actions(db, by_workers(ann), "result") == [(900,)]

    ann.execute("SET ROLE app")
    assert by_workers(ann, "idle")["status"] == "completed"
    with refused("55000", 'would not see your rows of table "debt"'):
        start(ann)
