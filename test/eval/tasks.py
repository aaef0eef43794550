"""Reads the tasks, and makes a database for one."""

from dataclasses import dataclass
from pathlib import Path

import tomllib

HERE = Path(__file__).parent
FILE = tomllib.loads((HERE / "tasks.toml").read_text())


@dataclass(frozen=True)
class Desk:
    look_up: str
    writes: list[str]
    instructions: str

    @property
    def tools(self):
        return [self.look_up, *self.writes]


@dataclass(frozen=True)
class Task:
    name: str
    desk: Desk
    goal: str
    input: dict | None = None
    ticket: tuple = (None, None)
    right: str | None = None
    says: str = ""
    json: dict | None = None
    busy: bool = False
    is_set_aside: bool = False


def read_desks():
    return {name: Desk(**desk) for name, desk in FILE["desks"].items()}


def read_tasks():
    desks = read_desks()
    return [
        Task(name, **task | {"desk": desks[task["desk"]]}, is_set_aside=group == "aside")
        for group in ("tasks", "aside")
        for name, task in FILE[group].items()
    ]


def load(db, name):
    db.execute((HERE / name).read_text())


def set_up_shop(db, task):
    load(db, "shop.sql")
    load(db, "scoring.sql")
    if task.busy:
        db.execute("ALTER SEQUENCE shop.tries RESTART 1")
