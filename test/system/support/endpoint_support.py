"""What the tests of endpoints and of the dispatcher share."""

from cluster import wait_until
from run_support import ENDED

NO_RETRIES = {"budget": {"max_retries": 0}}


def define(db, stub, respond, name="m", **arguments):
    """A model, its server and an agent, all of one name."""
    model = stub.define_model(db, name, respond, **arguments)
    db.execute("SELECT harness.define_agent(%s, model => %s)", (name, name))
    return model


def set_mapping(db, options, role="PUBLIC"):
    db.execute(f"DROP USER MAPPING IF EXISTS FOR {role} SERVER m")
    db.execute(f"CREATE USER MAPPING FOR {role} SERVER m OPTIONS ({options})")


def start(db, goal="Go.", agent="m", **contract):
    return db.value("SELECT harness.start(%s, %s, %s)", (agent, goal, contract))


def ended(db, run_id):
    """The run's row, once it has ended."""
    query = "SELECT * FROM harness.runs WHERE id = %s"
    wait_until(lambda: db.record(query, (run_id,))["status"] in ENDED, message="the run's end")
    return db.record(query, (run_id,))


def run_once(db, agent="m"):
    """A run whose first failure is its last."""
    return ended(db, start(db, agent=agent, **NO_RETRIES))


def wait_for_no_server(db):
    """Turns off the wait for a busy or unreachable server, so that its errors fail a call."""
    db.cluster.configure({"harness.max_server_wait": 0})


def failure(db, agent="m"):
    run = run_once(db, agent)
    assert run["status"] == "failed"
    return run["reason"]


def everything_stored(db):
    tables = db.column(
        """SELECT oid::regclass::text FROM pg_class
           WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'v')"""
    )
    return "\n".join(row for name in tables for row in db.column(f"SELECT t::text FROM {name} t"))
