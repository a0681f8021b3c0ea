import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import import_samples as samples
from support.import_samples import SAMPLES

from backstory.features.imports.readers import recognition
from backstory.features.imports.readers.entries import Owner, Pointer, Source, SourceEntry
from backstory.formats.times import parse_time
from backstory.model import Chapter, Context, Note, Skip


def parse(files, **fields):
    texts = {f"/in/{path}": text for path, text in files.items()}
    return list(recognition.parse(Source(path, text, texts, 1.7e9, **fields) for path, text in texts.items()))


def values(files, kind=Note, **fields):
    entries = [found for found in parse(files, **fields) if isinstance(found, SourceEntry)]
    return [entry.value for entry in entries if isinstance(entry.value, kind)]


def said(files, **fields):
    return [(note.kind, note.text) for note in values(files, **fields)]


def skips(files):
    return [found.where.removeprefix("/in/") for found in parse(files) if isinstance(found, Skip)]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_is_read_as_its_format_with_nothing_skipped(name):
    assert {getattr(found, "format", found) for found in parse(SAMPLES[name])} == {name}


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (name, next(iter(SAMPLES[name])))
        for name in SAMPLES
        if name not in ("ai-memory", "auto-memory", "chapters")
    ]
    + [("ai-memory", "projects/srv-kiln-1a2b/project.json"), ("auto-memory", "tests.md")]
    + [("chapters", "chapters/2026-01-05-10-00.md")],
)
def test_a_format_is_recognised_under_any_file_name(name, file):
    assert {found.format for found in parse({"copy.txt": SAMPLES[name][file]})} == {name}


def test_plain_markdown_is_one_note_a_section_under_its_headings():
    assert said(samples.MARKDOWN) == [
        ("workflow", "Kiln › Commands:\n```sh\n# all of them\nmake check\n```"),
        ("fact", "Kiln › Style: No tabs."),
    ]


def test_a_long_section_is_cut_between_items_and_each_part_keeps_its_heading():
    items = [f"- rule {number} {'x' * 90}" for number in range(300)]
    parts = [note.text.split("\n") for note in values({"a.md": "\n".join(["# Rules", *items])})]
    assert len(parts) > 10
    assert {part[0] for part in parts} == {"Rules:"}
    assert [line for part in parts for line in part[1:]] == items


def test_memory_md_in_all_its_dialects():
    notes = values(samples.MEMORY_MD)
    assert [(note.text, note.context, note.critical) for note in notes] == [
        ("Project Memory › Bootstrap Context: Kiln bills by the hour.", None, False),
        ("Keep snake_case column names", "db", False),
        ("Moved invoices to the queue", None, False),
        ("Run codegen before the tests.", "build", True),
        ("Releases are on Tuesdays.", None, False),
        ("Fixed the cron job", None, False),
    ]
    assert (notes[1].created, notes[3].created) == (parse_time("2026-01-05T09:00Z"), parse_time("2026-01-06"))


def test_an_index_line_is_a_note_only_when_its_topic_is_missing():
    assert said(samples.AUTO_MEMORY) == [
        ("fact", "Index: [Lost](lost.md) — deploy by tag"),
        ("fact", "Index › Ports: The API is on 8081."),
        (
            "preference",
            "Tests: use a real database: Do not mock the store. **Why:** a mock hid a broken migration.",
        ),
    ]


@pytest.mark.parametrize(
    ("fresh_since", "kind"), [("2026-01-05T11:00Z", "task"), ("2026-01-05T13:00Z", "fact")]
)
def test_a_stale_current_task_is_dated_and_no_longer_a_task(fresh_since, kind):
    task, *lasting = said(samples.SESSION_CONTEXT, fresh_since=parse_time(fresh_since))
    assert task == (kind, "CURRENT TASK on 2026-01-05: Split the invoice exporter")
    assert lasting == [
        ("decision", "Stream the rows"),
        ("fact", "Session Context › Key Files: `src/export.py` - CSV writer"),
        ("fact", "Lint with make lint"),
    ]


