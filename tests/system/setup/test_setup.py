"""The extension's set-up, run by Node with real pip and uv against an index on loopback.

The packages are tiny stand-ins; packages/test_vsix.py installs the real ones in VS Code.
"""

import errno
import io
import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pip
import pytest
from support import network
from support.tools import ROOT, python_tool, unavailable

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and "WINEPREFIX" in os.environ
SERVER = """import sys, ledger
def main():
    print("{release}", ledger.VERSION, flush=True)
    if "mcp" in sys.argv:
        input()
        import backstory.later, meaning
        print(backstory.later.RELEASE)
if __name__ == "__main__":
    main()
"""


def wheel(name, version, files, tag="py3-none-any"):
    about = f"{name}-{version}.dist-info"
    files = files | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
        archive.writestr(f"{about}/RECORD", "".join(f"{path},,\n" for path in [*files, f"{about}/RECORD"]))
    return f"{name}-{version}-{tag}.whl", content.getvalue()


def stock(index):
    """The newest ledger has no wheel, as cryptography has none for Intel Macs."""
    packages = {
        "ledger": [
            *(wheel("ledger", n, {"ledger.py": f"VERSION = {n}"}) for n in (1, 2)),
            ("ledger-3.tar.gz", b""),
        ],
        "meaning": [wheel("meaning", 1, {"meaning.py": ""})],
        "elsewhere": [wheel("elsewhere", 1, {}, tag="py3-none-linux_s390x")],
        "pip": [wheel("pip", 1, {"pip/__init__.py": ""})],
        **{name: [wheel(name, 1, {})] for name in ("setuptools", "wheel")},
    }
    for name, files in packages.items():
        index.files[f"/simple/{name}/"] = "".join(
            f'<a href="/{file}">{file}</a>' for file, _ in files
        ).encode()
        index.files |= {f"/{file}": content for file, content in files}


def site_packages(environment):
    return next(environment.glob("[Ll]ib/**/site-packages"))


def python_of(environment):
    return environment / ("Scripts/python.exe" if WINDOWS else "bin/python")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """Under Wine there is no esbuild, so `npm run test:windows` brings the bundle."""
    node = shutil.which("node") or unavailable("Node is missing")
    if not (script := os.environ.get("SETUP_DRIVER")):
        script = tmp_path_factory.mktemp("driver") / "driver.js"
        esbuild = shutil.which("esbuild", path=ROOT / "node_modules/.bin") or unavailable(
            "esbuild is missing"
        )
        source = Path(__file__).with_name("driver.ts")
        subprocess.run([esbuild, source, "--bundle", "--platform=node", f"--outfile={script}"], check=True)
    return [node, script]


