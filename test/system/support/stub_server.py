"""Runs stub_server.mjs, which describes its routes and scripts."""

import http.client
import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlencode

NODE = os.environ.get("HARNESS_NODE", "node")


class StubServer:
    """It leaves when its input closes, so it never outlives this process."""

    def __init__(self):
        self.process = subprocess.Popen(
            [NODE, Path(__file__).with_suffix(".mjs")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.port = int(self.process.stdout.readline())

    def url(self, path="", **script):
        return f"http://127.0.0.1:{self.port}{path}?{urlencode(script)}".removesuffix("?")

    def get(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("GET", path)
            return json.load(connection.getresponse())
        finally:
            connection.close()

    def close(self):
        self.process.communicate()
