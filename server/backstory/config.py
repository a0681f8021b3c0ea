"""Every setting, with its default and meaning. `features.settings` layers and validates them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")

TEAM_FILE = ".memory.md"


class Option(Generic[T]):
    """A setting is typed like its default. Only `shared` ones may come from a repository."""

    def __init__(
        self,
        default: T,
        meaning: str,
        *,
        least: float = 0,
        most: float | None = None,
        choices: tuple[str, ...] = (),
        shared: bool = False,
    ) -> None:
        self.default = default
        self.meaning = meaning
        self.least = least
        self.most = most
        self.choices = choices
        self.shared = shared

    def __set_name__(self, section: type["Section"], name: str) -> None:
        self.key = f"{section.name}.{name}"

    def __get__(self, section: "Section", _owner: type) -> T:
        value: T = section.values.get(self.key, self.default)
        return value


def threshold(default: T, meaning: str, *, least: float = 1, most: float | None = None) -> Option[T]:
    return Option(default, meaning, least=least, most=most, shared=True)


def words(*defaults: str) -> list[str]:
    return list(defaults)


class Section:
    name: str

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values


class Tracking(Section):
    name = "tracking"
    enabled = Option(True, "Watch the work. Notes and recall work either way.", shared=True)
    ignore = Option(words(), "More paths that give no context and no edits, as globs.", shared=True)
    gather = Option(True, "Gather decisions, tasks, fixes and workflows automatically.", shared=True)
    scripts_count_as_user = Option(False, "Take the prompts of one-shot runs, such as `claude -p`, as yours.")


class Contexts(Section):
    name = "contexts"
    aliases = Option(dict[str, str](), "Folder names and the context that each stands for.", shared=True)
    keywords = Option(dict[str, str](), "More keywords and the context that each points to.", shared=True)
    switch_seconds = threshold(90, "Seconds that other evidence must last before it takes the lead.", least=0)
    active_minutes = threshold(30, "Minutes of other work after which a context pauses.")
    archive_days = threshold(30, "Days without work after which a context is archived.")
    pause_minutes = threshold(5, "A longer gap between events is not working time.")
    interest_hours = threshold(72, "Hours in which a key file's interest halves.")
    key_files = threshold(5, "Key files shown and reopened for a context.", most=50)


class Saves(Section):
    name = "saves"
    interval_minutes = threshold(15, "Minutes of active work between saves.")
    idle_minutes = threshold(30, "Minutes without activity that save and close the chapter.")
    tokens = threshold(1000, "Tokens of agent conversation that cause a save.")
    lines = threshold(100, "Distinct changed lines that cause a save.")
    files = threshold(5, "Files changed in one operation that cause a save.")
    created_deleted = threshold(3, "Files created or deleted that cause a save.")
    keep_all_days = threshold(2, "Days for which every save is kept; older ones thin out.")
    disabled = Option(words(), "Names of triggers that never fire.", shared=True)


class Notes(Section):
    name = "notes"
    similarity = threshold(0.7, "How alike two notes must be to be offered for merging.", least=0, most=1)
    code_lens = Option(True, "Show a code lens above noted lines.")


class Brief(Section):
    name = "brief"
    budget = threshold(1500, "Tokens that the brief may take.", least=50)
    git_milliseconds = threshold(
        400, "How long an agent's brief waits for git. A person's waits five times as long.", most=10_000
    )


class Window(Section):
    name = "window"
    save_percent = threshold(75, "Share of an agent's window at which Backstory saves.", most=100)
    warn_percent = threshold(80, "Share at which it warns and compacts memory.", most=100)
    close_percent = threshold(92, "Share at which it closes the chapter.", most=100)
    tokens = Option(200_000, "Size of an agent's window where the agent does not report it.", least=1000)


class Summary(Section):
    name = "summary"
    command = Option("", "A program that reads a prompt and prints the eight-section summary.")
    timeout_seconds = Option(120, "Seconds that program may take.", least=1)


class Lessons(Section):
    name = "lessons"
    ask_agent = Option(True, "Ask the running agent to store a lasting correction, or to supersede a note.")
    background = Option(True, "Let a hook or a server start a short-lived process that learns.")
    command = Option("", "A program that reads a prompt and prints the lessons of a conversation.")
    timeout_seconds = Option(120, "Seconds that program may take.", least=1)


class Retention(Section):
    name = "retention"
    event_days = threshold(30, "Days for which raw events are kept.")
    exchange_days = Option(
        365, "Days for which exchanges are kept. Unset, it follows an `event_days` below 30.", least=1
    )
    messages = threshold(50, "Recent messages that stay at hand for the brief, however old.")
    compact_entries = threshold(80, "Episodic entries at which the store is tidied.")
    compact_hours = threshold(15, "Hours between tidyings of the store.")
    compact_on_events = Option(True, "Also tidy on session end, error and project close.", shared=True)
    outline_bytes = threshold(20_000, "Largest size of the outline.", least=2000)


class WorkingMemory(Section):
    name = "working_memory"
    stale_hours = threshold(4, "Hours after which Current Task and State may be stale.")
    compact_lines = threshold(75, "Lines above which working memory is trimmed.", least=20)
    target_lines = threshold(60, "Lines that it is trimmed to stay under.", least=20)
    warn_lines = threshold(100, "Lines at which it recommends a checkpoint.", least=20)
    promote_candidates = threshold(5, "Candidates that the Promote queue holds.")


class Recall(Section):
    name = "recall"
    limit = threshold(10, "Hits that a search returns.")
    by_meaning = Option(True, "Search by meaning too, with a local model.")
    model = Option("Xenova/all-MiniLM-L6-v2", "The embedding model: a Hugging Face name or a folder.")


class Team(Section):
    name = "team"
    semantic = Option(True, "Read the notes under Semantic Memory in `.memory.md`.", shared=True)
    episodic = Option(True, "Read the entries under Episodic Memory in `.memory.md`.", shared=True)


class Sync(Section):
    name = "sync"
    remote = Option("", "The git remote that carries your memory between machines.")
    strategy = Option("newest_wins", "How conflicting notes are settled.", choices=("newest_wins", "ask"))


class Privacy(Section):
    name = "privacy"
    private_files = Option(words(), "More files whose contents are never stored, as globs.", shared=True)
    patterns = Option(words(), "More regular expressions whose matches are redacted.")


class Backups(Section):
    name = "backups"
    keep = Option(3, "Rotating backups that are kept.", least=1)
    every_hours = Option(24, "Hours between backups.", least=1)


class Plugins(Section):
    name = "plugins"
    disabled = Option(words(), "Names of installed plugins that are not loaded.")


class Settings:
    """Validated values by `section.key` over the defaults, where each came from, and what was refused."""

    def __init__(
        self,
        values: Mapping[str, Any] | None = None,
        origins: Mapping[str, str] | None = None,
        problems: Sequence[str] = (),
    ) -> None:
        self.values = values = values or {}
        self.origins = origins or {}
        self.problems = problems
        self.tracking = Tracking(values)
        self.contexts = Contexts(values)
        self.saves = Saves(values)
        self.notes = Notes(values)
        self.brief = Brief(values)
        self.window = Window(values)
        self.summary = Summary(values)
        self.lessons = Lessons(values)
        self.retention = Retention(values)
        self.working_memory = WorkingMemory(values)
        self.recall = Recall(values)
        self.team = Team(values)
        self.sync = Sync(values)
        self.privacy = Privacy(values)
        self.backups = Backups(values)
        self.plugins = Plugins(values)


def all_options() -> Iterator[Option[Any]]:
    for section in Section.__subclasses__():
        yield from (option for option in vars(section).values() if isinstance(option, Option))


# Limits, set above what people really bring. A submission past one is refused; captured output is cut.
NOTE_BYTES = 100_000
QUERY_CHARACTERS = 2_000
DOCUMENT_BYTES = 5_000_000
OUTPUT_CHARACTERS = 16_000
MESSAGE_CHARACTERS = 100_000
PATCH_BYTES = 5_000_000
TRANSCRIPT_ROW_BYTES = 32_000_000
IMPORT_FILE_BYTES = 500_000_000
NESTING_DEPTH = 100
