"""Fills a page's template. All that is put in is escaped, or rendered as inert Markdown."""

import re
from functools import cache
from typing import TYPE_CHECKING, TypedDict

from backstory.features.memory import Memory
from backstory.formats import times
from backstory.formats.text import cut_at_word, cut_end, one_line, plural
from backstory.workspace import files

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
        "title": one_line(title.replace("`", ""), 40),
        "html": page.render(title=title, project=memory.project.name, ago=ago, **values),
    }


def is_here(memory: Memory, path: str | None) -> bool:
    root = memory.checkout.root
    return bool(path and files.relative(root, root / path) and (root / path).is_file())


def _opening(text: str) -> str:
    """A cut just after a fence would leave an empty code block."""
    kept = cut_end("\n".join(text.split("\n")[:8]), 400)
    before, _, last = kept.rpartition("\n")
    return before if last.lstrip().startswith("```") and kept.count("```") % 2 and before else kept


@cache
def _environment() -> "Environment":
    # They are slow to load, and every command loads this module.
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup, escape

    from backstory.formats.note_markdown import html

    def inline(text: str) -> Markup:
        page = html(text).strip()
        return Markup(page[3:-4] if page.startswith("<p>") and page.count("<p>") == 1 else page)

    def titled(text: str) -> Markup:
        """A title stands inside a link, so only its code is marked."""
        return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))

    def diff_lines(escaped: str) -> str:
        kinds = {"+": "added", "-": "removed", "@": "quiet"}
        rows = (f'<span class="{kinds.get(row[:1], "")}">{row or " "}</span>' for row in escaped.splitlines())
        return f'<pre class="diff">{"".join(rows)}</pre>'

    def blocks(text: str) -> Markup:
        fenced = r'(?s)<pre><code class="language-diff">(.*?)</code></pre>'
        return Markup(re.sub(fenced, lambda found: diff_lines(found[1]), html(text)))

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {
        "blocks": blocks,
        "diff": lambda text: Markup(diff_lines(str(escape(text)))),
        "titled": titled,
        "inline": inline,
        "short_hashes": lambda text: re.sub(r"(?<![\w/])([0-9a-f]{10})[0-9a-f]{30}\b", r"\1", text),
        "opening": _opening,
        "cut": cut_at_word,
        "cut_end": cut_end,
        "plural": plural,
        "duration": times.duration,
        "minute": times.minute,
    }
    return environment
