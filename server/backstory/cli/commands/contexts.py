"""`backstory context`."""

from backstory.cli import display
from backstory.cli.dispatch import Show, shows
from backstory.cli.session import Session
from backstory.commands import contexts
from backstory.formats.text import one_line
from backstory.formats.times import duration


@shows(contexts.list_contexts)
def listed(_session: Session, found: list[contexts.Context]) -> None:
    rows = [
        (
            f"{'▸' if row['leading'] else ' '} {row['name']}",
            row["status"],
            duration(row["seconds"]),
            str(len(row["tasks"]) or ""),
            row["reason"] if row["status"] == "active" else "",
        )
        for row in found
    ]
    if rows:
        display.table(("  context", "status", "time", "tasks", "why"), rows)
    else:
        display.hint("No contexts yet. They come from your work, or: backstory context start NAME")


def _details(verb: str) -> Show[contexts.Context]:
    def show(_session: Session, context: contexts.Context) -> None:
        display.success(f"{verb} {context['name']}")
        for file in context["key_files"]:
            display.say(f"  {file['path']}:{file['line']}")
        for task in context["tasks"]:
            display.say(f"  ☐ {one_line(task['text'], 90)}")
        for linked in context["links"]:
            display.hint(f"  {linked['source']} {linked['kind']} {linked['target']}")

    return show


shows(contexts.start)(_details("Working on"))
shows(contexts.resume)(_details("Resumed"))
shows(contexts.complete)(_details("Completed"))
shows(contexts.archive)(_details("Archived"))
shows(contexts.link)(_details("Links of"))
