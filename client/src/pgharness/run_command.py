"""The command "pgharness run".  The answer goes to standard output, and all else to errors."""

import argparse
import dataclasses
import io
import mimetypes
import sys
from pathlib import Path
from typing import Any

import psycopg

from pgharness import exact_json
from pgharness.client import Client
from pgharness.errors import WaitTimeout
from pgharness.records import NEEDS_PERSON, Approval, Event, Run
from pgharness.terminal import harmless

if sys.platform != "win32":
    import termios

EXIT_NO_ANSWER = 1
EXIT_NEEDS_PERSON = 3
EXIT_TIMEOUT = 4

# These events get no line of progress, since other output already covers them.
UNREPORTED = ("run.", "step.", "action.intended", "approval.pending")


def declare_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 completed, 1 failed or cancelled, 2 an error, 3 needs a person, "
        "4 timed out, 130 interrupted.  After the last three, the run goes on."
    )
    add = parser.add_argument
    add("agent", metavar="AGENT")
    add("goal", metavar="GOAL", help='"-" reads it from standard input')
    add("--contract", type=_contract, default={}, metavar="JSON", help="the run's contract")
    add("--attach", type=_file, action="append", default=[], metavar="FILE", help="an image or PDF")
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting, such as the one that carries the tenant",
    )
    add("--wait", action="store_true", help="also wait for people's decisions")
    add("--timeout", type=_seconds, metavar="SECONDS", help="stop following after this long")
    add("--json", action="store_true", help="print the run as JSON, instead of its answer")
    add("-q", "--quiet", action="store_true", help="do not report progress")


def _contract(text: str) -> dict[str, Any]:
    try:
        contract = exact_json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"invalid JSON: {error}") from None
    if not isinstance(contract, dict):
        raise argparse.ArgumentTypeError("expected a JSON object")
    for key in "agent", "goal":
        if key in contract:
            raise argparse.ArgumentTypeError(f'unrecognized key "{key}"')
    return contract


def _file(name: str) -> tuple[bytes, str, str]:
    try:
        content = Path(name).read_bytes()
    except OSError as error:
        raise argparse.ArgumentTypeError(f'could not read "{name}": {error.strerror}') from None
    return content, mimetypes.guess_type(name)[0] or "application/octet-stream", Path(name).name


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    return name.strip(), value


def _seconds(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("expected a number of seconds")


class _Screen:
    """Text can be withdrawn, so only a person is shown it live.  A pipe gets the answer whole."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._is_json: bool = arguments.json
        self._is_quiet: bool = arguments.quiet
        self._is_live = sys.stdout.isatty() and not self._is_json
        self._is_mid_line = False
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")

    def _write(self, text: str) -> None:
        print(harmless(text), end="", flush=True)
        self._is_mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._is_mid_line:
            self._write("\n")

    def report(self, line: str) -> None:
        """Indents further lines, so that none can pass for a report of its own."""
        self._end_line()
        print(harmless(line).replace("\n", "\n    "), file=sys.stderr, flush=True)

    def show(self, event: Event) -> None:
        if event.type == "text.delta":
            if self._is_live:
                self._write(event.data["text"])
        elif event.type == "text.reset":
            if self._is_live:
                self.report(f"run {event.run_id}: that was not the answer")
        elif not self._is_quiet and not event.type.startswith(UNREPORTED):
            subjects = ("budget", "tool", "key", "criterion", "model")
            subject = next((f" {event.data[key]}" for key in subjects if key in event.data), "")
            cause = f" ({event.data['reason_code']})" if "reason_code" in event.data else ""
            self.report(f"run {event.run_id}: {event.type}{subject}{cause}")

    def show_request(self, approval: Approval) -> None:
        asks = "question" if approval.is_question else "approval"
        self.report(f"{asks} {approval.id}: {approval.requested_action}")
        if not approval.is_question:
            for name in "args", "diff":
                if (value := getattr(approval, name)) is not None:
                    self.report(f"  {name}: {exact_json.dumps(value, ensure_ascii=False)}")
        if approval.reason:
            self.report(f"  reason: {approval.reason}")

    def conclude(self, run: Run) -> None:
        if self._is_json:
            self._write(exact_json.dumps(dataclasses.asdict(run)))
        elif run.answer and not self._is_live:
            self._write(run.answer)
        self._end_line()
        if run.status != "completed":
            self.report(f"run {run.id}: {run.status}" + (f": {run.reason}" if run.reason else ""))


def _ask(prompt: str) -> str | None:
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.strip() if line else None


def _decide_here(client: Client, approval: Approval) -> bool:
    """Asks at the terminal for what is the user's own to give.  The rest is an approver's."""
    if not sys.stdin.isatty() or not (approval.is_question or approval.risk_tier == "medium"):
        return False
    # What was typed before the request was shown is no reply to it.
    if sys.platform != "win32":
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    reply = _ask("Your answer: " if approval.is_question else "Confirm? [y/N] ")
    if reply is None:
        return False
    try:
        if approval.is_question and reply:
            client.answer(approval.id, reply)
        elif reply.lower() in ("y", "yes"):
            client.approve(approval.id)
        else:
            client.reject(approval.id)
    except psycopg.errors.ObjectNotInPrerequisiteState as error:
        # It was decided elsewhere meanwhile, and the run goes on by that.
        print(error.diag.message_primary, file=sys.stderr)
    return True


def _follow(client: Client, run: int, screen: _Screen, arguments: argparse.Namespace) -> Run:
    """Returns the run once it has ended, or needs a person for whom we do not wait."""
    shown: set[int] = set()
    for event in client.stream(run, timeout=arguments.timeout):
        screen.show(event)
        if event.run_status not in NEEDS_PERSON and event.type != "approval.pending":
            continue
        try:
            # The event may be an old one, or the run may have yet to read a decision.
            state = client.wait(run, timeout=1)
        except WaitTimeout:
            continue
        if not state.needs_person:
            continue
        is_decided = False
        for approval in client.approvals(run):
            if approval.id not in shown:
                shown.add(approval.id)
                screen.show_request(approval)
                is_decided |= _decide_here(client, approval)
        if not (is_decided or arguments.wait):
            return state
    return client.wait(run)


def run(arguments: argparse.Namespace) -> int:
    goal = sys.stdin.read() if arguments.goal == "-" else arguments.goal
    screen = _Screen(arguments)
    with Client(arguments.dbname).with_settings(dict(arguments.set)) as client:
        contract = arguments.contract
        if arguments.attach:
            tenant = contract.get("tenant_id")
            files = [client.attach(*file, tenant_id=tenant) for file in arguments.attach]
            contract["attachments"] = [*(contract.get("attachments") or ()), *files]
        run_id = client.start(arguments.agent, goal, **contract)
        try:
            if not arguments.quiet:
                screen.report(f"run {run_id}: started")
            state = _follow(client, run_id, screen, arguments)
        except WaitTimeout as timeout:
            screen.conclude(timeout.run)
            screen.report(_how_to_cancel(run_id))
            return EXIT_TIMEOUT
        except KeyboardInterrupt:
            screen.report(_how_to_cancel(run_id))
            raise
    screen.conclude(state)
    if state.needs_person:
        return EXIT_NEEDS_PERSON
    return 0 if state.status == "completed" else EXIT_NO_ANSWER


def _how_to_cancel(run: int) -> str:
    return f"run {run} goes on; to end it: SELECT harness.cancel({run})"
