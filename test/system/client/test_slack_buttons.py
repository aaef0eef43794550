"""An approval's buttons, from the hook's message to the decision, with Slack on loopback."""

import json

import pytest

from books_service import Reply
from cluster import wait_until
from receivers import define_hook, define_server
from run_support import call, define_agent, define_tool, pending, refused, start, wait
from slack_support import SECRET, TEAM, Slack, signed

MARKUP = "<!channel> & <https://app.example|this>"
MAP = "SELECT harness.map_slack_user(%s, %s, %s, %s, %s)"
DECISION = "SELECT status, decided_by, actor FROM harness.approvals WHERE id = %s"


def told(reply):
    """What one person was told, with the message left as it was."""
    assert (reply["response_type"], reply["replace_original"]) == ("ephemeral", False)
    [block] = reply["blocks"]
    assert block["text"]["type"] == "plain_text" and "<" not in reply["text"]
    return block["text"]["text"]


def labels(message):
    blocks = [block for block in message["blocks"] if block["type"] == "actions"]
    return [button["text"]["text"] for block in blocks for button in block["elements"]]


@pytest.fixture
def slack(db, books, serve):
    """The agent asks to write a note, which takes a member of the role finance."""
    define_server(db, "slack", books.url, url=f"{books.url}/services/hook")
    define_hook(db, "slack", content=True, buttons=True)
    db.create_role("server", "serve")
    for role in ("finance", "clerk"):
        db.execute(f"CREATE ROLE {role}; SELECT harness.grant_access('{role}', 'approve')")
    db.execute("CREATE TABLE note (body text)")
    body = "INSERT INTO note VALUES (body); RETURN 'ok';"
    define_tool(db, "write(body text)", body, risk="high", approver="finance")
    define_agent(db, replies=[[call("write", body=MARKUP)], "Done."])
    return Slack(books, serve)


def ask(db, slack, agent="agent", **contract):
    run = start(db, agent, **contract)
    approval = pending(db, run)["id"]
    return run, approval, slack.message(approval)


