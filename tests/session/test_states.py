from itertools import product

import pytest

from autopolicy import Verdict
from autopolicy.session.states import REVIEWS, Move, Permit, Review, Streak, moved

STREAKS = sorted({streak for streak, _ in REVIEWS})


def verdicts(reviews, streak=Streak()):  # noqa: B008
    for review in reviews:
        streak, verdict = REVIEWS[streak, review]
        yield verdict


@pytest.mark.parametrize(("permit", "move"), list(product(Permit, Move)))
def test_every_move_of_a_permit(permit, move):
    legal = {
        "pending grant": Permit.GRANTED,
        "pending refuse": Permit.CLOSED,
        "pending expire": Permit.CLOSED,
        "granted use": Permit.CLOSED,
        "granted expire": Permit.CLOSED,
    }
    assert moved(permit, 10, move, now=9) is legal.get(f"{permit} {move.value}")
    assert moved(permit, 10, move, now=10) is None


@pytest.mark.parametrize(("streak", "review"), list(product(STREAKS, Review)))
def test_every_review_in_every_state(streak, review):
    after, verdict = REVIEWS[streak, review]
    assert after in STREAKS
    asks = {
        Review.FAILED: streak.failures >= 2,
        Review.DENIED: streak.denials >= 3,
        Review.BROKEN: True,
        Review.UNSURE: True,
    }
    expected = Verdict.ALLOW if review is Review.ALLOWED else Verdict.ASK if asks.get(review) else Verdict.DENY
    assert verdict is expected
    if review in (Review.ALLOWED, Review.DENIED, Review.UNSURE):
        assert after.failures == 0
    if review in (Review.CANCELLED, Review.BROKEN):
        assert after == streak


def test_no_mix_of_failures_and_denials_traps_an_agent():
    for reviews in product([Review.FAILED, Review.DENIED], repeat=12):
        assert Verdict.ASK in verdicts(reviews)
