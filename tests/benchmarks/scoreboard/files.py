"""Tasks on public files. The halves take turns along each record's origins."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from tests.benchmarks.scoreboard.tasks import Task, half_of, hold_back, usual_change
from tests.forecast_data import nino34
from tests.real_data import real_file
from tests.real_records import exchange_rates, sst, stations, variable


def windows(load, half, *, samples, leads, origins, series=1, period=1):
    """Stretches of a record that end at evenly spread origins, for `series` drawn afresh at each.

    To make one batch, they all get the first one's dates, which only shifts their cycles.
    """
    record = load()
    values = record.transpose(..., "time").values.reshape(-1, record.sizes["time"])
    ends = np.linspace(samples, record.sizes["time"] - leads, 2 * origins).astype(int)
    assert np.diff(ends).min() >= leads, "the halves would share outcomes"
    rows = []
    for end in half_of(ends, half):
        stretch = values[:, end - samples : end + leads]
        past, outcomes = stretch[:, :samples], stretch[:, samples:]
        can_be_scored = (usual_change(past, period) > 0) & np.isfinite(outcomes).any(axis=1)
        rows.extend(np.random.default_rng(end).permutation(stretch[can_be_scored])[:series])
    batch = xr.DataArray(rows, {"time": record.time.values[: samples + leads]}, ("series", "time"))
    return Task([hold_back(batch, leads, period)], period)


def sunspots():
    years, counts = np.loadtxt(real_file("sunspots.csv"), delimiter=",", skiprows=1).T
    return xr.DataArray(counts, {"time": years.astype(int)})


def carbon_dioxide():
    table = pd.read_csv(real_file("co2.csv"), dtype={"date": str})
    return xr.DataArray(table.co2.values, {"time": pd.to_datetime(table.date).values})


def climate_indices():
    return xr.load_dataset(real_file("XRO_indices_oras5.nc")).to_dataarray("series")


def pacific():
    return variable("kaplan_sst_pacific.nc", "sst")


def hourly(name):
    return variable("ERA5_example_data.nc", name)


def without_april():
    record = variable("era5_2022_2mtemp_spres_xyav.nc", "SP_GDS0_SFC")
    record = record.rename(initial_time0_hours="time")
    return record.reindex(time=pd.date_range(*record.time.values[[0, -1]], freq="h"))


def returns():
    return np.log(exchange_rates()).diff("time")


def _task(load, samples, leads, origins, series=1, period=1):
    sizes = {"samples": samples, "leads": leads, "origins": origins, "series": series}
    return partial(windows, load, period=period, **sizes)


def _of(pattern, name):
    return partial(variable, pattern, name)


# The record; the samples of past, leads, origins, series at each origin, and the period.
TASKS = {
    "warming, yearly": _task(_of("A1B_north_america.nc", "air_temperature"), 100, 10, 7, 14),
    "sunspots, yearly": _task(sunspots, 100, 6, 17),
    "SST, monthly": _task(sst, 80, 12, 2, 50, 12),
    "Pacific SST anomalies, monthly": _task(pacific, 900, 12, 20, 2, 12),
    "Niño 3.4, monthly": _task(nino34, 240, 12, 20, 1, 12),
    "climate indices, monthly": _task(climate_indices, 240, 12, 12, 5, 12),
    "ozone, monthly": _task(_of("o3_Amon_*.nc", "o3"), 480, 12, 15, 2, 12),
    "carbon dioxide, weekly": _task(carbon_dioxide, 520, 26, 16),
    "pressure, daily": _task(_of("ncep_slp_*.nc", "slp"), 1100, 10, 30),
    "snowfall, daily": _task(_of("prsn_day_*.nc", "prsn"), 1500, 30, 28),
    "station temperature, daily": _task(partial(stations, "tasmax"), 5500, 30, 14),
    "station rain, daily": _task(partial(stations, "pr"), 1500, 30, 28),
    "exchange rates, daily": _task(exchange_rates, 750, 20, 25, 2),
    "their returns, daily": _task(returns, 750, 20, 20, 2),
    "temperature, hourly": _task(partial(hourly, "t2m"), 2200, 48, 12, 1, 24),
    "sunshine, hourly": _task(partial(hourly, "ssrd"), 1000, 48, 14, 1, 24),
    "wind, hourly": _task(partial(hourly, "u100"), 720, 24, 20, 1, 24),
    "pressure without April, hourly": _task(without_april, 1500, 24, 12),
}
