"""Long feedbacks: the probe for one, and what `estimate` makes of it."""

import numpy as np
import pytest

from tests import suite
from tests.arrays import meaning, series
from tests.hard_systems import long_henon, mackey_glass
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction import feedback
from xr_embed.kernels.reconstruction.verdicts import Flag


def test_the_probe_finds_the_lag_of_a_bend_and_none_in_noise():
    rng = np.random.default_rng(0)
    maps = [long_henon(8), suite.gapped(rng, long_henon(40)), np.full(1500, np.nan)]
    noises = [suite.red(rng, 1500) for _ in range(50)]
    lags = feedback.feedback_lags(Signals.scalar(np.array(maps + noises)), np.ones(53, np.int64))
    assert lags.tolist() == [6, 38] + [0] * 51


@pytest.mark.parametrize(("delay", "dt"), [(50, 1), (50, 3), (50, 6), (55, 1), (55, 4)])
def test_the_dimension_is_above_the_attractor_s(delay, dt):
    found = series(mackey_glass(delay, dt)).embed.estimate()
    assert found.d > 5.3 or meaning(found.status) == "too_many_dimensions"


def test_a_short_feedback_keeps_its_few_dimensions():
    found = series(mackey_glass(17, 1)).embed.estimate()
    assert (found.d, found.flags & Flag.LONG_FEEDBACK.value) == (3, 0)


@pytest.mark.parametrize("x", [mackey_glass(100, 2), long_henon(15)], ids=["flow", "map"])
def test_too_many_dimensions_are_told_from_noise(x):
    assert meaning(series(x).embed.estimate().status) == "too_many_dimensions"
    words = " ".join(series(x).embed.explain().split())
    assert "deterministic, with too many dimensions" in words
    assert "noise." not in words.replace("in noise.", "")
    like_it = series(x).embed.surrogates(5).embed.estimate()
    assert {meaning(each) for each in like_it.status} == {"not_unfolded"}
