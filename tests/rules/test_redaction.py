import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.secrets import FORMS, judged_forms, made_up_secrets

from backstory.rules.secrets.clues import Clues
from backstory.rules.secrets.redaction import redact
from backstory.rules.secrets.tokens import TOKENS
from backstory.rules.secrets.values import VALUE_CLUES

SECRETS = made_up_secrets()
HARMLESS = [
    "the password field is optional",
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
    "Request 123e4567-e89b-12d3-a456-426614174000 failed",
    "The password is hashed with bcrypt, and the token is base64-encoded",
    "def login(user: str, password: str) -> Token:",
    "password = request.form['password']",
    "connect(password=password, token=self.token)",
    "token = next_token(lexer)",
    'token = "identifier"',
    "password: ${{ secrets.DB_PASSWORD }}",
    "export API_KEY=$OTHER_KEY",
    "DB_PASSWORD=<your password>",
    "max_tokens=100000",
    "PWD=/srv/shop",
    "docker login --password-stdin",
    "mkdir -p build && mysql -u root -p shop",
    "git@example.com:shop/api.git and ssh://git@example.com:22/api.git",
    "http://localhost:8080/users/a@example.com",
    "postgres://app:${DB_PASSWORD}@db/shop",
    "Send a Bearer token in the Authorization header",
    "see sk-learn-pipeline-examples-for-all",
    'if line.startswith("-----BEGIN ' + 'PRIVATE KEY-----"): parse(line)',
    "fn sign(key: PKey<Private>) -> Signature",
    "Wrap it in `<private>` tags to keep it out",
    "--- PASS: TestRound2 (0.00s)",
    "credentials: 'same-origin'",
    "Bearer YOUR_API_TOKEN",
    "<label>Password:</label>",
    "password=db_pass",
    "MAX_TOKEN=4096",
    "sign(privateKey: HonoJsonWebKey, secret: Uint8Array)",
    "Derive the key from the password using PBKDF2/Argon2, for **JWT/JWKS token checks**",
    "It takes --password only in tests",
]


@pytest.mark.parametrize("index", range(len(SECRETS)), ids=[kind for kind, _, _ in SECRETS])
def test_a_secret_goes_and_the_lines_stay(index):
    _, text, value = SECRETS[index]
    cleaned = redact(text)
    assert not any(value[start : start + 8] in cleaned for start in range(len(value) - 7))
    assert "[redacted]" in cleaned
    assert cleaned.count("\n") == text.count("\n")
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize(
    "wrap",
    [str, json.dumps, "\x1b[32m{}\x1b[0m".format, "密钥 {} 完".format, lambda text: json.dumps("a\n" + text)],
    ids=["plain", "json", "coloured", "chinese", "after an escaped line end"],
)
def test_secrets_go_whatever_their_random_part_and_their_wrapping(wrap):
    secrets = [secret for seed in range(1, 12) for secret in made_up_secrets(seed)]
    kept = {kind for kind, text, value in secrets if value in redact(wrap(text))}
    assert kept == set()


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_untouched(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("DB_PASSWORD={}", "swordfish"),
        ("SMTP_PASSWORD_EUROPE={}", "swordfish"),
        ("TOKEN_SLACK={}", "a1b2c3d4e5"),
        ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
        ('~ password = "{0}" -> "{0}"', "swordfish"),
        ("app:{}@tcp(db)/shop", "swordfish"),
        ('getenv("SECRET", "{}")', "swordfish"),
        ("curl -b '{}' example.com", "sid=a1b2c3d4e5f6"),
        ("echo {} | docker login --password-stdin", "swordfish"),
        ("Passwort: {}", "swordfish"),
        ("密码：{}", "hunter2"),
        ("password: {}", "swordfish"),
        ("password={} host=db", "swordfish"),
        ("passphrase = '{}'", "correct horse battery staple"),
        ("the password is {} for now", "hunter2x!"),
        ('The admin password is "{}".', "swordfish"),
        ("auth=Login(password='{}')", "swordfish"),
        ("https://example.com/?token={}&page=2", "a1b2c3d4e5"),
        ("https://app:{}@example.com/a", "p/ss#word"),
    ],
)
def test_only_the_value_goes(template, value):
    assert redact(template.format(value)) == template.format("[redacted]")


@pytest.mark.parametrize("file", FORMS, ids=lambda file: file.stem)
def test_everyday_forms_are_caught_and_their_lookalikes_are_not(file):
    secret_forms = file.read_text(encoding="utf-8").count('"secret": true')
    results = [judged_forms(file, redact, seed) for seed in range(10)]
    assert sum(len(leaked) for leaked, _ in results) <= 0.02 * secret_forms * len(results)
    assert results[0][1] == []


def test_the_quick_look_for_clues_misses_none():
    wanted = [*VALUE_CLUES, *(clue for clues, _ in TOKENS.values() for clue in clues.split())]
    clues, chance = Clues(wanted), random.Random(1)
    for _ in range(500):
        text = "".join(
            chance.choice([clue, clue[1:], clue[:-1], " ", "\n"]) for clue in chance.sample(wanted, 12)
        )
        assert clues.held_by(text) == {clue for clue in wanted if clue in text}


def test_text_around_private_passages_stays():
    assert redact("a <Private>b\nc</private> d <private>e</private> f") == "a [redacted]\n d [redacted] f"


def test_extra_patterns_apply_once_and_a_broken_one_is_taken_literally():
    patterns = [r"ACME-\d+", "red", "x*", "a(b"]
    cleaned = redact("ACME-42 is red, a(b", patterns)
    assert cleaned == "[redacted] is [redacted], [redacted]"
    assert redact(cleaned, patterns) == cleaned


PIECES = ["password", "TOKEN", "=", ": ", '"', "'", "\n", " ", "a1b2c3d4e5", "<private>", "</private>", "://"]
PIECES += ["@", ":", "--", "Bearer ", " is ", "[redacted]", "\\", "&", "İ", "Cookie: ", "mysql -p", ")"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_redacting_twice_changes_nothing_and_keeps_the_lines(text):
    cleaned = redact(text)
    assert redact(cleaned) == cleaned
    assert cleaned.count("\n") == text.count("\n")


def test_an_unbroken_run_of_names_is_taken_whole():
    assert redact("password=" * 11_000).count("password") < 400
