"""Lets the simulated developer work for many days, and counts the projects with each kind of fault.

Run from tests/: python -m benchmarks.developer [DAYS [FIRST_SEED [MOST_SECONDS [PROCESSES]]]]

Projects run side by side, by default one on every core. Each lasts five days and has its own seed, so
`5 SEED` plays a fault again. It is quicker with TMPDIR on a disk in memory.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

from support.developer import Developer

DAYS_A_PROJECT = 5
PYTEST_SHARE = 0.03


def project(seed):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        developer = Developer(Path(folder), seed, PYTEST_SHARE)
        for _ in range(DAYS_A_PROJECT):
            developer.day()
        developer.app.store.close()
    counts = {"days": DAYS_A_PROJECT, "steps": developer.steps, "pytest_runs": developer.pytest_runs}
    return seed, counts, developer.faults


def main(days=2000, first_seed=0, most_seconds=10**9, processes=None):
    totals, faults, end = Counter(), Counter(), time.monotonic() + most_seconds
    seeds = range(first_seed, first_seed + -(-days // DAYS_A_PROJECT))
    with Pool(processes) as pool:
        for seed, counts, found in pool.imap_unordered(project, seeds):
            totals.update(counts)
            for kind, (text, story) in {kind: rest for kind, *rest in reversed(found)}.items():
                print(f"\nSeed {seed}: {kind}", *([*story, text] if faults[kind] < 2 else []), sep="\n")
                faults[kind] += 1
            print(f"After seed {seed}:", dict(totals), dict(faults) or "no faults", flush=True)
            if time.monotonic() > end:
                break
    return bool(faults)


if __name__ == "__main__":
    os.environ |= {"BACKSTORY_RECALL__BY_MEANING": "false", "BACKSTORY_BRIEF__GIT_MILLISECONDS": "10000"}
    # The tick after each step learns instead, on the simulated clock and without a process.
    os.environ["BACKSTORY_LESSONS__BACKGROUND"] = "false"
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
    sys.exit(main(*map(int, sys.argv[1:])))
