"""The eight sections, and what gives way under a budget."""

import re
import secrets

import pytest
from support.transcripts import FORMATS, Claude, OpenCode

from backstory.config import Settings
from backstory.features.summary import hand_back, model_prompt, summarise

HEADINGS = [
    "Primary Request and Intent",
    "Key Technical Concepts",
    "Files and Code Sections",
    "Errors and Fixes",
    "Problem Solving",
    "All User Messages",
    "Pending Tasks",
    "Current Work & Next Steps",
]
PASSING = "".join(f"tests/test_{number}.py ....\n" for number in range(300))
ERROR = "E       AssertionError: expected 3, got -1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


def sections_of(text):
    parts = re.split(r"(?m)^## (.+)\n", text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def a_day_of_work(host=Claude):
    return (
        host()
        .user("The *cart* total is wrong:\n```\ntotal(1, 2)\n```")
        .run("pytest -q", f"{PASSING}{ERROR}\n{PASSING}", 1)
        .edit("src/cart.py", "return a - b", "return a + b")
        .run("pytest -q 2>&1 | tail -3", "600 passed")
        .assistant("I chose `Decimal` over float because floats lose cents. Fixed the total.")
        .user("yes")
        .user("Now add VAT")
        .todos({"Fix the total": "completed", "Add the VAT table": "in_progress", "Round it": "pending"})
        .run("mypy", "src/vat.py:3: error: Name 'rate' is not defined", 1)
        .assistant("Adding the table:")
    )


@pytest.mark.parametrize("host", FORMATS)
def test_each_section_holds_what_the_work_needs(host, path):
    summary = summarise(Settings(), a_day_of_work(host).write(path))
    found = sections_of(summary.text)
    assert list(found) == HEADINGS
    intent, concepts, files, errors, solving, messages, tasks, current = found.values()
    assert "Latest request: Now add VAT" in intent
    assert "`Decimal`" in concepts
    assert "`src/cart.py`, 1 edit\n```diff\n-return a - b\n+return a + b\n```" in files
    assert "`pytest -q` failed; passed after edits to `cart.py`." in errors
    assert ERROR in errors
    assert "`mypy` failed; not seen to pass since." in errors
    assert "Decision: I chose `Decimal` over float because floats lose cents." in solving
    assert "````\nThe *cart* total is wrong:\n```\ntotal(1, 2)\n```\n````" in messages
    assert tasks.strip() == "- [ ] Add the VAT table (in progress)\n- [ ] Round it"
    assert "Next: Add the VAT table\n- Still being worked on: Now add VAT" in current
    assert summary.tokens_after < summary.tokens_before / 8


def test_a_budget_sheds_confirmations_then_tool_results_and_the_latest_work_last(path):
    conversation = Claude().user("Tidy up").user("go ahead")
    for number in range(12):
        conversation.user("ok").edit(
            f"m{number}.py", "", f"limit_{number} = compute_the_limit_from(settings, {number})"
        )
    conversation.rows += a_day_of_work().rows
    full = summarise(Settings(), conversation.write(path)).tokens_after
    marks = ["go ahead", "+limit_0", "`m0.py`", "[ ] Round it", "Now add VAT"]
    lost_at = {}
    for budget in [*range(full - 1, 0, -11), 1]:
        text = summarise(Settings(), path, budget).text
        assert "to fit: " in text or "## " not in text
        lost_at |= {mark: budget for mark in marks if mark not in text and mark not in lost_at}
    assert list(lost_at) == marks
    assert len(set(lost_at.values())) == len(marks)


def test_what_was_shed_is_counted(path):
    text = summarise(Settings(), a_day_of_work().write(path), 230).text
    assert list(sections_of(text)) == HEADINGS
    assert re.search(r"_Shed to fit: .*1 confirmation", text)
    assert "Name 'rate' is not defined" in text


@pytest.mark.parametrize("filler", ["Some more words. ", "缓存失效时先重试"])
@pytest.mark.parametrize("host", [Claude, OpenCode])
def test_a_hand_back_fills_its_bytes_with_the_latest_work_first(host, filler, path):
    conversation = host()
    for number in range(200):
        conversation.user(f"Request {number}: {filler * 20}").edit(f"m{number}.py", "a", "b")
    conversation.user(filler * 5000).compaction("Lossy").rows.extend(a_day_of_work(host).rows)
    text = hand_back(Settings(), conversation.write(path), 9000)
    assert 8000 < len(text.encode()) <= 9000
    assert all(part in text for part in ("Now add VAT", "[ ] Round it", "'rate' is not", "`src/cart.py`"))
    assert hand_back(Settings(), conversation.rows, 9000) == text


def test_a_failure_that_a_pipe_hid_is_still_an_error(path):
    conversation = Claude().run("go test | tail", "--- FAIL: TestVat").run("grep FAIL log | head", "FAIL old")
    errors = sections_of(summarise(Settings(), conversation.write(path)).text)["Errors and Fixes"]
    assert "--- FAIL: TestVat" in errors
    assert "FAIL old" not in errors


def test_a_large_edit_is_shown_by_its_definitions(path):
    content = "import os\n# A comment\n" + "".join(f"x{n} = {n}\n" for n in range(50)) + "def total(cart):\n"
    text = summarise(
        Settings(), Claude().tool("Write", {"file_path": "a.py", "content": content}).write(path)
    ).text
    assert "```diff\n+x0 = 0\n+x1 = 1\n+x2 = 2\n+def total(cart):\n```" in text


def test_a_continued_conversation_keeps_the_recap_that_it_began_with(path):
    conversation = Claude().compaction("We were moving invoices").user("Go on").compaction("A lossy recap")
    text = summarise(Settings(), conversation.write(path)).text
    assert "We were moving invoices" in text
    assert "A lossy recap" not in text


@pytest.mark.parametrize("write", [summarise, model_prompt])
def test_no_secret_and_no_private_content_comes_out(write, path):
    secret = secrets.token_hex(12)
    conversation = (
        Claude()
        .user(f"Use DB_PASSWORD={secret} and <private>my {secret}</private> and ticket ACME-7 \ud83d")
        .edit("C:\\shop\\.env", "", f"anything {secret}")
        .edit("db.py", "", f"url = 'postgres://app:{secret}@db/shop'")
        .run("cat .env; false", secret, 1)
        .run(f"deploy --token={secret}", f"error: Authorization: Bearer {secret}", 1)
        .todos({f"Rotate API_KEY={secret}": "pending"})
    )
    text = write(Settings({"privacy.patterns": [r"ACME-\d"]}), conversation.write(path)).text
    assert not re.search(f"{secret}|ACME-7", text)
    assert "C:\\shop\\.env" in text


def test_a_prompt_holds_the_conversation_or_its_summary_when_that_is_too_long(path):
    conversation = a_day_of_work()
    text = model_prompt(Settings(), conversation.write(path), 500).text
    assert all(part in text for part in (*HEADINGS, "user:\n```\nNow add VAT", ERROR, "under 500 tokens"))
    for _ in range(50):
        conversation.assistant("Thinking aloud. " * 20)
    shortened = model_prompt(Settings({"window.tokens": 1000}), conversation.write(path))
    assert "Now add VAT" in shortened.text
    assert shortened.tokens_after < 1000


def test_the_error_itself_outlasts_its_banner(path):
    output = (
        "FAIL cart.test.js\n"
        + "".join(f"FAIL case {n} of the cart\n" for n in range(8))
        + "TypeError: no price"
    )
    conversation = Claude().user("Fix the cart").run("npm test", output, exit_code=1)
    assert "TypeError: no price" in summarise(Settings(), conversation.write(path), 150).text
