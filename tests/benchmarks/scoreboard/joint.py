"""Hindcasts with `predictors=` or `state=`, which are scored without peers."""

from functools import partial

import numpy as np

import xr_embed
from tests import suite
from tests.benchmarks.flows import observe
from tests.benchmarks.scoreboard.files import climate_indices, pacific
from tests.benchmarks.scoreboard.tasks import HALVES, Task, Trial, dated
from tests.real_records import variable


def walk_forward(record, start, leads, scale=None, **options):
    """A hindcast from the sample at `start` on. Errors are over the past's spread by default."""
    values = record.values.astype(float)
    past = values[:, : start + 1]
    padded = np.pad(values, [(0, 0), (0, max(leads))], constant_values=np.nan)
    targets = np.add.outer(np.arange(start, values.shape[1]), leads).ravel()
    scale = np.full(len(past), scale) if scale else np.nanstd(past, axis=1)
    options["start"] = record.time.values[start]
    return Task([Trial(record, leads, past, padded[:, targets], scale, options)])


def _years(record, years, half):
    """The record up to the end of this half's years, and the position of their first sample."""
    first, last = years[HALVES.index(half)]
    record = record.sel(time=slice(str(last)))
    return record, int((record.time.dt.year < first).sum())


_KAPLAN_YEARS = (1940, 1979), (1980, 2014)
_INDEX_YEARS = (2002, 2012), (2013, 2024)


def nino_of(field):
    return field.where((abs(field.lat) <= 5) & (abs(field.lon + 145) <= 25)).mean(["lat", "lon"])


def nino_from_pacific(lead, half):
    field, start = _years(pacific(), _KAPLAN_YEARS, half)
    index = nino_of(field).expand_dims("series")
    return walk_forward(index, start, [lead], scale=1, predictors=field)


def nino_from_indices(lead, half):
    indices, start = _years(climate_indices(), _INDEX_YEARS, half)
    others = indices.drop_sel(series="Nino34").rename(series="index")
    return walk_forward(indices.sel(series=["Nino34"]), start, [lead], scale=1, predictors=others)


def indices_together(half):
    return walk_forward(*_years(climate_indices(), _INDEX_YEARS, half), [1, 3, 6], state="series")


def pressure_together(half):
    field = variable("ncep_slp_*.nc", "slp")[:, ::4, ::8]
    record = field.stack(series=["lat", "lon"], create_index=False).T
    return walk_forward(*_years(record, [(2004, 2004), (2005, 2005)], half), [1, 3], state="series")


def driven(half):
    """Each series follows its own predictor by a month, and a twentieth of that is missing."""
    rng = suite.generator("driven", half)
    driver, noise = rng.normal(size=(2, 8, 400))
    record = dated(3 * np.roll(driver, 1, axis=1) + noise, "MS")
    driver[rng.random(driver.shape) < 0.05] = np.nan
    return walk_forward(record, 200, [1], predictors=dated(driver, "MS"))


def useless_predictors(half):
    rng, red = suite.generator("useless", half), suite.autoregression(0.8)
    series = dated(np.array([red(rng, 400) for _ in range(8 + 15)]), "MS")
    return walk_forward(series[:8], 200, [1, 6], predictors=series[8:].rename(series="index"))


def noisy_lorenz(half):
    seed = HALVES.index(half)
    orbit = xr_embed.systems.lorenz(2000, dt=0.05).transpose("time", ...).values
    _, noisy = observe(orbit[1000 * seed :][:1000], 0.05, seed)
    record = dated(noisy.T, None).assign_coords(time=np.arange(1000))
    return walk_forward(record, 600, [1, 10, 30], state="series")


TASKS = {
    "Niño 3.4 from the Pacific, 6 months, K": partial(nino_from_pacific, 6),
    "Niño 3.4 from the Pacific, 12 months, K": partial(nino_from_pacific, 12),
    "Niño 3.4 from nine indices, 6 months, K": partial(nino_from_indices, 6),
    "Niño 3.4 from nine indices, 12 months, K": partial(nino_from_indices, 12),
    "ten indices as a state": indices_together,
    "pressure at 25 points as a state": pressure_together,
    "a predictor with gaps": driven,
    "15 useless predictors": useless_predictors,
    "Lorenz with noise as a state": noisy_lorenz,
}
