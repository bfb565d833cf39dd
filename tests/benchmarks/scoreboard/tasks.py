"""What a task is: some calls to make, and the outcomes to score them on."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import xarray as xr

HALVES = "tuning", "held-out"
LEVEL = 0.9
CACHE = Path(
    os.environ.get("XR_EMBED_SCOREBOARD_CACHE", Path(__file__).parents[3] / "build" / "scoreboard")
)


@dataclass(frozen=True)
class Trial:
    """One call on a batch of series. It is a hindcast if `options` has a start."""

    record: xr.DataArray  # over (series, time), as xr_embed gets it
    leads: int | list[int]
    past: np.ndarray  # up to the first origin, evenly spaced and with NaN in gaps, for the peers
    outcomes: np.ndarray  # by series and lead; in a hindcast by series and (origin, lead)
    scale: np.ndarray  # of each series' errors
    options: dict = field(default_factory=dict)
    orbit: np.ndarray | None = None  # the outcomes without noise, where valid time is scored


@dataclass(frozen=True)
class Task:
    trials: list[Trial]
    period: int = 1  # in samples, for the peers that must be told

    @property
    def suits_peers(self):
        return not any(trial.options for trial in self.trials)

    def fingerprint(self):
        digest = hashlib.sha256(str(self.period).encode())
        for trial in self.trials:
            for values in (trial.past, trial.outcomes, trial.scale):
                # Single precision hides the last bits, in which processors differ.
                rounded = np.where(np.isnan(values), np.inf, values).astype("<f4")
                digest.update(repr(rounded.shape).encode() + rounded.tobytes())
        return digest.hexdigest()[:12]


def half_of(items, half):
    return items[HALVES.index(half) :: 2]


def usual_change(past, period=1):
    """The root mean square of each series' changes over one period; NaN if it has none."""
    changes = np.ma.masked_invalid(past[:, period:] - past[:, :-period])
    return np.sqrt((changes**2).mean(axis=1).filled(np.nan))


def hold_back(record, leads, period=1):
    """The trial that forecasts the last samples of a record over (series, time) from the rest."""
    values = record.values.astype(float)
    past, outcomes = values[:, :-leads], values[:, -leads:]
    return Trial(record[:, :-leads], leads, past, outcomes, usual_change(past, period))


def dated(values, freq):
    """A record of series that came without dates. With no `freq` it gets none."""
    stamps = {"time": xr.date_range("1900", periods=values.shape[1], freq=freq)} if freq else {}
    return xr.DataArray(values, stamps, ("series", "time"))
