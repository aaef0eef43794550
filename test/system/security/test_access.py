"""What each level of access may see and do."""

import json

import pytest

from run_support import by_workers, call, define, define_agent, define_tool, refused, start

OF_A_RUN = "steps actions approvals checks model_calls messages events artifacts claims memories"
OF_A_RUN += " step call message event lease memory"
DEFINITIONS = ["models", "tools", "agents", "guards"]
RELATIONS = """SELECT relname FROM pg_class
               WHERE relnamespace = 'harness'::regnamespace AND relkind = %s ORDER BY 1"""


@pytest.fixture
def roles(db):
    """A role for each level.  Runs 1 and 2, of alice and bob, have a row in every relation."""
    levels = {"alice": "run", "bob": "run", "approver": "approve", "monitor": "monitor"}
    roles = {role: db.create_role(role, level) for role, level in levels.items()}
    roles["admin"] = db.create_role("admin", "admin")
    define_tool(db, "take()", "RETURN harness.claim(current_user);")
    db.execute("CREATE FUNCTION yes() RETURNS boolean RETURN true")
    define(db, "guard", "guard", function="yes", tools=["take"])
    define(db, "budget", "takes", max=10, measure="calls", tools=["take"])
    calls = [
        call("take"),
        call("remember", content="A fact."),
        call("save_artifact", name="a", content="A file."),
    ]
    define(db, "model", "agent", replies=json.dumps([calls, "Done."]))
    define_agent(db, tools=[made["tool"] for made in calls], shared_memory=True)
    for role in ["alice", "bob"]:
        run = by_workers(roles[role], success_criteria=[{"text": "Accepted", "human": True}])
        assert run["status"] == "waiting_for_approval"
    return roles


def runs_seen(connection):
    seen = {
        relation: set(connection.column(f"SELECT run_id FROM harness.{relation}"))
        for relation in OF_A_RUN.split()
    }
    return seen | {
        name: set(connection.column(f"SELECT id FROM harness.{name}")) for name in ["runs", "run"]
    }


def test_each_level_sees_its_share_of_every_relation(db, roles):
    everything = runs_seen(db)
    for role, runs in [("alice", {1}), ("bob", {2}), ("monitor", {1, 2}), ("admin", {1, 2})]:
        assert runs_seen(roles[role]) == dict.fromkeys(everything, runs), role
    seen = {name: runs for name, runs in runs_seen(roles["approver"]).items() if runs}
    assert seen == {name: {1, 2} for name in ["approvals", "checks", "call", "event", "events"]}

    for role, connection in roles.items():
        for relation in [*DEFINITIONS, "workers", "budget_usage"]:
            rows = connection.rows(f"SELECT * FROM harness.{relation}")
            assert bool(rows) == (role in ("monitor", "admin")), (role, relation)
        for view in db.column(RELATIONS, ("v",)):
            connection.execute(f"SELECT * FROM harness.{view}")


def test_only_the_starter_or_an_admin_steers_a_run(db, roles):
    for verb in ["pause", "resume", "cancel", "retry", "drive"]:
        for role, sqlstate in [("bob", "42704"), ("monitor", "42501"), ("approver", "42501")]:
            with refused(sqlstate):
                roles[role].execute(f"SELECT harness.{verb}(1)")
    for role in ["monitor", "approver"]:
        with refused("42501"):
            start(roles[role])
    for role in ["alice", "monitor", "approver"]:
        for verb in ["grant_access('bob', 'admin')", "define_agent('a', 'agent')"]:
            with refused("42501"):
                roles[role].execute(f"SELECT harness.{verb}")
    assert roles["monitor"].value("SELECT id FROM harness.wait(1)") == 1
    assert roles["alice"].value("SELECT harness.cancel(1)")
    assert roles["admin"].value("SELECT harness.cancel(2)")


def test_nothing_is_public_or_writable_and_every_table_has_row_security(db):
    db.create_role("admin", "admin")
    assert (
        db.rows("""
        SELECT relname FROM pg_class WHERE relnamespace = 'harness'::regnamespace AND CASE relkind
            WHEN 'r' THEN NOT relrowsecurity
            WHEN 'v' THEN NOT coalesce(reloptions::text, '') ~ 'security_invoker=true' END
        UNION ALL
        SELECT relname FROM pg_class WHERE relnamespace = 'harness'::regnamespace AND CASE
            WHEN relkind = 'S' THEN has_sequence_privilege('admin', oid, 'USAGE, UPDATE')
            WHEN relkind IN ('r', 'v') THEN has_any_column_privilege('public', oid, 'SELECT')
                OR has_any_column_privilege('admin', oid, 'INSERT, UPDATE, REFERENCES')
                OR has_table_privilege('admin', oid, 'DELETE, TRUNCATE, TRIGGER') END
        UNION ALL
        SELECT proname FROM pg_proc WHERE pronamespace = 'harness'::regnamespace
            AND has_function_privilege('public', oid, 'EXECUTE')
        UNION ALL
        SELECT 'schema' WHERE has_schema_privilege('public', 'harness', 'USAGE, CREATE')
            OR has_foreign_data_wrapper_privilege('public', 'harness', 'USAGE')""")
        == []
    )


def test_levels_are_granted_inherited_and_revoked_one_by_one(db):
    define_agent(db, replies=["Done."])
    admin = db.create_role("admin", "admin")
    name = 'Odd "name"; --'
    user = db.create_role(name)
    with refused("42501"):
        start(user)
    for level in ["run", "run", "monitor"]:
        admin.execute("SELECT harness.grant_access(%s, %s)", (name, level))
    assert by_workers(user)["status"] == "completed"

    member = db.create_role("member")
    db.execute('GRANT "Odd ""name""; --" TO member')
    admin.execute("SELECT harness.revoke_access(%s, 'monitor')", (name,))
    own = by_workers(member)["id"]
    assert member.column("SELECT id FROM harness.runs") == [own]
    assert user.column("SELECT started_by FROM harness.runs") == [name]

    admin.execute("SELECT harness.revoke_access(%s, 'run')", (name,))
    with refused("42501"):
        user.execute("SELECT FROM harness.runs")
    user.close()
    db.execute('DROP ROLE "Odd ""name""; --"')
    with refused("22023", "unrecognized access level"):
        admin.execute("SELECT harness.grant_access('member', 'root')")
    with refused("42704"):
        admin.execute("SELECT harness.grant_access('public', 'run')")
