"""Fills a page's template. All that is put in is escaped, or rendered as inert Markdown."""

from functools import cache
from typing import TYPE_CHECKING, TypedDict

from backstory.features.memory import Memory
from backstory.formats import times
from backstory.formats.text import cut_at_word, one_line, plural

if TYPE_CHECKING:
    from jinja2 import Environment


class View(TypedDict):
    title: str
    html: str
    """It holds no script or style. `data-do` names a link's command, and `data-with` its argument."""


def view(memory: Memory, template: str, title: str, **values: object) -> View:
    def ago(at: float | str) -> str:
        return times.ago(times.from_iso(at) if isinstance(at, str) else at, memory.now())

    page = _environment().get_template(f"{template}.html")
    return {
        "title": one_line(title, 40),
        "html": page.render(title=title, project=memory.project.name, ago=ago, **values),
    }


@cache
def _environment() -> "Environment":
    # They are slow to load, and every command loads this module.
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    from backstory.formats.note_markdown import html

    def inline(text: str) -> Markup:
        page = html(text).strip()
        return Markup(page[3:-4] if page.startswith("<p>") and page.count("<p>") == 1 else page)

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {
        "blocks": lambda text: Markup(html(text)),
        "inline": inline,
        "cut": cut_at_word,
        "plural": plural,
        "duration": times.duration,
        "minute": times.minute,
    }
    return environment
