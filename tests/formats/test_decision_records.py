import pytest

from backstory.formats.decision_records import number_of, parse_record
from backstory.formats.times import day

BODY = (
    "\n## Context\n\nJobs get lost.\n\n## Decision\n\nUse a queue.\n\n## Consequences\n\nOne more service.\n"
)
MADR = """---
# These are optional.
status: "{status}"
date: 2021-03-04
---
# Use a queue

## Context and Problem Statement

Jobs get lost.

## Decision Outcome

Chosen option: "Queue", because it retries.

### Consequences

* Bad, because it is one more service
"""


def test_adr_tools():
    record = parse_record(
        "doc/adr/0003-queue.md", f"# 3. Use a queue\n\nDate: 2021-03-04\n\n## Status\n\nAccepted\n{BODY}"
    )
    assert (record.title, record.number, record.status) == ("Use a queue", 3, "accepted")
    assert (day(record.date), record.decision, record.context) == (
        "2021-03-04",
        "Use a queue.",
        "Jobs get lost.",
    )


def test_madr():
    record = parse_record("anywhere/queue.md", MADR.format(status="superseded by ADR-0012"))
    assert (record.status, record.superseded_by, day(record.date)) == ("superseded", "ADR-0012", "2021-03-04")
    assert record.decision == 'Chosen option: "Queue", because it retries.'
    assert record.consequences == "* Bad, because it is one more service"


@pytest.mark.parametrize(
    ("head", "status", "successor"),
    [
        ("## Status\n\nRejected", "rejected", ""),
        ("## Status\n\nNot accepted", "rejected", ""),
        ("## Status\n\nAccepted\n\nSuperceded by [7. Cron](0007-cron.md)", "superseded", "0007-cron.md"),
        ("## Status\n\nAccepted\n\nSupersedes [1. Rejected mail](0001-mail.md)", "accepted", ""),
        ("## Status\n\nAccepted\n\nAmended by [7. Cron](0007-cron.md)", "accepted", ""),
        ("## Status\n\n~~Accepted~~ Deprecated", "deprecated", ""),
        ("## Status\n\n2020-01-01 Proposed\n\n2020-02-01 Accepted", "accepted", ""),
        ("## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded", "accepted", ""),
        ("## Status: Proposed", "proposed", ""),
        ("* Status: rejected\n* Deciders: the team", "rejected", ""),
        ("**Status:** ✅ Accepted (the cron proposal was rejected)", "accepted", ""),
        ("**Status**: Accepted, partially superseded by ADR-7", "accepted", ""),
        ("**Date:** 2020-01-01 **Status:** Proposed → Rejected", "rejected", ""),
        ("| Field | Value |\n|---|---|\n| Status | Superseded by ADR-7 |", "superseded", "ADR-7"),
        ("| Status | Date | By |\n|---|---|---|\n| Rejected | 2020-01-01 | us |", "rejected", ""),
        ("> **Superseded by [ADR-7](0007-cron.md)**\n\nStatus: Accepted", "superseded", "0007-cron.md"),
        ("Status: Accepted\nSuperseded by: none", "accepted", ""),
        ("", "unstated", ""),
    ],
)
def test_status(head, status, successor):
    record = parse_record("adr/0003-queue.md", f"# ADR-003: Use a queue\n\n{head}\n{BODY}")
    assert (record.status, record.superseded_by) == (status, successor)
    assert record.is_in_force == (status in ("accepted", "unstated"))


def test_what_is_replaced_only_in_part_is_not_superseded():
    def replaced(words):
        return parse_record("adr/0009-a.md", f"# A\n\n## Status\n\nAccepted\n\n{words}\n{BODY}").supersedes

    assert list(map(number_of, replaced("Supersedes ADR-001 and [2. B](0002-b.md)"))) == [1, 2]
    assert replaced("Supersedes the retry rule of ADR-001") == ()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/template.md", MADR),
        ("docs/adr/0000-adr-template.md", MADR),
        ("docs/adr/README.md", MADR),
        ("CLAUDE.md", "# Shop\n\n## Status\n\nIn beta\n\n## Commands\n\nmake"),
        (
            "decisions.md",
            f"# Log\n\n# ADR-1 A\n\n## Status\n\nAccepted{BODY}\n# ADR-2 B\n\n## Status\n\nRejected{BODY}",
        ),
    ],
)
def test_other_documents_are_no_record(path, text):
    assert parse_record(path, text) is None
