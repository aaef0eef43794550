"""One tool call at a time, made by the role "clerk" through a real run."""

import json

from cluster import wait_until

SETTLED = ("waiting_for_approval", "completed", "failed")


class Refused(Exception):
    """The call did not go through; the message is what the model was told."""


class Desk:
    """Tables that `db` creates from here on are open to the clerk."""

    def __init__(self, db):
        self.db = db
        self.clerk = db.create_role("clerk", "run")
        self.run = None
        db.execute("""
            ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO clerk;
            ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO clerk""")

    def propose(self, body, definer=False, drive=False):
        """Call a high-risk tool with this PL/pgSQL body; return the diff of its approval."""
        security = "DEFINER" if definer else "INVOKER"
        self.db.execute(f"""
            CREATE OR REPLACE FUNCTION act() RETURNS void LANGUAGE plpgsql SECURITY {security}
                AS $body$ BEGIN {body}; END $body$;
            SELECT harness.define_tool('act', function => 'act', description => 'Acts.',
                                       risk => 'high')""")
        self._call(self.clerk, "act", {}, {}, drive)
        return self._pending()["diff"]

    def approve(self):
        """Approve the pending call; return what became of that approval."""
        approval = self._pending()["id"]
        self.db.execute("SELECT harness.approve(%s)", (approval,))

        def status():
            return self.db.value("SELECT status FROM harness.approvals WHERE id = %s", (approval,))

        wait_until(lambda: status() == "stale" or self._status() in ("completed", "failed"))
        if status() == "approved":
            self._result()
        return status()

    def query(self, sql, sources=None, caller=None):
        """The result of the query tool."""
        contract = {"allowed_data_sources": ["public.*"] if sources is None else sources}
        self._call(caller or self.clerk, "query", {"sql": sql}, contract, drive=False)
        return self._result()

    def _call(self, caller, tool, args, contract, drive):
        replies = json.dumps([{"tool": tool, "args": args}, "Done."])
        self.db.execute("SELECT harness.define_model('script', replies => %s)", (replies,))
        self.db.execute(
            "SELECT harness.define_agent('desk', model => 'script', tools => %s)", ([tool],)
        )
        with caller.transaction():
            self.run = caller.value("SELECT harness.start('desk', 'Go.', %s)", (contract,))
            if drive:
                caller.execute("SELECT harness.drive(%s)", (self.run,))
        wait_until(lambda: self._status() in SETTLED)

    def _status(self):
        return self.db.value("SELECT status FROM harness.runs WHERE id = %s", (self.run,))

    def _pending(self):
        # A new approval is committed before its run's status follows.
        wait_until(lambda: self._status() in SETTLED)
        if self._status() != "waiting_for_approval":
            self._result()
        return self.db.record(
            "SELECT id, diff FROM harness.approvals WHERE run_id = %s AND status = 'pending'",
            (self.run,),
        )

    def _result(self):
        action = self.db.record("SELECT * FROM harness.actions WHERE run_id = %s", (self.run,))
        if action["status"] != "confirmed":
            raise Refused(action["reason"])
        return action["result"]
