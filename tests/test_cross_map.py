"""Convergent cross-mapping, and how two arrays pair up."""

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests import coupled, suite
from tests import naive_dynamics as naive
from tests.coupled import coupled_maps
from tests.test_every_method import refuse_to_compute
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.coupling.cross_map import Resampling, _libraries, cross_map
from xr_embed.kernels.coupling.recovery import prepare
from xr_embed.kernels.search import simplex
from xr_embed.kernels.significance.surrogates import Null
from xr_embed.mapping import partner

QUICK = {"tau": 1, "d": 2, "library_sizes": [30, 10_000], "samples": 2}


def maps(n=1000, **settings):
    return [xr.DataArray(each, dims="time") for each in coupled_maps(n, **settings)]


def noise(seed=0, n=150, **sizes):
    values = np.random.default_rng(seed).normal(size=(*sizes.values(), n))
    coords = {dim: np.arange(size) * 10 for dim, size in sizes.items()}
    return xr.DataArray(values, {**coords, "time": pd.date_range("2000", periods=n)})


def test_the_direction_of_coupling_is_found():
    driver, driven = maps()
    right = driven.embed.cross_map(driver, surrogates=19)
    wrong = driver.embed.cross_map(driven)
    assert right.library_size.values.tolist() == [20, 50, 100, 200, 500, 1000]
    assert (right.corr.diff("library_size") > 0).all()
    assert right.corr[-1] > 0.9
    assert abs(wrong.corr).max() < 0.2
    assert right.p_value == 0.05


def test_the_best_lag_follows_the_delay_of_the_cause():
    def best_lag(delay):
        driver, driven = maps(500, delay=delay)
        return driven.embed.cross_map(driver, lag=range(-7, 3), **QUICK).corr[:, -1].idxmax("lag")

    assert best_lag(0) < 0
    assert best_lag(3) == best_lag(0) - 3


@pytest.mark.parametrize(
    ("tau", "d", "lag", "expected"),
    [
        (1, 2, 0, [0.97141053525, 0.10779081489]),
        (2, 3, -1, [0.96634774476, 0.10123008683]),
        (1, 4, 2, [0.82575001746, 0.10074700749]),
    ],
)
def test_the_full_library_agrees_with_pyedm(tau, d, lag, expected):
    """The values are those of `pyEDM.CCM` 2.5.7, in both directions."""
    x, y = maps()
    settings = {"tau": tau, "d": d, "lag": lag, "library_sizes": 1000}
    found = [a.embed.cross_map(b, **settings).corr.item() for a, b in [(y, x), (x, y)]]
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(("tau", "d", "theiler"), [(1, 1, 0), (3, 4, 10)])
def test_targets_with_gaps_of_their_own_match_brute_force(tau, d, theiler):
    da, other = noise(cell=2), noise(1, driver=11)
    da[0, 40:44] = other[1, :60] = other[9, :60] = other[4, ::3] = np.nan
    corr = da.embed.cross_map(other, tau=tau, d=d, theiler=theiler, library_sizes=150).corr
    expected = [[naive.cross_map(x, y, tau, d, theiler) for y in other.values] for x in da.values]
    np.testing.assert_allclose(corr[..., 0], expected)


def test_libraries_are_even_draws_of_the_stated_size():
    usable = np.tile(np.arange(12) % 3 > 0, (4000, 1))
    chosen = _libraries(usable, np.full(4000, 2), 0, np.arange(4000))
    assert (chosen.sum(axis=1) == 2).all()
    np.testing.assert_allclose(chosen.mean(axis=0), usable[0] / 4, rtol=0.1)


