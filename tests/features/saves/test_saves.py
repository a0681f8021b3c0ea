"""Each trigger fires when it should and not just before; saves, their patches and their thinning."""

import subprocess

import pytest
from support.secrets import made_up_secrets
from support.work import Work

from backstory.features import notes, tracking
from backstory.features.saves import snapshots
from backstory.features.status import status
from backstory.rules.commands import purposes
from backstory.rules.triggers import register_triggers


def edits(work, count, **data):
    for number in range(count):
        tracking.record(work.memory, "edit", {"lines": [1], "by": "editor"} | data, path=f"{number}.py")
    work.tick()


def keeps_working(work, minutes):
    for _ in range(minutes + 1):
        work.edit("a.py", after=60)


def lasting_error(work):
    work.errors("a.py", "broken")
    work.save("a.py")


def lingers(work, seconds):
    for path, after in (("api/a.py", 1), ("cart/a.py", 1), ("cart/a.py", seconds)):
        work.edit(path, after=after)


def asked_for(name):
    return lambda w: w.event("trigger", name="other"), lambda w: w.event("trigger", name=name)


def remembers(kind):
    return lambda w: (notes.remember(w.memory, f"A {kind}", kind=kind), w.tick())


def runs(*commands):
    return lambda w: [w.run(*command) for command in commands]


# For each trigger: what must not fire it, and what must.
CASES = {
    "interval": (lambda w: keeps_working(w, 14), lambda w: keeps_working(w, 15)),
    "tokens": (lambda w: w.event("usage", tokens=1000), lambda w: w.event("usage", tokens=1001)),
    "window": (lambda w: w.event("usage", tokens=1), lambda w: w.event("usage", tokens=1, crossed=[75])),
    "lines": (
        lambda w: (
            [w.edit("a.py", range(100), by=by) for by in ("editor", "agent")] + [w.edit("a.lock", range(999))]
        ),
        lambda w: edits(w, 2, lines=list(range(51))),
    ),
    "files": (lambda w: edits(w, 5, operation="one"), lambda w: edits(w, 6, operation="one")),
    "created_deleted": (
        lambda w: w.files("delete", *"abc"),
        lambda w: [w.files("delete", n) for n in "abcd"],
    ),
    "new_file": (lambda w: w.files("create", "dist/a.js"), lambda w: w.files("create", "a.py")),
    "structure": (lambda w: w.files("create", "a.py"), lambda w: w.files("create", folders=["api"])),
    "bulk_edit": (lambda w: w.edit("a.py", by="agent"), lambda w: w.edit("a.py", by="agent", bulk=True)),
    "refactor": (lambda w: edits(w, 2), lambda w: edits(w, 2, operation="one")),
    "tests": (runs(("pytest", 1), ("cat pytest.ini", 0)), runs(("pytest", 0))),
    "build": (runs(("cargo build", 101)), runs(("cargo build", 0))),
    "install": (runs(("npm install", 1)), runs(("npm install", 0))),
    "config": (lambda w: w.save("a.py"), lambda w: w.save(".env")),
    "error_fixed": (
        lambda w: [
            w.errors("b.py", "half"),
            w.errors("b.py"),
            lasting_error(w),
            w.errors("a.py", closed=True),
        ],
        lambda w: [lasting_error(w), w.edit("a.py"), w.errors("a.py")],
    ),
    "tests_fixed": (runs(("pytest", 0), ("pytest", 0)), runs(("pytest", 1), ("pytest", 0))),
    "deploy_recovered": (runs(("fly deploy", 0)), runs(("fly deploy", 1), ("fly deploy", 0))),
    "debug_ended": (lambda w: w.event("debug", phase="start"), lambda w: w.event("debug", phase="end")),
    "context_switch": (lambda w: lingers(w, 80), lambda w: lingers(w, 90)),
    "decision": (remembers("fact"), remembers("decision")),
    "remember": (remembers("decision"), remembers("fact")),
    "farewell": asked_for("farewell"),
    "project_switch": asked_for("project_switch"),
    "risky": (
        lambda w: snapshots.before_command(w.memory, "git reset --soft HEAD"),
        lambda w: snapshots.before_command(w.memory, "git reset --hard"),
    ),
    "idle": (lambda w: [w.edit("a.py"), w.wait(minutes=29)], lambda w: [w.edit("a.py"), w.wait(minutes=30)]),
}
TESTED_WITH_GIT = {"git", "conflict_resolved"}


