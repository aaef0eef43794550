"""What the extension adds to an application's own statements."""

import time
from statistics import median

from contenders import TENANTS, check

STATEMENTS = 1000

# The runs are due in the far future, so that their own work is not counted.
TICKETS = """
    CREATE TABLE plain (id int PRIMARY KEY, tenant text, body text);
    CREATE TABLE triggering (LIKE plain INCLUDING ALL);
    CREATE TRIGGER start AFTER INSERT ON triggering FOR EACH ROW
        EXECUTE FUNCTION harness.start_from_trigger('recorder', 'Record this.',
            '{"start_at": "2999-01-01"}', '{"task_id": "id", "tenant_id": "tenant", "input": "*"}');
    GRANT INSERT ON plain, triggering TO app"""


def compare(app, count, bare, ours):
    """The median microseconds of two statements, which take turns, and each of which commits."""
    times = {bare: [], ours: []}
    warm_up = count // 10
    for n in range(count):
        for statement, taken in times.items():
            began = time.perf_counter()
            app.execute(statement, {"n": n, "tenant": f"tenant-{n % TENANTS}"}, prepare=True)
            taken.append(1e6 * (time.perf_counter() - began))
    return [median(taken[warm_up:]) for taken in times.values()]


def trigger(harness, app, count):
    harness.db.execute(TICKETS)
    insert = "INSERT INTO {} VALUES (%(n)s::int, %(tenant)s, 'The parcel came broken.')"
    bare, ours = compare(app, count, insert.format("plain"), insert.format("triggering"))
    queued = harness.db.value("SELECT count(*) FROM harness.runs WHERE status = 'queued'")
    check("runs that the trigger started", queued, count)
    return {"insert": bare, "trigger_adds": ours - bare}


def call_tool(harness, app, count):
    app.execute("SET default_transaction_isolation = serializable")
    bare, ours = compare(
        app,
        count,
        "INSERT INTO effects VALUES (%(tenant)s, %(n)s::int)",
        """SELECT harness.call_tool('record', jsonb_build_object('n', %(n)s::int),
                                    jsonb_build_object('tenant_id', %(tenant)s::text))""",
    )
    refused = app.value("""SELECT harness.call_tool('record', '{"n": -1}') ->> 'reason_code'""")
    check("a forbidden call", refused, "guard")
    check("rows written", harness.db.value("SELECT count(*) FROM effects"), 2 * count)
    return {"write": bare, "call_tool_adds": ours - bare}


def overheads(sitting):
    for measure in sitting.turns([trigger, call_tool]):
        with sitting.database() as harness, harness.db.connect_as("app") as app:
            sitting.record("harness", **measure(harness, app, sitting.scaled(STATEMENTS)))
