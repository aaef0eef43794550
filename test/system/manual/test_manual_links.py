"""Links between pages, and the paths of pages that sources name, lead somewhere."""

import re

from cluster import ROOT
from manual_pages import PAGES, anchors, name_of, prose

LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)")
MENTION = re.compile(r"(?<![\w/.])(docs/[\w/-]+\.md)(?:#([\w-]+))?")
TREES = ["examples", "scripts", "sql", "src", "test", ".ci"]


def sources():
    files = [ROOT / "Makefile", ROOT / "META.json"]
    return files + [path for tree in TREES for path in (ROOT / tree).rglob("*") if path.is_file()]


def leads_somewhere(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target.read_text()))


def links(page):
    for path, anchor in LINK.findall(prose(page.read_text())):
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_to_pages_and_headings():
    pages = PAGES + [path for path in sources() if path.suffix == ".md"]
    broken = [
        f"{name_of(page)}: {target}#{anchor}"
        for page in pages
        for target, anchor in links(page)
        if not leads_somewhere(target, anchor)
    ]
    assert not broken, "\n".join(broken)


def test_the_pages_that_sources_name_exist():
    broken = [
        f"{name_of(source)}: {path}#{anchor}"
        for source in sources()
        if source.suffix not in (".o", ".bc", ".pyc")
        for path, anchor in MENTION.findall(source.read_text(errors="replace"))
        if not leads_somewhere(ROOT / path, anchor)
    ]
    assert not broken, "\n".join(broken)


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - {target for target, _ in links(index)} == {index, ROOT / "README.md"}
