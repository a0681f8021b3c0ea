"""How much redaction catches, how much real text it touches, and what it costs.

python -m benchmarks.redaction [FORMS.jsonl | GIT_DIRECTORY]... [--show]

A line of forms is {"secret": true or false, "text": "…"}, with {{password}}, {{token}} or {{hex}} to fill in.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from support.secrets import judged_forms, made_up_secrets

from backstory.formats.text import decode
from backstory.rules.secrets.redaction import redact

SOURCE = (".py", ".js", ".ts", ".go", ".rs", ".c", ".java", ".sh", ".yml", ".yaml", ".toml", ".md", ".rst")
HOSTILE = [
    "password=",
    "password is ",
    "token: '",
    "a",
    "eyJ-",
    "sk-",
    "://a:",
    "://a:@",
    "<private>",
    "mysql ",
]
HOSTILE += ["curl -u ", "--token ", "-----BEGIN " + "PRIVATE KEY-----", "cookie: ", "<token>", "pwd=a(", "\\"]
HOSTILE += [
    "key ",
    "pw.",
    "token a1B2c3D4 ",
    "name: TOKEN ",
    " -u ",
    "echo ",
    "a:b",
    "密码",
    "password='a1' -> ",
]
FIRST_CALL = """
import re, time, typing
start = time.process_time()
from backstory.rules.secrets.redaction import redact
redact({!r})
print((time.process_time() - start) * 1000)
"""


def git(directory, *arguments):
    return decode(subprocess.run(["git", "-C", directory, *arguments], capture_output=True).stdout)


def real_texts(directory):
    names = git(directory, "ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0")
    return {
        "commit messages": git(directory, "log", "-n", "5000", "--format=%B%x00").split("\0"),
        "code": [git(directory, "show", f"HEAD:{name}") for name in names if name.endswith(SOURCE)],
    }


def touched_lines(texts):
    pairs = (zip(text.split("\n"), redact(text).split("\n"), strict=True) for text in texts)
    return [(before, after) for lines in pairs for before, after in lines if before.strip()]


def seconds(text, repeat=1):
    start = time.process_time()
    for _ in range(repeat):
        redact(text)
    return (time.process_time() - start) / repeat


def report_cost():
    for text in ("pytest -q tests/test_invoices.py", "deploy --token $TOKEN https://example.com"):
        command = [sys.executable, "-c", FIRST_CALL.format(text)]
        best = min(float(subprocess.check_output(command)) for _ in range(5))
        print(f"import and first call, {text!r}: {best:.1f} ms")
    print(f"a note: {seconds('Invoices round half-even, as the ledger does', 5000) * 1e6:.1f} µs")
    clues = " ".join(text for _, text, _ in made_up_secrets() if "private" not in text.lower())
    redact(clues)
    # The clues switch every rule on. Their own cost is taken off, or it would hide the growth.
    base = min(seconds(clues) for _ in range(3))
    costs = {
        unit: [seconds(clues + unit * (size // len(unit))) - base for size in (12_500, 50_000)]
        for unit in HOSTILE
    }
    growth = {unit: long / max(short, base / 2) for unit, (short, long) in costs.items()}
    worst, slowest = max(growth, key=growth.get), max(costs, key=lambda unit: costs[unit][1])
    print(f"four times the hostile input takes at most {growth[worst]:.1f} times as long ({worst!r})")
    print(f"50,000 hostile characters take at most {costs[slowest][1]:.1f} s ({slowest!r})")


def report_forms(file, show, rounds=20):
    kinds = [json.loads(line)["secret"] for line in Path(file).read_bytes().splitlines() if line.strip()]
    results = [judged_forms(file, redact, seed) for seed in range(rounds)]
    caught = [sum(kinds) - len(leaked) for leaked, _ in results]
    print(
        f"{file}: {sum(caught) / rounds:.1f} of {sum(kinds)} caught ({min(caught)} to {max(caught)} in"
        f" {rounds} fillings), {len(results[0][1])} of {kinds.count(False)} harmless touched"
    )
    if show:
        print(*(f"    leaked: {text!r}" for leaked, _ in results[:4] for text in leaked), sep="\n")
        print(*(f"    touched: {text!r}" for text in results[0][1]), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--show", action="store_true", help="print each touched line")
    options = parser.parse_args()
    forms = [path for path in options.paths if path.endswith(".jsonl")]
    for file in forms:
        report_forms(file, options.show)
    if forms and forms == options.paths:
        return
    secrets = [secret for seed in range(100, 200) for secret in made_up_secrets(seed)]
    missed = [kind for kind, text, value in secrets if value in redact(text)]
    print(f"{len(made_up_secrets())} kinds: {len(missed)} of {len(secrets)} missed {sorted(set(missed))}")
    for directory in (path for path in options.paths if path not in forms):
        for name, texts in real_texts(directory).items():
            lines = touched_lines(texts)
            touched = [before for before, after in lines if before != after]
            print(
                f"{directory}, {name}: {len(touched)} of {len(lines)} lines, {len(touched) / len(lines):.3%}"
            )
            if options.show:
                print(*(f"    {line.strip()[:150]}" for line in dict.fromkeys(touched)), sep="\n")
    report_cost()


if __name__ == "__main__":
    main()
