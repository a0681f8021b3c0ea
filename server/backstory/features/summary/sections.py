"""Words a digest as the blocks of the eight sections, and says how much each one matters."""

import re
from collections import Counter
from collections.abc import Iterator

from backstory.features.summary.digest import Digest, Problem, is_error
from backstory.features.summary.layout import Block, Level, Section
from backstory.formats.markdown import bullet, code, fenced
from backstory.formats.prose import paragraphs
from backstory.formats.text import cut_middle, one_line, plural
from backstory.rules.gist import is_confirmation

_RECENT = 3


def blocks(digest: Digest) -> list[Block]:
    writers = (_intent, _concepts, _files, _errors, _solving, _messages, _tasks, _current)
    return [block for write in writers for block in write(digest)]


def requests_of(digest: Digest) -> list[str]:
    return [request.text for request in digest.requests if not is_confirmation(request.text)]


def bare_essentials(digest: Digest) -> str:
    """Serves a budget too small for the sections. What matters most comes first, and the rest gets cut."""
    requests = [cut_middle(text, 400) for text in reversed(requests_of(digest))]
    tasks = [f"Task: {todo.text}" for todo in digest.todos if todo.is_open]
    goal = [f"Goal: {digest.goal}"] if digest.goal and digest.goal_status == "active" else []
    return "\n".join([*requests[:1], *goal, *tasks, *requests[1:], digest.last_reply])


def _block(section: Section, noun: str, *forms: tuple[Level, str]) -> Block:
    return Block(section, noun, forms)


def _found(digest: Digest, *kinds: str) -> list[str]:
    return [f"- {kind.capitalize()}: {text}" for kind, text in digest.findings if kind in kinds]


def _intent(digest: Digest) -> Iterator[Block]:
    if digest.carried_over:
        label = "The conversation continues an earlier one, which the agent summed up:\n"
        short, full = (label + fenced(cut_middle(digest.carried_over, size)) for size in (1000, 12_000))
        yield _block(Section.INTENT, "earlier recap", (Level.EARLIER, short), (Level.ROUTINE, full))
    if digest.goal and digest.goal_status != "cleared":
        label = f"The goal ({digest.goal_status or 'active'}):\n"
        short, full = (label + fenced(cut_middle(digest.goal, size)) for size in (400, len(digest.goal)))
        yield _block(Section.INTENT, "goal", (Level.CORE, short), (Level.RECENT, full))
    for number, plan in enumerate(digest.plans, 1):
        is_latest = number == len(digest.plans)
        label = "The plan that the user approved:\n" if is_latest else "An earlier approved plan:\n"
        shortest, short, full = (label + fenced(cut_middle(plan, size)) for size in (400, 2000, len(plan)))
        forms = ((Level.CORE, shortest), (Level.RECENT, short), (Level.EARLIER, full))
        yield _block(Section.INTENT, "plan", *(forms if is_latest else [(Level.TOOL_RESULTS, full)]))
    for text in digest.relayed:
        short, full = ("From another agent:\n" + fenced(cut_middle(text, size)) for size in (400, 4000))
        level = Level.NARRATIVE if digest.requests else Level.WORK
        yield _block(Section.INTENT, "relayed message", (level, short), (Level.TOOL_RESULTS, full))
    requests = requests_of(digest)
    for label, text in zip(("First", "Latest"), requests[:1] + requests[1:][-1:], strict=False):
        level = Level.WORK if label == "First" else Level.NARRATIVE
        yield _block(Section.INTENT, "intent line", (level, f"- {label} request: {one_line(text, 300)}"))


def _concepts(digest: Digest) -> Iterator[Block]:
    names = [code(name) for name, _ in digest.names.most_common(15)]
    endings = Counter(ending[0] for path in digest.edited if (ending := re.search(r"\.\w{1,8}$", path)))
    for label, items in (("Discussed most", names), ("File types", [e for e, _ in endings.most_common(6)])):
        if items:
            yield _block(
                Section.CONCEPTS, "concept list", (Level.NARRATIVE, f"- {label}: {', '.join(items)}")
            )
    for line in _found(digest, "pattern"):
        yield _block(Section.CONCEPTS, "finding", (Level.WORK, line))


def _files(digest: Digest) -> Iterator[Block]:
    if read := [code(path) for path in digest.read if path not in digest.edited]:
        yield _block(Section.FILES, "reading list", (Level.ROUTINE, f"- Only read: {', '.join(read)}"))
    for path, file in digest.edited.items():
        name = f"- {code(path)}" + (f", {plural(file.edits, 'edit')}" if file.edits else "")
        excerpts = "\n" + fenced("\n@@\n".join(file.excerpts), "diff") if file.excerpts else ""
        yield _block(Section.FILES, "file", (Level.WORK, name), (Level.TOOL_RESULTS, name + excerpts))


