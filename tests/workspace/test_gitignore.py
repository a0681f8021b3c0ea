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
