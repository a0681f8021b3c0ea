"""The brief, chapters, the outline and the Promote queue."""

from backstory.features.book import brief, chapters, promote_queue, working_memory
from backstory.features.book.render import chapter_json
from backstory.formats.json_views import note_json
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("brief")
def project_brief(call: Call, budget: int | None = None) -> Json:
    return brief.brief_json(call.memory, budget)


@command("outline")
def outline(call: Call) -> Json:
    return {"text": chapters.outline(call.memory)}


@command("chapters")
def list_chapters(call: Call) -> list[Json]:
    return [chapter_json(each) for each in chapters.listing(call.memory)]


@command("chapter.list")
def list_chapters_as_the_terminal_names_it(call: Call) -> list[Json]:
    return list_chapters(call)


@command("chapter.show")
def show(call: Call, id: str | None = None) -> Json:
    return chapter_json(chapters.find(call.memory, id), whole=True)


@command("chapter.close")
def close(call: Call, summary: str | None = None) -> Json | None:
    closed = chapters.close(call.memory, summary)
    return chapter_json(closed, whole=True) if closed else None


@command("checkpoint")
def checkpoint(call: Call) -> list[Json]:
    return [each.as_json() for each in promote_queue.candidates(call.memory)]


@command("dismiss")
def dismiss(call: Call, id: str) -> Json:
    return note_json(promote_queue.dismiss(call.memory, id))


@command("working_memory")
def working_memory_file(call: Call) -> Json:
    return {"path": str(working_memory.path(call.memory))}
