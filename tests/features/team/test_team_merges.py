"""`.memory.md` under git's merges, beside people who edit it, and in the first release."""

import random
import sys

import pytest
from support.release import released_terminal
from support.terminal import Terminal

from backstory.errors import BackstoryError
from backstory.features import anchors, notes, promotion
from backstory.features.team import read, tick, write
from backstory.store import notes as stored_notes
from backstory.workspace import shared_files

FILE = ".memory.md"
TAX = "import rates\n\n\ndef tax(total, country):\n    rate = rates.of(country)\n    return total * rate\n"


def share(memory, text, extra=None, **fields):
    note = stored_notes.update(memory.store, notes.remember(memory, text, **fields).with_extra(extra or {}))
    return promotion.promote(memory, note.id, FILE)[0]


def entries(repo):
    return [item.entry for item in read.entries_in((repo.root / FILE).read_bytes()).values()]


def texts(repo):
    return {entry.text for entry in entries(repo)}


def retype(repo, old, new):
    lines = (repo.root / FILE).read_text("utf-8").splitlines(keepends=True)
    repo.write(FILE, "".join(line.replace(old, new) for line in lines if new or old not in line))


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    monkeypatch.setattr(shared_files, "_GRACE_SECONDS", 0)


@pytest.mark.parametrize("seed", range(6))
def test_every_change_holds_through_merge_rebase_and_cherry_pick(memory, repo, seed):
    chance, base = random.Random(seed), {f"Rule {number}." for number in range(4)}
    write.init(memory)
    for text in sorted(base):
        if seed % 2:
            share(memory, text)
        else:
            file = repo.root / FILE
            file.write_text(file.read_text().replace("\n## Episodic", f"- {text}\n\n## Episodic"))
    write.init(memory)
    repo.commit("Begin")
    mine = chance.sample(sorted(base), 2)
    steps = {}
    for branch, free in (("one", mine), ("two", sorted(base - set(mine)))):
        repo.git("checkout", "-q", "-b", branch, "main")
        for number in range(4):
            action = chance.choice(["add", "add", "reword", "delete"]) if free else "add"
            old = "" if action == "add" else free.pop(chance.randrange(len(free)))
            new = "" if action == "delete" else f"From {branch} {number}."
            if old:
                retype(repo, old, new)
            else:
                share(memory, new)
            free += [new] if new else []
            repo.commit(action)
            steps.setdefault(branch, []).append((old, new))

    def after(*changes):
        found = set(base)
        for old, new in changes:
            found = (found - {old} | {new}) - {""}
        return found

    for command in (("merge", "two"), ("rebase", "two"), ("cherry-pick", "main..two")):
        repo.git("checkout", "-q", "--detach", "one")
        repo.git(*command)
        assert texts(repo) == after(*steps["one"], *steps["two"]), command
    for back, (old, new) in enumerate(reversed(steps["two"])):
        if not old or old in base:
            repo.git("checkout", "-q", "--detach", "one")
            repo.git("cherry-pick", f"two~{back}")
            assert texts(repo) == after(*steps["one"], (old, new))


@pytest.mark.parametrize("deleted", ["First", "Last"])
def test_promoting_into_a_file_without_keep_lines_undoes_no_deletion(memory, repo, deleted):
    listed = "## Semantic Memory\n\n- First\n- Last\n\n## Episodic Memory\n"
    repo.commit("Begin", {FILE: listed, ".gitattributes": f"{FILE} merge=union\n"})
    repo.git("checkout", "-q", "-b", "other")
    share(memory, "Added")
    share(memory, "More")
    repo.commit("Add")
    repo.git("checkout", "-q", "main")
    retype(repo, deleted, "")
    repo.commit("Delete")
    repo.git("merge", "other")
    assert texts(repo) == {"First", "Last", "Added", "More"} - {deleted}


