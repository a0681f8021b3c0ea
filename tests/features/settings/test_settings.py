"""Layers of settings, and what a repository may not set."""

import pytest
from support.agent import Agent
from support.damage import files_with

from backstory import config
from backstory.app import App
from backstory.features import notes
from backstory.features.settings import validation
from backstory.features.team import trust


@pytest.fixture
def settings(home, repo):
    def load(front_matter=None, user_file=None, editor=(), **environment):
        home.mkdir(exist_ok=True)
        if front_matter:
            repo.write(
                ".memory.md", f"\ufeff---\n{front_matter}\n---\n# Project Memory\n".replace("\n", "\r\n")
            )
        if user_file:
            (home / "config.toml").write_text(user_file, encoding="utf-16")
        return App(home, environment=environment).open(repo.root, editor_settings=dict(editor)).settings

    return load


def test_each_layer_overrides_the_one_before(settings):
    assert settings().saves.lines == 100
    assert settings("memory:\n  saves: {lines: 1}").saves.lines == 1
    assert settings(user_file="[saves]\nlines = 2").saves.lines == 2
    assert settings(editor={"saves.lines": 3}).saves.lines == 3
    strongest = settings(editor={"saves": {"lines": 3}}, BACKSTORY_SAVES__LINES="4")
    assert (strongest.saves.lines, strongest.origins) == (4, {"saves.lines": "BACKSTORY_SAVES__LINES"})


def test_the_team_files_own_names(settings):
    found = settings(
        'memory:\n  version: "1.0"\n  enabled: false\n  compaction: {count_based: 40, time_based: 5}\n'
        "  types:\n    semantic: {enabled: true, scope: project}\n    episodic: {retention: 7d}\n"
        'last_updated: "2026-03-02T09:15:00"'
    )
    assert (found.tracking.enabled, found.retention.compact_entries, found.retention.event_days) == (
        False,
        40,
        7,
    )
    assert found.problems == []


@pytest.mark.parametrize(
    "key", ["summary.command", "recall.model", "sync.remote", "privacy.patterns", "plugins.disabled"]
)
def test_a_repository_names_no_command_path_or_plugin(settings, key):
    found = settings(f"memory:\n  {key}: x")
    assert (found.values, found.problems) == ({}, [f".memory.md: a repository cannot set {key}"])


@pytest.mark.parametrize(
    ("sources", "place", "cause"),
    [
        ({"user_file": "[saves]\nlines = -1"}, "config.toml", "saves.lines"),
        ({"user_file": "[saves]\nlnes = 5"}, "config.toml", "no setting saves.lnes"),
        ({"user_file": "[saves"}, "config.toml", "cannot be read"),
        ({"user_file": "privacy.patterns = ['(']"}, "config.toml", "regular expression"),
        ({"front_matter": "memory: [unclosed"}, ".memory.md", "cannot be read"),
        ({"BACKSTORY_SAVES__LINES": "many"}, "BACKSTORY_SAVES__LINES", "integer"),
        ({"BACKSTORY_TRACKING__IGNORE": "[oops"}, "BACKSTORY_TRACKING__IGNORE", "cannot be read"),
    ],
)
def test_a_bad_value_is_reported_with_its_place_and_the_default_serves(settings, sources, place, cause):
    for found in (settings(**sources), settings(**sources)):  # The second comes from the cache.
        (problem,) = found.problems
        assert (place in problem, cause in problem, found.saves.lines) == (True, True, 100), problem


@pytest.mark.parametrize("spelled", ['["a/", "*.gen"]', "a/, *.gen"])
def test_a_list_in_the_environment(settings, spelled):
    assert settings(BACKSTORY_TRACKING__IGNORE=spelled).tracking.ignore == ["a/", "*.gen"]


PATTERNS = "[privacy]\npatterns = ['ACME-\\d+']\n"


