"""Tokens: who may make one, whom it acts as, and what a request leaves behind."""

import asyncio
import hashlib
from contextlib import AsyncExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from starlette.requests import Request

from cluster import wait_until
from pgbouncer import pgbouncer
from pgharness.server.identity import (
    Identities,
    Identity,
    UnauthorizedError,
    UnavailableError,
    bearer_token,
)
from run_support import define_agent, define_tool, refused

CREATE = "SELECT harness.create_token(%s, %s, 'agent', %s)"
WHO = "SELECT current_user, session_user, current_setting('app.tenant', true)"


@pytest.fixture
def server(db):
    """The server's own login.  The roles alice and bob may start runs of "agent"."""
    define_agent(db, replies=["Done."])
    for role in ["alice", "bob"]:
        db.execute(f"CREATE ROLE {role}; SELECT harness.grant_access('{role}', 'run')")
    return db.create_role("server", "serve")


def keep_tenants_apart(db):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")


async def rows(connection, query):
    return await (await connection.execute(query)).fetchall()


def ask(conninfo, token, query=WHO):
    async def request():
        async with Identities(conninfo) as identities, identities.connect(token) as (connection, _):
            return await rows(connection, query)

    return asyncio.run(request())


def test_who_may_make_a_token_and_for_whom(db, server):
    admin = db.create_role("admin", "admin")
    with refused("42501", 'must be able to SET ROLE "alice"'):
        admin.execute(CREATE, ("a", "alice", None))
    db.execute("GRANT alice TO admin")
    token = admin.value(CREATE, (" a ", "alice", None))
    assert db.rows("""SELECT name, role, agent, status, created_by,
                             round(extract(epoch FROM expires_at - created_at) / 86400)
                      FROM harness.tokens""") == [("a", "alice", "agent", "active", "admin", 90)]
    stored = db.value("SELECT token::text FROM harness.token")
    assert token[4:] not in stored
    assert hashlib.sha256(token.encode()).hexdigest() not in stored

    for arguments, sqlstate, message in [
        ("'a', 'alice', 'agent'", "42710", "already exists"),
        ("'', 'alice', 'agent'", "22023", "1 to 200 bytes"),
        ("'b', 'postgres', 'agent'", "22023", "superuser"),
        ("'b', 'nobody', 'agent'", "42704", "does not exist"),
        ("'b', 'server', 'agent'", "42501", 'access level "run"'),
        ("'b', 'alice', 'other'", "42704", "does not exist"),
        ("'b', 'alice', 'agent', 'acme'", "22023", "tenant_setting is not set"),
        ("'b', 'alice', 'agent', expires_at => now()", "22023", "in the future"),
    ]:
        with refused(sqlstate, message):
            db.execute(f"SELECT harness.create_token({arguments})")
    for connection in [db.create_role("carol", "run"), server]:
        assert connection.rows("SELECT * FROM harness.token") == []
        for verb in ["create_token('b', current_user, 'agent')", "revoke_token('a')"]:
            with refused("42501"):
                connection.execute(f"SELECT harness.{verb}")

    keep_tenants_apart(db)
    with refused("22023", "needs a tenant_id"):
        db.execute(CREATE, ("b", "alice", None))
    with refused("22023", "sees all tenants"):
        db.execute(CREATE, ("b", "admin", "acme"))
    with pytest.raises(UnauthorizedError, match="needs a tenant_id"):
        ask(server.info.dsn, token)


def test_a_request_is_its_role_and_tenant_and_leaves_nothing(db, server):
    keep_tenants_apart(db)
    db.execute("""
        ALTER ROLE alice SET statement_timeout = '77s';
        CREATE EXTENSION dblink;
        CREATE TABLE note AS SELECT unnest('{alice,bob}'::name[]) AS owner;
        ALTER TABLE note ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON note USING (owner = session_user);
        GRANT ALL ON note TO alice, bob;
        CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            EXECUTE current_setting('app.at_commit');
            RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON note INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION at_commit()""")
    define_tool(db, "write()", "INSERT INTO note VALUES (current_user); RETURN 'ok';")
    define_agent(db)
    alice = db.value(CREATE, ("a", "alice", "acme"))
    bob = db.value(CREATE, ("b", "bob", "o'hara"))
    use_bob = f"SELECT harness.use_token('{hashlib.sha256(bob.encode()).hexdigest()}')"

    async def write(connection, at_commit):
        await connection.execute("SELECT set_config('app.at_commit', %s, false)", (at_commit,))
        [(call,)] = await rows(connection, "SELECT harness.call_tool('write')")
        assert call["status"] == "confirmed", call

    async def requests(identities):
        async with identities.connect(alice) as (connection, identity):
            assert identity == Identity("a", "alice", "agent", "acme")
            first = connection.info.backend_pid
            assert await rows(connection, "SELECT owner FROM note") == [("alice",)]
            assert await rows(connection, "SHOW statement_timeout") == [("77s",)]
            await connection.execute("SELECT harness.start('agent', 'Go.')")

            await write(connection, "RESET ROLE")
            assert await rows(connection, WHO) == [("alice", "alice", "acme")]

        for escape in [
            "SET ROLE bob",
            "SET SESSION AUTHORIZATION bob",
            "RESET SESSION AUTHORIZATION; SET ROLE bob",
            f"RESET SESSION AUTHORIZATION; {use_bob}",
        ]:
            async with identities.connect(alice) as (connection, _):
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    await write(connection, escape)

        async with identities.connect(alice) as (connection, _):
            await connection.execute("""SELECT set_config(name, 'on', false) FROM pg_settings
                WHERE name IN ('force_parallel_mode', 'debug_parallel_query')""")
            assert await rows(connection, WHO) == [("alice", "alice", "acme")]
            await connection.execute("CREATE TEMP TABLE t (); SELECT pg_advisory_lock(1)")
            await connection.set_autocommit(False)
            await connection.execute("INSERT INTO note VALUES ('alice')")

        async with identities.connect(bob) as (connection, _):
            assert (connection.info.backend_pid, connection.autocommit) == (first, True)
            assert await rows(connection, WHO) == [("bob", "bob", "o'hara")]
            assert await rows(connection, "SELECT id FROM harness.runs") == []
            assert await rows(
                connection,
                """SELECT to_regclass('t'), current_setting('statement_timeout'), count(*)
                   FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()""",
            ) == [(None, "0", 0)]
            await connection.execute("SELECT dblink_get_connections()")

        async with identities.connect(alice) as (connection, _):
            assert connection.info.backend_pid != first

    async def main():
        async with Identities(server.info.dsn, max_connections=1) as identities:
            await requests(identities)

    asyncio.run(main())
    assert db.rows("SELECT DISTINCT started_by, tenant_id FROM harness.runs") == [("alice", "acme")]
    assert db.value("SELECT count(*) FROM note WHERE owner = 'alice'") == 2
    assert alice not in db.cluster.log()
    db.execute("""SELECT harness.erase_tenant('o''hara')""")
    assert db.column("SELECT name FROM harness.tokens") == ["a"]


