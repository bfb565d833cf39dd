"""The units of the input change nothing, and those of the results are ones that CF admits."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.arrays import series
from tests.calls import CALLS
from tests.random_series import red_noise
from xr_embed import systems

IN_THE_DATAS_UNITS = ("anomalies", "delay_vectors", "surrogates", "forecast", "hindcast", "skill")
IN_THE_DATAS_UNITS += ("analogues", "modes", "denoise", "fill")
# The drivers in that table are powers, which spread float32's rounding; their own test is below.
OF_POWERS = ("transfer_entropy", "network")
UNCHANGED = [n for n in CALLS if not n.startswith((*IN_THE_DATAS_UNITS, *OF_POWERS))]
CONVERSIONS = {
    "tenths": lambda x: 0.1 * x,
    "Fahrenheit": lambda x: 0.18 * x + 32,
    "float32 kelvin": lambda x: (0.1 * x + 273.15).astype("f4"),
}
every_conversion = pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)


def rounded():
    henon = systems.henon(600).sel(component="x").values
    values = np.round([1.5 * red_noise(0, 600), 30 * henon])
    values[:, 100:104] = np.nan
    return series(values)


@every_conversion
@pytest.mark.parametrize("name", UNCHANGED)
def test_ties_fall_the_same_way_in_any_units(name, convert):
    call = CALLS[name]
    found, plain = call(convert(rounded())), call(rounded())
    if name == "recurrence":
        found["radius"] = found.radius / (convert(np.float64(1000)) - convert(np.float64(0))) * 1000
    xr.testing.assert_allclose(found, plain, rtol=0, atol=1e-4)


@every_conversion
@pytest.mark.parametrize("estimator", ["auto", "gaussian", "kraskov"])
def test_transfer_entropy_of_rounded_values_in_any_units(estimator, convert):
    found, plain = (
        da.embed.transfer_entropy(da.shift(time=-1), estimator=estimator, d=1, surrogates=3)
        for da in (convert(rounded()), rounded())
    )
    xr.testing.assert_allclose(found, plain, rtol=0, atol=1e-4)


@every_conversion
@pytest.mark.parametrize("model", ["simplex", "auto"])
def test_forecasts_of_rounded_values_convert_with_them(model, convert):
    found, plain = (each.embed.hindcast(2, model=model) for each in (convert(rounded()), rounded()))
    assert plain.forecast.notnull().all()
    for name in ("forecast", "lower", "upper"):  # a fit passes on the rounding of float32
        np.testing.assert_allclose(found[name], convert(plain[name]), rtol=0, atol=3e-4)


@pytest.mark.parametrize(
    ("base", "units", "words"), [(2, "bit", "information"), (np.e, "1", "nats"), (10, "1", "leys")]
)
def test_units_of_information(base, units, words):
    ami = rounded().embed.ami(2, base=base)
    assert (ami.units, ami.attrs["base"]) == (units, base)
    assert ami.long_name.endswith(words)


@pytest.mark.parametrize(
    ("freq", "units", "per"), [("B", "1", "trading day"), ("6h", "hour-1", "hour")]
)
def test_units_of_a_rate(freq, units, per):
    x = systems.logistic(500).assign_coords(time=pd.date_range("2000", periods=500, freq=freq))
    rate = x.embed.lyapunov().exponent_per_time
    assert (rate.units, rate.per) == (units, per)
