"""Plants decisions in a real repository's past, so that they stand out neither by date nor by being alone.

Each is dated at random within the life of its file, and applied at the head. The file then gets two later
one-line changes, a commit and a chat, whose words are those of the repository's own small commits.
"""

import os
import random
import subprocess
from typing import NamedTuple

from support.transcripts import Claude

from backstory.formats.commits import prose_of


def git(clone, *arguments, at=None, given=None):
    dates = {f"GIT_{role}_DATE": f"{at} +0000" for role in ("AUTHOR", "COMMITTER")} if at else {}
    command = ["git", "-C", clone, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
    return subprocess.run(command, input=given, env=os.environ | dates, capture_output=True).stdout.decode()


def small_commits(clone, head):
    entries = git(clone, "log", "--no-merges", "-600", "--format=%x00%B%x01", "--name-only", head).split("\0")
    parts = [entry.split("\1") for entry in entries[1:]]
    return [prose_of(message) for message, files in parts if len(files.split()) == 1 and len(message) < 700]


class Change(NamedTuple):
    at: int
    file: str
    old: str
    """If it is empty, the new text goes at the end of the file."""
    new: str
    message: str | None = None
    chat: list | None = None
    only_talk: bool = False
    """The chat is about the code, and edits nothing."""
    task: str | None = None


def changes(clone, head, tasks):
    chance, borrowed, found = random.Random(0), small_commits(clone, head), []
    end = int(git(clone, "log", "-1", "--format=%ct", head))
    for file in dict.fromkeys(task["file"] for task in tasks):
        born = int((git(clone, "log", "--format=%ct", head, "--", file).split() or [end - 60 * 86400])[-1])
        times = sorted(chance.randint(min(born, end - 86400), end) for _ in range(4))
        for task, at in zip([task for task in tasks if task["file"] == file], times, strict=False):
            if "beside" in task:
                found.append(Change(at - 3600, file, "", task["beside"]))
            given = {name: task[name] for name in Change._fields if name in task}
            found.append(Change(at, task=task["id"], **given))
        for number, at in enumerate(times[2:]):
            subject, _, body = (message := chance.choice(borrowed)).partition("\n")
            chat = [{"role": "user", "text": subject}, {"role": "assistant", "text": body.strip() or "Done."}]
            line = f"// {subject.rpartition(': ')[2]} ({number})"
            found.append(Change(at, file, "", line, *((None, chat) if number else (message, None))))
    return sorted(found, key=lambda change: change.at)


def without(planned, absent):
    """New code still comes, though with no word on it, since later work needs something to be about."""
    return [
        change._replace(message=None, chat=None) if change.task in absent else change
        for change in planned
        if change.task not in absent or not change.old
    ]


def plant(clone, head, planned, sessions):
    """Makes the commits and the files, and writes the chats into `sessions`."""
    texts = {change.file: git(clone, "show", f"{head}:{change.file}") for change in planned}
    stream = []
    for number, (at, file, old, new, message, chat, only_talk, _) in enumerate(planned):
        texts[file] = texts[file].replace(old, new, 1) if old else f"{texts[file]}{new}\n"
        message, committed = message or "Small fixes", at - 600 if only_talk else at + 600
        stream += [
            f"commit refs/heads/planted\ncommitter Dev <dev@example.com> {committed} +0000\n",
            f"data {len(message.encode())}\n{message}\n",
            "" if number else f"from {head}\n",
            f"M 644 inline {file}\ndata {len(texts[file].encode())}\n{texts[file]}\n",
        ]
        if chat:
            session = Claude(clone, at)
            for turn in chat:
                getattr(session, turn["role"])(turn["text"], sessionId=f"planted-{number}")
            if not only_talk:
                session.edit(str(clone / file), old, new).assistant("Done.")
            session.write(sessions / f"planted-{number}.jsonl")
    git(clone, "fast-import", "--force", "--quiet", given="".join(stream).encode())
    git(clone, "symbolic-ref", "HEAD", "refs/heads/planted")
    for file, text in texts.items():
        (clone / file).parent.mkdir(parents=True, exist_ok=True)
        (clone / file).write_text(text, "utf-8")
