"""Checks a change against the repository's history: what was reverted, and what changes together."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice

from backstory.features.anchors.matcher.tokens import bare
from backstory.features.review.findings import Found, added_line
from backstory.formats.commits import Commit, prose_of
from backstory.formats.text import one_line
from backstory.rules.paths import is_generated
from backstory.workspace import changes
from backstory.workspace import commits as repository
from backstory.workspace.changes import Change, Undoing

_MOST_REVERTS = 100
_TELLING_LENGTH = 10
_SHARE_ADDED_AGAIN = 0.6
_LENGTH_ELSEWHERE = 80

COMMITS_COUNTED = 600
_LARGEST_COMMIT = 20
_LAST_CHANGES = 20
_LEAST_TIMES = 5
_LEAST_SHARE = 0.85
_MOST_COMPANIONS = 3


def reverted(change: Change) -> Iterator[Found]:
    added = {
        file.path: {text: number for number, line in change.added(file)[::-1] if (text := _telling(line))}
        for file in change.files
        if file.path and not is_generated(file.path)
    }
    if not any(added.values()):
        return
    old_paths, named = {file.path: file.old_path for file in change.files}, set[str]()
    moved = {_telling(line) for file in change.files for _, line in change.removed(file)}
    for undoing in changes.undoings(change.root, change.span.tip or "HEAD", _MOST_REVERTS):
        for home, lines in _taken_out(undoing).items():
            for path in [path for path in added if path not in named and lines & added[path].keys()]:
                present = set(map(_telling, change.lines("before", old_paths[path])))
                again = (lines & added[path].keys()) - present - moved
                is_telling = path == home or (len(again) > 1 and sum(map(len, again)) >= _LENGTH_ELSEWHERE)
                if again and is_telling and len(again) >= _SHARE_ADDED_AGAIN * len(lines - present):
                    named.add(path)
                    numbers = sorted(added[path][text] for text in again)
                    message = f"This adds again what {undoing.commit[:7]} reverted: {_reason(undoing)}"
                    edits = list(map(added_line, numbers))
                    yield Found("reverted", path, numbers[0], message, None, undoing.commit, None, edits)


def _taken_out(undoing: Undoing) -> dict[str, set[bytes]]:
    """Gives the lines that a revert removed from each file. One that undoes a revert warns of nothing."""
    subject = undoing.message.partition("\n")[0]
    is_revert = "revert" in subject.lower() or "This reverts commit" in undoing.message
    if not is_revert or re.match(r'(?i)reapply|revert:? "?revert(?!:? "?revert)', subject):
        return {}
    put_in = {_telling(line) for line in re.findall(r"(?m)^\+(.*)", undoing.patch)}
    found = {}
    for section in re.split(r"(?m)^diff --git ", undoing.patch):
        header, _, hunks = section.partition("\n@@")
        if named := re.search(r"(?m)^--- a/([^\t\n]+)", header):
            found[named[1]] = {_telling(line) for line in re.findall(r"(?m)^-(.*)", hunks)} - put_in - {b""}
    return found


def _telling(line: str) -> bytes:
    """Short lines, imports and comments, such as a licence's, are anybody's."""
    text = bare(line)
    is_common = line.lstrip().startswith(
        ("import ", "from ", "#include", "using ", "use ", "# ", "//", "/*", "* ")
    )
    return b"" if len(text) < _TELLING_LENGTH or is_common else text


def _reason(undoing: Undoing) -> str:
    subject, _, body = prose_of(undoing.message).partition("\n")
    said = one_line(re.sub(r"(?i)This reverts commit \w+[.,]?", "", body), 400)
    return f"{one_line(subject, 120)}. {said}" if said else one_line(subject, 200)


def companions(change: Change) -> Iterator[Found]:
    edited = {file.old_path: file for file in change.files if file.old_path and file.path and file.edits}
    if not edited or len(change.files) > _LARGEST_COMMIT:
        return
    past = repository.read(
        change.root, changes.recent_commits(change.root, change.span.base, COMMITS_COUNTED)
    )
    touched = {path for file in change.files for path in (file.old_path, file.path) if path}
    missing = [each for each in missing_from(past, edited, touched) if change.content("after", each[0])]
    for path, beside, times, of in missing[:_MOST_COMPANIONS]:
        message = f"{path} did not change, though it did in {times} of the last {of} commits to {beside}"
        yield Found("companion", path, 1, message)


def missing_from(
    past: Sequence[Commit], edited: Collection[str], touched: Collection[str]
) -> list[tuple[str, str, int, int]]:
    """Gives each absent file, the file that it follows, how often it did and out of how many, best first."""
    if len(touched) > _LARGEST_COMMIT:
        return []

    @cache
    def last_changes(path: str) -> list[Commit]:
        own = (commit for commit in past if path in commit.changes and len(commit.changes) <= _LARGEST_COMMIT)
        return list(islice((c for c in own if not (c.is_routine or c.is_cosmetic)), _LAST_CHANGES))

    def is_mutual(path: str, other: str) -> bool:
        """A changelog changes with everything, and so says little about any one file."""
        return 2 * sum(path in commit.changes for commit in last_changes(other)) >= len(last_changes(other))

    found = []
    for path in edited:
        last = last_changes(path)
        together = Counter(other for commit in last for other in commit.changes if other not in touched)
        found += [
            (other, path, times, len(last))
            for other, times in together.items()
            if times >= max(_LEAST_TIMES, _LEAST_SHARE * len(last))
            and (times == len(last) >= 2 * _LEAST_TIMES or is_mutual(path, other))
        ]
    best: dict[str, tuple[str, str, int, int]] = {}
    for each in sorted(found, key=lambda each: (-each[2] / (each[3] + 1), each)):
        best.setdefault(each[0], each)
    return list(best.values())
