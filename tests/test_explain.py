import re

import numpy as np
import pytest
import xarray as xr

from tests.test_estimate import LORENZ, REFUSALS, noise, series, sine
from xr_embed import systems
from xr_embed.wording import advising_the_shell

ADVICE = {
    "no_data": "no valid sample",
    "constant": "is constant",
    "too_short": "longer record",
    "too_short: trend": "differences",
    "too_short: no pairs": "gaps",
    "coarser_than_step": "dropna",
    "no_delay": "max_lag",
    "not_unfolded": "is noise",
    "not_unfolded: linear": "correlated noise",
    "not_unfolded: max_d": "Raise max_d",
    "not_unfolded: max_d of a map": "Raise max_d",
    "not_unfolded: max_error": "max_error is 0.001",
    "not_unfolded: max_ratio": "max_ratio is 0.001",
    "stuck": "one value",
}


def explain(da, **keywords):
    return da.embed.explain(**keywords).replace("\n", " ")


def test_the_numbers_are_those_of_estimate():
    da = series(LORENZ)
    result, text = da.embed.estimate(), explain(da)
    numbers = (f"{result[name].item():.2f}" for name in ("forecast_error", "error_ratio"))
    for words in ("d = 3", "tau = 18", "does not prove chaos", *numbers):
        assert words in text


@pytest.mark.parametrize("name", REFUSALS)
def test_each_refusal_has_its_advice(name):
    values, keywords = REFUSALS[name]
    text = explain(series(values), **keywords)
    assert f"no dimension (status {name.split(':')[0]})" in text
    assert ADVICE[name] in text
    assert "nan" not in text


@pytest.mark.parametrize("name", [*REFUSALS, "ok"])
def test_the_shell_is_advised_no_python(name):
    values, keywords = REFUSALS.get(name, (LORENZ, {}))
    with advising_the_shell():
        text = explain(series(values), **keywords)
    assert not re.search(r"\.embed|\(\)|max_", text)


def test_a_seasonal_series_is_sent_to_anomalies():
    text = explain(series(sine(12, 480) + 0.1 * noise(480), "MS"))
    assert "periodic" in text
    assert ".embed.anomalies()" in text


def test_one_series_may_be_lazy_or_keep_its_dimensions():
    assert explain(series([LORENZ]).chunk()) == explain(series(LORENZ))


def test_many_series_are_refused():
    with pytest.raises(ValueError, match=r"one series.*isel\({'cell': 0}\)"):
        explain(series(np.zeros((2, 100))))
    with pytest.raises(ValueError, match="one series"):
        explain(series(LORENZ), tau=xr.DataArray([9, 18], dims="trial"))


def test_false_neighbours_that_come_from_noise_are_accounted_for():
    noisy = systems.logistic(3000) + 0.03 * noise(3000)
    assert "tolerated" in explain(noisy)
