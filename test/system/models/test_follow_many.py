"""One session follows many runs, call after call."""

from run_support import define_agent, refused, start, start_many
from stub_model import Hold


def test_own_cursors_are_joined_to_go_on(db, stub):
    reply = Hold("Done.")
    stub.define_model(db, "agent", [reply])
    define_agent(db)
    runs = start_many(db, 45)
    stub.wait_for_held(45)
    query = "SELECT * FROM harness.follow(%s::bigint[], %s, %s, own_cursors => true)"
    cursors, seen, texts = {}, {run: [] for run in runs}, dict.fromkeys(runs, "")

    def read(timeout):
        rows = db.rows(query, (runs[::-1] + runs[:2], ",".join(cursors.values()), timeout))
        for run, cursor, kind, data in rows:
            assert cursor.startswith(f"{run}-") and "," not in cursor
            cursors[run] = cursor
            if kind == "text.delta":
                texts[run] += data["text"]
            else:
                seen[run].append(kind)
        return rows

    first = read("0")
    assert first and read("0") == read("0") == []

    # What the session remembers of a run must not hide anything from an older cursor.
    assert db.rows(query, (runs, None, "0")) == first
    reply.release()
    while read("60 s"):
        pass
    assert set(texts.values()) == {"Done."}
    events = "SELECT run_id, array_agg(type ORDER BY id) FROM harness.events GROUP BY 1"
    assert seen == dict(db.rows(events))


def test_a_run_that_was_followed_is_hidden_from_the_next_role(db):
    define_agent(db, replies=["Done."])
    db.create_role("alice", "run")
    db.create_role("bob", "run")
    db.execute("SET ROLE alice")
    run = start(db, start_at="2999-01-01")
    query = "SELECT * FROM harness.follow(%s, timeout => '0')"
    db.execute(query, (run,))
    db.execute("SET ROLE bob")
    with refused("42704", "does not exist"):
        db.execute(query, (run,))
