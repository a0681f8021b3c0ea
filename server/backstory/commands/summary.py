"""The summary of an agent's transcript."""

from typing import Annotated, TypedDict

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.config import Settings
from backstory.features import summary
from backstory.features.settings import layers
from backstory.workspace.roots import find_root

_BUDGET = "Shed what matters least until the summary fits. There is no limit by default."


class Summary(TypedDict):
    text: str
    tokens_before: int
    tokens_after: int
    warnings: list[str]


@command("compact", only="terminal")
def compact(
    call: Call,
    transcript: Annotated[str, Arg(is_path=True)],
    *,
    budget: Annotated[int | None, Arg(_BUDGET, "TOKENS", least=1)] = None,
    prompt: Annotated[bool, Arg("Print a prompt for a model to write the summary instead.")] = False,
) -> Summary:
    """Summarise an agent's transcript in eight sections. Changes nothing.

    TRANSCRIPT is a session of Claude Code, Codex, Gemini CLI or Copilot CLI, or from `opencode export`.
    """
    settings = _settings(call)
    found = (summary.model_prompt if prompt else summary.summarise)(settings, call.file(transcript), budget)
    for warning in (*settings.problems, *found.warnings):
        call.warn(warning)
    return {
        "text": found.text,
        "tokens_before": found.tokens_before,
        "tokens_after": found.tokens_after,
        "warnings": list(found.warnings),
    }


def _settings(call: Call) -> Settings:
    """Reads them without opening the project or the store, which would write to them."""
    app = call.app
    sources = layers.read_sources(app.home, find_root(call.folder).path, app.environment, {})
    if not any(sources):
        return Settings()
    from backstory.features.settings.validation import validate

    return Settings(*validate(sources, layers.user_file(app.home)))
