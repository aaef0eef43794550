"""pgharness run, into a pipe and at a terminal."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager

import refund_desk
import sample_files
from cluster import ROOT
from run_support import define, define_agent
from stub_model import Call, Error, Hold, Reply, Stall, in_order

STEERING = "\x1b]0;title\x07\x1b[2J\x9b1m\x08\u202e"
SPELLED_OUT = r"\x1b]0;title\x07\x1b[2J\x9b1m\x08\u202e"


@contextmanager
def command(db, *arguments, **streams):
    line = [sys.executable, "-m", "pgharness", "run", "-d", db.info.dsn, *arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"PYTHONPATH": str(ROOT / "client/src")}
    # A shell has the jobs that it starts in the background ignore SIGINT.
    line = ["env", "--default-signal=INT", *line]
    with subprocess.Popen(line, env=environment, text=True, **pipes | streams) as process:
        try:
            yield process
        finally:
            process.kill()


def run(db, *arguments, input=""):
    with command(db, *arguments) as process:
        output, errors = process.communicate(input)
    return process.returncode, output, errors


def test_a_pipe_gets_the_answer_alone_and_the_status_says_how_it_ended(db, stub, tmp_path):
    hold = Hold()
    model = refund_desk.open_desk(
        db,
        stub,
        in_order(
            Reply("Let me look.", [Call("plan_of", {"customer_id": 1})]),
            f"Monthly é.\r\n{STEERING}",
            Error(401, STEERING),
            Reply(STEERING, [Call("change_plan", {"customer_id": 1, "new_plan": STEERING})]),
            f"Changed.{STEERING}",
            hold,
            hold,
        ),
    )
    photo = tmp_path / "parcel.png"
    photo.write_bytes(sample_files.png())
    options = "--attach", photo, "--set", "app.tenant=acme"
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")
    status, output, errors = run(db, "desk", "-", *options, input="Which plan?")
    assert (status, output) == (0, f"Monthly é.\n{SPELLED_OUT}\n"), errors
    assert "action.confirmed plan_of" in errors
    assert len(model.requests[0].files) == 1
    assert db.rows("SELECT goal, tenant_id FROM harness.runs") == [("Which plan?", "acme")]

    desk = "desk", "Help.", "--set", "app.tenant=acme", "--quiet"
    status, output, errors = run(db, *desk)
    assert (status, output, "failed" in errors, "\x1b" in errors) == (1, "", True, False), errors

    # The same task_id takes the run up again.
    again = *desk, "--contract", '{"task_id": 7}'
    status, output, errors = run(db, *again)
    assert (status, output) == (3, "")
    assert f"reason: {SPELLED_OUT}" in errors and not set(errors) & set("\x1b\x9b\u202e")
    with command(db, *again, "--wait", "--json") as process:
        assert "change_plan" in process.stderr.readline()
        db.execute("SELECT harness.approve(%s)", (refund_desk.pending(db)["id"],))
        output, _ = process.communicate()
    assert (process.returncode, json.loads(output)["answer"]) == (0, f"Changed.{STEERING}")

    status, _, errors = run(db, *desk, "--timeout", "0.1")
    assert (status, "goes on" in errors) == (4, True)
    with command(db, *desk[:-1]) as process:
        assert "started" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, "harness.cancel" in errors, "Traceback" in errors) == (
        130,
        True,
        False,
    )
    hold.release()
    assert refund_desk.wait_for_all(db) == {"completed": 4, "failed": 1}

    for arguments, words in [
        (("nobody", "Help."), 'agent "nobody" does not exist'),
        (("desk", "Help.", "--contract", "[]"), "expected a JSON object"),
        (("desk", "Help.", "--contract", '{"agent": "x"}'), 'unrecognized key "agent"'),
        (("desk", "Help.", "-d", db.info.dsn + " dbname=postgres"), "CREATE EXTENSION harness"),
    ]:
        status, _, errors = run(db, *arguments)
        assert (status, words in errors, "Traceback" in errors) == (2, True, False), errors


def test_output_that_cannot_be_written_is_an_error_without_a_traceback(db):
    define_agent(db, "desk", ["Hello."])
    with command(db, "desk", "Help.", "--quiet") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 2)
    with open("/dev/full", "w") as full, command(db, "desk", "Help.", "-q", stdout=full) as process:
        assert process.stderr.read() == "pgharness: [Errno 28] No space left on device\n"
        assert process.wait() == 2


def test_a_terminal_shows_live_text_and_asks_its_user(db, stub):
    lead_in = Stall(Reply("One moment.", [Call("ask_human", {"question": "Much?"})]), "moment.")
    answer = Stall(f"Refunded {STEERING} today.", after="Refunded")
    refunds = [Call("refund", {"customer_id": 1, "amount": amount}) for amount in (50, 5)]
    model = refund_desk.open_desk(db, stub, [lead_in, *refunds, answer])
    define(db, "tool", "refund", function="refund", risk="medium")
    keyboard, terminal = pty.openpty()
    screen = bytearray()

    def expect(text):
        start = len(screen)
        while text.encode() not in screen[start:]:
            screen.extend(os.read(keyboard, 1))

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with command(db, "desk", "Refund me.", **streams) as process:
        os.close(terminal)
        expect("One moment.")
        os.write(keyboard, b"y\n")
        lead_in.release()
        expect("that was not the answer")
        for prompt, typed in ("answer: ", b"Not much.\n"), ("[y/N] ", b"\n"), ("[y/N] ", b"Y\n"):
            expect(prompt)
            os.write(keyboard, typed)
        expect("Refunded")
        answer.release()
        expect(f"{SPELLED_OUT} today.\r\n")
        assert process.wait() == 0
    os.close(keyboard)
    assert b"\x1b" not in screen
    assert "Not much." in model.requests[1].results[0].text
    assert refund_desk.refunds(db) == [5]
