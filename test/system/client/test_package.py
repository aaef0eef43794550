"""The package, installed outside the checkout.  "make test-dist" also fetches its dependencies."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pgharness
import release
from cluster import ROOT
from run_support import define_agent

SOURCE = ROOT / "client/src/pgharness"
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def files(package):
    paths = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package): path.read_bytes() for path in paths if path.is_file()}


def test_a_wheel_and_a_git_url_install_all_of_it(db, serve, tmp_path):
    def execute(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    # A repository of its own has what is not yet committed here.
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "client", clone / "client")
    shutil.copy(ROOT / ".gitignore", clone)
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in ["init", "-q"], ["add", "."], ["commit", "-qm", "All", "--no-gpg-sign"]:
        execute(*git, *arguments)

    execute(*PIP, "wheel", *OFFLINE, clone / "client")
    [wheel] = tmp_path.glob("*.whl")
    assert wheel.name.split("-")[1] == pgharness.__version__ == release.VERSION
    for target, source in ("base", wheel), ("all", f"git+file://{clone}#subdirectory=client"):
        execute(*PIP, "install", *OFFLINE, "--no-compile", "--target", target, source)
        assert files(tmp_path / target / "pgharness") == files(SOURCE)
    shutil.rmtree(clone)

    # Without the site's packages, this one has psycopg and nothing else.
    base, site = tmp_path / "base", Path(sysconfig.get_path("purelib"))
    for package in *site.glob("psycopg*"), site / "typing_extensions.py":
        (base / package.name).symlink_to(package)

    def command(*arguments):
        line = [sys.executable, "-S", base / "bin/pgharness", *arguments, "-d", db.info.dsn]
        environment = os.environ | {"PYTHONPATH": str(base)}
        return subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)

    define_agent(db, "desk", ["Hello."])
    assert json.loads(command("run", "desk", "Help.", "--json").stdout)["answer"] == "Hello."
    refusal = command("serve")
    assert (refusal.returncode, 'needs the extra "server"' in refusal.stderr) == (2, True)

    http = serve(db, env={"PYTHONPATH": str(tmp_path / "all")}).client()
    assert "<form" in http.get("/login").text
    static = files(SOURCE / "console/static")
    assert static and all(http.get(f"/static/{name}").content == static[name] for name in static)
