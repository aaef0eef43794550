"""scripts/check_messages.py, on messages that break the style."""

import subprocess

import pytest

from cluster import ROOT


@pytest.mark.parametrize(
    ("suffix", "source", "complaint"),
    [
        ("c", 'ereport(ERROR, errcode(X), errmsg("run " F, f(a, b)), errhint("A" " b."));', None),
        ("c", 'ereport(WARNING, errmsg("JSON is odd"), errdetail("%s", why));', None),
        ("c", '/* errmsg("No.") */', None),
        ("c", 'ereport(ERROR, errmsg("no"));', "an error has an errcode"),
        ("c", 'errmsg("No such run")', "a message begins in lower case"),
        ("c", 'elog(LOG, "no run "\n"is left.");', "a message ends without a period"),
        ("c", 'errmsg_plural("a run", "runs.", n)', "a message ends without a period"),
        ("c", 'errdetail("it ended.")', "a detail begins with a capital letter"),
        ("c", 'errhint("Try (again)")', "a hint ends with a period"),
        ("sql", "RAISE no_data USING MESSAGE = format('no %s; sorry', a), HINT = 'Go.';", None),
        ("sql", "RAISE EXCEPTION 'no';", "an error has an ERRCODE"),
        ("sql", "RAISE NOTICE 'No run';", "a message begins in lower case"),
        (
            "sql",
            "RAISE no_data USING DETAIL = format('It is %L', a);",
            "a detail ends with a period",
        ),
    ],
)
def test_messages_follow_the_style(tmp_path, suffix, source, complaint):
    file = tmp_path / f"a.{suffix}"
    file.write_text(source)

    result = subprocess.run(
        [ROOT / "scripts/check_messages.py", file], capture_output=True, text=True
    )
    expected = (1, f"{file}:1: {complaint}\n") if complaint else (0, "")
    assert (result.returncode, result.stdout) == expected