def test_neighbours_are_found_once_for_all_targets(monkeypatch):
    searched, nearest = [], simplex.nearest

    def counting(states, **settings):
        searched.append(len(states.values))
        return nearest(states, **settings)

    monkeypatch.setattr(simplex, "nearest", counting)
    noise(cell=3).embed.cross_map(noise(1, lat=5, lon=8), d=2, library_sizes=150, surrogates=2)
    assert sum(searched) == 3


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"lat": 2, "lon": 3}),
        ({"lat": 2, "lon": 3}, {}),
        ({"lat": 2, "lon": 3}, {"lon": 3, "lat": 2}),
        ({"lat": 2, "member": 2}, {"level": 3, "lat": 2, "lon": 1}),
    ],
)
def test_arrays_broadcast(ours, theirs, monkeypatch):
    da, other = noise(**ours), noise(1, **theirs).transpose("time", ...)
    settings = QUICK | {"d": None, "surrogates": 3}
    result = da.embed.cross_map(other, **settings)
    assert dict(result.n.sizes) == ours | theirs
    for position in np.ndindex(result.n.shape):
        cell = dict(zip(result.n.dims, position, strict=True))
        one, its = (each.isel(cell, missing_dims="ignore", drop=True) for each in (da, other))
        xr.testing.assert_equal(result.isel(cell, drop=True), one.embed.cross_map(its, **settings))

    for pair in [(da.chunk(time=40), other), (da, other.chunk(dict.fromkeys(theirs, 1)))]:
        with dask.config.set(scheduler=refuse_to_compute):
            lazy = pair[0].embed.cross_map(pair[1], **settings)
        assert lazy.corr.chunks
        xr.testing.assert_identical(lazy.compute(), result)
    monkeypatch.setattr(partner, "_TILE_SAMPLES", 300)
    xr.testing.assert_identical(da.embed.cross_map(other, **settings), result)


def test_a_sweep_over_d_broadcasts_too():
    da, other, d = noise(), noise(1, driver=3), xr.DataArray([2, 4], dims="trial")
    for source in (da, da.chunk()):
        result = source.embed.cross_map(other, **QUICK | {"d": d})
        xr.testing.assert_equal(result.isel(trial=1), da.embed.cross_map(other, **QUICK | {"d": 4}))


def test_one_cell_against_its_own_field_keeps_the_labels_of_the_field():
    field = noise(station=3).assign_coords(height=("station", [5, 6, 7]))
    result = field[1].embed.cross_map(field, **QUICK)
    xr.testing.assert_identical(result.height, field.height)
    assert result.corr[:, -1].argmax("station") == 1


@pytest.mark.parametrize("lag", [0, -2, 3])
def test_arrays_pair_by_stamp(lag):
    da, other = noise(), noise(1)
    cut = da[20:].drop_isel(time=[30, 31])
    foreign = other[:140].drop_isel(time=[5, 70]).rename(time="date")[::-1]
    masked = cut.reindex_like(da), foreign.rename(date="time").reindex_like(da).shift(time=-lag)
    result = cut.embed.cross_map(foreign, lag=f"{lag}D", **QUICK)
    xr.testing.assert_allclose(result, masked[0].embed.cross_map(masked[1], **QUICK))


def test_months_pair_whichever_day_and_calendar_stand_for_them():
    da, other = (noise(seed).drop_vars("time") for seed in (0, 1))
    starts = pd.date_range("2000", periods=150, freq="MS")
    ends = xr.date_range("2000-03", periods=148, freq="ME", calendar="360_day")
    dated = da.assign_coords(time=starts).embed.cross_map(
        other[2:].assign_coords(time=ends), **QUICK
    )
    xr.testing.assert_equal(dated, da.embed.cross_map(other.where(other.time > 1), **QUICK))


def test_numbers_pair_despite_rounding():
    da, other = (noise(seed).drop_vars("time") for seed in (0, 1))
    tenths = da.assign_coords(time=np.arange(150) * 0.1)
    summed = other.assign_coords(time=np.full(150, 0.1).cumsum() - 0.1)
    xr.testing.assert_equal(
        tenths.embed.cross_map(summed, **QUICK), da.embed.cross_map(other, **QUICK)
    )


