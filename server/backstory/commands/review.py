"""Checking a change against memory."""

import os
from pathlib import Path
from typing import Annotated

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.errors import Refusal
from backstory.features.review.findings import Review
from backstory.features.settings import layers
from backstory.workspace.roots import find_root


@command("review", in_order=False)
def review(
    call: Call,
    range: Annotated[str | None, Arg(metavar="[RANGE]")] = None,
    *,
    staged: Annotated[bool, Arg("Review what is staged for the next commit.")] = False,
    show: Annotated[bool, Arg(only="editor")] = False,
) -> Review:
    """Show what memory says about a change: by default the branch's and the uncommitted work.

    RANGE is A..B, A^! for one commit, or A for all since there.
    """
    from backstory.features.review import layouts, run
    from backstory.workspace.changes import span_of

    # It is read first, since running git clears it.
    index = os.environ.get("GIT_INDEX_FILE")
    found = find_root(call.folder)
    if found.git_dir is None:
        raise Refusal(f"A review needs git, and {found.path} is no repository")
    span = span_of(found.path, found.git_dir, range, staged=staged)
    if index and (file := Path(os.path.realpath(found.path / index))).parent == found.git_dir:
        span = span._replace(index_file=str(file))
    memory = call.memory if os.path.exists(call.app.store.path) else None
    settings = memory.settings if memory else layers.without_store(call.app.home, found.path, os.environ)
    result = run.review(found.path, span, settings, memory)
    if show:
        result["page"] = layouts.as_markdown(result)
        call.show_page("review", result["page"])
    return result
