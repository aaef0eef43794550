"""Runs the SQL of the README and docs/, each page in a new database and one psql session.

The manuals of the releases are run too, since a program that follows one must keep working.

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

import pytest

import mcp_mock
from cluster import Cluster
from manual_pages import Block, blocks, name_of
from manual_player import SQL_FENCE, WITH_SQL, check_script, presupposed, script_of
from release import RELEASED, RELEASES, VERSION
from stub_model import API_KEY

KEY_VARIABLES = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "PAYMENTS_KEY", "TRACKER_KEY"]

EARLIER_SCRIPTS = {
    f"{release}/{page}": script
    for release in RELEASED
    if release != VERSION
    for page, script in json.loads((RELEASES / release / "manual.json").read_text()).items()
}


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


@pytest.mark.parametrize("page", WITH_SQL, ids=name_of)
def test_the_sql_of_a_page_runs(page, cluster, stub, tracker, tmp_path):
    text = page.read_text()
    hidden = len(re.findall(r"^ *<!-- (?!parameters:)", text, re.MULTILINE))
    assert len(blocks(text)) - hidden == len(SQL_FENCE.findall(text)), "a block would be skipped"
    check_script(script_of(page), cluster, stub, tracker, tmp_path)


@pytest.mark.parametrize("page", EARLIER_SCRIPTS)
def test_the_sql_of_an_earlier_release_still_runs(page, cluster, stub, tracker, tmp_path):
    script = [Block(**block) for block in EARLIER_SCRIPTS[page]]
    check_script(script, cluster, stub, tracker, tmp_path)


def test_nothing_is_presupposed_for_a_page_without_sql():
    assert set(presupposed()) <= {name_of(page) for page in WITH_SQL}
