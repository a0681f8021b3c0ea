"""One bad value stops nothing else."""

from types import SimpleNamespace

import pytest

from backstory.features.plugins import Plugins
from backstory.features.tracking import git
from backstory.rules.triggers import Trigger
from backstory.store import events


@pytest.mark.parametrize(
    "bad", [Trigger("a", bool, None), Trigger("a", bool, "5"), Trigger(["a"], bool), Trigger("a", None), "a"]
)
def test_a_plugins_bad_row_is_logged_and_its_others_count(memory, bad):
    good, logged = Trigger("good", bool, 5), []
    plugin = SimpleNamespace(register_triggers=lambda: [bad, good])
    plugins = Plugins(memory.store, lambda _: [plugin], [], lambda *entry: logged.append(entry))
    assert (plugins.rows("register_triggers", Trigger), len(logged)) == ([good], 1)


def test_a_conflict_is_resolved_without_a_reflog(memory, repo):
    repo.git("config", "core.logAllRefUpdates", "false")
    repo.git("checkout", "-qb", "side")
    repo.commit("Side", {"a.txt": "side\n"})
    repo.git("checkout", "-q", "main")
    repo.commit("Main", {"a.txt": "main\n"})
    (repo.root / ".git/logs").rename(repo.root / ".git/no-logs")
    repo.git("merge", "side", check=False)
    git.look(memory)
    repo.commit("Merge", {"a.txt": "both\n"})
    git.look(memory)
    assert "resolved" in [
        event.data["action"] for event in events.latest(memory.store, memory.project.id, "git", 9)
    ]
