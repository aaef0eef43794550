"""A customer's chat, and the supervisor behind it, through psycopg.

usage: chat.py, with PGHOST and the like set
"""

import json
from pathlib import Path

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import Jsonb

AT_WORK = ("queued", "running", "repairing", "compensating")


class Tenant:
    """One tenant's view of a connection that all tenants share."""

    def __init__(self, connection: psycopg.Connection[DictRow], name: str) -> None:
        self.connection = connection
        self.name = name

    def query(self, sql: str, *values: object) -> list[DictRow]:
        with self.connection.transaction():
            self.connection.execute("SELECT set_config('app.tenant_id', %s, true)", [self.name])
            return self.connection.execute(sql, values).fetchall()


class Chat:
    """One thread of one customer."""

    def __init__(self, tenant: Tenant, user: str, thread: str) -> None:
        self.query = tenant.query
        self.user = user
        self.thread = thread
        self.cursors: dict[int, str] = {}

    def confirmations(self) -> list[DictRow]:
        """What to show a button for. It would call approve(id, actor => user), or reject()."""
        return self.query(
            """SELECT a.id, a.run_id, a.requested_action, a.args
               FROM harness.approvals a JOIN harness.runs r ON r.id = a.run_id
               WHERE r.thread_id = %s AND r.user_id = %s
                 AND a.status = 'pending' AND a.risk_tier = 'medium'""",
            self.thread,
            self.user,
        )

    def say(self, text: str, photo: Path | None = None, **contract: object) -> int:
        print(f"{self.user}: {text}" + (f" [{photo.name}]" if photo else ""))
        files = []
        if photo:
            attach = "SELECT harness.attach(%s, 'image/png', %s) AS id"
            files = [row["id"] for row in self.query(attach, photo.read_bytes(), photo.name)]

        run = self.reply_to_confirmation(text, files)
        if run is None:
            contract |= {"thread_id": self.thread, "user_id": self.user, "attachments": files}
            start = "SELECT harness.start('support', contract => %s) AS id"
            run = int(self.query(start, Jsonb(contract | {"user_goal": text}))[0]["id"])
        self.show(run)
        return run

    def reply_to_confirmation(self, text: str, files: list[int]) -> int | None:
        """The run that asked gets the reply, so that the customer has one answer and not two."""
        for asked in self.confirmations():
            send = "SELECT harness.send(%s, %s, %s::bigint[]) AS is_live"
            if self.query(send, asked["run_id"], text, files)[0]["is_live"]:
                return int(asked["run_id"])
        return None

    def show(self, run: int) -> None:
        """Follows the run until it rests. A page would be sent each piece as it comes."""
        text, is_at_work = "", True
        rows: list[DictRow] = []
        while is_at_work or rows:
            [state] = self.query("SELECT status FROM harness.runs WHERE id = %s", run)
            is_at_work = state["status"] in AT_WORK
            rows = self.query(
                "SELECT * FROM harness.follow(%s::bigint, %s, %s::interval)",
                run,
                self.cursors.get(run),
                "30 seconds" if is_at_work else "0",
            )
            for row in rows:
                self.cursors[run] = row["cursor"]
                if row["type"] == "text.delta":
                    text += row["data"]["text"]
                elif row["type"] == "text.reset":
                    text = ""

        buttons = [
            f"[confirm {asked['requested_action']} of {asked['args']['amount']}?]"
            for asked in self.confirmations()
        ]
        print("support:", text or " ".join(buttons) or f"[{state['status']}]")


def supervise(desk: Tenant) -> None:
    pending = desk.query("SELECT * FROM harness.approvals WHERE status = 'pending'")
    said = desk.query("SELECT role, content FROM harness.conversation")
    print(f"  the supervisor of {desk.name} has {len(pending)} to decide, and {len(said)} messages")
    for approval in pending:
        for line in approval["reason"].splitlines():
            print(f"  {line}")
        desk.query(
            "SELECT harness.approve(%s, comment => 'Saw the photo.', actor => 'maria')",
            approval["id"],
        )


def play(app: psycopg.Connection[DictRow], supervisor: psycopg.Connection[DictRow]) -> None:
    acme = Tenant(app, "acme")
    chat = Chat(acme, "ann", "monday")
    earlier = [
        {"role": "user", "content": "I ordered a teapot, as order 1042."},
        {"role": "assistant", "content": "Thank you, Ann."},
    ]
    chat.say("I like 宇治の抹茶.", history=earlier)
    chat.say("The teapot came like this. Refund 100.", Path(__file__).with_name("teapot.png"))
    chat.say("Sorry, make that 80.")
    waiting = chat.say("Yes, please.")
    chat.say("Any news?")

    for name in "globex", "acme":
        supervise(Tenant(supervisor, name))
    chat.show(waiting)

    [order] = acme.query("SELECT refunded FROM chat.orders")
    [row] = acme.query("SELECT harness.thread_report(%s, 'json') AS report", waiting)
    print(f"  {order['refunded']} is refunded, in {len(json.loads(row['report'])['turns'])} turns")

    Chat(acme, "ann", "tuesday").say("Which 抹茶 was it?")


def main() -> None:
    with (
        psycopg.connect(user="chat_app", autocommit=True, row_factory=dict_row) as app,
        psycopg.connect(user="chat_supervisor", autocommit=True, row_factory=dict_row) as desk,
    ):
        play(app, desk)


if __name__ == "__main__":
    main()