def test_units_and_padding_change_nothing():
    driver, driven = maps(300)
    settings = {"library_sizes": [30, 300], "surrogates": 9}
    plain = driven.embed.cross_map(driver, **settings)
    padded = [each.pad(time=(17, 5)) for each in (driven, driver)]
    xr.testing.assert_equal(padded[0].embed.cross_map(padded[1], **settings), plain)
    rescaled = (1e-9 * (driven + 1e3)).embed.cross_map(1e12 * (driver - 1e3), **settings)
    xr.testing.assert_allclose(rescaled, plain)


def test_slow_unrelated_series_are_not_linked():
    rng, make = np.random.default_rng(0), suite.autoregression(0.95)
    da, other = xr.DataArray(
        [[make(rng, 300) for _ in range(150)] for _ in "ab"], dims=["a", "b", "time"]
    )
    result = da.embed.cross_map(other, library_sizes=300, surrogates=19)
    assert (result.status == 0).all()
    assert abs(result.corr.mean()) < 0.1
    assert (result.p_value <= 0.05).mean() < 0.1


@pytest.mark.parametrize("null", [{}, {"kind": "seasonal", "cycle": 12}], ids=["auto", "stated"])
def test_a_shared_cycle_gives_skill_and_no_evidence(null):
    da, other = coupled.drawn(coupled.seasonal(), 30, 240, None if null else "MS")
    result = da.embed.cross_map(other, library_sizes=240, surrogates=19, **null)
    assert (result.corr > 0.3).all()
    assert (result.p_value <= 0.05).mean() <= 0.1


@pytest.mark.parametrize("make", [coupled.wind_and_sea, coupled.follower()], ids=["sea", "copy"])
def test_only_the_true_direction_is_significant(make):
    driver, driven = coupled.drawn(make, 12)
    right = driven.embed.cross_map(driver, library_sizes=480, surrogates=19)
    wrong = driver.embed.cross_map(driven, library_sizes=480, surrogates=19)
    assert (right.p_value <= 0.05).all()
    assert (wrong.p_value <= 0.05).sum() <= 2


def test_correlation_at_the_same_step_is_no_influence():
    da, other = coupled.drawn(coupled.same_step, 12, 240)
    result = da.embed.cross_map(other, library_sizes=240, surrogates=19)
    assert (result.corr > 0.3).all()
    assert (result.p_value <= 0.05).sum() <= 2


def test_a_state_is_tested_for_direction_too():
    wind, sea = coupled.drawn(coupled.wind_and_sea, 3)
    settings = {"state": "pair", "library_sizes": 480, "surrogates": 19}
    assert sea.embed.cross_map(wind[1], **settings).p_value == 0.05
    assert wind.embed.cross_map(sea[1], **settings).p_value > 0.05


def test_a_stated_lag_beyond_the_usual_search_is_tested():
    leader = noise()
    follower = leader.shift(time=30) + 0.3 * noise(1)
    result = follower.embed.cross_map(leader, lag=[-30, -1], surrogates=19, **QUICK)
    assert (result.p_value <= 0.05).values.tolist() == [True, False]


def test_each_pair_gets_the_lowest_d_that_recovers_it():
    da = noise(cell=2, n=400)
    other = xr.concat([da[0].shift(time=lag) for lag in (0, 2, 3)], "driver").drop_vars("cell")
    settings = {"tau": 1, "library_sizes": [50, 400], "samples": 2}
    result = da.embed.cross_map(other, **settings)
    assert result.d[0].values.tolist() == [2, 3, 4]
    for cell, driver in np.ndindex(2, 3):
        found = result.isel(cell=cell, driver=driver)
        stated = da[cell].embed.cross_map(other[driver], d=int(found.d), **settings)
        xr.testing.assert_equal(found, stated)


def test_surrogates_choose_their_own_d_and_lag():
    """Were the target alone given its best of 56, most of these would pass."""
    signals, targets = Signals.scalar(noise(cell=60).values), noise(1, cell=60).values[:, None]
    resampling = Resampling(np.array([150]), 1, 9, Null("shuffle", 0), searches_lags=True)
    chances = cross_map(signals, Given(), prepare(targets), resampling)["p_skill"]
    assert 0.4 < chances.mean() < 0.7


