"""Delay vectors: the reconstructed state at each time."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output, dimension_coords
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step

Label = Literal["last", "first"]

_NAME = "delay_vectors"
_LAZY_MAX_D = 10


@documented()
def delay_vectors(
    da: xr.DataArray,
    tau: Span | xr.DataArray,
    d: int | xr.DataArray,
    *,
    label: Label = "last",
    max_d: int | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """The vectors (x[i], x[i + tau], ..., x[i + (d - 1) tau]), over time and `dim` = 1 to d.

    The `lag` coordinate makes ``v[t, j] == x[t - lag[j]]`` true. A missing sample is a NaN
    element and drops no row. With plain numbers for `tau` and `d` there are n - (d - 1) tau rows,
    which are a read-only view of the input if its axis has no absent stamps. With a DataArray
    for either, all times stay and NaN fills what is missing.

    Parameters
    ----------
    tau : int, duration or DataArray
        The delay.
    d : int or DataArray
        The dimension.
    label : {"last", "first"}
        Whether a row carries the stamp of its newest sample, and so holds nothing from its
        future, or that of its oldest.
    max_d : int, optional
        The length of `dim` when `tau` or `d` is a DataArray. By default the largest `d`, or 10
        if `d` is lazy. A series with a larger `d` is NaN.

    Returns
    -------
    DataArray
        `delay_vectors`, in the input's units.

    References
    ----------
    Takens (1981), Lecture Notes in Mathematics 898, 366.

    Examples
    --------
    >>> xr.DataArray([0, 1, 2, 3, 4, 5], dims="time").embed.delay_vectors(2, 3).values
    array([[0, 2, 4],
           [1, 3, 5]])
    """
    record = Record(da, dim, step)
    checks.choice("label", label, get_args(Label))
    delay, size = record.lag("tau", tau, 1), record.dimension("d", d)
    if delay is None or size is None:
        raise TypeError(f"tau={tau!r} and d={d!r} must both be given; estimate() suggests them")
    if max_d is not None:
        max_d = checks.whole("max_d", max_d, 1, checks.MAX_DIMENSION)
        if isinstance(size, int) and size > max_d:
            raise ValueError(f"d={size} is above max_d={max_d}; raise max_d or leave it out")
    record.check_names(["lag", "dim", _NAME], keep_time=True)
    if isinstance(delay, int) and isinstance(size, int):
        return _uniform(record, delay, size, label)
    return _per_series(record, delay, size, label, max_d or _largest(size))


def _uniform(record: Record, tau: int, d: int, label: Label) -> xr.DataArray:
    axis, window = record.axis, (d - 1) * tau
    if window >= max(axis.size, 1):
        raise ValueError(
            f"tau={tau} and d={d} span {window + 1} samples, but the record has {axis.size}; "
            "lower one of them"
        )
    lags = _lags(np.array(tau), np.array(d), label, d).astype(np.int64)
    coords = record.lag_coords(lags, "dim")
    record.check_names(coords, keep_time=True)
    ends = [lags[0], axis.size + lags[-1]]
    rows = slice(*map(int, np.searchsorted(axis.slots, ends)))
    if len(axis.slots) < axis.size or not record.data.size:  # nothing to take a view of
        return _mapped(record, tau, d, label, d).isel({record.dim: rows}).assign_coords(coords)

    series = record.data.variable.transpose(..., record.dim)
    if series.chunks is None:
        windows = sliding_window_view(series.data, window + 1, axis=-1)
    else:
        from dask.array.overlap import sliding_window_view as lazy_view

        # Dask's own rechunking would size the chunks for windows that are never made.
        windows = lazy_view(series.data, window + 1, axis=-1, automatic_rechunk=False)
    vectors = xr.Variable((*series.dims, "dim"), windows[..., ::tau])
    if vectors.chunks is not None:  # Zarr takes only even chunks
        vectors = vectors.chunk({name: max(sizes) for name, sizes in vectors.chunksizes.items()})
    parameters = {"tau": tau, "d": d, "label": label}
    coords |= dimension_coords(d)
    return record.label({_NAME: vectors}, _outputs(record), coords, parameters, rows=rows)[_NAME]


def _per_series(
    record: Record, tau: int | xr.DataArray, d: int | xr.DataArray, label: Label, max_d: int
) -> xr.DataArray:
    vectors = _mapped(record, tau, d, label, max_d)
    delays, sizes = xr.DataArray(tau).variable, xr.DataArray(d).variable
    if delays.chunks is not None or sizes.chunks is not None:
        return vectors  # a lazy coordinate would be computed whenever two arrays meet
    cells = {**delays.sizes, **sizes.sizes}
    lags = _lags(delays.set_dims(cells).values, sizes.set_dims(cells).values, label, max_d)
    attrs = {"long_name": "lag in samples"}
    return vectors.assign_coords(lag=xr.Variable((*cells, "dim"), lags, attrs))


def _mapped(
    record: Record, tau: int | xr.DataArray, d: int | xr.DataArray, label: Label, max_d: int
) -> xr.DataArray:
    return record.map(
        partial(_vectors, label=label, max_d=max_d),
        _outputs(record),
        coords=dimension_coords(max_d),
        per_series={"tau": tau, "d": d},
        parameters={"label": label},
    )[_NAME]


def _outputs(record: Record) -> dict[str, Output]:
    return {_NAME: Output("delay vectors", (record.dim, "dim"), record.units)}


def _largest(d: int | xr.DataArray) -> int:
    if isinstance(d, int):
        return d
    return _LAZY_MAX_D if d.chunks is not None else int(np.nanmax(d.values, initial=1))


def _lags(tau: Any, d: Any, label: Label, max_d: int) -> Floats:
    """How far back each coordinate lies, along a new last axis; NaN past `d`."""
    position, tau, d = np.arange(max_d), tau[..., None], d[..., None]
    lags = ((d - 1 if label == "last" else 0) - position) * tau
    return np.where((position < d) & (d <= max_d), lags, np.nan)


def _vectors(x: Floats, tau: Floats, d: Floats, label: Label, max_d: int) -> Floats:
    from xr_embed.kernels.reconstruction.vectors import shifted

    return shifted(x, _lags(tau, d, label, max_d))
