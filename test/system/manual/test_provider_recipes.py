"""Each model of docs/providers.md makes a run with a tool, on a stub of its API."""

import re

from cluster import ROOT
from manual_pages import blocks
from model_bench import Bench
from stub_model import API_KEY, Call

MODELS = """
    SELECT m.name, m.model, o.option_value FROM harness.models m
    JOIN pg_foreign_server s ON srvname = m.server, pg_options_to_table(srvoptions) o
    WHERE option_name = 'api'"""


def test_each_recipe_makes_a_run(make_cluster, stub):
    sql = "".join(block.sql for block in blocks((ROOT / "docs/providers.md").read_text()))
    cluster = make_cluster(env=dict.fromkeys(re.findall(r"_env '(\w+)'", sql), API_KEY))
    bench = Bench(cluster.create_database("recipes"), stub)
    on_loopback = re.sub(r"'https?://[^/']*", f"'{stub.url.removesuffix('/v1')}", sql)
    token = cluster.write_file("token", API_KEY)
    bench.db.execute(on_loopback.replace("/etc/harness/google-token", str(token)))

    models = bench.db.rows(MODELS)
    assert len(models) == sql.count("define_model")
    for name, provider_name, api in models:
        model = stub.add_model(provider_name, [Call("ping"), "Done."], api, signed=True)
        assert bench.answer(name) == "Done."
        has_key = any(API_KEY in value for value in model.requests[-1].headers.values())
        assert has_key == (name not in ("ollama", "llama", "vllm")), name
