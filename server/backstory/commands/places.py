"""Reads what people and agents type to name code: lines, a definition, a file, a folder or a glob."""

import re

from backstory.commands.call import Call
from backstory.errors import Refusal
from backstory.features.anchors.locate import Locator
from backstory.formats.json_views import parse_place
from backstory.formats.markup import LINE_RANGE
from backstory.formats.text import one_line
from backstory.rules import reach
from backstory.workspace.project_files import project_files


def code_named(call: Call, at: str, *, only_known: bool = True) -> tuple[str, tuple[int, int] | None]:
    """Gives the path, and the lines unless the whole is meant. The command goes on in that file's project."""
    # A compiler's FILE:LINE:COLUMN is often pasted.
    if re.fullmatch(f".+{LINE_RANGE}", place := re.sub(r"(:\d+):\d+:?$", r"\1", at)):
        file, first, last = parse_place(place)
        return call.enter(file, only_known=only_known), (first, last)
    named = re.fullmatch(r"((?:[A-Za-z]:[\\/]|file:)?.+?)::?([^/\\]+)", at)
    path = call.enter(named[1] if named else at, only_known=only_known)
    if named and (lines := Locator(call.memory, call.buffers).lines(path)) is not None:
        from backstory.features.anchors import symbols

        return path, symbols.lines_of(path, lines, named[2])
    return call.project_path(at), None


def area_named(call: Call, given: str) -> tuple[str, tuple[int, int] | None]:
    """Reads a filter: a folder, a file, or lines of one. It need not exist any more."""
    if not re.fullmatch(f".+{LINE_RANGE}", given) or call.file(given).exists():
        return call.enter(given), None
    file, first, last = parse_place(given)
    if not 1 <= first <= last:
        raise Refusal(f"{given} is no range of lines: they count from 1, the first one first")
    return call.enter(file), (first, last)


def subject_named(call: Call, at: str) -> tuple[str, tuple[int, int] | None]:
    """A note's subject may also be a folder or a glob. A mistyped name would make a note that never shows."""
    root = call.memory.checkout.root
    if re.search(r"[*?]", at) and not re.fullmatch(r"[^*?]+:[^/\\]+", at):
        start = re.split(r"[*?]", at := at.replace("\\", "/"))[0].rpartition("/")[0]
        folder = _folder(call, start) if start else "."
        glob = f"{folder}/{at[len(start) :].lstrip('/')}".removeprefix("./")
        if ".." in glob.split("/"):
            raise Refusal(f"{one_line(at, 200)} is outside the project {root}")
        if not any(reach.covers([glob], path) for path in project_files(call.memory.checkout)):
            call.warn(f"No file fits {one_line(glob, 200)} yet")
        return glob, None
    if call.file(at).is_dir() or (root / at).is_dir():
        return "**" if (folder := _folder(call, at)) == "." else folder + "/" * at.endswith("/"), None
    path, span = code_named(call, at, only_known=False)
    if span or (call.memory.checkout.root / path).exists() or path in call.buffers:
        return path, span
    if reach.is_glob(path) and any(
        reach.covers([path], each) for each in project_files(call.memory.checkout)
    ):
        return path, None
    raise Refusal(f"There is no file or folder {one_line(path, 200)} in this project")


def _folder(call: Call, named: str) -> str:
    is_root = call.file(named).resolve() == call.memory.checkout.root
    return "." if is_root else call.enter(named, only_known=False)
