from backstory.compat.rules_gathering_cues import Finding
from backstory.features.lessons.commit_messages import lessons_in
from backstory.formats.text import one_line
from backstory.rules.statements import statements_in


def from_message(role: str, text: str) -> list[Finding]:
    return [Finding(*each) for each in statements_in(role, text)] if role in ("user", "assistant") else []


def from_commit(message: str) -> list[Finding]:
    subject = one_line(message.strip().partition("\n")[0], 400)
    return [Finding("outcome", subject), *(Finding(*each) for each in lessons_in(message))] if subject else []
