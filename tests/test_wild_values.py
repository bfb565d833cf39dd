"""One rule says which values are wild. Every method takes them for gaps, and counts them."""

from functools import cache

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.calls import CALLS, TOGETHER
from tests.random_series import red_noise
from tests.real_records import exchange_rates
from tests.test_plots import _plain_axes_and_no_windows  # noqa: F401  (a fixture)
from xr_embed.fronts.archives import opening
from xr_embed.fronts.cli import job
from xr_embed.fronts.cli.main import main
from xr_embed.mapping import joint, large_states

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=1000)
RAIN = (RNG.gamma(0.5, 8, 1000) * (RNG.random(1000) < 0.3)).round(1)
SEASONS = 5 + 20 * np.sin(np.arange(1000) / 58) + 4 * NOISE

WINDOWED = {
    "rolling": lambda da: da.embed.rolling(100, stride=50).sample_entropy(),
    "rolling-skill": lambda da: da.embed.rolling(200, stride=40).skill(),
    "trend": lambda da: da.embed.rolling(100, stride=20).trend("sample_entropy", surrogates=9),
}


def series(values):
    return xr.DataArray(values, dims="time")


def changed(values, at, value):
    values = np.array(values, float)
    values[at] = value
    return values


def wild_places(values):
    found = series(values).embed.anomalies(cycle=None)
    return np.flatnonzero(found.isnull() & ~np.isnan(values)).tolist()


@cache
def stations(value):
    """One with the value early on, one with it after the middle, and one without."""
    chaos = xr_embed.systems.henon(240).sel(component="x").values
    values = 15 + np.array([chaos, *red_noise(0, (2, 240))])
    values[0, 50] = values[1, 200] = value
    time = xr.date_range("2000", periods=240, freq="MS")
    return xr.DataArray(values, {"time": time}, ("station", "time"), "x")


def counted(result):
    if isinstance(result, xr.Dataset):
        if "wild_values" in result:
            return int(result.wild_values.sum())
        result = next(iter(result.values()))
    return result.attrs.get("wild_values", 0)


@pytest.mark.parametrize("name", CALLS | TOGETHER | WINDOWED)
def test_every_method_takes_a_lone_fill_value_for_a_gap(name):
    call = (CALLS | WINDOWED).get(name)
    if call:
        found, expected = call(stations(-999)), call(stations(np.nan))
    else:  # the variables of a state, or the runs, are made of the stations as they are
        method, way = name.rsplit("-", 1)
        keywords = {"state": {"state": "station"}, "pool": {"pool": "station"}}.get(way)
        keywords = keywords or {"state": "station", "components": 2}
        found, expected = (CALLS[method](stations(each), **keywords) for each in (-999, np.nan))
    assert counted(found) >= 2
    assert counted(expected) == 0
    if isinstance(found, xr.Dataset):
        found, expected = (
            each.drop_vars("wild_values", errors="ignore") for each in (found, expected)
        )
    xr.testing.assert_equal(found, expected)


@pytest.mark.parametrize(
    ("values", "at", "fill"),
    [
        (15 + NOISE, [500], -999),
        (15 + NOISE[:100], [0], 9999),
        (15 + NOISE[:15], [14], -99.9),
        (1e-9 * NOISE, [3, 700], 1e20),
        (288 + NOISE, [999], -999 + 273.15),
        (288 + NOISE, [*range(100, 160)], -999 + 273.15),
        (288 + NOISE, [10], 0),
        (SEASONS, [400], -99.9),
        (SEASONS, [*range(700)], np.float32(-999.9)),
        (101_325 + 1000 * NOISE, [7, 8, 9], -999),
        (5000 * RAIN, [77], -99),
        (RAIN, [77], 999.9),
        (RAIN / 86_400, [77], 1e20 / 86_400),
        (RAIN / 86_400, [1, 2, 3], 1e20 / 86_400),
        (NOISE, [1, 2], 9.96921e36),
        (np.zeros(1000), [77], 32767),
        (5500 + 30 * NOISE, [500], 9999),
        (101_325 + 100 * NOISE, [500, 501], 32767),
        (288 + NOISE, [999], 99.9),
        (1.6 * SEASONS - 10, [*range(300, 400)], -99),
        (NOISE, [300, 301], -8888),
        (np.round(NOISE), [5, 900], -32768),
        (1e-6 * NOISE, [250], 1e-2),
        (xr_embed.systems.logistic(1000), [1], 5000),
        (np.zeros(40), [*range(40)], -9999),
    ],
)
def test_fill_values_are_found(values, at, fill):
    assert wild_places(changed(values, at, fill)) == at


