"""Finds the errors in what a compiler, a linter or a test runner printed."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from backstory.formats.text import one_line

MOST_ERRORS = 50
_LONGEST_LINE = 1000
_ESCAPE_CODE = r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b\[[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?|[\x00-\x08]"
_PLACE = r"(?P<path>(?:[A-Za-z]:)?[^\s:(][^:(]*?\.\w{1,10})"


class Failure(NamedTuple):
    message: str
    code: str = ""
    path: str | None = None
    line: int | None = None
    subject: str = ""
    """This is the test or the statement that failed, where the message alone says too little."""

    @property
    def text(self) -> str:
        """Gives the error on one line, without its place."""
        return f"{self.code}: {self.message}" if self.code else self.message


def plain(output: str) -> str:
    """Drops escape codes and keeps the last state of a redrawn line, as a terminal would."""
    if "\x1b" in output or "\x07" in output or "\x08" in output:
        output = re.sub(_ESCAPE_CODE, "", output)
    if "\r" not in output:
        return output
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n"))


def errors_in(output: str) -> list[Failure]:
    """Gives each distinct error of the recognised tools, or else the lines that read like one."""
    return recognised_errors(output) or _distinct(_anything(_lines(output)))


def recognised_errors(output: str) -> list[Failure]:
    lines = _lines(output)
    text = "\n".join(lines)
    readers = (read for clues, read in _READERS if any(clue in text for clue in clues))
    return _distinct(failure for read in readers for failure in read(lines))


def _lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in plain(output).split("\n")]


def _distinct(failures: Iterable[Failure]) -> list[Failure]:
    tidy = (failure._replace(message=one_line(failure.message, 1000)) for failure in failures)
    return list(dict.fromkeys(tidy))[:MOST_ERRORS]


def _matches(pattern: str, lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    match_line = re.compile(pattern).match
    return ((index, match) for index, line in enumerate(lines) if (match := match_line(line)))


def _paragraph(lines: list[str], start: int, pattern: str) -> list[str]:
    """Gives the few lines from `start` on that all match."""
    taken = []
    for line in lines[start : start + 4]:
        if not re.match(pattern, line):
            break
        taken.append(line.strip())
    return taken


def _compilers(lines: list[str]) -> Iterator[Failure]:
    """Reads tsc, gcc, clang, javac, mypy, C#, and whatever else prints `file:line: error: ...`."""
    pattern = (
        rf"\s*(?:{_PLACE}[:(](?P<line>\d+)(?:[:,]\d+)?\)?(?::| -) (?:fatal )?|(?=error TS))"
        r"error(?: (?P<code>[A-Z]+\d+))?: (?P<message>.+)"
    )
    for index, match in _matches(pattern, lines):
        message, code = match["message"], match["code"] or ""
        if code.startswith("TS"):
            message = " ".join([message, *_paragraph(lines, index + 1, r"  +[A-Z]")])
        elif rule := re.search(r" \[([\w=+,-]+)\]$", message):
            message, code = message[: rule.start()], rule[1]
        yield Failure(message, code, match["path"], int(match["line"]) if match["line"] else None)


def _linker(lines: list[str]) -> Iterator[Failure]:
    for _, match in _matches(r".*?((?:undefined reference to|multiple definition of) [^;]+)", lines):
        yield Failure(match[1])


def _eslint(lines: list[str]) -> Iterator[Failure]:
    path = None
    for _, match in _matches(r"(\S.*\.\w+)$|\s+(\d+):\d+\s+error\s+(\S.*?)(?:\s\s++([@\w/-]+))?$", lines):
        if match[1]:
            path = match[1]
        else:
            yield Failure(match[3], match[4] or "", path, int(match[2]))


def _rustc(lines: list[str]) -> Iterator[Failure]:
    """Reads rustc and clippy, and ruff, which lays its findings out in the same way."""
    for index, place in _matches(r"\s*--> (.+?):(\d+):\d+$", lines):
        if head := re.match(r"(?:error(?:\[(\w+)\])?:|([A-Z]+\d+)(?: \[\*\])?) (.+)", lines[index - 1]):
            # "mismatched types" alone says nothing: the label under the code names the types.
            labels = (re.match(r"\s*\|[\s|_-]*\^+ (expected .+)", line) for line in lines[index : index + 8])
            detail = next((f": {label[1]}" for label in labels if label and "expected" not in head[3]), "")
            yield Failure(head[3] + detail, head[1] or head[2] or "", place[1], int(place[2]))


def _rust_panics(lines: list[str]) -> Iterator[Failure]:
    for index, match in _matches(r"thread '(.+?)'(?: \(\d+\))? panicked at (.+?):(\d+):\d+:$", lines):
        message = " ".join(_paragraph(lines, index + 1, r"(?!note: |stack backtrace)."))
        yield Failure(message or "panicked", "", match[2], int(match[3]), match[1])


