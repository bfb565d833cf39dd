"""False nearest neighbours and Cao's method."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests import naive
from tests.random_series import awkward, red_noise
from xr_embed.kernels.search import neighbours


@pytest.fixture(params=["sweep", "pruned"])
def _either_strategy(request, monkeypatch):
    monkeypatch.setattr(neighbours, "_quicker", lambda *_: request.param)


@pytest.mark.usefixtures("_either_strategy")
@pytest.mark.parametrize("seed", range(20))
def test_curves_equal_the_oracle(seed):
    x, tau, theiler = awkward(seed), 1 + seed % 7, seed
    chebyshev, same_points = bool(seed % 2), seed % 4 > 1
    metric = "chebyshev" if chebyshev else "euclidean"
    keywords = {"theiler": theiler, "metric": metric, "same_points": same_points}
    embed = xr.DataArray(x, dims="time").embed
    assert_allclose(
        embed.fnn(tau, 5, **keywords),
        naive.fnn(naive.levels(x), tau, 5, theiler, chebyshev, same_points),
    )
    assert_allclose(
        embed.cao(tau, 5, **keywords).to_dataarray(),
        naive.cao(naive.levels(x), tau, 5, theiler, chebyshev, same_points),
    )


@pytest.mark.parametrize("lazy", [False, True])
def test_each_series_has_its_own_delay_and_window(lazy):
    da = xr.DataArray(red_noise(0, (4, 200)), dims=("cell", "time"))
    tau = xr.DataArray([1, 4, np.nan, 2], dims="cell")
    theiler = xr.DataArray([0, 30, 5, np.nan], dims="cell")
    found = da.embed.fnn(tau.chunk(cell=3) if lazy else tau, 3, theiler=theiler)
    assert_allclose(found[0], da[0].embed.fnn(1, 3, theiler=0))
    assert_allclose(found[1], da[1].embed.fnn(4, 3, theiler=30))
    assert found[2:].isnull().all()


def test_a_delay_with_its_own_dimension_is_a_sweep():
    x = xr.DataArray(red_noise(0, 200), dims="time")
    found = x.embed.fnn(xr.DataArray([1, 3], coords={"trial": ["a", "b"]}), 3)
    assert_allclose(found.sel(trial="b"), x.embed.fnn(3, 3))


def test_the_default_window_covers_the_decorrelation_time():
    x = xr.DataArray(red_noise(0, 2000, 0.98), dims="time")
    assert_allclose(x.embed.fnn(1, 4), x.embed.fnn(1, 4, theiler=x.embed.delay("acf")))
    assert_allclose(x.embed.fnn(90, 4), x.embed.fnn(90, 4, theiler=180))


def test_sampled_fractions_scatter_by_their_standard_error():
    x = xr.DataArray(red_noise(0, 2000), dims="time")
    draws = xr.concat([x.embed.sampled_fnn(3, 3, size=500, seed=s) for s in range(40)], "seed")
    scores = (draws.fnn - x.embed.fnn(3, 3)) / draws.standard_error
    assert abs(scores.mean()) < 0.3
    assert 0.8 < scores.std() < 1.25


def test_a_sample_of_everything_is_exact():
    x = xr.DataArray(awkward(1), dims="time")
    whole = x.embed.sampled_fnn(2, 3)
    assert_allclose(whole.fnn, x.embed.fnn(2, 3))
    assert (whole.standard_error == 0).all()
