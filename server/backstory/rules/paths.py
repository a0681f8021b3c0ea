"""Tells what a path says about its file. Paths are relative to the project's root, with `/`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

# Hooks ask these questions and cannot use pathspec, since they load the standard library alone.
_PRIVATE = (
    *(".env", ".env.*", "*.env", ".envrc", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass"),
    *(".htpasswd", ".git-credentials", "credentials", "credentials.json", "kubeconfig", "*.kubeconfig"),
    *("secrets.json", "secrets.yml", "secrets.yaml", "secrets.toml", "*.secret", "*.secrets"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx", "*.tfvars", "*.tfstate"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh/", ".gnupg/", ".aws/"),
)
_GENERATED = (
    *(".git/", ".hg/", ".svn/", "node_modules/", "bower_components/", "vendor/", "third_party/", "pods/"),
    *(".venv/", "venv/", "site-packages/", "__pycache__/", ".tox/", ".nox/", "*.egg-info/", "*_cache/"),
    *("dist/", "build/", "out/", "target/", "obj/", "coverage/", "htmlcov/", "generated/", "__generated__/"),
    *(".next/", ".nuxt/", ".gradle/", ".terraform/", ".cache/", "__snapshots__/"),
    *("*.lock", "*-lock.json", "*-lock.yaml", "*.lockb", "go.sum", "*.min.js", "*.min.css", "*.map"),
    *("*.pyc", "*.o", "*.class", "*.log", "*.snap", "*_pb2.py", "*.pb.go", "*.generated.*", "*.g.dart"),
    *("*.swp", "*~", ".ds_store"),
)
_CONFIGURATION = (
    *(".env", ".env.*", "package.json", "tsconfig*.json", "jsconfig.json", "composer.json", "go.mod"),
    *("*.toml", "*.ini", "*.cfg", "*.conf", "*.config.*", "*.properties", "*.csproj", "*.gradle*"),
    *("config.json", "config.yml", "config.yaml", "settings.json", "appsettings*.json", "application*.y*ml"),
    *("requirements*.txt", "setup.py", "gemfile", "pom.xml", "makefile", "cmakelists.txt", ".editorconfig"),
    *("dockerfile*", "docker-compose*", "compose.y*ml", ".*rc", ".*rc.*", ".*.y*ml", ".github/workflows/"),
)
_LONGEST_NAME = 255
_SPECIAL = frozenset("*?[/")


def is_private(path: str, extra_globs: Iterable[str] = ()) -> bool:
    """Such a file's name may be stored, but never its contents."""
    return matches(path.replace("\\", "/"), (*_PRIVATE, *extra_globs))


def names_private_file(words: Iterable[str], extra_globs: Iterable[str] = ()) -> bool:
    """The output of a command with these words may hold a private file's contents, so it is never kept."""
    globs = tuple(extra_globs)
    return any(is_private(word, globs) for word in words)


def is_generated(path: str, extra_globs: Iterable[str] = ()) -> bool:
    """Tells whether it is a dependency, build output or the like, which is nobody's own work."""
    return matches(path, (*_GENERATED, *extra_globs))


def is_configuration(path: str) -> bool:
    return matches(path, _CONFIGURATION)


def stays_inside(path: str) -> bool:
    """Judges by spelling alone, since even looking at a network path makes Windows connect to it."""
    names = re.split(r"[/\\]", path.lower())
    return not (re.match(r"[A-Za-z]:", path) or "\0" in path or {"", "..", ".git"} & set(names))


def matches(path: str, globs: Iterable[str]) -> bool:
    """Matches like lines of a `.gitignore`, in any case: `name`, `folder/` or `a/**/path/*.py`."""
    parts = path.lower().split("/")
    for_any, for_folders = _sorted_out(tuple(globs))
    return for_any.match(parts) or for_folders.match(parts[:-1])


class _Globs:
    """Most are a plain name or ending, and those are looked up at once: a project can have 100,000 paths."""

    def __init__(self, globs: list[str]) -> None:
        self.names = {glob for glob in globs if _SPECIAL.isdisjoint(glob)}
        endings = {glob for glob in globs if glob[:1] == "*" and _SPECIAL.isdisjoint(glob[1:])}
        self.endings = tuple(glob[1:] for glob in endings)
        self.paths = [glob.strip("/").split("/") for glob in globs if "/" in glob]
        self.others = [glob for glob in set(globs) - self.names - endings if "/" not in glob]

    def match(self, names: list[str]) -> bool:
        for name in names:
            if name in self.names or name.endswith(self.endings):
                return True
        return any(name_fits(name, glob) for glob in self.others for name in names) or any(
            matched_lengths(names, patterns) for patterns in self.paths
        )


@lru_cache(maxsize=1024)
def _sorted_out(globs: tuple[str, ...]) -> tuple[_Globs, _Globs]:
    lower = [glob.lower() for glob in globs]
    for_folders = [glob[:-1] for glob in lower if glob.endswith("/")]
    return _Globs([glob for glob in lower if not glob.endswith("/")]), _Globs(for_folders)


def matched_lengths(names: list[str], patterns: list[str]) -> set[int]:
    """Returns each number of leading names that the patterns match, where `**` stands for any number."""
    reached = {0}
    for pattern in patterns:
        if pattern == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and name_fits(names[at], pattern)}
        if not reached:
            break
    return reached


def name_fits(name: str, pattern: str) -> bool:
    if len(pattern) > _LONGEST_NAME:
        return False
    # Each glob compiles to a regular expression, so first see whether its literal pieces are there at all.
    if "?" not in pattern and "[" not in pattern:
        for piece in pattern.split("*"):
            if piece not in name:
                return False
    return fnmatchcase(name, pattern)
