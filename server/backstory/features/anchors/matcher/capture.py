"""Makes an anchor: the code, its neighbours, and the other code that already looks like it."""

from collections.abc import Iterable

from backstory.errors import Refusal
from backstory.features.anchors.matcher import match
from backstory.features.anchors.matcher.match import Reader, likely_files, scored
from backstory.features.anchors.matcher.sketch import Target, draw, encode
from backstory.features.anchors.matcher.source import Source
from backstory.formats.text import plural
from backstory.model import Anchor


def anchor_at(path: str, start_line: int, end_line: int, read: Reader, paths: Iterable[str] = ()) -> Anchor:
    """Blank lines at either end are left out. `paths` are the project's files."""
    source = read(path)
    rows = _checked_rows(path, source, start_line, end_line)
    start, end = source.lines_of(rows)
    sketch = draw(source, rows)._replace(nesting=source.nesting(path, rows))
    target = Target(Anchor(path, start, end, "\n".join(source.lines[start - 1 : end]), encode(sketch)))

    # What would be found if the code were deleted today?
    rest = Source(source.rows[: rows.start] + source.rows[rows.stop :])
    weakest_first = reversed(scored(target, path, rest))
    scores = {match.name_of(target, rest, found): points for points, found in weakest_first}
    for other in likely_files(target, read, paths):
        for points, _ in scored(target, other, read(other))[:1]:
            scores[other.encode(errors="replace")] = points
    return target.anchor._replace(surroundings=encode(sketch._replace(rivals=match.entries(scores))))


def _checked_rows(path: str, source: Source, start_line: int, end_line: int) -> range:
    count = len(source.lines) - (list(source.lines[-1:]) == [""])
    span = f"{start_line}" if start_line == end_line else f"{start_line}-{end_line}"
    if not 1 <= start_line <= end_line:
        raise Refusal(f"{path}:{span} is no range of lines: they count from 1, the first one first")
    if end_line > count:
        raise Refusal(f"{path}:{span} is past the end of the file, which has {plural(count, 'line')}")
    rows = source.rows_of(start_line, end_line)
    if not rows:
        raise Refusal(f"{path}:{span} is blank, and a note needs code to follow")
    return rows
