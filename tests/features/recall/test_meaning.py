import shutil
import sys

import pytest
from support import shop_notes
from support.terminal import Terminal

from backstory.config import Settings
from backstory.errors import BackstoryError
from backstory.features import forgetting, notes
from backstory.features.recall import by_meaning
from backstory.features.recall import checks as recall_checks
from backstory.features.recall.search import recall
from backstory.store import search_index
from backstory.store.database import Store
from backstory.store.search_index import Entry
from backstory.workspace.model_files import fetch_model

PHOTOS = "Product photos are resized to 800 pixels on upload"


@pytest.fixture
def memory(memory):
    return memory._replace(settings=Settings())


@pytest.fixture(scope="module")
def model_files():
    return fetch_model(Settings().recall.model, show_progress=False)


def with_model(memory, folder):
    return memory._replace(settings=Settings({"recall.model": str(folder)}))


def texts(memory, query):
    return [hit.text for hit in recall(memory, query)]


def vectors(memory):
    return [row["vector"] for row in memory.store.rows("SELECT vector FROM passage_vectors")]


@pytest.mark.model
@pytest.mark.usefixtures("model_files")
class TestWithTheModel:
    def test_other_words_find_the_note_and_unrelated_ones_nothing(self, note, find):
        for text in (*shop_notes.NOTES, "缓存失效时先重试三次", "Кэш хранится в памяти"):
            note(text)
        missed = [
            asked for text, asked in shop_notes.ASKED_IN_OTHER_WORDS.items() if find(asked)[:1] != [text]
        ]
        assert len(missed) <= 2, missed
        assert [question for question in shop_notes.UNRELATED if find(question)] == []
        assert find("重试") == ["缓存失效时先重试三次"]

    def test_a_note_from_another_process_is_found_at_once(self, note, find, cli):
        note("Deploys are frozen on Friday")
        assert find("image dimensions") == []
        cli("remember", PHOTOS)
        assert find("image dimensions") == [PHOTOS]

    def test_a_locked_store_still_answers(self, note, find, memory):
        note(PHOTOS)
        other = Store(memory.store.path)
        with other.transaction():
            assert find("image dimensions") == [PHOTOS]
        other.close()

    def test_forgetting_erases_the_vector(self, note, find, memory):
        written = note(PHOTOS)
        by_meaning.keep_current(memory)
        [vector] = vectors(memory)
        forgetting.forget(memory, written.id)
        assert vector not in memory.store.path.read_bytes()
        assert find("image dimensions") == []

    def test_a_long_queue_is_left_to_the_background(self, memory, find):
        with memory.store.transaction():
            for text in (*(f"Ticket {number}" for number in range(70)), PHOTOS):
                notes.remember(memory, text)
        assert (find("photos"), find("image dimensions"), vectors(memory)) == ([PHOTOS], [], [])
        by_meaning.keep_current(memory)
        assert find("image dimensions") == [PHOTOS]

    def test_notes_are_read_first_and_then_the_newest_history_that_says_something(self, memory, note, clock):
        said = "The storage gateway drops the first connection after it has been idle for a minute or so"
        entries = [
            ("old", said, 1, False),
            ("new", said, 2, False),
            ("bare", "Fix", 3, False),
            ("bump", said, 4, True),
            ("today", "Fix", clock(), False),
        ]
        search_index.put_many(
            memory.store,
            (
                Entry("message", ref, memory.project.id, [text], at, minor=minor)
                for ref, text, at, minor in entries
            ),
        )
        written = note(PHOTOS)
        assert by_meaning.waiting(memory) == 5
        by_meaning.keep_current(memory)
        order = memory.store.rows(
            "SELECT ref FROM passage_vectors v JOIN passages p ON p.id = passage ORDER BY v.id"
        )
        assert ([ref for (ref,) in order], by_meaning.waiting(memory)) == (
            [written.id, "today", "new", "old", "bare"],
            0,
        )

    def test_servers_take_turns_at_history_but_not_at_notes(self, memory, clock, monkeypatch):
        def one_more(ref):
            search_index.put(memory.store, "message", ref, memory.project.id, PHOTOS, clock())
            by_meaning.keep_current(memory)
            return by_meaning.waiting(memory)

        assert one_more("a") == 0
        monkeypatch.setattr("os.getpid", lambda: 1)
        notes.remember(memory, PHOTOS)
        assert one_more("b") == 1
        clock.advance(hours=1)
        assert one_more("c") == 0

    def test_a_note_is_not_crowded_out_by_nearer_history(self, memory, note, find):
        note(PHOTOS)
        entries = (
            Entry("message", f"m{number}", memory.project.id, [f"Resize pictures {number}"], 0)
            for number in range(120)
        )
        search_index.put_many(memory.store, entries)
        by_meaning.index(memory, lambda done, due: None)
        assert PHOTOS in find("image dimensions")

    def test_a_word_of_the_same_field_finds_its_note_at_least_as_the_nearest(self, note, memory):
        ios = "The date picker scrolls the page behind it on iOS 17, so the modal locks the body's position"
        for text in (*shop_notes.NOTES, ios):
            note(text)
        assert ios in [hit.text for hit in recall(memory, "iphone", nearest=True)][:3]

    def test_a_filter_reaches_past_nearer_notes(self, memory, find):
        with memory.store.transaction():
            for number in range(110):
                notes.remember(memory, f"Image dimensions of banner {number}", kind="task")
                (
                    notes.remember(memory, f"Ticket {number} is closed"),
                    notes.remember(memory, f"Call Bank {number}"),
                )
            notes.remember(memory, PHOTOS, kind="decision")
        by_meaning.keep_current(memory)
        assert find("image dimensions", kind="decision") == [PHOTOS]

    def test_another_model_gets_vectors_of_its_own(self, note, memory, model_files, tmp_path):
        shutil.copy(model_files.weights, tmp_path / "model.onnx")
        (tmp_path / "tokenizer.json").write_bytes(model_files.tokenizer.read_bytes() + b"\n")
        other = with_model(memory, tmp_path)
        note(PHOTOS)
        by_meaning.keep_current(memory), by_meaning.keep_current(other)
        assert texts(memory, "image dimensions") == texts(other, "image dimensions") == [PHOTOS]
        assert len(vectors(memory)) == 2
        by_meaning.index(other, lambda done, due: None)
        assert len(vectors(memory)) == 1

    def test_the_model_is_taken_up_once_its_libraries_arrive(self, note, memory, model_files, monkeypatch):
        memory = with_model(memory, model_files.tokenizer.parent)
        note(PHOTOS)
        with monkeypatch.context() as without:
            without.setitem(sys.modules, "backstory.features.recall.embedder", None)
            by_meaning.keep_current(memory)
            assert (texts(memory, "photos"), texts(memory, "image dimensions")) == ([PHOTOS], [])
        by_meaning.keep_current(memory)
        assert len(vectors(memory)) == 1

    def test_index_then_recall_in_the_terminal(self, repo):
        cli = Terminal(repo.root, BACKSTORY_RECALL__BY_MEANING="true")
        cli("remember", PHOTOS)
        assert cli.json("index")["embedded"] == 2  # The repository's one commit is read too.
        assert PHOTOS in cli("recall", "image", "dimensions")


def test_offline_words_answer_and_doctor_says_why(repo, memory, tmp_path):
    offline = {"HF_HUB_OFFLINE": 1, "HF_HUB_CACHE": tmp_path / "hub", "BACKSTORY_RECALL__BY_MEANING": "true"}
    cli = Terminal(repo.root, **offline)
    cli("remember", PHOTOS)
    assert "Cannot fetch the model" in cli.error("index")
    assert [hit["text"] for hit in cli.json("recall", "photos")] == [PHOTOS]
    check = recall_checks.checks(with_model(memory, tmp_path))[1]
    assert (check.state, check.detail[:22]) == ("notice", "Cannot fetch the model")


def test_a_damaged_model_is_named_and_words_answer(note, memory, tmp_path):
    memory = with_model(memory, tmp_path)
    note(PHOTOS)
    with pytest.raises(BackstoryError, match=r"needs tokenizer\.json"):
        by_meaning.index(memory, print)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("cut off")
    by_meaning.keep_current(memory)
    assert texts(memory, "photos") == [PHOTOS]
    assert "Cannot load the model" in recall_checks.checks(memory)[1].detail
