import numpy as np
import pytest

from rcaam.golden import tracking
from rcaam.golden.grnn import wrap
from rcaam.golden.recall import UNKNOWN as U
from rcaam.golden.tracking import Smoother


def test_a_filter_is_the_kernel_mean_of_its_window():
    near = np.exp(-0.5)
    found = Smoother(1, 2)(np.array([1, 3j, np.nan, np.nan]))
    assert found == pytest.approx([1, (3j + near) / (1 + near), 3j, np.nan], nan_ok=True)


def test_a_look_of_vanishing_weight_gives_its_own_direction_or_none():
    found = Smoother(1, 60)(np.array([np.exp(0.2j)] + [np.nan] * 44))
    assert found[:38] == pytest.approx(np.exp(0.2j)) and np.isnan(found[38:]).all()


def test_two_stages_lag_twice_and_a_lead_not_at_all():
    ramp = np.arange(40, dtype=complex)
    once, twice, lead = (
        (ramp - f(ramp))[-1].real for f in (Smoother(3, 9), Smoother(3, 9, 2), Smoother(3, 9, lead=True))
    )
    assert once > 1 and twice == pytest.approx(2 * once) and lead == pytest.approx(0, abs=1e-9)


def test_no_result_depends_on_a_later_look():
    rng = np.random.default_rng(0)
    aspects, labels = rng.uniform(0, 30, 60), rng.choice([U, 0, 0, 0, 1], 60)
    whole = tracking.smooth_aspects(aspects, labels, tracking.vote(labels))[0]
    for end in (1, 7, 33):
        part = tracking.smooth_aspects(aspects[:end], labels[:end], tracking.vote(labels[:end]))[0]
        assert part == pytest.approx(whole[:end], nan_ok=True)


def test_a_turn_through_north_is_followed_and_other_labels_are_ignored():
    truth, labels = (320 + np.arange(80.0)) % 360, np.where(np.arange(80) % 9 == 8, 1, 0)
    smoothed, _ = tracking.smooth_aspects(np.where(labels, 180, truth), labels, tracking.vote(labels))
    assert np.abs(wrap(smoothed - truth)).max() < 1.5


@pytest.mark.parametrize(
    ("labels", "looks", "expected"),
    [
        ([0, 1, 1, 0, 0], 3, [0, U, 1, 1, 0]),
        ([U, U, U, U, U, 2, U], 10, [U] * 7),
        ([2, U, U, U, U, 2], 10, [2, 2, 2, 2, U, 2]),
        ([1, U, 0], 1, [1, U, 0]),
    ],
)
def test_the_vote_needs_a_lead_and_a_quorum(labels, looks, expected):
    assert tracking.vote(np.array(labels), looks).tolist() == expected
