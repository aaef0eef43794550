"""The library's own errors.  What the database refuses is raised as psycopg raises it."""

import psycopg

from pgharness.records import Run


class ExtensionError(psycopg.NotSupportedError):
    """The database lacks the extension, or has one that is too old."""


class WaitTimeout(TimeoutError):
    """The time was up first.  The run goes on; `run` is how it stood."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run

    def __str__(self) -> str:
        return f"timed out waiting for run {self.run.id}, which is {self.run.status}"