def _errors(digest: Digest) -> Iterator[Block]:
    pressing = [problem for problem in digest.problems if problem.is_command and not problem.is_solved]
    for problem in digest.problems:
        lines = list(problem.lines)
        errors = [line for line in lines if is_error(line)] or lines.copy()
        # A banner such as "FAIL a.test.js" comes first, and the error itself says more.
        errors.sort(key=lambda line: not re.search(r"(?i)(?:error|exception)\b", line))
        shortest, short, full = (
            _problem_heading(problem, width) + ("\n" + fenced("\n".join(shown)) if shown else "")
            for width, shown in (
                (80, [e[:200] for e in errors[:1]]),
                (160, errors[:5]),
                (500, lines),
            )
        )
        if problem in pressing[-_RECENT:]:
            forms = ((Level.CORE, shortest), (Level.RECENT, short), (Level.EARLIER, full))
            yield _block(Section.ERRORS, "error", *forms)
        elif problem.is_command:
            yield _block(Section.ERRORS, "error", (Level.EARLIER, shortest), (Level.TOOL_RESULTS, full))
        else:
            yield _block(Section.ERRORS, "error", (Level.TOOL_RESULTS, full))


def _problem_heading(problem: Problem, width: int) -> str:
    times = f" {problem.times} times" if problem.times > 1 else ""
    heading = f"- {code(one_line(problem.action, width) or 'a tool')} failed{times}"
    if not problem.is_solved:
        return f"{heading}; not seen to pass since."
    files = ", ".join(code(re.split(r"[\\/]", path)[-1]) for path in problem.cured_by)
    return f"{heading}; passed after edits to {files}." if files else f"{heading}; passed later."


def _solving(digest: Digest) -> Iterator[Block]:
    for number, request in enumerate(digest.requests, 1):
        gist = one_line(" ".join(paragraphs(request.reply)), 280)
        if gist and not digest.last_reply.startswith(request.reply):
            yield _block(Section.SOLVING, "answer", (Level.NARRATIVE, f"- Answer to {number}: {gist}"))
    for line in _found(digest, "decision", "discovery"):
        yield _block(Section.SOLVING, "finding", (Level.WORK, line))


def _messages(digest: Digest) -> Iterator[Block]:
    numbered = list(enumerate((request.text for request in digest.requests), 1))
    recent = [number for number, text in numbered if not is_confirmation(text)][-_RECENT:]
    last_said = {text: number for number, text in numbered}
    for number, text in numbered:
        shortest, short, full = (f"{number}.\n{fenced(cut_middle(text, n))}" for n in (200, 1500, len(text)))
        if is_confirmation(text):
            yield _block(Section.MESSAGES, "confirmation", (Level.ROUTINE, full))
        elif last_said[text] != number and len(text) > 200:
            yield _block(Section.MESSAGES, "repeat", (Level.ROUTINE, f"{number}. As {last_said[text]}."))
        elif number in recent:
            is_latest = number == recent[-1]
            yield _block(
                Section.MESSAGES,
                "request",
                (Level.LATEST_REQUEST if is_latest else Level.CORE, min(full, shortest, key=len)),
                (Level.RECENT, min(full, short, key=len)),
                (Level.RECENT if is_latest else Level.WORK, full),
            )
        else:
            forms = ((Level.WORK, min(full, shortest, key=len)), (Level.EARLIER, full))
            yield _block(Section.MESSAGES, "request", *forms)


def _tasks(digest: Digest) -> Iterator[Block]:
    for line in _found(digest, "task"):
        yield _block(Section.TASKS, "finding", (Level.RECENT, line.replace("Task:", "Mentioned:", 1)))
    for todo in digest.todos:
        if todo.is_open:
            state = " (in progress)" if todo.status == "in_progress" else ""
            yield _block(Section.TASKS, "task", (Level.CORE, bullet(f"[ ] {todo.text}{state}")))


def _current(digest: Digest) -> Iterator[Block]:
    open_todos = sorted((t for t in digest.todos if t.is_open), key=lambda todo: todo.status != "in_progress")
    if open_todos:
        yield _block(Section.CURRENT, "next step", (Level.RECENT, bullet(f"Next: {open_todos[0].text}")))
    if (requests := requests_of(digest)) and not digest.requests[-1].reply:
        line = f"- Still being worked on: {one_line(requests[-1], 160)}"
        yield _block(Section.CURRENT, "next step", (Level.RECENT, line))
    if actions := [code(one_line(action, 160)) for action in dict.fromkeys(digest.last_actions)]:
        line = f"- Last actions: {', '.join(actions)}"
        yield _block(Section.CURRENT, "action list", (Level.TOOL_RESULTS, line))
    if digest.last_reply:
        short, full = (
            "The agent last said:\n" + fenced(cut_middle(digest.last_reply, n)) for n in (600, 3000)
        )
        yield _block(Section.CURRENT, "answer", (Level.RECENT, short), (Level.NARRATIVE, full))
