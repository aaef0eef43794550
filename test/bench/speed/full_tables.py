"""Fills our tables with copies of real runs, and measures beside empty ones."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

from contenders import TENANTS, check
from runs import alone, under_load

FINISHED = 1_000_000
WAITING = 100_000

# Without WAL, a table that is truncated and filled in one transaction is written only once.
LOADING = {"shared_preload_libraries": "", "wal_level": "minimal", "max_wal_senders": 0}

TABLES_OF_RUNS = """
    SELECT c.oid::regclass::text, a.attname
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind = 'r'
      AND a.attname = CASE c.relname WHEN 'run' THEN 'id' ELSE 'run_id' END
    ORDER BY pg_relation_size(c.oid) DESC"""
COLUMNS = """
    SELECT quote_ident(attname), atttypid::regtype::text FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"""
ID_SEQUENCES = "pg_sequences WHERE schemaname = 'harness' AND sequencename ~ '_id$'"


def make_originals(harness, risk, status):
    """One real run for each tenant."""
    harness.db.execute("CALL define_record(risk => %s)", (risk,))
    runs = [harness.run_once(f"tenant-{number}") for number in range(TENANTS)]
    check("status of the runs to copy", {run["status"] for run in runs}, {status})
    return [run["id"] for run in runs]


def copied_value(table, column, type_name, stride, copies):
    """Each copy has ids and times of its own."""
    if type_name == "bigint" and (column == "id" or column.endswith("_id")):
        return f"{column} + copy * {stride}"
    if (table, column) == ("harness.account", "key"):
        return f"(key::bigint + copy * {stride})::text"
    if type_name == "timestamp with time zone":
        return f"{column} - ({copies} - copy) * interval '10 ms'"
    return column


def fill_table(db, table, run_column, groups, stride):
    columns = db.rows(COLUMNS, (table,))
    names = ", ".join(name for name, _ in columns)
    copies = sum(count for _, count in groups)
    values = ", ".join(copied_value(table, *column, stride, copies) for column in columns)
    first = 1
    with db.transaction():
        db.execute(f"""CREATE TEMP TABLE original AS TABLE {table};
                       TRUNCATE {table};
                       INSERT INTO {table} ({names}) SELECT {names} FROM original""")
        for runs, count in groups:
            # OFFSET keeps a copy's rows together, as those of real runs are.
            db.execute(
                f"""INSERT INTO {table} ({names})
                    SELECT rows.* FROM generate_series(%s::bigint, %s::bigint) copy, LATERAL (
                        SELECT {values} FROM original
                        WHERE {run_column} = ANY (%s) OFFSET 0) rows""",
                (first, first + count - 1, runs),
            )
            first += count
    db.execute(f"VACUUM ANALYZE {table}")


def fill(harness, finished, waiting):
    """Leaves at least so many finished runs, and runs that wait for approval."""
    awaiting = make_originals(harness, "high", "waiting_for_approval")
    completed = make_originals(harness, "low", "completed")
    groups = [(completed, math.ceil(finished / TENANTS)), (awaiting, math.ceil(waiting / TENANTS))]

    def load(table):
        with harness.db.connect_as() as db:
            fill_table(db, *table, groups, stride)

    with harness.restarted_with(LOADING):
        stride = harness.db.value(f"SELECT max(last_value) FROM {ID_SEQUENCES}")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(load, harness.db.rows(TABLES_OF_RUNS)))
        harness.db.execute(
            f"SELECT setval('harness.' || sequencename, %s) FROM {ID_SEQUENCES}",
            (stride * (1 + sum(count for _, count in groups)),),
        )

    counts = """SELECT (SELECT count(*) FROM harness.runs WHERE status = 'completed'),
                       (SELECT count(*) FROM harness.approvals WHERE status = 'pending')"""
    expected = tuple(TENANTS * (1 + count) for _, count in groups)
    check("finished runs and pending approvals", harness.db.rows(counts)[0], expected)


def check_a_copy_goes_on(harness):
    """The copies are runs that the workers accept, and not mere ballast."""
    approval, run = harness.db.rows(
        "SELECT id, run_id FROM harness.approvals WHERE status = 'pending' ORDER BY id DESC LIMIT 1"
    )[0]
    harness.db.execute("SELECT harness.reject(%s)", (approval,))
    status = harness.db.value("SELECT status FROM harness.wait(%s)", (run,))
    check("a copied run, once its approval is decided", status, "completed")


def full_tables(sitting):
    with sitting.database() as full:
        fill(full, sitting.scaled(FINISHED), sitting.scaled(WAITING))
        check_a_copy_goes_on(full)
        sitting.record("harness", full_size=full.stored_bytes() / 1e9)
        for tables in sitting.turns(["empty", "full"]):
            with full.warmed_up() if tables == "full" else sitting.fresh() as harness:
                latency = alone(harness).median_ms
                outcome = under_load(harness)
            figures = {"latency": latency, "throughput": outcome.runs / outcome.seconds}
            sitting.record("harness", **{f"{tables}_{k}": v for k, v in figures.items()})
