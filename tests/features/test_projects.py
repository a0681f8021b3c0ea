"""One project is never split, and two are never merged."""

import re
import shutil

import pytest
from support.repository import Repository

from backstory.features import projects
from backstory.rules.identity import normal_remote
from backstory.store.projects import checkout_at
from backstory.workspace import uncommitted


@pytest.fixture
def id_of(app):
    return lambda folder: app.open(folder).project.id


def test_the_id_reads_parent_name_and_four_digits(id_of, repo):
    assert re.fullmatch(r"src-shop-[0-9a-f]{4}", id_of(repo.root))


def test_subfolders_worktrees_symlinks_and_clones_share_the_project(app, id_of, repo, tmp_path):
    shop = id_of(repo.root)
    repo.write("web/package.json", '{"name": "web"}')
    repo.git("worktree", "add", "-q", tmp_path / "hotfix")
    (tmp_path / "link").symlink_to(repo.root)
    repo.clone(tmp_path / "copy")
    for folder in (repo.root / "web", tmp_path / "hotfix", tmp_path / "link", tmp_path / "copy"):
        assert id_of(folder) == shop, folder
    assert app.open(tmp_path / "hotfix").checkout.root == (tmp_path / "hotfix").resolve()


def test_a_worktree_that_is_opened_first_names_its_main_repository(app, repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "hotfix")
    project = app.open(tmp_path / "hotfix").project
    assert (project.name, app.open(repo.root).project) == ("shop", project)


def test_a_moved_repository_and_a_new_remote_keep_the_project(id_of, repo, tmp_path):
    repo.git("remote", "add", "origin", "https://me:hunter2@example.com/acme/shop.git")
    shop = id_of(repo.root)
    repo.commit("Work")
    moved = Repository(repo.root.rename(tmp_path / "renamed"))
    assert id_of(moved.root) == shop
    for url in ("git@example.com:acme/shop.git", "https://example.org/other/store"):
        moved.git("remote", "set-url", "origin", url)
        assert id_of(moved.root) == shop
    second = moved.clone(tmp_path / "second")
    second.git("remote", "set-url", "origin", "ssh://git@example.org:22/other/store.git")
    assert id_of(second.root) == shop


def test_a_later_git_init_and_a_move_keep_the_project(id_of, tmp_path):
    folder = tmp_path / "plain"
    folder.mkdir()
    plain = id_of(folder)
    Repository(folder).git("init", "-q")
    assert id_of(folder) == plain
    Repository(folder).commit("Start")
    assert id_of(folder) == plain
    assert id_of(folder.rename(tmp_path / "elsewhere")) == plain


def test_a_hook_leaves_a_long_history_to_others_and_still_tells_projects_apart(
    app, id_of, repo, tmp_path, monkeypatch
):
    monkeypatch.setattr(projects, "_SECONDS_IN_A_HOOK", 0)
    first, place, moved = repo.git("rev-parse", "HEAD").strip(), repo.root, tmp_path.resolve() / "moved"
    with app.store.ahead_of_long_work():
        shop = id_of(place)
        assert checkout_at(app.store, str(place)).root_commit == ""
        assert id_of(repo.clone(tmp_path / "copy").root) == shop
        place.rename(moved)
        assert id_of(moved) == shop
        others = set()
        for name in ("one", "two"):
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir()
            repo.git("init", "-q")
            repo.commit(f"Begin {name}", {f"{name}.py": ""})
            others.add(id_of(place))
        assert len(others - {shop}) == 2
    app.store.is_hurried = False
    assert id_of(moved) == shop
    assert checkout_at(app.store, str(moved)).root_commit == first


@pytest.mark.parametrize("with_git", [True, False])
def test_namesakes_stay_apart(id_of, tmp_path, with_git):
    folders = [
        tmp_path / name for name in ("a/api", "b/api", "pay-web", "pay_web", "pay/web", "商店", "银行")
    ]
    for folder in folders:
        Repository.create(folder) if with_git else folder.mkdir(parents=True)
    assert len({id_of(folder) for folder in folders}) == len(folders)


def test_repositories_from_one_template_stay_apart(id_of, repo, tmp_path):
    def grown(name, remote=None):
        clone = repo.clone(tmp_path / name)
        clone.git("remote", "remove", "origin")
        if remote:
            clone.git("remote", "add", "origin", remote)
        clone.commit(f"Begin {name}")
        return clone.root

    first = id_of(grown("first"))
    assert id_of(grown("second")) != first
    shutil.rmtree(tmp_path / "first", ignore_errors=True)
    assert id_of(grown("third")) != first
    assert id_of(grown("fourth", "git@example.com:a/four")) != id_of(grown("fifth", "git@example.com:a/five"))


