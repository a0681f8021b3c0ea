"""Noted code is stored, so what is secret in it or beside it must not be."""

import secrets

import pytest

from backstory.features import anchors, notes
from backstory.features.anchors.locate import Locator
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.sketch import portable


@pytest.fixture
def secret():
    return secrets.token_hex(12) + "Zq"


def put(memory, path, first, last):
    return notes.remember(memory, "Rotated monthly", anchor=anchors.capture(memory, path, first, last))


def is_stored(home, secret):
    return any(secret.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ('import os\nDB_PASSWORD = "{0}"\nconnect(DB_PASSWORD)\n', 2, 3),
        ('import os\nDB_PASSWORD = "{0}"\nconnect(DB_PASSWORD)\n', 3, 3),
        (
            'KEY = """\n-----BEGIN RSA PRIVATE KEY-----\n{0}{0}\n{0}AB\n-----END RSA PRIVATE KEY-----\n"""\n',
            1,
            6,
        ),
        (
            'KEY = """\n-----BEGIN RSA PRIVATE KEY-----\n{0}{0}\n{0}AB\n-----END RSA PRIVATE KEY-----\n"""\n',
            4,
            4,
        ),
        ("# <private>\nCUSTOMER = lookup('{0}')\n# </private>\n", 2, 2),
    ],
    ids=["inside", "beside", "key block", "middle of a key block", "private passage"],
)
def test_a_secret_is_not_stored_and_the_note_still_follows(repo, memory, home, secret, text, first, last):
    repo.write("settings.py", text.format(secret))
    note = put(memory, "settings.py", first, last)
    repo.write("settings.py", "import sys\n" + text.format(secret))
    (note,) = notes.current(memory)
    assert note.place == ("settings.py", first + 1, last + 1, "fresh")
    assert secret not in str(anchors.changes(memory, note))
    assert not is_stored(home, secret)


def test_no_code_of_a_private_file_is_kept(repo, memory, home, secret):
    text = "HOST=db.internal\nSEED={}\nPORT=5432\n"
    repo.write(".env", text.format(secret))
    note = put(memory, ".env", 2, 2)
    repo.write(".env", "DEBUG=1\n" + text.format(secret))
    assert (note.anchor.code, notes.current(memory)[0].place) == ("", (".env", 3, 3, "fresh"))
    assert anchors.changes(memory, notes.current(memory)[0]) == ("", "", "")
    assert not is_stored(home, secret)


def test_a_shared_anchor_cannot_confirm_a_guess_at_a_private_value(memory):
    guesses = [[f"PIN={pin:04}", ""] for pin in range(0, 10_000, 17)]
    files = (Locator(memory, {".env": lines}) for lines in guesses)
    tokens = {portable(anchor_at(".env", 1, 1, each.source)) for each in files}
    assert 1 < len(tokens) <= 256 < len(guesses)