def test_different_wild_values_do_not_hide_each_other():
    places = [100, 200, 300, 400, 500]
    assert wild_places(changed(NOISE, places, [-999, 9999, -9999, 1e20, 3e7])) == places


@pytest.mark.parametrize(
    "values",
    [
        RAIN,
        changed(np.zeros(300), [100], 35),
        changed(1e-12 * abs(NOISE), [150], 1e-4),
        changed(1.2 + 1e-4 * NOISE, slice(600, None), 1.5),
        changed(100 + NOISE, slice(300, 320), 0),
        changed(1e-3 * NOISE, [100, 300, 500], [1.0, 1.2, 0.9]),
        changed(np.round(1012 + NOISE), [100], 999),
        changed(np.full(50, 100), [10], 99.9),
        NOISE + 1e4 * (np.arange(1000) > 997),
        7.0 ** np.arange(60),
        RNG.standard_t(3, 1000),
        np.array([1.0, 1.01, 5.0]),
        np.repeat([3.99, 4.49, 4.99, 9.99], 60),
        RNG.choice([99, 99.9, 99.99], 300),
        np.tile([0, 0.999], 100),
    ],
)
def test_real_extremes_stay(values):
    assert wild_places(values) == []


def test_no_exchange_rate_or_return_is_wild():
    rates = exchange_rates()
    for each in (rates, np.log(rates).diff("time"), np.log(rates).diff("time") ** 2):
        assert "wild_values" not in each.embed.acf(1).attrs


def test_the_entropy_of_noise_survives_and_the_fill_value_is_counted():
    found = series(changed(15 + NOISE, 500, -999)).embed.sample_entropy()
    assert found == pytest.approx(2.19, abs=0.05)  # -log(erf(0.1))
    assert found.wild_values == 1


@pytest.mark.parametrize("name", ["acf", "delay_vectors", "estimate", "hindcast", "modes"])
def test_lazy_data_is_screened_alike(name):
    lazy = CALLS[name](stations(9999).chunk(time=30, station=2))
    xr.testing.assert_equal(lazy.compute(), CALLS[name](stations(9999)))


def test_whole_numbers_make_room_for_the_gap():
    counts = xr.DataArray(np.int16(changed(np.round(5 * NOISE), 3, -9999)), dims="time")
    for each in (counts, counts.chunk().astype(float)):
        assert np.flatnonzero(each.embed.delay_vectors(1, 1).isnull()).tolist() == [3]
    with pytest.raises(ValueError, match=r"wild value.*astype\(float\)"):
        counts.chunk().embed.delay_vectors(1, 1).compute()


@pytest.mark.parametrize("keyword", ["other", "given", "predictors"])
def test_second_arrays_are_screened_and_counted(keyword):
    def call(value):
        own, second = stations(np.nan)[2].drop_vars("time"), stations(value)[1].drop_vars("time")
        if keyword == "predictors":
            return own.embed.hindcast(predictors=second)
        return own.embed.transfer_entropy(**{"other": own[::-1] ** 2, keyword: second})

    found, expected = call(-999), call(np.nan)
    assert found.wild_values == 1
    xr.testing.assert_equal(found.drop_vars("wild_values"), expected.drop_vars("wild_values"))