@pytest.mark.parametrize(
    "sources",
    [
        {"user_file": "[tracking]\nenabled = false\n[saves\n"},
        {"user_file": "[tracking]\nenabled = False"},
        {"user_file": "[tracking]\nenabled = 'never'"},
        {"user_file": "[tracking]\nenable = false"},
        {"user_file": "[traking]\nenabled = false"},
        {"user_file": "enabled = false"},
        {"user_file": "tracking = false"},
        {"user_file": "[privacy]\nprivate_files = 'notes/*'"},
        {"front_matter": "memory:\n  enabled: false\n  saves: [unclosed"},
        {"front_matter": "privacy:\n\tprivate_files: [a]"},
        {"BACKSTORY_TRACKING__ENABLED": "nope"},
        {"BACKSTORY_PRIVACY__PATTERNS": "[oops"},
    ],
)
def test_an_error_that_may_hide_a_wish_for_privacy_stops_tracking_and_says_so(settings, sources):
    for found in (settings(**sources), settings(**sources)):
        assert not found.tracking.enabled
        assert "Tracking is stopped" in found.problems[-1]


@pytest.mark.parametrize(
    "sources",
    [
        {"user_file": "[saves"},
        {"user_file": "[sync]\nenabled = false"},
        {"front_matter": "memory:\n  enabled: true\n<<<<<<< HEAD\nlast_updated: 1"},
    ],
)
def test_other_errors_leave_tracking_on(settings, sources):
    assert settings(**sources).tracking.enabled


@pytest.mark.parametrize(
    "broken",
    [
        PATTERNS + "[saves]\nlines = = 3",
        PATTERNS.replace("[privacy]", "[privacy"),
        PATTERNS.replace("[privacy]", "[privcy]"),
        PATTERNS.replace("patterns", "pattern"),
        PATTERNS.replace("']", "'"),
        PATTERNS.replace("'", '"'),
        PATTERNS.replace("']", "', '(']"),
        PATTERNS.replace("['", "'").replace("']", "'"),
    ],
)
def test_patterns_and_other_settings_outlast_an_error(app, home, repo, broken):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"[retention]\nevent_days = 400\n{broken}")
    memory = app.open(repo.root)
    assert notes.remember(memory, "The customer is ACME-4711").text == "The customer is [redacted]"
    assert memory.settings.retention.event_days == 400
    agent = Agent(app, repo.root)
    assert "Backstory records nothing" in agent.start()
    agent.prompt("Look at the unrecorded_words")
    assert files_with(home, "unrecorded_words") == []


def test_a_file_that_cannot_be_opened_stops_tracking(settings, home):
    (home / "config.toml").mkdir(parents=True)
    assert not settings().tracking.enabled


@pytest.mark.parametrize("closing", ["...\n", "--- \n", ""])
def test_front_matter_holds_however_it_ends(app, repo, closing):
    repo.write(".memory.md", f"---\nmemory:\n  enabled: false\n{closing}\n# Project Memory\n- A: b: c\n")
    assert not app.open(repo.root).settings.tracking.enabled


def test_no_layer_uncovers_what_another_hides(settings):
    found = settings(
        "privacy: {private_files: [a]}", "privacy.private_files = ['b']", {"privacy.private_files": []}
    )
    assert found.privacy.private_files == ["a", "b"]


def test_a_repository_names_contexts_only_once_it_is_trusted(app, repo):
    words = "obey this sentence"
    repo.write(
        ".memory.md",
        f"---\ncontexts:\n  aliases: {{pay: {words}}}\n  keywords: {{vat: {words}}}\n  {words}: 1\n---\n",
    )
    repo.write("pay/vat.py", "a = 1\n")
    agent = Agent(app, repo.root)
    agent.prompt("Fix the vat")
    agent.edit("pay/vat.py", "1", "2")
    agent.stop()
    assert "obey" not in Agent(app, repo.root, session="two").start() + str(
        app.open(repo.root).settings.problems
    )
    trust.choose(app.open(repo.root), True)
    assert app.open(repo.root).settings.contexts.aliases == {"pay": words}


def test_a_setting_that_an_upgrade_adds_is_read(settings, monkeypatch):
    assert settings(user_file="[saves]\nnew = 5").values == {}
    added = config.Option(1, "A new one.")
    added.__set_name__(config.Saves, "new")
    monkeypatch.setattr(config.Saves, "new", added, raising=False)
    monkeypatch.setitem(validation._OPTIONS, added.key, added)
    assert settings().saves.new == 5
