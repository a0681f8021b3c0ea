"""Finds the words that tell of a secret: anywhere in an identifier, in many languages, or as a program."""

import re
from functools import lru_cache
from typing import NamedTuple

from backstory.rules.secrets.shapes import ODD, grade

HINT, LOGIN, KEY, SECRET, PASSWORD = range(1, 6)
"""A HINT or a KEY is often something else. A LOGIN is an act or a program that takes a password."""


class Mention(NamedTuple):
    start: int
    end: int
    sort: int
    is_last: bool = True
    """The telling word ends its identifier."""
    is_about: bool = False
    """The identifier names something about a secret, such as its file or its length."""


def _by_word(*rows: tuple[int, str]) -> dict[str, int]:
    return {word.replace("~", " "): sort for sort, words in rows for word in words.split()}


# These count wherever they stand in a word.
_STEMS = _by_word(
    (PASSWORD, "passw passphrase passcode pwd wachtwoord kennwort salasana adgangskode passord losenord"),
    (PASSWORD, "contrasena mot~de~passe kata~sandi kata~laluan nenosiri"),
    (SECRET, "secret credential apikey bearer geheim zugangsdaten credenciales credenciais identifiants"),
    (
        LOGIN,
        "login logon log~in logs~in logged~in sign~in signs~in signin authenticat identified securestring",
    ),
    (LOGIN, "mysql mariadb sqlplus sqlcmd cqlsh redis-cli rabbitmqctl smbclient ldap snmp ipmitool freerdp"),
    (
        LOGIN,
        "net~use useradd adduser add_user createuser create~user unlock decrypt encrypt keystore wifi wi-fi",
    ),
    (LOGIN, "bcrypt openssl ftp vpn connect( connection( access~code superuser"),
    (HINT, "authoriz cookie jwt hmac webhook cipher unseal session licens"),
)
# These count as a whole part of an identifier, and the first rows also as its ending.
_ENDINGS = _by_word((PASSWORD, "pass pw"), (SECRET, "token"), (KEY, "key"), (LOGIN, "admin"))
_WORDS = _by_word(
    (PASSWORD, "psk mdp senha heslo haslo parola parool sifre jelszo lozinka geslo clave"),
    (SECRET, "creds pat jeton segredo"),
    (KEY, "chave chiave sleutel nyckel anahtar klucz kunci avain llave"),
    (LOGIN, "auth oauth username root ssh dsn"),
    (HINT, "api salt otp totp"),
)
_OTHER_SCRIPTS = _by_word(
    (PASSWORD, "contraseña lösenord hasło hasła şifre jelszó parolă slaptažod mật~khẩu парол лозинк κωδικ"),
    (PASSWORD, "密码 密碼 口令 パスワード 暗証 비밀번호 암호 비번"),
    (
        PASSWORD,
        "पासवर्ड পাসওয়ার্ড รหัสผ่าน סיסמ مرور كلمة~السر رمز گذرواژه",
    ),
    (
        SECRET,
        "токен секрет 密钥 密鑰 秘钥 金鑰 令牌 凭证 トークン シークレット 토큰 시크릿 टोकन โทเค טוקן توکن",
    ),
    (KEY, "ключ κλειδ clé schlüssel klíč khóa nøgle nøkkel キー 鍵 키 कुंजी מפתח مفتاح کلید คีย์"),
)
NAME_CLUES = {clue: order for order, clue in enumerate((*_STEMS, *_ENDINGS, *_WORDS))}
_LOOKALIKES = frozenset(
    "bypass compass surpass overpass subpass multipass monkey donkey turkey hockey hotkey secretary".split()
)
_SECRET_KEYS = frozenset(
    """access account admin api app application auth client consumer crypto deploy encryption hmac jwt licence
    license master private priv recovery secret service shared signing subscription unseal""".split()
)
_OTHER_KEYS = frozenset(
    """cache foreign gpg host idempotency lookup object partition primary pub public publishable query routing
    row site sort storage translation unique""".split()
)
_ABOUT_BEFORE = frozenset(
    "allow bos enable eos existing forgot has hide is max min next num pad page show skip total use".split()
)
_ABOUT_AFTER = frozenset(
    """address age alg algorithm arn at attempts backend box budget button changed class cmd column
    command cost count days dir enabled encoder encoding endpoint env error expiration expires
    expiry field file filename fingerprint format hash hasher header helper hint id ids index input
    issuer kind label len length lifetime limit location manager max message method min mode name
    names param path pattern placeholder policy prefix prompt provider ref regex required reset
    rotation rules scheme scope selector sha size source stdin storage store strategy strength
    timeout title ttl type uri url usage user username var version""".split()
)
_IDENTIFIER = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_LONGEST_SIDE = 60


