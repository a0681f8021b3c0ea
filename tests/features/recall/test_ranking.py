import pytest
from support.repository import Repository

from backstory.errors import BackstoryError
from backstory.features import anchors, forgetting, notes
from backstory.features.recall import checks as recall_checks
from backstory.features.recall.search import Filters, hit_json, recall
from backstory.formats.times import iso
from backstory.model import DAY, Chapter, Note
from backstory.store import chapters, search_index
from backstory.store import notes as stored_notes

# Equally good matches for "retry". With nothing else to go by, the newer one leads.
OLDER, NEWER = "Retry each upload", "Retry each refund"


def on_code(memory, repo, path):
    repo.write(
        path, f"def handle_{path[0]}(order):\n    total = order.amount * RATE\n    return round(total)\n"
    )
    return anchors.capture(memory, path, 1, 3)


def test_the_newer_of_equals_leads(note, find):
    note(OLDER), note(NEWER)
    assert find("retry") == [NEWER, OLDER]


def test_the_leading_context_lifts_its_notes(note, find, work):
    note(OLDER, context="storage"), note(NEWER, context="billing")
    work.event("said", context="storage")
    assert find("retry") == [OLDER, NEWER]


def test_naming_a_context_lifts_its_notes(note, find):
    note(OLDER, context="storage"), note(NEWER, context="billing")
    assert find("retry in storage") == [OLDER, NEWER]


def test_an_open_file_lifts_its_notes(note, memory, repo):
    note(OLDER, anchor=on_code(memory, repo, "a.py")), note(NEWER, anchor=on_code(memory, repo, "b.py"))
    assert [hit.text for hit in recall(memory, "retry", open_files=["a.py"])] == [OLDER, NEWER]


def test_a_persons_note_beats_an_automatic_one(note, find):
    note(OLDER), note(NEWER, source="auto:commit")
    assert find("retry") == [OLDER, NEWER]


def test_a_stale_note_sinks_and_says_so(note, memory, repo):
    note(OLDER), note(NEWER, anchor=on_code(memory, repo, "b.py"))
    (repo.root / "b.py").unlink()
    first, second = map(hit_json, recall(memory, "retry"))
    assert (first["text"], second["anchor"]["state"]) == (OLDER, "gone")


def test_a_date_in_the_question_lifts_that_time(note, find, clock):
    written = note(OLDER)
    clock.advance(days=60)
    note(NEWER)
    assert find(f"retry on {iso(written.created)[:10]}") == [OLDER, NEWER]


def test_a_date_alone_lists_that_time(note, find, clock):
    note(OLDER)
    clock.advance(days=60)
    written = note(NEWER)
    clock.advance(days=1)
    assert find("what did we work on in the last 3 days?") == [NEWER]
    assert find(iso(written.created)[:10]) == [NEWER]


def test_a_date_that_was_written_down_is_found(note, find):
    note("The outage of 2019-03-02 was DNS"), note("Nobody is on call on Sunday")
    assert find("2019-03-02") == ["The outage of 2019-03-02 was DNS"]
    assert find("on Sunday")[0] == "Nobody is on call on Sunday"


@pytest.mark.parametrize(("others", "second"), [(0, OLDER), (150, NEWER)], ids=["by hand", "in bulk"])
def test_what_was_written_alongside_counts_unless_it_came_in_bulk(note, memory, find, others, second):
    with memory.store.transaction():
        note("Flaky storage needs a retry")
        for text in (OLDER, "Lunch is at noon", *(f"Filler {number}" for number in range(others))):
            notes.remember(memory, text)
    note(NEWER)
    assert find("retry storage upload refund flaky")[1] == second
    assert "Lunch is at noon" not in find("retry flaky")


def test_a_long_text_is_found_once_by_any_part(note, find):
    long = note(
        "\n".join(f"Step {number} of the runbook touches widget{number}x." for number in range(400))
    ).text
    assert find("widget3x") == find("widget399x") == find("runbook") == [long]


