"""The built packages, each in a clean environment outside the checkout."""

import json
import os
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support.tools import ROOT, package, unavailable

pytestmark = pytest.mark.packages


def wheel():
    return package("*.whl")


def repository():
    return f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else unavailable("this is not a git checkout")


@pytest.mark.parametrize("source", [wheel, repository])
def test_a_clean_install_remembers_follows_recalls_and_reports(source, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", source()], cwd=tmp_path, check=True)
    project = tmp_path / "shop"
    project.mkdir()

    def backstory(*arguments, stdin=""):
        return subprocess.check_output(
            [scripts / "backstory", *arguments], cwd=project, input=stdin, encoding="utf-8"
        )

    code = "def total(net, rate):\n    return net + net * rate\n"
    (project / "vat.py").write_text(code)
    backstory("remember", "Prices are stored without tax", "--at", "vat.py:1-2")
    (project / "vat.py").write_text("RATE = 0.19\n\n" + code)
    [hit] = json.loads(backstory("recall", "tax prices", "--json"))
    assert hit["anchor"] == {"path": "vat.py", "start_line": 3, "end_line": 4, "state": "fresh"}
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "one", "cwd": str(project)}
    assert hit["text"] in backstory("hook", "claude", stdin=json.dumps(start))
    backstory("report", "--out", "story.html")
    assert hit["text"] in (project / "story.html").read_text(encoding="utf-8")


def test_the_wheel_and_the_sdist_hold_every_source_file():
    files = [
        file for file in (ROOT / "server").rglob("*") if file.is_file() and "__pycache__" not in file.parts
    ]
    sources = {file.relative_to(ROOT / "server").as_posix() for file in files}
    with zipfile.ZipFile(wheel()) as archive:
        assert sources - set(archive.namelist()) == set()
    with tarfile.open(package("*.tar.gz")) as archive:
        assert sources - {name.partition("/server/")[2] for name in archive.getnames()} == set()
