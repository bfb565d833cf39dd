"""Angles that wrap are refused with a mend that works, and nothing else is."""

import dask
import numpy as np
import pytest
import xarray as xr

from tests.calls import CALLS
from tests.random_series import red_noise
from xr_embed.fronts.cli.main import main

SIZE = 300
MONTHS = xr.date_range("1990", periods=SIZE, freq="MS")
NOISE = red_noise(0, SIZE, memory=0.8)
NOISE = (NOISE - NOISE.mean()) / NOISE.std()
STEPS = np.arange(SIZE)
WRAPS = "is an angle that wraps around"


def series(values, **attrs):
    return xr.DataArray(values, {"time": MONTHS}, name="x", attrs=attrs)


def with_values(values, places, value):
    return np.where(np.isin(STEPS, places), value, values)


WIND = series(20 * NOISE % 360, standard_name="wind_from_direction")
WRAPPED = {
    "wind": WIND,
    "whole tens": series((20 * NOISE % 360).round(-1).astype("u2"), units="degrees true"),
    "with codes": series(with_values(WIND.values, [5, 90], -999), units="Degrees"),
    "waves": series(9 * NOISE % 360, standard_name="sea_surface_wave_to_direction", units="degree"),
    "date line": series((170 + STEPS / 10 + 180) % 360 - 180, units="degrees_east"),
    "in a gap": series(with_values((STEPS / 10 - 15) % 360, range(140, 160), np.nan), units="°"),
    "phase": series((0.3 * STEPS + NOISE / 9) % (2 * np.pi), units="rad"),
    "signed phase": series(np.angle(np.exp(-1j * STEPS)).astype("f4"), units="radians"),
    "azimuth": series(15.0 * STEPS % 360, standard_name="solar_azimuth_angle"),
}
PLAIN = {
    "latitude": series(np.where(NOISE > 0, 90.0, -90), units="degrees_north"),
    "zenith": series(np.where(NOISE > 0, 180, 0), standard_name="zenith_angle", units="degree"),
    "slope": series(abs(20 * NOISE), units="degrees"),
    "Celsius": series(100 * NOISE, units="degrees C"),
    "Kelvin": series(100 * NOISE + 100, units="degrees_K"),
    "temperature": series(100 * NOISE, standard_name="air_temperature", units="degrees"),
    "far from the cut": series(180 + 170 * np.sin(STEPS / 9), units="degrees_east"),
    "trade wind with a code": WIND.copy(data=with_values(70 + 9 * NOISE, [7], 999)),
    "unwrapped": series(0.3 * STEPS + NOISE, units="rad"),
    "unwrapped and fast": series(4.0 * STEPS + NOISE / 9, units="rad"),
    "a speed": series(200 * NOISE, units="degrees/s"),
    "empty": WIND * np.nan,
}


@pytest.mark.parametrize("name", WRAPPED)
def test_an_angle_that_wraps_is_refused_whatever_the_chunks(name):
    da = WRAPPED[name]
    with pytest.raises(ValueError, match=WRAPS):
        da.embed.acf(3)
    panel = xr.concat([0 * da, da], "station").assign_attrs(da.attrs).T
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        lazy = panel.chunk(time=50, station=1).embed.acf(3)
    with pytest.raises(ValueError, match=WRAPS):
        lazy.compute()


@pytest.mark.parametrize("name", PLAIN)
def test_what_does_not_wrap_is_taken_as_it_is(name):
    da = PLAIN[name]
    for each in (da, da.chunk(time=70)):
        xr.testing.assert_equal(each.embed.acf(3), da.drop_attrs().embed.acf(3))


@pytest.mark.parametrize(
    "name", [name for name in CALLS if not name.startswith(("delay_vectors", "apply"))]
)
def test_every_method_refuses(name):
    with pytest.raises(ValueError, match=WRAPS):
        CALLS[name](WIND)


def test_many_fill_values_hide_no_wrap():
    values = np.where(np.arange(400) < 230, -999, np.random.default_rng(0).normal(0, 10, 400) % 360)
    wind = xr.DataArray(values, dims="time", attrs={"standard_name": "wind_from_direction"})
    with pytest.raises(ValueError, match="wraps around"):
        wind.embed.forecast()


def test_delay_vectors_only_copy():
    np.testing.assert_array_equal(WIND.embed.delay_vectors(1, 2)[:, 1], WIND[1:])


def test_a_function_of_ones_own_may_know_the_circle():
    found = WIND.embed.apply(lambda x: np.angle(np.exp(1j * np.radians(x)).mean(), deg=True))
    assert abs(found) < 1


SECONDS = {
    "predictors": lambda x, angle: x.embed.forecast(predictors=xr.Dataset({"wind": angle})),
    "other": lambda x, angle: x.embed.cross_map(angle, surrogates=0),
    "given": lambda x, angle: x.embed.transfer_entropy(x**2, given=angle),
    "library": lambda x, angle: x.embed.analogues(library=angle),
    "windows": lambda _, angle: angle.embed.rolling(100).trend("acf", max_lag=1),
}


@pytest.mark.parametrize("name", SECONDS)
def test_second_arrays_are_refused_too(name):
    for angle in (WIND, WIND.chunk(time=100)):
        with pytest.raises(ValueError, match=WRAPS):
            SECONDS[name](series(NOISE), angle).compute()


def test_the_mends_forecast_a_north_wind():
    parts = xr.concat([f(np.radians(WIND)) for f in (np.sin, np.cos)], "part")
    sine, cosine = parts.assign_attrs(WIND.attrs).embed.forecast(12, state="part").forecast
    unwrapped = WIND.copy(data=np.unwrap(WIND, period=360)).embed.forecast(12).forecast
    for degrees in (np.degrees(np.arctan2(sine, cosine)), (unwrapped + 180) % 360 - 180):
        assert abs(degrees[-1]) < 15


@pytest.mark.parametrize("names", ["x", "speed,x --state variable"])
def test_the_shell_gets_a_mend_of_its_own(names, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    xr.Dataset({"x": WIND, "speed": series(NOISE, units="m/s")}).to_netcdf("in.nc")
    assert main(f"modes in.nc --var {names} -o out.nc".split()) != 0
    assert "ncap2 -s 'sine=sin(x/57.29578);cosine=cos(x/57.29578)' FILE" in capsys.readouterr().err


def test_the_shell_passes_an_angle_on_to_its_delay_vectors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WIND.to_dataset(name="x").to_netcdf("in.nc")
    assert main(["delay-vectors", "in.nc", "--tau", "1", "--d", "1", "-o", "out.nc"]) == 0
    assert xr.load_dataarray("out.nc").values.ravel().tolist() == WIND.values.tolist()
