from support.lsp import editor_in


async def test_the_palette_closes_a_chapter_and_reviews_the_queue(repo):
    async with editor_in(repo.root) as editor:
        closed = await editor.command("chapter.close", summary="Agreed the refund rules")
        assert [each["id"] for each in await editor.command("chapters")] == [closed["id"]]
        assert (await editor.command("chapter.show", id=closed["id"]))["text"] == closed["text"]
        assert "Agreed the refund rules" in (await editor.command("outline"))["text"]
        assert 0 < (await editor.command("brief", budget=80))["tokens"] <= 80

        note = await editor.command("remember", text="Amounts are whole cents", kind="pattern")
        [candidate] = await editor.command("checkpoint")
        assert (candidate["note"]["id"], candidate["target"]) == (note["id"], "AGENTS.md")
        await editor.command("dismiss", id=note["id"])
        assert await editor.command("checkpoint") == []