def test_when_a_token_stops_working_and_what_a_restore_keeps(db, server):
    db.execute("CREATE ROLE carol; SELECT harness.grant_access('carol', 'run')")
    roles = {"kept": "alice", "revoked": "alice", "dropped": "bob", "promoted": "carol"}
    tokens = {name: db.value(CREATE, (name, role, None)) for name, role in roles.items()}
    tokens["expired"] = db.value("""SELECT harness.create_token('expired', 'alice', 'agent',
                                    expires_at => clock_timestamp() + '2 s')""")
    db.execute("""
        SELECT harness.revoke_token('revoked');
        DROP OWNED BY bob; DROP ROLE bob; CREATE ROLE bob;
        SELECT harness.grant_access('bob', 'run');
        ALTER ROLE carol SUPERUSER""")
    statuses = "SELECT name, status FROM harness.tokens WHERE status <> 'active' ORDER BY 1"
    wait_until(lambda: db.rows(statuses) == [("dropped", "role_changed"), ("expired", "expired")])
    for name, message in [
        ("revoked", "revoked"),
        ("expired", "has expired"),
        ("dropped", "dropped or renamed"),
        ("promoted", "superuser"),
    ]:
        with pytest.raises(UnauthorizedError, match=message):
            ask(server.info.dsn, tokens[name])
    with refused("42704", "no token of that name"):
        db.execute("SELECT harness.revoke_token('revoked')")

    dump = db.cluster.client("pg_dump", db.info.dbname)
    db.execute("ALTER ROLE alice RENAME TO former; CREATE ROLE alice")
    with pytest.raises(UnauthorizedError, match="dropped or renamed"):
        ask(server.info.dsn, tokens["kept"])
    copy = db.cluster.create_database("copy", extension=False)
    db.cluster.client("psql", "-qv", "ON_ERROR_STOP=1", "copy", input=dump)
    assert copy.column("SELECT name FROM harness.tokens ORDER BY 1") == [
        "expired",
        "kept",
        "promoted",
    ]
    in_copy = make_conninfo(server.info.dsn, dbname="copy")
    assert ask(in_copy, tokens["kept"], "SELECT session_user") == [("alice",)]


def test_the_server_needs_a_direct_login_with_no_other_level(db, server, caplog):
    token = db.value(CREATE, ("a", "alice", None))
    db.create_role("wide", "serve", "monitor")

    def cause(**changes):
        caplog.clear()
        with pytest.raises(UnavailableError):
            ask(make_conninfo(server.info.dsn, **changes), token)
        assert token not in caplog.text
        return caplog.text

    assert "is no superuser" in cause(user="postgres")
    assert "no access level but" in cause(user="wide")
    assert 'role "absent" does not exist' in cause(user="absent")
    with pgbouncer(db.cluster, "server") as port:
        assert "pooler" in cause(port=port)
    with refused("25001"), server.transaction():
        server.execute("SELECT harness.use_token('')")

    def header(value):
        return bearer_token(Request({"type": "http", "headers": [(b"authorization", value)]}))

    assert header(b" bearer  pgh_1 ") == "pgh_1"
    for value in [b"", b"Bearer ", b"Basic YTpi", b"pgh_1"]:
        with pytest.raises(UnauthorizedError, match="Authorization: Bearer"):
            header(value)


def test_the_pool_is_whole_again_at_once_after_a_restart(db, server):
    """Left to itself, the pool would pause for 1, 2, 4 ... seconds after each dead connection."""
    token = db.value(CREATE, ("a", "alice", None))

    async def main():
        async with Identities(server.info.dsn) as identities:
            async with AsyncExitStack() as stack:
                for _ in range(10):
                    await stack.enter_async_context(identities.connect(token))
            reset = (
                "SELECT pid FROM pg_stat_activity WHERE query = 'DISCARD ALL' AND state = 'idle'"
            )
            await asyncio.to_thread(wait_until, lambda: len(db.rows(reset)) == 10)
            db.execute(f"SELECT pg_terminate_backend(pid, 60000) FROM ({reset}) idle")
            assert (await identities.identify(token)).role == "alice"

    asyncio.run(main())
