"""Throwaway clusters, and connections to them."""

import itertools
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
from psycopg import sql
from psycopg.rows import dict_row
from psycopg.types.json import JsonbDumper

ROOT = Path(__file__).resolve().parents[3]

CRASH = re.compile(r"terminated by signal|PANIC:|TRAP:|terminating any other active server")
KILLED = re.compile(r"terminated by signal 9:|terminating any other active server")


def wait_until(condition, timeout=60, message=None):
    """Return the first true value of condition(); fail if none comes in time."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {message or 'a condition'}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def is_busy(pid):
    """Whether the process runs, or waits for a processor or a disk."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip().startswith(("R", "D"))


class Database(psycopg.Connection):
    """A connection in autocommit mode. A dict parameter is sent as jsonb."""

    cluster: "Cluster"

    def value(self, query, params=None):
        """The only column of the only row."""
        [(value,)] = self.rows(query, params)
        return value

    def column(self, query, params=None):
        """The only column, as a list."""
        return [value for (value,) in self.rows(query, params)]

    def rows(self, query, params=None):
        """All rows, as tuples."""
        return self.execute(query, params).fetchall()

    def record(self, query, params=None):
        """The only row, as a dict."""
        [record] = self.records(query, params)
        return record

    def records(self, query, params=None):
        """All rows, as dicts."""
        return self.cursor(row_factory=dict_row).execute(query, params).fetchall()

    def connect_as(self, role="postgres"):
        """Another connection to this database, closed when the test ends."""
        return self.cluster.connect(self.info.dbname, role)

    def create_role(self, role, *levels):
        """Create a login role with these levels of access; return a connection as it."""
        self.execute(sql.SQL("CREATE ROLE {} LOGIN").format(sql.Identifier(role)))
        for level in levels:
            self.execute("SELECT harness.grant_access(%s, %s)", (role, level))
        return self.connect_as(role)


