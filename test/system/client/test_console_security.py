"""Who gets into the console, and which requests it refuses."""

import socket
from concurrent.futures import ThreadPoolExecutor

from cluster import wait_until
from console_support import PASSWORD, give_password
from run_support import by_workers, call, define_agent, define_tool, pending
from sample_files import png

PAGES = ["/inbox", "/runs", "/chat", "/budgets", "/evaluations", "/health"]


def log_in(client, role, password, **fields):
    return client.post("/login", data={"role": role, "password": password} | fields)


def test_a_login_proves_the_password(db, serve, tmp_path):
    db.create_role("ann", "approve")
    db.create_role("trusted", "admin")
    give_password(db, "ann")
    passfile = tmp_path / "pgpass"
    passfile.write_text(f"*:*:*:*:{PASSWORD}\n")
    passfile.chmod(0o600)
    server = serve(db, role="ann", env={"PGPASSWORD": PASSWORD, "PGPASSFILE": str(passfile)})
    client = server.client()

    for role, password in [
        ("ann", "wrong"),
        ("ann", ""),
        ("ann", "\0"),
        ("", PASSWORD),
        ("nobody", PASSWORD),
        ("ann' user='postgres", PASSWORD),
        ("trusted", "anything"),
        ("postgres", "anything"),
    ]:
        response = log_in(client, role, password)
        assert response.status_code == 403, (role, password)
        assert "set-cookie" not in response.headers
    assert "pg_hba.conf" in response.text

    response = log_in(client, "ann", PASSWORD, next="//elsewhere.example")
    assert (response.status_code, response.headers["location"]) == (303, "/")
    assert "HttpOnly" in response.headers["set-cookie"]
    assert "horse" not in response.headers["set-cookie"] + server.log() + db.cluster.log()

    # Each request proves it again, and a copy of the cookie ends with its login.
    assert client.get("/inbox").status_code == 200
    give_password(db, "ann", "another")
    assert client.get("/inbox").headers["location"] == "/login?next=/inbox"
    client = server.log_in("ann")
    copy = server.client(cookies=dict(client.cookies))
    assert copy.get("/inbox").status_code == 200
    client.post("/logout")
    assert copy.get("/inbox").status_code == 303

    assert [log_in(client, "guessed", "x").status_code for _ in range(21)].count(429) > 0


def test_other_sites_are_refused_also_behind_a_proxy(db, serve):
    db.create_role("ann", "admin")
    server = serve(db)
    client = server.log_in("ann")
    for host, status in [("rebound.example", 421), ("localhost.example", 421), ("[::1]:9", 200)]:
        assert client.get("/inbox", headers={"Host": host}).status_code == status
    for origin in ["https://elsewhere.example", "null", "http://127.0.0.1:1"]:
        for path in ["/login", "/logout", "/inbox/1", "/runs/1", "/chat"]:
            assert client.post(path, headers={"Origin": origin}).status_code == 403
    assert server.client(cookies=dict(client.cookies)).post("/logout").status_code == 403
    for path in [*PAGES, "/login", "/nowhere", "/static/console.js"]:
        policy = client.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy

    # A proxy may pass the browser's Host on, or put its own.
    secret = {"PGHARNESS_SECRET": "s" * 32}
    public, twin = (serve(db, "--url", "https://Agents.example:443/", env=secret) for _ in "12")
    for host in ["agents.example", "127.0.0.1:8432"]:
        for origin, status in [(f"http://{host}", 403), ("https://agents.example", 303)]:
            response = log_in(
                public.client(headers={"Host": host, "Origin": origin}), "ann", PASSWORD
            )
            assert response.status_code == status
    cookie = response.headers["set-cookie"]
    assert cookie.startswith("__Host-") and "Secure" in cookie
    assert twin.client(headers={"Cookie": cookie.split(";")[0]}).get("/inbox").status_code == 200


