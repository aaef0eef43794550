"""The jobs whose growth is measured. Each prepares, works within `measured()`, and checks."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from contenders import check
from sample_files import png


@dataclass
class Job:
    size: int
    title: str
    perform: Callable


JOBS = {}


def job(size, title):
    def register(perform):
        JOBS[perform.__name__] = Job(size, title, perform)

    return register


def wait(db, run):
    """Waits briefly and often: a long wait()'s snapshot keeps dead rows, which slow large jobs."""
    query = "SELECT status, reason FROM harness.wait(%s, '200 ms')"
    while (standing := db.rows(query, (run,))[0])[0] in ("queued", "running", "compensating"):
        pass
    return standing


def finish(db, starts, params=None):
    """Runs a query that starts runs, waits until they have completed, and returns their ids."""
    runs = db.column(starts, params)
    check("endings", {wait(db, run) for run in runs}, {("completed", None)})
    return runs


def run(db, agent, goal="Go.", **contract):
    return finish(db, "SELECT harness.start(%s, %s, %s)", (agent, goal, contract))[0]


def count(db, rows, expected):
    check(rows, db.value(f"SELECT count(*) FROM {rows}"), expected)


REMEMBER = """SELECT count(harness.remember('Fact ' || md5(n::text), user_id => 'ann'))
              FROM generate_series(1, %s) n"""


@job(1000, "memories stored")
def remember(db, size, measured):
    with measured():
        db.execute(REMEMBER, (size,))
    count(db, "harness.memories", size)


@job(2000, "memories searched 50 times")
def recall(db, size, measured):
    db.execute(REMEMBER, (size,))
    with measured():
        found = db.value(
            """SELECT count(*) FROM generate_series(1, 50) n,
                      harness.recall(md5(n::text), user_id => 'ann', max_rows => 1)
               WHERE content = 'Fact ' || md5(n::text)"""
        )
    check("memories found", found, min(size, 50))


def plan_of(size, **step):
    return [{"step": f"Do part {n}.", "after": []} | step for n in range(size - 1)] + [
        {"step": "Sum up.", "after": list(range(1, size))}
    ]


@job(100, "parallel child steps")
def child_steps(db, size, measured):
    with measured():
        parent = run(db, "brief", plan=plan_of(size, agent="brief"))
    count(db, f"harness.runs WHERE parent_id = {parent} AND status = 'completed'", size - 1)


@job(100, "steps in a row")
def steps(db, size, measured):
    db.execute("SELECT harness.define_model('brief', function => 'chat')")
    with measured():
        planned = run(db, "brief", plan=[{"step": f"Do part {n}."} for n in range(size)])
    count(db, f"harness.steps WHERE run_id = {planned} AND status = 'passed'", size)


