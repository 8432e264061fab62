"""Each fault that the harness has found in the engine, as the steps that showed it."""

from harness.scenarios import replayed

from enactor.entrypoints.testing.harness.steps import Ask, Proceed, Strike
from support.graphs import line, signal


def test_a_cancel_is_not_told_that_the_run_has_ended_before_that_is_stored():
    broken, story = replayed(
        line(go=signal()),
        *(Ask("start"), Proceed(99)),
        *(Ask("cancel"), Ask("cancel"), Strike("hang", "before commit"), Proceed(99)),
    )
    assert broken is None and story.count("is acknowledged") == 3, story
