"""Takes a command line apart into the checks that it runs, and says whether one check includes another."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from backstory.rules.commands import reported_checks, simple_commands

_TOKEN = r"""(?:'[^']*'|"[^"]*"|[^;&|()\n'"])+|&&|\|\||[;&|()\n]"""
_REDIRECTION = r"""\s(?:\d?>&\d|(?:&>|\d?>)>?\s*[^\s;&|)]+|<\s*[^\s;&|)<]+)"""
_MOVES_FILES = frozenset("checkout switch restore stash reset pull merge rebase revert cherry-pick".split())
# These change how a check reports or how fast it runs, and not what it checks.
_PRESENTATION = (
    r"-[qvxsl]+|-r[a-zA-Z]+|--|-(?:count|timeout|parallel|n|j)\d*(?:=.*)?|-(?:json|cover|failfast)"
    r"|--(?:quiet|verbose|silent|ff|run|ci|pretty|bail|exitfirst|nocapture|runInBand|forceExit|watch(?:All)?=false"
    r"|(?:no-)?(?:colou?r|cov|header|cache)\S*|tb|maxfail|reporter|timeout|durations|disable-warnings)(?:=.*)?"
)
_PRESENTATION_WITH_VALUE = frozenset("-n -j -count -timeout --tb --maxfail --reporter --timeout".split())
_BY_NAME = frozenset("-k -t -run -g --grep --testNamePattern --test-name-pattern".split())
_NARROWING_WITH_VALUE = _BY_NAME | {"-m", "--ignore", "--deselect", "-skip", "--exclude"}
_NARROWING = frozenset("--lf --last-failed --sw --onlyChanged --changed -short".split())
_OTHER_WITH_VALUE = frozenset(
    "-c -C -p -w -F -f -tags --config --filter --prefix --project --package --workspace --cwd --dir".split()
)
_TAKES_A_VERB = frozenset(
    "npm pnpm yarn bun deno composer cargo go dotnet swift zig flutter dart ng playwright rails manage"
    " artisan "
    "ruff docker vite next golangci-lint mise turbo nx".split()
)
_TAKES_ONLY_VERBS = frozenset("make just task rake gradle gradlew mvn mvnw sbt".split())
_RUNS_ANYTHING = frozenset("make just task mise tox nox".split())
_NODE = frozenset("npm pnpm yarn bun jest vitest mocha tsc eslint".split())


class Step(NamedTuple):
    text: str
    """It can be shown, and read again as this step."""
    kinds: frozenset[str]
    folder: str
    runner: tuple[str, ...]
    options: frozenset[str]
    """These may change what is checked in any way."""
    narrowing: frozenset[str]
    """These only leave tests out."""
    targets: tuple[str, ...]
    piped_to: tuple[str, ...]
    hides_exit_code: bool
    hides_output: bool
    is_last: bool
    is_negated: bool

    def covers(self, other: "Step") -> bool:
        """Tells whether the other would pass if this does, as `pytest` covers `pytest tests/a.py`."""
        is_alike = (self.folder, self.runner, self.options) == (other.folder, other.runner, other.options)
        if not (is_alike and self.narrowing <= other.narrowing):
            return False
        return all(map(self._includes, other.targets)) if other.targets else self._includes("")

    def may_cover(self, other: "Step") -> bool:
        """Tells whether this is a whole check of the same kind, whose script or options hide what it runs."""
        programs = {self.runner[0], other.runner[0]}
        is_related = len(programs) == 1 or self.runner[0] in _RUNS_ANYTHING or programs <= _NODE
        own, theirs = set(self.targets), set(other.targets)
        is_whole = not self.narrowing and (own <= theirs or bool(theirs and theirs <= own))
        is_alike = (self.runner, self.options) == (other.runner, other.options)
        is_near = self.folder in ("", other.folder) and bool(self.kinds & other.kinds)
        return is_related and is_whole and is_near and not is_alike

    def reaches(self, home: str, test: str) -> bool:
        """Tells whether it selects a test. `home` is that test's file, or its Go package."""
        if not all(_selects(option, test) for option in self.narrowing):
            return False
        if self.runner[0] == "go":
            packages = [(each.removesuffix("...").strip("/."), each) for each in self.targets]
            return bool(home) and any(
                f"/{name}/" in f"/{home}/" or not name
                if each.endswith("...")
                else f"/{home}".endswith(f"/{name}")
                for name, each in packages
            )
        return self._includes(f"{home}::{test}" if home else "")

    def _includes(self, target: str) -> bool:
        if not self.targets:
            return self.runner[0] != "go" or not target  # A bare `go test` is one package.
        return any(_holds(own, target) for own in self.targets)


