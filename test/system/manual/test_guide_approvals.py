"""docs/guides/approvals.md, with the real console, and Slack on loopback."""

import re

from cluster import wait_until
from guide_steps import Step, on_cluster
from slack_support import SECRET, Slack

PENDING = "SELECT id FROM harness.approvals WHERE status = 'pending'"
DECIDED = "SELECT decided_by, actor FROM harness.approvals WHERE id = %s"


def step(number):
    return Step("approvals", number)


def run_sql(db, number):
    """Through psql, since CALL cannot share a transaction with other statements."""
    script = step(number).code("sql")
    db.cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", "shop", input=script)


def wait_for_refunds(db, count):
    wait_until(lambda: db.column("SELECT amount FROM refunds") == [30] * count, message="a refund")


def approve_in_the_console(db, serve):
    run_sql(db, 1)
    assert db.value("SELECT status FROM harness.runs") == "waiting_for_approval"
    approval = db.value(PENDING)

    run_sql(db, 2)
    browser = serve(db, *on_cluster(db, step(2).command("pgharness serve"))).log_in("maria")
    path = f"/inbox/{approval}"
    assert path in browser.get("/", follow_redirects=True).text
    assert "public.refunds" in browser.get(path).text
    assert browser.post(path, data={"decision": "approve"}).status_code == 303
    wait_for_refunds(db, 1)
    assert db.record(DECIDED, (approval,))["decided_by"] == "maria"


def approve_in_slack(db, serve, slack):
    sql = step(4).code("sql")
    [webhook] = re.findall(r"url '(https://hooks\.slack\.com/.*?)'", sql)
    sql = sql.replace(webhook, f"{slack.books.url}/services/hook")
    sql = sql.replace("(api 'slack')", f"(api 'slack', url '{slack.books.url}')")
    assert "slack.com" not in sql
    db.execute(sql)

    [assignment] = step(4).command("export")
    arguments = on_cluster(db, step(4).command("pgharness serve"))
    env = {assignment.partition("=")[0]: SECRET}
    slack.client = serve(db, *arguments, "--slack-url", slack.books.url, env=env).client()
    assert f"request_url: {arguments[-1]}/slack\n" in step(3).code("yaml")

    db.execute(step(1).code("sql").splitlines()[-1])
    approval = db.value(PENDING)
    [(team, user)] = re.findall(r"map_slack_user\('(\w+)', '(\w+)'", sql)
    update = slack.press(slack.message(approval), "Approve", user, team=team)
    assert update["blocks"][-1]["text"]["text"] == f"Approved by <@{user}>"
    wait_for_refunds(db, 2)
    assert db.rows(DECIDED, (approval,)) == [("maria", f"slack:{team}:{user}")]


def test_maria_approves_in_the_console_and_in_slack(cluster, serve, books):
    db = cluster.create_database("shop", extension=False)
    approve_in_the_console(db, serve)
    approve_in_slack(db, serve, Slack(books, serve))
