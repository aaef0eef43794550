"""Runs the SQL of the README and docs/, each page in a new database and one psql session.

What a page presupposes is in manual/: shop.sql for all but the pages that create the extension,
and then the page's own file in presupposed/.

Every server's address is replaced by a stub's. A block cannot be skipped, and a warning fails the
page. A page can also use these, each comment on a line of its own:

    a text block right after a sql block    is compared with that block's output
    a json block there                      the same, for a single value
    <!-- test: SQL -->                      takes a step that readers need not see
    <!-- holds: CONDITION -->               checks an effect
    <!-- parameters: 'a' | 'b' -->          fills $1 and $2 in the next block
"""

import json
import re
import subprocess

import pytest

import mcp_mock
from cluster import ROOT, Cluster
from manual_pages import PAGES, Block, blocks, name_of
from stub_model import API_KEY

FIXTURES = ROOT / "test/system/manual"
KEY_VARIABLES = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "PAYMENTS_KEY", "TRACKER_KEY"]
SQL_FENCE = re.compile(r"(```|~~~) *(sql|psql|pgsql|plpgsql|postgres)", re.IGNORECASE)
SERVER = re.compile(r"CREATE SERVER [^;]*;")
MARK = "-- end of block"

WITH_SQL = [page for page in PAGES if SQL_FENCE.search(page.read_text())]


@pytest.fixture(scope="module")
def shared_cluster():
    """In place of the session's: this server has the keys that the pages name, and no real one."""
    cluster = Cluster(dict.fromkeys(KEY_VARIABLES, API_KEY))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.destroy()


@pytest.fixture
def tracker():
    server = mcp_mock.Mock(mcp_mock.STATELESS)
    server.add("issues.search")
    server.add("issues.close")
    yield server
    server.close()
    assert not server.violations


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


@pytest.mark.parametrize("page", WITH_SQL, ids=name_of)
def test_the_sql_of_a_page_runs(page, cluster, stub, tracker, tmp_path):
    text = page.read_text()
    shown = blocks(text)
    hidden = len(re.findall(r"^ *<!-- (?!parameters:)", text, re.MULTILINE))
    assert len(shown) - hidden == len(SQL_FENCE.findall(text)), "a block would be skipped"

    setup = presupposed().get(name_of(page), "")
    if "CREATE EXTENSION harness" not in "".join(block.sql for block in shown):
        setup = (FIXTURES / "shop.sql").read_text() + setup
    for block in shown:
        block.sql = with_real_ids(block.sql, setup)
    script = [Block(0, setup), *shown]
    for block in script:
        block.sql = on_loopback(block.sql, stub, tracker)

    stub.add_model("gpt-6.1-sol", lambda _: "Done.", api="openai_responses")
    cluster.configure({})  # so that what a page sets with ALTER SYSTEM is reset
    cluster.create_database("shop", extension=False).close()
    outputs, messages = play(cluster, script, tmp_path)

    assert "WARNING" not in messages
    assert "run.failed" not in messages
    for block, output in zip(script, outputs, strict=True):
        if block.output is not None:
            check_output(block, output)


def test_nothing_is_presupposed_for_a_page_without_sql():
    assert set(presupposed()) <= {name_of(page) for page in WITH_SQL}
