"""Fixtures that every test shares. No test touches the user's own memory, git settings or the network."""

import os
import time

import pytest
from hypothesis import HealthCheck, settings
from support.clock import Clock
from support.repository import Repository
from support.terminal import Terminal
from support.work import Work

from backstory.app import App
from backstory.workspace import log

PRIVILEGE_NOT_HELD = 1314
# No setting reaches these, so they are lifted in the tests' own process only.
TIME_LIMITS = (
    "features.agents.hook.review_of_diff._SECONDS",
    "features.anchors.locate._HOOK_SECONDS",
    "features.lessons.learning._BRIEFLY_SECONDS",
    "features.projects._SECONDS_IN_A_HOOK",
    "features.team.tick._SECONDS_IN_A_HOOK",
    "workspace.removals._SECONDS",
)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", deadline=None, max_examples=5000, suppress_health_check=list(HealthCheck))
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("BACKSTORY_", "GIT_", "CLAUDE_CODE_", "COPILOT_", "GEMINI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BACKSTORY_HOME", str(tmp_path / "backstory-home"))
    monkeypatch.setenv("BACKSTORY_RECALL__BY_MEANING", "false")
    monkeypatch.setenv("BACKSTORY_LESSONS__BACKGROUND", "false")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    return tmp_path / "backstory-home"


@pytest.fixture(autouse=True)
def patient(home, monkeypatch):
    """A busy machine must not be what cuts work short. A test of a time limit sets its own."""
    monkeypatch.setenv("BACKSTORY_HOOK_SECONDS", "60")
    monkeypatch.setenv("BACKSTORY_BRIEF__GIT_MILLISECONDS", "10000")
    for limit in TIME_LIMITS:
        monkeypatch.setattr(f"backstory.{limit}", 60)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except OSError as error:
        if getattr(error, "winerror", None) == PRIVILEGE_NOT_HELD:
            pytest.skip("Windows lets this user make no links")
        raise


@pytest.fixture
def clock():
    """It starts just before the real time, which other processes use.

    Git dates in whole seconds, so a commit from the second in which a process starts counts as new work.
    """
    return Clock(int(time.time()) - 1)


@pytest.fixture
def midday():
    """Picks a time zone in which it is noon, so that "today" does not end during the test."""
    read_zone = getattr(time, "tzset", lambda: None)  # Windows has none.
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("TZ", f"DAY{time.gmtime().tm_hour - 12:+}")
        read_zone()
        yield
    read_zone()


@pytest.fixture
def app(home, clock):
    app = App(home, clock=clock)
    yield app
    app.store.close()
    # A tick logs a feature's failure and goes on, which must not hide it from the tests.
    assert [line for line in log.last_lines(home, 100) if " backstory." in line] == []


@pytest.fixture
def repo(tmp_path, clock):
    """A git repository `shop` on `main`, with one commit."""
    return Repository.create(tmp_path / "src" / "shop", clock)


@pytest.fixture
def memory(app, repo):
    return app.open(repo.root, session="editor:test")


@pytest.fixture
def work(app, memory, clock):
    return Work(app, memory, clock)


@pytest.fixture
def cli(repo):
    return Terminal(repo.root)
