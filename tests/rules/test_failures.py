from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.features.fixes.fingerprints import fingerprint
from backstory.rules.failures import errors_in, plain

# What the real tools printed, in colour where they have it, for programs of benchmarks/broken_programs.py.
OUTPUTS = Path(__file__).with_name("outputs")
RECORDED = {
    "pytest": ("AttributeError: 'NoneType' object has no attribute 'retry_limit'", "test_user_list.py", 3),
    "pytest-assertion": ("assert 700 == 1", "test_user_list.py", 3),
    "tsc": ("TS2322: Type 'string' is not assignable to type 'number'.", "user_list.ts", 3),
    "eslint": ("no-undef: 'retry_limit' is not defined", "/shop/user_list.mjs", 2),
    "jest": (
        "TypeError: Cannot read properties of undefined (reading 'retry_limit')",
        "user_list.test.js",
        3,
    ),
    "jest-assertion": (
        "expect(received).toBe(expected) // Object.is equality Expected: 1 Received: 700",
        "user_list.test.js",
        3,
    ),
    "cargo": ("E0308: mismatched types: expected `i32`, found `&str`", "user_list.rs", 4),
    "cargo-panic": ("called `Option::unwrap()` on a `None` value", "user_list.rs", 4),
    "go": ("undefined: retry_limit", "./user_list_test.go", 5),
    "go-panic": ("panic: assignment to entry in nil map", None, None),
    "go-test": ("got 700, want 1", "user_list_test.go", 5),
    "gcc": ("‘retry_limit’ undeclared (first use in this function)", "user_list.c", 3),
    "linker": ("undefined reference to `loadUsers'", None, None),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("tool", RECORDED)
def test_real_output_gives_its_one_error(tool, line_end):
    output = (OUTPUTS / f"{tool}.txt").read_text(encoding="utf-8").replace("\n", line_end)
    assert [(error.text, error.path, error.line) for error in errors_in(output)] == [RECORDED[tool]]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (r"C:\My App\a.ts(3,7): error TS2304: Cannot find name 'x'.", ["TS2304: Cannot find name 'x'."]),
        ("a.py:3: error: Missing return statement  [return]", ["return: Missing return statement"]),
        ("FAILED tests/a.py::test_total - KeyError: 'vat'\n1 failed in 0.1s", ["KeyError: 'vat'"]),
        ("E   KeyError: 'vat'\n1 failed in 0.1s", ["KeyError: 'vat'"]),
        ("E       assert 3 == 4\nFAILED tests/a.py::test_total", ["assert 3 == 4"]),
        (
            'Traceback (most recent call last):\n  File "a.py", line 2, in f\n    d[k]\nKeyError: 1\n\n'
            "During handling of the above exception, another exception occurred:\n\n"
            'Traceback (most recent call last):\n  File "a.py", line 4\n    raise\nshop.Missing: no row',
            ["shop.Missing: no row"],
        ),
        ("building\nError: bucket is in another region\nExit code 1", ["Error: bucket is in another region"]),
        ("sh: 1: tsx: not found\nmake: *** [Makefile:2: all] Error 127", ["sh: 1: tsx: not found"]),
        ("compiled src/error.ts with 0 errors\ntests/a.py::test_error PASSED\n3 passed", []),
        ("", []),
    ],
)
def test_other_output(output, expected):
    assert [error.text for error in errors_in(output)] == expected


def test_plain_leaves_what_a_terminal_shows():
    output = "\x1b]633;C\x07\x1b[?25l10%\r\x1b[2K100%\r\n\x1b]8;;file:///a\x1b\\a.c\x1b]8;;\x1b\\\x1b(B\x1b[m"
    assert plain(output) == "100%\na.c"


LINES = [line for path in sorted(OUTPUTS.iterdir()) for line in path.read_text(encoding="utf-8").split("\n")]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=10), max_size=12))
def test_any_mix_of_lines_gives_printable_errors(lines):
    for error in errors_in("\n".join(lines)):
        assert "\x1b" not in error.text
        assert "\n" not in error.text
        assert fingerprint(error)
