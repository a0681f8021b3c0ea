"""Fixtures for the tests in which an agent takes part."""

import pytest
from support.agent import Agent

from backstory.features import anchors, notes
from backstory.features.saves import snapshots
from backstory.store import events

CART = "def total(items):\n    cents = sum(item.price for item in items)\n    return round(cents * RATE)\n"


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """No test may see or write the real agents' settings."""
    folder = tmp_path / "user"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def agent(app, repo):
    return Agent(app, repo.root)


@pytest.fixture
def cart_note(memory, repo):
    repo.provide("Add the cart", {"src/cart.py": CART})
    anchor = anchors.capture(memory, "src/cart.py", 1, 3)
    return notes.remember(memory, "Round once, after summing", anchor=anchor)


@pytest.fixture
def stored(memory):
    """The events of one kind, oldest first."""
    return lambda kind: [
        event for event in events.after(memory.store, memory.checkout.id, 0) if event.kind == kind
    ]


@pytest.fixture
def triggers(memory):
    return lambda: [name for save in reversed(snapshots.listing(memory)) for name in save.triggers]