def test_a_click_counts_once_and_only_from_somebody_with_the_right(db, slack):
    slack.point_at(db)
    db.execute(MAP, (TEAM, "U0CLERK", "clerk", None, None))
    run, approval, message = ask(db, slack)
    assert labels(message) == ["Approve", "Reject"]

    body, path = slack.click(message, "Approve", "U0MARIA")
    early = signed(body)
    assert f"U0MARIA of Slack team {TEAM} is not mapped" in told(slack.send(early, path))
    db.execute(MAP, (f" {TEAM}", "u0maria", "finance", None, None))
    assert "received before" in told(slack.send(early, path))
    assert "not mapped" in told(slack.press(message, "Approve", "U0MARIA", team="T0GUESTS"))
    assert 'member of role "finance"' in told(slack.press(message, "Approve", "U0CLERK"))
    turned = json.loads(json.dumps(message).replace('"reject:', '"approve:'))
    assert "not for an approval" in told(slack.press(turned, "Reject", "U0MARIA"))

    body, path = slack.click(message, "Approve", "U0MARIA")
    good = signed(body)
    for request, status in [
        ({"content": body}, 401),
        (signed(body, secret="another"), 401),
        (signed(body, age=400), 401),
        (signed(body, age=-400), 401),
        (signed(body, age=10**400), 401),
        (good | {"content": body.replace("U0MARIA", "U0CLERK")}, 401),
        (good | {"content": b"\xff"}, 401),
        (signed("x" * 1_000_001), 413),
        (signed("payload=[]"), 400),
        (signed(slack.click(message, "Approve", "U0MARIA><!here")[0]), 400),
        (signed("ssl_check=1"), 200),
        (signed(slack.click(message, "Approve", "U0MARIA", type="view_submission")[0]), 200),
    ]:
        assert slack.client.post("/slack", **request).status_code == status, request["content"][:99]

    # Both lead to the same mock, which would record a request.
    port = slack.books.server_port
    for origin in (f"http://localhost:{port}", f"{slack.books.url}@localhost:{port}"):
        elsewhere, _ = slack.click(message, "Approve", "U0MARIA", response_url=f"{origin}/other")
        assert slack.client.post("/slack", **signed(elsewhere)).status_code == 400
    assert db.rows(DECISION, (approval,)) == [("pending", None, None)]

    # Slack has its answer while the decision still waits.
    with db.connect_as() as holder, holder.transaction():
        holder.execute("SELECT FROM harness.queue WHERE run_id = %s FOR UPDATE", (run,))
        assert slack.client.post("/slack", **good).status_code == 200
        waiting = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'server' AND "
        wait_until(lambda: db.value(waiting + "wait_event_type = 'Lock'"))
    [update] = wait_until(lambda: slack.received(path))
    assert update["replace_original"] and not update["unfurl_links"]
    header, *kept, footer = update["blocks"]
    assert header["text"]["text"] == f"Approval {approval} was approved"
    assert kept == message["blocks"][1:-1] and MARKUP in json.dumps(kept)
    assert {block["text"]["type"] for block in kept} == {"plain_text"}
    assert footer["text"]["text"] == "Approved by <@U0MARIA>"

    assert "received before" in told(slack.send(good, path))
    assert "already approved" in told(slack.press(message, "Reject", "U0MARIA"))
    assert wait(db, run)["status"] == "completed"
    assert db.rows(DECISION, (approval,)) == [("approved", "finance", f"slack:{TEAM}:U0MARIA")]
    assert db.column("TABLE note") == [MARKUP]

    run, approval, message = ask(db, slack)
    db.execute("SELECT harness.reject(%s)", (approval,))
    assert "already rejected" in told(slack.press(message, "Approve", "U0MARIA"))

    run, stale, message = ask(db, slack, thread_id="t")
    db.execute("SELECT harness.define_model('agent', replies => '[\"Noted.\"]')")
    start(db, goal="Wait.", thread_id="t")
    wait_until(lambda: db.rows(DECISION, (stale,))[0][0] == "stale")
    assert "already stale" in told(slack.press(message, "Approve", "U0MARIA"))

    # The decision stands even if Slack's reply is a redirect, which is not followed.
    approval = pending(db, run)["id"]
    slack.books.next("POST", "/actions/{number}", Reply(status=302, headers={"Location": "/other"}))
    update = slack.press(slack.message(approval), "Reject", "U0MARIA")
    assert update["blocks"][-1]["text"]["text"] == "Rejected by <@U0MARIA>"
    wait_until(lambda: "did not take the reply" in slack.server.log())
    wait_until(lambda: db.rows(DECISION, (approval,))[0][:2] == ("rejected", "finance"))
    assert "/other" not in {request.path for request in slack.books.requests}
    assert db.column("TABLE note") == [MARKUP]
    logs = slack.server.log() + db.cluster.log()
    assert "will not work" not in logs
    assert SECRET not in logs and "/actions/" not in logs


def test_a_button_is_for_one_database_and_a_mapping_for_one_tenant_and_role(db, slack):
    db.execute(MAP, (TEAM, "U0EARLY", "finance", None, None))
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")
    db.execute("SET app.tenant = 'acme'; CREATE ROLE former IN ROLE finance")
    for user, role, tenant, all_tenants in [
        ("U0ACME", "finance", "acme", None),
        ("U0GLOBEX", "finance", "globex", None),
        ("U0ALL", "finance", None, True),
        ("U0FORMER", "former", "acme", None),
    ]:
        db.execute(MAP, (TEAM, user, role, tenant, all_tenants))
    db.execute("DROP ROLE former; CREATE ROLE former IN ROLE finance")
    (_, first, message), (_, second, other) = ask(db, slack), ask(db, slack)

    copy = db.cluster.create_database("copy", extension=False)
    dump = db.cluster.client("pg_dump", db.info.dbname)
    db.cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "copy", input=dump)
    assert copy.value("SELECT count(*) FROM harness.slack_users WHERE status = 'active'") == 4
    slack.point_at(copy)
    assert "not for an approval of this" in told(slack.press(message, "Approve", "U0ACME"))
    assert copy.rows(DECISION, (first,)) == [("pending", None, None)]

    slack.point_at(db)
    for user in ("U0EARLY", "U0GLOBEX"):
        assert "not mapped for the tenant" in told(slack.press(message, "Approve", user))
    assert "dropped or renamed" in told(slack.press(message, "Approve", "U0FORMER"))
    assert slack.press(message, "Approve", "U0ACME")["replace_original"]

    # A template's copy has the same row, and differs only in the database's OID.
    seed = db.value("SELECT seed FROM harness.origin")
    copy.execute(
        "UPDATE harness.origin SET (seed, secret) = (%s, %s)",
        (seed, db.value("SELECT secret FROM harness.origin")),
    )
    [button] = [b for b in other["blocks"][-1]["elements"] if b["action_id"] == "approve"]
    press = "SELECT harness.press_slack_button(%s, 'U0ALL', %s, 'click')"
    outcome = copy.connect_as("server").value(press, (TEAM, button["value"]))
    assert "not for an approval of this" in outcome["refusal"]

    db.execute("SELECT harness.unmap_slack_user(%s, 'U0ACME')", (TEAM,))
    assert "not mapped to a role" in told(slack.press(other, "Reject", "U0ACME"))
    assert slack.press(other, "Reject", "U0ALL")["replace_original"]
    wait_until(lambda: db.rows(DECISION, (second,))[0][2] == f"slack:{TEAM}:U0ALL")

    db.execute("SELECT harness.erase_tenant('globex')")
    assert "U0GLOBEX" not in db.column("SELECT user_id FROM harness.slack_users")
    db.execute("SELECT harness.revoke_access('server', 'serve')")
    assert "could not be confirmed" in told(slack.press(other, "Reject", "U0ALL"))


