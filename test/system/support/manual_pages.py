"""The pages of the manual, taken apart."""

import re
import textwrap
from dataclasses import dataclass

from cluster import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

FENCE = re.compile(r"^( *)```(?P<language>\w*)\n(?P<body>.*?)^\1```$", re.MULTILINE | re.DOTALL)
HIDDEN = re.compile(
    r"^ *<!-- (?P<directive>test|holds|parameters): (?P<body>.*) -->$", re.MULTILINE
)
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


@dataclass
class Block:
    line: int
    sql: str
    output: str | None = None
    output_language: str | None = None


def name_of(page):
    return str(page.relative_to(ROOT))


def prose(text):
    return FENCE.sub("", text)


def fenced(text, language):
    """The blocks of code in that language."""
    return [fence["body"] for fence in FENCE.finditer(text) if fence["language"] == language]


def anchors(text):
    """The anchors that GitHub gives a page's headings."""
    titles = HEADING.findall(prose(text))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def section(text, title):
    """The text under a heading of the second level, or None."""
    found = re.search(rf"^## {title}\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL)
    return found and found[1]


def bind(sql, parameters):
    values = parameters.split(" | ")
    return re.sub(r"\$(\d)", lambda number: values[int(number[1]) - 1], sql)


def blocks(text):
    """A page's SQL in order, with the steps that it hides in comments."""
    found, parameters, sql_end = [], None, None
    for part in sorted([*FENCE.finditer(text), *HIDDEN.finditer(text)], key=re.Match.start):
        line = text.count("\n", 0, part.start()) + 1
        kind, body = part["language" if part.re is FENCE else "directive"], part["body"]
        if kind == "parameters":
            parameters = body
        elif kind == "test":
            found.append(Block(line, body))
        elif kind == "holds":
            found.append(Block(line, f"DO $$ BEGIN ASSERT {body}; END $$;"))
        elif kind == "sql":
            sql = textwrap.dedent(body)
            found.append(Block(line, bind(sql, parameters) if parameters else sql))
            parameters, sql_end = None, part.end()
        elif kind in ("text", "json") and sql_end and text[sql_end : part.start()].isspace():
            found[-1].output, found[-1].output_language = body, kind
    return found
