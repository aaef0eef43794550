"""harness.report(run, 'html'), read with a parser."""

import json
import re
from html.parser import HTMLParser

import pytest

from run_support import call, define, define_agent, refused, start, wait
from saga_support import step
from stub_model import Call, Error, in_order

SHOP = """
CREATE TABLE orders (id int PRIMARY KEY, status text, refunded numeric);
INSERT INTO orders SELECT i, 'delivered', 0 FROM generate_series(1, 300) i;
CREATE FUNCTION find_order(id int) RETURNS orders STABLE
    RETURN (SELECT o FROM orders o WHERE id = $1);
CREATE FUNCTION refund(id int, amount numeric) RETURNS int LANGUAGE sql
    AS $$UPDATE orders SET status = 'refunded', refunded = $2 WHERE id = $1 RETURNING id$$;
CREATE FUNCTION take_back(id int) RETURNS void LANGUAGE sql
    AS $$UPDATE orders SET status = 'delivered', refunded = 0 WHERE id = $1$$;
CREATE FUNCTION fail(why text) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''%'', why; END';
SELECT harness.define_tool('find_order', 'find_order'), harness.define_tool('fail', 'fail'),
       harness.define_tool('take_back', 'take_back');
SELECT harness.define_tool('refund', 'refund', compensate => 'take_back');
"""
NO_PII = {"text": "No personal data", "no_pii": True}
NAMES_AMOUNT = {"text": "It names the amount", "jsonpath": '$ like_regex "30"'}
TAGS = """html head meta title style body main header footer section div h1 h2 p ul li dl dt dd
    a b i q span code details summary table tr th td del ins svg marker path rect text"""
ATTRIBUTES = """lang charset http-equiv name content id class dir href open colspan x y rx d width
    height transform markerwidth markerheight refx refy orient"""


class Element:
    def __init__(self, tag, attributes=()):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, selector):
        """By one tag, .class or #id."""
        return [element for element in self.walk() if selector in element.selectors()]

    def selectors(self):
        classes = self.attributes.get("class", "").split()
        return [self.tag, f"#{self.attributes.get('id')}", *(f".{name}" for name in classes)]

    def __getitem__(self, selector):
        return self.all(selector)[0]

    @property
    def raw_text(self):
        return "".join(c if isinstance(c, str) else c.raw_text + " " for c in self.children)

    @property
    def text(self):
        return " ".join(self.raw_text.split())

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def rows(self):
        """The timeline's rows directly below this element."""
        return [c for c in self.children if isinstance(c, Element) and c.tag == "details"]


class Parser(HTMLParser):
    """Refuses what is not nested properly, and whatever could load or run anything."""

    def __init__(self):
        super().__init__()
        self.open = [Element("")]

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split() and {name for name, _ in attrs} <= set(ATTRIBUTES.split())
        element = Element(tag, attrs)
        self.open[-1].children.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)

    def handle_comment(self, data):
        raise AssertionError(f"a comment: {data}")


def source(db, run):
    return db.value("SELECT harness.report(%s, 'html')", (run,))


def page(db, run):
    """The parsed page, after checking what must hold for every one."""
    parser = Parser()
    parser.feed(source(db, run))
    [root] = parser.open
    attributes = [element.attributes for element in root.walk()]
    ids = [f"#{each['id']}" for each in attributes if "id" in each]
    assert len(ids) == len(set(ids))
    assert {each["href"] for each in attributes if "href" in each} <= set(ids)
    assert root.all("meta")[1].attributes["content"].startswith("default-src 'none';")
    assert not re.search(r"@import|url\((?!#)", root["style"].text)
    for bar in root.all(".bar"):
        for left, width in map(extent, bar.all("rect")):
            assert 0 <= left <= left + width <= 100.01
    return root


def extent(rectangle):
    return [float(rectangle.attributes.get(key, "0").rstrip("%")) for key in ("x", "width")]


def titles(element):
    return [row["b"].text for row in element.rows()]


@pytest.fixture(autouse=True)
def shop(db):
    db.execute(SHOP)


