import random

import pytest
from support.repository import Repository

from backstory.model import Checkout
from backstory.workspace.gitignore import is_ignored

LISTS = {
    ".gitignore": "Build/\n*.LOG\n!keep.LOG\n/top.txt\nout/\n!out/in.txt\ndata/*\n!data/kept\ndeep/**\n"
    "!deep/yes\na/**/z.py\n\\#hash\n# note\n lead\ntrail  \nstar\\*\n[^a]x\n",
    "src/.gitignore": "!debug.LOG\n/local\n",
    ".git/info/exclude": "mine\n",
}
PATHS = [
    *("Build/a.py", "src/build/a.py", "lib/Build", "a.LOG", "b.log", "keep.LOG", "top.txt", "src/top.txt"),
    *("out/in.txt", "data/other", "data/kept/a.py", "deep/yes", "deep/no", "a/z.py", "a/b/c/z.py", "#hash"),
    *("# note", "lead", "trail", "stars", "ax", "bx", "src/debug.LOG", "src/local", "src/sub/local", "mine"),
]


@pytest.mark.parametrize("ignore_case", ["true", "false"])
def test_answers_as_git_does(tmp_path, ignore_case):
    repo = Repository.create(tmp_path / "shop")
    repo.git("config", "core.ignorecase", ignore_case)
    for path, text in (dict.fromkeys(PATHS, "") | LISTS).items():
        repo.write(path, text)
    checkout = Checkout(0, repo.root)._replace(git_dir=repo.root / ".git")

    ignored = [path for path in PATHS if is_ignored(checkout, path)]

    assert ignored == repo.git("check-ignore", "--", *PATHS).split("\n")
    assert ("b.log" in ignored) == (ignore_case == "true")


def ignored_by_both(repo, paths):
    checkout = Checkout(0, repo.root)._replace(git_dir=repo.root / ".git")
    ignored = [path for path in paths if is_ignored(checkout, path)]
    assert ignored == repo.git("check-ignore", "--", *paths, check=False).splitlines()
    return ignored


@pytest.mark.parametrize("index_version", ["2", "4"])
def test_a_tracked_file_is_not_ignored(repo, index_version):
    repo.commit("Add", {"src/Debug/a.py": "", "lib/Debug/b.py": ""})
    repo.write(".gitignore", "Debug/\r\n")
    repo.git("update-index", "--index-version", index_version)
    paths = ["src/Debug/a.py", "src/Debug/a.p", "src/debug/c.py", "Debug/b.py"]
    assert ignored_by_both(repo, paths) == ["src/Debug/a.p", "Debug/b.py"]


def test_the_users_own_list_counts(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    repo.write(tmp_path / "git/ignore", "*.a\n")
    assert ignored_by_both(repo, ["x.a", "x.b"]) == ["x.a"]
    repo.write(tmp_path / "other", "*.b\n")
    repo.write(tmp_path / "more", f"[Core] excludesFile = {tmp_path.as_posix()}/other ; mine\nignorecase\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(repo.write(tmp_path / "user", "[include]\npath = more\n")))
    assert ignored_by_both(repo, ["x.a", "x.B"]) == ["x.B"]


def test_random_lists_are_read_as_git_reads_them(repo):
    chance = random.Random(0)
    pieces = [
        "a",
        "B",
        "1",
        "*",
        "*",
        "?",
        "/",
        "/**/",
        "[a-c]",
        "[^a]",
        "[[:digit:]]",
        "[",
        "\\",
        " ",
        "\n",
        "\n!",
    ]
    names = ["a", "b", "B", "a1", "1", "[", "a B"]
    paths = [*names, *(f"{a}/{b}" for a in names for b in names), "a/b/a", "a/1/B/a"]
    for _ in range(100):
        repo.write(".gitignore", "".join(chance.choices(pieces, k=chance.randint(1, 6))))
        ignored_by_both(repo, paths)
