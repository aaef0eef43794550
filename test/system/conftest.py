"""Fixtures of the system tests.

test/system has a folder for each subject. What tests share is in support/, and the suites that
need a make target of their own are in on_request/.

    def test_runs_end(db):
        alice = db.create_role("alice", "run")
        ...
        wait_until(lambda: alice.value("SELECT status FROM harness.runs") == "completed")

support/cluster.py has wait_until(), and the methods of a connection and of a cluster. The fixture
`stub` is a model server (support/stub_model.py), and `serve` starts "pgharness serve"
(support/console_support.py).

A crash in the server's log fails the test, unless kill() caused it or expect_crash() announced it.
"""

import os
import signal
from pathlib import Path

import pytest

from cluster import ROOT, Cluster

pytest_plugins = [
    "stub_model",
    "books_service",
    "model_bench",
    "saga_support",
    "example_support",
    "console_support",
]

LOG_LINES_SHOWN = 60


def pytest_configure():
    """Unwind when terminated, as when interrupted, so that no cluster is left running."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    """Show what tests have recorded as their "summary"; what they print is lost in parallel."""
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if summary := dict(report.user_properties).get("summary"):
            terminalreporter.write_sep("-", report.head_line)
            terminalreporter.write_line(summary)


def check_log(cluster):
    """Show the end of the log, which pytest does only for a failed test, and look for crashes."""
    print("\n".join(cluster.log().splitlines()[-LOG_LINES_SHOWN:]))
    crashes = cluster.unexpected_crashes()
    assert not crashes, "the server crashed:\n" + "\n".join(crashes)


@pytest.fixture(scope="session")
def shared_cluster():
    cluster = Cluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.destroy()


@pytest.fixture
def cluster(shared_cluster):
    """The cluster that tests share: the library preloaded, default settings."""
    shared_cluster.begin_test()
    yield shared_cluster
    try:
        shared_cluster.reset()
    finally:
        check_log(shared_cluster)


@pytest.fixture
def db(cluster):
    """A superuser's connection to a new database with the extension."""
    return cluster.create_database()


@pytest.fixture
def make_cluster(request):
    """Start a cluster for this test alone, to configure, restart or crash."""

    def make(settings=None, *, preload=True, env=None, root=ROOT, wrapper=()):
        cluster = Cluster(env, root, wrapper)
        request.addfinalizer(cluster.destroy)
        cluster.start(({} if preload else {"shared_preload_libraries": ""}) | (settings or {}))
        request.addfinalizer(lambda: check_log(cluster))
        return cluster

    return make


@pytest.fixture(scope="session")
def data_dir():
    """The directory of public data sets. Only where none is named do its tests skip."""
    name = os.environ.get("HARNESS_TEST_DATA")
    if not name:
        pytest.skip("HARNESS_TEST_DATA does not name the directory of public data sets")
    assert Path(name).is_dir(), f"HARNESS_TEST_DATA is {name}, which is not a directory"
    return Path(name)
