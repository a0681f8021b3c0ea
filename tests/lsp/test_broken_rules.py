"""A broken rule is a diagnostic, in any editor."""

import asyncio

from lsprotocol import types
from support.lsp import editor_in, span


async def test_a_new_breach_is_a_warning_an_old_one_a_hint_and_both_go_with_the_text(repo):
    repo.commit("Add tax", {"src/tax.py": "old = float(a)\n"})
    file = repo.root / "src/tax.py"
    async with editor_in(repo.root) as editor:

        async def published(count):
            async with asyncio.timeout(60):
                while len(found := editor.client.diagnostics.get(file.as_uri(), ())) != count:
                    await editor.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
            return found

        editor.open(file)
        rule = await editor.command("remember", text="Money is exact", at="src", never="float(")
        await published(1)
        editor.type(file, span(1, 0, 1, 0), 'new = ("😀", float(b))\n')
        new, old = await published(2)
        assert (new.range, new.severity, new.code) == (span(1, 13, 1, 19), 2, rule["id"])
        assert new.message == 'Never "float(": Money is exact'
        assert (old.range.start.line, old.severity) == (0, types.DiagnosticSeverity.Hint)
        assert [lens.command.title for lens in await editor.lenses(file)] == ["✎ Money is exact"]
        assert "on src" in await editor.hover(file, 1)
        editor.type(file, None, "clean = 1\n")
        await published(0)
