import os
import re
import subprocess

import pytest
from support.tools import ROOT, SCRIPTS, program

pytestmark = pytest.mark.editor

REMEMBER_AND_HOVER = """
vim.ui.select = function(actions, _, choose) choose(actions[1]) end
vim.cmd.edit("garden.py")
assert(vim.wait(30000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), "no server")
vim.api.nvim_win_set_cursor(0, { 2, 0 })
vim.lsp.buf.code_action()
assert(vim.wait(30000, function() return vim.fn.expand("%:t") == "note.md" end), "no scratch file")
assert(vim.wait(30000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), "not attached")
vim.api.nvim_buf_set_lines(0, 0, 1, false, { "Sprouts are counted in pairs" })
vim.cmd.write()
vim.cmd.buffer("garden.py")

local function hover(line)
  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = line, character = 0 } }
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 10000))
  return reply.result
end
assert(vim.wait(30000, function() return hover(1) end, 200), "no hover")
vim.api.nvim_buf_set_lines(0, 0, 0, false, { "# 🌱", "" })
assert(not hover(1), "the note stayed behind")
io.write(hover(3).contents.value)
"""


def test_the_documented_lines_give_neovim_remember_and_hover(tmp_path):
    [set_up] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editor.md").read_text(encoding="utf-8"), re.S)
    (tmp_path / "init.lua").write_text(set_up, encoding="utf-8")
    (tmp_path / "session.lua").write_text(REMEMBER_AND_HOVER, encoding="utf-8")
    project = tmp_path / "garden"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    (project / "garden.py").write_text('beds = 3\nrow = "🌱🌱"; total = 2\n', encoding="utf-8")
    folders = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    neovim = subprocess.run(
        [program("nvim"), "--headless", "-n", "-u", "../init.lua", "-l", "../session.lua"],
        cwd=project,
        env=os.environ | folders | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        encoding="utf-8",
        timeout=90,
    )
    assert "Sprouts are counted in pairs" in neovim.stdout, neovim.stderr
