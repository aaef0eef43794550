"""Real shortages, that a test begins and ends."""

import re
import subprocess

import pytest

from cluster import wait_until

WAITING = "SELECT count(*) FROM harness.runs WHERE reason_code = 'shortage' AND finished_at IS NULL"


class Famine:
    """While it lasts, starve() fails for lack of disk space, as a write to /dev/full does."""

    def __init__(self, db):
        self.db = db
        db.execute("""
            CREATE SEQUENCE famine MINVALUE 0; CREATE SEQUENCE starved;
            CREATE FUNCTION starve() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
            BEGIN
                IF (SELECT last_value FROM public.famine) = 1 THEN
                    PERFORM nextval('public.starved')
                    WHERE NOT current_setting('transaction_read_only')::boolean;
                    COPY (SELECT repeat('x', 100000)) TO '/dev/full';
                END IF;
            END $$;
            CREATE FUNCTION starve_write() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM public.starve(); RETURN NEW; END'""")

    def begin(self):
        self.db.execute("SELECT setval('famine', 1)")

    def end(self):
        self.db.execute("SELECT setval('famine', 0)")

    def strike_writes(self, *tables):
        for table in tables:
            self.db.execute(f"""CREATE TRIGGER starve BEFORE INSERT OR UPDATE ON {table}
                                FOR EACH ROW EXECUTE FUNCTION starve_write()""")

    def failures(self):
        return self.db.value("SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM starved")

    def wait_for_failures(self, count):
        wait_until(lambda: self.failures() >= count, message=f"{count} failures")


def small_file_system(path, size):
    """A wrapper for make_cluster(), under which the server finds an empty tmpfs at that path."""
    wrapper = ["bwrap", "--dev-bind", "/", "/", "--perms", "1777", "--size", str(size)]
    wrapper += ["--tmpfs", str(path)]
    probe = subprocess.run([*wrapper, "true"], capture_output=True, text=True)
    if probe.returncode != 0:
        pytest.skip(f"this system does not let bubblewrap mount: {probe.stderr.strip()}")
    return wrapper


def on_server(db, command):
    """Runs a shell command where the server's own mounts are seen."""
    db.execute(f"COPY (SELECT WHERE false) TO PROGRAM '{command}'")


def fill(db, directory):
    on_server(db, f"cat /dev/zero > {directory}/ballast 2>/dev/null || true")


def free(db, directory):
    on_server(db, f"rm {directory}/ballast")


def wait_for_waiting(db, runs=1):
    wait_until(lambda: db.value(WAITING) == runs, message=f"{runs} runs to wait out a shortage")


def warnings(cluster):
    return re.findall(r"harness \w+ .*(?:WARNING|ERROR):  (.*)", cluster.log())


def doctor(db, check):
    """What that check has found, as "status: finding fix"."""
    query = """SELECT format('%%s: %%s %%s', status, finding, fix) FROM harness.doctor()
               WHERE check_name = %s AND status <> 'ok'"""
    return "\n".join(db.column(query, (check,)))
