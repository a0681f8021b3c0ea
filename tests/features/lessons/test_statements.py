"""What counts as worth remembering, and the much larger rest."""

import pytest

from backstory.features.gathering import is_chore
from backstory.features.lessons.commit_messages import lessons_in
from backstory.rules.statements import statements_in

DECISION = "We decided to use Postgres because we need row locks."


@pytest.mark.parametrize(
    ("role", "text", "kind", "kept"),
    [
        ("user", f"Hi there. {DECISION} Now write the migration.", "decision", DECISION),
        (
            "user",
            "OK, let’s go with Redis since it has streams.",
            "decision",
            "let's go with Redis since it has streams.",
        ),
        (
            "user",
            "We chose whole cents. Because floats drift.",
            "decision",
            "We chose whole cents. Because floats drift.",
        ),
        ("user", "Going with SQLite because it needs no server.", "decision", None),
        ("user", "We'll use Zod for validation.", "decision", None),
        ("user", "The decision is to keep one repository.", "decision", None),
        ("user", "Use pnpm instead of npm because of workspaces", "decision", None),
        ("user", "We'll keep amounts in cents because floats drift.", "decision", None),
        ("user", "Always run `make check` before a commit.", "pattern", None),
        ("user", "In this repo we name tests after behaviour.", "pattern", None),
        ("user", "TODO: add an index on orders.id", "task", "add an index on orders.id"),
        ("user", "We still need to migrate the invoices.", "task", "migrate the invoices."),
        ("user", "Turns out the API caps pages at 100 rows.", "discovery", None),
        (
            "assistant",
            "- **Decision:** `retry()` backs off twice",
            "decision",
            "Decision: `retry()` backs off twice",
        ),
        ("assistant", "I went with a queue, e.g. SQS, because calls burst.", "decision", None),
        ("assistant", "I'll use Decimal because floats lose cents.", "decision", None),
        ("assistant", "The root cause is a race between the two cache writers.", "discovery", None),
    ],
)
def test_a_statement_is_found(role, text, kind, kept):
    assert statements_in(role, text) == [(kind, kept or text)]


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize(
    "text",
    [
        "Have we decided to use Postgres?",
        "We haven't decided to use Postgres.",
        "If we decided to use Postgres, we would need a server.",
        "We chose option B because it is simpler.",
        "Let's use it because it is there already.",
        "I'll use grep to find the callers.",
        "Let's use a stub for now because the API is down.",
        "Never mind, we can look later.",
        "Never seen that error before today.",
        "Always fails on the second run.",
        "Root cause: probably a stale cache somewhere in the build.",
        "The root cause is the following, in three parts:",
        "Remember that amounts are whole cents.",
        f"```\n{DECISION}\n```",
        f"> {DECISION}",
        "    # TODO: handle the empty cart",
        f"<backstory>\n{DECISION}\n</backstory>",
        f"# Backstory brief\n\n## Decisions\n- {DECISION}\n\n{DECISION}",
        pytest.param("`" * 1999 + "\n" + "a ." * 600 + "\n" + "*" * 100_000, id="punctuation"),
    ],
)
def test_junk_is_not(role, text):
    assert statements_in(role, text) == []


@pytest.mark.parametrize(
    ("message", "kind", "kept"),
    [
        ("Use Decimal because floats lose cents", "decision", "Use Decimal because floats lose cents"),
        (
            "Switch to Postgres (#12)\r\n\r\n"
            "SQLite locks the whole file,\r\nso writers queue up.\r\n\r\nSigned-off-by: A",
            "decision",
            "Switch to Postgres. SQLite locks the whole file, so writers queue up.",
        ),
        (
            "fix: close the pool\n\nWorkers shared one socket. This caused random timeouts.",
            "discovery",
            "fix: close the pool. Workers shared one socket. This caused random timeouts.",
        ),
        (
            "Use Postgres instead of MySQL\n\nWe need JSONB.",
            "decision",
            "Use Postgres instead of MySQL. We need JSONB.",
        ),
        ("Pin numpy since 2.0 breaks pandas", "decision", "Pin numpy since 2.0 breaks pandas"),
        (f"Add the order store\n\n{DECISION}", "decision", DECISION),
        (
            'Revert "Cache the rates"\n\nThis reverts commit 1a2b3c4.\n\nStale rates overcharged customers.',
            "dead_end",
            'Revert "Cache the rates". Stale rates overcharged customers.',
        ),
        (
            "Checkout (#7)\n\n* Add the form\n\n* fix: lock the cart\n\n"
            "Two tabs shared one cart, so the later save\nsilently overwrote the first.\n\n* Fix lint",
            "discovery",
            "fix: lock the cart. Two tabs shared one cart, so the later save silently overwrote the first.",
        ),
        ("Add the order store\n\nTODO: paginate the order list", "task", "paginate the order list"),
    ],
)
def test_a_commit_gives_its_reason(message, kind, kept):
    assert lessons_in(message) == [(kind, kept)]


@pytest.mark.parametrize(
    "message",
    [
        "Add the VAT table",
        "Use tabs\n\nSee the ticket.",
        "Fix typo because the linter complained about it",
        "Address review feedback\n\nMoved it because you asked for that.",
        "Bump left-pad\n\nThe old one was yanked, causing installs to fail.",
        'Revert "Use cents because floats drift"\n\nThis reverts commit 1a2b3c4.',
        "Add the cart\n\n- Add a route so that the page loads\n- Update the tests because the name changed",
    ],
)
def test_a_commit_without_a_lasting_reason_teaches_nothing(message):
    assert lessons_in(message) == []


def test_a_long_reason_is_quoted_once_and_in_whole_sentences():
    cause = "The driver silently drops idle connections, so the first query after a pause failed."
    [(_, text)] = lessons_in("fix: ping before each query\n\n" + f"{cause} " * 9)
    assert text.endswith(cause)
    assert len(text) <= 450


@pytest.mark.parametrize(
    "message", ["", "Merge branch 'main'", "fixup! Use cents because floats drift", "WIP"]
)
def test_bookkeeping_is_nothing(message):
    assert lessons_in(message) == []


def test_chores_are_told_from_tasks():
    todos = [
        "Run the tests",
        "Task 9: Run lint",
        "Commit and push",
        "Task 12: Update CLAUDE.md documentation",
        "Run the migration",
        "Fix VAT",
        "添加索引",
    ]
    assert [todo for todo in todos if is_chore(todo)] == todos[:4]
