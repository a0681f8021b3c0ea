from backstory.formats.diffs import replacements_between


def test_the_end_of_a_long_file_is_not_taken_for_a_changed_line():
    above = [line for number in range(150) for line in (f"x{number} = 0", "")]
    [change] = replacements_between("a.py", [*above, "rate = 3", ""], [*above, "rate = 4", ""])
    assert (change.line, change.removed, change.added) == (301, ("rate = 3",), ("rate = 4",))
