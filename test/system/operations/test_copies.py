"""A server notices that it is a copy, or has gone back in time, and pays nothing twice."""

from cluster import wait_until
from run_support import actions, define, define_agent, ending, start, wait, wait_for_all
from standby import copy_fixture, db_fixture  # noqa: F401
from stub_model import Call, Hold


class Payers:
    """Runs whose model is still thinking; each then calls the tool that its goal names."""

    def __init__(self, db, stub, books, goals):
        self.books = books
        self.hold = Hold(self.respond)
        books.define_server(db, "bank")
        books.route("GET", "/find", lambda request: {"found": self.knows(request)})
        define(db, "tool", "find", server="bank", method="GET", path="/find?key={idempotency_key}")
        checks = {
            "reconcile": "find",
            "confirmed_if": "$.found == true",
            "failed_if": "$.found == false",
        }
        for name, options in {"blind": {}, "reconciled": checks}.items():
            books.route("POST", f"/{name}", lambda request: {}, honours_keys=True)
            define(db, "tool", name, server="bank", path=f"/{name}", risk="low", **options)
        model = stub.define_model(db, "agent", lambda request: self.hold)
        define_agent(db, tools=["blind", "reconciled"])
        self.runs = [start(db, goal=goal) for goal in goals]
        wait_until(lambda: len(model.requests) == len(goals))

    def knows(self, request):
        return any(effect.key == request.query["key"] for effect in self.books.effects)

    def respond(self, request):
        return Call(request.messages[0].text.split()[-1], {}) if request.turn == 0 else "Done."

    def posts(self):
        return [request for request in self.books.requests if request.path != "/find"]


def test_a_base_backup_holds_the_runs_that_came_along(db, copy, stub, books):
    payers = Payers(db, stub, books, ["blind"])
    [run] = payers.runs
    copy.create(follows=False)
    payers.hold.release()
    assert wait(db, run)["status"] == "completed"

    there = copy.connect("shop")
    assert ending(wait(there, run)) == ("paused", "restored")
    assert len(payers.posts()) == 1

    there.execute("SELECT harness.resume(%s)", (run,))
    assert wait(there, run)["status"] == "completed"
    first, second = payers.posts()
    assert (second.key, len([e for e in books.effects if e.path == "/blind"])) == (first.key, 1)


def test_a_standby_that_was_behind_repeats_no_write(db, copy, stub, books):
    copy.create()
    payers = Payers(db, stub, books, ["blind", "blind", "reconciled", "reconciled"])
    paid_blindly, unpaid_blindly, paid, unpaid = payers.runs
    copy.catch_up()
    copy.hold_back()
    for run in (unpaid_blindly, unpaid):
        db.execute("SELECT harness.pause(%s)", (run,))
    payers.hold.release()
    assert [wait(db, run)["status"] for run in (paid_blindly, paid)] == ["completed"] * 2
    db.cluster.stop("immediate")

    copy.promote()
    there = copy.connect("shop")
    statuses = [wait(there, run)["status"] for run in payers.runs]
    assert statuses == ["unresolved", "unresolved", "completed", "completed"]
    assert actions(there, paid_blindly) == [("unknown", "failover")]
    assert len(payers.posts()) == 3

    [(action,)] = actions(there, paid_blindly, "id")
    there.execute("SELECT harness.resolve(%s, 'confirmed')", (action,))
    [(action,)] = actions(there, unpaid_blindly, "id")
    there.execute("SELECT harness.resolve(%s, 'failed')", (action,))
    start(there, goal="blind")
    assert wait_for_all(there) == {"completed": 5}
    assert len({request.key for request in payers.posts()}) == len(payers.posts()) == 5


def test_a_standby_is_not_synchronous_because_another_one_was(db, copy, stub, books):
    copy.create()
    payers = Payers(db, stub, books, ["blind"])
    db.cluster.configure({"synchronous_commit": "local", "synchronous_standby_names": "other"})
    copy.catch_up()
    there = copy.connect("shop")
    named = "SELECT server ->> 'synchronous_standbys' FROM harness.origin"
    wait_until(lambda: there.value(named) == "other", message="the standby to know of the other")

    # A failover manager removes primary_conninfo before it promotes.
    copy.hold_back()
    db.cluster.stop("immediate")
    payers.hold.release()
    copy.promote()
    assert wait(there, payers.runs[0])["status"] == "unresolved"
    assert payers.posts() == []
