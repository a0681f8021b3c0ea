import pytest

from backstory.rules.commands import words_of
from backstory.rules.paths import names_private_file


@pytest.mark.parametrize("command", ["cat .env", r"type 'config\.env'", f"cat {'a.py ' * 300} .env"])
def test_a_private_file_is_seen_however_and_wherever_a_command_names_it(command):
    assert names_private_file(words_of(command))
    assert not names_private_file(words_of(command.replace(".env", "env.py")))
