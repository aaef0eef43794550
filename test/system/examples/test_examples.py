"""The examples, run through psql and the workers as their READMEs say."""

from example_support import EXAMPLES


def play(db, example):
    """Return what psql printed."""
    script = "".join(
        (EXAMPLES / example / f"{part}.sql").read_text() for part in ("model", "setup", "run")
    )
    return db.cluster.client(
        "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", db.info.dbname, input=script
    )


def test_data_cleanup(db):
    printed = play(db, "data-cleanup")

    assert db.value("SELECT status FROM harness.runs") == "completed"
    assert db.column("SELECT id FROM cleanup.customers ORDER BY id") == [1, 3, 4, 5]
    assert db.value("SELECT phone FROM cleanup.customers WHERE id = 1") == "555-0101"
    assert db.column("SELECT customer_id FROM cleanup.orders ORDER BY id") == [1, 1, 3, 4]
    approved, rejected = db.records("SELECT status, diff FROM harness.approvals ORDER BY id")
    assert (approved["status"], rejected["status"]) == ("approved", "rejected")
    assert [(row["table"], row["op"], row["key"]["id"]) for row in approved["diff"]] == [
        ("cleanup.customers", "update", 1),
        ("cleanup.customers", "delete", 2),
        ("cleanup.orders", "update", 102),
    ]
    assert '{"customer_id": [2, 1]}' in printed
    assert "- Verification: **passed**" in printed


def test_invoice_reconciliation(db):
    play(db, "invoice-reconciliation")

    assert db.rows("SELECT task_id, status FROM harness.runs ORDER BY id") == [
        (str(invoice), "completed") for invoice in range(1, 6)
    ]
    assert db.rows("SELECT po, status, note FROM payables.invoices ORDER BY po, status") == [
        ("PO-1", "matched", None),
        ("PO-2", "flagged", "The order is for 1200."),
        ("PO-3", "flagged", "It was refused for payment."),
        ("PO-3", "matched", None),
        ("PO-9", "flagged", "There is no such purchase order."),
    ]


def test_onboarding_friction(db):
    printed = play(db, "onboarding-friction")

    addresses = ["c********@*******.***"] * 2
    [(_, too_few), (_, pii)] = failed = db.rows(
        "SELECT criterion, evidence FROM harness.checks WHERE NOT passed ORDER BY id"
    )
    assert too_few == [{"calls_read": 13, "needed": 20}]
    assert [found["text"] for found in pii] == addresses

    request = db.value("SELECT content FROM harness.messages WHERE purpose = 'repair'")
    named = [line[2:] for line in request.splitlines() if line.startswith("- ")]
    assert named == [criterion for criterion, _ in failed]
    assert named == ["At least 20 failed calls were read", "No customer PII"]
    assert all(evidence in request for evidence in ['"calls_read":13', *addresses])
    assert request in printed

    run = db.record("SELECT status, answer, output FROM harness.runs")
    assert run["status"] == "completed" and "@" not in run["answer"]
    assert [len(area["friction_points"]) for area in run["output"]["areas"]] == [2, 2, 1]
    assert db.rows(
        "SELECT count(*), count(*) FILTER (WHERE passed) FROM harness.checks"
        " GROUP BY subject_id ORDER BY subject_id"
    ) == [(6, 4), (6, 6)]
    assert "- `read_call`, 20 calls" in printed


def test_onboarding_checks_catch_what_the_script_gets_right(db):
    play(db, "onboarding-friction")
    examples = [
        {"call_id": 1, "quote": "The invitation link had expired."},
        {"call_id": 1, "quote": "The invitation link"},  # the same call again
        {"call_id": 6, "quote": "Nobody said these words."},
        {"call_id": 21, "quote": "The invitation link had expired."},  # never read
    ]
    points = [{"problem": "Invitations", "examples": examples}]
    output = {"areas": [{"area": "Billing", "friction_points": points}]}

    assert db.rows("SELECT * FROM onboarding.not_five_points(%s)", (output,)) == [(1, 5)]
    assert db.rows("SELECT * FROM onboarding.lacking_examples(%s, 1)", (output,)) == [
        ("Invitations", 1)
    ]
    assert set(db.column("SELECT belongs_under FROM onboarding.misfiled(%s)", (output,))) == {
        "Sign-in"
    }


def test_renewal_risk(db):
    play(db, "renewal-risk")

    evidence = db.value("SELECT evidence FROM harness.checks WHERE NOT passed")
    assert [(row["source"], row["problem"]) for row in evidence] == [
        ("ticket-88", "The source does not say this."),
        ("note-15", "The account has no such source."),
    ]
    run = db.record("SELECT status, output FROM harness.runs")
    assert run["status"] == "completed"
    assert [reason["source"] for reason in run["output"]["reasons"]] == [
        "usage-31",
        "ticket-88",
        "note-14",
    ]
