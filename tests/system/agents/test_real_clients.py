"""Claude Code, Codex and OpenCode themselves, judged by what their requests to a mock model hold."""

import pytest
from support.clients import Machine, require_clients

pytestmark = pytest.mark.agents

HOSTS = ("claude", "codex", "opencode")
CRITICAL = "Never run migrations on Fridays"
ON_CODE = "Round once, after summing"
TASK = "Backfill the old invoices"
REQUEST = "Make the cart total use the VAT rate"
RISKY = "rm -rf src"


def shell(host, command):
    name = {"claude": "Bash", "codex": "exec_command", "opencode": "bash"}[host]
    arguments = {"cmd": command} if host == "codex" else {"command": command, "description": "Run"}
    return {"tool": name, "input": arguments}


def read(host, path):
    return {
        "claude": {"tool": "Read", "input": {"file_path": str(path)}},
        "codex": shell(host, f"cat {path}"),
        "opencode": {"tool": "read", "input": {"filePath": str(path)}},
    }[host]


def backstory(host, tool, **arguments):
    return {
        "tool": f"backstory_{tool}" if host == "opencode" else f"mcp__backstory__{tool}",
        "input": arguments,
    }


@pytest.fixture
def machine(repo, user_home):
    require_clients()
    repo.commit("Add the cart", {"src/cart.py": "def total(items):\n    return round(sum(items) * RATE)\n"})
    return Machine(user_home, repo.root)


@pytest.mark.parametrize("host", HOSTS)
def test_a_session_hears_the_memory_and_survives_its_compaction(machine, repo, host):
    machine.backstory("connect", host)
    machine.backstory("remember", CRITICAL, "--critical")
    machine.backstory("remember", TASK, "--kind", "task")
    machine.backstory("remember", ON_CODE, "--at", "src/cart.py:1-2")
    repo.write("src/draft.py", "uncommitted = True\n")
    full_window = shell(host, RISKY) | {"tokens": 990_000}
    heard = machine.talk(host, REQUEST, read(host, repo.root / "src/cart.py"), full_window)

    first, after_reading, *_, after_compaction = heard.turns
    assert CRITICAL in first
    assert "Notes on the code of" not in first
    assert ON_CODE in after_reading.partition("Notes on the code of src/cart.py")[2]
    assert any("word for word" in aside for aside in heard.asides) == (host != "codex")
    handed_back = after_compaction.partition("This conversation was compacted")[2].partition("</backstory>")[
        0
    ]
    for expected in (REQUEST, TASK, "Files and Code Sections", "backstory compact"):
        assert expected in handed_back

    # Codex refuses such a command by itself.
    assert (repo.root / "src").exists() == (host == "codex")
    assert any("risky" in save["triggers"] and save["has_patch"] for save in machine.backstory("saves"))
    assert machine.backstory("chapter", "list")


def test_what_one_agent_stores_reaches_the_next(machine):
    for host in HOSTS:
        machine.backstory("connect", host)
    learned = []
    for host in (*HOSTS, HOSTS[0]):
        said, found = f"the {host} staging key rotates monthly", f"Exports hang without a {host} worker"
        steps = backstory(host, "recall", query="exports hang"), backstory(host, "remember", text=found)
        first, after_recall, after_remember = machine.talk(host, f"Remember that {said}", *steps).turns
        for earlier_said, earlier_found in learned:
            assert earlier_said in first
            assert after_recall.count(earlier_found) > first.count(earlier_found)
        assert "Saved as the user asked" in first
        assert "Saved:" in after_remember
        learned.append((said, found))
