"""The outside programs and built packages that tests drive. `npm test` provides them all."""

import os
import shutil
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("BACKSTORY_TEST_TOOLS", ROOT / ".tools"))
SCRIPTS = Path(sysconfig.get_path("scripts"))


def unavailable(reason):
    """Skips the test, except in CI, where nothing may go untested."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    found = shutil.which(name, path=TOOLS / name / "bin")
    return Path(found or unavailable(f"{name} is missing; `npm test` installs it from conda-forge"))


def python_tool(name):
    found = shutil.which(name, path=SCRIPTS) or shutil.which(name)
    return found or unavailable(f"{name} is missing; `npm test` installs it into .venv")


def package(pattern):
    built = next((ROOT / "dist").glob(pattern), None)
    return built or unavailable(f"dist/{pattern} is missing; `npm run build` makes it")


@contextmanager
def chromium():
    """Keep it to one test or module: while it is open, asynchronous tests cannot run."""
    os.environ.setdefault("PLAYWRIGHT_BROWSERS_PATH", str(TOOLS / "browsers"))
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        found = next(filter(None, map(shutil.which, names)), None)
        executable = found or unavailable("Chromium is missing; `npm test` installs it")
        with playwright.chromium.launch(
            executable_path=executable, args=["--disable-gpu", "--disable-quic"]
        ) as browser:
            yield browser
