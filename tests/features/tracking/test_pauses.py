"""What happens while tracking is stopped is not stored later either."""

import pytest
from support.damage import files_with

from backstory.app import App
from backstory.features import tracking
from backstory.features.tracking.pauses import paused_times


def say(memory, text, at=None):
    tracking.record(memory, "message", {"role": "user", "text": text}, at=at)


@pytest.mark.parametrize("switch", [tracking.pause, tracking.turn_off])
def test_an_event_from_a_pause_that_arrives_after_it_is_dropped(memory, clock, home, switch):
    start = clock()
    for is_stopped in (True, False):
        clock.advance(minutes=1)
        switch(memory, is_stopped)
    clock.advance(minutes=1)
    for seconds, text in ((30, "said_before"), (90, "said_during"), (150, "said_after")):
        say(memory, text, start + seconds)
    assert [bool(files_with(home, f"said_{when}")) for when in ("before", "during", "after")] == [1, 0, 1]
    assert paused_times(memory, start)(None)
    assert not paused_times(memory, start + 150)(None)


def test_the_time_that_the_settings_switched_tracking_off_counts_as_a_pause(home, repo, clock):
    start = clock()
    for enabled in ("true", "false", "true"):
        app = App(home, clock=clock, environment={"BACKSTORY_TRACKING__ENABLED": enabled})
        say(memory := app.open(repo.root, for_agent=True), "Hello")
        clock.advance(minutes=1)
    assert [paused_times(memory)(start + seconds) for seconds in (30, 90, 150)] == [False, True, False]