class Cluster:
    """A server of its own, run by scripts/cluster. Each start takes the build under `root`.

    `wrapper` is a command that the server is started through, such as one that gives it mounts.
    """

    def __init__(self, env=None, root=ROOT, wrapper=()):
        self.root = root
        self.wrapper = wrapper
        self.directory = Path(tempfile.mkdtemp(prefix="harness.", dir="/tmp"))
        self.port = 5432
        self.env = env or {}
        self._connections = []
        self._database_numbers = itertools.count(1)
        self._log_start = 0
        self._expected_crash = None
        self._configured = False

    def _script(self, *arguments, wrapper=(), **options):
        command = [*wrapper, self.root / "scripts/cluster", "-d", self.directory, *arguments]
        return subprocess.run(command, env=os.environ | self.env, check=True, **options)

    def start(self, settings=None):
        assignments = (f"{name}={value}" for name, value in (settings or {}).items())
        self._script("start", *assignments, wrapper=self.wrapper)

    def stop(self, mode="fast"):
        self._script("stop", mode)

    def restart(self, mode="fast", settings=None):
        """Connections do not survive this: call connect() again."""
        self.stop(mode)
        self.start(settings)

    def destroy(self):
        self._close_connections()
        self._script("destroy")

    def client(self, *command, input=None):
        """Run psql, pg_dump or the like against this cluster; return its output."""
        return self._script("exec", *command, input=input, stdout=subprocess.PIPE, text=True).stdout

    def _open(self, database="postgres", role="postgres"):
        connection = Database.connect(
            host=str(self.directory), port=self.port, dbname=database, user=role, autocommit=True
        )
        connection.cluster = self
        connection.notices = notices = []
        connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        connection.adapters.register_dumper(dict, JsonbDumper)
        return connection

    def connect(self, database="postgres", role="postgres"):
        """A connection that is closed when the test ends."""
        connection = self._open(database, role)
        self._connections.append(connection)
        return connection

    def create_database(self, name=None, options="", extension=True):
        """Create a database with the extension; return a superuser's connection to it."""
        name = name or f"test_{next(self._database_numbers)}"
        with self._open() as admin:
            admin.execute(sql.SQL("CREATE DATABASE {} " + options).format(sql.Identifier(name)))
        connection = self.connect(name)
        if extension:
            connection.execute("CREATE EXTENSION harness")
        return connection

    def configure(self, settings):
        """Change settings with a reload, until the test ends."""
        self._configured = True
        with self._open() as admin:
            for name, value in settings.items():
                admin.execute(
                    sql.SQL("ALTER SYSTEM SET {} = {}").format(sql.SQL(name), sql.Literal(value))
                )
            self._reload(admin)

    def _reload(self, admin):
        """Each process reloads in its own time, so this waits for the workers as well."""
        loaded = admin.value("SELECT pg_conf_load_time()")
        admin.execute("SELECT pg_reload_conf()")
        wait_until(lambda: admin.value("SELECT pg_conf_load_time()") > loaded)

        # The postmaster signals one process after another, and accepts no connection meanwhile.
        self._open().close()

        # A worker that was busy when its signal came reloads before it next sleeps.
        for pid in self.worker_pids():
            wait_until(lambda pid=pid: not is_busy(pid), message="a worker's reload")

    def write_file(self, name, content):
        """Write a file that the server can read, which pytest's tmp_path is not."""
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        owner = self.directory.stat()
        os.chown(path, owner.st_uid, -1)
        return path

    def worker_pids(self, kind=""):
        """The extension's processes whose title has `kind`: launcher, dispatcher, executor."""
        postmaster = (self.directory / "data/postmaster.pid").read_text().split()[0]
        listing = subprocess.run(
            ["ps", "-ww", "-o", "pid=,args=", "--ppid", postmaster], capture_output=True, text=True
        ).stdout
        pattern = rf"^\s*(\d+) postgres: harness.*{re.escape(kind)}"
        return [int(pid) for pid in re.findall(pattern, listing, re.MULTILINE)]

    def expect_crash(self, pattern=KILLED.pattern):
        """Let this test's log hold crash lines that match: by default, those of kill -9."""
        self._expected_crash = re.compile(pattern)

    def kill(self, pid):
        """Send kill -9 to a process of this cluster, and wait for the end of crash recovery."""
        ready = "database system is ready to accept connections"
        starts = self.log().count(ready)
        self.expect_crash()
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: self.log().count(ready) > starts, message="crash recovery")

    def log(self):
        """What the server has logged since this test began."""
        return (
            (self.directory / "server.log").read_bytes()[self._log_start :].decode(errors="replace")
        )

    def unexpected_crashes(self):
        expected = self._expected_crash
        return [
            line
            for line in self.log().splitlines()
            if CRASH.search(line) and not (expected and expected.search(line))
        ]

    def _close_connections(self):
        while self._connections:
            self._connections.pop().close()

    def _is_ready(self):
        try:
            self._open().close()
        except psycopg.OperationalError:
            return False
        return True

    def reset(self):
        """Remove what a test has left: databases, roles and settings."""
        self._close_connections()
        wait_until(self._is_ready, message="the server")
        with self._open() as admin:
            for name in admin.column(
                "SELECT datname FROM pg_database WHERE datname !~ '^(postgres|template[01])$'"
            ):
                admin.execute(sql.SQL("DROP DATABASE {} (FORCE)").format(sql.Identifier(name)))
            for name in admin.column(
                "SELECT rolname FROM pg_roles WHERE rolname !~ '^(postgres$|pg_)'"
            ):
                admin.execute(
                    sql.SQL("DROP OWNED BY {0}; DROP ROLE {0}").format(sql.Identifier(name))
                )
            if self._configured:
                admin.execute("ALTER SYSTEM RESET ALL")
                self._reload(admin)

    def begin_test(self):
        self._log_start = (self.directory / "server.log").stat().st_size
        self._expected_crash = None
        self._configured = False
