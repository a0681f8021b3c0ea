import json
import re
import subprocess
import tomllib
import zipfile

import pytest
from playwright.sync_api import expect
from support.code_server import eventually
from support.desk import Desk
from support.tools import ROOT, package

from backstory.config import all_options

pytestmark = pytest.mark.packages

# pip takes a minute on an idle machine, and many times that on a busy one.
INSTALL_SECONDS = 900


def packaged(name):
    with zipfile.ZipFile(package("*.vsix")) as archive:
        return json.loads(archive.read(f"extension/{name}"))


def settings():
    groups = packaged("package.json")["contributes"]["configuration"]
    return {name: schema for group in groups for name, schema in group["properties"].items()}


def test_the_three_packages_have_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert packaged("package.json")["version"] == version
    assert package("*.tar.gz").name == f"backstory-{version}.tar.gz"
    assert package("*.whl").name == packaged("server/bundle.json")["wheel"]


def test_the_settings_page_has_every_setting_with_its_default_and_meaning():
    shown = {
        s["serverKey"]: (s["default"], s["description"]) for s in settings().values() if "serverKey" in s
    }
    assert shown == {option.key: (option.default, option.meaning) for option in all_options()}


def test_a_workspace_cannot_name_a_program_a_path_or_a_remote_nor_weaken_privacy():
    guarded = ("server.path", "server.python", "summary.command", "recall.model", "sync.remote")
    for name in (*guarded, "plugins.disabled", "privacy.patterns", "privacy.privateFiles"):
        assert settings()[f"backstory.{name}"]["scope"] == "machine"
    assert settings()["backstory.saves.intervalMinutes"]["scope"] == "window"


def test_menus_keys_and_links_name_only_declared_commands():
    contributes = packaged("package.json")["contributes"]
    declared = {entry["command"] for entry in contributes.pop("commands")}
    used = set(re.findall(r'(?:"command": "|command:)(backstory[\w.]+)', json.dumps(contributes)))
    assert "backstory.remember" in used
    assert used <= declared


@pytest.mark.editor
def test_the_extension_installs_its_server_and_an_upgrade_keeps_its_path(tmp_path):
    desk = Desk(tmp_path)
    server = desk.vscode.folder / "data/User/globalStorage/backstory.backstory/server"
    with desk.window() as window:
        window.ready(seconds=INSTALL_SECONDS).toasts.get_by_role("button", name="Get Started").click()
        expect(window.page.get_by_text("Bring what you have")).to_be_visible()
        window.select("billing/money.py", 6, 9)
        window.remember("Round half-even")
        window.hover("scaleb", showing="Round half-even")
        eventually(lambda: any(server.glob("layers/search-????????")), seconds=INSTALL_SECONDS)
        subprocess.run([server / "bin/python", "-c", "import onnxruntime, tokenizers"], check=True)

        # An earlier release has another digest and other code.
        [switch], [current] = server.glob("lib/*/site-packages/backstory.pth"), server.glob("layers/server-*")
        earlier = current.rename(current.with_name("server-earlier"))
        (earlier / "backstory/__main__.py").write_text("raise SystemExit('an earlier release')")
        switch.write_text(switch.read_text().replace(current.name, earlier.name))
        window.command("Backstory: Restart Server")
        eventually(lambda: current.name in switch.read_text())
        window.ready().hover("scaleb", showing="Round half-even")
    assert b"Round half-even" in subprocess.check_output(
        [server / "bin/backstory", "notes"],
        cwd=desk.shop.root,
    )
