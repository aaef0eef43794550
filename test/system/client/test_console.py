"""Each job of the console, done in Chromium as a person would do it."""

import os
import re
import shutil
import signal
import subprocess
from decimal import Decimal

import pytest
from playwright.sync_api import expect, sync_playwright

from books_service import Lose, Reply
from cluster import ROOT, wait_until
from console_support import PASSWORD, give_password
from run_support import by_workers, call, define, define_agent, define_tool, pending, start, wait
from sample_files import pdf, png
from stub_model import Error, Hold, Stall, in_order

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=60_000)


# While Playwright runs, no other test could start an event loop. So it stays only for this file.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, 'chromium is not on the PATH: run "scripts/setup browser"'
    with sync_playwright() as playwright:
        # Without a graphics card, Chromium would spend its time emulating one.
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """visit(url, role, path) logs in. A fault in a script, or a breach of the policy, fails."""
    contexts, faults = [], []

    def log_in(url, role, path="/", password=PASSWORD, **options):
        contexts.append(browser.new_context(base_url=url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(path)
        field(page, "Role").fill(role)
        field(page, "Password").fill(password)
        page.keyboard.press("Enter")
        expect(button(page, "Log out")).to_be_visible()
        page.wait_for_load_state()
        return page

    yield log_in
    for context in contexts:
        context.close()
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name)


def once_ready(element):
    """Playwright, unlike a person, can type into a page that is not drawn yet. The page's own
    focus and scripts would then come too late. A trial click waits until it is drawn."""
    element.click(trial=True)
    element.page.wait_for_load_state()
    return element


def field(page, label):
    return once_ready(page.get_by_label(label))


def define_shop(db, **options):
    db.execute("""CREATE TABLE account (id int PRIMARY KEY, balance numeric, note text);
                  INSERT INTO account SELECT n, 100, 'new' FROM generate_series(1, 5) n;
                  GRANT ALL ON account TO PUBLIC""")
    body = "UPDATE account a SET balance = balance + amount, note = why WHERE a.id = who; RETURN 1;"
    define_tool(db, "credit(who int, amount numeric, why text)", body, **options)


def balance(db, who):
    return db.value("SELECT balance FROM account WHERE id = %s", (who,))


def test_an_approver_approves_edits_and_rejects(db, serve, visit):
    app = db.create_role("app", "run")
    db.create_role("ann", "approve")
    give_password(db, "ann")
    define_shop(db, risk="high")
    why = f"\nTwo\r\nlines {MARKUP}\u202e"
    runs = {}
    for who in range(1, 5):
        define_agent(db, f"a{who}", [call("credit", who=who, amount=10, why=why), "Done."])
        runs[who] = start(app, f"a{who}", f"Credit me. {MARKUP}", thread_id=f"t{who}")
        pending(db, runs[who])
    first = pending(db, runs[1])["id"]
    server = serve(db)

    # A link from elsewhere leads through the login.
    page = visit(server.url, "ann", f"/inbox/{first}")
    expect(page.locator("#count")).to_contain_text("4")
    expect(link(page, "Runs")).to_have_count(0)
    expect(page.locator("#diff del").first).to_have_text("new")
    expect(page.locator("#diff")).to_contain_text(
        re.compile(r"balance\s+was 100\s+→\s+becomes 110")
    )
    expect(page.locator("#diff")).to_contain_text(MARKUP + r"\u{202e}")
    expect(page.locator("#conversation .message")).to_have_text([f"User: Credit me. {MARKUP}"])

    field(page, "Comment").fill("Saw the photo.")
    button(page, "Approve").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Approved by ann")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert wait(app, runs[1])["status"] == "completed"
    assert db.rows("SELECT balance, note FROM account WHERE id = 1") == [(110, why)]
    decided = "SELECT comment, edited_args FROM harness.approvals WHERE id = %s"
    assert db.rows(decided, (first,)) == [("Saw the photo.", None)]
    again = server.log_in("ann").post(f"/inbox/{first}", data={"decision": "reject"})
    assert again.status_code == 409 and "is already approved" in again.text

    link(page, "Next request").click()
    page.get_by_text("Edit the arguments").click()
    field(page, "amount").fill("ten")
    button(page, "Approve with edits").click()
    expect(page.get_by_role("alert")).to_contain_text("“amount” must be JSON")
    expect(button(page, "Approve with edits")).to_be_visible()
    field(page, "amount").fill("0.10000000000000000001")
    button(page, "Approve with edits").click()
    expect(page.get_by_role("status")).to_contain_text("Approved with edits")
    assert wait(app, runs[2])["status"] == "completed"
    assert balance(db, 2) == Decimal("100.10000000000000000001")
    assert db.value("SELECT note FROM account WHERE id = 2") == why

    # The row changes after the page was drawn.
    link(page, "Next request").click()
    expect(page.locator("#diff")).to_contain_text("id 3")
    db.execute("UPDATE account SET balance = 70 WHERE id = 3")
    button(page, "Approve").click()
    expect(page.locator("#changed")).to_contain_text("went stale")
    change = re.compile(r"account \(id 3\): balance\s+100 → 110\s+70 → 80")
    expect(page.locator("#changed tbody tr")).to_have_text([change])
    assert balance(db, 3) == 70
    link(page, "Review the new request").click()
    expect(page.locator("#changed")).to_contain_text("has changed since it was last asked")
    button(page, "Approve").click()
    wait_until(lambda: balance(db, 3) == 80)

    # The user writes while the page is open. The rest is done by keyboard.
    link(page, "Next request").click()
    expect(page.locator("#diff")).to_contain_text("id 4")
    define_agent(db, "listener", ["Noted.", "Noted."])
    start(app, "listener", "Wait, not yet.", thread_id="t4")
    expect(page.locator("#changed")).to_contain_text(re.compile(r"wrote\s+–\s+Wait, not yet."))
    expect(button(page, "Approve")).to_have_count(0)
    once_ready(page.locator("#changed"))
    page.keyboard.press("j")
    expect(page.locator("[data-row]").first).to_be_focused()
    page.keyboard.press("Enter")
    field(page, "Comment").press_sequentially("No.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Rejected by ann")
    wait(app, runs[4])
    assert balance(db, 4) == 100

    link(page, "Inbox").first.click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    button(page, "Log out").click()
    expect(page).to_have_url(re.compile("/login"))


def test_values_read_as_they_were_written_and_a_login_leads_back(db, serve, visit):
    app = db.create_role("app", "run")
    db.create_role("ann", "approve")
    give_password(db, "ann")
    db.execute("""CREATE TABLE wallet (id int PRIMARY KEY, coins numeric, owners jsonb);
                  INSERT INTO wallet VALUES (1, 0.00000000, '[]'), (2, 1e5000, '[]');
                  GRANT ALL ON wallet TO PUBLIC""")
    body = "UPDATE wallet SET coins = amount, owners = names; RETURN 1;"
    define_tool(db, "fill(amount numeric, names jsonb)", body, risk="high")
    names = ["Zoë", "東京\u200f"]
    define_agent(db, replies=[call("fill", amount=0.00000012, names=names), "Done."])
    run = start(app)
    assert wait(app, run)["status"] == "waiting_for_approval"
    place = f"/inbox/{db.value('SELECT id FROM harness.approvals')}"
    page = visit(serve(db).url, "ann", place)

    shown = r'["Zoë", "東京\u{200f}"]'
    expect(page.locator("#diff del")).to_have_text(["0.00000000", "[]", "1" + "0" * 5000, "[]"])
    expect(page.locator("#diff ins")).to_have_text(["0.00000012", shown] * 2)
    sign = "value => getComputedStyle(value, '::before').content"
    assert page.locator("#diff del").first.evaluate(sign) == "none"

    # The login ends while the page is open: first before a poll, and then before the decision.
    def log_in_again():
        field(page, "Role").fill("ann")
        field(page, "Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page).to_have_url(place)

    def end_login():
        page.wait_for_load_state()
        page.locator("[data-poll]").evaluate_all("polls => polls.forEach((poll) => poll.remove())")
        page.context.clear_cookies()

    end_login()
    page.evaluate("void htmx.ajax('GET', '/inbox/count', {swap: 'none'})")
    log_in_again()
    end_login()
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    log_in_again()
    button(page, "Approve").click()
    expect(page.get_by_role("status")).to_contain_text("Approved")
    wait_until(lambda: db.column("SELECT owners FROM wallet") == [names] * 2)
    assert db.value("SELECT edited_args FROM harness.approvals") is None


def test_an_approver_answers_accepts_and_resolves_on_a_phone(db, books, serve, visit):
    app = db.create_role("app", "run")
    db.create_role("ann", "approve")
    give_password(db, "ann")
    books.define_server(db, "hotel")
    books.route("POST", "/rooms", lambda request: {"room": 7})
    books.route("POST", "/cancel", lambda request: Reply(status=400))
    http = {
        "server": "hotel",
        "method": "POST",
        "risk": "low",
        "input_schema": '{"type": "object"}',
    }
    define(db, "tool", "release", path="/cancel", **http)
    define(db, "tool", "book", path="/rooms", compensate="release", **http)
    define_agent(
        db, "asker", [call("ask_human", question="Which room?"), "Ok."], tools=["ask_human"]
    )
    define_agent(db, "booker", [call("book")])  # its script then runs out, so it fails
    define_agent(db, "talker", ["Hello."])
    page = visit(serve(db).url, "ann", viewport=PHONE, color_scheme="dark")

    def open_next(text):
        page.goto("/inbox")
        link(page, text).click()
        expect(page.locator(".decision")).to_be_visible()
        page.wait_for_load_state()  # an element counts as visible before all styles have come
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    # The empty inbox notices it by itself.
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    run = start(app, "asker")
    link(page, "Which room?").click()
    button(page, "Answer").click()
    expect(page.get_by_role("alert")).to_have_text("Write an answer.")
    field(page, "Your answer").fill("The blue one.")
    button(page, "Answer").click()
    expect(page.get_by_role("status")).to_contain_text("Answered by ann")
    wait(app, run)
    assert db.value("SELECT result FROM harness.actions") == "The blue one."

    criteria = [{"text": "It is polite", "human": True}]
    plan = [{"id": "greet", "step": "Greet the guest"}]
    run = by_workers(app, "talker", plan=plan, approve_plan=True, success_criteria=criteria)["id"]
    for title, shown in [("Accept the plan", "Greet the guest"), ("It is polite", "Hello.")]:
        open_next(title)
        expect(page.get_by_role("article")).to_contain_text(shown)
        button(page, "Approve").click()
        expect(page.get_by_role("status")).to_contain_text("Approved by ann")
        ending = wait(app, run)["status"]
    assert ending == "completed"

    books.next("POST", "/rooms", Lose())
    run = by_workers(app, "booker")["id"]
    open_next("Unknown outcome")
    key = db.value("SELECT idempotency_key FROM harness.actions WHERE tool = 'book'")
    expect(page.get_by_role("article")).to_contain_text(key)
    field(page, "result as JSON").fill('{"room": 7}')
    button(page, "It happened").click()
    expect(page.get_by_role("status")).to_contain_text("Resolved as confirmed by ann")
    assert wait(app, run)["reason_code"] == "compensation_failed"
    assert db.value("SELECT result FROM harness.actions WHERE tool = 'book'") == {"room": 7}
    open_next("Failed undo")
    button(page, "Let it stand").click()
    expect(page.get_by_role("status")).to_contain_text("Resolved as stands")
    assert wait(app, run)["status"] == "failed"


def test_runs_are_found_watched_and_steered(db, stub, serve, visit):
    ann = db.create_role("ann", "run", "approve")
    define_shop(db, reversible=True)
    define_agent(db, "quick", ["Done."])
    define_agent(db, "payer", [call("credit", who=1, amount=5, why=MARKUP), "Paid."])
    stall, hold = Stall(f"Your parcel {MARKUP} is late.", after="parcel"), Hold()
    stub.define_model(db, "live", in_order(stall, hold, Error(401), "Mended."))
    define_agent(db, "live")
    ann.execute("SELECT harness.drive(harness.start('quick', 'An old teapot'))")
    ann.execute("SELECT harness.drive(harness.start('quick', 'Mug')) FROM generate_series(1, 55)")
    paid = by_workers(ann, "payer", f"Pay {MARKUP}")["id"]
    give_password(db, "ann")
    page = visit(serve(db).url, "ann", "/runs")
    rows, status = page.locator("[data-row]"), page.locator("#status")
    report = page.frame_locator("#report")

    expect(rows).to_have_count(50)
    link(page, "Older").click()
    expect(rows).to_have_text(["Mug"] * 6 + ["An old teapot"])
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("TEAPOT")
    expect(rows).to_have_text(["An old teapot"])
    field(page, "Search").fill(f"Run {paid}")
    expect(rows).to_have_text([f"Pay {MARKUP}"])
    field(page, "Status").select_option("Failed")
    expect(page.get_by_text("No run matches")).to_be_visible()
    link(page, "Show all runs").click()
    expect(rows).to_have_count(50)
    field(page, "Agent").fill("payer")
    expect(rows).to_have_text([f"Pay {MARKUP}"])

    rows.click()
    expect(report.locator("#task .text").first).to_have_text(f"Pay {MARKUP}")
    expect(report.locator("#outcome")).to_have_css("border-left-width", "5px")
    expect(report.locator("footer")).to_be_visible()
    wait_until(lambda: report.locator("html").evaluate("html => html.scrollHeight <= innerHeight"))
    button(page, "Undo").click()
    link(page, "Review").click()
    expect(page.locator("#diff")).to_contain_text(re.compile(r"was 105\s+→\s+becomes 100"))
    button(page, "Approve").click()
    wait_until(lambda: balance(db, 1) == 100)
    page.goto(f"/runs/{paid}")
    expect(report.locator("#outcome")).to_contain_text("1 change was undone")
    expect(button(page, "Undo")).to_have_count(0)

    page.goto(f"/runs/{start(ann, 'live')}")
    expect(page.locator(".live")).to_have_text("Your parcel")
    stall.release()
    expect(status).to_have_text("Completed")
    expect(report.locator("#answer")).to_have_text(stall.answer)

    page.goto(f"/runs/{start(ann, 'live')}")
    wait_until(lambda: hold in stub.held)
    button(page, "Pause").click()
    expect(status).to_have_text("Paused")
    button(page, "Resume").click()
    expect(status).to_have_text("Running")
    button(page, "Cancel").click()
    button(page, "Cancel and undo").click()
    expect(status).to_have_text("Cancelled")

    page.goto(f"/runs/{start(ann, 'live')}")
    button(page, "Retry").click()
    expect(report.locator("#answer")).to_have_text("Mended.")

    spent = by_workers(ann, "payer", budget={"max_model_calls": 1}, on_failure="keep")
    page.goto(f"/runs/{spent['id']}")
    button(page, "Retry").click()
    page.get_by_role("combobox", name="Limit").select_option("max_model_calls")
    field(page, "New value").fill("1e1")
    button(page, "Go on").click()
    expect(status).to_have_text("Completed")


def test_a_chat_takes_files_and_streams_its_answers(db, stub, serve, visit, tmp_path):
    db.create_role("ann", "run")
    give_password(db, "ann")
    stall = Stall(f"A cracked teapot. {MARKUP}", after="cracked")
    model = stub.define_model(db, "desk", [stall, "You are welcome."])
    define_agent(db, "desk")
    server = serve(db)
    page = visit(server.url, "ann", "/chat")

    def attach(*files):
        page.get_by_label("Attach images").set_input_files(
            [{"name": name, "mimeType": "text/html", "buffer": content} for name, content in files]
        )

    field(page, "Agent").fill("desk")
    field(page, "Message").fill("What is this?")
    attach(("page.html", MARKUP.encode()))
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("Attach the files again.")
    expect(page.get_by_label("Message")).to_have_value("What is this?")

    film = tmp_path / "film.png"
    film.touch()
    os.truncate(film, 70_000_000)
    page.wait_for_load_state()
    page.get_by_label("Attach images").set_input_files(film)
    too_large = "These files are too large for one message."
    expect(page.get_by_label("Attach images")).to_have_js_property("validationMessage", too_large)

    attach(("photo.html", png(40, 30)), ("bill é.pdf", pdf()))
    button(page, "Send").click()
    expect(page.locator(".live")).to_have_text("A cracked")
    expect(page.get_by_alt_text("photo.html")).to_have_js_property("naturalWidth", 40)
    with page.expect_download() as download:
        link(page, "bill é.pdf").click()
    assert download.value.suggested_filename == "bill é.pdf"
    stall.release()
    expect(page.locator(".live")).to_have_count(0)
    field(page, "Message").fill("Thanks.")
    page.keyboard.press("Enter")
    expect(page.locator(".message .text")).to_have_text(
        ["What is this?", stall.answer, "Thanks.", "You are welcome."]
    )
    assert len(model.requests[-1].messages) == 3

    client = server.log_in("ann")
    photo = client.get(page.get_by_alt_text("photo.html").get_attribute("src"))
    assert photo.headers["content-type"] == "image/png"
    assert "sandbox" in photo.headers["content-security-policy"]
    form = {"agent": "desk", "message": "Once.", "nonce": "n"}
    assert len({client.post("/chat", data=form).headers["location"] for _ in range(2)}) == 1

    phone = visit(server.url, "ann", "/chat?new=1", viewport=PHONE, has_touch=True, is_mobile=True)
    phone.wait_for_load_state()
    phone.get_by_label("Message").press_sequentially("Two\nlines")
    expect(phone.get_by_label("Message")).to_have_value("Two\nlines")


@pytest.fixture
def demo(tmp_path):
    """What "make console" runs; yields the address and the password that it prints."""
    log = tmp_path / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [ROOT / "examples/demo/console", "--port", "0"],
            env={"HARNESS_FLAVOR": "test", **os.environ},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def printed():
        assert process.poll() is None, log.read_text()
        return re.search(r"password (\w+)\nServing (\S+) on", log.read_text())

    try:
        password, url = wait_until(printed, timeout=240).groups()
        yield url, password
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def test_the_demo_fills_budgets_evaluations_and_health(demo, visit):
    url, password = demo
    page = visit(url, "manager", password=password)
    expect(page.locator("[data-row]")).to_have_count(4)

    link(page, "Budgets").click()
    expect(page.locator("#budget-daily_refunds")).to_contain_text("500")
    expect(page.locator("#budget-monthly_models .meters li")).to_have_count(4)
    page.get_by_role("navigation", name="Measure").get_by_text("Runs").click()
    link(page, "90 days").click()
    expect(page.get_by_role("img", name="Runs by day").locator("g")).to_have_count(90)
    page.get_by_text("Show as a table").click()
    assert sum(map(int, page.locator(".figures td:last-child").all_inner_texts())) == 157

    link(page, "Evaluations").click()
    page.get_by_label("Compare Shorter prompt").check()
    page.get_by_label("Compare Less for scratches").check()
    button(page, "Compare the ticked").click()
    expect(page.get_by_role("row", name="Same writes")).to_have_text(re.compile("5 of 5.*3 of 5"))
    link(page, "Those that differ").click()
    expect(page.locator(".case")).to_have_count(2)
    expect(page.locator(".case del").first).to_contain_text('"amount": 10.75')
    expect(page.locator(".case ins").first).to_contain_text('"amount": 5.38')
    comparison = page.url

    link(page, "Health").click()
    expect(page.locator(".finding", has_text="Durability")).to_contain_text("Turn fsync on")

    page.set_viewport_size(PHONE)
    for path in ["/runs", "/runs/152", "/chat/152", "/budgets", "/evaluations", comparison]:
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
