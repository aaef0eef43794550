"""An example whose tools are behind a service of its own, played as its README says."""

import json
import subprocess
import sys
import urllib.request

import pytest

from cluster import ROOT

EXAMPLES = ROOT / "examples"


class Example:
    def __init__(self, db, folder, url):
        self.db, self.folder, self.url = db, folder, url

    def play(self, *parts):
        script = "".join((self.folder / f"{part}.sql").read_text() for part in parts)
        options = ["-v", "ON_ERROR_STOP=1", "-v", f"url={self.url}", "-d", self.db.info.dbname]
        printed = self.db.cluster.client("psql", "-Xq", *options, input=script)
        print(printed)
        return printed

    def books(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/books") as reply:
            return json.load(reply)


@pytest.fixture
def example(db, request):
    service = EXAMPLES / request.param
    with subprocess.Popen([sys.executable, service, "0"], stdout=subprocess.PIPE, text=True) as run:
        yield Example(db, service.parent, run.stdout.readline().strip())
        run.terminate()
