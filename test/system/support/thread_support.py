"""A chat with a model that can tip and refund."""

import json

from run_support import define, define_agent, define_tool, start, wait
from stub_model import Call, in_order


class Chat:
    """A thread of the user ann, whose model gives the replies that each turn brings."""

    def __init__(self, db, stub, api="openai_chat"):
        self.db, self.stub = db, stub
        db.execute("CREATE TABLE paid (amount int); GRANT ALL ON paid TO PUBLIC")
        pay, take = "INSERT INTO paid VALUES (amount);", "DELETE FROM paid p WHERE p.amount = $1;"
        define_tool(db, "take_back(amount int)", f"{take} RETURN 'taken';")
        for name in "tip", "refund":
            define_tool(db, f"{name}(amount int)", f"{pay} RETURN 'paid';", compensate="take_back")
        define_tool(db, "total()", "RETURN coalesce(sum(amount), 0) FROM paid;", "int", "STABLE")
        self.model = stub.define_model(db, "agent", "Hello.", api=api)
        self.judge = stub.define_model(db, "judge", "")
        for model in self.model, self.judge:
            model.accepts_unknown_turns = True
        define_agent(db, judge="judge")
        self.app = db.create_role("app", "run")
        self.boss = db.create_role("boss", "approve")

    def gate(self, **options):
        define(self.db, "tool", "refund", function="refund", compensate="take_back", **options)

    def will_say(self, *replies):
        self.model.respond = in_order(*replies)

    def will_find(self, verdict):
        self.judge.respond = json.dumps({"reason": "So it reads.", "verdict": verdict})

    def start(self, text, **contract):
        return start(self.app, goal=text, **{"thread_id": "t", "user_id": "ann"} | contract)

    def turn(self, text, *replies, **contract):
        self.will_say(*replies)
        return wait(self.app, self.start(text, **contract))

    def pending(self):
        return self.db.record("SELECT * FROM harness.approvals WHERE status = 'pending'")

    def approve(self, who, *replies, **args):
        self.will_say(*replies or ["Done."])
        approval = self.pending()
        named = "".join(f", {key} => %s" for key in args)
        who.execute(f"SELECT harness.approve(%s{named})", (approval["id"], *args.values()))
        return wait(self.db, approval["run_id"])

    def approvals(self):
        return self.db.rows("SELECT risk_tier, status FROM harness.approvals ORDER BY id")

    def paid(self):
        return self.db.column("SELECT amount FROM paid ORDER BY 1")

    def prompt(self):
        """The last request, a line for each message."""
        return [
            f"{message.role}: {message.text}{''.join(call.name for call in message.calls)}"
            for message in self.model.requests[-1].messages
        ]


def refund(amount):
    return Call("refund", {"amount": amount})


def tip(amount):
    return Call("tip", {"amount": amount})
