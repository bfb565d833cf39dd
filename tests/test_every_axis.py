"""Every method and subcommand on every kind of time axis, against plain dates that say the same."""

from functools import cache

import numpy as np
import pytest
import xarray as xr

from tests.calls import CALLS
from tests.time_axes import EVEN_AXES, RECORDS
from xr_embed import systems
from xr_embed.fronts.cli.keywords import ANALYSES
from xr_embed.fronts.cli.main import main

SIZE = 100
LINEAR = {"model": "linear", "tau": 1, "d": 2}
METHODS = {name: call for name, call in CALLS.items() if "-" not in name} | {
    "lyapunov": CALLS["lyapunov-given"],
    "hindcast": lambda da, **axis: da.embed.hindcast(2, predictors=da**2, **LINEAR, **axis),
    "rolling": lambda da, **axis: da.embed.rolling(50, 25, **axis).acf(2),
}
COMMANDS = dict.fromkeys(ANALYSES, "") | {
    "analogues": "--k 2",
    "cross_map": "--other x --lag -1 --library-sizes 50 --samples 2",
    "delay_vectors": "--tau 1 --d 2",
    "hindcast": "--model linear --tau 1 --d 2",
    "local_dimension": "--quantile 0.8",
    "lyapunov": "--tau 1 --d 2",
    "network": "--var x,y --nodes variable",
    "nonlinearity": "--n 2",
    "surrogates": "--n 1",
    "transfer_entropy": "--other y",
}
# These keep a cycle or a trend if the axis is dated; the others below, any cycle that it has.
OF_DATES = {"surrogates", "nonlinearity", "cross_map"}
SEASONAL = {*OF_DATES, "anomalies", "estimate", "forecast", "skill", "transfer_entropy", "network"}
SEASONAL |= {"denoise"}

MONTHLY = [kind for kind, (_, step) in EVEN_AXES.items() if step == "1 month"]
MONTHLY += ["float32 decimal years", "rough decimal years", "time(obs)", "newest first"]
MONTHLY += ["a row without a stamp", "intervals", "months", "months since", "months in days"]
UNDATED = ["no coordinate", "years", "floats", "rough days of 28-31", "seconds"]
UNDATED += ["ages", "ages from the top", "age(depth)"]
DAILY = ["local daily", "daily periods", "date objects", "ISO days", "YYYYDDD", "CDO days"]
SAME_AS = {
    "month start": MONTHLY,
    "year start": ["year end", "rough day of the year", "360-day annual", *UNDATED],
    "daily": DAILY,
    "6-hourly": ["YYYYMMDDHH", "WRF", "hours since"],
    "trading days": ["local trading days", "YYYYMMDD"],
}
PLAIN = {kind: plain for plain, kinds in SAME_AS.items() for kind in kinds}
# One of each kind that the manual lists, and that a file can hold.
IN_FILES = ["360-day monthly", "8-day composites", "YYYYMMDD", "WRF", "durations", "time(obs)"]
IN_FILES += ["no coordinate", "newest first", "session", "months since", "ages from the top"]


@cache
def values():
    chaos = systems.henon(SIZE).sel(component="x").values
    return chaos + np.sin(np.arange(SIZE) * np.pi / 6) / 5


def axis_of(kind):
    return {"step": "session"} if kind == "session" else {}


def counterpart(kind, name):
    """The plainest axis that says the same to this method; None if there is no other."""
    if name not in SEASONAL:
        return "year start"
    return "no coordinate" if name in OF_DATES and kind in UNDATED else PLAIN.get(kind)


def numbers(result, kind, name):
    """Oldest first, and without what is measured in the axis' own units."""
    found = result if isinstance(result, xr.Dataset) else result.to_dataset(name="values")
    if name in ("anomalies", "denoise", "fill"):  # which keep the input's rows
        series = next(iter(found.data_vars.values()))
        rows = RECORDS[kind](np.arange(SIZE, dtype=float)).values
        return [series.values[np.argsort(rows)[:SIZE]]]
    names = sorted(
        set(found.data_vars) - {"analogue"}, key=lambda n: n.replace("samples_ago", "age")
    )
    return [found[each].values for each in names if not each.endswith("_per_time")]


def assert_same(found, expected, name):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12, err_msg=name)


@cache
def in_python(kind, name):
    return numbers(METHODS[name](RECORDS[kind](values()), **axis_of(kind)), kind, name)


@pytest.mark.parametrize("kind", RECORDS)
def test_every_method_gives_the_numbers_of_plain_dates(kind):
    for name in METHODS:
        found = in_python(kind, name)
        assert any(np.isfinite(each).any() for each in found), name
        if plain := counterpart(kind, name):
            assert_same(found, in_python(plain, name), name)


@pytest.fixture(scope="module")
def in_the_shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axes")

    @cache
    def saved(kind):
        path = folder / f"{list(RECORDS).index(kind)}.nc"
        xr.Dataset({"x": RECORDS[kind](values()), "y": RECORDS[kind](values() ** 2)}).to_netcdf(
            path
        )
        return str(path)

    @cache
    def run(kind, name):
        words = [name, saved(kind), "--var", "x", *COMMANDS[name].split()]
        words += ["--step", "session"] * (kind == "session")
        if name == "explain":
            assert main(words) == 0
            return []
        assert main([*words, "-o", str(folder / "out.nc"), "--overwrite"]) == 0, name
        return numbers(xr.load_dataset(folder / "out.nc", decode_times=False), kind, name)

    return run


@pytest.mark.parametrize("kind", IN_FILES)
def test_every_subcommand_gives_the_numbers_of_plain_dates(in_the_shell, kind):
    for name in COMMANDS:
        found = in_the_shell(kind, name)
        if plain := counterpart(kind, name):
            assert_same(found, in_the_shell(plain, name), name)
