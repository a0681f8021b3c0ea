"""Where a project is too large to search while an agent waits."""

from support.agent import Agent

from backstory.features import anchors, notes
from backstory.features.anchors import locate

TOTAL = "def total(lines, rate):\n    amount = sum(line.price for line in lines)\n    return amount * rate\n"
REFUND = "def refund(order):\n    ledger.credit(order.customer, order.paid)\n    notify(order.customer)\n"


def noted(memory, repo):
    repo.commit("Add code", {"total.py": TOTAL, "refund.py": REFUND, "billing.py": "import ledger\n"})
    return [
        notes.remember(memory, f"On {path}", anchor=anchors.capture(memory, path, 1, 3))
        for path in ("total.py", "refund.py")
    ]


def places(memory):
    return [(note.place.path, note.place.state) for note in reversed(notes.current(memory))]


def test_an_agent_follows_its_own_moves_and_gets_the_others_from_a_search(app, repo, memory, monkeypatch):
    monkeypatch.setattr(locate, "_LARGE_INDEX_BYTES", 0)
    noted(memory, repo)
    Agent(app, repo.root).edit("billing.py", "import ledger\n", f"import ledger\n\n{TOTAL}")
    (repo.root / "total.py").unlink()
    repo.git("mv", "refund.py", "returns.py")
    for_agent = memory._replace(for_agent=True, session="")  # A hook would also look nearby.
    assert places(for_agent) == [("billing.py", "fresh"), ("refund.py", "gone")]
    assert places(memory) == places(for_agent) == [("billing.py", "fresh"), ("returns.py", "fresh")]


def test_among_many_notes_a_file_brings_its_own_and_those_seen_to_move_there(repo, memory, monkeypatch):
    monkeypatch.setattr(anchors, "_NOTES_TRIED", 1)
    total, _ = noted(memory, repo)
    assert [note.id for note in anchors.in_file(memory, "total.py")] == [total.id]
    repo.git("mv", "total.py", "sums.py")
    notes.current(memory)
    assert [note.id for note in anchors.in_file(memory, "sums.py")] == [total.id]
