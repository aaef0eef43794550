"""Follows a guide whose steps mix SQL with commands, on a test's own cluster."""

import shlex

from cluster import ROOT
from manual_pages import fenced, section


class Step:
    """The code under one numbered heading of a guide."""

    def __init__(self, guide, number):
        text = (ROOT / "docs/guides" / f"{guide}.md").read_text()
        self.text = section(text, rf"{number}\. [^\n]*")

    def code(self, language):
        return "".join(fenced(self.text, language))

    def command(self, start):
        """The words that follow `start` in the only command that begins so."""
        [line] = [line for line in self.code("sh").splitlines() if line.startswith(start)]
        return shlex.split(line.removeprefix(start))


def on_cluster(db, arguments):
    """The same arguments, with the connection string leading to the test's cluster."""
    at = arguments.index("-d") + 1
    host, _, rest = arguments[at].partition(" ")
    assert host == "host=localhost"
    address = f"host={db.cluster.directory} port={db.cluster.port}"
    return [*arguments[:at], f"{address} {rest}", *arguments[at + 1 :]]
