"""The application and the people of one database: they start runs, and see them to their end."""

from collections import Counter
from dataclasses import dataclass

import workload

from sample_files import png

TURNS_A_THREAD = 4
LIVE = "FROM harness.queue q JOIN harness.runs r ON r.id = q.run_id"


@dataclass
class Viewer:
    cursor: str = ""
    text: str = ""


class Traffic:
    """Retention may remove a run soon after its end, so each is judged as it ends."""

    def __init__(self, db, app):
        self.db = db
        self.app = app
        self.started = 0
        self.open = {}  # by id, the kind of run: an agent's name, "undo", "fork" or "modify"
        self.viewers = {}
        self.ended = Counter()
        self.faults = Counter()

    def start(self, count):
        with self.app.transaction():
            for number in range(self.started, self.started + count):
                self.start_one(workload.agent_for(number), number)
        self.started += count

    def start_one(self, agent, number):
        contract = {"tenant_id": number // 7 % workload.TENANTS, "task_id": number}
        if agent == "outsider":
            self.call_from_outside(number, contract)
            return
        if agent == "chats":
            thread = number // (len(workload.MIX) * TURNS_A_THREAD)
            contract |= {"tenant_id": thread % workload.TENANTS, "thread_id": f"thread-{thread}"}
        if agent == "shown_a_file":
            attach = "SELECT harness.attach(%s, 'image/png', %s)"
            contract["attachments"] = [self.app.value(attach, (png(), f"{number}.png"))]
        run = self.app.value("SELECT harness.start(%s, 'Go.', %s)", (agent, contract))
        self.open[run] = agent
        if agent == "streams":
            self.viewers[run] = Viewer()

    def call_from_outside(self, number, contract):
        calls = [
            ("record", {"n": number}),
            ("post", {"n": number}),
            ("query", {"sql": f"SELECT n FROM public.item WHERE run_id = {number}"}),
            ("modify", {"sql": f"INSERT INTO public.item VALUES (0, {number})"}),
        ]
        tool, args = calls[number // len(workload.MIX) % len(calls)]
        query = "SELECT harness.call_tool(%s, %s, %s, agent => 'outsider')"
        run = self.app.value(query, (tool, args, contract))["run_id"]
        self.open[run] = "modify" if tool == "modify" else "outsider"

    def tend(self):
        """Returns how many runs have yet to be seen to their end, or have deliveries left."""
        self.play_the_people()
        ended = self.db.records(
            """SELECT id, status, reason_code, answer
               FROM unnest(%s::bigint[]) id LEFT JOIN harness.runs USING (id)
               WHERE finished_at IS NOT NULL OR status IS NULL""",
            (list(self.open),),
        )
        self.watch_streams()
        for run in ended:
            self.see_off(run, self.open.pop(run["id"]))
        return max(len(self.open), self.db.value("SELECT count(*) FROM harness.queue"))

    def play_the_people(self):
        """A transaction for each verb: one that held many runs would keep the workers waiting."""
        pending = f"""SELECT a.id, agent {LIVE} JOIN harness.approvals a USING (run_id)
                      WHERE stage = 'waiting' AND a.status = 'pending'"""
        for approval, agent in self.db.rows(pending):
            verb = "reject" if agent == "rejected" else "approve"
            self.db.execute(f"SELECT harness.{verb}(%s)", (approval,))
        running = f"SELECT id {LIVE} WHERE agent = 'cancelled' AND status = 'running'"
        for run in self.db.column(running):
            self.db.execute("SELECT harness.cancel(%s)", (run,))

    def watch_streams(self):
        after = ",".join(viewer.cursor for viewer in self.viewers.values() if viewer.cursor)
        query = "SELECT * FROM harness.follow(%s::bigint[], %s, '0', own_cursors => true)"
        for run, cursor, kind, data in self.app.rows(query, (list(self.viewers), after)):
            viewer = self.viewers[run]
            viewer.cursor = cursor
            if kind.startswith("text."):
                viewer.text = viewer.text + data["text"] if kind == "text.delta" else ""

    def see_off(self, run, kind):
        expected = workload.AGENTS[kind][2] if kind in workload.AGENTS else "completed"
        viewer = self.viewers.pop(run["id"], None)
        if run["status"] != expected or run["reason_code"] == "internal_error":
            self.faults[f"runs of {kind} are {run['status']} ({run['reason_code']})"] += 1
            return
        self.ended[kind] += 1
        if viewer and viewer.text != run["answer"]:
            self.faults["viewers saw another text than the answer"] += 1
        if verb := {"regretted": "undo", "forked": "fork"}.get(kind):
            self.open[self.app.value(f"SELECT harness.{verb}(%s)", (run["id"],))] = verb

    def audit(self):
        """The faults so far, and those that the tables show once all runs have ended."""
        db = self.db
        edited = self.ended["edits"] * workload.AGENTS["edits"][0]["calls"] + self.ended["modify"]
        counts = self.faults | Counter(
            {
                "kinds of run never ended": len(
                    {*workload.AGENTS, "undo", "fork", "modify"} - set(self.ended)
                ),
                "holds are open": db.value(
                    "SELECT count(*) FROM harness.budget_usage WHERE held <> 0"
                ),
                "rows are at odds with the edits that stand": abs(
                    db.value("SELECT count(*) FROM item") - edited
                ),
                "rows were kept by dry runs": db.value(
                    """SELECT count(*) FROM entry JOIN harness.runs r ON r.id = run_id
                       WHERE dry_run AND n IS NOT NULL"""
                ),
                "beginnings of the slow tool are at odds with its runs": abs(
                    db.value("SELECT last_value FROM lingered") - self.ended["lingers"]
                ),
            }
        )
        return [f"{db.info.dbname}: {count} {what}" for what, count in counts.items()]
