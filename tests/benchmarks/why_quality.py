"""Whether `why` looks past cosmetic commits that it has not been told of.

Run from tests/: python -m benchmarks.why_quality REPOSITORY [--formatter COMMAND] [--misses]
"""

import argparse
import os
import random
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from support.repository import Repository

from backstory.app import App
from backstory.features.history import reading
from backstory.features.history.why import why

LIST, FILES, LINES_A_FILE = ".git-blame-ignore-revs", 80, 3


@contextmanager
def cloned(source):
    """Yields a clone, and a home for its memory."""
    os.environ["BACKSTORY_RECALL__BY_MEANING"] = "false"
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repository(Path(scratch, "clone").resolve())
        subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", source, repo.root], check=True)
        if (sparse := Path(source, ".git/info/sparse-checkout")).exists():
            repo.git("config", "core.sparseCheckout", "true")
            repo.write(".git/info/sparse-checkout", sparse.read_bytes())
        repo.git("checkout", "-q", "HEAD")
        yield repo, Path(scratch, "home")


def cosmetic_commits(repo, formatter):
    if formatter:
        subprocess.run(shlex.split(formatter), cwd=repo.root, capture_output=True)
        repo.git("commit", "-qam", "Changes")  # The message gives nothing away.
        return [repo.git("rev-parse", "HEAD")]
    listed = re.findall(r"(?m)^[0-9a-f]{40}", (repo.root / LIST).read_text())
    (repo.root / LIST).unlink()
    return [commit for commit in listed if repo.git("cat-file", "-t", commit, check=False)]


def blame(repo, path, *options):
    output = repo.git("blame", "--porcelain", *options, "HEAD", "--", path, check=False)
    return {int(line): commit for commit, line in re.findall(r"(?m)^([0-9a-f]{40}) \d+ (\d+)", output)}


def cases(repo, listed):
    """Yields lines that blame gives to a listed commit, each with what it finds when it has the list."""
    chance, ignoring = random.Random(1), [f"--ignore-rev={commit}" for commit in listed]
    names = repo.git("show", "--format=", "--name-only", "--no-renames", *listed).split("\n")
    paths = sorted({path for path in names if (repo.root / path).is_file()})
    for path in chance.sample(paths, min(FILES, len(paths))):
        text = (repo.root / path).read_text(errors="replace").split("\n")
        lines = [n for n, commit in blame(repo, path).items() if commit in listed and text[n - 1].strip()]
        truth = blame(repo, path, *ignoring) if lines else {}
        for line in chance.sample(lines, min(LINES_A_FILE, len(lines))):
            yield path, line, truth[line], text[line - 1]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("repository")
    parser.add_argument(
        "--formatter", help="Run this in the clone and commit, in place of the project's list."
    )
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    with cloned(arguments.repository) as (repo, home):
        listed, count = cosmetic_commits(repo, arguments.formatter), Counter()
        memory = App(home).open(repo.root)
        reading.read_all(memory, lambda *_: None)
        for path, line, truth, text in cases(repo, listed):
            found = [each["id"] for each in why(memory, path, (line, line))["sources"]]
            is_past, is_known = bool(found) and found[0] not in listed, truth not in listed
            count.update(lines=1, past=is_past, known=is_known, held=is_known and truth in found[:3])
            if arguments.misses and not (is_past and (truth in found[:3] or not is_known)):
                print(f"{path}:{line}", is_past, truth[:8], [each[:8] for each in found], text.strip()[:70])
    print(f"looks past it: {count['past']} of {count['lines']} ({count['past'] / count['lines']:.0%})")
    print(f"holds blame's: {count['held']} of {count['known']} ({count['held'] / count['known']:.0%})")


if __name__ == "__main__":
    main()