def mentions(text: str, lowered: str, held: set[str]) -> list[Mention]:
    """Returns them in order. `lowered` is as long as `text`, and holds the clues `held`."""
    found: dict[int, Mention] = {}
    for clue in sorted(NAME_CLUES.keys() & held, key=NAME_CLUES.__getitem__):
        at = lowered.find(clue)
        while at >= 0:
            end = at + len(clue)
            if " " in clue or "(" in clue:
                found[at] = Mention(at, end, _STEMS[clue])
            elif _may_be_word(text, at, end, clue) and (mention := _identifier(text, at, end)):
                found[mention.start], end = mention, max(end, mention.end)
            at = lowered.find(clue, end)
    for word, sort in _OTHER_SCRIPTS.items() if not text.isascii() else ():
        at = lowered.find(word)
        while at >= 0:
            found[at] = Mention(at, at + len(word), sort)
            at = lowered.find(word, at + 1)
    return sorted(found.values())


def _may_be_word(text: str, start: int, end: int, clue: str) -> bool:
    """This spares `passed`, `author` and `keyboard` all further work."""
    if clue in _STEMS:
        return True
    return not text[end : end + 1].islower() and (
        clue in _ENDINGS or text[start].isupper() or not text[start - 1 : start].isalpha()
    )


def _identifier(text: str, start: int, end: int) -> Mention | None:
    before, after = text[max(0, start - _LONGEST_SIDE) : start], text[end : end + _LONGEST_SIDE]
    start -= len(before) - len(before := before.rstrip(_IDENTIFIER))
    end += len(after) - len(after.lstrip(_IDENTIFIER))
    name = text[start:end].rstrip(".-")
    if "+" in (before[-1:], text[end : end + 1]) and before[-2:-1].strip():
        return None  # It lies inside base64.
    previous = before[:-1].rpartition(" ")[2].lower() if before[-1:] == " " else ""
    if previous in ("from", "for", "with") and "cache" in before.lower().split()[-4:]:
        previous = "cache"  # A build says which key it looked a cache up by.
    meaning = _meaning(name, previous if previous in _SECRET_KEYS or previous in _OTHER_KEYS else "")
    return Mention(start, start + len(name), *meaning) if meaning else None


@lru_cache(maxsize=4096)
def _meaning(name: str, previous_word: str) -> tuple[int, bool, bool] | None:
    parts = parts_of(name)
    sorts = [_sort(part, before) for before, part in zip([previous_word, *parts], parts, strict=False)]
    sort = max(sorts, default=0) or max(
        (sort for stem, sort in _STEMS.items() if stem in name.lower()), default=0
    )
    if not sort or (len(name) > 15 and grade(name) >= ODD):
        return None
    last = max((at for at, each in enumerate(sorts) if each >= min(sort, SECRET)), default=len(parts) - 1)
    after = [] if parts[last:] == ["secret", "id"] else parts[last + 1 :]  # Vault's is a secret itself.
    is_about = not _ABOUT_AFTER.isdisjoint(after) or not _ABOUT_BEFORE.isdisjoint(
        parts[max(0, last - 1) : last]
    )
    is_of_public_key = parts[max(0, last - 2) : last] == ["public", "key"] and sort == SECRET
    return sort, not after, (is_about or is_of_public_key) and sort >= KEY


def _sort(part: str, before: str) -> int:
    if part in _LOOKALIKES:
        return 0
    if part.endswith("key"):
        kind = part.removesuffix("key") or before
        return SECRET if kind in _SECRET_KEYS or "secret" in kind else 0 if kind in _OTHER_KEYS else KEY
    stems = [sort for stem, sort in _STEMS.items() if stem in part]
    endings = [sort for ending, sort in _ENDINGS.items() if part.endswith(ending)]
    return max([_WORDS.get(part, 0), *stems, *endings])


def parts_of(name: str) -> list[str]:
    return [part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def names_a_secret(value: str) -> bool:
    """Tells whether a value is itself a variable, a label or a message about one, such as `db_pass`."""
    lowered = value.replace("İ", "i").lower()
    held = set(filter(lowered.__contains__, NAME_CLUES))
    return any(mention.sort >= KEY for mention in mentions(value, lowered, held))
