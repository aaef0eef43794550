"""A day at the help desk, through psycopg.

usage: client.py TENANT OTHER_TENANT, with PGHOST and the like set
"""

import sys
import time
from datetime import timedelta
from typing import Any

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import Jsonb


class Desk:
    """One tenant's view of a connection that all tenants share."""

    def __init__(self, connection: psycopg.Connection[DictRow], tenant: str) -> None:
        self.connection = connection
        self.tenant = tenant
        self.last_event = 0

    def query(self, sql: str, *values: object) -> list[DictRow]:
        """The tenant lasts for the transaction, so the connection's next user gets none."""
        with self.connection.transaction():
            self.connection.execute("SELECT set_config('app.tenant_id', %s, true)", [self.tenant])
            return self.connection.execute(sql, values).fetchall()

    def submit(self, body: str, tags: list[str], details: dict[str, Any]) -> tuple[int, int]:
        """Return the ids of the ticket, and of the run that its trigger started."""
        [ticket] = self.query(
            "INSERT INTO desk.tickets (body, tags, details) VALUES (%s, %s, %s) RETURNING id",
            body,
            tags,
            Jsonb(details),
        )
        [run] = self.query(
            "SELECT id FROM harness.runs WHERE agent = 'triage' AND task_id = %s", str(ticket["id"])
        )
        return ticket["id"], run["id"]

    def wait(self, run: int) -> str:
        [row] = self.query("SELECT status FROM harness.wait(%s, %s)", run, timedelta(minutes=1))
        return str(row["status"])

    def pending(self) -> list[DictRow]:
        return self.query(
            """SELECT a.id, r.task_id::bigint AS ticket, a.requested_action, a.args, a.reason
               FROM harness.approvals a JOIN harness.runs r ON r.id = a.run_id
               WHERE a.status = 'pending' ORDER BY ticket"""
        )

    def approve(self, approval: int, person: str, edit: dict[str, Any]) -> None:
        self.query(
            "SELECT harness.approve(%s, actor => %s, args => %s)", approval, person, Jsonb(edit)
        )

    def reject(self, approval: int, person: str, reason: str) -> None:
        self.query("SELECT harness.reject(%s, actor => %s, reason => %s)", approval, person, reason)

    def results(self, tickets: list[int]) -> list[DictRow]:
        return self.query(
            """SELECT t.id, t.queue, t.reply, c.amount
               FROM desk.tickets t LEFT JOIN desk.credits c ON c.ticket_id = t.id
               WHERE t.id = ANY (%s) ORDER BY t.id""",
            tickets,
        )

    def new_events(self) -> list[DictRow]:
        events = self.query("SELECT * FROM harness.events_after(%s)", self.last_event)
        if events:
            self.last_event = events[-1]["id"]
        return events

    def ask(self, question: str) -> str:
        """CALL cannot be in a transaction block, so an argument sets the tenant."""
        [run] = self.connection.execute(
            """CALL harness.run('analyst', %s,
                   jsonb_build_object('tenant_id', set_config('app.tenant_id', %s, true)))""",
            [question, self.tenant],
        )
        return str(run["answer"])


def look_from_outside(other: Desk, tickets: list[int], run: int, approval: int) -> None:
    print(
        f"{other.tenant} sees {len(other.results(tickets))} tickets,",
        f"{len(other.pending())} approvals and {len(other.new_events())} events",
    )
    for attempt in (
        lambda: other.wait(run),
        lambda: other.approve(approval, "eve", {}),
        lambda: other.reject(approval, "eve", "No."),
    ):
        try:
            attempt()
        except psycopg.errors.UndefinedObject as error:
            print(f"{other.tenant} is told: {error.diag.message_primary}")


def play(desk: Desk, other: Desk) -> None:
    submitted = [
        desk.submit("I was charged twice.", ["card", "urgent"], {"order": 1042}),
        desk.submit("I think I was charged twice, too.", ["card"], {}),
        desk.submit("The app won't start.", [], {"version": "4.2"}),
    ]
    tickets = [ticket for ticket, _ in submitted]
    runs = [run for _, run in submitted]
    for ticket, run in submitted:
        print(f"ticket {ticket}: {desk.wait(run)}")

    first, second = desk.pending()
    for row in first, second:
        action = f"{row['requested_action']} of {row['args']['amount']}"
        print(f"ticket {row['ticket']} asks for {action}: {row['reason']}")
    look_from_outside(other, tickets, runs[0], first["id"])

    desk.approve(first["id"], "maria", {"amount": 20})
    desk.reject(second["id"], "omar", "The second charge was for another order.")
    for run in runs:
        desk.wait(run)
    for row in desk.results(tickets):
        print(f"ticket {row['id']}: {row['queue']}, credit {row['amount'] or 0}: {row['reply']}")

    types: list[str] = []
    while "run.completed" not in types:
        time.sleep(0.05)
        types += [event["type"] for event in desk.new_events() if event["run_id"] == runs[0]]
    print("events:", *(type for type in types if type.startswith(("run.", "approval."))))

    for each in desk, other:
        print(f"the analyst of {each.tenant} counts {each.ask('How many tickets are there?')}")


def main() -> None:
    tenant, other_tenant = sys.argv[1:]
    # PgBouncer before 1.21 loses track of the statements that psycopg prepares by itself.
    with psycopg.connect(
        user="desk_app", autocommit=True, row_factory=dict_row, prepare_threshold=None
    ) as connection:
        play(Desk(connection, tenant), Desk(connection, other_tenant))


if __name__ == "__main__":
    main()