def start_refund(db, stub):
    """Three steps: one is repaired, one needs approval, and the last fails its check for good."""
    replies = [
        Call("find_order", {"id": 42}),
        "It was delivered to ann@example.com.",
        "It was delivered.",
        Error(503, "Overloaded."),
        Call("refund", {"id": 42, "amount": 30}),
        "Refunded.",
        "We are sorry.",
        "We are very sorry.",
    ]
    stub.define_model(db, "agent", in_order(*replies), price={"input": 3, "output": 15})
    define_agent(db)
    plan = [
        {"id": "look", "step": "Look the order up", "done_criteria": [NO_PII]},
        {"id": "refund", "step": "Refund it"},
        {"id": "reply", "step": "Write to the customer"},
    ]
    contract = {"plan": plan, "success_criteria": [NAMES_AMOUNT], "budget": {"max_repairs": 1}}
    return wait(db, start(db, goal="Order 42 arrived broken. Refund it.", **contract))["id"]


def approve(db, run):
    db.execute("SELECT harness.approve(id, 'Saw the photo', actor => 'ops') FROM harness.approvals")
    return wait(db, run)["id"]


def test_a_run_that_waits_shows_the_diff_and_the_way_on(db, stub):
    outcome = page(db, start_refund(db, stub))["#outcome"]
    assert outcome["h2"].text == "Waiting for approval action"
    assert outcome.texts("tr") == [
        'update public.orders {"id":42}',
        'status "delivered" "refunded"',
        "refunded 0 30",
    ]
    assert f"harness.approve({db.value('SELECT id FROM harness.approvals')})" in outcome.text


def test_a_failed_run_says_why_at_the_top_and_shows_all_that_led_there(db, stub):
    shown = page(db, approve(db, start_refund(db, stub)))

    outcome = shown["#outcome"]
    assert outcome["h2"].text == "Failed at step reply checks_failed"
    assert outcome[".reason"].text == "Checks still failed when max_repairs was reached."
    assert outcome[".cards"].text.startswith("fail It names the amount")
    assert outcome[".counts"].texts("li") == ["1 change was undone", "2 checks sent work back"]
    assert shown["#answer"].text == "We are very sorry."

    timeline, model = shown["#timeline"], "Model agent"
    rows = {row["b"].text: titles(row) for row in timeline.rows() if row["b"].text != "Queued"}
    assert list(rows.items()) == [
        ("Plan set", []),
        ("Step look", [model, "find_order", model, "Check", "Repair", model, "Check"]),
        ("Step refund", [model, "Retry of agent", "Approval", "refund", model]),
        ("Step reply", [model, "Check", "Repair", model, "Check"]),
        ("Undoing begins", []),
        ("compensate: take_back", []),
    ]
    for (id,) in db.rows("SELECT id FROM harness.call"):
        assert timeline.all(f"#call-{id}")
    assert "Overloaded." in timeline.text

    assert shown["#plan"].texts(".caption") == [
        "passed, 1 repair",
        "compensated",
        "failed, 1 repair",
    ]
    assert len(shown["#plan"].all(".edge")) == 2
    assert shown["#changes"].texts(".badge") == ["compensated", "confirmed"]
    assert "On behalf of ops Comment Saw the photo" in shown["#approvals"].text
    spend = "SELECT count(*), sum(input_tokens), sum(output_tokens), trim_scale(sum(cost))"
    [totals] = db.rows(spend + " FROM harness.model_calls")
    assert shown["#spend"].texts("td") == [model, *map(str, totals)]
    assert len(shown.all(".message")) == db.value("SELECT count(*) FROM harness.messages")


def test_a_long_wait_is_drawn_shortened(db, stub):
    run = start_refund(db, stub)
    db.execute("""
        UPDATE harness.run SET created_at = created_at - '9 h'::interval,
                               started_at = started_at - '9 h'::interval;
        UPDATE harness.event SET created_at = created_at - '9 h'::interval;
        UPDATE harness.message SET created_at = created_at - '9 h'::interval;
        UPDATE harness.call SET created_at = created_at - '9 h'::interval,
            started_at = started_at - '9 h'::interval, finished_at = finished_at - '9 h'::interval
    """)
    [approval] = [row for row in page(db, run).all(".span") if row["b"].text == "Approval"]
    assert approval[".took"].text == "9 h 0 min"
    assert 5 < extent(approval["rect"])[1] < 50


