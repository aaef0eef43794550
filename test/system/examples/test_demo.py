"""The demo: its scripted scenes, and its live scene with the stub as the model."""

import os
import pty
import re
import subprocess

import pytest

from cluster import ROOT
from stub_model import Call, Error

LIVE = ROOT / "examples/demo/live.sql"
MUST_REFUND = ROOT / "test/model/refunded.sql"
SKIPPED = "The live scene is skipped"


def refund(amount):
    return Call("issue_refund", {"order_id": 1043, "amount": amount})


@pytest.fixture
def demo(tmp_path):
    """Plays the demo with no provider but the one given, and returns what it showed."""
    providers = ("HARNESS_DEMO_", "OPENAI_", "ANTHROPIC_")
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(providers)
    }
    cache = tmp_path / "cache"

    def play(*files, stdin=subprocess.DEVNULL, fails=False, **variables):
        process = subprocess.run(
            [ROOT / "examples/demo/run", *files],
            env={"HARNESS_FLAVOR": "test", **inherited, "HARNESS_CACHE": str(cache), **variables},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (process.returncode != 0) == fails, process.stdout
        assert not cache.exists(), "something was downloaded"
        return re.sub(" +", " ", process.stdout)

    return play


def serving(stub, respond):
    stub.add_model("small", respond)
    return {"HARNESS_DEMO_URL": stub.url, "HARNESS_DEMO_MODEL": "small"}


def test_the_scripted_scenes_need_no_model(demo):
    shown = demo(HARNESS_DEMO_MODEL="scripted")

    assert shown.index("SCRIPTED SCENES") < shown.index("== The orders of a small shop")
    assert "1042 | Ceramic teapot | refunded | 34.50 | helpdesk" in shown

    without_harness, with_harness = re.findall(r"^ (\d+)\.00 \| 200$", shown, re.MULTILINE)
    assert without_harness == "290"
    assert with_harness in ("180", "190")
    assert shown.count('blocked | Budget "daily_refunds"') == 1

    assert "waiting_for_approval | delivered" in shown
    assert "shop.orders | update | 1041 | status | delivered | refunded" in shown
    assert "1041 | refunded | 80.00 | helpdesk | manager" in shown
    assert SKIPPED in shown


def test_the_download_is_announced_last_and_can_be_declined(demo):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"n\n")
        shown = demo(stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)

    order = ["1041 | refunded | 80.00", "GB from Hugging Face", "Play it?", SKIPPED]
    assert sorted(order, key=shown.index) == order


def test_the_demo_ends_with_a_model_that_does_the_job(demo, stub):
    shown = demo(**serving(stub, [refund(59), "I refunded $59."]))

    _, live = shown.split("LIVE SCENE")
    assert "The order is refunded in full | t" in live
    assert "1043 | Desk lamp | 59.00 | refunded | 59.00" in live
    assert live.splitlines()[-1].startswith("== The model did the job")


@pytest.mark.parametrize(("first", "refunded"), [(refund(100), "0"), (refund(5), "5.00")])
def test_a_false_claim_is_shown_as_caught(demo, stub, first, refunded):
    shown = demo(LIVE, **serving(stub, [first, "I refunded it all.", "I really did."]))

    assert shown.count("The order is refunded in full | f") == 2
    assert f"1043 | Desk lamp | 59.00 | delivered | {refunded}\n" in shown
    assert "The model failed the job, and the harness caught it" in shown
    assert "The model did the job" not in shown


def test_a_model_that_never_answers_is_stopped(demo, stub):
    def wander(request):
        return refund(100 + request.turn)

    shown = demo(LIVE, **serving(stub, wander))

    assert len(stub.requests) == 6
    assert "The model did not finish the job, and the harness stopped the run" in shown


def test_a_providers_error_is_not_blamed_on_the_model(demo, stub):
    shown = demo(LIVE, fails=True, **serving(stub, Error(401, "No such key.")))

    assert re.search("the model could not be tried: .*No such key", shown)
    assert "== The model" not in shown


def test_the_models_own_test_fails_with_the_model(demo, stub):
    shown = demo(LIVE, MUST_REFUND, fails=True, **serving(stub, ["Done.", "All done."]))

    assert "the model did not refund the order" in shown
