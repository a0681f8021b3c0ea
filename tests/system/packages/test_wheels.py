"""`pip install .` needs no compiler on any common system. uv resolves for each one, and installs nothing."""

import importlib.util
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from packaging.tags import mac_platforms
from support.tools import ROOT, python_tool

pytestmark = pytest.mark.packages

# These are the oldest, the newest that has search by meaning, and the newest.
PYTHONS = ("3.11", "3.14", "3.15")
# Each has uv's name for it, pip's tags, and the Pythons that get search by meaning.
SYSTEMS = {
    "Windows": ("x86_64-pc-windows-msvc", ["win_amd64"], "3.11 3.14"),
    "Windows on Arm": ("aarch64-pc-windows-msvc", ["win_arm64"], "3.14"),
    "Intel Mac": ("x86_64-apple-darwin", [*mac_platforms((14, 0), "x86_64")], "3.11"),
    "Arm Mac": ("aarch64-apple-darwin", [*mac_platforms((14, 0), "arm64")], "3.11 3.14"),
    "glibc": ("x86_64-manylinux_2_28", ["manylinux_2_28_x86_64"], "3.11 3.14"),
    "glibc on Arm": ("aarch64-manylinux_2_28", ["manylinux_2_28_aarch64"], "3.11 3.14"),
    "musl": ("x86_64-unknown-linux-musl", ["musllinux_1_2_x86_64"], ""),
    "musl on Arm": ("aarch64-unknown-linux-musl", ["musllinux_1_2_aarch64"], ""),
}


def requirements(platforms, python):
    spec = importlib.util.spec_from_file_location("hatch_build", ROOT / "hatch_build.py")
    spec.loader.exec_module(hook := importlib.util.module_from_spec(spec))
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    return hook.dependencies(pyproject["tool"]["hatch"]["metadata"]["hooks"]["custom"], platforms, python)


def test_on_every_system_the_release_that_pip_would_choose_has_a_wheel(tmp_path, monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    uv = [python_tool("uv"), "pip", "compile", "-", "--cache-dir", tmp_path, "--python", sys.executable]

    def check(system, python):
        platform, tags, with_meaning = SYSTEMS[system]
        needs = "\n".join(requirements(tags, python))

        def resolve(*options):
            target = ["--python-platform", platform, "--python-version", python, "--no-python-downloads"]
            done = subprocess.run([*uv, *target, *options], input=needs, capture_output=True, text=True)
            assert done.returncode == 0, f"{system}, Python {python}: {done.stderr}"
            return dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", done.stdout))

        # pip takes the newest release even if it must compile it, so a package that differs needs a cap.
        newest = resolve()
        assert newest == resolve("--offline", "--only-binary", ":all:"), (system, python)
        assert "mcp" in newest
        assert ("onnxruntime" in newest) == (python in with_meaning.split()), (system, python)

    with ThreadPoolExecutor(4) as pool:
        for checked in [pool.submit(check, system, python) for system in SYSTEMS for python in PYTHONS]:
            checked.result()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can disown glibc")
def test_a_build_without_glibc_leaves_search_by_meaning_out(tmp_path, monkeypatch):
    def declared():
        command = [sys.executable, "-m", "hatchling", "metadata", "dependencies"]
        return subprocess.check_output(command, cwd=ROOT, text=True)

    assert "onnxruntime" in declared()
    # This is how a Linux tells installers that wheels for glibc do not suit it (PEP 600).
    (tmp_path / "_manylinux.py").write_text("def manylinux_compatible(*tag): return False")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert "mcp" in (without := declared())
    assert "onnxruntime" not in without
