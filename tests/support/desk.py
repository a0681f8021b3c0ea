"""A developer's desk: a small git repository, a store, and VS Code with the packaged extension."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

from support.code_server import CodeServer
from support.repository import Repository
from support.tools import SCRIPTS, chromium, package
from support.window import Window

from backstory.model import DAY

MONEY = '''\
"""Amounts of money, in whole cents."""

from decimal import ROUND_HALF_EVEN, Decimal


def to_cents(amount: Decimal) -> int:
    cents = amount.scaleb(2)
    rounded = cents.to_integral_value(ROUND_HALF_EVEN)
    return int(rounded)


def split_evenly(cents: int, people: int) -> list[int]:
    share, extra = divmod(cents, people)
    return [share + (index < extra) for index in range(people)]


def format_price(cents: int, symbol: str = "€") -> str:
    whole, fraction = divmod(abs(cents), 100)
    sign = "-" if cents < 0 else ""
    return f"{sign}{symbol}{whole:,}.{fraction:02}"
'''
FILES = {
    "billing/money.py": MONEY,
    "billing/invoice.py": '"""Invoices and their totals."""\n\nVAT_PERCENT = 19\n\n\n',
    "web/cart.ts": 'export const count: number = "3";\n',
    "web/stock.ts": "export const shelves = 4;\n",
}
# Runs the real command with its clock set back by the seconds that a file holds.
SHIFTED_SERVER = """\
#!{python}
import pathlib, time
real, behind = time.time, float(pathlib.Path({clock!r}).read_text())
time.time = lambda: real() - behind
from backstory.__main__ import main
main()
"""
LISTENER = """\
#!/bin/sh
[ "$1" = lsp ] || exec "{server}" "$@"
tee "{sent}" | "{server}" lsp
"""


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.vscode = CodeServer(folder / "vscode")
        self.vscode.install(package("*.vsix"))
        self.shop = self.repository("shop")

    def repository(self, name):
        repository = Repository.create(self.folder / "src" / name, lambda: time.time() - DAY)
        repository.commit("Add billing and the cart", FILES)
        return repository

    def use_checkout_server(self):
        """Spares a test the minute that the extension's own installation takes."""
        server = self.folder / "backstory"
        server.write_text(SHIFTED_SERVER.format(python=sys.executable, clock=str(self.folder / "clock")))
        server.chmod(0o755)
        self.set_clock_back(0)
        self.vscode.configure("Machine", {"backstory.server.path": str(server)})

    def overhear_the_editor(self):
        """Returns a function that gives all that the editor has sent to the server so far."""
        sent, listener = self.folder / "sent.txt", self.folder / "listener"
        listener.write_text(LISTENER.format(sent=sent, server=self.folder / "backstory"))
        listener.chmod(0o755)
        self.vscode.configure("Machine", {"backstory.server.path": str(listener)})
        return sent.read_text

    def set_clock_back(self, seconds):
        (self.folder / "clock").write_text(str(seconds))

    def ask(self, *arguments, repository=None):
        """The command line, on the same store."""
        command = [SCRIPTS / "backstory", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=(repository or self.shop).root))

    @contextmanager
    def window(self, path=None, *, trust_all=True, **display):
        with self.vscode.serving(trust_all=trust_all) as address, chromium() as browser:
            window = Window(browser, address, path or self.shop.root, **display)
            try:
                yield window
            except Exception:
                window.page.screenshot(path=self.folder / "failure.png")
                print(f"The window: {self.folder / 'failure.png'}\n{self.vscode.extension_log()}")
                raise