class Machine:
    """A user whose name has an accent, with a Python of their own."""

    def __init__(self, folder, driver, index, uses_uv):
        self.home, self.driver, self.index = folder / "José Díaz", driver, index
        self.storage = self.home / "AppData/Roaming/Code"
        self.environment = self.storage / "server"
        self.launcher = python_of(self.environment).with_stem("backstory")
        venv.create(self.home / "Python")
        (self.home / "bin").mkdir()
        if uses_uv:
            shutil.copy(python_tool("uv"), self.home / "bin")

    def change_python(self, code):
        (site_packages(self.home / "Python") / "quirk.py").write_text(code)
        (site_packages(self.home / "Python") / "quirk.pth").write_text("import quirk")

    def take_this_pip(self):
        """It is far newer than Python's own and words its errors differently."""
        venv.create(self.environment)
        (site_packages(self.environment) / "pip.pth").write_text(str(self.home / "pip"), encoding="locale")
        shutil.copytree(pip.__path__[0], self.home / "pip/pip")

    def server_wheel(self, release, lsp=""):
        scripts = "[console_scripts]\nbackstory = backstory.__main__:main"
        name, content = wheel(
            "backstory",
            1,
            {
                "backstory/__init__.py": "",
                "backstory/__main__.py": SERVER.format(release=release),
                "backstory/later.py": f"RELEASE = '{release}'",
                "backstory/lsp/server.py": lsp,
                "backstory-1.dist-info/entry_points.txt": scripts,
            },
        )
        (self.home / release).mkdir(exist_ok=True)
        (self.home / release / name).write_bytes(content)
        return str(self.home / release / name)

    def variables(self, index=None, **more):
        url = f"{index or self.index.url}/simple"
        kept = ("SYSTEMROOT", "TEMP", "TMP", "WINE", "LC_", "LANG")
        # conda's Python finds its libraries by PATH.
        path = [self.home / "bin", *([sys.base_prefix, f"{sys.base_prefix}/Library/bin"] if WINDOWS else [])]
        variables = {name: value for name, value in os.environ.items() if name.startswith(kept)} | {
            **dict.fromkeys(("HOME", "USERPROFILE"), self.home),
            **dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), url),
            **dict.fromkeys(("PIP_RETRIES", "UV_HTTP_RETRIES"), 0),
            **dict.fromkeys(("PIP_NO_CACHE_DIR", "UV_NO_CACHE", "UV_NO_CONFIG"), 1),
            "LOCALAPPDATA": self.home / "AppData/Local",
            "PATH": os.pathsep.join(map(str, path)),
            "PIP_CONFIG_FILE": os.devnull,
            "UV_PYTHON_DOWNLOADS": "never",
        }
        return {name: str(value) for name, value in (variables | more).items()}

    def set_up(self, release, needs="ledger", search="meaning", lsp="", proxy=None, **variables):
        bundle = {"wheel": self.server_wheel(release, lsp), "digest": release}
        request = {
            "storage": str(self.storage),
            "bundle": bundle | {"essentials": [needs], "search": [search]},
            "python": str(python_of(self.home / "Python")),
            "variables": {"HTTPS_PROXY": proxy} if proxy else {},
        }
        command = [*self.driver, json.dumps(request)]
        done = subprocess.run(command, env=self.variables(**variables), input=b"", capture_output=True)
        print(done.stderr.decode())
        return json.loads(done.stdout)

    def running(self):
        return subprocess.check_output([self.launcher], text=True).strip()

    def layers(self):
        return sorted(layer.name.partition("-")[0] for layer in (self.environment / "layers").iterdir())


@pytest.fixture
def machine(request, tmp_path, driver):
    installer = getattr(request, "param", "pip")
    if installer == "uv" and WINE:
        pytest.skip("Only the uv for Linux is installed")
    with network.serving(network.Files) as index:
        stock(index)
        machine = Machine(tmp_path, driver, index, installer == "uv")
        if installer == "newest pip":
            machine.take_this_pip()
        yield machine


@pytest.mark.parametrize("machine", ["newest pip", "uv"], indirect=True)
def test_an_upgrade_leaves_a_running_agent_alone_and_a_failed_one_changes_nothing(machine):
    assert machine.set_up("first", "ledger<2")["isNew"]
    assert machine.set_up("first", "ledger<2")["steps"] == []
    launcher = machine.launcher.stat()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([machine.launcher, "mcp"], **pipes) as agent:
        assert agent.stdout.readline() == "first 1\n"
        assert "no wheel of elsewhere" in machine.set_up("lacking", "elsewhere")["failedUpgrade"]
        assert "'absent'" in machine.set_up("broken", "ledger<2", lsp="import absent")["failedUpgrade"]
        assert machine.running() == "first 1"
        assert machine.set_up("second")["isNew"] is False
        assert machine.running() == "second 2"
        assert agent.communicate("\n")[0] == "first\n"
    assert (launcher.st_ino, launcher.st_mtime) == ((now := machine.launcher.stat()).st_ino, now.st_mtime)

    # With the same libraries an upgrade needs no network, and only the release before it is kept.
    machine.index.requests.clear()
    machine.set_up("third")
    assert (machine.running(), machine.index.requests) == ("third 2", [])
    assert machine.layers() == ["libraries", "search", "server", "server"]


