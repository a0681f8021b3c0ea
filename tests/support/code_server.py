"""A real VS Code, served on loopback from folders of its own."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
from support.tools import program

# A wait ends as soon as its condition holds, so only a failing test pays for this.
PATIENCE_SECONDS = 120
QUIET_SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "window.autoDetectColorScheme": True,
    "workbench.preferredDarkColorTheme": "Default Dark Modern",
    "workbench.preferredLightColorTheme": "Default Light Modern",
    "telemetry.telemetryLevel": "off",
    "chat.disableAIFeatures": True,
    "typescript.disableAutomaticTypeAcquisition": True,
    "extensions.autoCheckUpdates": False,
    "json.schemaDownload.enable": False,
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.defaultProfile.linux": "bash",
    "terminal.integrated.defaultProfile.osx": "bash",
}


def eventually(probe, seconds=PATIENCE_SECONDS):
    """Waits for another process: returns the first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} seconds"
        time.sleep(0.2)
    return result


class CodeServer:
    def __init__(self, folder):
        self.folder = folder
        self.process = None
        self.executable = program("code-server")
        (folder / "home").mkdir(parents=True, exist_ok=True)
        self.environment = {
            "HOME": str(folder / "home"),
            "XDG_CONFIG_HOME": str(folder / "home/.config"),
            "XDG_DATA_HOME": str(folder / "home/.local/share"),
            "PATH": f"{self.executable.parent}{os.pathsep}{os.environ['PATH']}",
            "EXTENSIONS_GALLERY": "{}",
        }
        self.configure("User", QUIET_SETTINGS)

    def configure(self, layer, settings):
        """`layer` is `User` or `Machine`."""
        file = self.folder / "data" / layer / "settings.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))

    def install(self, vsix):
        installer = self._start("--install-extension", vsix)
        assert installer.wait() == 0, self._output()

    @contextmanager
    def serving(self, *, trust_all=True):
        """Yields the address."""
        options = ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-telemetry", "--disable-update-check"]
        self.process = self._start(*options, "--disable-proxy", *["--disable-workspace-trust"] * trust_all)
        try:
            yield eventually(lambda: re.search(r"listening on (http://\S+)/", self._output()))[1]
        finally:
            for process in [*self.descendants(), self.process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def language_servers(self):
        return self._running("lsp")

    def _running(self, argument):
        def has_it(process):
            with suppress(psutil.Error):
                return argument in process.cmdline()

        return list(filter(has_it, self.descendants()))

    @contextmanager
    def stalled(self):
        """Extensions get no processor time, as on a busy machine."""
        [host] = self._running("--type=extensionHost")
        host.suspend()
        try:
            yield
        finally:
            host.resume()

    def extension_log(self):
        return "".join(file.read_text() for file in self.folder.glob("data/logs/**/Backstory.log"))

    def _start(self, *arguments):
        folders = ["--user-data-dir", self.folder / "data", "--extensions-dir", self.folder / "extensions"]
        with (self.folder / "output.txt").open("w") as output:
            return subprocess.Popen(
                [self.executable, *folders, *arguments],
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def _output(self):
        return (self.folder / "output.txt").read_text()