def start_long_run(db):
    """300 steps, of which number 120 has a call that fails and number 200 is repaired."""
    turns = {i: [call("find_order", id=i), "Fine."] for i in range(1, 301)}
    turns[120].insert(0, call("fail", why="The archive is offline"))
    turns[200].insert(1, "Ask ann@example.com.")
    define_agent(db, replies=[reply for turn in turns.values() for reply in turn])
    plan = [{"step": f"Review order {i}", "done_criteria": [NO_PII]} for i in turns]
    budget = {"max_tool_calls": 400, "max_model_calls": 700, "max_tokens": 10**8}
    return wait(db, start(db, goal="Review all orders.", plan=plan, budget=budget))["id"]


def test_a_long_run_folds_all_but_its_trouble(db):
    shown = page(db, start_long_run(db))
    assert shown["#outcome"]["h2"].text == "Completed and verified"
    assert shown["#plan"].texts("title") == [
        "199 steps: 1 to 199",
        "200: Review order 200",
        "100 steps: 201 to 300",
    ]
    opened = [row["b"].text for row in shown.all(".group") if "open" in row.attributes]
    assert opened == ["Step 120", "Step 200"]
    assert len(shown["#timeline"].rows()) < 12
    assert len(shown.all(".span")) > db.value("SELECT count(*) FROM harness.call")


def test_the_graph_follows_the_order_of_the_steps(db):
    define_agent(db, replies=["Done."])
    plan = [step("a"), step("b", after="a"), step("c", after="a"), step("d", after="a b c")]
    shown = page(db, start(db, plan=plan, start_at="2999-01-01T00:00:00Z"))

    places = [re.findall(r"\d+", box.attributes["transform"]) for box in shown.all(".box")]
    a, b, c, d = [(int(x), int(y)) for x, y in places]
    assert a[1] < b[1] == c[1] < d[1] and b[0] < a[0] == d[0] < c[0]
    assert len(shown.all(".edge")) == 5
    assert titles(shown["#timeline"]) == ["Queued"]


def test_a_failed_model_call_is_named_as_the_cause(db, stub):
    stub.define_model(db, "agent", [Error(401, "Bad key.")])
    define_agent(db)
    outcome = page(db, wait(db, start(db))["id"])["#outcome"]
    assert outcome["h2"].text == "Failed auth"
    assert "Bad key." in outcome[".reason"].text
    assert outcome[".cards"].text.startswith("failed Model agent call ")


def test_a_childs_compensation_that_failed(db, clerk, office):
    office.trouble("unbook a", 422)
    run = wait(db, start(db, plan=[step("a", agent="helper"), step("b", "crash")]))["id"]
    action, child = db.rows("SELECT id, run_id FROM harness.actions WHERE tool = 'book'")[0]

    shown = page(db, run)
    assert shown["#outcome"]["h2"].text.endswith("compensation_failed")
    assert shown["#outcome"][".cards"].texts("b") == ["Model clerk", "compensate: unbook"]
    assert "It is stopping because: " in shown["#outcome"].text
    assert f"harness.resolve({action}, 'compensated' or 'stands')" in shown["#outcome"].text
    assert titles(shown["#timeline"])[-2:] == ["compensate: unbook", "Resolution"]
    assert shown["#changes"].texts(".tag") == [f"run {child}"]


def test_a_hooks_delivery_is_not_the_runs_work(db):
    define(db, "hook", "bell", events=["run.completed"], channel="bell")
    define_agent(db, replies=["Done."])
    run = wait(db, start(db))["id"]
    assert db.value("SELECT count(*) FROM harness.deliveries") == 1
    assert "bell" not in source(db, run) + db.value("SELECT harness.report(%s, 'json')", (run,))


def test_a_pause_is_a_wait(db):
    define_agent(db, replies=[call("find_order", id=1), "Done."])
    run = wait(db, start(db, budget={"max_model_calls": 1}, on_budget="pause"))["id"]
    assert f"harness.resume({run})" in page(db, run)["#outcome"].text

    db.execute("""SELECT harness.resume(%s, '{"max_model_calls": 2}')""", (run,))
    shown = page(db, wait(db, run)["id"])
    assert shown["#outcome"]["h2"].text == "Completed, but not verified"
    assert titles(shown["#timeline"])[-2:] == ["Budget exhausted", "Paused"]