@pytest.mark.parametrize("machine", ["newest pip"], indirect=True)
def test_the_first_releases_environment_is_upgraded_in_place(machine):
    install = [python_of(machine.environment), "-m", "pip", "install", "-q", "ledger<2"]
    subprocess.run([*install, machine.server_wheel("released")], env=machine.variables(), check=True)
    (search := site_packages(machine.environment) / "backstory-search").mkdir()
    machine.index.refusal = 503
    assert machine.set_up("next")["failedUpgrade"] == "The package index is out of order."
    assert machine.running() == "released 1"
    machine.index.refusal = None
    assert machine.set_up("next")["isNew"] is False
    assert (machine.running(), search.exists()) == ("next 2", False)


def test_a_python_that_redirects_appdata_gets_its_environment_elsewhere(machine):
    machine.change_python(
        "import os\n"
        "real = os.makedirs\n"
        "os.makedirs = lambda name, *a, **k: real(str(name).replace('Roaming', 'LocalCache'), *a, **k)\n"
    )
    outcome = machine.set_up("first", search="elsewhere")
    assert Path(outcome["python"]).is_relative_to(machine.home / ".backstory-server")
    assert subprocess.check_output([outcome["python"], "-m", "backstory"], text=True) == "first 2\n"
    assert (
        outcome["noSearch"] == "The package index has no wheel of elsewhere for this system and this Python."
    )
    assert (machine.home / "AppData/Local/backstory").is_dir() == WINDOWS
    again = machine.set_up("first", search="elsewhere")
    assert (again["python"], again["steps"]) == (outcome["python"], [])


# The newest pip leaves certificates to the system, where Python's own pip checks them itself.
TRUSTS_TOO_MUCH = pytest.mark.skipif(WINE, reason="Under Wine 8 this pip accepts an unknown authority")


@pytest.mark.parametrize(
    "machine", ["pip", pytest.param("newest pip", marks=TRUSTS_TOO_MUCH), "uv"], indirect=True
)
def test_a_failure_of_the_network_is_named_and_a_proxy_with_its_own_authority_serves(machine, tmp_path):
    with network.nobody_listening() as nobody, network.behind_a_proxy(tmp_path) as (index, proxy, authority):
        stock(index)
        far = {"index": f"https://{network.HOST}", "proxy": proxy.url}
        assert "You are offline" in machine.set_up("first", index=nobody)["failed"]
        assert "The proxy does not answer" in machine.set_up("first", **far | {"proxy": nobody})["failed"]
        assert "certificate is not trusted" in machine.set_up("first", **far)["failed"]
        far |= {"SSL_CERT_FILE": authority, "PIP_CERT": authority}
        proxy.refusal = 407
        assert "The proxy wants a user name" in machine.set_up("first", **far)["failed"]
        proxy.refusal, index.refusal = None, 401
        assert "refuses access" in machine.set_up("first", **far)["failed"]
        index.refusal = None
        assert machine.set_up("first", **far)["isNew"]
    assert machine.running() == "first 2"


CANNOT_WRITE = """import os
def refuse(*_, **__):
    raise OSError({0}, os.strerror({0}))
os.makedirs = refuse
"""
LIKE_DEBIAN = """import os, sys
if "venv" in sys.orig_argv:
    print("It was not created because ensurepip is not\\navailable.", flush=True)
    os._exit(1)
"""


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("import sys; sys.version_info = (3, 9)", "is not Python 3.11 or later"),
        (CANNOT_WRITE.format(errno.ENOSPC), "The disk is full"),
        (CANNOT_WRITE.format(errno.EACCES), "it is protected"),
        (LIKE_DEBIAN, "python3-venv"),
    ],
    ids=["old", "full", "protected", "no venv"],
)
def test_a_failure_on_the_machine_is_named(machine, quirk, cause):
    machine.change_python(quirk)
    assert cause in machine.set_up("first")["failed"]