def test_every_trigger_has_its_cases():
    assert {trigger.name for trigger in register_triggers()} == CASES.keys() | TESTED_WITH_GIT


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("fires", [False, True])
def test_trigger(app, clock, tmp_path, name, fires):
    work = Work(app, app.open(tmp_path), clock)
    CASES[name][fires](work)
    assert (name in work.triggers) is fires


def test_commit_merge_rebase_and_push_save_but_a_checkout_does_not(work, repo, tmp_path):
    def saves_after(*arguments):
        before = len(work.triggers)
        repo.git(*arguments)
        work.wait(seconds=5)
        return "git" in work.triggers[before:]

    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    assert not saves_after("checkout", "-q", "-b", "side")
    repo.write("README.md", "changed")
    assert saves_after("commit", "-qam", "On the side")
    assert not saves_after("checkout", "-q", "main")
    assert saves_after("commit", "-q", "--allow-empty", "-m", "On main")
    assert not saves_after("checkout", "-q", "side")
    assert saves_after("rebase", "-q", "main")
    assert saves_after("push", "-q", "origin", "side")
    assert not saves_after("checkout", "-q", "main")
    assert saves_after("merge", "-q", "side")
    assert not saves_after("fetch", "-q")


@pytest.mark.parametrize(
    ("ending", "resolved"), [(("add", "README.md"), True), (("merge", "--abort"), False)]
)
def test_a_conflict_is_resolved_but_not_by_giving_up(work, repo, ending, resolved):
    repo.git("checkout", "-q", "-b", "side")
    repo.commit("One way", {"README.md": "one"})
    repo.git("checkout", "-q", "main")
    repo.commit("Another", {"README.md": "other"})
    repo.git("merge", "side", check=False)
    work.tick()
    repo.git(*ending)
    work.tick()
    assert ("conflict_resolved" in work.triggers) is resolved


def test_triggers_that_fire_together_make_one_save_and_no_change_makes_none(work):
    work.run("pytest", 1)
    work.run("npm run build && pytest")
    work.run("pytest")
    work.wait(hours=2)
    assert [set(save.triggers) for save in snapshots.listing(work.memory)] == [
        {"tests", "build", "tests_fixed"}
    ]


def test_a_save_holds_the_working_state(work, repo):
    repo.git("checkout", "-q", "-b", "cart")
    repo.write("a.py", "")
    work.tick()
    lasting_error(work)
    task = notes.remember(work.memory, "Add VAT", kind="task")
    work.tick()
    assert snapshots.latest(work.memory).state == {
        "contexts": ["cart", "debugging"],
        "branch": "cart",
        "commit": repo.git("rev-parse", "HEAD"),
        "key_files": ["a.py"],
        "open_tasks": [task.id],
        "open_errors": ["a.py: broken"],
        "checks": {},
    }


def test_saving_by_hand_notices_edits_made_elsewhere(work, repo):
    first = snapshots.save_now(work.memory)
    assert snapshots.save_now(work.memory).id == first.id
    repo.write("README.md", "changed")
    assert snapshots.save_now(work.memory).id != first.id


def test_two_windows_make_one_save(app, work, repo, clock):
    second = Work(app, app.open(repo.root, session="editor:second"), clock)
    repo.commit("Work")
    work.tick()
    second.tick()
    assert work.triggers == ["git"]


def test_the_idle_save_is_dated_by_the_last_event(work, clock):
    work.edit("a.py")
    last_event = clock()
    work.wait(hours=14)
    assert snapshots.latest(work.memory).at == last_event