def test_a_chapter_and_what_only_its_outline_says():
    started = parse_time("2026-01-05 10:00")
    parts = ("Rewrote the exporter.",), ("Stream the rows",), ("Tests pass",), ("Add a progress bar",)
    assert values(samples.CHAPTERS, Chapter) == [
        Chapter("Exports", started, started + 5400, *parts, session="s-1", tokens=12000, seconds=5400)
    ]
    assert said(samples.CHAPTERS) == [("fact", "The story: Kiln began as a script.")]


def test_a_decision_keeps_its_rationale_and_loses_the_template():
    (decision, technology) = values(samples.MEMORY_BANK)
    assert (decision.kind, decision.created) == ("decision", parse_time("2026-01-05 10:00"))
    for words in ("Poll instead of using webhooks.", "Rationale:\n*   The vendor drops", "Every minute."):
        assert words in decision.text
    assert technology.text == "Technik › Abhängigkeiten:\n- Python 3.12\n  - mit uv\n- Postgres"


def test_a_decision_log_in_any_language_is_joined_by_its_repeating_headings():
    log = "# Loki\n" + "".join(f"## Päätös\n{what}\n## Perustelu\n{why}\n" for what, why in ("ab", "cd"))
    assert [" ".join(text.split()) for _, text in said({"decisionLog.md": log})] == [
        "Loki › Päätös: a Perustelu: b",
        "Loki › Päätös: c Perustelu: d",
    ]


def test_each_observation_keeps_its_entity():
    assert [text for _, text in said(samples.MCP_MEMORY)] == [
        "Exporter (module): Writes UTF-8",
        "Ledger: Is append-only",
        "Exporter reads from Nowhere",
    ]


def test_basic_memory_gives_prose_observations_and_relations():
    assert said(samples.BASIC_MEMORY) == [
        ("fact", "Exporter: It writes CSV."),
        ("task", "Exporter: add a progress bar"),
        ("decision", "Exporter: Stream rows to disk #perf (large tenants)"),
        ("fact", "Exporter (risk): Disks fill up"),
        ("fact", "Exporter depends on Ledger"),
    ]


def test_a_tour_with_comments_and_a_selection():
    tour = """{
      // Written by hand.
      "title": "T", "steps": [{"file": "a.py", "description": "See http://x, ]", "line": 5,
        "selection": {"start": {"line": 2, "character": 1}, "end": {"line": 5, "character": 1}}},],
    }"""
    (step,) = parse({"a.tour": tour})
    assert (step.value.text, step.pointer) == ("T: See http://x, ]", Pointer("a.py", 2, 4))


def test_the_tree_without_its_templates_and_what_its_backup_repeats():
    assert set(said(samples.TREE)) == {
        ("architecture", "Queue: broker: postgres skip locked"),
        ("architecture", "Memory limit: 2 GB a worker"),
        ("decision", "Store prices in cents\nReason: No drift"),
        ("task", "Rotate the logs"),
        ("task", "Pin the linter"),
        ("fact", "Staging resets on Mondays"),
        ("debt", "Two date parsers"),
        ("solution", "Token expired\nSolution: Sync the clock"),
        ("discovery", "Rounding: Half-even avoids bias"),
    }
    assert [note.text for note in values(samples.TREE) if note.status == "done"] == ["Pin the linter"]
    assert {entry.owner for entry in parse(samples.TREE)} == {Owner("kiln", "/srv/kiln")}
    contexts = {context.name: context.status for context in values(samples.TREE, Context)}
    assert contexts == {"login": "active", "setup": "completed", "price_rules": "paused"}
    (chapter,) = values(samples.TREE, Chapter)
    assert (chapter.happened, chapter.continuity) == (("Moved prices to cents",), ("Backfill old orders",))