def _holds(own: str, target: str) -> bool:
    if own in (target, "..."):
        return True
    return target.startswith(own[:-3] if own.endswith("/...") else (f"{own}/", f"{own}::", f"{own}[")) or (
        own == f"{target}/..."
    )


def _selects(option: str, test: str) -> bool:
    name, _, wanted = option.partition("=")
    if name in ("--lf", "--last-failed"):
        return True
    if name == "-run":
        return wanted.strip("^$") in (test, test.partition("/")[0])
    return (
        name in _BY_NAME
        and bool(re.fullmatch(r"[\w ]+" if name != "-k" else r"\w+", wanted))
        and wanted in test
    )


@lru_cache(maxsize=32)
def check_steps(command: str, folder: str = "") -> tuple[Step, ...]:
    parts = _parts(command)
    steps = []
    for index, (text, _) in enumerate(parts):
        bare = re.sub(_REDIRECTION, "", text).strip()
        shell_words, bare = re.findall(r"(?s)((?:(?:!|if|elif|while|until|then|else)\s+)*)(.*)", bare)[0]
        words = next(simple_commands(bare), [""])
        if words[0] == "cd" and words[1:]:
            folder = posixpath.normpath(posixpath.join(folder, words[1])).removeprefix("./")
            folder = "" if folder == "." else folder
        elif kinds := reported_checks(bare):
            joints = [joint for _, joint in parts[index:]]
            piped = next((n for n, joint in enumerate(joints) if joint != "|"), len(joints))
            steps.append(
                Step(
                    f"cd {folder} && {bare}" if folder else bare,
                    frozenset(kinds),
                    folder,
                    *_arguments(words),
                    piped_to=tuple(each.strip() for each, _ in parts[index + 1 : index + 1 + piped]),
                    hides_exit_code="!" in shell_words or any(joint not in ("&&", "") for joint in joints),
                    hides_output="&" in joints or bool(re.search(r"(?:\s|&|1)>\s*[^\s&]", text)),
                    is_last=index == len(parts) - 1,
                    is_negated="!" in shell_words,
                )
            )
    return tuple(steps)


def ran_on_other_files(command: str) -> bool:
    """In `git stash && pytest; git stash pop` the tests say nothing of the files that are there now."""
    has_checked = False
    for text, _ in _parts(command) if "git" in command else ():
        words = next(simple_commands(text), [""])
        if has_checked and words[0] == "git" and _MOVES_FILES.intersection(words[1:4]):
            return not {"-b", "-c"}.intersection(words)
        has_checked = has_checked or bool(reported_checks(text))
    return False


def _parts(command: str) -> list[tuple[str, str]]:
    """Gives each simple command with the joint that follows it."""
    if wrapped := re.fullmatch(r"""(?s)\s*\S*\b(?:ba|z)?sh -l?c (['"])(.*)\1\s*""", command):
        command = wrapped[2]
    command = re.sub(r"(?s)<<-?\s*['\"]?(\w+)['\"]?.*?(\n\1\b|$)", "", command).replace("\\\n", " ")
    parts: list[tuple[str, str]] = []
    for token in re.findall(_TOKEN, re.sub(r"\d?>&\d", "", command).replace("&>", ">").replace("|&", "|")):
        if token in ("&&", "||", ";", "&", "|", "\n"):
            parts[-1:] = [(text, joint or token) for text, joint in parts[-1:]]
        elif token.strip("() \t"):
            parts.append((token, ""))
    if parts and parts[-1][1] in (";", "\n"):
        parts[-1] = (parts[-1][0], "")
    return parts


def _arguments(words: list[str]) -> tuple[tuple[str, ...], frozenset[str], frozenset[str], tuple[str, ...]]:
    """Gives the runner, the options, those that narrow, and the targets."""
    runner, options, narrowing = words[:1], set(), set()
    targets: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        name = word.partition("=")[0]
        if word in _NARROWING_WITH_VALUE | _OTHER_WITH_VALUE | _PRESENTATION_WITH_VALUE:
            word += f"={next(rest, '')}"
        if name in _NARROWING_WITH_VALUE | _NARROWING:
            narrowing.add(word.replace("'", "").replace('"', ""))
        elif name in _PRESENTATION_WITH_VALUE or re.fullmatch(_PRESENTATION, word):
            continue
        elif word.startswith("-"):
            options.add(word)
        elif word in ("run", "run-script") and not targets:
            continue
        elif runner[0] in _TAKES_ONLY_VERBS or (runner[0] in _TAKES_A_VERB and len(runner) == 1):
            runner.append(word)
        elif (target := word.removeprefix("./").rstrip("/")) not in (".", ""):
            targets.append(target)
    return tuple(runner), frozenset(options), frozenset(narrowing), tuple(targets)
