"""Makes a script of a page of the manual, and plays it in a new database."""

import json
import re
import subprocess

import pytest

from cluster import ROOT
from manual_pages import PAGES, Block, blocks, name_of

FIXTURES = ROOT / "test/system/manual"
SQL_FENCE = re.compile(r"(```|~~~) *(sql|psql|pgsql|plpgsql|postgres)", re.IGNORECASE)
SERVER = re.compile(r"CREATE SERVER [^;]*;")
MARK = "-- end of block"

WITH_SQL = [page for page in PAGES if SQL_FENCE.search(page.read_text())]


def presupposed():
    """The SQL that goes before a page's own, by page."""
    directory = FIXTURES / "presupposed"
    return {
        f"docs/{file.relative_to(directory).with_suffix('.md')}": file.read_text()
        for file in directory.rglob("*.sql")
    }


def on_loopback(sql, stub, tracker):
    """The same statements, with every server's address replaced by a stub's."""
    origin = stub.url.removesuffix("/v1")
    sql = sql.replace("(api 'slack')", "(api 'slack', url 'https://hooks.slack.com')")
    sql = re.sub(r"url '\w+://[^/']*/mcp'", f"url '{tracker.url}'", sql)
    sql = re.sub(r"url '(?![^']*/mcp')\w+://[^/']*", f"url '{origin}", sql)
    for statement in SERVER.findall(sql):
        assert f"url '{origin}" in statement or f"url '{tracker.url}'" in statement
    return sql


def with_real_ids(sql, setup):
    """Where the setup has made a variable id_17, it stands for a call's first argument 17."""
    for number in re.findall(r"\bid_(\d+)\b", setup):
        sql = re.sub(rf"(?<=\(){number}\b", f":id_{number}", sql)
    return sql


def play(cluster, script, directory):
    """The output of each block, and what went to the standard error."""
    psql = 'cd "$0" && psql -X -q -v ON_ERROR_STOP=1 -P footer=off -d shop 2>stderr'
    text = "".join(f"{block.sql}\n\\echo '{MARK}'\n" for block in script)
    try:
        output = cluster.client("sh", "-c", psql, directory, input=text)
    except subprocess.CalledProcessError as error:
        block = script[error.stdout.count(MARK)]
        pytest.fail(f"line {block.line}:\n{block.sql}\n{(directory / 'stderr').read_text()}")
    return output.split(MARK + "\n")[:-1], (directory / "stderr").read_text()


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def check_output(block, output):
    if block.output_language == "json":
        _header, _rule, value = lines(output)
        assert json.loads(value) == json.loads(block.output), f"line {block.line}"
    else:
        assert lines(output) == lines(block.output), f"line {block.line}"


def script_of(page):
    """The page's blocks, after one with all that they presuppose."""
    shown = blocks(page.read_text())
    setup = presupposed().get(name_of(page), "")
    if "CREATE EXTENSION harness" not in "".join(block.sql for block in shown):
        setup = (FIXTURES / "shop.sql").read_text() + setup
    for block in shown:
        block.sql = with_real_ids(block.sql, setup)
    return [Block(0, setup), *shown]


def check_script(script, cluster, stub, tracker, directory):
    for block in script:
        block.sql = on_loopback(block.sql, stub, tracker)
        for model in re.findall(r"server => 'openai', model => '(.*?)'", block.sql):
            stub.add_model(model, lambda _: "Done.", api="openai_responses")
    cluster.configure({})  # so that what a page sets with ALTER SYSTEM is reset
    cluster.create_database("shop", extension=False).close()
    outputs, messages = play(cluster, script, directory)

    assert "WARNING" not in messages
    assert "run.failed" not in messages
    for block, output in zip(script, outputs, strict=True):
        if block.output is not None:
            check_output(block, output)
