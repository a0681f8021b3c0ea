"""The long form of every test that has one, then scale and growth.

Run from tests/: python -m benchmarks.endurance
"""

import os
import subprocess
import sys

STEPS = (
    ["pytest", "-q", "-n", "2", "system", "store", "-m", "not (hypothesis or editor or agents or packages)"],
    ["pytest", "-q", "-n", "2", ".", "-m", "hypothesis"],
    ["benchmarks.scale"],
    ["benchmarks.growth"],
)

if __name__ == "__main__":
    environment = os.environ | {"HYPOTHESIS_PROFILE": "long"}
    sys.exit(max(abs(subprocess.call([sys.executable, "-m", *step], env=environment)) for step in STEPS))
