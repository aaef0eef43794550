"""scripts/check-includes, on trees that break the rule."""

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
        ("api/a.h", "harness.h", "api/a.h:1: harness.h is in a higher layer"),
        ("store/a.c", "../engine/b.h", "store/a.c:1: ../loop/b.h is not named from the top"),
        ("misc/a.c", "postgres.h", "misc/a.c: is in no known layer"),
    ],
)
def test_includes_point_down(tmp_path, file, header, complaint):
    tree = {"harness.h": "", "engine/b.h": "", "store/b.h": "", file: f'#include "{header}"\n'}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    result = subprocess.run(
        [ROOT / "scripts/check-includes", tmp_path], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == ((1, f"{complaint}\n") if complaint else (0, ""))
