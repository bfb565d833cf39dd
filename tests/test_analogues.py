"""`analogues`, and the blocked search under it."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import cKDTree

from tests import naive_fields
from tests.arrays import meaning
from tests.random_series import red_noise
from tests.time_axes import EVEN_AXES, series_on
from xr_embed import set_options, systems
from xr_embed.analyses.analogues import analogues
from xr_embed.kernels.search import screening
from xr_embed.mapping import whole_record

AS_IT_IS = {"state": "cell", "weights": 1}
FIELD = {"state": ("lat", "lon")}
DAYS = pd.date_range("2000-01-01", periods=200)


def cells(values):
    return xr.DataArray(values, dims=("cell", "time"))


def smooth_field(seed, size, shape=(8, 10)):
    """Six patterns that come and go, and a little noise."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(*shape, 6)) @ red_noise(seed, (6, size))
    values += 0.02 * rng.normal(size=values.shape)
    coords = {"lat": np.linspace(0, 70, shape[0]), "lon": np.arange(shape[1]) * 5.0}
    return xr.DataArray(values, coords, ("lat", "lon", "time"), attrs={"units": "hPa"})


def assert_equals_oracle(found, asking, offered, is_allowed):
    k, theiler = found.sizes["rank"], int(found.theiler)
    times, distances = naive_fields.analogues(asking, offered, k, theiler, is_allowed)
    assert np.isfinite(times).any()
    assert_array_equal(found.analogue, times)
    assert_allclose(found.distance, distances, rtol=1e-12)


