"""On an axis of ages the largest is the oldest, and labels are the input's own."""

import numpy as np
import pytest
import xarray as xr

from xr_embed import open_archive, plot
from xr_embed.fronts.cli.main import main
from xr_embed.mapping.time.axis import read_time_axis

SIZE = 300
AGES = 2.0 * np.arange(SIZE)[::-1] - 20  # oldest first, and into the future


def driven():
    """y drives x, oldest first."""
    y, x = np.random.default_rng(0).normal(size=(2, SIZE))
    x[1:] += y[:-1]
    return x, y


def core(values, ages=AGES, name="age", **attrs):
    """Listed from the top, as cores are."""
    return xr.DataArray(values, {name: (name, ages, attrs)}, name, "x")[::-1]


def oldest(da):
    axis = read_time_axis(da, None, None)
    return axis.stamps(np.array([0]))[0]


AGE_UNITS = ["ka BP", "years before 1950", "Ma", "cal yr BP", "b2k", "kyr ago", "Myr", "ka", "kyr"]
AGE_UNITS += ["yr B.P.", "cal. ka BP", "kaBP", "yrs_BP", "years before present", "Mya", "kya", "Ga"]
AGE_UNITS += ["14C yr BP", "ybp", "million years ago", "yr b2k", "years BCE", "BP", "10^3 years"]


@pytest.mark.parametrize(
    ("name", "attrs"),
    [("age", {"units": units}) for units in AGE_UNITS]
    + [("ageBP", {}), ("GasAge", {"units": "kyr"}), ("time", {"units": "14C yr"})]
    + [("time", {"units": units}) for units in ("ka", "Ma", "yr BP", "days before launch")]
    + [(name, {}) for name in ("age_BP", "Age [ka]", "yrBP", "age_calkaBP")]
    + [
        ("time", {"units": "years", "long_name": "time before present"}),
        ("t", {"units": "kyr", "standard_name": "age"}),
        ("age", {"units": "years", "positive": "down"}),
        ("time", {"units": "years", "positive": "past"}),
    ],
    ids=str,
)
def test_the_largest_age_is_the_oldest(name, attrs):
    da = core(np.zeros(SIZE), AGES + 20, name, **attrs)
    assert oldest(da) == oldest(da[::-1]) == 598


@pytest.mark.parametrize(
    ("name", "ages", "attrs", "expected"),
    [
        ("age", AGES, {"units": "years"}, 578),  # no life has a negative age,
        ("age", 100 * AGES + 2000, {"units": "yr"}, 59_800),  # or one so great
        ("age", AGES / 10 - 60, {"units": "yr BP"}, -2.2),
        ("age", 1000 * np.arange(SIZE) + 1_000_100, {"units": "yr BP"}, 1_299_100),  # no YYYYDDD
        ("age", np.arange(SIZE, dtype="u2"), {"units": "ka"}, 299),
        ("time", -AGES, {"units": "ka"}, -578),
        ("time", -AGES, {"units": "Myr"}, -578),
        ("time", AGES, {"units": "kyr since start"}, -20),
        ("age", AGES + 20, {"units": "days"}, 0),
        ("age", AGES + 20, {"units": "years since birth"}, 0),
        ("age", AGES + 20, {"positive": "future"}, 0),
        ("time", -AGES, {"units": "ka BP", "positive": "future"}, -578),
        ("position", AGES, {"units": "bp"}, -20),
        ("current", AGES, {"units": "mA"}, -20),
        ("my_time", AGES, {}, -20),
        ("ky", AGES, {}, -20),
        ("step", AGES, {"positive": "past"}, 578),
        ("stage", AGES, {"long_name": "average"}, -20),
        ("depth", AGES, {"units": "m", "positive": "down"}, -20),
    ],
)
def test_values_and_attributes_tell_which_way_time_runs(name, ages, attrs, expected):
    assert oldest(core(np.zeros(SIZE), ages, name, **attrs)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "ages", "attrs"),
    [
        ("age", AGES + 20, {}),
        ("age", AGES + 20, {"units": "years"}),
        ("time", AGES + 20, {"units": "kyr"}),
        ("time", -AGES / 25, {"units": "ka BP"}),
    ],
)
def test_numbers_that_may_run_either_way_are_refused_with_the_mend(name, ages, attrs):
    da = core(driven()[0], ages, name, **attrs)
    with pytest.raises(ValueError, match=r"may count back.*attrs\['positive'\] = 'past'"):
        da.embed.acf(2)
    assert da.embed.acf(2, step="index").notnull().all()
    for word, expected in (("past", ages.max()), ("future", ages.min())):
        da[name].attrs["positive"] = word
        assert oldest(da) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_causes_come_first(order):
    x, y = driven()
    x, y = core(x, units="yr BP")[::order], core(y, units="years before 1950")[20:]
    assert x.embed.transfer_entropy(y).p_value < 1e-10
    assert y.embed.transfer_entropy(x).p_value > 0.05


