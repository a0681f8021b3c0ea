"""Everything that reads text from outside, each as a function of that text alone.

python -m support.parsers LENGTH feeds each repetitions of that length, which stall a careless pattern.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from backstory.errors import BackstoryError
from backstory.features import promotion
from backstory.features.book.working_memory import layout
from backstory.features.fixes import fingerprints, packages, patches
from backstory.features.lessons import commit_messages, extraction, overturning, reversals
from backstory.features.recall import periods
from backstory.features.settings.layers import Sources
from backstory.features.settings.validation import validate
from backstory.features.sync import wire
from backstory.features.team import entries
from backstory.features.team.file import TeamFile
from backstory.formats import diffs, documents, injected, jsonc, prose, text, times
from backstory.lsp.positions import path_of
from backstory.model import Note
from backstory.rules import commands, failures, identity, paths, prompts, terms
from backstory.rules.paths import stays_inside
from backstory.rules.secrets.redaction import redact
from backstory.rules.statements import statements_in
from backstory.store.exchanges import Exchange, Step
from backstory.workspace.gitignore import is_ignored_by
from backstory.workspace.sync_remote import without_credentials


def _team_file(given):
    file = TeamFile(given.encode())
    assert file.content() == given.encode()
    return file.items("Semantic Memory"), file.prose("Semantic Memory"), file.conflict_line()


def _time(given):
    at = times.parse_time(given)
    return at and times.iso(at)


def _jsonc(given):
    with suppress(ValueError):
        jsonc.loads(given)


PARSERS = {
    "bytes": lambda given: text.decode(given.encode("utf-16")[3:]).encode(),
    "times": _time,
    "periods": lambda given: periods.named_period(given[:2000], 1_790_000_000),
    "terms": lambda given: (terms.index_terms(given), terms.query_terms(given[:2000])),
    "secrets": redact,
    "commands": lambda given: (commands.purposes(given), commands.words_of(given)),
    "output": lambda given: [
        fingerprints.fingerprint(each) for each in failures.errors_in(failures.plain(given))
    ],
    "diffs": lambda given: patches.net(diffs.replacements_in("a.py", given)),
    "prompts": lambda given: [
        read(given) for read in (prompts.to_remember, prompts.topic_asked, prompts.is_farewell)
    ],
    "messages": lambda given: [statements_in(role, given) for role in ("user", "assistant")],
    "commits": commit_messages.lessons_in,
    "lessons": lambda given: extraction.lessons_of(
        Exchange("", "", "", "", 0, given, steps=(Step("prose", 0, given),))
    ),
    "rulings": lambda given: (overturning.turning_sentences(given), reversals.chance_of(given, given)),
    "prose": lambda given: [
        prose.sentences(each) for each in prose.paragraphs(injected.without_injected(given))
    ],
    "documents": documents.parse_document,
    "instructions": lambda given: promotion.with_note(given.encode(), Note("Rates are fractions")),
    "working memory": lambda given: list(layout.parse(f"## Discoveries\n{given}")),
    "team file": lambda given: _team_file(f"## Semantic Memory\n{given}"),
    "team entries": entries.parse,
    "sync records": wire.read,
    "jsonc": _jsonc,
    "front matter": lambda given: validate(Sources(given, "", {}, {}), Path("config.toml")),
    "settings": lambda given: validate(
        Sources("", given, {}, {"BACKSTORY_TRACKING__IGNORE": given}), Path("c")
    ),
    "manifests": lambda given: [packages.versions(each, lambda _path: given) for each in packages.ECOSYSTEMS],
    "ignore files": lambda given: is_ignored_by("src/aaaaaaaaaaaaaaaaaaaaaaaa/app.py", given),
    "names": lambda given: (identity.context_name(given), stays_inside(given), paths.is_private(given)),
    "remotes": lambda given: (identity.normal_remote(given[:4000]), without_credentials(given[:4000])),
    "uris": lambda given: path_of(f"file://{given[:4000]}"),
}

PIECES = [
    *" \n\t\r\0\\/'\"`*_#-+=.,:;!?@$%&|~^[](){}<>a0A缓🌱İ\ufeff\u2028²",
    *(
        "a ",
        "a.",
        "a=",
        "a: ",
        "a/",
        "1.",
        "- ",
        "> ",
        "# ",
        "\n- ",
        "\n  ",
        "---\n",
        "```\n",
        "*a",
        "[a](",
        "/*",
        "//",
    ),
    *(
        "<!--",
        "-->",
        "<private>",
        "<backstory>",
        "@@ -1,2 +1,2 @@\n",
        "\x1b[",
        "://",
        "%00",
        "password",
        "-----BEGIN ",
    ),
    *(
        "error: ",
        "E   ",
        " at ",
        'File "a.py", line 1',
        "a.py:1:1: ",
        "remember that ",
        "we decided to ",
        "because ",
    ),
    *(
        "2026-02-30",
        "9999",
        "0001-01-01",
        " days ago",
        "last ",
        "May ",
        "1e999",
        "memory:\n",
        "&a ",
        "!!",
        "git ",
        "rm ",
    ),
    *(
        "[tracking]\n",
        "ignore = ",
        '{"type": "note", ',
        '"value": ',
        "null",
        "[target: ",
        "[x] ",
        "sudo ",
        "&&",
    ),
]


def parse(name, given):
    """A refusal is an answer too."""
    with suppress(BackstoryError):
        PARSERS[name](given)


if __name__ == "__main__":
    for name in PARSERS:
        for piece in PIECES:
            began = time.process_time()
            parse(name, f"a{piece * (int(sys.argv[1]) // len(piece))}a")
            print(f"{time.process_time() - began:.2f} {name} {piece!a}", flush=True)
