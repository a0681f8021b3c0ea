from support import import_samples as samples
from support.import_samples import write
from support.lsp import editor_in


async def test_find_import_export_and_undo(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    write(repo.root, samples.MARKDOWN)
    async with editor_in(repo.root) as editor:
        (offer,) = await editor.command("import.find")
        assert (await editor.command("import", path=offer["path"]))["imported"] == 2
        await editor.command("export", path=(tmp_path / "out.md").as_uri())
        assert "No tabs." in (tmp_path / "out.md").read_text(encoding="utf-8")
        await editor.command("import.undo")
        assert await editor.command("notes") == []
