"""The checks of the source's layout, on trees that break the rules."""

import re
import subprocess

import pytest

from cluster import ROOT


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("engine/a.c", "store/b.h", None),
        ("harness.c", "engine/b.h", None),
        ("util/a.c", "storage/latch.h", None),
        ("store/a.c", "engine/b.h", "store/a.c:1: engine/b.h is in a higher layer"),
        ("decide/a.c", "apply/b.h", "decide/a.c:1: apply/b.h is in a higher layer"),
        ("apply/a.c", "engine/b.h", "apply/a.c:1: engine/b.h is in a higher layer"),
        ("api/a.h", "harness.h", "api/a.h:1: harness.h is in a higher layer"),
        ("store/a.c", "../engine/b.h", "store/a.c:1: ../engine/b.h is not named from the top"),
        ("misc/a.c", "postgres.h", "misc/a.c: is in no known layer"),
    ],
)
def test_includes_point_down(tmp_path, file, header, complaint):
    tree = {
        "harness.h": "",
        "engine/b.h": "",
        "store/b.h": "",
        "apply/b.h": "",
        file: f'#include "{header}"\n',
    }
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    result = subprocess.run(
        [ROOT / "scripts/check-includes", tmp_path], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == ((1, f"{complaint}\n") if complaint else (0, ""))


@pytest.mark.parametrize(("last_calls", "status"), [("a", 1), ("abs", 0)])
def test_a_circle_of_calls_among_files_is_found(tmp_path, last_calls, status):
    for name, callee in [("a", "b"), ("b", "c"), ("c", last_calls)]:
        source = f"int {callee}(int); int {name}(int n) {{ return {callee}(n); }}"
        command = ["cc", "-c", "-x", "c", "-o", tmp_path / f"{name}.o", "-"]
        subprocess.run(command, input=source, text=True, check=True)
    command = [ROOT / "scripts/check-circles", *tmp_path.iterdir()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "c.o" in result.stderr) == (status, bool(status))


def test_no_test_imports_a_test():
    files = list((ROOT / "test").rglob("*.py"))
    assert files
    assert [f for f in files if re.search(r"(?m)^\s*(from|import) test_", f.read_text())] == []
