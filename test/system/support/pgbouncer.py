"""PgBouncer in transaction mode, in front of a test's cluster."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from cluster import ROOT, wait_until

PORT = 6432


@contextmanager
def pgbouncer(cluster, role):
    """Yield the port of its socket, which lies beside the server's."""
    path = f"{os.environ['PATH']}:/usr/sbin:{ROOT}/build/clients/pgbouncer/usr/sbin"
    cluster.write_file("pgbouncer.users", f'"{role}" ""\n')
    cluster.write_file(
        "pgbouncer.ini",
        f"""
[databases]
* = host={cluster.directory} port={cluster.port}

[pgbouncer]
unix_socket_dir = {cluster.directory}
listen_port = {PORT}
auth_type = trust
auth_file = {cluster.directory}/pgbouncer.users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
""",
    )
    # It refuses to run as root.
    as_user = ["--user", cluster.directory.owner()] if os.geteuid() == 0 else []
    command = [shutil.which("pgbouncer", path=path), *as_user, cluster.directory / "pgbouncer.ini"]
    with subprocess.Popen(command) as process:
        try:
            wait_until((cluster.directory / f".s.PGSQL.{PORT}").exists, message="PgBouncer")
            yield PORT
        finally:
            process.kill()
            process.wait()
            (cluster.directory / f".s.PGSQL.{PORT}").unlink(missing_ok=True)