def test_a_state_too_large_for_one_task_is_screened(monkeypatch):
    monkeypatch.setattr(joint, "_ONE_TASK", 1000)
    monkeypatch.setattr(large_states, "_BLOCK_VALUES", 1000)

    def call(value):
        values = 15 + red_noise(0, (20, 240))
        values[3, 100] = values[:, 150] = value
        field = xr.DataArray(values, dims=("place", "time")).chunk(place=10, time=60)
        return field.embed.estimate(state="place", components=3).compute()

    found, expected = call(-999), call(np.nan)
    assert found.wild_values == 21
    xr.testing.assert_allclose(found.drop_vars("wild_values"), expected.drop_vars("wild_values"))


@pytest.mark.parametrize("unit", [1e-6, 0.1, 1, -3, 1e4])
@pytest.mark.parametrize("model", ["auto", "linear"])
def test_a_forecast_from_a_wild_value_says_so(unit, model):
    result = series(unit * changed(NOISE[:300], -1, 2000)).embed.forecast(model=model)
    assert xr_embed.as_words(result.status) == "wild_at_origin"
    assert result.wild_values == 1


def test_a_jump_is_a_gap_until_it_has_lasted_and_is_scored_all_the_same():
    x = series(NOISE[:300] + 1e3 * (np.arange(300) >= 200))
    past = x.embed.hindcast(model="persistence").isel(lead=0)
    assert past.init[past.forecast.isnull()].values.tolist() == [200]
    assert past.observed.sel(init=199) == x[200]


def test_windows_keep_a_real_extreme_after_a_calm():
    x = series(changed(NOISE * np.where(np.arange(1000) < 500, 1, 1e-3), 900, 3))
    kept = x.assign_attrs(keep_wild_values=1)
    xr.testing.assert_equal(*(each.embed.rolling(100).acf(1) for each in (x, kept)))


@pytest.mark.parametrize(
    ("missing", "call"),
    [
        (np.arange(600) < 235, lambda x: x.embed.rolling(120).permutation_entropy()),
        (np.arange(600) % 6 > 0, lambda x: x.embed.skill().status),
        (np.arange(600) % 3 > 0, lambda x: x.embed.forecast(model="linear").status),
        (np.arange(600) == 9, lambda x: x.embed.rolling(200).apply(np.nanmax)),
    ],
)
def test_other_rules_see_the_gaps_that_wild_values_leave(missing, call):
    xr.testing.assert_equal(
        *(call(series(changed(NOISE[:600], missing, v))) for v in (-999, np.nan))
    )


def test_explain_and_the_plots_do_without_them():
    x = series(changed(15 + NOISE[:300], [280, 290], -999))
    assert "2 wild values" in x.embed.explain()
    assert x.embed.plot.forecast().get_ylim()[0] > 0
    assert x.embed.plot.summary().axes[0].get_ylim()[0] > 0


@pytest.mark.parametrize("name", ["acf", "anomalies", "delay_vectors", "estimate", "hindcast"])
def test_an_attribute_keeps_wild_values(name):
    kept = stations(-999).assign_attrs(keep_wild_values=1)
    found = CALLS[name](kept)
    assert counted(found) == 0
    assert found.keep_wild_values
    assert not found.equals(CALLS[name](stations(np.nan)))


@pytest.mark.parametrize("words", ["sample-entropy", "estimate", "estimate --anomalies"])
@pytest.mark.parametrize("is_lazy", [False, True])
def test_the_command_counts_them(words, is_lazy, tmp_path, capsys, monkeypatch):
    if is_lazy:
        monkeypatch.setattr(opening, "_BLOCK_SAMPLES", 240)
        monkeypatch.setattr(job, "_LARGEST_TO_LOAD", 0)
    stations(-999).to_netcdf(tmp_path / "in.nc")
    paths = [str(tmp_path / "in.nc"), "-o", str(tmp_path / "out.nc")]
    assert main([*words.split(), *paths]) == 0
    assert "2 wild values left out" in capsys.readouterr().out
    load = xr.load_dataarray if words == "sample-entropy" else xr.load_dataset
    assert counted(load(tmp_path / "out.nc")) == 2