def _go(lines: list[str]) -> Iterator[Failure]:
    test = ""
    pattern = (
        r"\s*--- FAIL: (?P<test>\S+)|(?P<panic>panic: .+?)(?: \[recovered.*)?$"
        r"|(?P<indent>\s*)(?:vet: )?(?P<path>\S+\.go):(?P<line>\d+):(?P<column>\d+:)? (?P<message>.+)"
    )
    for index, match in _matches(pattern, lines):
        if match["test"]:
            test = match["test"]
            if not any(
                re.match(r"\s+(\S+\.go:|--- FAIL)|panic: ", line) for line in lines[index + 1 : index + 2]
            ):
                logged = [entry for _, entry in _matches(pattern, lines[max(0, index - 1) : index])]
                detail = logged[0]["message"] if logged else None
                yield Failure(detail or f"{test} failed", subject=test)
        elif match["panic"]:
            yield Failure(match["panic"], subject=test)
        elif not match["indent"] or (test and not match["column"]):
            subject = test if match["indent"] else ""
            yield Failure(match["message"], "", match["path"], int(match["line"]), subject)


def _jest(lines: list[str]) -> Iterator[Failure]:
    heads = list(_matches(r"\s*● (?!Console$)(.+)| FAIL  \S+ > (.+)", lines))
    for (index, head), end in zip(heads, [*(index for index, _ in heads[1:]), len(lines)], strict=False):
        body = [line.strip() for line in lines[index + 1 : end] if line]
        said = _paragraph(body, 0, r"(?!at |>? ?\d+ \||❯|Require stack|Test Suites:)")
        if said and said[0].startswith("Jest encountered an unexpected token"):
            said = [line for line in body if line.startswith("SyntaxError")][:1]
        frames = _matches(r"(?:at|❯) (?:.*\()?((?!.*node_modules)[^\s(]+):(\d+):\d+\)?$", body)
        path, line = next(((frame[1], int(frame[2])) for _, frame in frames), (None, None))
        if said and " error TS" not in said[0]:
            yield Failure(" ".join(said), "", path, line, head[1] or head[2])


def _pytest(lines: list[str]) -> Iterator[Failure]:
    summary = [
        Failure(match[3] or f"{match[2] or match[1]} failed", "", match[1], None, match[2] or "")
        for _, match in _matches(r"(?:FAILED|ERROR) (\S+\.py)(?:::(.+?))?(?: - (.+))?$", lines)
    ]
    heads = _matches(r"_+ (?:ERROR (?:collecting|at \w+ of) )?([^_ ].*?) _+$", lines)
    # The headings can be cut off, or switched off.
    tests = [(index, head[1]) for index, head in heads] or [(0, summary[-1].subject if summary else "")]
    ends = [*(index for index, _ in tests[1:]), len(lines)]
    detailed = [
        _pytest_failure(test, lines[start:end]) for (start, test), end in zip(tests, ends, strict=True)
    ]
    yield from list(filter(None, detailed)) or summary


def _pytest_failure(test: str, lines: list[str]) -> Failure | None:
    said = [match[1] for _, match in _matches(r"E {2,}(\S.*)", lines)]
    raised = [line for line in said if re.match(r"[\w.]*[A-Z]\w+: |assert |[\w.]+Error$", line)] or said
    if not raised:
        return None
    places = [(match[1], int(match[2])) for _, match in _matches(r"(\S+\.py):(\d+):", lines)]
    path, line = places[-1] if places else (None, None)
    is_chain = any("above exception" in line for line in lines)
    return Failure(raised[-1 if is_chain else 0], "", path, line, test)


def _tracebacks(lines: list[str]) -> Iterator[Failure]:
    last: Failure | None = None
    frame = None
    for _, match in _matches(
        r'  File "(.+)", line (\d+)|([\w.]+(?:: .+)?)$|(During handling|The above)', lines
    ):
        if match[1]:
            frame = match
        elif match[4]:
            last = None
        elif frame:
            if last:
                yield last
            last, frame = Failure(match[3], "", frame[1], int(frame[2])), None
    if last:
        yield last


def _anything(lines: list[str]) -> Iterator[Failure]:
    """Gives the first few lines that name an error, leaving out those that only count or announce them."""
    chatter = (
        r"(?i)\b(?:0|no) (?:errors?|fail)|^\W*(?:\d+ (?:errors?|fail|problem)|found \d|warn|ok\b|pass|✓)"
        r"|\bPASSED\b|exit(?:ed with)? (?:code|status)|^\S*make.*\*\*\*.*Error \d|complete log"
        r"|^\W*(?:build )?fail\w*\W*$|^npm (?:error|ERR!) (?:code|path|workspace|location|command|errno)"
    )
    for pattern in (
        r"(?:\w(?:Error|Exception)(?: \[\w+\])?:|(?i:\b(?:error|fatal|panic):|\bERR!|npm error)) ",
        r"(?i)(?<![\w/.-])(?:error|failed|cannot|could not|unable to|not found|no such|denied|refused"
        r"|timed out|no rule to|segmentation fault)(?![\w/-]|\.\w)",
    ):
        named = [line for line in lines if re.search(pattern, line) and not re.search(chatter, line)]
        if named:
            yield from (Failure(line.strip()) for line in named[:3])
            return


_READERS = (
    (["error"], _compilers),
    (["undefined reference", "multiple definition"], _linker),
    (["  error  "], _eslint),
    (["--> "], _rustc),
    ([" panicked at "], _rust_panics),
    ([".go:", "--- FAIL"], _go),
    (["● ", " FAIL  "], _jest),
    (["E  ", "FAILED ", "ERROR "], _pytest),
    (['  File "'], _tracebacks),
)
