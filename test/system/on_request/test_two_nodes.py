"""examples/two-nodes, through real PL/Proxy and postgres_fdw; `make test-ha` runs this."""

import subprocess
from types import SimpleNamespace

import pytest

from cluster import ROOT, Database
from run_support import refused

FIRST_IDS = {"acme": 10_000_000_000_001, "globex": 20_000_000_000_001}


@pytest.fixture(scope="module")
def example():
    """The example's own script plays it, and keeps its clusters until its input ends."""
    pause = ["sh", "-c", 'echo "ready $COORDINATOR $NODE1 $NODE2"; cat']
    with subprocess.Popen(
        [ROOT / "examples/two-nodes/run", *pause],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as script:
        printed = ""
        while not (line := script.stdout.readline()).startswith("ready "):
            assert line, f"the example failed:\n{printed}"
            printed += line
        coordinator, *nodes = line.split()[1:]

        def connect(host, role):
            return Database.connect(
                host=host, port=5432, dbname="postgres", user=role, autocommit=True
            )

        yield SimpleNamespace(
            printed=printed,
            app=connect(coordinator, "shop_app"),
            manager=connect(coordinator, "shop_manager"),
            nodes=[connect(node, "postgres") for node in nodes],
        )
    assert script.returncode == 0


def start(example, tenant, task):
    contract = f'{{"tenant_id": "{tenant}", "task_id": "{task}"}}'
    return example.app.value("SELECT fleet.start('support', 'Refund it.', %s)", (contract,))


def test_each_run_is_made_beside_its_tenants_data(example):
    assert example.app.rows(
        """SELECT r.tenant_id, r.id, r.role, r.status, a.status
           FROM fleet.runs r JOIN fleet.actions a ON a.run_id = r.id
           WHERE task_id = 'c-1' ORDER BY r.id"""
    ) == [
        ("acme", FIRST_IDS["acme"], "shop_app", "completed", "confirmed"),
        ("globex", FIRST_IDS["globex"], "shop_app", "completed", "rejected"),
    ]
    refunded = "SELECT tenant_id, id FROM shop.orders WHERE refunded"
    assert [node.rows(refunded) for node in example.nodes] == [[("acme", 1)], []]
    decided = "SELECT decided_by, actor FROM fleet.approvals WHERE status = 'approved'"
    assert example.manager.rows(decided) == [("shop_manager", "maria")]
    assert '"changes": {"refunded": [false, true]}' in example.printed


def test_the_nodes_decide_who_may_do_what(example):
    run = start(example, "globex", "c-2")
    assert start(example, "globex", "c-2") == run
    assert example.app.value("SELECT status FROM fleet.wait(%s)", (run,)) == "waiting_for_approval"
    approval = example.app.value("SELECT id FROM fleet.approvals WHERE run_id = %s", (run,))

    assert example.manager.rows("TABLE fleet.runs") == []
    with refused("42501"):
        example.app.execute("SELECT fleet.approve(%s)", (approval,))
    with refused("22023", "args"):
        example.manager.execute("SELECT fleet.approve(%s, args => '[]')", (approval,))
    assert example.app.value("SELECT fleet.cancel(%s)", (run,))
    assert example.app.value("SELECT status FROM fleet.wait(%s)", (run,)) == "cancelled"


def test_what_no_node_has_is_refused(example):
    with refused("42704", "no node has tenant 'initech'"):
        start(example, "initech", "c-1")
    with refused("42704", "no node has id 7"):
        example.app.execute("SELECT fleet.cancel(7)")


@pytest.mark.parametrize(("relation", "column"), [("runs", "id"), ("actions", "run_id")])
def test_a_query_by_id_is_sent_to_one_node(example, relation, column):
    query = f"EXPLAIN VERBOSE SELECT * FROM fleet.{relation} WHERE {column} = {FIRST_IDS['globex']}"
    plan = "\n".join(example.app.column(query))
    assert "node2" in plan and "node1" not in plan
    assert f"FROM harness.{relation} WHERE (({column} = " in plan


def test_events_are_followed_node_by_node(example):
    followed = [
        event
        for node in (1, 2)
        for event in example.app.rows("SELECT * FROM fleet.events_after(%s, 0)", (node,))
    ]
    assert followed == example.app.rows("SELECT * FROM fleet.events ORDER BY id") != []
