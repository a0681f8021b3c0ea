"""Makes the JSON of a commit and of a document's section, as search, `show` and `why` give them."""

from typing import Literal, TypedDict

from backstory.formats.commits import Commit, references
from backstory.formats.times import iso
from backstory.store.documents import Section


class CommitJson(TypedDict):
    type: Literal["commit"]
    id: str
    text: str
    created: str
    author: str
    files: list[str]
    reverted_by: str | None
    references: list[str]


class DocJson(TypedDict):
    type: Literal["doc"]
    id: str
    text: str
    created: str
    path: str
    line: int
    title: str
    status: str | None


def commit_json(commit: Commit) -> CommitJson:
    return {
        "type": "commit",
        "id": commit.hash,
        "text": commit.message,
        "created": iso(commit.at),
        "author": commit.author,
        "files": commit.files,
        "reverted_by": commit.reverted_by,
        "references": references(commit.prose),
    }


def section_json(section: Section) -> DocJson:
    return {
        "type": "doc",
        "id": section.id,
        "text": section.text,
        "created": iso(section.at),
        "path": section.path,
        "line": section.line,
        "title": section.title,
        "status": section.status,
    }
