"""find_runs() finds what a scan of harness.runs would, and no more than its caller may see."""

import itertools

from run_support import by_workers, call, define_agent, define_tool, pending, refused, start

SCAN = """
    SELECT id FROM harness.runs
    WHERE (%(words)s::text IS NULL OR concat_ws(' ', goal, user_id) ~* ALL (
               SELECT '\\m' || word || '\\M' FROM string_to_table(%(words)s, ' ') word))
      AND status = COALESCE(%(status)s, status) AND agent = COALESCE(%(agent)s, agent)
      AND tenant_id = COALESCE(%(tenant)s, tenant_id)
    ORDER BY id DESC"""
FIND = """SELECT id FROM harness.find_runs(%(words)s, %(status)s, %(agent)s, %(tenant)s,
                                           before => %(before)s, max_rows => 5)"""


def in_pages(db, filters):
    found = []
    while page := db.column(FIND, filters | {"before": found[-1] if found else None}):
        found += page
    return found


def test_it_agrees_with_a_scan_for_every_role_and_filter(db):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")
    define_tool(db, "pay()", "RETURN 1;", risk="high")
    define_agent(db, "talker", ["Done."])
    define_agent(db, "payer", [call("pay")])
    levels = {"ann": "run", "bob": "run", "approver": "approve", "monitor": "monitor"}
    roles = {name: db.create_role(name, level) for name, level in levels.items()}

    # The runs are spread over several of the index's blocks, with gaps between.
    for name, tenant in itertools.product(["ann", "bob"], ["acme", "globex"]):
        role = roles[name]
        db.execute(
            "SELECT setval('harness.run_id', nextval('harness.run_id') / 4096 * 4096 + 8188)"
        )
        role.execute("SELECT set_config('app.tenant', %s, false)", (tenant,))
        by_workers(role, "talker", "A blue Teapot, order 1042.", user_id="cleo")
        by_workers(role, "payer", "A blue mug.")
        by_workers(role, "payer", "A red teapot.", budget={"max_tokens": 1})
        for verb in ["cancel", "pause"]:
            with role.transaction():
                role.execute(f"SELECT harness.{verb}(%s)", (start(role, "talker", "Teapots."),))
    assert len(db.rows("SELECT DISTINCT status FROM harness.runs")) == 5

    choices = {
        "words": [None, "teapot", "BLUE teapot", "1042", "cleo"],
        "status": [None, "completed", "failed", "cancelled", "paused", "waiting_for_approval"],
        "agent": [None, "payer"],
        "tenant": [None, "acme"],
    }
    for name, role in roles.items():
        for values in itertools.product(*choices.values()):
            filters = dict(zip(choices, values, strict=True))
            assert in_pages(role, filters) == role.column(SCAN, filters), (name, filters)

    count = "SELECT count(*) FROM harness.find_runs(%s)"
    assert [db.value(count % arguments) for arguments in ["", "' '", "'?!'"]] == [20, 20, 0]
    assert db.value(count % "user_id => 'cleo'") == 4
    assert db.connect_as("ann").value(count % "") == 0, "it has no tenant"
    with refused("22023", "unrecognized status"):
        db.value(count % "status => 'done'")


def test_its_indexes_leave_the_updates_of_a_run_hot(db):
    define_agent(db, replies=["Done."])
    with db.transaction():
        db.execute("SELECT harness.drive(harness.start('agent', 'Go.'))")
        [(updates, hot)] = db.rows("""SELECT n_tup_upd, n_tup_hot_upd FROM pg_stat_xact_user_tables
                                      WHERE relid = 'harness.run'::regclass""")
    assert 0 < hot == updates


def test_to_decide_lists_what_approve_would_take(db):
    levels = {"app": ["run"], "both": ["run", "approve"], "ann": ["approve"], "eye": ["monitor"]}
    roles = {name: db.create_role(name, *granted) for name, granted in levels.items()}
    tools = {"mine": {"risk": "medium"}, "any": {"risk": "high"}}
    tools["anns"] = {"risk": "critical", "approver": "ann"}
    asked = {}
    for name, options in tools.items():
        define_tool(db, f"do_{name}()", "RETURN 1;", **options)
        define_agent(db, name, [call(f"do_{name}")])
        asked[pending(db, start(roles["app"], name))["id"]] = name
    outside = roles["both"].value("SELECT harness.call_tool('do_any', agent => 'any')")
    asked[pending(db, outside["run_id"])["id"]] = "outside"

    assert {
        name: {asked[id] for id in role.column("SELECT id FROM harness.to_decide()")}
        for name, role in roles.items()
    } == {"app": {"mine"}, "both": {"any"}, "ann": {"any", "anns", "outside"}, "eye": set()}
