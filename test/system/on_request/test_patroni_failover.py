"""A failover by real Patroni and etcd; `make test-ha` installs them and runs this."""

import json
import os
import secrets
import signal
import socket
import subprocess
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from conftest import check_log

from cluster import Cluster, wait_until
from standby import InFlight, Standby

LOOPBACK = "127.0.0.1"
PASSWORD = secrets.token_hex(16)

# The shortest times that Patroni allows.
TIMES = {"ttl": 20, "loop_wait": 2, "retry_timeout": 9}


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def end(process):
    process.kill()
    process.wait()


@pytest.fixture
def etcd(tmp_path):
    """The address of an etcd of this test's own."""
    address, peer = (f"{LOOPBACK}:{free_port()}" for _ in range(2))
    options = {
        "name": "only",
        "data-dir": tmp_path / "etcd",
        "listen-client-urls": f"http://{address}",
        "advertise-client-urls": f"http://{address}",
        "listen-peer-urls": f"http://{peer}",
        "initial-advertise-peer-urls": f"http://{peer}",
        "initial-cluster": f"only=http://{peer}",
    }
    command = [os.environ["HARNESS_ETCD"], *(f"--{key}={value}" for key, value in options.items())]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    yield address
    end(process)


class Member:
    """A stopped cluster, handed over to a Patroni that starts it on a port of its own."""

    def __init__(self, name, cluster, etcd):
        self.cluster = cluster
        self.api = f"{LOOPBACK}:{free_port()}"
        cluster.port = free_port()
        settings = cluster.write_file("patroni.yml", json.dumps(self.settings(name, etcd)))
        owner = cluster.directory.stat()
        account = {"user": owner.st_uid, "group": owner.st_gid} if os.geteuid() == 0 else {}
        with (cluster.directory / "server.log").open("a") as log:
            self.patroni = subprocess.Popen(
                [os.environ["HARNESS_PATRONI"], settings],
                cwd=cluster.directory,
                env={"PATH": os.environ["PATH"], "HOME": str(cluster.directory)},
                stdout=log,
                stderr=log,
                **account,
            )

    def programs(self):
        """PostgreSQL's programs, with the server that has the extension in place of its own."""
        real = Path(self.cluster.client("sh", "-c", "command -v pg_ctl").strip()).parent
        staged = self.cluster.directory / "install" / real.relative_to("/")
        links = self.cluster.directory / "bin"
        links.mkdir()
        for program in real.iterdir():
            source = staged if program.name == "postgres" else real
            (links / program.name).symlink_to(source / program.name)
        return links

    def settings(self, name, etcd):
        directory = self.cluster.directory
        address = f"{LOOPBACK}:{self.cluster.port}"
        login = {"username": "postgres", "password": PASSWORD}
        return {
            "scope": "shop",
            "name": name,
            "etcd3": {"host": etcd},
            "restapi": {"listen": self.api, "connect_address": self.api, "authentication": login},
            "bootstrap": {"dcs": {"synchronous_mode": True, **TIMES}},
            "watchdog": {"mode": "off"},
            "postgresql": {
                "listen": address,
                "connect_address": address,
                "data_dir": str(directory / "data"),
                "bin_dir": str(self.programs()),
                "pgpass": str(directory / "pgpass"),
                "use_unix_socket": True,
                "authentication": {"superuser": login, "replication": login},
                "parameters": {"unix_socket_directories": str(directory)},
                "pg_hba": [
                    "local all all trust",
                    f"host all,replication postgres {LOOPBACK}/32 scram-sha-256",
                ],
            },
        }

    def wait_to_be(self, role):
        """Patroni's health check for a role answers 200 on the member that has it."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def has_role():
            assert self.patroni.poll() is None, "Patroni has exited"
            with suppress(OSError), direct.open(f"http://{self.api}/{role}", timeout=5):
                return True

        wait_until(has_role, timeout=120, message=f"Patroni's role {role}")

    def lose_power(self):
        """Neither Patroni nor the server gets to tell anybody."""
        postmaster = (self.cluster.directory / "data/postmaster.pid").read_text().split()[0]
        end(self.patroni)
        os.kill(int(postmaster), signal.SIGKILL)
        (self.cluster.directory / "data/postmaster.pid").unlink()


@pytest.fixture
def members(etcd):
    """A primary with the database "shop", and its synchronous standby."""
    with ExitStack() as cleanup:
        first = Cluster()
        cleanup.callback(first.destroy)
        first.start()
        first.create_database("shop").execute(f"ALTER ROLE postgres PASSWORD '{PASSWORD}'")
        second = Standby(first)
        cleanup.callback(second.destroy)
        second.create()
        first.stop()
        second.stop()

        members = []
        for name, cluster, role in ("first", first, "primary"), ("second", second, "synchronous"):
            members.append(member := Member(name, cluster, etcd))
            cleanup.callback(check_log, cluster)
            cleanup.callback(end, member.patroni)
            member.wait_to_be(role)
        yield members


def test_the_standby_that_patroni_promotes_finishes_the_runs_in_flight(members, stub, books):
    first, second = members
    db = first.cluster.connect("shop")
    flight = InFlight(db, stub, books)
    seen = db.column("SELECT id FROM harness.events_after(0)")
    there = second.cluster.connect("shop")
    assert second.cluster.worker_pids() == []

    first.lose_power()
    second.wait_to_be("primary")
    wait_until(lambda: not there.value("SELECT pg_is_in_recovery()"), message="the promotion")

    flight.check_finished_by(there)
    seen += there.column("SELECT id FROM harness.events_after(%s)", (seen[-1],))
    assert seen == there.column("SELECT id FROM harness.events ORDER BY id")
