import pytest

from backstory.features.fixes.fingerprints import fingerprint
from backstory.rules.failures import Failure

SAME = [
    ("Cannot find name 'total'.", "Cannot find name 'list'. Did you mean 'lists'?"),
    (
        "Property 'a' does not exist on type 'Order'.",
        "Property 'b' does not exist on type '{ id: number; }'.",
    ),
    ("Expected 1 arguments, but got 0.", "Expected 3 arguments, but got 2."),
    ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'a.b'"),
    ("TypeError: cart.total is not a function", "TypeError: render is not a function"),
    ("undefined: total", "undefined: shop.Render"),
    ("mismatched types\nexpected `i32`, found `&str`", "mismatched types: expected `i32`, found `&str`"),
    ("cannot find value `a` in this scope\nnot found in this scope", "cannot find value `b` in this scope"),
    ("‘total’ undeclared (first use in this function)", "'n' undeclared (first use in this function)"),
    (r"Error: ENOENT: no such file, open 'C:\app\a.json'", "Error: ENOENT: no such file, open '/srv/b.yml'"),
    ("Error: listen EADDRINUSE: in use 127.0.0.1:3000", "Error: listen EADDRINUSE: in use 0.0.0.0:8080"),
]
DIFFERENT = [
    ("Cannot find name 'a'.", "Cannot find module 'a'."),
    ("Type 'string' is not assignable to type 'number'.", "Type 'null' is not assignable to type 'number'."),
    ("'a' is possibly 'null'.", "'a' is possibly 'undefined'."),
    ("';' expected.", "')' expected."),
    (
        "Type 'A' is not assignable to type 'B'.\n  Property 'a' is missing.",
        "Type 'A' is not assignable to type 'B'.",
    ),
    ("'NoneType' object has no attribute 'a'", "'dict' object has no attribute 'a'"),
    ("KeyError: 'a'", "ValueError: 'a'"),
    ("Cannot read properties of undefined (reading 'a')", "Cannot set properties of undefined (reading 'a')"),
    ("too few arguments to function ‘f’", "too many arguments to function ‘f’"),
    ("Request failed with status code 401", "Request failed with status code 500"),
    ("HTTPError: 404 Client Error", "HTTPError: 403 Client Error"),
    ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ETIMEDOUT 127.0.0.1:5432"),
    ("找不到名称“a”。", "找不到模块“a”。"),
    ("assert total == 3", "assert width == 3"),
    ("assert 3 == 4", "assert 7 == 9"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_other_paths_names_and_numbers_make_the_same_error(one, other):
    assert fingerprint(Failure(one)) == fingerprint(Failure(other))


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_wording_that_is_merely_alike_does_not(one, other):
    assert fingerprint(Failure(one)) != fingerprint(Failure(other))


def test_a_bare_assertion_belongs_to_its_test():
    total = fingerprint(Failure("assert 3 == 4", subject="TestCart.test_total[eur]"))
    assert total == fingerprint(Failure("assert 7 == 9", subject="TestCart::test_total[usd]"))
    assert total != fingerprint(Failure("assert 3 == 4", subject="TestCart.test_count"))
