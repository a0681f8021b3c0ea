"""Team memory, trust and other machines."""

from backstory.config import TEAM_FILE
from backstory.features.sync import run as sync_run
from backstory.features.team import trust
from backstory.features.team import write as team_write
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("init")
def init(call: Call) -> Json:
    return {"path": TEAM_FILE, "written": team_write.init(call.memory)}


@command("trust")
def choose_trust(call: Call, trusted: bool = True) -> Json:
    trust.choose(call.memory, trusted)
    return {"trusted": trusted}


@command("sync", in_order=False)
def sync(call: Call, remote: str | None = None, link: str | None = None) -> Json:
    outcome = sync_run.sync(call.memory, remote or None, link=link)
    if warning := sync_run.warning(call.memory, outcome):
        call.window.say_once(warning)
    return outcome.as_json()
