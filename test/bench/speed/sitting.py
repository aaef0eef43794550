"""What the measures share: one cluster, one stub, and the samples taken so far."""

import contextlib
import sys
from collections import defaultdict

from cluster import Cluster
from contenders import CONTENDERS
from stub_server import StubServer


class Sitting:
    def __init__(self, contenders, repetitions, size):
        self.contenders = contenders
        self.repetitions = repetitions
        self.size = size
        self.samples = defaultdict(lambda: defaultdict(list))

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.stub = stack.enter_context(contextlib.closing(StubServer()))
            self.cluster = Cluster({"HARNESS_FLAVOR": "release"})
            stack.callback(self.cluster.destroy)
            self.cluster.start({"fsync": "on", "synchronous_commit": "on"})
            with self.cluster.connect() as admin:
                admin.execute("CREATE ROLE app LOGIN")
            self.cleanup = stack.pop_all()
        return self

    def __exit__(self, error, *_):
        with self.cleanup:
            if error:
                print(*self.cluster.log().splitlines()[-20:], sep="\n", file=sys.stderr)

    @property
    def postmaster(self):
        return int((self.cluster.directory / "data/postmaster.pid").read_text().split()[0])

    def scaled(self, count):
        return max(1, round(count * self.size))

    def turns(self, choices, repetitions=None):
        """Each choice once a repetition, and in the opposite order every other time."""
        for repetition in range(repetitions or self.repetitions):
            yield from reversed(choices) if repetition % 2 else choices

    def among(self, *names):
        return [name for name in self.contenders if name in names]

    @contextlib.contextmanager
    def database(self, name="harness"):
        contender = CONTENDERS[name](self, name)
        yield contender
        contender.drop()

    @contextlib.contextmanager
    def fresh(self, name="harness"):
        """A contender with a new database and a new client, warmed up."""
        with self.database(name) as contender, contender.warmed_up():
            yield contender

    def record(self, name, **figures):
        for figure, value in figures.items():
            self.samples[figure][name].append(value)
        shown = " ".join(f"{figure}={value:.4g}" for figure, value in figures.items())
        print(f"  {name}: {shown}", file=sys.stderr)
