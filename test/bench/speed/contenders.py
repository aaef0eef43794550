"""Each runtime in a database of its own, with its client, and the checks of what it did."""

import contextlib
import json
import os
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

import processes
from cluster import ROOT
from stub_server import NODE

CLIENTS = ROOT / "build/bench/clients"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
}
WARM_UP_SECONDS = 3
TENANTS = 16


def check(what, found, expected):
    if found != expected:
        raise SystemExit(f"{what}: expected {expected}, found {found}")


@contextlib.contextmanager
def node(script, *arguments):
    with subprocess.Popen(
        [NODE, CLIENTS / script, *arguments],
        env=os.environ | NO_TELEMETRY,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(client, name, job):
    """Gives a client a job, and returns the figures that it answers with."""
    print(json.dumps(job), file=client.stdin, flush=True)
    answer = client.stdout.readline()
    if not answer:
        raise SystemExit(f"the client of {name} failed")
    return json.loads(answer)


@dataclass
class Job:
    """Keeps in_flight runs going, for a number of seconds or of runs."""

    in_flight: int = 64
    seconds: float | None = None
    runs: int | None = None
    calls: int = 4
    delay_ms: int = 0
    long_results: bool = False
    tenants: int = TENANTS


@dataclass
class Outcome:
    runs: int
    seconds: float
    median_ms: float
    cpu_seconds: dict
    wal_bytes: int


class Contender:
    has_extension = False

    def __init__(self, sitting, name):
        self.sitting = sitting
        self.name = name
        self.db = sitting.cluster.create_database(extension=self.has_extension)
        self.database = self.db.info.dbname
        self.client = None
        self.create_tables()

    def create_tables(self):
        self.db.execute("CREATE TABLE effects (run text, n int, PRIMARY KEY (run, n))")

    def drop(self):
        self.db.close()
        with self.sitting.cluster.connect() as admin:
            admin.execute(f"DROP DATABASE {self.database} (FORCE)")

    @contextlib.contextmanager
    def warmed_up(self):
        """A new client process, for the length of a `with`."""
        self.db.execute("CHECKPOINT")
        with node("main.mjs", self.name, self.sitting.cluster.directory, self.database) as client:
            self.client = client
            self.perform(Job(seconds=WARM_UP_SECONDS * self.sitting.size))
            yield self

    def perform(self, job):
        """Has the client do a job, and checks its effects and its calls of the model."""
        stub = self.sitting.stub
        url = stub.url("/v1/chat/completions", calls=job.calls, delay=job.delay_ms)
        self.prepare(job, url)
        calls_before = stub.get("/counts")["model_calls"]
        wal_before = self.wal_bytes()
        before = self.cpu_seconds()
        figures = ask(self.client, self.name, asdict(job) | {"url": url})
        used = {part: seconds - before[part] for part, seconds in self.cpu_seconds().items()}
        logged = self.wal_bytes() - wal_before
        outcome = Outcome(**figures, cpu_seconds=used, wal_bytes=logged)

        calls = stub.get("/counts")["model_calls"] - calls_before
        check(f"model calls of {self.name}", calls, outcome.runs * (job.calls + 1))
        self.check_job(job, outcome.runs)
        return outcome

    def prepare(self, job, url):
        self.db.execute("TRUNCATE effects")

    def check_job(self, job, runs):
        effects = self.db.rows("""SELECT rows, count(*)
                                  FROM (SELECT count(*) AS rows FROM effects GROUP BY run) e
                                  GROUP BY rows""")
        check(f"effects of {self.name}, as (rows, runs)", effects, [(job.calls, runs)])

    def cpu_seconds(self):
        return {
            "server": processes.family_cpu_seconds(self.sitting.postmaster),
            "client": processes.cpu_seconds(self.client.pid),
            "stub": processes.cpu_seconds(self.sitting.stub.process.pid),
            "machine": processes.machine_cpu_seconds(),
        }

    def wal_bytes(self):
        return self.db.value("SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint")

    def worker_pids(self):
        """The processes that hold the runs in flight."""
        return [self.client.pid]

    def stored_bytes(self):
        return self.db.value("""SELECT sum(pg_total_relation_size(relid))::bigint
                                FROM pg_stat_user_tables WHERE relname <> 'effects'""")

    def compacted_bytes(self):
        """Leaves no free space from earlier runs, in which growth could hide."""
        tables = self.db.column("SELECT relid::regclass::text FROM pg_stat_user_tables")
        self.db.execute(f"VACUUM FULL {', '.join(tables)}")
        return self.stored_bytes()


class Harness(Contender):
    has_extension = True

    def create_tables(self):
        self.db.execute(f"""
            CREATE SERVER stub FOREIGN DATA WRAPPER harness
                OPTIONS (api 'openai_chat', url '{self.sitting.stub.url("/v1")}');
            GRANT USAGE ON FOREIGN SERVER stub TO app;
            SELECT harness.define_model('stub', server => 'stub', model => 'stub',
                context_tokens => 2000000)""")
        self.db.execute(Path(__file__).with_name("workload.sql").read_text())

    def worker_pids(self):
        return processes.workers(self.sitting.postmaster)

    def restart(self, settings):
        self.sitting.cluster.restart(settings=settings)
        self.db = self.sitting.cluster.connect(self.database)

    @contextlib.contextmanager
    def restarted_with(self, settings):
        usual = {name: self.db.value("SELECT current_setting(%s)", (name,)) for name in settings}
        self.restart(settings)
        yield
        self.restart(usual)

    def charged(self):
        return self.db.rows("""SELECT key, used, held FROM harness.budget_usage
                               WHERE budget = 'tenant_tokens'""")

    def prepare(self, job, url):
        super().prepare(job, url)
        self.db.execute(f"ALTER SERVER stub OPTIONS (SET url '{url}')")
        if job.long_results:
            self.db.execute("CALL define_record('record_at_length')")
        self.last_run = self.db.value("SELECT coalesce(max(id), 0) FROM harness.runs")
        self.used_before = {key: used for key, used, _ in self.charged()}

    def check_job(self, job, runs):
        super().check_job(job, runs)
        tenants = self.db.records(
            """SELECT tenant_id, count(*) FILTER (WHERE status = 'completed') AS completed,
                      sum(tokens) AS tokens
               FROM harness.runs WHERE id > %s GROUP BY tenant_id""",
            (self.last_run,),
        )
        check("completed runs", sum(tenant["completed"] for tenant in tenants), runs)
        check("tenants", len(tenants), min(job.tenants, runs))

        # A repeated insert would fail on the key, and the stub would take that for a result.
        for relation, column, condition, expected in [
            ("actions", "status", "true", "confirmed"),
            ("messages", "purpose", "role = 'tool'", "result"),
        ]:
            query = f"""SELECT {column}, count(*) FROM harness.{relation}
                        WHERE run_id > %s AND {condition} GROUP BY 1"""
            check(relation, self.db.rows(query, (self.last_run,)), [(expected, runs * job.calls)])
        accounts = {key: (used, held) for key, used, held in self.charged()}
        for tenant in tenants:
            key = tenant["tenant_id"]
            expected = (self.used_before.get(key, 0) + tenant["tokens"], 0)
            check(f"tokens of {key}, as (used, held)", accounts.get(key), expected)

    def run_once(self, tenant):
        with self.db.connect_as("app") as app:
            run = app.value("SELECT harness.start('recorder', 'Go.', %s)", ({"tenant_id": tenant},))
            return app.record("SELECT * FROM harness.wait(%s)", (run,))

    def check_refusals(self):
        """The guard and the budget that the measured runs pass can also refuse."""
        self.db.execute("INSERT INTO forbidden VALUES (2)")
        run = self.run_once("guarded")["id"]
        written = self.db.column("SELECT n FROM effects WHERE run = %s ORDER BY n", (str(run),))
        check("rows that the guard let through", written, [0, 1, 3])

        self.db.execute("SELECT harness.set_budget('tenant_tokens', 'spent', 1)")
        check("a run without tokens", self.run_once("spent")["reason_code"], "budget_exhausted")


CONTENDERS = {"harness": Harness, "dbos": Contender, "langgraph": Contender}