def test_one_bad_line_spoils_no_other():
    text = (
        '{"text": "a"}{"text": "b"}\n{"text": "cut\n\n[1]\n{"kind": "fact"}\n{"text": "cut{"text": "c"}\n'
        f'{{"text": "d \\ud800", "created": "01/02/2024", "weight": NaN}}\n'
        f'{"[" * 5000}\n{{"Text": "e\u2028f"}}'
    )
    assert [text for _, text in said({"a.jsonl": text})] == ["a", "b", "c", "d \ufffd", "e\u2028f"]
    assert sorted(skips({"a.jsonl": text})) == [f"a.jsonl:{line}" for line in (2, 4, 5, 6, 7, 8)]


def test_a_cut_off_document_keeps_what_came_before_the_cut():
    text = json.dumps(samples.KILN, indent=2).partition("the logs")[0]
    assert ("decision", "Store prices in cents\nReason: No drift") in said({"kiln.json": text})
    assert skips({"kiln.json": text}) == [f"kiln.json:{text.count(chr(10)) + 1}"]


@pytest.mark.parametrize(
    ("clean", "typed", "skipped"),
    [
        ('"/srv/kiln",', '"/srv/kiln"', 1),
        ('"/srv/kiln",', '"/srv/kiln,', 1),
        ('"/srv/kiln",', '"/srv/kiln",\n  <<<<<<< HEAD', 1),
        ('{\n  "project', '```json\n# Saved by hand\n{\n  "project', 0),
        ('"completed"', '"COMPLETED."', 0),
        ("2025-03-02", "03/02/2025", 1),
    ],
)
def test_one_slip_in_a_document_loses_no_note(clean, typed, skipped):
    text = json.dumps(samples.KILN, indent=2)
    assert said({"kiln.json": text.replace(clean, typed)}) == said({"kiln.json": text})
    assert len(skips({"kiln.json": text.replace(clean, typed)})) == skipped


def test_stray_characters_do_not_change_the_format():
    assert said({"a.md": "#\xa0Ports\n-\xa0Use 8081\n" + "\0" * 500})[0][1].startswith("Ports")
    assert said({"a.jsonl": '{"text": "a, }", "kind": "Decision.",}\n{"text": "b"}'})[0] == (
        "decision",
        "a, }",
    )


@pytest.mark.parametrize("path", ["memory.json", "projects/app/package.json", "sessions/a.json"])
def test_other_tools_json_is_not_guessed_at(path):
    seems = "it seems to be another tool's JSON, with the fields name, dependencies. A note needs a `text`"
    assert parse({path: '{"name": "app", "dependencies": {"left-pad": "1"}}'}) == [
        Skip(f"/in/{path}:1", f"not in a format that Backstory imports: {seems}")
    ]


FILES = [(name, path) for name, files in SAMPLES.items() for path in files]
SCRAPS = st.sampled_from(
    ["---\n", "\n# ", "\n## ", "\n- ", "```", "[", "]", "{", "}", '"', ":", "\0", "9" * 30]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)


def assert_well_formed(parsed):
    for found in parsed:
        assert found.where.startswith("/in/")
        if isinstance(found, SourceEntry):
            json.dumps(found.value, default=dict, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(("name", "path"), FILES[::2])
@given(data=st.data())
def test_no_damage_to_the_text_crashes_a_parser(name, path, data):
    text = SAMPLES[name][path]
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + data.draw(SCRAPS | st.text(max_size=5))
            + text[start + data.draw(st.integers(0, 30)) :]
        )
    assert_well_formed(parse({path: text}))


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("name", ["jsonl", "ai-memory", "mcp-memory", "codetour", "claude-mem"])
@given(data=st.data())
def test_no_value_of_another_type_crashes_a_parser(name, data):
    is_lines = name in ("jsonl", "mcp-memory")
    files = {
        path: [json.loads(part) for part in (text.splitlines() if is_lines else [text])]
        for path, text in SAMPLES[name].items()
    }
    for _ in range(4):
        holder, key = data.draw(st.sampled_from(list(slots(list(files.values())))[1:]))
        holder[key] = data.draw(JSON)
    assert_well_formed(parse({path: samples.lines(*records) for path, records in files.items()}))
