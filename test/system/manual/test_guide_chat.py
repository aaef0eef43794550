"""The program of docs/guides/chat.md holds the conversation that the page shows."""

import os
import re
import subprocess
import sys

import pytest

from cluster import ROOT
from manual_pages import blocks, fenced

PAGE = (ROOT / "docs/guides/chat.md").read_text()
TYPED = re.compile(r"^(You: |Allow \w+\? )(.*\n)", re.MULTILINE)


@pytest.fixture
def shop(cluster):
    db = cluster.create_database(extension=False)
    db.execute(blocks(PAGE)[0].sql)
    return db


def chat(db, typed):
    """What the program prints, which does not include what is typed."""
    [program] = fenced(PAGE, "python")
    env = {f"PG{name.upper()}": str(getattr(db.info, name)) for name in ("host", "port", "user")}
    env |= {"PGDATABASE": db.info.dbname, "PYTHONPATH": str(ROOT / "client/src")}
    return subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | env,
        input=typed,
        stdout=subprocess.PIPE,
        text=True,
        timeout=60,
        check=True,
    ).stdout


def replay(db, transcript):
    typed = "".join(line for _prompt, line in TYPED.findall(transcript))
    assert chat(db, typed) == TYPED.sub(r"\1", transcript)


def test_two_turns_with_a_confirmation(shop):
    _setup, next_line, read_back = (block.sql for block in blocks(PAGE))
    first, second = fenced(PAGE, "")

    replay(shop, first)
    assert shop.value("SELECT status FROM orders") == "cancelled"
    shop.execute(next_line)
    replay(shop, second)

    assert shop.rows(read_back) == [
        ("user", "Cancel order 1042."),
        ("assistant", "Order 1042 is cancelled."),
        ("user", "Thanks."),
        ("assistant", "You are welcome."),
    ]
    last_request = "SELECT harness.request(max(id))::text FROM harness.model_calls"
    assert "Cancel order 1042." in shop.value(last_request)


def test_a_no_leaves_the_order_open(shop):
    chat(shop, "Cancel order 1042.\nno\n")
    assert shop.value("SELECT status FROM orders") == "open"
