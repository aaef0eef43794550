"""The demo, with scripted replies."""

import os
import re
import subprocess

from cluster import ROOT


def test_every_scene_plays():
    demo = subprocess.run(
        [ROOT / "examples/demo/run"],
        env={"HARNESS_FLAVOR": "test", **os.environ, "HARNESS_DEMO_MODEL": "scripted"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert demo.returncode == 0, demo.stdout
    shown = re.sub(" +", " ", demo.stdout)

    assert "1042 | Ceramic teapot | refunded | 34.50 | helpdesk" in shown

    without_harness, with_harness = re.findall(r"^ (\d+)\.00 \| 200$", shown, re.MULTILINE)
    assert without_harness == "290"
    assert with_harness in ("180", "190")
    assert shown.count('blocked | Budget "daily_refunds"') == 1

    assert "waiting_for_approval | delivered" in shown
    assert "shop.orders | update | 1041 | status | delivered | refunded" in shown
    assert "1041 | refunded | 80.00 | helpdesk | manager" in shown
