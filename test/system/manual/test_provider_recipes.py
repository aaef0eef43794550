"""Each model of docs/providers.md makes a run with a tool, on a stub of its API."""

import json
import re

from cluster import ROOT
from manual_pages import blocks
from model_bench import Bench
from stub_model import API_KEY, Call
from token_issuer import Issuer, aws_signer, make_private_key

MODELS = """
    SELECT m.name, m.model, jsonb_object_agg(option_name, option_value) FROM harness.models m
    JOIN pg_foreign_server s ON srvname = m.server, pg_options_to_table(srvoptions)
    GROUP BY 1, 2"""
WITHOUT_KEY = ("ollama", "llama", "vllm")


def on_loopback(sql, stub, issuer):
    sql = re.sub(r"\burl 'https?://[^/']*", f"url '{stub.url.removesuffix('/v1')}", sql)
    sql = sql.replace("auth 'google'", "auth 'google', token_url ''")
    return re.sub(r"token_url '[^']*'", f"token_url '{issuer.url}'", sql)


def with_key_files(sql, cluster, directory):
    files = {
        "aws.json": {"Version": 1, "AccessKeyId": "ID1", "SecretAccessKey": API_KEY},
        "service-account.json": {
            "type": "service_account",
            "client_email": "runs@shop.example",
            "private_key": make_private_key(directory, "RS256"),
        },
    }
    for name, key in files.items():
        sql = sql.replace(f"/etc/harness/{name}", str(cluster.write_file(name, json.dumps(key))))
    return sql


def test_each_recipe_makes_a_run(make_cluster, stub, books, tmp_path):
    sql = "".join(block.sql for block in blocks((ROOT / "docs/providers.md").read_text()))
    cluster = make_cluster(env=dict.fromkeys(re.findall(r"_env '(\w+)'", sql), API_KEY))
    bench = Bench(cluster.create_database("recipes"), stub)
    issuer = Issuer(books)
    bench.db.execute(with_key_files(on_loopback(sql, stub, issuer), cluster, tmp_path))

    models = bench.db.rows(MODELS)
    assert len(models) == sql.count("define_model")
    for name, provider_name, server in models:
        has_token = server.get("auth") in ("google", "oauth")
        assert server["url"].startswith("http://127.0.0.1:")
        assert not has_token or server["token_url"] == issuer.url

        model = stub.add_model(provider_name, [Call("ping"), "Done."], server["api"], signed=True)
        assert bench.answer(name) == "Done."
        sent = model.requests[-1]
        if has_token:
            assert sent.headers["authorization"] in issuer.valid, name
        elif server.get("auth") == "aws":
            assert aws_signer("POST", sent.path, sent.headers, sent.raw, API_KEY)[0] == "ID1"
        else:
            has_key = any(API_KEY in value for value in sent.headers.values())
            assert has_key == (name not in WITHOUT_KEY), name
