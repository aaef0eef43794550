"""The travel and parcel examples, through the workers, counted in their services' books."""

import pytest

LEEDS, YORK = "1 Mill Lane, Leeds", "9 Quay Street, York"


def undoing(approval):
    return [entry["step"] for entry in approval["diff"] if entry.get("compensates")]


@pytest.mark.parametrize("example", ["travel/agency.py"], indirect=True)
def test_travel(db, example):
    example.play("model", "setup", "run")

    assert db.rows("SELECT status, answer FROM harness.runs") == [
        ("completed", "Booked: F1, H1, T2, M4, R2")
    ]
    trip = [
        *["booked F1", "booked H1", "booked T1", "booked M1", "booked R1", "withdrawn T1"],
        *["cancelled R1", "cancelled M1", "cancelled T1", "booked T2", "booked M4", "booked R2"],
    ]
    assert example.books() == trip
    assert db.rows(
        "SELECT criterion, evidence FROM harness.checks WHERE NOT passed ORDER BY id"
    ) == [
        ("One hotel for every night", [{"night": "2027-06-04", "hotels": 0}]),
        ("45 minutes for every transfer", [{"leaving": "T2", "reaching": "M3", "minutes": 30}]),
        ("At most 5,000 in all", [{"total": 5480}]),
    ]
    first, second = db.records("SELECT * FROM harness.approvals ORDER BY id")
    assert (first["kind"], undoing(first)) == ("plan", [])
    assert (second["kind"], undoing(second)) == ("plan", ["train", "munich", "return"])
    earliest = "SELECT min(started_at) FROM harness.actions WHERE tool = %s"
    assert first["decided_at"] <= db.value(earliest, ("book",))
    assert second["decided_at"] <= db.value(earliest, ("cancel_booking",))

    db.execute("""UPDATE harness.run SET created_at = created_at - interval '1 day',
                      started_at = started_at - interval '1 day',
                      finished_at = finished_at - interval '1 day'""")
    example.play("delay")

    assert db.rows("SELECT status, answer FROM harness.runs WHERE continues IS NOT NULL") == [
        ("completed", "Booked: F1, T2, M4, R2, H2")
    ]
    assert example.books() == [*trip, "cancelled H1", "booked H2"]
    undone = "SELECT args ->> 'offer' FROM harness.actions WHERE status = 'compensated' ORDER BY id"
    checked = "SELECT result ->> 'state' FROM harness.actions WHERE tool = 'find_booking'"
    assert db.column(checked) == ["cancelled"] * 4
    assert db.column(undone) == ["H1", "T1", "M1", "R1"]
    assert db.column("""SELECT criterion FROM harness.checks c JOIN harness.runs r ON r.id = run_id
                        WHERE continues IS NOT NULL AND passed AND kind = 'function'
                        ORDER BY c.id""") == [
        "One hotel for every night",
        "45 minutes for every transfer",
        "At most 5,000 in all",
    ]


@pytest.mark.parametrize("example", ["parcel/carrier.py"], indirect=True)
def test_parcel(db, example):
    printed = example.play("model", "setup", "run")
    books = example.books()

    def entries(parcel):
        own = [entry for entry in books if entry["parcel"] == parcel]
        return [(entry["state"], entry.get("address"), entry.get("service")) for entry in own]

    def bookings(parcel):
        return db.rows(
            """SELECT a.status, a.resolved_by, a.args ->> 'service'
               FROM harness.actions a JOIN harness.runs r ON r.id = run_id
               WHERE tool = 'book_delivery' AND input ->> 'parcel' = %s ORDER BY a.id""",
            (parcel,),
        )

    before = [("collected", None, None), ("booked", LEEDS, "standard")]
    for parcel, service in [("P1", "standard"), ("P2", "express"), ("P3", "standard")]:
        assert entries(parcel) == [
            *before,
            ("cancelled", LEEDS, "standard"),
            ("booked", YORK, service),
            ("dispatched", YORK, service),
        ]
    assert entries("P4") == [*before, ("dispatched", LEEDS, "standard")]

    assert bookings("P2")[1:] == [("blocked", None, "locker"), ("confirmed", None, "express")]
    assert bookings("P3")[1:] == [("confirmed", "reconcile", "standard")]
    assert bookings("P4") == [("confirmed", None, "standard"), ("blocked", None, "standard")]
    [unresolved] = [line for line in printed.splitlines() if "| unresolved" in line]
    assert "P4" in unresolved and "already on the van" in unresolved

    # Each answer is what the carrier dispatched, although P4's first claimed otherwise.
    answers = db.rows("SELECT input ->> 'parcel', status, output FROM harness.runs ORDER BY 1")
    assert answers == sorted(
        (entry["parcel"], "completed", {"delivery": entry["delivery"], "address": entry["address"]})
        for entry in books
        if entry["state"] == "dispatched"
    )
    assert (
        db.rows("""SELECT input ->> 'parcel', criterion FROM harness.checks
                      JOIN harness.runs r ON r.id = run_id WHERE NOT passed AND kind <> 'claim'""")
        == [("P4", "The carrier confirmed this dispatch")]
    )
