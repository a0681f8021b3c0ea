"""Says when two notes cannot both be true. It is acted on, unlike `likeness`, and so seldom says yes."""

import re

_DENIAL = re.compile(r"\b(?:(?:do|does) not|don't|doesn't|never|not)\s+")
_SWITCHES = ({"enabled", "disabled"}, {"on", "off"}, {"true", "false"}, {"allowed", "forbidden"})
# Each setting has one of its values at a time.
_SETTINGS = {
    "shell": "bash zsh fish nushell powershell",
    "editor": "vim neovim emacs helix nano zed",
    "database": "postgres mysql mariadb sqlite mongodb",
    "queue": "redis postgres rabbitmq kafka sqs",
    "package manager": "npm pnpm yarn bun",
    "branch": "main master trunk",
}
_INDENTING = r"(?:indent (?:code )?with|(?:i )?(?:use|prefer)) (tabs|spaces)(?: for indentation| to indent)?"
_VAGUE = re.compile(r"\b(?:a|an|one|another|some|sometimes|often|may|can|also|only|all|every|or|and)\b")


def exclude_each_other(first: str, second: str) -> bool:
    """They are word for word the same, but for a denial or for the value of one setting."""
    one, other = _plain(first), _plain(second)
    if one == other or _VAGUE.search(f"{one} {other}") or "not always" in f"{first} {second}".casefold():
        return False
    if _DENIAL.sub("", one, 1) == other or _DENIAL.sub("", other, 1) == one:
        return True
    if (ours := re.fullmatch(_INDENTING, one)) and (theirs := re.fullmatch(_INDENTING, other)):
        return ours[1] != theirs[1]
    (subject, _, value), (other_subject, _, other_value) = one.partition(" is "), other.partition(" is ")
    values = {value, other_value}
    if subject != other_subject or not all(values):
        return False
    is_measure = len({re.sub(r"^\d+ ?", "#", each) for each in values}) == 1 and len(value.split()) <= 2
    choices = (set(known.split()) for name, known in _SETTINGS.items() if subject.endswith(name))
    return is_measure or values in _SWITCHES or any(values <= each for each in choices)


def _plain(text: str) -> str:
    words = text.casefold().replace("\u2019", "'").strip().rstrip(".!").split()
    return " ".join(word for word in words if word not in ("always", "the"))
