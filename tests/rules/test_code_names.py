from backstory.rules.code_names import defined


def test_definitions_are_named_in_each_language():
    lines = ["impl Display for Cart {", "pub(crate) fn total() {", "const pay = async () => {", "x = 1"]
    assert defined(lines) == ["Cart", "total", "pay"]
