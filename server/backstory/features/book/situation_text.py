"""Words the situation, for the brief and for working memory."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from backstory.features.book.render import listed
from backstory.features.book.situation import Failing, OtherStrand, Passed, Situation
from backstory.formats.markdown import code
from backstory.formats.times import ago, from_iso
from backstory.rules.check_steps import check_steps

_TOLD_IN_FULL = 3
_RUNS_IN_FULL = 3
_MOST_NAMED = 25


def failures(found: list[Failing], now: float | None, passed: Sequence[Passed] = ()) -> Iterator[str]:
    """The first few of a run come with their errors, and the rest by name. A file is given no `now`."""
    runs = [list(group) for _, group in groupby(found, key=lambda each: (each["command"], each["at"]))]
    old = [run for run in runs[_RUNS_IN_FULL:] if run[0]["command"] and run[0]["edited_since"]]
    old = old if old[1:] else []
    for run in (each for each in runs if each not in old):
        same_run = list(_each_file_once(run[::-1]))
        first = same_run[0]
        facts = [
            ago(from_iso(first["at"]), now) if now else "",
            first["seen_by"] and f"run by {first['seen_by']}",
            "edited since" * first["edited_since"],
        ]
        when = f" ({', '.join(filter(None, facts))})" if any(facts) else ""
        errors = "; ".join(filter(None, map(_error, same_run[:_TOLD_IN_FULL])))
        rest = [code(each["test"] or each["path"] or each["error"]) for each in same_run[_TOLD_IN_FULL:]]
        errors += f"; also {listed(rest, _MOST_NAMED)}" if rest else ""
        if first["command"] and (later := _may_cover(first, passed)):
            doubt = f"may well be fixed, since {code(later)} passed later. It failed on its own last run"
            yield f"{code(first['command'])} {doubt}{when}" + (errors and f": {errors}")
        elif first["command"]:
            yield f"{code(first['command'])} fails as of its last run{when}" + (errors and f": {errors}")
        else:
            yield f"The editor showed an error{when}: {errors}"
    if old:
        yield _not_repeated(old, now)


def _not_repeated(runs: list[list[Failing]], now: float | None) -> str:
    """Older runs say little of code that has changed since, so they share a line. Their tests are named."""
    tests = dict.fromkeys(code(each["test"]) for run in runs for each in run if each["test"])
    unnamed = [code(run[0]["command"] or "") for run in runs if not any(each["test"] for each in run)]
    names = "; ".join(filter(None, [listed(tests, _MOST_NAMED), listed(unnamed, 2)]))
    when = f"the last {ago(from_iso(runs[0][0]['at']), now)}, " if now else ""
    return f"{len(runs)} earlier runs failed and were not repeated ({when}edited since): {names}"


def _may_cover(failure: Failing, passed: Sequence[Passed]) -> str:
    """Nothing says whether `make test` runs what `pytest` did, so the failure stays, with a doubt."""
    failed = check_steps(failure["command"] or "") if failure["edited_since"] else ()
    for each in reversed(passed):
        steps = check_steps(each["command"]) if from_iso(each["at"]) > from_iso(failure["at"]) else ()
        if any(new.may_cover(old) for new in steps for old in failed):
            return each["command"]
    return ""


def _each_file_once(same_run: list[Failing]) -> Iterator[Failing]:
    """A test that lies in the file of the one before goes by its own name."""
    before = ""
    for each in same_run:
        file, _, test = (each["test"] or "").partition("::")
        is_next_door = test and file == before
        has_place = each["line"] or each["path"] != file
        path = each["path"] if has_place else None
        yield {**each, "test": test, "path": path} if is_next_door else each
        before = file


def _error(failure: Failing) -> str:
    path, test = failure["path"], failure["test"] or ""
    place = (
        f"{path}:{failure['line']}" if path and failure["line"] else path if path and path not in test else ""
    )
    where = " at ".join(code(each) for each in (test, place) if each)
    return ", ".join(filter(None, [where, failure["error"] and code(failure["error"])]))


def work_in_git(found: Situation) -> Iterator[str]:
    if found["operation"]:
        yield f"A {found['operation']} is under way."
    if found["uncommitted"]:
        edited = [edit["path"] for edit in found["last_edits"]]
        paths = sorted(found["uncommitted"], key=lambda path: path not in edited)
        yield f"Not committed: {listed(map(code, paths), 8)}."
    if found["stashes"]:
        yield "Work of this branch is stashed: see `git stash list`."


def position(branch: str | None, commit: str | None) -> str:
    at = f" at {commit[:8]}" if commit else ""
    return f"Branch {code(branch)}{at}" if branch else f"Detached head{at}" if commit else ""


def other(strand: OtherStrand, now: float | None) -> str:
    where = f" on {code(strand['branch'])}" if strand["branch"] else ""
    where += f" in {code(strand['folder'] + '/')}" if strand["folder"] else ""
    facts = [
        now and ("last active " if strand["is_live"] else "") + ago(from_iso(strand["at"]), now),
        strand["is_merged"] and "merged into this branch",
        strand["has_stash"] and "with a stash",
    ]
    state = f" ({', '.join(each for each in facts if isinstance(each, str))})" if any(facts) else ""
    asked = strand["request"] and f"asked “{strand['request']}”"
    told = [
        asked if strand["is_live"] or not strand["title"] else strand["title"],
        strand["edited"]
        and (strand["is_live"] or not strand["title"])
        and f"edited {listed(map(code, strand['edited']), 3)}",
        strand["failing"] and f"failing there: {listed(map(code, strand['failing']), 3)}",
    ]
    what = (
        "; ".join(each for each in told if isinstance(each, str) and each)
        or strand["title"]
        or "made commits"
    )
    return f"{strand['name'][0].upper()}{strand['name'][1:]}{where}{state}: {what}"
