import pytest

OLD_CLASS = (
    "class Cart:\n  def __init__(self):\n    self.items = []\n  def total(self):\n    return sum(self.items)"
)
NEW_CLASS = (
    "@dataclass\nclass Cart:\n  lines: dict[str, Line] = field(default_factory=dict)\n"
    "  def amount(self, rate):\n    return rate * fsum(line.net for line in self.lines.values())"
)
TEST = "def test_total():\n    assert total([]) == 1"


def cure(work, path, error, old, new):
    lines = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
    work.save(path, diff="@@ -9 +9 @@\n+earlier work")
    work.errors(path, error)
    work.save(path, diff="\n".join(["@@ -1 +1 @@", *lines]))
    work.errors(path)


@pytest.mark.parametrize(
    ("path", "error", "old", "new"),
    [
        ("a.ts", "Expression expected.", "const n = ", "const n = items.length;"),
        ("a.ts", "')' expected.", "add(1", "add(1)"),
        ("a.py", "SyntaxError: invalid syntax", "n =", "n = 3"),
        ("a.py", '"(" was not closed', "print(n", "print(n)"),
        ("a.go", "expected operand, found '}'", "n :=", "n := 3"),
        ("a.rs", "expected `;`, found `let`", "let n = 3", "let n = 3;"),
        ("a.ts", "Property 'le' does not exist on type 'Item[]'.", "items.le", "items.length > 0"),
        ("a.ts", "Cannot find name 'amt'. Did you mean 'amount'?", "pay(amt)", "pay(amount)"),
        ("a.py", "NameError: name 'pirnt' is not defined", "pirnt(n)", "print(n)"),
        ("a.ts", "Cannot find name 'wi'.", "const n = wi", "const n = input.length;"),
        ("a.go", "undefined: totl", "return totl", "return total"),
        ("a.go", "declared and not used: n", "n := 3", ""),
        ("test_a.py", "assert 0 == 1", TEST, ""),
        ("test_a.py", "assert 0 == 1", TEST, "def test_total():\n    pass"),
        ("test_a.py", "assert 0 == 1", "", "@pytest.mark.skip"),
        ("a.test.ts", "TypeError: total is not iterable", "it('adds', () => {", "it.skip('adds', () => {"),
        ("a.ts", "Object is possibly 'null'.", "", "// @ts-ignore"),
        ("a.py", "KeyError: 'net'", "check(prices['net'])", "# check(prices['net'])"),
        ("a.py", "TypeError: unsupported operand type(s) for +: 'int' and 'str'", OLD_CLASS, NEW_CLASS),
    ],
)
def test_a_slip_giving_up_and_a_rewrite_are_no_fix(work, kept, path, error, old, new):
    cure(work, path, error, old, new)
    assert kept() == []


@pytest.mark.parametrize(
    ("path", "error", "old", "new"),
    [
        ("a.ts", "Object is possibly 'null'.", "user.name", "user?.name"),
        ("a.js", "SyntaxError: Cannot use import statement outside a module", "", '"type": "module",'),
        ("a.js", "SyntaxError: Unexpected token 'export'", "", "transformIgnorePatterns: [],"),
        ("a.rs", "expected `&str`, found `String`", "greet(name)", "greet(&name)"),
        ("a.py", "AttributeError: module 'numpy' has no attribute 'bool8'", "np.bool8", "np.dtype(bool)"),
        ("a.py", "TypeError: run() got an unexpected keyword argument 'loop'", "    loop=loop,", ""),
        ("test_a.py", "RuntimeError: no running event loop", "", "@pytest.mark.asyncio"),
        ("a.c", "implicit declaration of function 'strdup'", "", "#define _GNU_SOURCE"),
    ],
)
def test_what_someone_would_look_up_again_is_kept(work, kept, path, error, old, new):
    cure(work, path, error, old, new)
    assert len(kept()) == 1
