"""A customer's chat, and the supervisor behind it, through the library pgharness.

usage: chat.py, with PGHOST and the like set
"""

import json
from pathlib import Path
from typing import Any

from pgharness import Client


def for_tenant(client: Client, name: str) -> Client:
    """All tenants share the client's connections."""
    return client.with_settings({"app.tenant_id": name})


class Chat:
    """One thread of one customer."""

    def __init__(self, client: Client, user: str, thread: str) -> None:
        self.client = client
        self.user = user
        self.thread = thread
        self.cursors: dict[int, str] = {}

    def confirmations(self) -> list[dict[str, Any]]:
        """What to show a button for. It would call approve(id, actor=user), or reject()."""
        return self.client.query(
            """SELECT a.id, a.run_id, a.requested_action, a.args
               FROM harness.approvals a JOIN harness.runs r ON r.id = a.run_id
               WHERE r.thread_id = %s AND r.user_id = %s
                 AND a.status = 'pending' AND a.risk_tier = 'medium'""",
            (self.thread, self.user),
        )

    def say(
        self, text: str, photo: Path | None = None, history: list[dict[str, str]] | None = None
    ) -> int:
        print(f"{self.user}: {text}" + (f" [{photo.name}]" if photo else ""))
        files = [self.client.attach(photo.read_bytes(), "image/png", photo.name)] if photo else []
        run = self.reply_to_confirmation(text, files) or self.client.start(
            "support",
            user_goal=text,
            thread_id=self.thread,
            user_id=self.user,
            attachments=files,
            history=history,
        )
        self.show(run)
        return run

    def reply_to_confirmation(self, text: str, files: list[int]) -> int | None:
        """The run that asked gets the reply, so that the customer has one answer and not two."""
        for asked in self.confirmations():
            if self.client.send(asked["run_id"], text, files):
                return int(asked["run_id"])
        return None

    def show(self, run: int) -> None:
        """Follows the run until it rests. A page would be sent each piece as it comes."""
        text = ""
        for event in self.client.stream(run, after=self.cursors.get(run)):
            self.cursors[run] = event.cursor
            if event.type == "text.delta":
                text += event.data["text"]
            elif event.type == "text.reset":
                text = ""
            elif event.type == "approval.pending" and self.client.wait(run).needs_person:
                break

        buttons = [
            f"[confirm {asked['requested_action']} of {asked['args']['amount']}?]"
            for asked in self.confirmations()
        ]
        print("support:", text or " ".join(buttons) or f"[{self.client.get(run).status}]")


def supervise(supervisor: Client, tenant: str) -> None:
    desk = for_tenant(supervisor, tenant)
    pending = desk.approvals()
    said = desk.query("SELECT role, content FROM harness.conversation")
    print(f"  the supervisor of {tenant} has {len(pending)} to decide, and {len(said)} messages")
    for approval in pending:
        for line in (approval.reason or "").splitlines():
            print(f"  {line}")
        desk.approve(approval.id, "Saw the photo.", actor="maria")


def play(app: Client, supervisor: Client) -> None:
    acme = for_tenant(app, "acme")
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
        supervise(supervisor, name)
    chat.show(waiting)

    [order] = acme.query("SELECT refunded FROM chat.orders")
    [row] = acme.query("SELECT harness.thread_report(%s, 'json') AS report", [waiting])
    print(f"  {order['refunded']} is refunded, in {len(json.loads(row['report'])['turns'])} turns")

    Chat(acme, "ann", "tuesday").say("Which 抹茶 was it?")


def main() -> None:
    with Client("user=chat_app") as app, Client("user=chat_supervisor") as desk:
        play(app, desk)


if __name__ == "__main__":
    main()