def test_every_format_lists_what_was_inherited(db, clerk, office):
    first = wait(db, start(db, plan=[step("a"), step("b")]))["id"]
    clerk.plans.append({"undo": ["b"], "steps": [step("c", after="a")]})
    second = wait(db, start(db, goal="Not b, but c.", continues=first))["id"]
    assert office.books == ["+a", "+b", "-b", "+c"]

    report = json.loads(db.value("SELECT harness.report(%s, 'json')", (second,)))
    assert [
        (e["run_id"], e["step"], e["args"]["item"], e["status"]) for e in report["inherited"]
    ] == [
        (first, "a", "a", "confirmed"),
        (first, "b", "b", "compensated"),
    ]
    markdown = db.value("SELECT harness.report(%s)", (second,))
    assert re.search(rf"## Inherited changes\n\n- Run {first}: Call \d+ `book`", markdown)
    shown = page(db, second)
    assert shown["#inherited"].texts(".badge") == ["confirmed", "compensated"]
    assert "1 inherited change stands" in shown[".counts"].text


@pytest.mark.parametrize(
    "markup",
    [
        "</title></svg></style><script>EVIL()</script><img src=x onerror=EVIL()><!--",
        '" onfocus="EVIL()" \' &lt;EVIL&gt; %s%n%d \x1b[2J\u202e ]]>',
    ],
)
def test_text_from_outside_stays_text(db, markup):
    preview = json.dumps([{"table": markup, "op": markup, "changes": {markup: [markup, markup]}}])
    db.execute(f"CREATE FUNCTION preview() RETURNS jsonb STABLE RETURN $${preview}$$::jsonb")
    define(db, "tool", "odd", function="fail", risk="high", preview="preview")
    replies = [
        [call("fail", why=markup), call(markup), call("odd", why=markup)],
        call("write_note", text=markup, known_limit=True),
        call("save_artifact", name=markup, content="x", media_type=markup),
        markup,
    ]
    define_agent(db, markup, replies, tools=["fail", "odd", "write_note", "save_artifact"])
    criteria = [{"text": markup, "jsonpath": "$ ? (@ == 1)"}]
    ids = dict.fromkeys(("tenant_id", "user_id", "task_id", "thread_id"), markup)
    plan = [{"step": markup, "done_criteria": criteria}]
    run = start(db, markup, markup, plan=plan, input=ids, budget={"max_repairs": 0}, **ids)
    assert len(page(db, wait(db, run)["id"])["#outcome"].all("tr")) == 2
    db.execute("SELECT harness.reject(id, %s, %s) FROM harness.approvals", (markup, markup))

    shown = page(db, wait(db, run)["id"])
    assert shown["#answer"].raw_text == re.sub("[\x1b\u202e]", " ", markup)
    assert shown.text.count("EVIL") > 30
    assert not re.search("[\x1b\u202e]", shown.raw_text)


def test_large_values_are_cut(db):
    define_agent(db, replies=["é" * 100_000])
    run = wait(db, start(db, budget={"max_tokens": 10**7}))["id"]
    assert page(db, run)["#answer"].text.endswith("éé...")
    assert len(source(db, run)) < 50_000


def test_the_page_shows_only_what_its_reader_can_read(db, cluster):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.captured_settings = 'app.token'")
    define_agent(db, replies=["Done."], instructions="SECRET instructions")
    alice, bob = db.create_role("alice", "run"), db.create_role("bob", "run")
    alice.execute("SET app.token = 'SECRET token'")
    wait(alice, start(alice, goal="An earlier SECRET.", thread_id="t"))
    run = wait(alice, start(alice, thread_id="t"))["id"]

    assert "SECRET" in db.value("SELECT settings::text FROM harness.run WHERE id = %s", (run,))
    assert "SECRET" not in source(alice, run)
    for reader in (bob, db.create_role("boss", "approve", "run")):
        with refused("42704"):
            source(reader, run)