def test_which_messages_have_buttons_and_who_may_map(db, slack, serve):
    define_tool(db, "confirm()", "RETURN 'ok';", risk="medium")
    for agent, asked, expected in [
        ("long", call("write", body="x" * 4000), ["Reject"]),
        ("own", call("confirm"), []),
        ("curious", call("ask_human", question="Which?"), []),
    ]:
        define_agent(db, agent, replies=[[asked], "Done."], tools=[asked["tool"]])
        message = ask(db, slack, agent)[2]
        assert labels(message) == expected
        assert ("cannot be approved in Slack" in json.dumps(message)) == bool(expected)
    define_hook(db, "slack", content=True)
    assert labels(ask(db, slack)[2]) == []

    for arguments, message in [
        ("server => 'slack'", "does not show what would be approved"),
        ("'{run.*}', server => 'slack', content => true", '"approval.pending" has buttons'),
        ("'{*}', channel => 'c', content => true", "only a message to Slack"),
    ]:
        with refused("22023", message):
            db.execute(f"SELECT harness.define_hook('h', {arguments}, buttons => true)")

    admin = db.create_role("admin", "admin")
    for connection, arguments, sqlstate, message in [
        (admin, (TEAM, "U01", "finance", None, None), "42501", "must be able to SET ROLE"),
        (db.create_role("own", "approve"), (TEAM, "U01", "own", None, None), "42501", "denied"),
        (db, (TEAM, "U01", "postgres", None, None), "22023", "superuser"),
        (db, (TEAM, "U01", "server", None, None), "42501", 'level "approve"'),
        (db, ("U01", TEAM, "finance", None, None), "22023", "an id of Slack's"),
        (db, (TEAM, "ursula", "finance", None, None), "22023", "an id of Slack's"),
        (db, (TEAM, "U01", "finance", "acme", True), "22023", "both"),
    ]:
        with refused(sqlstate, message):
            connection.execute(MAP, arguments)
    db.execute("SET harness.tenant_setting = 'app.tenant'")
    with refused("22023", "needs a tenant_id"):
        db.execute(MAP, (TEAM, "U01", "finance", None, None))
    for connection in (admin, db):
        with refused("42501"):
            connection.execute("SELECT harness.press_slack_button('T1', 'U1', 'b', 'c')")
    assert admin.rows("TABLE harness.origin") == []


def test_what_the_buttons_lack_is_named(db, slack, serve):
    server = serve(db, role="server")
    response = server.client().post("/slack", **signed("", secret=""))
    assert response.status_code == 503 and "PGHARNESS_SLACK_SIGNING_SECRET" in response.text
    assert "PGHARNESS_SLACK_SIGNING_SECRET is not set" in server.log()

    slack.point_at(db, role="postgres")
    wait_until(lambda: "buttons will not work" in slack.server.log())
    assert "is no superuser" in slack.server.log()


def test_doctor_finds_buttons_that_nobody_can_press(db, slack):
    def findings():
        query = "SELECT finding FROM harness.doctor() WHERE check_name = 'hooks' AND status <> 'ok'"
        return [finding.partition("has buttons, but ")[2] for finding in db.column(query)]

    assert findings() == ["no Slack user is mapped to a role."]
    db.execute(MAP, (TEAM, "U0MARIA", "finance", None, None))
    assert findings() == []
    db.execute("ALTER ROLE server NOLOGIN")
    assert findings() == ['no login has the level "serve", so no server can take a click.']
    define_hook(db, "slack", content=True)
    assert findings() == []
