"""Users' text inside Markdown, where it must stay text."""

import re

from backstory.formats.text import with_line_feeds

# No more than can make markup, since some editors show the backslashes. `$(` is an icon in VS Code.
_MARKUP = (
    r"(?m)[\\`*\[\]<~|]|&(?=#?\w+;)|\$(?=\()|(?<![^\W_])_|_(?![^\W_])"
    r"|^(?P<before>[ \t]*(?:\d+(?=[.)]))?)(?:[#>+=-]|(?<=\d)[.)](?!\S))"
)
_BACKTICKS = re.compile(r"`+")
_CODE_BLOCK = re.compile(r"(?ms)^ *(`{3,})[\w+#-]*\n(.{1,2000}?)\n *\1$")


def escape(text: str) -> str:
    """The result renders as typed: it can make no link, image, heading or HTML."""
    escaped = re.sub(_MARKUP, lambda found: f"{found['before'] or ''}\\{found[0][-1]}", with_line_feeds(text))
    # Indentation would start a code block, and is dropped from a paragraph.
    return re.sub(r"(?m)^[ \t]+", lambda found: "\u00a0" * len(found[0].expandtabs(4)), escaped).replace(
        "\n", "  \n"
    )


def fenced(text: str, language: str = "") -> str:
    """Makes a code block that the text cannot close."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def code(text: str) -> str:
    """Makes an inline code span that the text cannot close."""
    ticks = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}"


def with_code_in_spans(text: str) -> str:
    """Readies a note for a single line, where a code block's fences and language would read as words."""
    return _CODE_BLOCK.sub(lambda found: code(found[2]), text) if "```" in text else text


def bullet(text: str) -> str:
    """Makes one list item, however many lines the text has."""
    return "- " + text.replace("\n", "\n  ")


def _longest_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
