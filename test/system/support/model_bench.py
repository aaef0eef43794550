"""An agent with two small tools, for the tests of what models send and are sent."""

import pytest

from stub_model import APIS

every_api = pytest.mark.parametrize("api", APIS)

TOOLS = """
    CREATE TABLE notes (body text);
    CREATE FUNCTION note(body text) RETURNS text
        BEGIN ATOMIC INSERT INTO notes VALUES (body); SELECT 'noted ' || body; END;
    CREATE FUNCTION ping() RETURNS text STABLE RETURN '';
    SELECT harness.define_tool('note', function => 'public.note', risk => 'low');
    SELECT harness.define_tool('ping', function => 'public.ping');
"""


class Bench:
    def __init__(self, db, stub):
        self.db = db
        self.stub = stub
        db.execute(TOOLS)

    def model(self, respond, api="openai_chat", name="m", **arguments):
        return self.stub.define_model(self.db, name, respond, api, **arguments)

    def start(self, model="m", tools=("note", "ping"), goal="Take notes.", **contract):
        self.db.execute(
            "SELECT harness.define_agent('clerk', model => %s, tools => %s, instructions => %s)",
            (model, list(tools), "You keep notes."),
        )
        return self.db.value("SELECT harness.start('clerk', %s, %s)", (goal, contract))

    def wait(self, run):
        return self.db.record("SELECT * FROM harness.wait(%s, '60 s')", (run,))

    def run(self, *arguments, **contract):
        return self.wait(self.start(*arguments, **contract))

    def answer(self, *arguments, **contract):
        """The answer of a run that must complete."""
        run = self.run(*arguments, **contract)
        assert run["status"] == "completed", (run["reason"], self.stub.violations)
        return run["answer"]

    def model_calls(self):
        return self.db.records("SELECT * FROM harness.model_calls ORDER BY id")

    def notes(self):
        return self.db.column("SELECT body FROM notes ORDER BY body")


@pytest.fixture
def bench(db, stub):
    return Bench(db, stub)