@pytest.mark.parametrize("seed", range(16))
def test_analogues_equal_the_oracle(seed):
    rng = np.random.default_rng(seed)
    variables, d = [(1, 1), (1, 3), (3, 2), (1, 20), (9, 3), (40, 1), (17, 2), (2, 8)][seed // 2]
    size, tau, theiler = rng.integers(100, 200), rng.integers(1, 4), rng.choice([0, 2, 15])
    x = red_noise(seed, (variables, size))
    if seed % 2:  # ties, and states that come again
        x = np.round(0.7 * x)
        x[:, -40:] = x[:, :40]
    x[:, rng.integers(size, size=2)] = np.nan
    found = analogues(cells(x), 7, tau=tau, d=d, theiler=theiler, **AS_IT_IS)
    states = naive_fields.vectors(x, tau, d)
    assert_equals_oracle(found, states, states, lambda i, j: abs(i - j) > theiler)
    assert_array_equal(found.age, np.arange(size)[:, None] - found.analogue)


LIBRARIES = {
    "past": ("past", lambda i, j: j < i - 3),
    "window": (30, lambda i, j: i - 30 <= j < i - 3),
    "slice": (slice(20, 70), lambda i, j: 20 <= j <= 70 and abs(i - j) > 3),
    "pair": ((None, 70), lambda i, j: j <= 70 and abs(i - j) > 3),
}


@pytest.mark.parametrize("variables", [1, 30])
@pytest.mark.parametrize(("library", "is_allowed"), LIBRARIES.values(), ids=LIBRARIES)
def test_libraries_within_the_record(library, is_allowed, variables):
    x = red_noise(0, (variables, 120))
    found = analogues(cells(x), 4, library=library, tau=2, d=2, theiler=3, **AS_IT_IS)
    states = naive_fields.vectors(x, 2, 2)
    assert_equals_oracle(found, states, states, is_allowed)


@pytest.mark.parametrize("variables", [1, 30])
def test_another_record_is_barred_only_if_it_is_the_same(variables):
    x, other = (
        cells(red_noise(seed, (variables, 120))).assign_coords(time=np.arange(120))
        for seed in (0, 1)
    )
    settings = {"tau": 2, "d": 2, "theiler": 3, **AS_IT_IS}
    states = [naive_fields.vectors(each.values, 2, 2) for each in (x, other)]
    assert_equals_oracle(analogues(x, 4, library=other, **settings), *states, lambda i, j: True)
    as_period = analogues(x, 4, library=(0, 70), **settings).drop_vars("age")
    xr.testing.assert_equal(analogues(x, 4, library=x[:, :71], **settings), as_period)
    masked = analogues(x, 4, library=x.where(x.time <= 70), **settings)
    xr.testing.assert_equal(masked, as_period)
    later = analogues(x[:, 71:], 4, library=x[:, :71], **{**settings, "d": 1})
    assert (later.time - later.analogue).min() > 3


@pytest.mark.parametrize("library", [None, "past", (50, 300)])
@pytest.mark.parametrize("theiler", [0, 12])
def test_a_tree_changes_only_the_speed(library, theiler, monkeypatch):
    x = cells(np.round(9 * red_noise(0, (2, 400), memory=0.95)))
    x[0, 99] = np.nan
    settings = {"at": np.arange(400)[::-3], "library": library, "d": 3, "theiler": theiler}
    blocked = analogues(x, 5, **settings)
    monkeypatch.setattr("xr_embed.kernels.measures.analogues._TREE_QUERIES", 1)
    xr.testing.assert_identical(analogues(x, 5, **settings), blocked)


def test_a_library_of_runs_on_another_calendar():
    stamps = xr.date_range("0001", periods=100, calendar="360_day")
    runs = xr.DataArray(red_noise(0, (3, 100)), {"time": stamps}, ("member", "time"))
    x = series_on(DAYS[:20], runs.values[2, 40:60])
    found = analogues(x, 2, at=DAYS[9], library=runs, tau="1D", d=3, theiler="2D").squeeze("time")
    assert (found.run[0], found.analogue[0], found.distance[0]) == (2, stamps[49], 0)
    assert (found.time, found.time_step) == (DAYS[9], "1D")


def test_without_a_window_they_are_a_trees_neighbours():
    orbit = systems.lorenz(1500).drop_vars("time")
    found = analogues(orbit, 5, theiler=0, state="component", weights=1)
    distance, time = cKDTree(orbit.values).query(orbit.values, 6)
    assert_array_equal(found.analogue, time[:, 1:])
    assert_allclose(found.distance, distance[:, 1:])


@pytest.mark.parametrize("kind", ["smooth", "rough", "far off", "two clumps", "tiny", "huge"])
def test_the_screen_gives_lower_bounds(kind):
    rng = np.random.default_rng(0)
    x = smooth_field(0, 700).values.reshape(80, -1).T
    x = {
        "smooth": x,
        "rough": rng.normal(size=x.shape),
        "far off": x + 1e9,
        "two clumps": 1e-4 * x + 1e3 * (np.arange(700) % 2)[:, None],
        "tiny": 1e-120 * x,
        "huge": np.vstack([x[1:], 1e30 * x[:1]]),
    }[kind]
    short, floor, unit = screening.make_screen(x, len(x))
    bounds = (floor[:50, None] + floor - 2.0 * (short[:50] @ short.T)) * unit
    exact = ((x[:50, None] - x) ** 2).sum(axis=2)
    assert (bounds <= exact).all()
    if kind in ("smooth", "rough", "far off", "tiny"):
        assert np.median(bounds[exact > 0] / exact[exact > 0]) > 0.99
        assert short.shape[1] == (80 if kind == "rough" else 16)


@pytest.mark.parametrize("theiler", [0, 4])
def test_distances_too_fine_for_float32_are_still_in_order(theiler):
    x = np.round(red_noise(0, (20, 150))) + 2.0**24 * (np.arange(150) % 2)
    found = analogues(cells(x), 3, theiler=theiler, **AS_IT_IS)
    assert_equals_oracle(found, x.T, x.T, lambda i, j: abs(i - j) > theiler)


@pytest.mark.parametrize(
    "time",
    [
        xr.date_range("2000", periods=40),
        xr.date_range("2000", periods=40, tz="Europe/Paris"),
        xr.date_range("0001", periods=40, calendar="noleap", use_cftime=True),
        xr.date_range("2000", periods=40, freq="MS", calendar="360_day", use_cftime=True),
        np.arange(40) * np.timedelta64(6, "h"),
        np.arange(40) / 4,
    ],
)
def test_the_manuals_composite_passes_over_missing_analogues(time):
    da = xr.DataArray(red_noise(0, 40), {"time": time})
    da[20] = np.nan
    found = analogues(da, 3, library="past", d=1, theiler=2)
    is_there = found.distance.notnull()
    stand_in = found.analogue.isel(found.distance.argmin(...)).values
    like = da.sel(time=found.analogue.where(is_there, stand_in)).where(is_there)
    assert not is_there.all()
    assert_allclose(abs(like - da), found.distance)


def test_the_manuals_composite_serves_a_grid_with_land_and_without_stamps():
    da = xr.DataArray(red_noise(0, (3, 40)), dims=("cell", "time"))
    da[1] = da[2, 20] = np.nan
    found = analogues(da, 3, library="past", d=1, theiler=2)
    is_there = found.distance.notnull()
    stand_in = found.analogue.isel(found.distance.argmin(...)).values
    like = da.sel(time=found.analogue.where(is_there, stand_in).astype(int)).where(is_there)
    assert_allclose(abs(like - da), found.distance)


def test_a_field_is_weighted_by_area_and_land_is_left_out():
    field = smooth_field(0, 600)
    field[:2, :3], field[5, 5] = np.nan, 1013.0
    found = analogues(field, 3, **FIELD)
    weighed = (field * np.sqrt(np.cos(np.radians(field.lat)))).values.reshape(80, -1)
    states = weighed[~np.isnan(weighed[:, 0])].T
    window = int(found.theiler)
    assert_equals_oracle(found, states, states, lambda i, j: abs(i - j) > window)
    assert (found.d, found.variables_used, found.distance.units) == (1, 73, "hPa")
    xr.testing.assert_equal(analogues(field, 3, at=[9, 4], **FIELD).age, found.age[[9, 4]])
    with dask.config.set(scheduler=pytest.fail):
        lazy = analogues(field.chunk(time=99, lat=3), 3, **FIELD)
    xr.testing.assert_identical(lazy.compute(), found)


def test_scattered_gaps_in_a_field_are_bridged():
    field = smooth_field(0, 300)
    gappy = field.where(np.random.default_rng(1).random(field.shape) > 0.1)
    gappy[1:, :, 77], gappy[3, 3, 5] = np.nan, -9999.0
    found, whole = (analogues(each, 1, theiler=5, **FIELD) for each in (gappy, field))
    assert_array_equal(np.flatnonzero(found.distance.isnull()), [77])
    assert (found.analogue == whole.analogue).mean() > 0.95


@pytest.mark.parametrize("lazy", [False, True])
def test_weights_may_differ_from_state_to_state(lazy):
    x = xr.DataArray(red_noise(0, (2, 4, 90)), dims=("member", "cell", "time"))
    weights = xr.DataArray([[1, 2, 3, 0], [4, 1, np.nan, 1]], dims=("member", "cell"))
    found = analogues(x, state="cell", weights=weights.chunk() if lazy else weights)
    for member in (0, 1):
        alone = analogues(x[member], state="cell", weights=weights[member])
        xr.testing.assert_equal(found.isel(member=member), alone)


def test_a_state_past_the_limit_is_reduced(monkeypatch):
    field = smooth_field(0, 150)
    whole = analogues(field, 2, theiler=4, **FIELD)
    monkeypatch.setattr(whole_record.WholeRecord, "most_unreduced", 1000)
    reduced = analogues(field, 2, theiler=4, **FIELD)
    assert reduced.components == 80
    xr.testing.assert_allclose(reduced[["analogue", "distance"]], whole[["analogue", "distance"]])


@pytest.mark.parametrize("convert", [lambda x: 0.18 * x + 32, lambda x: (0.18 * x).astype("f4")])
def test_ties_fall_the_same_way_in_any_units(convert):
    x = series_on(DAYS, np.round(2 * red_noise(0, 200)))
    found, plain = analogues(convert(x)), analogues(x)
    xr.testing.assert_equal(found.analogue, plain.analogue)
    assert_allclose(found.distance, 0.18 * plain.distance, atol=1e-5)
    assert not (found.distance.diff("rank") < 0).any()


def test_a_rounded_series_changes_no_bit_of_another():
    x = cells([red_noise(0, 200), red_noise(1, 200).round(1)])
    with set_options(workers=1):
        xr.testing.assert_equal(
            analogues(x, tau=1, d=20).isel(cell=0), analogues(x[0], tau=1, d=20)
        )


@pytest.mark.parametrize("kind", EVEN_AXES)
def test_stamps_on_every_axis(kind, tmp_path):
    values = red_noise(0, 60)
    values[30] = np.nan
    x = series_on(EVEN_AXES[kind][0](60), values)
    settings = {"k": 2, "tau": 1, "d": 2, "theiler": 1}
    found = analogues(x[::-1].chunk(), **settings)
    plain = analogues(xr.DataArray(values, dims="time"), **settings)
    assert_array_equal(found.age, plain.age)
    assert_array_equal(found.time, x.time)
    stamps = found.analogue.values[5]
    again = analogues(x, at=stamps, **settings)
    assert_array_equal(again.time, x.time[plain.analogue.values[5].astype(int)])
    if kind in ("durations", "noleap monthly", "local trading days"):
        found.drop_vars("time").to_netcdf(tmp_path / "lazy.nc")


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
@pytest.mark.parametrize("suffix", ["nc", "zarr"])
@pytest.mark.parametrize("lazy", [False, True])
def test_stamps_survive_storage(calendar, suffix, lazy, tmp_path):
    stamps = xr.date_range("2000", periods=60, freq="6h", calendar=calendar)
    x = xr.DataArray(red_noise(0, (2, 60)), {"time": stamps}, ("cell", "time"))
    x[0] = np.nan
    found, path = analogues(x.chunk(cell=1) if lazy else x, 2), tmp_path / f"found.{suffix}"
    found.to_netcdf(path) if suffix == "nc" else found.to_zarr(path, zarr_format=2)
    xr.testing.assert_equal(xr.load_dataset(path), found.compute())
    assert not found.analogue[0].compute().isin(x.time).any()


def test_analogues_select_from_a_zoned_record():
    x = series_on(DAYS.tz_localize("Europe/Paris"), red_noise(0, 200))
    found = analogues(x, 3, at="2000-04-02", d=1).squeeze("time")
    assert_allclose(abs(x.sel(time=found.analogue) - x.sel(time="2000-04-02")), found.distance)


def test_absent_stamps_are_gaps():
    x = series_on(DAYS, red_noise(0, 200))
    kept = x.time.dt.day != 9
    xr.testing.assert_equal(analogues(x[kept]), analogues(x.where(kept)).isel(time=kept))


def test_at_reads_labels_as_periods():
    x = series_on(DAYS, red_noise(0, 200)).assign_coords(age_of_moon=("time", np.arange(200) % 29))
    everywhere = analogues(x, 2)
    for at, rows in [
        ("2000-02", slice(31, 60)),
        (200002, slice(31, 60)),
        (slice("2000-07-17", None), slice(198, None)),
        (x.time[-1], [-1]),
        (["2000-01-09", DAYS[4], np.datetime64("2000-01-09")], [8, 4]),
    ]:
        xr.testing.assert_identical(analogues(x, 2, at=at), everywhere.isel(time=rows))


def test_noise_and_walks_get_all_their_analogues_with_open_settings():
    noise = np.random.default_rng(0).normal(size=(3, 500))
    for x, state in [(noise, None), (noise.cumsum(axis=1), None), (noise.cumsum(axis=1), "cell")]:
        assert analogues(cells(x), at=499, state=state).distance.notnull().all()


def test_statuses_and_settings_by_series():
    x = cells(red_noise(0, (6, 80)))
    x[0], x[1], x[2, :-3], x[3, -1] = np.nan, 2.0, np.nan, np.nan
    tau = xr.DataArray([1, 1, 1, 1, np.nan, 3], dims="cell")
    found = analogues(x, 2, at=79, tau=tau, d=2, theiler=4)
    words = ["no_data", "constant", "too_short", "gap_at_origin", "no_delay", "ok"]
    assert [meaning(each) for each in found.status] == words
    assert found.distance[:-1].isnull().all()
    xr.testing.assert_equal(found.isel(cell=5), analogues(x[5], 2, at=79, tau=3, d=2, theiler=4))


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"k": 0}, "k=0 is out of range"),
        ({"at": "1999"}, "at='1999' selects no time"),
        ({"at": []}, "at lists no label"),
        ({"at": "today"}, "at='today' is not a label"),
        ({"library": "future"}, "give one of 'past'"),
        ({"library": ("2010", "2011")}, "selects no time"),
        ({"library": series_on(DAYS, DAYS.month == 1)}, "is a mask"),
        ({"weights": 1}, "use it with state="),
        ({"library": series_on(DAYS, np.ones(200)), "state": "cell"}, "lacks the state's"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(ValueError, match=words):
        analogues(cells(red_noise(0, (2, 200))).assign_coords(time=DAYS), **keywords)


def test_sizes_past_the_limits_are_refused():
    long = cells(dask.array.zeros((2000, 100_000)))
    with pytest.raises(ValueError, match="a smaller k, or fewer times in at"):
        analogues(long, 1000)
    with pytest.raises(ValueError, match="a smaller d, or a number as components="):
        analogues(long, d=2, state="cell", components="all")
    with pytest.raises(ValueError, match="or chunk the data"):
        analogues(cells(np.broadcast_to(0.0, long.shape)))


@pytest.mark.parametrize("settings", [{}, {"d": 8}, {"tau": 40, "d": 6}])
def test_analogues_of_a_walk_overlap_neither_it_nor_each_other(settings):
    walk = xr.DataArray(np.random.default_rng(5).normal(size=5000).cumsum(), dims="time")
    found = walk.embed.analogues(5, at=4999, **settings).squeeze("time")
    ages = np.sort(np.append(found.age, 0))
    assert np.diff(ages).min() > (found.d - 1) * found.tau


def _days_apart(ours, theirs, year):
    apart = np.abs(ours[:, None] - theirs)
    return np.minimum(apart, year - apart)


@pytest.mark.parametrize(("calendar", "year"), [("noleap", 365), ("360_day", 360)])
@pytest.mark.parametrize("variables", [1, 20])
def test_a_season_keeps_the_nearest_states_at_that_time_of_year(calendar, year, variables):
    days = xr.date_range("2001-03-05", periods=800, calendar=calendar, use_cftime=True)
    values = np.random.default_rng(0).normal(size=(800, variables))
    da = xr.DataArray(values, {"time": days}, ("time", "variable"))
    found = da.embed.analogues(3, season="10D", d=1, theiler=0, state="variable", weights=1)
    distances = np.linalg.norm(values[:, None] - values, axis=2) + np.diag(np.full(800, np.inf))
    day = da.time.dt.dayofyear.values
    distances[_days_apart(day, day, year) > 10] = np.inf
    np.testing.assert_array_equal(np.arange(800)[:, None] - found.age, distances.argsort()[:, :3])


@pytest.mark.parametrize("season", [1, "1 month", "45D"])
def test_a_season_of_months_holds_in_the_past_and_in_another_record(season):
    months = xr.date_range("1980-04", periods=240, freq="MS")
    da = xr.DataArray(np.random.default_rng(1).normal(size=240), {"time": months})
    runs = xr.concat([da[5:100] + 1e-3, da[5:100] ** 3], "member")
    for library in ("past", runs):
        found = da.embed.analogues(4, season=season, library=library, at=slice("1990", None))
        apart = (found.analogue.dt.month - found.time.dt.month) % 12
        assert set(apart.values.ravel()) == {11, 0, 1}


def test_a_season_needs_dates_and_a_length():
    da = xr.DataArray(np.random.default_rng(2).normal(size=120), dims="time")
    with pytest.raises(ValueError, match="needs dates"):
        da.embed.analogues(season="30D")
    years = da.assign_coords(time=2000 + np.arange(120) / 12)
    assert (years.embed.analogues(2, season=0).age.fillna(0) % 12 == 0).all()
    with pytest.raises(ValueError, match="negative"):
        years.embed.analogues(season="-3D")
