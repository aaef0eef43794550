"""The fixtures that every other test relies on to notice a crash."""

import os
import signal

from cluster import wait_until


def test_server_loads_the_staged_extension(db):
    mappings = db.value("SELECT pg_read_file('/proc/self/maps')").splitlines()
    [library] = {line.split()[-1] for line in mappings if line.endswith("/harness.so")}
    assert library.startswith(str(db.cluster.directory))


def test_only_a_crash_that_was_asked_for_is_excused(make_cluster):
    cluster = make_cluster(preload=False)
    cluster.kill(cluster.connect().info.backend_pid)
    assert cluster.unexpected_crashes() == []

    os.kill(cluster.connect().info.backend_pid, signal.SIGVTALRM)
    [crash] = wait_until(cluster.unexpected_crashes)
    assert f"terminated by signal {signal.SIGVTALRM.value}" in crash
    cluster.expect_crash("terminat")