def test_a_role_has_its_own_tenant_and_levels(db, serve):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")
    define_tool(db, "pay()", "RETURN 1;", risk="high")
    define_agent(db, replies=[call("pay"), "Done."])
    app, paths = db.create_role("app", "run"), {}
    for tenant in ["acme", "globex"]:
        app.execute("SELECT set_config('app.tenant', %s, false)", (tenant,))
        file = app.value("SELECT harness.attach(%s, 'image/png')", (png(),))
        run = by_workers(app, goal=f"Goal of {tenant}", attachments=[file])["id"]
        paths[tenant] = [f"/inbox/{pending(db, run)['id']}", f"/files/{file}", f"/runs/{run}"]
    for role, level in [("ann", "approve"), ("lost", "approve"), ("watcher", "monitor")]:
        db.create_role(role, level)
    db.execute("ALTER ROLE ann SET DateStyle = German")
    db.execute("ALTER ROLE ann SET app.tenant = 'acme'; ALTER ROLE app SET app.tenant = 'acme'")
    server = serve(db, env={"PGOPTIONS": "-c app.tenant=globex"})
    ann, starter, lost, watcher = map(server.log_in, ["ann", "app", "lost", "watcher"])

    assert [ann.get(path).status_code for path in paths["acme"]] == [200, 200, 403]
    assert [ann.get(path).status_code for path in paths["globex"]] == [404, 404, 403]
    assert "Goal of acme" in ann.get("/inbox").text
    assert ann.post(paths["globex"][0], data={"decision": "approve"}).status_code == 404
    assert "ALTER ROLE lost SET app.tenant" in lost.get("/inbox").text

    other_run = paths["globex"][2]
    for path in [*paths["globex"], f"{other_run}/report", f"{other_run}/live"]:
        assert starter.get(path).status_code == 404
    assert "Goal of acme" in starter.get("/runs?q=goal").text
    assert "Goal of" not in starter.get("/runs?tenant=globex").text

    # These two see the request, and may not decide it.
    for client in [starter, watcher]:
        assert "Nothing waits for you" in client.get("/inbox").text
        assert "for somebody else to decide" in client.get(paths["acme"][0]).text
        assert "denied" in client.post(paths["acme"][0], data={"decision": "approve"}).text
    assert "denied" in watcher.post(other_run, data={"verb": "cancel"}).text
    assert db.column("SELECT status FROM harness.approvals") == ["pending"] * 2

    for path in [
        "/runs?q=%00",
        "/runs?status=x",
        "/runs?before=x",
        "/inbox?after=x",
        "/runs/" + "9" * 30,
    ]:
        assert watcher.get(path).status_code == 400, path


def test_connections_are_bounded_however_many_log_in(db, serve):
    server = serve(db, "--max-connections", "2")
    roles = [f"person{n}" for n in range(6)]
    for role in roles:
        db.create_role(role, "monitor")
    clients = [server.log_in(role) for role in roles]
    holder = db.connect_as()
    sessions = """SELECT count(*) FROM pg_stat_activity
                  WHERE application_name = 'pgharness console' AND wait_event_type = 'Lock'"""
    with ThreadPoolExecutor(len(clients)) as pool:
        with holder.transaction():
            holder.execute("LOCK harness.run")
            responses = [pool.submit(client.get, "/runs") for client in clients]
            wait_until(lambda: db.value(sessions) >= 2)
            assert server.client().get("/login").status_code == 200
            assert db.value(sessions) == 2
        assert [response.result().status_code for response in responses] == [200] * len(clients)


def test_what_is_missing_is_named(db, serve):
    db.create_role("ann")
    server = serve(db)
    client = server.log_in("ann")

    def page(path="/runs"):
        response = client.get(path)
        return response.status_code, response.text

    assert page()[0] == 403 and "harness.grant_access(&#39;ann&#39;" in page()[1]
    db.execute("SELECT harness.grant_access('ann', 'run')")
    assert [page(path)[0] for path in PAGES] == [200] * 5 + [403]
    assert "No runs yet" in page()[1] and "level “monitor”" in page("/health")[1]

    # An upload that is given up must leave no traceback in the log, where the fixture looks.
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as upload:
        upload.sendall(
            b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
            b"Content-Type: application/x-www-form-urlencoded\r\n\r\nrole="
        )

    db.execute("DROP EXTENSION harness")
    assert page()[0] == 503 and "CREATE EXTENSION harness" in page()[1]
    db.execute("CREATE EXTENSION harness VERSION '0.1.0'")
    assert "ALTER EXTENSION harness UPDATE" in page()[1]

    db.cluster.stop()
    try:
        assert page()[0] == 503 and "The database is not answering" in page()[1]
        assert log_in(client, "ann", PASSWORD).status_code == 503
    finally:
        db.cluster.start()
    assert "ALTER EXTENSION" in page()[1], "the login has lasted"
