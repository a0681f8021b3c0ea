"""Finds the rows of a transcript that the user took back. A rewind leaves them in the file."""

from typing import Literal, NamedTuple

from backstory.formats.loose_json import mapping, mappings, number, string, texts
from backstory.formats.transcripts import speakers
from backstory.model import Json

_Role = Literal["prompt", "work", "aside"]


class _Node(NamedTuple):
    place: int
    role: _Role
    children: list["_Node"]


class Tree:
    """Takes rows in order, each with its place in the file."""

    def __init__(self) -> None:
        self.abandoned: dict[int, int] = {}
        """This maps the place of each row that was taken back to the place of the row that did it."""
        self.reaches_back = False
        """A rewind may lead to a row before the first one that was added."""
        self._nodes: dict[str, _Node] = {}
        self._last: _Node | None = None
        self._parents: dict[int, _Node] = {}
        self._line: list[int] = []
        self._marks: dict[str, int] = {}
        self._prompts: list[int] = []

    def add(self, place: int, row: Json) -> None:
        if "parentUuid" in row:
            self._link(place, row)
        elif row.get("type") == "queue-operation" and self._last:
            self._last.children.append(_Node(place, "aside", []))
        elif "payload" in row:
            self._codex(place, mapping(row["payload"]))
        elif "$rewindTo" in row:
            self._cut(place, self._marks.get(string(row["$rewindTo"])))
        elif name := string(row.get("id")):
            self._marks.setdefault(name, len(self._line))
            self._line.append(place)

    def _link(self, place: int, row: Json) -> None:
        """Claude Code's rows name their parent. Only a prompt in the place of an earlier one is a rewind.

        Parallel tool calls and notices branch too, and a parent that is missing proves nothing.
        """
        name = string(row.get("uuid"))
        if not name or name in self._nodes or row.get("isSidechain"):
            return
        node = self._last = self._nodes[name] = _Node(place, _role(row), [])
        parent_name = string(row.get("parentUuid")) or string(row.get("logicalParentUuid"))
        if (parent := self._nodes.get(parent_name)) is None or parent is node:
            self.reaches_back |= bool(parent_name) and node.role == "prompt"
            return
        parent.children.append(node)
        self._parents[place] = parent
        if node.role == "prompt":
            self._replace_earlier(node)
        # Work that goes on in a branch shows that it lives, as when two terminals hold one session.
        if parent.place in self.abandoned and node.role == "aside":
            self.abandoned[place] = self.abandoned[parent.place]
        elif parent.place in self.abandoned:
            self._revive(parent)

    def _replace_earlier(self, prompt: _Node) -> None:
        node = prompt
        while (parent := self._parents.get(node.place)) is not None:
            for sibling in parent.children:
                if sibling is not node and _opens_with_prompt(sibling):
                    for place in _places(sibling):
                        self.abandoned.setdefault(place, prompt.place)
            if parent.role != "aside":
                return
            node = parent

    def _revive(self, node: _Node | None) -> None:
        while node and self.abandoned.pop(node.place, None) is not None:
            node = self._parents.get(node.place)

    def _codex(self, place: int, event: Json) -> None:
        kind = event.get("type")
        if kind == "thread_rolled_back":
            if (count := number(event.get("num_turns")) or 0) > 0:
                self.reaches_back |= count > len(self._prompts)
                self._cut(place, self._prompts[-count:][0] if self._prompts else None)
                del self._prompts[-count:]
            return
        if kind == "user_message" or mapping(event.get("item")).get("type") == "UserMessage":
            self._prompts.append(len(self._line))
        self._line.append(place)

    def _cut(self, place: int, start: int | None) -> None:
        if start is None:
            self.reaches_back = True
            return
        self.abandoned |= dict.fromkeys(self._line[start:], place)
        del self._line[start:]


def _role(row: Json) -> _Role:
    if row.get("type") == "assistant":
        return "aside" if mapping(row.get("message")).get("model") == "<synthetic>" else "work"
    content = mapping(row.get("message")).get("content")
    if row.get("isCompactSummary") or any(block.get("type") == "tool_result" for block in mappings(content)):
        return "work"
    is_typed = (
        row.get("type") == "user" and not row.get("isMeta") and any(map(speakers.typed, texts(content)))
    )
    return "prompt" if is_typed else "aside"


def _opens_with_prompt(node: _Node) -> bool:
    waiting = [node]
    while waiting:
        if (node := waiting.pop()).role == "prompt":
            return True
        waiting += node.children if node.role == "aside" else []
    return False


def _places(node: _Node) -> list[int]:
    found = [node]
    for each in found:
        found += each.children
    return [each.place for each in found]