@pytest.mark.skipif(sys.platform != "win32", reason="Elsewhere an open file can be replaced")
def test_a_file_that_a_program_holds_is_refused_and_nothing_is_left_beside_it(memory, repo):
    file = repo.write(FILE, "## Semantic Memory\n\n- Old\n")
    with file.open("a"), pytest.raises(BackstoryError, match="Cannot write"):
        share(memory, "Promoted")
    assert (texts(repo), list(repo.root.glob("*.tmp"))) == ({"Old"}, [])


@pytest.mark.skipif(sys.platform == "win32", reason="There an open file cannot be replaced")
@pytest.mark.parametrize("can_exchange", [True, False])
def test_lines_typed_in_the_instant_of_a_promotion_stay(memory, repo, monkeypatch, can_exchange):
    file, swap, typed = repo.write(FILE, "## Semantic Memory\n\n- Old\n"), shared_files.swap, ["One", "Two"]

    def racing(*arguments, **options):
        with file.open("a", buffering=1) as opened:
            swapped = swap(*arguments, **options)
            opened.write(f"- {typed.pop()}\n" if typed else "")
        return swapped

    monkeypatch.setattr(shared_files, "swap", racing)
    if not can_exchange:
        monkeypatch.setattr(shared_files, "_exchange", lambda *_: False)
    share(memory, "Promoted")
    assert texts(repo) == {"Old", "One", "Two", "Promoted"}
    assert repo.git("status", "--short") == f"?? {FILE}"


def test_any_space_may_follow_the_dash(repo):
    repo.write(
        FILE, "##\u00a0Semantic Memory\n  - Indented\n  - Too\n-\u00a0Whole cents\n\u00a0\u00a0always\n"
    )
    assert texts(repo) == {"Indented", "Too", "Whole cents\nalways"}


def test_a_teammate_sees_the_same_id_and_what_changed(app, memory, repo, tmp_path):
    repo.commit("Add tax", {"tax.py": TAX})
    note = share(memory, "Rates are cached", anchor=anchors.capture(memory, "tax.py", 4, 6))
    repo.commit("Share")
    repo.commit("Percent", {"tax.py": "# Tax\n" + TAX.replace("* rate", "* rate / 100")})
    for name in ("one", "two"):
        other = Terminal(repo.clone(tmp_path / name / "shop").root, BACKSTORY_HOME=tmp_path / "other-home")
        assert [each["id"] for each in other.json("notes")] == [note.id]
        diff = other.json("changes", note.id)["diff"]
        assert "-    return total * rate\n+    return total * rate / 100" in diff


def test_the_first_release_loses_no_paths_never_or_dead_end(cli, memory, repo, tmp_path):
    reach = {"paths": ["src/a b/", "*.py"], "never": ['say("-->")', "C:\\x"]}
    note = share(memory, "Floats lose cents", reach, kind="dead_end", context="billing")
    old = released_terminal(repo.root, tmp_path / "old-home", tmp_path / "release")
    [seen] = old.json("notes")
    assert seen["text"] == note.text
    old("edit", seen["id"], "Floats lose whole cents")
    old("promote", seen["id"], "--to", FILE)
    tick.upkeep(memory)
    [back] = cli.json("notes")
    assert (back["id"], back["text"], back["kind"]) == (note.id, "Floats lose whole cents", "dead_end")
    assert {name: back[name] for name in reach} == reach

    (repo.root / FILE).unlink()
    cli("export", tmp_path / "new.jsonl")
    old.environment["BACKSTORY_HOME"] = str(tmp_path / "second-old-home")
    old("import", tmp_path / "new.jsonl")
    old("export", tmp_path / "old.jsonl")
    fresh = Terminal(repo.root, BACKSTORY_HOME=tmp_path / "fresh-home")
    fresh("import", tmp_path / "old.jsonl")
    [back] = fresh.json("notes")
    assert {name: back[name] for name in ("kind", *reach)} == {"kind": "dead_end", **reach}