def test_a_template_that_was_opened_before_it_got_its_own_remote(id_of, repo, tmp_path):
    seen = []
    for name in ("first", "second"):
        clone = repo.clone(tmp_path / name)
        clone.git("remote", "set-url", "origin", "https://example.com/acme/template")
        id_of(clone.root)
        clone.git("remote", "set-url", "origin", f"https://example.com/acme/{name}")
        seen.append(id_of(clone.root))
    assert seen[0] != seen[1]


def test_another_repository_at_a_known_path_is_another_project(id_of, repo, tmp_path):
    repo.git("remote", "add", "origin", "https://example.com/acme/shop")
    shop = id_of(repo.root)
    other = Repository.create(tmp_path / "other")
    other.git("remote", "add", "origin", "https://example.com/acme/other")
    repo.root.rename(tmp_path / "old")
    assert id_of(other.root.rename(repo.root)) != shop
    assert id_of(tmp_path / "old") == shop


@pytest.mark.parametrize(
    ("marker", "content", "name"),
    [
        ("package.json", '\ufeff{"name": "wharf"}', "wharf"),
        ("package.json", "{broken", "folder"),
        ("composer.json", '{"name": "acme/wharf"}', "acme/wharf"),
        ("Cargo.toml", '[package]\r\nname = "wharf"\r\n', "wharf"),
        ("pyproject.toml", '[tool.poetry]\nname = "wharf"', "wharf"),
        ("go.mod", "module example.com/acme/wharf/v2\n", "wharf"),
        ("Makefile", "", "folder"),
    ],
)
def test_without_git_a_marker_gives_the_root_and_the_name(app, tmp_path, marker, content, name):
    folder = Repository(tmp_path / "folder")
    folder.write(marker, content)
    memory = app.open(folder.write("src/deep/a.txt", "").parent)
    assert (memory.checkout.root, memory.project.name) == (folder.root.resolve(), name)
    assert memory.folder.parent == app.home / "projects"


def test_a_manifest_outranks_a_nearer_makefile(app, tmp_path):
    folder = Repository(tmp_path / "folder")
    folder.write("go.mod", "module wharf")
    assert app.open(folder.write("docs/Makefile", "").parent).project.name == "wharf"


@pytest.mark.parametrize(
    "url",
    [
        "https://Example.com/Acme/shop",
        "https://me:p@ss/w0rd@example.com:8443/acme/shop.git/",
        "git@example.com:acme/shop.git",
        "ssh://git@example.com:22/acme/shop",
        "https://example.com/acme/shop.git?private_token=abc",
    ],
)
def test_spellings_of_a_remote(url):
    assert normal_remote(url) == "example.com/acme/shop"


@pytest.mark.parametrize("comer", ["repository", "empty repository", "sibling", "plain folder"])
@pytest.mark.parametrize("remote", [None, "https://example.com/acme/shop"])
def test_a_path_is_no_identity_and_the_first_comes_back(id_of, repo, tmp_path, comer, remote):
    other = tmp_path / "other"
    if comer == "sibling":
        repo.clone(other).git("remote", "remove", "origin")
    elif comer == "repository":
        Repository.create(other)
    else:
        other.mkdir()
    if comer == "empty repository":
        Repository(other).git("init", "-q")
    if remote:
        repo.git("remote", "add", "origin", remote)
    repo.commit("Work")
    shop = id_of(repo.root)
    repo.root.rename(tmp_path / "old")
    assert id_of(other.rename(repo.root)) != shop
    repo.root.rename(other)
    assert id_of((tmp_path / "old").rename(repo.root)) == shop


def test_a_rewritten_history_keeps_the_project(id_of, repo):
    shop = id_of(repo.root)
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Anew")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.git("remote", "add", "origin", "https://example.com/acme/shop")
    assert id_of(repo.root) == shop


@pytest.mark.parametrize("index_version", ["2", "4"])
def test_a_repository_at_home_counts_only_for_what_it_tracks(app, tmp_path, monkeypatch, index_version):
    dotfiles = Repository.create(tmp_path / "me")
    monkeypatch.setenv("HOME", str(dotfiles.root))
    monkeypatch.setenv("USERPROFILE", str(dotfiles.root))
    dotfiles.commit("Add settings", {".config/nvim/init.lua": "", ".config/shop/a": "", "Makefile": ""})
    dotfiles.git("update-index", "--index-version", index_version)
    shop = dotfiles.write("shop/a.txt", "").parent
    assert app.open(shop).checkout.root == shop
    at_home = app.open(dotfiles.root / ".config/nvim").checkout
    assert (at_home.root, uncommitted.changes(at_home)) == (dotfiles.root, {})
