"""What a tool must not do is noticed however often the session has done it before."""

import pytest

from run_support import define_tool


@pytest.mark.parametrize("in_the_same_transaction", [True, False])
def test_a_lasting_call_is_refused_although_it_was_set_up_before(db, in_the_same_transaction):
    db.execute("CREATE SEQUENCE numbers; CREATE TABLE note (n int PRIMARY KEY)")
    define_tool(db, "plain()", "INSERT INTO note VALUES (1); RETURN 'ok';", reversible=True)
    define_tool(db, "lasting(n int)", "RETURN setval('numbers', n);", reversible=True)
    assert db.value("SELECT harness.call_tool('plain')")["status"] == "confirmed"

    db.execute("BEGIN; SELECT lasting(5)")
    if not in_the_same_transaction:
        db.execute("COMMIT; BEGIN")
    reply = db.value("""SELECT harness.call_tool('lasting', '{"n": 9}')""")
    db.execute("COMMIT")
    assert reply["status"] == "failed"
    assert "cannot be reversible" in db.value(
        "SELECT reason FROM harness.actions WHERE tool = 'lasting'"
    )
    assert db.value("SELECT last_value FROM numbers") == 5
