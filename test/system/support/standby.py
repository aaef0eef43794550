"""A streaming standby of a throwaway cluster, and runs to have in flight when it takes over."""

import shutil
import subprocess

import pytest
from conftest import check_log

from books_service import Stall
from cluster import Cluster, wait_until
from run_support import define, define_add, effects, start, wait_for_all
from stub_model import PATIENCE, Call, Hold


class Standby(Cluster):
    def __init__(self, primary):
        super().__init__(primary.env)
        self.primary = primary
        self.source = f"host={primary.directory} port=5432 user=postgres application_name=standby"

    def create(self, follows=True):
        """Unless it follows the primary, it starts as a server of its own."""
        data = self.directory / "data"
        self.primary.client("pg_basebackup", "-D", data, "--checkpoint=fast", "--no-sync")
        settings = data / "postgresql.conf"
        settings.write_text(
            settings.read_text().replace(str(self.primary.directory), str(self.directory))
        )
        if follows:
            (data / "standby.signal").touch()
        owner = self.primary.directory.stat().st_uid
        subprocess.run(["chown", "-R", str(owner), self.directory], check=True)
        self.start({"primary_conninfo": self.source, "wal_retrieve_retry_interval": "50ms"})

    def destroy(self):
        if (self.directory / "install").exists():
            super().destroy()
        else:
            shutil.rmtree(self.directory)

    def _primary_shows(self, query):
        with self.primary._open() as primary:
            wait_until(lambda: primary.value(query), message=query)

    def make_synchronous(self):
        self.primary.configure({"synchronous_standby_names": "standby"})
        self._primary_shows("SELECT bool_or(sync_state = 'sync') FROM pg_stat_replication")

    def catch_up(self):
        """Waits until it has replayed all that the primary has flushed."""
        with self.primary._open() as primary, self._open() as standby:
            position = primary.value("SELECT pg_current_wal_flush_lsn()")
            wait_until(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", (position,)))

    def hold_back(self):
        """It stays readable, but receives and acknowledges nothing until it is let go."""
        self.configure({"primary_conninfo": ""})
        self._primary_shows("SELECT count(*) = 0 FROM pg_stat_replication")

    def let_go(self):
        self.configure({"primary_conninfo": self.source})

    def promote(self):
        with self._open() as standby:
            assert standby.value("SELECT pg_promote()")


class InFlight:
    """Five runs that each make a SQL write and then stop at a different point.

    Their goals say where: in a model call, in an approval, or in an HTTP write that has been
    carried out but not answered. Of those, the receiver honours the key of `keyed`, can be
    asked about `reconciled`, and offers neither for `blind`.
    """

    WRITES = ("keyed", "reconciled", "blind")

    def __init__(self, db, stub, books):
        self.books = books
        self.hold = Hold()
        self.held = False
        self.define(db, stub)

        stalls = {name: Stall() for name in self.WRITES}
        for name, stall in stalls.items():
            books.next("POST", f"/{name}", stall)
        self.runs = {goal: start(db, goal=goal) for goal in ("thinking", "approved", *self.WRITES)}
        assert all(stall.arrived.wait(PATIENCE) for stall in stalls.values())
        wait_until(lambda: self.held, message="the model call")
        pending = "SELECT id FROM harness.approvals WHERE status = 'pending'"
        [self.approval] = wait_until(lambda: db.column(pending), message="the approval")

    def define(self, db, stub):
        define_add(db)
        self.books.define_server(db, "shop", timeout="5min")
        self.books.route("GET", "/find", lambda request: {"found": "/reconciled" in self.made()})
        tools = {
            "find": {"method": "GET"},
            "keyed": {"idempotent": True},
            "reconciled": {"reconcile": "find", "confirmed_if": "$.found == true"},
            "blind": {},
            "approved": {"risk": "high"},
        }
        for name, options in tools.items():
            self.books.route("POST", f"/{name}", lambda request: {}, honours_keys=name == "keyed")
            route = {"server": "shop", "path": f"/{name}", "method": "POST", "timeout": "5min"}
            define(db, "tool", name, **route | {"risk": "low"} | options)
        stub.define_model(db, "model", self.respond)
        define(db, "agent", "agent", model="model", tools=["add", *tools])

    def respond(self, request):
        if request.turn == 0:
            return Call("add", {"n": 1})
        goal = request.messages[0].text.split()[-1]
        if goal == "thinking" and not self.held:
            self.held = True
            return self.hold
        return Call(goal, {}) if request.turn == 1 and goal != "thinking" else "Done."

    def made(self):
        return sorted(request.path for request in self.books.effects)

    def check_finished_by(self, db):
        """Does the people's part on the new primary, and checks that each effect was made once."""
        db.execute("SELECT harness.approve(%s)", (self.approval,))
        unresolved = """SELECT a.id FROM harness.actions a JOIN harness.runs r ON r.id = a.run_id
                        WHERE (r.goal, r.status, a.status) = ('blind', 'unresolved', 'unknown')"""
        [action] = wait_until(lambda: db.column(unresolved), message="the unknown outcome")
        db.execute("SELECT harness.resolve(%s, 'confirmed')", (action,))

        assert wait_for_all(db) == {"completed": len(self.runs)}
        assert effects(db) == [(run, 1) for run in self.runs.values()]
        assert self.made() == ["/approved", "/blind", "/keyed", "/reconciled"]
        resent = [request.key for request in self.books.requests if request.path == "/keyed"]
        assert len(resent) == 2 and len(set(resent)) == 1


@pytest.fixture(name="db")
def db_fixture(make_cluster):
    """The database "shop", in a cluster of its own."""
    return make_cluster().create_database("shop")


@pytest.fixture(name="copy")
def copy_fixture(db, request):
    """A Standby of that cluster, which is yet to be created."""
    copy = Standby(db.cluster)
    request.addfinalizer(copy.destroy)
    yield copy
    check_log(copy)
