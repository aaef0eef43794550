"""The reference names all that the extension offers."""

import re

from cluster import ROOT
from manual_pages import section

LEVELS = ["run", "approve", "monitor", "admin", "serve"]

ROUTINES = """
    SELECT proname AS name, prokind = 'p' AS is_procedure, pronargdefaults AS optional,
           pg_get_function_result(oid) AS result, proargmodes::text[] AS modes,
           coalesce(proargnames, '{}') AS names, proargtypes::regtype[]::text[] AS types,
           ARRAY(SELECT l FROM unnest(%s::text[]) l
                 WHERE has_function_privilege('may_' || l, oid, 'EXECUTE')) AS levels
    FROM pg_proc WHERE pronamespace = 'harness'::regnamespace"""

VIEWS = """
    SELECT relname, array_agg(attname::text) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'harness'::regnamespace AND relkind = 'v' GROUP BY relname"""


def page(name):
    return (ROOT / "docs/reference" / f"{name}.md").read_text()


def unnamed(names, text):
    """Those of the names that the text does not set as code."""
    assert names
    return sorted(name for name in names if not re.search(f'`"?{re.escape(name)}[`"]', text))


def signature(routine):
    arguments = [f"{n} {t}" for n, t in zip(routine["names"], routine["types"], strict=False)]
    required = len(arguments) - routine["optional"]
    arguments[required:] = [f"[{argument}]" for argument in arguments[required:]]
    if routine["is_procedure"]:
        inputs = [a for a, mode in zip(arguments, routine["modes"], strict=True) if mode == "i"]
        return f"CALL {routine['name']}({', '.join(inputs)})"
    result = routine["result"].partition("(")[0]
    return f"{routine['name']}({', '.join(arguments)})" + f" → {result}" * (result != "void")


def row_of(routine):
    lower = [level for level in routine["levels"] if level != "admin"]
    levels = "any" if routine["levels"] == LEVELS else ", ".join(lower) or "admin"
    return f"| `{signature(routine)}` | {levels} |".replace("harness.", "")


def test_every_routine_that_a_level_may_call(db):
    for level in LEVELS:
        db.create_role(f"may_{level}", level)
    functions = page("functions")
    expected = set()
    for routine in db.records(ROUTINES, (LEVELS,)):
        name = routine["name"]
        if name.startswith("define_"):
            assert f"(definitions.md#{name})" in functions
            arguments = set(routine["names"]) - {"name"}
            assert not unnamed(arguments, section(page("definitions"), name)), name
        elif routine["levels"] and unnamed([name], section(functions, "Internal")):
            expected.add(row_of(routine))
    assert set(re.findall(r"^\| `[\w ]+\(.*?` \| [\w, ]+ \|", functions, re.M)) == expected


def test_every_column_of_every_view(db):
    relations = page("relations")
    for view, columns in db.rows(VIEWS):
        rows = re.findall(rf"^\| [^|]*`{view}`[^|]* \|.*", section(relations, "Others"), re.M)
        text = section(relations, view) or "".join(rows)
        text += section(page("definitions"), f"define_{view.removesuffix('s')}") or ""
        assert not unnamed(columns, text), view


def test_every_setting(db):
    settings = db.column("SELECT name FROM pg_settings WHERE name LIKE 'harness.%'")
    real = {name for name in settings if not name.startswith("harness.fault")}  # test builds only
    assert set(re.findall(r"^\| `(harness\.\w+)` \|", page("settings"), re.M)) == real


def c_strings(array):
    """The strings of the one array with this name in the source."""
    source = "".join(path.read_text() for path in (ROOT / "src").glob("*/*.c"))
    [body] = re.findall(rf"\b{array}\[\] = \{{(.*?)\}};", source, re.DOTALL)
    return re.findall(r'"([^"]+)"', body)


def test_every_key_of_a_contract():
    files = [ROOT / f"src/definition/{name}.c" for name in ("contract", "plan", "criterion")]
    keys = {key for file in files for key in re.findall(r'\{"(\w+)", check_', file.read_text())}
    assert not unnamed(keys, page("contract"))


def test_every_option_of_a_server_or_mapping():
    assert not unnamed(c_strings("server_options"), section(page("endpoints"), "Server options"))
    assert not unnamed(c_strings("mapping_options"), section(page("endpoints"), "Keys"))


def test_every_status():
    assert not unnamed(c_strings("run_status_names"), section(page("statuses"), "Runs"))
    assert not unnamed(c_strings("step_status_names"), section(page("statuses"), "Steps"))
    assert not unnamed(c_strings("call_status_names"), page("statuses"))


def test_every_type_of_event():
    assert not unnamed(c_strings("event_types"), section(page("events"), "Types"))
