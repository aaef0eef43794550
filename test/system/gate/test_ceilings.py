"""A ceiling holds through a redefinition, by the definer's day, and over runs that start runs."""

from run_support import (
    actions,
    by_drive,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    refused,
    start,
    wait_for_all,
)

SPEND = {"max": 100, "measure": "args.n", "tools": ["add"]}


def add(db, n, **contract):
    define_agent(db, replies=[call("add", n=n), "Done."])
    [(status,)] = actions(db, by_drive(db, **contract), "status")
    return status


def test_a_new_or_changed_budget_counts_what_the_period_has_seen(db):
    define_add(db)
    assert add(db, 70, user_id="ann") == "confirmed"
    for change in [
        {"period": "1 year"},
        {"period": "10 years"},
        {"period": "10 years", "time_zone": "Asia/Tokyo"},
        {"period": "10 years", "per": ["user_id"]},
        {"per": ["agent"]},
    ]:
        define(db, "budget", "spend", **SPEND | change)
        assert add(db, 31, user_id="ann") == "blocked", change
    assert add(db, 30, user_id="ann") == "confirmed"


def test_a_day_is_the_definers_day(db):
    define_add(db)
    db.execute("SET TimeZone = 'Asia/Kathmandu'")
    define(db, "budget", "Asia/Kathmandu", **SPEND, period="1 day")
    define(db, "budget", "America/St_Johns", **SPEND, period="1 day", time_zone="america/st_johns")
    db.execute("SET TimeZone = 'UTC'")
    add(db, 1)
    assert (
        db.column("SELECT (period_start AT TIME ZONE budget)::time::text FROM harness.budget_usage")
        == ["00:00:00"] * 2
    )
    with refused("22023", "not recognized"):
        define(db, "budget", "east", **SPEND, period="1 day", time_zone="+02")


def test_a_period_ends_in_the_future_although_clocks_have_just_gone_back(db):
    define_add(db)

    # In this zone, summer time was five hours ahead of UTC, and ended a minute ago.
    ended = db.value("SELECT now() AT TIME ZONE 'UTC' - interval '1 minute'")
    day = ended.timetuple().tm_yday - 1
    zone = f"WIN0SUM-5,{(day + 180) % 360},{day}/{ended.hour + 5}:{ended.minute:02}"
    define(db, "budget", "spend", **SPEND, period="2 hours", time_zone=zone)

    assert add(db, 70) == "confirmed"
    assert add(db, 70, on_budget="wait") == "intended"
    assert db.value("SELECT due_at > now() FROM harness.call WHERE status = 'intended'")


def test_runs_that_a_trigger_starts_stay_under_their_roots_limits(db):
    db.execute("CREATE TABLE ticket (id serial PRIMARY KEY)")
    define_tool(db, "file(n int)", "INSERT INTO ticket DEFAULT VALUES;", "void")
    define_agent(db, replies=[[call("file", n=1), call("file", n=2)], "Done."])
    db.execute("""
        CREATE FUNCTION triage() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM harness.start('agent', 'Go.'); RETURN NULL; END $$;
        CREATE TRIGGER triage AFTER INSERT ON ticket FOR EACH ROW EXECUTE FUNCTION triage()""")
    start(db, budget={"max_tool_calls": 5})
    wait_for_all(db)
    assert db.value("SELECT count(*) FROM ticket") == 5
