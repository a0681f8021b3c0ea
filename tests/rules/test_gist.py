import pytest

from backstory.rules import gist, prompts


@pytest.mark.parametrize("lead_in", ["Oh, ", "By the way, ", "Now ", "Yeah, "])
def test_a_title_and_a_request_to_remember_skip_the_same_opening_words(lead_in):
    assert gist.headline(f"{lead_in}add a refund button to the cart") == "Add a refund button to the cart"
    assert (
        [keep.text for keep in prompts.to_remember(f"{lead_in}remember that we use tabs")]
        == [keep.text for keep in prompts.to_remember("Remember that we use tabs")]
        != []
    )


def test_a_title_keeps_a_word_that_carries_meaning():
    assert gist.headline("Always round prices to cents") == "Always round prices to cents"
