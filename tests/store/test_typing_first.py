from backstory.store import typing_first


def test_work_waits_after_a_keystroke_and_only_then(monkeypatch):
    now, naps = [1e9], []
    monkeypatch.setattr(typing_first, "_quiet_until", 0.0)
    clock = type("Clock", (), {"monotonic": lambda: now[0], "sleep": naps.append})
    monkeypatch.setattr(typing_first, "time", clock)
    work = typing_first.between_keystrokes("abc")
    assert (next(work), naps) == ("a", [])
    typing_first.note_keystroke()
    assert (next(work), len(naps)) == ("b", 1)
    now[0] += 1
    assert (next(work), len(naps)) == ("c", 1)
