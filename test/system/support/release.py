"""What a release promises, in forms that a later version can be compared with."""

import os
import re
import subprocess

import pytest

from cluster import ROOT

RELEASES = ROOT / "test/releases"
RELEASED = sorted(directory.name for directory in RELEASES.iterdir())
SCRIPTS = ROOT / "sql/released"
REFERENCE = ROOT / "docs/reference"
VERSION = re.search(r"default_version = '(.*)'", (ROOT / "harness.control").read_text())[1]
LEVELS = ["run", "approve", "monitor", "admin", "serve"]

# The relations that show stored data, and not the present moment.
RECORD = ["runs", "steps", "actions", "approvals", "checks", "model_calls", "messages", "events"]
RECORD += ["artifacts", "claims", "memories", "budget_usage", "deliveries", "resolutions"]
RECORD += [
    "conversation",
    "attachments",
    "changes",
    "undos",
    "evaluations",
    "tokens",
    "slack_users",
]
RECORD += ["models", "tools", "agents", "guards", "budgets", "hooks"]

# The words that users write and read, and the arrays that list them.
WORDS = {
    "run status": ("store/record.c", "run_status_names"),
    "step status": ("store/record.c", "step_status_names"),
    "call status": ("store/call.c", "call_status_names"),
    "event": ("definition/hook_spec.c", "event_types"),
    "server option": ("endpoint/options.c", "server_options"),
    "mapping option": ("endpoint/options.c", "mapping_options"),
    "contract key": ("definition/contract.c", "contract_keys"),
    "budget key": ("definition/contract.c", "budget_keys"),
    "step key": ("definition/plan.c", "step_keys"),
    "criterion key": ("definition/criterion.c", "criterion_keys"),
}

ROUTINES = """
    WITH routine AS (
        SELECT oid, proname, prokind, pronargs, pronargdefaults, prorettype, proretset,
               proargnames, proargmodes,
               coalesce(proallargtypes, proargtypes::oid[]) AS types
        FROM pg_proc
        WHERE pronamespace = 'harness'::regnamespace AND proname = ANY (%(names)s))
    SELECT format('%%s %%s needs %%s arguments and returns %%s%%s',
                  CASE prokind WHEN 'p' THEN 'procedure' ELSE 'function' END, proname,
                  pronargs - pronargdefaults, CASE WHEN proretset THEN 'setof ' END,
                  prorettype::regtype)
    FROM routine
    UNION ALL
    SELECT concat_ws(' ', proname, CASE WHEN is_result THEN 'result' ELSE 'argument' END,
                     to_char(rank() OVER (PARTITION BY proname, is_result ORDER BY n), 'FM00'),
                     name, type::regtype,
                     'default ' || pg_get_function_arg_default(routine.oid, n::int))
    FROM routine, unnest(types, proargnames, proargmodes) WITH ORDINALITY a (type, name, mode, n),
         LATERAL (SELECT coalesce(mode IN ('o', 't'), false) AS is_result) r
    UNION ALL
    SELECT format('%%s may be called at level %%s', proname, level)
    FROM routine, unnest(%(levels)s::text[]) level
    WHERE has_function_privilege('level_' || level, routine.oid, 'EXECUTE')"""

COLUMNS = """
    SELECT format('relation %s column %s %s %s', relname, to_char(attnum, 'FM00'), attname,
                  atttypid::regtype)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('v', 'c') AND attnum > 0"""

SETTINGS = """
    SELECT concat_ws(' ', 'setting', name, vartype, unit, context)
    FROM pg_settings WHERE name LIKE 'harness.%'"""

MEMBERS = """
    SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend WHERE deptype = 'e'
    UNION ALL
    SELECT format('dumped: %s %s', dumped::regclass, condition)
    FROM pg_extension, unnest(extconfig, extcondition) c (dumped, condition)
    WHERE extname = 'harness'
    ORDER BY 1"""


def listed_in(file, array):
    source = (ROOT / "src" / file).read_text()
    [listed] = re.findall(rf"\b{array}\[\] = {{(.*?)}};", source, re.DOTALL)
    return re.findall(r'"([a-z_.]+)"', listed)


def words():
    for what, place in WORDS.items():
        yield from (f"{what} {word}" for word in listed_in(*place))

    apis = re.findall(r'\[API_\w+\] =\s+{"(\w+)"', (ROOT / "src/endpoint/api.c").read_text())
    yield from (f"api {name}" for name in apis)

    builtins = re.findall(r'(?m)^\t{"(\w+)",', (ROOT / "src/definition/builtin.c").read_text())
    yield from (f"built-in tool {name}" for name in builtins)

    # Reason codes and the keys of events stand all over the source, but in one page each.
    for page in ["statuses.md", "events.md"]:
        rows = "".join(re.findall(r"(?m)^\|.*", (REFERENCE / page).read_text()))
        yield from (f"{page} names {word}" for word in re.findall(r"`([a-z_.]+)`", rows))


def report_keys(db):
    """The paths in the JSON reports of the runs there are, down to their second level."""
    for report in db.column("SELECT harness.report(id, 'json')::jsonb FROM harness.runs"):
        for key, value in report.items():
            yield f"report key {key}"
            if isinstance(value, list):
                members = (item for item in value if isinstance(item, dict))
                yield from (f"report key {key}.{name}" for item in members for name in item)


def interface(db):
    """One line for each fact that a program may rely on. A later version may only add lines."""
    manual = (REFERENCE / "functions.md").read_text().partition("## Internal")[0]
    documented = sorted(set(re.findall(r"(?:harness\.|`)(\w+)[(`]", manual)))
    for level in LEVELS:
        db.create_role(f"level_{level}", level)
    routines = db.column(ROUTINES, {"names": documented, "levels": LEVELS})
    return sorted(
        {*routines, *db.column(COLUMNS), *db.column(SETTINGS), *words(), *report_keys(db)}
    )


def dump(db, *options):
    """The output of pg_dump, without the lines that differ from one dump to the next."""
    text = db.cluster.client("pg_dump", *options, db.info.dbname)
    return re.sub(r"(?m)^(\\(un)?restrict|-- Dumped) .*\n", "", text)


def schema(db):
    """A backup's grants, and the extension's objects as DDL. For pg_dump to show those, it takes
    them out of the extension."""
    lines = dump(db, "--schema-only").splitlines() + db.column(MEMBERS)
    db.execute("DELETE FROM pg_depend WHERE deptype = 'e'")
    db.execute("UPDATE pg_extension SET extconfig = NULL, extcondition = NULL")
    return lines + dump(db, "--schema-only").splitlines()


def record(db):
    """The rows of each relation, as JSON."""
    query = 'SELECT to_jsonb(r) FROM harness.{} r ORDER BY to_jsonb(r)::text COLLATE "C"'
    return {name: db.column(query.format(name)) for name in RECORD}


def checkout_of(release):
    """The release's own source, from this repository's history, built and staged."""
    commit = (RELEASES / release / "commit").read_text().strip()
    tree = ROOT / "build/releases" / release
    if not (tree / "harness.control").exists():
        archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
        if archive.returncode != 0:
            pytest.skip(f"this copy of the source has no history with the commit of {release}")
        tree.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    environment = os.environ | {"MAKEFLAGS": "", "COPT": "-O0"}
    subprocess.run([tree / "scripts/stage", "test"], env=environment, check=True)
    return tree
