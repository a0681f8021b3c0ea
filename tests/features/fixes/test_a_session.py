"""A short session in the real server, with the errors that pytest really prints."""

import os
import subprocess
import sys

from support.lsp import editor_in

GOOD = "def total(prices):\n    count = len(prices)\n    return sum(prices.values()) / count\n"
GUARDED = GOOD.replace("len(prices)", "len(prices) or 1")
REWRITTEN = """\
def total(prices):
    amounts = [amount for name, amount in sorted(prices.items()) if amount is not None]
    if not amounts:
        return 0
    running = sum(amounts)
    return round(running / max(len(amounts), 1), 2)
"""
OLD_WAY = "def total(prices):\n    keys = prices.keys()\n    first = keys[0]\n    value = prices[first]\n"
OLD_WAY += "    return value\n"
TEST = "from cart import total\n\n\ndef test_mean():\n    assert total({'a': 2}) == 2\n"
EMPTY = "\n\ndef test_empty():\n    assert total({}) == 0\n"
WRONG = "\n\ndef test_two():\n    assert total({'a': 2}) == 3\n"


async def test_only_the_real_fix_is_kept_and_the_person_is_offered_it(repo):
    repo.commit("Add the cart", {"cart.py": GOOD, "test_cart.py": TEST})
    offers, quick = [], os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    async with editor_in(repo.root) as editor:
        editor.client.feature("backstory/knownFix")(lambda offer: offers.append(offer))
        for name in ("cart.py", "test_cart.py"):
            editor.open(repo.root / name)

        async def save_and_test(name, text):
            editor.type(repo.root / name, None, text)
            editor.save(repo.root / name, text)
            command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
            run = subprocess.run(command, cwd=repo.root, env=quick, capture_output=True, text=True)
            ran = {"command": "pytest", "cwd": str(repo.root), "exitCode": run.returncode}
            editor.notify("command", output=run.stdout, **ran)
            await editor.command("status")
            return run.returncode

        for name, broken, mended in [
            ("cart.py", GOOD.replace("len(prices)", ""), GOOD),
            ("cart.py", GOOD.replace("values()", "valeus()"), GOOD),
            ("test_cart.py", TEST + WRONG, TEST),
            ("cart.py", OLD_WAY, REWRITTEN),
        ]:
            assert await save_and_test(name, broken)
            assert not await save_and_test(name, mended)
        assert await editor.command("notes", kind="solution") == []

        repo.write("test_cart.py", TEST + EMPTY)
        assert await save_and_test("cart.py", GOOD)
        assert not await save_and_test("cart.py", GUARDED)
        [note] = await editor.command("notes", kind="solution")
        assert note["text"].startswith("ZeroDivisionError")
        assert "+    count = len(prices) or 1" in note["text"]
        assert offers == []
        assert await save_and_test("cart.py", GOOD)
        await editor.command("status")
        assert [offer.id for offer in offers] == [note["id"]]
