"""Searching memory, keeping its index, and notes that are alike."""

from typing import Any

import click

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import recall
from backstory.features.history import reading
from backstory.features.recall import by_meaning
from backstory.formats.json_views import NoteJson, note_from_json
from backstory.formats.text import one_line, plural
from backstory.formats.times import ago, from_iso

# No server may be running, so each search reads what is new, for a second or two at most.
_READ_BEFORE_A_SEARCH = 500


@handles(recall.recall)
@click.argument("query", nargs=-1, required=True)
def search(session: Session, query: tuple[str, ...], **filters: Any) -> None:
    if len(query) > 1 and (flag := next((word for word in query if word.startswith("--")), None)):
        raise click.UsageError(f"No such option: {flag}. To search for it, put the whole query in quotes.")
    memory = session.memory
    is_read = reading.catch_up_briefly(memory)
    unread = by_meaning.catch_up(memory, _READ_BEFORE_A_SEARCH)
    filters["nearest"] |= not session.as_json
    hits = recall.recall(session, " ".join(query), **filters)

    def show() -> None:
        is_sure = bool(hits) and not hits[0].get("unsure")
        if not is_sure:
            display.hint("Nothing matches clearly. The nearest:" if hits else "Nothing found.")
        for hit in hits:
            _show_hit(hit, memory.now())
        if not is_read:
            display.hint("Older history is still unread. To search all of it, run: backstory index")
        elif unread:
            display.hint(f"To search {plural(unread, 'more passage')} by meaning too, run: backstory index")
        elif not is_sure and memory.settings.recall.by_meaning and not by_meaning.loaded(memory):
            how = "To search all of it by meaning too, run: backstory index"
            display.hint(by_meaning.missing_libraries() or how)

    session.answer(hits, show)


@shows(recall.show)
def show_whole(session: Session, hit: recall.Hit) -> None:
    now = session.memory.now()
    if hit["type"] == "note":
        display.note(hit, now)
        _show_correction(hit, now)
        return
    click.echo(f"{display.styled(_name(hit), fg='yellow')}  {_facts(hit, now)}\n")
    if hit["type"] == "message" and hit["request"]:
        display.say("\n".join(f"> {line}" for line in hit["request"].split("\n")))
        display.say(hit["text"].removeprefix(hit["request"]).removeprefix("\n"))
    else:
        display.say(hit["text"].rstrip())
    _show_correction(hit, now)
    if (hit["type"] == "commit" or hit["type"] == "message") and hit.get("files"):
        display.hint("\n".join(["", *hit["files"]]))


@shows(recall.index)
def indexed(session: Session, result: recall.Indexed) -> None:
    if result["model"]:
        display.success(f"Up to date: {plural(result['embedded'], 'passage')} read with {result['model']}")
    elif session.memory.settings.recall.by_meaning:
        display.success(f"Up to date. {by_meaning.missing_libraries()}")
    else:
        display.success("Up to date: search by meaning is turned off")


@shows(recall.list_alike)
def alike(session: Session, pairs: list[tuple[NoteJson, NoteJson]]) -> None:
    for pair in pairs:
        for note in pair:
            display.note(note, session.memory.now())
        display.say()
    display.hint("To keep one of a pair: backstory merge ID --into ID" if pairs else "No notes are alike.")


def _show_hit(hit: recall.Hit, now: float) -> None:
    name, mark = _name(hit), note_from_json(hit).mark if hit["type"] == "note" else ""
    click.echo(f"{display.styled(name, fg='yellow')}  {mark}{_highlighted(hit)}")
    project = display.styled(f"{hit['project']}  ", fg="magenta") if "project" in hit else ""
    click.echo(" " * (len(name) + 2) + project + _facts(hit, now))
    _show_correction(hit, now, " " * (len(name) + 2))


def _show_correction(hit: recall.Hit, now: float, indent: str = "") -> None:
    if later := hit.get("correction"):
        when = ago(from_iso(later["at"]), now)
        display.say(f"{indent}You said later ({when}): {one_line(later['text'], 300)}")


def _name(hit: recall.Hit) -> str:
    """`show` takes this, and git takes a commit's too."""
    return hit["id"][:12] if hit["type"] == "commit" else hit["id"]


def _facts(hit: recall.Hit, now: float) -> str:
    warning = ""
    if hit["type"] == "note":
        return display.note_facts(note_from_json(hit), now)
    if hit["type"] == "commit":
        facts = [hit["author"], "" if hit["snippet"].startswith(hit["title"][:40]) else hit["title"]]
        facts += [f"its diff removes {hit['removed']}"] if "removed" in hit else []
        warning = f"reverted by {hit['reverted_by'][:12]}  " if hit["reverted_by"] else ""
    elif hit["type"] == "doc":
        facts = [f"{hit['path']}:{hit['line']}", hit["title"].rpartition(" > ")[2], hit["status"] or ""]
    elif hit["type"] == "message":
        is_reply = hit["role"] != "user" and hit["request"]
        facts = [f"the agent, asked: {hit['request']}" if is_reply else hit["role"]]
    else:
        facts = [hit["title"]]
    # A section is as old as its file's last change, unless it is a decision record.
    when = "file changed " if hit["type"] == "doc" and not hit["status"] else ""
    line = " · ".join(
        [hit["type"], when + ago(from_iso(hit["created"]), now), *(one_line(x, 80) for x in facts if x)]
    )
    return (warning and display.styled(warning, fg="red")) + display.styled(line, dim=True)


def _highlighted(hit: recall.Hit) -> str:
    text, pieces, shown = hit["snippet"], [], 0
    for start, end in hit["marks"]:
        start = max(start, shown)
        pieces += [display.safe(text[shown:start]), display.styled(text[start:end], bold=True)]
        shown = max(end, shown)
    return "".join(pieces) + display.safe(text[shown:])