@pytest.mark.parametrize("attrs", [{"units": "yr b2k"}, {"units": "years since 1950"}])
def test_ages_from_another_origin_do_not_pair(attrs):
    x, y = driven()
    with pytest.raises(ValueError, match=r"same origin|runs along ages"):
        core(x, units="yr BP").embed.transfer_entropy(core(y, **attrs))


@pytest.mark.parametrize("order", [1, -1])
def test_labels_are_ages(order):
    x = driven()[0]
    da, plain = core(x, units="kyr")[::order], xr.DataArray(x, dims="time")
    settings = {"model": "linear", "tau": 1, "d": 2}
    ahead = da.embed.forecast(2, **settings)
    np.testing.assert_array_equal(ahead.valid_time, [-22, -24])
    assert (ahead.valid_time.units, ahead.time_step) == ("kyr", "2 kyr")
    past = da.embed.hindcast(1, start=101, **settings)
    np.testing.assert_array_equal(past.init, AGES[AGES <= 100])
    np.testing.assert_array_equal(da.sel(age=past.valid_time[:-1]), past.observed[:-1])
    assert oldest(past.forecast[:, 0]) == 100
    for base, rows in [((100, 200), 189), ((200, 100), 189), ((100, None), 0)]:
        np.testing.assert_allclose(da.embed.anomalies(base=base), da - x[rows:240].mean())
    found = da.embed.analogues(2, tau=1, d=2, at=50, library="past")
    expected = plain.embed.analogues(2, tau=1, d=2, at=264, library="past")
    np.testing.assert_array_equal(found.analogue, AGES[expected.analogue.astype(int)])
    np.testing.assert_array_equal(found.samples_ago, expected.age)
    windows = da.embed.rolling(100, stride=100).acf(1)
    np.testing.assert_array_equal(windows.age, AGES[99::100])


def test_ages_are_found_beside_other_dimensions_and_depths():
    x = driven()[0]
    da = core(x, units="ka BP")
    assert oldest(da.expand_dims(site=2)) == 578
    by_depth = da.assign_coords(depth=("age", np.arange(SIZE) / 10, {"units": "m"}))
    assert oldest(by_depth.swap_dims(age="depth").expand_dims(site=2)) == 578
    assert oldest(da.swap_dims(age="sample")) == 578
    reversed_layer = by_depth.swap_dims(age="depth")
    reversed_layer["age"] = reversed_layer.age.where(reversed_layer.age != 100, 95)
    with pytest.raises(ValueError, match="out of order"):
        oldest(reversed_layer)
    rings = xr.DataArray(x, {"time": np.arange(SIZE), "age": ("time", np.arange(SIZE) + 5)}, "time")
    assert oldest(rings) == 0
    by_year = da.assign_coords(year=("age", 1950 - da.age.values)).swap_dims(age="year")
    assert oldest(by_year) == 1950 - 578


def test_uneven_ages_are_to_be_put_oldest_first():
    ages = np.cumsum(np.random.default_rng(0).uniform(1, 3, SIZE))[::-1]
    da = core(driven()[0], ages, units="ka BP")
    with pytest.raises(ValueError, match="put the oldest first and pass step='index'"):
        da.embed.acf(2)
    assert da[::-1].embed.forecast(1, model="mean", step="index").valid_time < ages[-1]


def test_plots_run_towards_the_present():
    plt = pytest.importorskip("matplotlib.pyplot")
    da = core(driven()[0], units="kyr")
    _, (ahead, past) = plt.subplots(2)
    da.embed.plot.forecast(3, model="mean", ax=ahead)
    plot(da.embed.hindcast(1, model="mean"), ax=past)
    for left, right in (ahead.get_xlim(), past.get_xlim()):
        assert left > 0 > -20 > right
    plt.close("all")


def test_files_and_the_shell(tmp_path, capsys):
    x = driven()[0]
    da = core(x, units="ka BP")
    for name, part in (("a", da[:100]), ("b", da[100:])):
        part.to_netcdf(tmp_path / f"core-{name}.nc")
    files, out = str(tmp_path / "core-*.nc"), str(tmp_path / "out.nc")
    np.testing.assert_array_equal(open_archive(files), x)
    words = ["hindcast", files, "--model", "persistence", "--start", "100", "--sel", "age=0:400"]
    assert main([*words, "--anomalies", "-q", "-o", out]) == 0
    found = xr.load_dataset(out)
    np.testing.assert_array_equal(found.init, np.arange(100, -1, -2))
    np.testing.assert_allclose(found.forecast.squeeze(), x[239:290] - x[89:240].mean())
    core(x, AGES + 20).to_netcdf(tmp_path / "open.nc")
    assert main(["acf", str(tmp_path / "open.nc"), "-q", "-o", str(tmp_path / "acf.nc")]) != 0
    assert "ncatted -a positive,age,o,c,past" in " ".join(capsys.readouterr().err.split())