def check_thread(db, turns):
    count(db, "harness.runs WHERE thread_id = 't' AND status = 'completed'", turns)
    summaries = db.value("SELECT count(*) FROM harness.messages WHERE purpose = 'summary'")
    check("a summary for every 50 turns", summaries >= turns // 50, True)


@job(100, "turns of a thread")
def thread_turns(db, size, measured):
    with measured():
        for n in range(size):
            run(db, "chat", f"Question {n}?", thread_id="t")
    check_thread(db, size)


QUEUE_TURNS = """SELECT harness.start(%s, format('Question %%s?', n), '{"thread_id": "t"}')
                 FROM generate_series(1, %s) n"""


@job(100, "runs queued on one thread")
def thread_queue(db, size, measured):
    with measured():
        finish(db, QUEUE_TURNS, ("chat", size))
    check_thread(db, size)


@job(100, "runs queued on one thread, with no window")
def unsummarised_thread(db, size, measured):
    with measured():
        finish(db, QUEUE_TURNS, ("brief", size))
    count(db, "harness.messages WHERE purpose = 'summary'", 0)


def define_many(db, size):
    for n in range(size):
        db.execute(f"""
            SELECT harness.define_tool('tool_{n}', function => 'enter', risk => 'low');
            SELECT harness.define_guard('guard_{n}', function => 'always', tools => '{{tool_{n}}}');
            SELECT harness.define_budget('budget_{n}', max => 5, measure => 'calls',
                                         tools => '{{tool_{n}}}');
            SELECT harness.define_agent('agent_{n}', model => 'brief', tools => '{{tool_{n}}}')""")


@job(100, "tools, each with a guard, a budget and an agent")
def definitions(db, size, measured):
    with measured():
        define_many(db, size)
    count(db, "harness.definition WHERE name ~ '_[0-9]+$'", 4 * size)


@job(50, "tools and agents defined again")
def redefinitions(db, size, measured):
    define_many(db, size)
    with measured():
        for n in range(size):
            db.execute(f"""
                SELECT harness.define_tool('tool_{n}', function => 'enter', risk => 'low',
                                           description => 'Changed.');
                SELECT harness.define_agent('agent_{n}', model => 'brief', tools => '{{tool_{n}}}',
                                            instructions => 'Changed.')""")
    count(db, "harness.definition WHERE replaced_at IS NOT NULL AND name ~ '_[0-9]+$'", 2 * size)


@job(200, "runs under a calls_of() guard")
def calls_of(db, size, measured):
    db.execute("""
        CREATE FUNCTION is_first(n int) RETURNS boolean RETURN NOT EXISTS (
            SELECT FROM harness.calls_of('enter', 'n', n, now() - interval '1 day'));
        SELECT harness.define_guard('first', function => 'is_first', tools => '{enter}');
        SET default_transaction_isolation = serializable""")
    call = "SELECT harness.call_tool('enter', %s) ->> 'status'"
    with measured():
        for n in range(size):
            db.execute(call, ({"n": n},))
    check("a second call", db.value(call, ({"n": 0},)), "blocked")
    count(db, "entry", size)


@job(1000, "forbidden_actions, in 10 runs")
def forbidden_actions(db, size, measured):
    names = [f"action_{n}" for n in range(size - 1)] + ["enter"]
    db.execute("CALL define_caller('caller', 'enter', 1)")
    with measured():
        for _ in range(10):
            run(db, "caller", forbidden_actions=names)
    count(db, "harness.actions WHERE tool = 'enter' AND status = 'blocked'", 10)


RAISE_ALL = "SELECT (harness.call_tool('raise_all') ->> 'run_id')::bigint"


@job(2000, "rows of a reversible call")
def reversible_rows(db, size, measured):
    db.execute("INSERT INTO item SELECT generate_series(1, %s::int)", (size,))
    with measured():
        db.execute(RAISE_ALL)
    count(db, "harness.changes", size)


def undo(db, original):
    undoing = db.value("SELECT harness.undo(%s)", (original,))
    wait(db, undoing)
    db.execute("SELECT harness.approve(id) FROM harness.approvals WHERE status = 'pending'")
    finish(db, "SELECT %s", (undoing,))


@job(1000, "rows undone")
def undone_rows(db, size, measured):
    db.execute("INSERT INTO item SELECT generate_series(1, %s::int)", (size,))
    original = db.value(RAISE_ALL)
    count(db, "item WHERE amount = 1", size)
    with measured():
        undo(db, original)
    count(db, "item WHERE amount = 0", size)


@job(50, "calls undone")
def undone_calls(db, size, measured):
    db.execute(f"""
        ALTER TABLE entry ADD PRIMARY KEY (n);
        SELECT harness.define_tool('enter', function => 'enter', risk => 'low', reversible => true);
        CALL define_caller('caller', 'enter', {size}, 10)""")
    original = run(db, "caller")
    count(db, "entry", size)
    with measured():
        undo(db, original)
    count(db, "entry", 0)


def calls_in_one_run(db, measured, tool, size, a_reply, **contract):
    db.execute(f"CALL define_caller('caller', '{tool}', {size}, {a_reply})")
    with measured():
        caller = run(db, "caller", **contract)
    count(db, f"harness.actions WHERE run_id = {caller} AND status = 'confirmed'", size)


@job(20, "writes of a dry run")
def dry_run_calls(db, size, measured):
    calls_in_one_run(db, measured, "enter", size, 1, dry_run=True)
    count(db, "entry", 0)


@job(100, "writes of a run, one a turn")
def writes(db, size, measured):
    db.execute("UPDATE wanted SET entries = %s", (size,))
    with measured():
        run(db, "clerk")
    count(db, "entry", size)


@job(100, "writes of one reply")
def reply_writes(db, size, measured):
    calls_in_one_run(db, measured, "enter", size, size)
    count(db, "entry", size)


@job(100, "reads of one reply")
def reply_reads(db, size, measured):
    calls_in_one_run(db, measured, "look", size, size)


@job(50, "writes of a saga, compensated")
def compensations(db, size, measured):
    db.execute(f"""
        CREATE FUNCTION strike(n int) RETURNS void LANGUAGE sql AS 'DELETE FROM entry WHERE n = $1';
        CREATE INDEX ON entry (n);
        SELECT harness.define_tool('strike', function => 'strike', risk => 'low');
        SELECT harness.define_tool('enter', function => 'enter', risk => 'low',
                                   compensate => 'strike');
        CALL define_caller('caller', 'enter', {size}, {size})""")
    start = """SELECT harness.start('caller', 'Go.', '{"budget": {"max_model_calls": 1}}')"""
    with measured():
        check("ending", wait(db, db.value(start))[0], "failed")
    count(db, "harness.actions WHERE status = 'compensated'", size)


@job(100, "writes reported in three formats")
def reports(db, size, measured):
    db.execute(f"""
        ALTER TABLE entry ADD PRIMARY KEY (n);
        SELECT harness.define_tool('enter', function => 'enter', risk => 'low', reversible => true);
        CALL define_caller('caller', 'enter', {size}, {size})""")
    reported = run(db, "caller")
    with measured():
        for form in ("markdown", "html", "json"):
            db.execute("SELECT length(harness.report(%s, %s))", (reported, form))


@job(300, "messages sent to one run")
def sends(db, size, measured):
    told = db.value("""SELECT harness.start('brief', 'Go.', '{"start_at": "2100-01-01T00:00Z"}')""")
    with measured():
        for n in range(size):
            db.execute("SELECT harness.send(%s, %s)", (told, f"Message {n}."))
        db.execute("SELECT harness.cancel(%s)", (told,))
        wait(db, told)
    count(db, "harness.events WHERE type = 'run.message'", size)


@job(100, "steps whose events go to a hook")
def hooked_steps(db, size, measured):
    db.execute("""
        CREATE FUNCTION hear(event jsonb) RETURNS void LANGUAGE sql AS '';
        SELECT harness.define_hook('all', events => '{*}', function => 'hear');
        SELECT harness.define_model('brief', function => 'chat')""")
    with measured():
        planned = run(db, "brief", plan=[{"step": f"Do part {n}."} for n in range(size)])
        while db.value("SELECT EXISTS (SELECT FROM harness.queue)"):
            db.execute("SELECT pg_sleep(0.05)")
    count(db, f"harness.deliveries WHERE run_id = {planned} AND status <> 'delivered'", 0)


@job(50, "children that write")
def writing_children(db, size, measured):
    with measured():
        run(db, "brief", plan=plan_of(size + 1, agent="clerk"))
    count(db, "entry", size)


@job(100, "forks of evaluate()")
def forks(db, size, measured):
    db.execute("CALL define_caller('caller', 'enter', 2)")
    originals = finish(
        db, "SELECT harness.start('caller', 'Go.') FROM generate_series(1, %s)", (size,)
    )
    with measured():
        db.execute("SELECT harness.evaluate('again', %s::bigint[])", (originals,))
        finish(db, "SELECT id FROM harness.runs WHERE dry_run")
        count(db, "harness.evaluations WHERE writes_agree", size)


@job(50, "attachments, in 5 runs")
def attachments(db, size, measured):
    with measured():
        files = db.column(
            "SELECT harness.attach(%s, 'image/png', n || '.png') FROM generate_series(1, %s) n",
            (png(), size),
        )
        for _ in range(5):
            run(db, "brief", attachments=files)
    count(db, "harness.attachments", size)


@job(3000, "pieces of a stream")
def stream_pieces(db, size, measured):
    url = db.value("SELECT substring(srvoptions::text, 'url=([^,?}]*)') FROM pg_foreign_server")
    db.execute(f"ALTER SERVER stub OPTIONS (SET url '{url}?calls=0&pieces={size}')")
    cursor, text, ended = None, "", False
    with measured():
        followed = db.value("SELECT harness.start('recorder', 'Go.')")
        while not ended:
            rows = db.rows(
                "SELECT cursor, type, data FROM harness.follow(%s, %s)", (followed, cursor)
            )
            for cursor, kind, data in rows:  # noqa: B007
                text += data["text"] if kind == "text.delta" else ""
                ended = kind in ("run.completed", "run.failed")
    check("words followed", len(text.split()), size)


@job(100, "calls of an outside agent")
def outside_calls(db, size, measured):
    db.execute("CALL define_caller('rules', 'enter', 1)")
    call = "SELECT (harness.call_tool('enter', %s, agent => 'rules') ->> 'run_id')::bigint"
    with measured():
        for n in range(size):
            finish(db, call, ({"n": n},))
    count(db, "entry", size)


@job(500, "turns of a history, in 5 runs")
def history(db, size, measured):
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"Turn {n}."} for n in range(size)]
    db.execute("SELECT harness.define_model('brief', function => 'chat')")
    with measured():
        for n in range(5):
            last = run(db, "brief", history=turns, thread_id=n)
    request = db.value(
        "SELECT harness.request(id) FROM harness.model_calls WHERE run_id = %s", (last,)
    )
    check("turns shown", json.dumps(request).count("Turn "), size)


@job(5000, "members of an input, in 5 runs")
def input_members(db, size, measured):
    db.execute(
        "SELECT harness.define_agent('brief', model => 'brief', contract => %s)",
        ({"input": {"fixed": 1}},),
    )
    with measured():
        for _ in range(5):
            last = run(db, "brief", input={f"key_{n}": n for n in range(size)})
    count(db, f"harness.runs, jsonb_object_keys(input) WHERE id = {last}", size + 1)


@job(100, "approvals listed and decided")
def approvals(db, size, measured):
    db.execute("SELECT harness.define_tool('enter', function => 'enter', risk => 'high')")
    call = "SELECT harness.call_tool('enter', %s)"
    with measured():
        for n in range(size):
            db.execute(call, ({"n": n},))
        db.execute("SELECT harness.approve(id) FROM harness.to_decide()")
        finish(db, "SELECT run_id FROM harness.approvals")
    count(db, "entry", size)