def test_auto_save_does_not_repeat_a_trigger(work):
    for _ in range(10):
        work.save("pyproject.toml")
    assert work.triggers == ["config"]


def test_wandering_between_folders_saves_once_and_each_chosen_switch_saves(work):
    for name in ("aa", "bb", "cc", "dd"):
        for _ in range(2):
            work.edit(f"{name}/file.py", after=90)
    assert work.triggers == ["context_switch"]
    work.event("said", context="refunds")
    assert work.triggers == ["context_switch"] * 2


def test_nothing_is_saved_while_tracking_is_off(work, repo):
    tracking.turn_off(work.memory, True)
    work.run("pytest")
    repo.commit("Work")
    work.wait(hours=1)
    assert work.triggers == []


def test_old_saves_thin_out(work, clock):
    for _ in range(12):
        work.files("create", "a.py", after=60)
    work.wait(days=1)
    assert len(snapshots.listing(work.memory)) == 12
    work.wait(days=2)
    assert len(snapshots.listing(work.memory)) in (1, 2)  # Two if they straddle an hour.


def test_the_patch_restores_uncommitted_work_except_what_is_private(work, repo):
    _, line_with_secret, _ = made_up_secrets()[0]
    repo.commit("Base", {"kept.py": "a = 1\n", "gone.py": "b = 1\n", "rotated.py": line_with_secret + "\n"})
    restored = {
        "kept.py": b"a = 2\r\n",
        "new dir/é.txt": "caf\xe9\n".encode("latin-1"),
        "logo.bin": bytes(range(256)),
    }
    left_out = {".env": b"MODE=dev\n", "client.py": line_with_secret.encode()}
    for path, content in (restored | left_out | {"rotated.py": b"nothing\n"}).items():
        repo.write(path, content)
    (repo.root / "gone.py").unlink()
    before = sorted((repo.root / ".git").rglob("*")), repo.git("status", "--porcelain")
    save = snapshots.before_command(work.memory, "git reset --hard && git clean -fd")
    assert (sorted((repo.root / ".git").rglob("*")), repo.git("status", "--porcelain")) == before
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-qfd")
    subprocess.run(
        ["git", "apply"], cwd=repo.root, input=snapshots.patch_of(work.memory, save.id)[1], check=True
    )
    assert {path: (repo.root / path).read_bytes() for path in restored} == restored
    assert not any((repo.root / path).exists() for path in (*left_out, "gone.py"))
    assert (repo.root / "rotated.py").read_text() == line_with_secret + "\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("CI=1 uv run python -m pytest -q | tail", {"tests"}),
        ("cd web && npm run test:unit", {"tests"}),
        ("./gradlew clean build", {"build"}),
        ("make -j4", {"build"}),
        ("python3.11 manage.py test", {"tests"}),
        ("bash -lc 'go test ./...'", {"tests"}),
        ("sudo pip3 install -e .", {"install"}),
        ("uv pip install rich", {"install"}),
        ("git -C web push --force-with-lease", {"git", "risky"}),
        ("git push origin +main", {"git", "risky"}),
        ("rm -r -f build", {"risky"}),
        ("git checkout -- .", {"risky"}),
        ("git clean -nf", set()),
        ("git commit -m 'rm -rf; pytest'", {"git"}),
        ("echo pytest && rm a.txt", set()),
        ("cat <<EOF\nrm -rf /\nEOF", set()),
        ("pytest --help", set()),
        ("npm run dev", set()),
        ("", set()),
    ],
)
def test_what_a_command_is_for(command, expected):
    assert purposes(command) == expected


def test_the_window_warning_ends_with_the_agents_compaction(work):
    work.event("usage", tokens=1, crossed=[75, 80])
    assert "over 80% full" in status(work.memory)["warning"]
    work.event("trigger", name="compaction")
    assert status(work.memory)["warning"] is None
