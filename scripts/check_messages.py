#!/usr/bin/env python3
"""Checks the mechanical part of PostgreSQL's message style, in C and in SQL.

usage: scripts/check_messages.py [FILE...]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

C_STRING = r'"(?:[^"\\\n]|\\.)*"'
C_TOKEN = re.compile(rf"/\*.*?\*/|{C_STRING}|'(?:[^'\\]|\\.)*'|\w+|\S", re.DOTALL)
SQL_STRING = r"'(?:[^']|'')*'"
SQL_RAISE = re.compile(rf"--[^\n]*|{SQL_STRING}|\bRAISE\s+((?:{SQL_STRING}|[^;'])*);")

# The part of a message that a function writes, and which of its arguments hold it.
C_PARTS = {
    "errmsg": ("message", [0]),
    "errmsg_internal": ("message", [0]),
    "errmsg_plural": ("message", [0, 1]),
    "elog": ("message", [1]),
    "errdetail": ("detail", [0]),
    "errdetail_internal": ("detail", [0]),
    "errdetail_log": ("detail", [0]),
    "errdetail_plural": ("detail", [0, 1]),
    "errhint": ("hint", [0]),
    "errhint_plural": ("hint", [0, 1]),
    "GUC_check_errdetail": ("detail", [0]),
    "GUC_check_errhint": ("hint", [0]),
}

Problem = tuple[int, str]  # an offset in the file, and what is wrong there


def judge(part: str, text: str) -> Iterator[str]:
    """What a placeholder stands for is unknown, so it passes."""
    if part == "message":
        if re.match(r"[A-Z][a-z ]", text):
            yield "a message begins in lower case"
        if text.endswith((".", "!")):
            yield "a message ends without a period"
    else:
        if text[:1].islower():
            yield f"a {part} begins with a capital letter"
        if not text.endswith((".", "%s")):
            yield f"a {part} ends with a period"


def c_calls(source: str) -> Iterator[tuple[int, str, list[list[str]]]]:
    """Each call's offset, function, and the tokens of each argument."""
    tokens = [token for token in C_TOKEN.finditer(source) if not token[0].startswith("/*")]
    for position, name in enumerate(tokens[:-1]):
        if name[0] not in (*C_PARTS, "ereport") or tokens[position + 1][0] != "(":
            continue
        arguments: list[list[str]] = [[]]
        depth = 0
        for token in (token[0] for token in tokens[position + 2 :]):
            depth += (token == "(") - (token == ")")
            if depth < 0:
                break
            if token == "," and depth == 0:
                arguments.append([])
            else:
                arguments[-1].append(token)
        yield name.start(), name[0], arguments


def check_c(source: str) -> Iterator[Problem]:
    for offset, function, arguments in c_calls(source):
        if function == "ereport":
            has_code = any(t.startswith("errcode") for tokens in arguments for t in tokens)
            if {"ERROR", "FATAL"} & set(arguments[0]) and not has_code:
                yield offset, "an error has an errcode"
            continue
        part, positions = C_PARTS[function]
        for position in positions:
            text = "".join(t[1:-1] if t.startswith('"') else "%s" for t in arguments[position])
            yield from ((offset, problem) for problem in judge(part, text))


def check_sql(source: str) -> Iterator[Problem]:
    for statement in SQL_RAISE.finditer(source):
        if not statement[1]:
            continue
        rest = re.sub(r"'\s*\n\s*'", "", statement[1])
        if re.match(r"EXCEPTION\b|USING\b|'", rest) and "ERRCODE" not in rest:
            yield statement.start(), "an error has an ERRCODE"
        parts = rf"(?:^\w*|(MESSAGE|DETAIL|HINT) =)\s*(?:format\()?({SQL_STRING})"
        for part, literal in re.findall(parts, rest):
            for problem in judge(part.lower() or "message", literal[1:-1]):
                yield statement.start(), problem


def main() -> int:
    files = [Path(name) for name in sys.argv[1:]] or sorted(
        [*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("sql/[0-9][0-9]_*.sql")]
    )
    status = 0
    for file in files:
        source = file.read_text(encoding="utf-8")
        for offset, problem in (check_sql if file.suffix == ".sql" else check_c)(source):
            line = source.count("\n", 0, offset) + 1
            print(f"{file}:{line}: {problem}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
