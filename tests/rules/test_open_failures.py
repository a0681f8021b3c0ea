import pytest

from backstory.rules.open_failures import no_results, take_run

PYTEST = ("pytest", 1, "FAILED tests/a.py::test_total - assert 3 == 4\n1 failed, 2 passed in 0.1s")
GO = (
    "go test ./... | tail",
    0,
    "--- FAIL: TestSum (0.00s)\n    cart_test.go:9: got 3\nFAIL\nFAIL\tshop/cart\t0.01s",
)
JEST = ("npm test", 1, "FAIL src/cart.test.ts\n  ● sums\n\n    Expected 4\n\nTests: 1 failed, 2 passed")
MAKE = ("make test", 2, PYTEST[2])
BUILD = ("tsc -p web", 2, "src/a.ts(3,1): error TS2304: Cannot find name 'total'.")
OTHER = "FAILED tests/b.py::test_tax - assert 1\n1 failed, 2 passed in 0.1s"


@pytest.mark.parametrize(
    ("failed", "later", "clears"),
    [
        (PYTEST, ("pytest -q", 0, ""), True),
        (PYTEST, ("uv run pytest tests/ 2>&1 | tail -3", 0, "3 passed"), True),
        (PYTEST, ("python -m pytest tests/a.py::test_total", 0, ""), True),
        (PYTEST, ("pytest -k total", 0, "1 passed"), True),
        (PYTEST, ("pytest", 1, OTHER), True),
        (PYTEST, ("pytest -x", 1, OTHER), False),
        (PYTEST, ("pytest | tail -2", 0, OTHER.replace("1 failed", "2 failed")), False),
        (PYTEST, ("pytest tests/b.py", 0, "2 passed"), False),
        (PYTEST, ("pytest tests/a.py::test_other", 0, "1 passed"), False),
        (PYTEST, ("pytest -k 'not total'", 0, "2 passed"), False),
        (PYTEST, ("pytest --ignore tests/a.py", 0, "2 passed"), False),
        (PYTEST, ("cd other && pytest", 0, "2 passed"), False),
        (PYTEST, ("git stash && pytest; git stash pop", 0, "3 passed"), False),
        (PYTEST, ("pytest > log || true", 0, ""), False),
        (PYTEST, ("pytest &", 0, ""), False),
        (PYTEST, ("timeout 5 pytest", 124, ".."), False),
        (PYTEST, ("pytest", None, ""), False),
        (PYTEST, ("npm test", 0, "4 passed"), False),
        (MAKE, ("pytest tests/a.py", 0, "1 passed"), True),
        (GO, ("go test ./cart", 0, "ok  \tshop/cart"), True),
        (GO, ("go test ./... | tail", 0, "ok  \tshop/cart"), True),
        (GO, ("go test ./tax/...", 0, "ok  \tshop/tax"), False),
        (GO, ("go test ./... -run TestTax", 0, "ok  \tshop/cart"), False),
        (GO, ("go test ./... | head -1", 0, "ok  \tshop/api"), False),
        (JEST, ("npx jest src/cart.test.ts", 0, "3 passed"), True),
        (JEST, ("npm test -- src/tax.test.ts", 0, "3 passed"), False),
        (JEST, ("npm run test:e2e", 0, "3 passed"), False),
        (BUILD, ("tsc -p web | tail", 0, ""), True),
        (BUILD, ("tsc -p api", 0, ""), False),
    ],
)
def test_only_a_run_that_covers_a_failure_clears_it(failed, later, clears):
    results = no_results()
    assert take_run(results, *failed)[0] == "failed"
    [failure] = results["failures"]
    take_run(results, *later)
    assert (failure not in results["failures"]) == clears


@pytest.mark.parametrize(
    "run", [("pytest | grep FAILED", 1, ""), ("pytest && git push", 1, "3 passed\nerror: failed to push")]
)
def test_another_steps_exit_code_is_no_failure_of_the_tests(run):
    results = no_results()
    assert take_run(results, *run) == (None, [])
    assert results == no_results()
