"""Who gets into the console, and which requests it refuses."""

from console_support import PASSWORD, give_password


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
    assert (response.status_code, response.headers["location"]) == (303, "/inbox")
    assert "HttpOnly" in response.headers["set-cookie"]
    assert "horse" not in response.headers["set-cookie"] + server.log() + db.cluster.log()
