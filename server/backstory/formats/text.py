"""Reads text as people really save it, and cuts it at its end, in its middle or at a word."""

import codecs
import re

_LINE_END = re.compile(r"\r\n|\r|\n")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def detect_encoding(data: bytes) -> tuple[bytes, str]:
    """Returns the byte order mark that `data` opens with, if any, and the codec of the rest."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark, encoding
    head = data[:200]
    for zeros, others, encoding in ((head[1::2], head[::2], "le"), (head[::2], head[1::2], "be")):
        if zeros.count(0) > len(zeros) / 2 and 0 not in others:
            return b"", f"utf-16-{encoding}"
    try:
        data.decode()
    except UnicodeDecodeError:
        # One damaged byte must not turn a whole UTF-8 file into mojibake.
        if data.decode(errors="ignore").isascii():
            return b"", "cp1252"
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """Reads any bytes as text, with LF line ends and no byte order mark."""
    mark, encoding = detect_encoding(data)
    return with_line_feeds(data[len(mark) :].decode(encoding, errors="replace"))


def with_line_feeds(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Splits lines as an editor counts them: unlike `str.splitlines`, only LF, CRLF and CR end one."""
    return with_line_feeds(text).split("\n")


def well_formed(text: str) -> str:
    """Replaces the lone surrogates that JSON allows and UTF-8 does not."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(text.split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def cut_end(text: str, length: int) -> str:
    """Keeps the first `length` characters, and adds an ellipsis if there were more."""
    return text if len(text) <= length else text[:length] + "…"


def cut_middle(text: str, limit: int, *, whole_lines: bool = False) -> str:
    """Keeps both ends, where commands print their errors, and marks the cut.

    Text that is yet to be redacted needs `whole_lines`, since half a secret is not recognised as one.
    """
    if len(text) <= limit:
        return text
    half = limit // 2
    head, tail = text[:half], text[len(text) - half :]
    if whole_lines:
        head, tail = head.rpartition("\n")[0], tail.partition("\n")[2]
    return f"{head}\n[… {len(text) - len(head) - len(tail)} characters cut …]\n{tail}"


def cut_at_word(text: str, width: int) -> str:
    """Returns one line of at most `width` characters, cut between words and never inside a code span."""
    line = one_line(text)
    if len(line) <= width:
        return line
    cut = line[: width - 1]
    if cut.rfind(" ") > width // 2:
        cut = cut[: cut.rfind(" ")]
    if cut.count("`") % 2 and cut.rfind("`"):
        cut = cut[: cut.rfind("`")]
    return cut.rstrip(" ,;:(") + "…"


def identifier_parts(name: str, *, at_digits: bool = True) -> list[str]:
    """Splits a name where its case changes, and around digits unless words such as `i18n` must stay whole."""
    if name.isalpha() and name.islower():
        return [name]
    case = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])"
    digits = r"(?<=\D)(?=\d)|(?<=\d)(?=\D)" if at_digits else r"(?<=[A-Z]{2})(?=\d)|(?<=\d)(?=[A-Z])"
    return re.split(f"{case}|{digits}", name)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def count_tokens(text: str) -> int:
    """Makes a cautious estimate: four ASCII characters make a token, and so does each other character."""
    ascii_length = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return (ascii_length + 3) // 4 + len(text) - ascii_length
