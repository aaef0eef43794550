"""Checks META.json against PGXN's schemas of version 1, the control file and the tree.

usage: check_meta.py DIRECTORY-OF-SCHEMAS
"""

import json
import re
import sys
from pathlib import Path

import jsonschema_rs

ROOT = Path(__file__).resolve().parents[2]


def read_schema(file):
    """PGXN's own validator knows this POSIX class, which JSON Schema's patterns lack."""
    return json.loads(file.read_text().replace("[:digit:]", "0-9"))


def schema_faults(meta, directory):
    schemas = {file.name: read_schema(file) for file in directory.glob("*.json")}
    validator = jsonschema_rs.validator_for(
        schemas["distribution.schema.json"], retriever=lambda uri: schemas[Path(uri).name]
    )
    return [f"{error.instance_path}: {error.message}" for error in validator.iter_errors(meta)]


def disagreements(meta):
    text = (ROOT / "harness.control").read_text()
    control = dict(re.findall(r"^(\w+) = '(.*)'$", text, re.MULTILINE))
    extension = meta["provides"]["harness"]
    for part in (meta, extension):
        for key, parameter in (("version", "default_version"), ("abstract", "comment")):
            if part[key].lower() != control[parameter].lower():
                yield f"{key} {part[key]!r} is not the control file's {control[parameter]!r}"
    for path in (extension["file"], extension["docfile"], *meta["no_index"]["directory"]):
        if not (ROOT / path).exists():
            yield f"there is no {path}"


def main():
    meta = json.loads((ROOT / "META.json").read_text())
    faults = schema_faults(meta, Path(sys.argv[1])) or list(disagreements(meta))
    sys.exit("\n".join(f"META.json: {fault}" for fault in faults) or 0)


if __name__ == "__main__":
    main()
