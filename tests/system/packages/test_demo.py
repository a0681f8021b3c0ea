import subprocess

import pytest
from support.tools import ROOT, unavailable

pytestmark = pytest.mark.packages

PLAY = "import('./extension/scripts/demo.mjs').then((demo) => demo.playSession())"


def test_the_session_that_npm_start_plays_without_an_editor(home):
    if not (ROOT / "node_modules").exists():
        unavailable("the npm packages are missing; `npm test` installs them")
    played = subprocess.check_output(["node", "--eval", PLAY], cwd=ROOT, encoding="utf-8", timeout=120)
    assert "+    cents = amount.scaleb(3)" in played
    assert "Handle currencies without cents" in played
    assert not home.exists()
