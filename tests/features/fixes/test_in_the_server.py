from lsprotocol import types
from support.lsp import editor_in, span
from support.repository import Repository

BROKEN = 'export const count: number = "3";\n'
CURED = 'export const count: number = Number("3");\n'
ERROR = "Type 'string' is not assignable to type 'number'."


def diagnostic(message, line=1):
    return types.Diagnostic(
        span(line - 1, 0, line - 1, 18), message, types.DiagnosticSeverity.Error, 2322, source="ts"
    )


def report(editor, file, *diagnostics):
    editor.notify("diagnostics", uri=file.as_uri(), diagnostics=list(diagnostics))


def save_error(editor, file):
    editor.open(file)
    editor.type(file, None, BROKEN)
    report(editor, file, diagnostic(ERROR))
    editor.save(file, BROKEN)


async def known_fixes(editor, file, line, *diagnostics):
    return [
        action
        for action in await editor.actions(file, line, diagnostics)
        if action.title.startswith("Known fix")
    ]


async def test_an_error_fixed_once_offers_its_fix_in_another_project(repo, tmp_path):
    blog = Repository.create(tmp_path / "src" / "blog")
    cart, post = repo.write("cart.ts", ""), blog.write("post.ts", '\nconst views: number = "9";\n')
    async with editor_in(repo.root, blog.root) as editor:
        save_error(editor, cart)
        editor.type(cart, None, CURED)
        report(editor, cart)
        editor.save(cart, CURED)
        [note] = await editor.command("notes", uri=cart.as_uri(), kind="solution")
        assert note["text"] == f"TS2322: {ERROR}\nFixed by:\n```diff\n@@ cart.ts:1 @@\n-{BROKEN}+{CURED}```"

        editor.open(post)
        [action] = await known_fixes(editor, post, 2, diagnostic(ERROR, 2))
        assert action.title == f"Known fix: {CURED.strip()}"
        assert await editor.run(action.command) == note
        assert CURED.strip() in editor.client.messages[-1].message
        assert await known_fixes(editor, post, 2, diagnostic(ERROR.replace("string", "null"), 2)) == []

        report(editor, post, diagnostic(ERROR, 2))
        hover = await editor.hover(post, 2, 8)
        assert "in shop" in hover
        assert f"+{CURED}```" in hover
        assert await editor.hover(post, 1) is None
        assert len(await known_fixes(editor, post, 2)) == 1


async def test_a_reloaded_file_teaches_unless_git_restored_it(repo):
    repo.commit("Add the cart", {"cart.ts": "export const count = 3;\n", "stock.ts": ""})
    async with editor_in(repo.root) as editor:
        for path, change in (
            ("cart.ts", lambda: repo.git("restore", "cart.ts")),
            ("stock.ts", lambda: repo.write("stock.ts", CURED)),
        ):
            file = repo.root / path
            save_error(editor, file)
            await editor.command("status")
            change()
            editor.type(file, None, file.read_text())
            report(editor, file)
        [note] = await editor.command("notes", kind="solution")
        assert "@@ stock.ts:1 @@" in note["text"]


async def test_half_typed_code_and_a_closed_file_teach_nothing(repo):
    cart, stock = repo.write("cart.ts", ""), repo.write("stock.ts", "")
    async with editor_in(repo.root) as editor:
        editor.open(cart)
        editor.save(cart)
        editor.type(cart, None, BROKEN)
        report(editor, cart, diagnostic(ERROR))
        editor.type(cart, None, CURED)
        report(editor, cart)
        editor.save(cart, CURED)

        save_error(editor, stock)
        editor.type(stock, None, CURED)
        editor.close(stock)
        report(editor, stock)
        assert await editor.command("notes") == []


async def test_a_failing_build_in_the_terminal_teaches_the_editor(repo):
    cart = repo.write("cart.ts", BROKEN)
    output = f"\x1b[96mcart.ts\x1b[0m:\x1b[93m1\x1b[0m:14 - \x1b[91merror\x1b[0m TS2322: {ERROR}\r\n"
    async with editor_in(repo.root) as editor:
        editor.notify("command", command="npx tsc", cwd=str(repo.root), exitCode=2, output=output)
        await editor.command("status")
        repo.write("cart.ts", CURED)
        editor.notify("command", command="npx tsc", cwd=str(repo.root), exitCode=0, output="")
        await editor.command("status")
        editor.open(cart)
        assert len(await known_fixes(editor, cart, 1, diagnostic(ERROR))) == 1


async def test_a_fix_is_offered_once_when_a_command_fails_with_its_error_again(repo):
    repo.write("cart.ts", BROKEN)
    offers = []
    async with editor_in(repo.root) as editor:
        editor.client.feature("backstory/knownFix")(lambda offer: offers.append(offer))

        async def build(code):
            output = f"cart.ts(1,14): error TS2322: {ERROR}" if code else ""
            editor.notify("command", command="npx tsc", cwd=str(repo.root), exitCode=code, output=output)
            await editor.command("status")

        await build(2)
        repo.write("cart.ts", CURED)
        await build(0)
        assert offers == []
        await build(2)
        await build(2)
        [offer] = offers
        assert (offer.command, offer.error, offer.gist) == ("npx tsc", f"TS2322: {ERROR}", CURED.strip())
        assert CURED in (await editor.command("fix", id=offer.id, uri=offer.uri))["text"]
