"""The coordinates of a file, with its dates decoded and inside the periods that they stand for."""

import warnings
from datetime import timedelta

import numpy as np
import pandas as pd
import xarray as xr

from xr_embed.fronts.archives.variables import LINKS
from xr_embed.mapping.decoding import Decoder
from xr_embed.mapping.time.bounds import PERIOD, described_period
from xr_embed.mapping.time.units import time_unit

_SHORTEST_PERIOD = timedelta(hours=23)  # a day. Hourly sums pair with other data by their stamps.
_LONGEST_MONTH = 32  # days


def decoded(variable: xr.Variable) -> xr.Variable:
    """Dates in units such as "months since 1960-01-01" stay numbers."""
    values = variable.to_numpy()
    dated = values.dtype.kind in "iuf" and "since" in str(variable.attrs.get("units"))
    if dated or values.dtype.kind == "f":  # by no valid range: that of longitudes is often wrong
        values = Decoder.of(values.dtype, {}, variable.encoding).decode(values)
    attrs, encoding = (
        {key: value for key, value in said.items() if key not in LINKS}
        for said in (variable.attrs, variable.encoding)
    )
    variable = xr.Variable(variable.dims, values, attrs, encoding)
    durations = str(attrs.get("dtype")).startswith("timedelta")
    if not dated and not durations:
        return variable
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", xr.SerializationWarning)  # that cftime is used
            coder = xr.coders.CFTimedeltaCoder() if durations else xr.coders.CFDatetimeCoder()
            dates: xr.Variable = coder.decode(variable).compute()
    except (ValueError, OverflowError, TypeError):
        return variable
    if dates.dtype == object:  # cftime takes NaN for the origin
        dates.values[np.isnan(values)] = None
    return dates


def _long_period(edges: xr.Variable) -> dict[str, str]:
    """Means over several months pair by their periods, which the stamps alone do not tell."""
    days = np.diff(edges.values) * time_unit(str(edges.attrs.get("units"))).days
    if not (days > _LONGEST_MONTH).any():
        return {}
    dates = decoded(edges).to_numpy().ravel()
    if dates.dtype.kind not in "MO" or pd.isna(dates).any():
        return {}
    return {PERIOD: described_period(*pd.Index(dates))}


def inside_bounds(time: xr.Variable, bounds: xr.Variable) -> xr.Variable:
    """Decode stamps, and move those at the end of their periods to the middle, or a day's start."""
    stamps = decoded(time)
    reckoning = {key: time.attrs[key] for key in ("units", "calendar") if key in time.attrs}
    fitting = bounds.shape == (*time.shape, 2) and bounds.dtype.kind in "iuf"
    if not fitting or time.dtype.kind not in "iuf":
        return stamps
    ends = np.sort(bounds).reshape(-1, 2)
    edges = xr.Variable(("row", "end"), ends, reckoning | bounds.attrs, bounds.encoding)
    stamps.attrs |= _long_period(edges[-1:])
    if edges.attrs["units"] == reckoning["units"] and not np.any(time.values >= ends[:, 1]):
        return stamps  # as is usual, and without the cost of decoding the bounds
    at, (start, end) = stamps.to_numpy().ravel(), decoded(edges).to_numpy().T
    numbers = at.dtype.kind in "iuf"
    if at.dtype.kind not in ("iuf" if start.dtype.kind in "iuf" else start.dtype.kind):
        return stamps  # only one of the two could be decoded
    rows = np.flatnonzero(pd.notna(at) & pd.notna(start) & pd.notna(end))
    start, end = start[rows], end[rows]
    overlaps = (end[:-1] > start[1:]) & (end[1:] > start[:-1])
    if not rows.size or overlaps.sum() > overlaps.size / 2:
        return stamps  # running means, and sums since the start of a forecast, have no own period
    usual = np.sort(end - start)[rows.size // 2]
    if not numbers and pd.Timedelta(usual) < _SHORTEST_PERIOD:
        return stamps
    start = np.where(start == end, end - usual, start)  # a model's first record may have no length
    late = (at[rows] >= end) & (at[rows] < end + (end - start))
    moved = at.astype(float if numbers else at.dtype)
    # Days pair by stamp, and most daily records are stamped at their start.
    daily = not numbers and pd.Timedelta(usual) < 2 * _SHORTEST_PERIOD
    moved[rows[late]] = (start if daily else start + (end - start) / 2)[late]
    # The file's own type and units may not hold the middle of a month.
    return xr.Variable(time.dims, moved.reshape(time.shape), stamps.attrs) if late.any() else stamps