def test_a_chapter_is_found_by_the_part_that_matches(memory, find, clock):
    steps = tuple(f"Edited the file widget{number}x.py" for number in range(200))
    chapter = Chapter(
        "Widgets", clock(), clock(), steps, (OLDER,), contexts=("storage",), project=memory.project.id
    )
    chapters.put(memory.store, chapter)
    search_index.clear(memory.store), recall_checks.rebuild(memory)
    [hit] = map(hit_json, recall(memory, "retry", filters=Filters(context="storage")))
    assert (hit["type"], hit["title"], OLDER in hit["snippet"]) == ("chapter", "Widgets", True)
    assert find("retry", context="billing") == []


def test_messages_are_found_below_notes_and_never_as_their_echo(note, work, memory):
    work.say("Please retry the deploy"), work.say(f"remember that {OLDER}", role="assistant"), note(OLDER)
    found = [hit_json(hit) for hit in recall(memory, "retry")]
    assert [(hit["type"], hit.get("role")) for hit in found] == [("note", None), ("message", "user")]


def test_filters(note, find, memory, repo, clock):
    note(OLDER, kind="decision", anchor=on_code(memory, repo, "a.py"))
    clock.advance(days=10)
    note(NEWER, context="billing")
    between = iso(clock() - 5 * DAY)[:10]
    assert (
        find("retry", kind="Decision")
        == find("retry", file="a.py")
        == find("retry", until=between)
        == [OLDER]
    )
    assert find("retry", context="Billing") == find("retry", since="3 days ago") == [NEWER]
    assert find("retry", kind="chapter") == []


@pytest.mark.parametrize(("bad", "cause"), [({"since": "soon"}, "not a date"), ({"kind": "idea"}, "no kind")])
def test_a_bad_filter_is_named(find, bad, cause):
    with pytest.raises(BackstoryError, match=cause):
        find("retry", **bad)


def test_pages_follow_on(note, memory):
    with memory.store.transaction():
        for number in range(25):
            note(f"Retry job {number}")
    pages = [hit.id for offset in (0, 10, 20) for hit in recall(memory, "retry", offset=offset)]
    assert pages == [hit.id for hit in recall(memory, "retry", limit=10**30)]
    assert len(pages) == 25


def test_other_projects_stay_out_unless_asked_for(app, memory, note, find, tmp_path):
    bank = app.open(Repository.create(tmp_path / "bank").root)
    notes.remember(bank, OLDER), notes.remember(bank, NEWER, is_global=True)
    assert find("retry") == [NEWER]
    everywhere = map(hit_json, recall(memory, "retry", filters=Filters(all_projects=True)))
    assert {hit["text"]: hit.get("project") for hit in everywhere} == {OLDER: "bank", NEWER: None}


def test_team_notes_stay_in_their_checkout_and_from_an_agent_until_trusted(memory, find):
    for text, checkout in ((OLDER, memory.checkout.id), (NEWER, memory.checkout.id + 1)):
        stored_notes.add(
            memory.store, Note(text, project=memory.project.id, checkout=checkout, source="team")
        )
    agent = memory._replace(for_agent=True)
    assert find("retry") == find("retry", all_projects=True) == [OLDER]
    assert recall(agent, "retry") == recall(agent, "retry", filters=Filters(all_projects=True)) == []
    memory.put_project_state("trusted", True)
    assert [hit.text for hit in recall(agent, "retry")] == [OLDER]


def test_only_the_current_fact_is_found(note, find):
    note("Queue is Postgres", supersedes=note("Queue is Redis").id)
    assert (find("queue"), find("redis")) == (["Queue is Postgres"], [])


def test_a_forgotten_note_leaves_no_term_in_the_file(note, memory, find):
    note(OLDER)
    secret = note("The codename is Zqxjkvw")
    notes.edit(memory, secret.id, "The codename is Wvkjxqz"), note(NEWER)
    assert b"vkjxq" in memory.store.path.read_bytes()
    forgetting.forget(memory, secret.id)
    assert not any(term in memory.store.path.read_bytes() for term in (b"qxjkv", b"vkjxq"))
    assert find("retry") == [NEWER, OLDER]


def test_doctor_notices_a_gap_in_the_index_and_a_rebuild_fills_it(note, work, memory, find):
    note(OLDER), work.say(NEWER)
    search_index.clear(memory.store)
    assert recall_checks.checks(memory)[0].state == "broken"
    recall_checks.rebuild(memory)
    assert (recall_checks.checks(memory)[0].state, find("retry")) == ("ok", [OLDER, NEWER])
