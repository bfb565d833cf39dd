"""The series on which forecast accuracy is tested and reported."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import xr_embed
from tests.random_series import red_noise
from tests.real_data import real_file


def henon(n=3200):
    return xr_embed.systems.henon(n).sel(component="x", drop=True)


def lorenz(n=3200):
    return xr_embed.systems.lorenz(n).sel(component="x", drop=True)


def nino34():
    anomalies = np.loadtxt(real_file("elnino.dat"), skiprows=1)[:, -1]
    months = pd.date_range("1950-01", periods=len(anomalies), freq="MS")
    return xr.DataArray(anomalies, {"time": months}, attrs={"units": "K"})


def ratio(skill, baseline):
    return skill.rmse.isel(forecaster=0) / skill.rmse.sel(forecaster=baseline)


def noise(series, n):
    """AR(1) with coefficient 0.8."""
    return xr.DataArray(red_noise(1, (series, n)), dims=("series", "time"))


def series(values):
    return xr.DataArray(np.asarray(values, float), dims="time")


def statuses(result):
    meanings = result.status.flag_meanings.split()
    return [meanings[code] for code in result.status.values.ravel()]


def monthly(values, dims=("series",)):
    values = np.asarray(values, float)
    months = pd.date_range("1950-01", periods=values.shape[-1], freq="MS")
    return xr.DataArray(values, {"time": months}, (*dims[: values.ndim - 1], "time"))


def annual(n, amplitude=3.0):
    return amplitude * np.sin(np.arange(n) * np.pi / 6)


def pooled(skill):
    """The model's RMSE over that of the best baseline, each pooled over all series, by lead."""
    series = [dim for dim in skill.rmse.dims if dim not in ("forecaster", "lead")]
    squares = (skill.rmse**2 * skill.n).sum(series)
    return np.sqrt(
        squares.isel(forecaster=0) / squares.isel(forecaster=slice(1, None)).min("forecaster")
    ).values


def red(*shape, phi=0.0, seed=0):
    return lfilter([1], [1, -phi], np.random.default_rng(seed).normal(size=shape))


def stamped(values, freq):
    values = np.asarray(values, float)
    time = pd.date_range("2001", periods=values.shape[-1], freq=freq)
    return xr.DataArray(values, {"time": time}, ("series", "time")[-values.ndim :])
