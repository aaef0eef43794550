"""What "make" says on a system that lacks something."""

import subprocess

import pytest

from cluster import ROOT


@pytest.mark.parametrize(
    ("lack", "message"),
    [
        ("PG_CONFIG=false", "leads to no PGXS"),
        ("includedir_server=/nonexistent", "the headers of PostgreSQL"),
        ("CURL_CONFIG=false", "the headers of libcurl"),
    ],
)
def test_make_names_what_is_missing(lack, message):
    # Without MAKEFLAGS, which would bring along the arguments of "make test".
    command = ["env", "-u", "MAKEFLAGS", "make", "--dry-run", "-C", ROOT, lack]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert message in result.stderr
    assert "scripts/setup build" in result.stderr
