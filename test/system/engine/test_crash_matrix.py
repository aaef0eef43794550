"""The server is stopped on both sides of every transition, and nothing is lost or repeated.

The cells of the matrix come from the engine's own tables. For each kind, purpose and tool, the
server is also stopped at a call's transitions, and at the commit that lets its request leave.

The runs are those of support/crash_scenarios.py. A transition that no scenario makes fails the
test, so add a scenario when you add a transition.

A stop is a SIGKILL from inside the process (see src/util/fault.h), followed by crash recovery.
Loss of power is not tested. Duplicate effects are counted in a table without a unique key, and at
a receiver that ignores idempotency keys.
"""

import pytest

from crash_scenarios import OUTAGE, SAGA, SCENARIOS
from crash_stage import PRICE, SIDES, Stage

# Little to set up again after each crash.
SMALL = {"shared_buffers": "8MB", "max_connections": 20, "autovacuum": "off"}

SAGA_LANDMARKS = [
    "model.plan.-.confirmed",
    "person.approve.-.confirmed",
    "sql.act.pay_risky.confirmed",
    "http.act.book.sent",
    "http.act.book.confirmed",
    "http.reconcile.find.confirmed",
    "sql.act.pay_for_good.blocked",
    "http.compensate.unbook.sent",
    "sql.compensate.repay.confirmed",
]


UNDO_LANDMARKS = [
    "sql.act.pay_reversibly.confirmed",
    "builtin.act.harness.undo.confirmed",
    "builtin.compensate.harness.undo.confirmed",
]
OUTSIDE_LANDMARKS = [
    "sql.act.pay_outside.confirmed",
    "http.act.book_outside.sent",
    "http.act.book_outside.confirmed",
]
OUTAGE_LANDMARKS = ["server_wait.refused", "server_wait.in_vain"]


@pytest.mark.timeout(900)
def test_every_run_survives_a_stop_at_every_transition(make_cluster, stub, books, record_property):
    stage = Stage(make_cluster(SMALL), stub, books)
    saga = stage.play(SAGA)
    saga_stops, saga_effects = stage.marked(), stage.effects()
    for scenario in SCENARIOS:
        stage.play(scenario)

    matrix, faults = stage.matrix(), stage.audit()
    missed = sorted(matrix - stage.marked())
    counts = {
        "scenarios": len(stage.endings),
        "transitions": len(matrix) // len(SIDES),
        "server stops": stage.stops(),
        "cells not visited": len(missed),
    } | {kind: len(cases) for kind, cases in faults.items()}
    record_property("summary", "\n".join(f"{kind:>34}: {count}" for kind, count in counts.items()))
    assert not any(faults.values()), faults
    assert not missed, "no scenario in crash_scenarios.py reaches:\n" + "\n".join(missed)
    assert "cannot go from" not in stage.cluster.log()

    assert stage.db.value("SELECT count(*) FROM note") == 1
    assert dict(stage.db.rows("SELECT hook, status FROM harness.deliveries")) == {
        "take_note": "delivered",
        "flaky": "delivered",
        "gone": "failed",
        "hopeless": "cancelled",
    }

    assert {f"{side}.{name}" for name in UNDO_LANDMARKS for side in SIDES} <= stage.marked()
    undos = "SELECT status FROM harness.runs JOIN harness.undos ON run_id = id"
    assert stage.db.column(undos) == ["completed"] * 2

    assert {f"{side}.sql.act.pay_dry.confirmed" for side in SIDES} <= stage.marked()
    assert stage.db.column("SELECT result FROM harness.actions WHERE tool = 'count_dry'") == [2]
    assert stage.db.column("SELECT writes_agree FROM harness.evaluations") == [True]

    assert {f"{side}.{name}" for name in OUTSIDE_LANDMARKS for side in SIDES} <= stage.marked()

    assert {f"{side}.{name}" for name in OUTAGE_LANDMARKS for side in SIDES} <= stage.marked()
    paid = [effect for effect in stage.effects() if stage.endings.get(effect[0]) is OUTAGE]
    assert [tool for _, tool, _, _ in paid] == ["pay"]

    assert {f"{side}.{name}" for name in SAGA_LANDMARKS for side in SIDES} <= saga_stops
    undone = {"pay": "repay", "pay_risky": "repay", "book": "unbook"}
    assert sorted(saga_effects) == sorted(
        (saga, tool, item, PRICE) for item in undone for tool in (item, undone[item])
    )
