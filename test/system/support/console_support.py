"""Runs "pgharness serve" against a test cluster."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
from psycopg import sql

from cluster import ROOT, wait_until

PASSWORD = "correct horse é"

# The tests' own connections are trusted, which the console does not accept.
ASKS_PASSWORD = "local all +asked_for_password scram-sha-256\n"


def give_password(db, role, password=PASSWORD):
    """Let a role log in to the console. From then on, db.connect_as() cannot connect as it."""
    rules = db.cluster.directory / "data/pg_hba.conf"
    if not rules.read_text().startswith(ASKS_PASSWORD):
        rules.write_text(ASKS_PASSWORD + rules.read_text())
        db.cluster.configure({})
    if not db.value("SELECT to_regrole('asked_for_password')"):
        db.execute("CREATE ROLE asked_for_password")
    db.execute(
        sql.SQL("ALTER ROLE {0} LOGIN PASSWORD {1}; GRANT asked_for_password TO {0}").format(
            sql.Identifier(role), password
        )
    )


class Server:
    """The command, on a free port of the loopback. `role` is its own login, if it has one."""

    def __init__(self, db, *arguments, role=None, env=None):
        self.db = db
        self._clients = []
        self._directory = tempfile.TemporaryDirectory()
        self._log = Path(self._directory.name, "log")
        environment = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        environment |= {
            "PYTHONPATH": str(ROOT / "client/src"),
            "PGHOST": str(db.cluster.directory),
            "PGPORT": str(db.cluster.port),
            "PGDATABASE": db.info.dbname,
        }
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "pgharness", "serve", "--port", "0", *arguments],
                env=environment | ({"PGUSER": role} if role else {}) | (env or {}),
                stdout=log,
                stderr=log,
            )
        self.url = f"http://127.0.0.1:{wait_until(self._port, message='pgharness serve')}"

    def _port(self):
        assert self.process.poll() is None, self.log()
        found = re.search(r"^Serving .* port (\d+)$", self.log(), re.MULTILINE)
        return found and found[1]

    def log(self):
        """All that it has printed."""
        return self._log.read_text()

    def client(self, **options):
        """An HTTP client with no cookie and no Origin, as a program is."""
        # There is no TLS here, and each client would read all the root certificates.
        self._clients.append(
            httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False, **options)
        )
        return self._clients[-1]

    def log_in(self, role):
        """An HTTP client that is logged in as a browser would be; see give_password()."""
        give_password(self.db, role)
        client = self.client(headers={"Origin": self.url})
        response = client.post("/login", data={"role": role, "password": PASSWORD})
        assert response.status_code == 303, response.text
        return client

    def stop(self):
        for client in self._clients:
            client.close()
        self.process.terminate()
        self.process.wait()
        log = self.log()
        self._directory.cleanup()
        assert "Traceback" not in log, log


@pytest.fixture
def serve(request):
    """serve(db, *arguments, role=None, env=None) starts a Server until the test ends."""

    def start(db, *arguments, **options):
        server = Server(db, *arguments, **options)
        request.addfinalizer(server.stop)
        return server

    return start
