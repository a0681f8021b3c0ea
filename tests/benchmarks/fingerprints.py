"""Whether real errors are recognised again under other names, and whether different ones are kept apart.

python -m benchmarks.fingerprints FOLDER [--catalogue node_modules/typescript/lib/typescript.js]

Runs each of pytest, tsc, eslint, jest, cargo, go and gcc that is on PATH, and keeps its output in FOLDER.
The catalogue is TypeScript 5's own list of messages, each a different error unless it only adds
a "Did you mean" to another.
"""

import argparse
import itertools
import json
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks import broken_programs as programs

from backstory.features.fixes.fingerprints import fingerprint
from backstory.rules.failures import Failure, errors_in

ESLINT_RULES = (
    "no-unused-vars no-undef no-const-assign eqeqeq no-var prefer-const no-dupe-keys no-unreachable"
)
PROJECT_FILES = {
    "package.json": "{}",
    "go.mod": "module shop",
    "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[lib]\npath = "FILE.rs"',
    "eslint.config.mjs": f"export default [{{rules: {dict.fromkeys(ESLINT_RULES.split(), 2)}}}];",
}
# The command, the file, the text around a program, and the programs. A test keeps its name between runs.
TOOLS = [
    ("pytest --color=yes test_FILE.py", "test_FILE.py", "def test_CASE():\n    %s\n", programs.PYTEST),
    ("tsc --noEmit --strict --pretty FILE.ts", "FILE.ts", "export {};\n%s\n", programs.TSC),
    ("eslint --color FILE.mjs", "FILE.mjs", "%s\n", programs.ESLINT),
    ("jest --colors", "FILE.test.js", "test('CASE', () => {\n%s\n});\n", programs.JEST),
    ("cargo test --lib --color always", "FILE.rs", "#[test]\nfn CASE() {\n%s\n}\n", programs.CARGO),
    (
        "go test",
        "FILE_test.go",
        'package shop\nimport "testing"\nfunc Test_CASE(t *testing.T) {\n%s\n}\n',
        programs.GO,
    ),
    ("gcc -fdiagnostics-color=always FILE.c", "FILE.c", "int main(void) {\n%s\n}\n", programs.GCC),
]


def output_of(folder, command, files, filling):
    def fill(text):
        return re.sub("|".join(filling), lambda slot: filling[slot[0]], text)

    kept = folder / "output.txt"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / fill(name)).write_text(fill(text))
        run = subprocess.run(
            fill(command).split(), cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        kept.write_bytes(run.stdout)
    return kept.read_text()


def report(name, groups):
    """`groups` holds, for each distinct error, its occurrences; None where none was recognised."""
    found = [(label, failure) for label, failures in groups.items() for failure in failures if failure]
    by_print = defaultdict(list)
    for label, failure in found:
        by_print[fingerprint(failure)].append((label, failure))
    pairs = [pair for members in by_print.values() for pair in itertools.combinations(members, 2)]
    matched = sum(one[0] == other[0] for one, other in pairs)
    same = sum(len(failures) * (len(failures) - 1) // 2 for failures in groups.values())
    confused = {label for one, other in pairs if one[0] != other[0] for label in (one[0], other[0])}
    print(
        f"{name}: {len(found)} of {sum(map(len, groups.values()))} recognised, "
        f"{matched} of {same} recurrences matched, "
        f"{len(confused)} of {len(groups)} errors confused with another"
    )
    for label, failures in groups.items():
        if label in confused or len({failure and fingerprint(failure) for failure in failures}) > 1:
            print("   ", "confused" if label in confused else "split", [f and f.text for f in failures[:2]])


def catalogue_errors(path):
    groups = {}
    for literal in re.findall(r'diag\(\d+, 1 /\* Error \*/, "\w+", (".*")\)', path.read_text()):
        template = json.loads(literal)
        groups[template.partition(" Did you mean")[0]] = [
            Failure(re.sub(r"\{(\d)\}", rf"{name}\1", template)) for name in ("total", "UserRow")
        ]
    return groups


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--catalogue", type=Path)
    options = parser.parse_args()
    for command, file, frame, bodies in TOOLS:
        tool = command.split()[0]
        if not shutil.which(tool):
            print(f"{tool}: not installed")
            continue
        groups = defaultdict(list)
        for (case, body), (run, filling) in itertools.product(
            enumerate(bodies), enumerate(programs.FILLINGS)
        ):
            files = PROJECT_FILES | {file: "\n" * run + frame % body}
            folder = options.folder / f"{tool}-{case}-{run}"
            output = output_of(folder, command, files, filling | {"CASE": f"case{case}"})
            groups[case].append(next(iter(errors_in(output)), None))
        report(tool, groups)
    if options.catalogue:
        report("TypeScript's catalogue", catalogue_errors(options.catalogue))


if __name__ == "__main__":
    main()
