import os
import re
import select
import subprocess

import pytest
from support.code_server import eventually
from support.tools import ROOT, SCRIPTS, program

pytestmark = pytest.mark.editor
pty = pytest.importorskip("pty")


class Screen:
    """Helix in a terminal of its own."""

    def __init__(self, arguments, **options):
        import termios

        self.terminal, its_end = pty.openpty()
        termios.tcsetwinsize(its_end, (40, 140))
        self.process = subprocess.Popen(
            arguments, stdin=its_end, stdout=its_end, stderr=its_end, start_new_session=True, **options
        )
        os.close(its_end)

    def press(self, keys):
        """Returns what Helix drew in answer."""
        os.write(self.terminal, keys.encode())
        drawn = b""
        while select.select([self.terminal], [], [], 0.5)[0]:
            drawn += os.read(self.terminal, 65536)
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", drawn.decode(errors="replace"))

    def ask(self, keys, word):
        """Presses the keys until the server is ready and the word shows."""
        eventually(lambda: (self.press("\x1b"), word in self.press(keys) + self.press(""))[1])

    def wait_for(self, keys, word):
        drawn = [self.press(keys)]
        eventually(lambda: drawn.append(self.press("")) or word in "".join(drawn))


def test_the_documented_lines_give_helix_remember_and_hover(repo, cli, tmp_path):
    [set_up] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/editor.md").read_text(encoding="utf-8"), re.S)
    (tmp_path / "CONFIG/helix").mkdir(parents=True)
    (tmp_path / "CONFIG/helix/languages.toml").write_text(set_up, encoding="utf-8")
    repo.commit("Add the garden", {"garden.py": "beds = 3\nsprouts = beds * 2\n"})
    folders = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | folders | {"PATH": path, "TERM": "xterm-256color"}
    helix = Screen([program("hx"), "garden.py:2"], cwd=repo.root, env=environment)
    try:
        helix.wait_for("", "sprouts")
        helix.ask(" a", "Remember")
        helix.wait_for("\r", "Write")
        helix.press("iCounted in pairs")
        helix.press("\x1b")
        helix.press(":w\r")
        [note] = eventually(lambda: cli.json("notes"))
        assert (note["text"], note["anchor"]["start_line"]) == ("Counted in pairs", 2)
        helix.press(":bc\r")
        helix.ask(" k", "pairs")
        assert repo.git("status", "--porcelain") == ""
    finally:
        helix.process.terminate()
        helix.process.wait()
        os.close(helix.terminal)
