"""Small C libraries that stand in for other people's extensions."""

import os
import subprocess


def pg_config(option):
    command = [os.environ.get("PG_CONFIG", "pg_config"), option]
    return subprocess.check_output(command, text=True).strip()


def compile_module(cluster, name, source):
    """Returns the path to LOAD. The source follows postgres.h, fmgr.h and the magic block."""
    head = '#include "postgres.h"\n#include "fmgr.h"\nPG_MODULE_MAGIC;\n'
    library = cluster.directory / f"{name}.so"
    command = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, "-x", "c", "-"]
    command += ["-I", pg_config("--includedir-server"), "-I", pg_config("--includedir")]

    # conda-forge's server was configured for a C library that still has this header.
    command += ["-idirafter", cluster.write_file("xlocale.h", "#include <locale.h>\n").parent]
    subprocess.run(command, input=head + source, text=True, check=True)
    library.chmod(0o755)
    return str(library)