@pytest.mark.parametrize("chunked", [False, True])
def test_several_lags_equal_one_call_each(chunked, tmp_path):
    da, other, settings = noise(cell=2), noise(1, driver=3), QUICK | {"d": None, "surrogates": 2}
    with dask.config.set(scheduler=refuse_to_compute):
        result = (da.chunk(cell=1) if chunked else da).embed.cross_map(
            other, lag=[-2, "1D", -2], **settings
        )
    assert result.corr.dims == ("cell", "driver", "lag", "library_size")
    assert result.lag.values.tolist() == [-2, 1]
    result.to_zarr(tmp_path / "lags.zarr", zarr_format=2)
    stored = xr.load_dataset(tmp_path / "lags.zarr", decode_timedelta=True)
    for lag in (-2, 1):
        alone = da.embed.cross_map(other, lag=lag, **settings)
        xr.testing.assert_equal(stored.sel(lag=lag, drop=True), alone)


@pytest.mark.parametrize("lag", [[], range(10**9), [0.5], [[1, 2]], [None]])
def test_bad_lags(lag):
    with pytest.raises((TypeError, ValueError), match="lag"):
        noise().embed.cross_map(noise(1), lag=lag)


def test_pairs_without_a_result_say_why():
    other = noise(1, driver=4)
    other[0], other[1], other[2, 6:] = np.nan, 2.0, np.nan
    result = noise().embed.cross_map(other, surrogates=2)
    reasons = np.array(result.status.flag_meanings.split())[result.status]
    assert reasons.tolist() == ["no_data", "constant", "too_short", "ok"]
    assert result.p_value.notnull().values.tolist() == [False, False, False, True]
    assert noise().embed.cross_map(other[:0]).sizes["driver"] == 0


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda da: da.values, TypeError, "other: expected an xarray.DataArray"),
        (lambda da: da.astype(complex), TypeError, "other: .*complex"),
        (lambda da: da[:, ::2], ValueError, "step of 2D and the data one of 1D"),
        (lambda da: da.assign_coords(time=da.time + pd.Timedelta("12h")), ValueError, "no stamp"),
        (lambda da: da.convert_calendar("julian"), ValueError, "same calendar"),
        (lambda da: da.drop_vars("time")[:, 1:], ValueError, "same length"),
        (lambda da: da.assign_coords(cell=[1, 2]), ValueError, "other labels"),
        (lambda da: da.isel(time=0, drop=True), ValueError, "lacks the time dimension"),
        (lambda da: da.rename(cell="library_size"), ValueError, "rename"),
    ],
)
def test_arrays_that_do_not_pair_are_refused(spoil, error, message):
    with pytest.raises(error, match=message):
        noise(cell=2).embed.cross_map(spoil(noise(1, cell=2)))


def test_rows_without_stamps_do_not_pair_with_reordered_ones():
    with pytest.raises(ValueError, match="give both stamps"):
        noise()[::-1].embed.cross_map(noise(1).drop_vars("time"))


@pytest.mark.parametrize("sizes", [[], [1], [20.5], [[20, 30]], "all"])
def test_bad_library_sizes(sizes):
    with pytest.raises((TypeError, ValueError), match="library_sizes"):
        noise().embed.cross_map(noise(1), library_sizes=sizes)


def test_skill_passes_both_ways_and_direction_one_way():
    leader, follower = coupled.drawn(coupled.follower(0.8), 5)
    forth, back = (
        x.embed.cross_map(y, library_sizes=500, surrogates=19)
        for x, y in [(follower, leader), (leader, follower)]
    )
    assert (forth.p_skill == 0.05).all()
    assert (back.p_skill == 0.05).all()
    assert (forth.p_value == 0.05).all()
    direction = leader.embed.transfer_entropy(follower).p_value
    np.testing.assert_allclose(back.p_value, np.maximum(direction, 0.05))
    assert back.p_value.median() > 0.2
