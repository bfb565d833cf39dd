"""Delay vectors: the reconstructed state at each time."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats, Ints
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.lag_lists import Lags, as_arguments, from_arguments, read_lags
from xr_embed.mapping.metadata import Output, dimension_coords
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.whole_record import largest
from xr_embed.mapping.wild import COUNT, WILD, plain_result
from xr_embed.wording import advice

Label = Literal["last", "first"]

_NAME = "delay_vectors"
_LAZY_MAX_D = 10
_LAG_ATTRS = {"long_name": "lag in samples"}


@declared("delay_vectors", over=("dim",), keeps_time=True)
@documented()
def delay_vectors(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    *,
    lags: Lags | None = None,
    label: Label = "last",
    max_d: int | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """The vectors (x[i], x[i + tau], ..., x[i + (d - 1) tau]), over time and `dim` = 1 to d.

    The `lag` coordinate makes ``v[t, j] == x[t - lag[j]]`` true. A missing sample is a NaN
    element and drops no row. With plain numbers for `tau` and `d` there are n - (d - 1) tau rows,
    which are a read-only view of the input unless gaps must be made in it. With settings
    by series, all times stay and NaN fills what is missing.

    Parameters
    ----------
    tau : int, duration or DataArray
        The delay.
    d : int or DataArray
        The dimension.
    lags : sequence of int or duration, or DataArray, optional
        How far back each coordinate lies, in any order and at any spacing, in place of `tau` and
        `d`. A negative lag looks ahead. A DataArray may list each series' own along `dim`, as
        `select_lags` does.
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
    >>> ramp = xr.DataArray([0, 1, 2, 3, 4, 5], dims="time")
    >>> ramp.embed.delay_vectors(2, 3).values
    array([[0, 2, 4],
           [1, 3, 5]])
    >>> ramp.embed.delay_vectors(lags=[0, 1, 4]).values
    array([[4, 3, 0],
           [5, 4, 1]])
    """
    record = Record(da, dim, step, may_wrap=True)
    checks.choice("label", label, get_args(Label))
    record.check_names(["lag", "dim", _NAME], keep_time=True)
    if lags is not None:
        if tau is not None or d is not None or max_d is not None or label != "last":
            raise ValueError("lags= says all about the vectors; leave out tau, d, max_d and label")
        listed = read_lags(record, lags, -checks.MAX_SAMPLES)
        if isinstance(listed, list):
            return _own_lags(record, listed)
        if len(set(listed)) < len(listed):
            raise ValueError(f"lags={listed.tolist()} repeats a lag; list each once")
        return _uniform(record, listed, {"lags": " ".join(map(str, listed))})
    delay, size = record.lag("tau", tau, 1), record.dimension("d", d)
    if delay is None or size is None:
        raise TypeError("give both tau= and d=, which estimate suggests, or else lags=")
    if max_d is not None:
        max_d = checks.whole("max_d", max_d, 1, checks.MAX_DIMENSION)
        if isinstance(size, int) and size > max_d:
            raise ValueError(f"d={size} is above max_d={max_d}; raise max_d or leave it out")
    if isinstance(delay, int) and isinstance(size, int):
        even = _lags(np.array(delay), np.array(size), label, size).astype(np.int64)
        return _uniform(record, even, {"tau": delay, "d": size, "label": label})
    return _per_series(record, delay, size, label, max_d or largest(size, _LAZY_MAX_D))


def _own_lags(record: Record, columns: list[xr.DataArray]) -> xr.DataArray:
    vectors = plain_result(
        record.map(
            _by_own_lags,
            _outputs(record),
            coords=dimension_coords(len(columns)),
            per_series=as_arguments(columns),
            parameters={"lags": columns[0]},
        ),
        _NAME,
    )
    if columns[0].chunks is not None:  # as in `_per_series`
        return vectors
    lags = np.stack([each.values for each in columns], axis=-1)
    return vectors.assign_coords(lag=xr.Variable((*columns[0].dims, "dim"), lags, _LAG_ATTRS))


def _by_own_lags(x: Floats, **columns: Floats) -> Floats:
    lags = from_arguments(columns)
    assert lags is not None
    return _shifted(x, lags)


def _uniform(record: Record, lags: Ints, parameters: dict[str, object]) -> xr.DataArray:
    """The same lags for all series, at the times for which all of them lie within the record."""
    axis, back, ahead = record.axis, max(int(lags.max()), 0), max(-int(lags.min()), 0)
    window = back + ahead + 1
    if window > max(axis.size, 1):
        given = " and ".join(f"{n}={parameters[n]}" for n in ("tau", "d") if n in parameters)
        raise ValueError(
            f"{given or 'the lags'} span {window} samples, but the record has {axis.size}; "
            "lower one of them"
        )
    coords = record.lag_coords(lags, "dim") | dimension_coords(len(lags))
    record.check_names(coords, keep_time=True)
    rows = slice(*map(int, np.searchsorted(axis.slots, [back, axis.size - ahead])))
    if len(axis.slots) < axis.size or not record.data.size:  # nothing to take a view of
        shift = partial(_shifted, lags=lags)
        vectors = record.map(shift, _outputs(record), coords=coords, parameters=parameters)
        return plain_result(vectors, _NAME).isel({record.dim: rows})
    series, count = _screened(record)
    view = {_NAME: _windows(series.transpose(..., record.dim), window, back - lags), WILD: count}
    outputs = _outputs(record) | COUNT
    return plain_result(record.label(view, outputs, coords, parameters, rows=rows), _NAME)


def _screened(record: Record) -> tuple[xr.Variable, xr.Variable]:
    """The values, which are copied only if any may be wild, and the count of those."""
    count, is_lazy = xr.Variable((), 0), record.data.chunks is not None
    if record.screens and not is_lazy:  # a lazy count would be left out
        count = record.count_wild_values().variable
    if not record.screens or not (is_lazy or count.values.any()):
        return record.data.variable, count
    series, dtype = record.without_wild_values().variable, record.data.dtype
    if not is_lazy:
        return series, count
    if dtype.kind != "f":  # the type of a lazy result is fixed before its values are seen
        series = series.copy(data=series.data.map_blocks(_whole, dtype, meta=np.empty(0, dtype)))
    return series.chunk(record.data.chunksizes), count


def _whole(x: Floats, dtype: DTypeLike) -> Array:
    if np.isnan(x).any():
        mend = advice(python="use .astype(float)", shell="declare it as the _FillValue")
        raise ValueError(
            f"the data holds a wild value, such as -999, and whole numbers have no gaps; {mend}"
        )
    return x.astype(dtype)


def _windows(series: xr.Variable, window: int, picks: Ints) -> xr.Variable:
    """Those samples of every window; a view, if they are evenly spaced."""
    if series.chunks is None:
        windows = sliding_window_view(series.data, window, axis=-1)
    else:
        from dask.array.overlap import sliding_window_view as lazy_view

        # Dask's own rechunking would size the chunks for windows that are never made.
        windows = lazy_view(series.data, window, axis=-1, automatic_rechunk=False)
    stride = int(picks[1] - picks[0]) if len(picks) > 1 else window
    is_even = stride > 0 and np.array_equal(picks, np.arange(0, window, stride))
    picked = windows[..., ::stride] if is_even else windows[..., picks]
    vectors = xr.Variable((*series.dims, "dim"), picked)
    if vectors.chunks is not None:  # Zarr takes only even chunks
        vectors = vectors.chunk({name: max(sizes) for name, sizes in vectors.chunksizes.items()})
    return vectors


def _per_series(
    record: Record, tau: int | xr.DataArray, d: int | xr.DataArray, label: Label, max_d: int
) -> xr.DataArray:
    vectors = plain_result(
        record.map(
            partial(_by_series, label=label, max_d=max_d),
            _outputs(record),
            coords=dimension_coords(max_d),
            per_series={"tau": tau, "d": d},
            parameters={"label": label},
        ),
        _NAME,
    )
    delays, sizes = xr.DataArray(tau).variable, xr.DataArray(d).variable
    if delays.chunks is not None or sizes.chunks is not None:
        return vectors  # a lazy coordinate would be computed whenever two arrays meet
    cells = {**delays.sizes, **sizes.sizes}
    lags = _lags(delays.set_dims(cells).values, sizes.set_dims(cells).values, label, max_d)
    return vectors.assign_coords(lag=xr.Variable((*cells, "dim"), lags, _LAG_ATTRS))


def _outputs(record: Record) -> dict[str, Output]:
    return {_NAME: Output("delay vectors", (record.dim, "dim"), record.units)}


def _lags(tau: Any, d: Any, label: Label, max_d: int) -> Floats:
    """How far back each coordinate lies, along a new last axis; NaN past `d`."""
    position, tau, d = np.arange(max_d), tau[..., None], d[..., None]
    lags = ((d - 1 if label == "last" else 0) - position) * tau
    return np.where((position < d) & (d <= max_d), lags, np.nan)


def _by_series(x: Floats, tau: Floats, d: Floats, label: Label, max_d: int) -> Floats:
    return _shifted(x, _lags(tau, d, label, max_d))


def _shifted(x: Floats, lags: Floats | Ints) -> Floats:
    from xr_embed.kernels.reconstruction.vectors import shifted

    return shifted(x, np.full((len(x), lags.shape[-1]), lags, np.float64))
