"""Lets the simulated developer work for many days, and counts the false claims and missing failures.

Run from tests/: python -m benchmarks.developer [DAYS [FIRST_SEED [MOST_SECONDS]]]
"""

import os
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

from support.developer import Developer

DAYS_A_PROJECT = 5
PYTEST_SHARE = 0.03


def main(days=2000, first_seed=0, most_seconds=10**9):
    totals, faults, end = Counter(), Counter(), time.monotonic() + most_seconds
    for seed in count(first_seed):
        if totals["days"] >= days or time.monotonic() > end:
            break
        with tempfile.TemporaryDirectory() as folder:
            developer = Developer(Path(folder), seed, PYTEST_SHARE)
            for _ in range(DAYS_A_PROJECT):
                developer.day()
            developer.app.store.close()
        totals.update(days=DAYS_A_PROJECT, steps=developer.steps, pytest_runs=developer.pytest_runs)
        for kind, text, story in developer.faults:
            if not faults[kind]:
                print(f"\nSeed {seed}: {kind}", *story, text, sep="\n")
            faults[kind] += 1
        print(dict(totals), dict(faults) or "no faults", flush=True)
    return bool(faults)


if __name__ == "__main__":
    os.environ |= {"BACKSTORY_RECALL__BY_MEANING": "false", "BACKSTORY_BRIEF__GIT_MILLISECONDS": "10000"}
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
    sys.exit(main(*map(int, sys.argv[1:])))
