from support.lsp import editor_in


def test_recall_prints_hits_for_people_and_scripts(cli, note):
    written = note("Never push with --force \x1b[31m")
    [hit] = cli.json("recall", "--force", "--limit", 1)
    assert (hit["type"], hit["id"], hit["kind"], hit["score"] > 0) == ("note", written.id, "fact", True)
    assert f"{written.id}  Never push with --force \ufffd[31m" in cli("recall", "force", "push")
    assert cli("recall", "") == "Nothing found.\n"
    assert cli.run("recall", "push", "--limt", 1).returncode == 2


def test_alike_notes_are_listed_and_merged(cli, note):
    older, newer = note("Invoices are rounded half-even"), note("We round all invoices half-even")
    assert [[each["id"] for each in pair] for pair in cli.json("alike")] == [[older.id, newer.id]]
    assert cli.json("merge", older.id, "--into", newer.id)["text"] == newer.text
    assert cli("alike") == "No notes are alike.\n"


async def test_the_editor_searches_as_you_type_and_merges(repo, tmp_path):
    code = repo.write("tax.py", "def tax(total, rate):\n    return total * rate\n")
    async with editor_in(repo.root) as editor:
        editor.open(code)
        on_code = await editor.remember(code, 2, 2, "Invoices are rounded half-even")
        plain = await editor.command("remember", text="We round all invoices half-even")
        hits = await editor.command("recall", query="inv", open_files=[(tmp_path / "elsewhere.py").as_uri()])
        assert [(hit["id"], hit["anchor"]) for hit in hits] == [
            (on_code["id"], on_code["anchor"]),
            (plain["id"], None),
        ]
        [pair] = await editor.command("alike")
        assert [each["id"] for each in pair] == [on_code["id"], plain["id"]]
        merged = await editor.command("merge", id=on_code["id"], into=plain["id"])
        assert (merged["text"], merged["anchor"]) == (plain["text"], on_code["anchor"])
