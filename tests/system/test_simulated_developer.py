"""The long run is benchmarks/developer.py."""

from support.developer import Developer

from backstory.rules.check_steps import Step
from backstory.workspace import present


def faults(folder, seed, days, pytest_share=0.0):
    developer = Developer(folder, seed, pytest_share)
    for _ in range(days):
        developer.day()
    developer.app.store.close()
    return developer.faults


def test_no_claim_is_false_and_no_failure_is_missing(tmp_path):
    assert faults(tmp_path, seed=1, days=4, pytest_share=0.15) == []


def test_it_notices_broken_rules(tmp_path, monkeypatch):
    monkeypatch.setattr(present, "uncommitted", lambda root: [])
    monkeypatch.setattr(Step, "covers", lambda self, other: False)
    monkeypatch.setattr(Step, "reaches", lambda self, home, test: False)
    assert "the brief calls changed files committed" in {
        kind for kind, *_ in faults(tmp_path, seed=1, days=2)
    }
