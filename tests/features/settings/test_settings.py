"""Layers of settings, and what a repository may not set."""

import pytest

from backstory.app import App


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
