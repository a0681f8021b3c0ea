"""Says what a shell command is for."""

import re
from collections.abc import Iterator

CODE_CHECKS = frozenset({"tests", "build", "deploy"})
"""These run the project's own code, so an edit can cure their failure."""
CHECKS = CODE_CHECKS | {"install"}
"""Whether a command with one of these purposes passes says how the work stands."""

FILE_READERS = frozenset("cat sed head tail nl bat less awk type get-content".split())
_LOOKING_AROUND = FILE_READERS | frozenset(
    "ls ll dir cd pwd clear cls echo exit history which backstory grep rg find wc tree".split()
)
_WRITING_OPTIONS = {"sed": ("-i", "--in-place"), "find": ("-delete", "-exec")}
_GIT_LOOKING_AROUND = frozenset("status log diff show branch fetch".split())
_GH_LOOKING_AROUND = frozenset("view list diff checks status search api".split())

_WRAPPERS = frozenset(
    """sudo doas time env command exec nohup nice xargs timeout npx bunx uvx pnpx xvfb-run
    ! if elif then else while until do""".split()
)
_RUNNERS = frozenset(
    {(tool, "run") for tool in ("uv", "poetry", "pdm", "hatch", "pipenv", "pipx", "rye", "coverage")}
    | {(tool, "exec") for tool in ("bundle", "npm", "pnpm", "yarn")}
    | {(tool, "-m") for tool in ("python", "py")}
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_OPTIONS_WITH_VALUE = frozenset({"-C", "-c", "--git-dir", "--work-tree", "--prefix", "--filter", "--cwd"})

_NODE = ("npm", "pnpm", "yarn", "bun", "deno", "composer")
_TASK_RUNNERS = ("make", "just", "task", "rake", "gradle", "gradlew", "mvn", "mvnw", "sbt", "mix", "bazel")
_COMPILERS = ("cargo", "go", "dotnet", "swift", "zig", "flutter", "dart", "stack", "cabal", "ng", "hatch")
# Each row has programs and the first arguments that give them the purpose. None stands for any.
_PURPOSES: tuple[tuple[str, tuple[str, ...], tuple[str, ...] | None], ...] = (
    ("tests", ("pytest", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "rspec"), None),
    ("tests", ("phpunit", "pest", "ctest", "prove", "gotestsum", "bats"), None),
    ("tests", (*_NODE, *_TASK_RUNNERS, *_COMPILERS), ("test", "tests", "t", "nextest", "spec", "verify")),
    ("tests", ("make", "just", "gradle", "gradlew"), ("check",)),
    ("tests", ("playwright", "rails", "manage", "artisan"), ("test",)),
    ("tests", ("node",), ("--test",)),
    ("build", ("tsc", "webpack", "esbuild", "rollup", "ninja", "msbuild", "xcodebuild", "build"), None),
    ("build", ("gcc", "g++", "cc", "clang", "clang++", "javac", "rustc"), None),
    ("build", (*_NODE, *_TASK_RUNNERS, *_COMPILERS), ("build", "compile", "package", "assemble", "all")),
    ("build", ("vite", "next", "docker", "podman", "uv", "poetry", "cmake"), ("build", "--build")),
    ("build", ("make",), ("",)),
    ("install", (*_NODE, "pip", "pipenv", "poetry", "pdm", "bundle", "gem", "conda"), ("install", "add")),
    (
        "install",
        (*_NODE, "uv", "cargo", "poetry"),
        ("i", "ci", "add", "sync", "update", "upgrade", "require"),
    ),
    (
        "install",
        ("cargo", "go", "apt", "apt-get", "brew", "micromamba", "dotnet"),
        ("install", "get", "restore"),
    ),
    ("install", ("yarn", "bundle"), ("",)),
    ("deploy", (*_NODE, *_TASK_RUNNERS, "fly", "flyctl", "netlify", "firebase", "wrangler"), ("deploy",)),
    ("deploy", ("serverless", "sls", "cdk", "sam", "vercel", "kamal"), ("deploy", "--prod")),
    ("deploy", ("kubectl", "terraform", "tofu", "helm", "pulumi"), ("apply", "upgrade", "up")),
    ("deploy", ("ansible-playbook", "deploy"), None),
    ("git", ("git",), ("commit", "merge", "rebase", "push", "pull", "cherry-pick", "revert")),
)
_ONLY_ASKS = frozenset({"--help", "-h", "--version", "--collect-only", "--dry-run"})


def purposes(command: str) -> set[str]:
    """Gives some of "tests", "build", "install", "deploy", "git" and "risky"."""
    found: set[str] = set()
    for program, *arguments in simple_commands(command):
        if _ONLY_ASKS.intersection(arguments):
            continue
        if _is_risky(program, arguments):
            found.add("risky")
        verbs = _verbs(program, arguments)
        found.update(
            purpose
            for purpose, programs, wanted in _PURPOSES
            if program in programs and (wanted is None or verbs.intersection(wanted))
        )
    return found


def folders_at_risk(command: str) -> list[str]:
    """Gives the places that the line's risky steps act in, spelled from where it starts, which is ""."""
    here, found = [""], []
    for program, *arguments in simple_commands(command):
        operands = _operands(arguments)
        if program in ("cd", "pushd", "set-location", "chdir") and operands:
            # A subshell or `cd -` leads back, so the earlier places stay possible.
            here = [*(_joined(folder, operands[-1]) for folder in here), *here][:8]
        elif _is_risky(program, arguments):
            pairs = list(zip(["", *arguments], arguments, strict=False))
            folder = ""
            for before, word in pairs if program == "git" else ():
                if before in ("-C", "--work-tree") or word.startswith("--work-tree="):
                    folder = _joined(folder, word.removeprefix("--work-tree=").strip("'\""))
            named = operands if program != "git" else operands[2:] if operands[:1] == ["worktree"] else []
            targets = [folder, *(_joined(folder, word) for word in named[:20])]
            found += [_joined(start, target) for start in here for target in targets]
    return list(dict.fromkeys(found))


def _joined(folder: str, path: str) -> str:
    is_whole = path.startswith(("/", "~", "$")) or path[1:2] == ":"
    return path if is_whole or not folder else f"{folder}/{path}"


def reported_checks(command: str) -> list[str]:
    """A chapter reports more than `CHECKS`: linters too, and any runner's task with a telling name."""
    steps = list(simple_commands(command))
    tasks = {words[2].partition(":")[0] for words in steps if len(words) > 2 and words[1] == "run"}
    lints = "lint" in tasks or any(re.search("lint|^ruff$|^mypy$", words[0]) for words in steps)
    named = {
        "lint": lints,
        "tests": "test" in tasks,
        "build": not tasks.isdisjoint(("build", "tsc", "typecheck")),
    }
    return sorted((purposes(command) & CHECKS) | {kind for kind in named if named[kind]})


def only_looks_around(command: str) -> bool:
    """Tells whether every step of the line only reads or lists, so that it is no work and checks nothing."""
    return all(_looks_around(program, arguments) for program, *arguments in simple_commands(command))


def _looks_around(program: str, arguments: list[str]) -> bool:
    if program == "git":
        return not _GIT_LOOKING_AROUND.isdisjoint(_operands(arguments)[:1])
    if program == "gh":
        return not _GH_LOOKING_AROUND.isdisjoint(_operands(arguments)[:2])
    writing = _WRITING_OPTIONS.get(program, ())
    return program in _LOOKING_AROUND and not any(word.startswith(writing) for word in arguments)


def words_of(command: str) -> list[str]:
    return re.findall(r"[^\s'\"<>|&;()=]+", command)


def simple_commands(command: str) -> Iterator[list[str]]:
    """Gives each command of a line as its program's bare name, then its arguments without quotes."""
    words: list[str] = []
    text = re.sub(r"(?s)<<-?\s*['\"]?(\w+)['\"]?.*?(\n\1\b|$)", "", command) if "<<" in command else command
    for token in [*re.findall(r"""(?:'[^']*'|"[^"]*"|[^\s;&|()'"])+|[;&|()\n]""", text), ";"]:
        if token not in ";&|()\n":
            words.append(token.strip("'\""))
            continue
        words = _unwrapped(words)
        if len(words) > 2 and words[0] in _SHELLS and words[1] in ("-c", "-lc"):
            yield from simple_commands(words[2])
        elif words:
            yield words
        words = []


def _unwrapped(words: list[str]) -> list[str]:
    """`CI=1 sudo uv run ./bin/pytest -q` is `pytest -q`."""
    for index, word in enumerate(words):
        program, following = _program(word), words[index + 1 : index + 2]
        before = _program(words[index - 1]) if index else ""
        is_runner = (program, *following) in _RUNNERS or (before, word) in _RUNNERS
        # In `pnpm --filter web exec tsc` the runner's two words are apart.
        if program in ("pnpm", "npm", "yarn") and "exec" in words[index + 2 : index + 4]:
            return (
                _unwrapped(words[words.index("exec", index) + 1 :])
                + words[index + 1 : words.index("exec", index)]
            )
        runs_script = program in ("python", "php", *_SHELLS) and "." in "".join(following)
        if not (is_runner or runs_script or program in _WRAPPERS or "=" in word or word[:1] in "-0123456789"):
            return [program, *words[index + 1 :]]
    return []


def _program(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    for suffix in (".exe", ".cmd", ".bat", ".sh", ".py"):
        name = name.removesuffix(suffix)
    return name.rstrip("0123456789.") if name.startswith(("python", "pip")) else name


def _operands(arguments: list[str]) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for before, word in pairs if not word.startswith("-") and before not in _OPTIONS_WITH_VALUE]


def _verbs(program: str, arguments: list[str]) -> set[str]:
    """Gives `test` for `npm run test:unit`, every target of a task runner, or "" if there is none."""
    operands = [word for word in _operands(arguments) if word not in ("run", "run-script", "pip")]
    if program == "uv" and "install" in operands:
        return {"add"}
    named = operands if program in _TASK_RUNNERS else operands[:1]
    if program != "git":
        named = [word.replace("-", ":").partition(":")[0] for word in named]
    return {*(named or [""]), *(word for word in arguments if word.startswith("--"))}


def _is_risky(program: str, arguments: list[str]) -> bool:
    flags = {word.partition("=")[0].lower() for word in arguments if word.startswith("-")}
    letters = {letter for word in arguments if word[:1] == "-" and word[:2] != "--" for letter in word[1:]}
    forced = "f" in letters or "--force" in flags
    if program == "rm":
        return bool(letters & {"r", "R"}) or "--recursive" in flags
    if program in ("remove-item", "rmdir", "rd", "find"):
        return bool(flags & {"-recurse", "-delete"}) or "/s" in map(str.lower, arguments)
    if program != "git":
        return False
    verb, *operands = _operands(arguments) or [""]
    if verb in ("rebase", "merge", "cherry-pick", "revert", "am"):
        return bool(flags & {"--abort", "--skip"})
    names_files = len(operands) > 1 or any(re.search(r"\.[A-Za-z]*$|[*/]$", word) for word in operands)
    return {
        "rm": forced,
        "worktree": forced and "remove" in operands,
        "read-tree": "--reset" in flags,
        "checkout-index": forced,
        "push": forced or "--force-with-lease" in flags or any(word.startswith("+") for word in operands),
        "reset": bool(flags & {"--hard", "--merge"}),
        "clean": forced and "n" not in letters,
        "checkout": forced or "--" in arguments or (names_files and not letters & {"b", "B"}),
        "switch": forced or "--discard-changes" in flags,
        "restore": "--staged" not in flags or "--worktree" in flags or "W" in letters,
        "stash": bool({"drop", "clear"}.intersection(operands)),
        "branch": "D" in letters,
    }.get(verb, False)
