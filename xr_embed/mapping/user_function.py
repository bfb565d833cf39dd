"""A user's own function of one series: what it is given, what it may return, and its failures."""

import reprlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, update_wrapper
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from xr_embed.kernels import Bools, Floats
from xr_embed.mapping.blocks import BatchFunction
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import PerSeries, Record
from xr_embed.mapping.series_names import SeriesNames
from xr_embed.mapping.threads import in_this_thread
from xr_embed.mapping.time.axis import Span
from xr_embed.mapping.time.window_axis import WINDOW
from xr_embed.mapping.weighing import state_dims
from xr_embed.wording import counted, listed

SeriesFunction: TypeAlias = Callable[[Floats], object]

SURROGATE = "__surrogate__"  # the dimension of those that a trend runs its method on
_SERIES = "series"  # the per-series argument that holds their numbers


@dataclass(frozen=True, eq=False)
class UserFunction:
    func: SeriesFunction
    keyword: str  # by which it was given
    names: SeriesNames
    outputs: Sequence[str] | None = None  # None for a single number
    part: str = ""  # of a series, that it is given: "a window of "

    def on_rows(
        self, x: Floats, series: Floats, tau: Floats | None = None, d: Floats | None = None
    ) -> tuple[Floats, Bools]:
        """Its values by row and output, and the rows that had anything to call it on.

        `x` is a batch, which the function may change or keep. `series` are the rows' numbers.
        """
        values = np.full((len(x), len(self.outputs or [""])), np.nan)
        called = ~np.asarray(np.isnan(x).reshape(len(x), -1).all(axis=1))
        is_single = self.outputs is None
        for row in np.flatnonzero(called).tolist():
            argument = x[row] if x.ndim == 2 else _columns(x[row])
            if tau is not None and d is not None:
                argument = _complete_vectors(argument, tau[row], d[row])
            if not len(argument):
                called[row] = False
                continue
            try:
                found = self.func(argument)
            except Exception as error:
                raise self._failure(error, series[row]) from error
            is_plain = is_single and isinstance(found, float)
            values[row] = found if is_plain else self._numbers(found, series[row])
        return values, called

    def _numbers(self, found: object, series: float) -> Floats:
        wanted = self.outputs or [""]
        items: Any = found
        if isinstance(found, Mapping) and found.keys() >= set(wanted):
            items = [found[name] for name in wanted]
        elif isinstance(found, np.ma.MaskedArray):
            items = np.ma.filled(found.astype(float), np.nan)
        try:
            numbers = np.asarray(items)
        except ValueError:  # a number beside an array
            numbers = np.asarray(None)
        are_real = numbers.dtype.kind in "biuf"
        if are_real and numbers.size == len(wanted):
            return numbers.ravel()
        if self.outputs is not None:
            mend = f"return a real number for each of outputs=, which are {listed(self.outputs)}"
        elif are_real and numbers.size and self.keyword == "func":
            mend = f"return one number, or name all {numbers.size:,} in outputs="
        else:
            mend = "return one real number, or NaN for none"
        message = f"{self.keyword} returned {reprlib.repr(found)} for {self._given(series)}; {mend}"
        raise ValueError(message) if are_real else TypeError(message)

    def _failure(self, error: Exception, series: float) -> Exception:
        """Of the same class if that takes a message, so that the user's `except` still holds."""
        cause = f"{type(error).__name__}: {error}"
        message = f"{self.keyword} failed on {self._given(series)} with {cause}"
        try:
            return type(error)(message)
        except Exception:
            return RuntimeError(message)

    def _given(self, series: float) -> str:
        return self.part + self.names.name(int(series))


class Numbered(NamedTuple):
    """A function, and the numbers by which it knows the series of an array."""

    function: UserFunction
    series: xr.DataArray

    def map(
        self,
        record: Record,
        function: BatchFunction,
        outputs: Mapping[str, Output],
        embedding: Mapping[str, PerSeries],
        **settings: Any,
    ) -> xr.Dataset:
        """As `Record.map`, for a batch function that also takes `series`."""
        per_series = {**embedding, _SERIES: self.series}
        with in_this_thread(record.data.chunks is None):
            result = record.map(function, outputs, per_series=per_series, **settings)
        for attrs in (result.attrs, *(result.variables[name].attrs for name in result.data_vars)):
            del attrs[_SERIES]
        return result


def numbered(keyword: str, func: object, record: Record, state: Sequence[Hashable]) -> Numbered:
    """Check a function that was given for the series, or the states, of a record."""
    if isinstance(func, Numbered):  # from `with_numbered_series`
        of_copy = "a surrogate of " * (SURROGATE in record.data.dims)
        part = "a window of " * (WINDOW in record.data.dims) + of_copy
        return func._replace(function=replace(func.function, part=part))
    if not callable(func):
        raise TypeError(
            f"{keyword}={reprlib.repr(func)} cannot be called; give a function of an array, "
            "such as np.nanvar"
        )
    names = SeriesNames.of(record.data, [record.dim, *state])
    return Numbered(UserFunction(func, keyword, names), names.numbers)


def with_numbered_series(
    method: Callable[..., Any], keyword: str, keywords: Mapping[str, Any], record: Record
) -> tuple[Callable[..., Any], dict[str, Any]]:
    """Windows are cut from blocks without labels, so pass the series' numbers as an argument."""
    state = keywords.get("state")
    dims = () if state is None else state_dims(record.data, record.dim, state)
    function, series = numbered(keyword, keywords[keyword], record, dims)
    with_numbers = update_wrapper(partial(_with_numbers, method, function), method, ["__name__"])
    return with_numbers, {**keywords, keyword: series}


def _with_numbers(
    method: Callable[..., Any], function: UserFunction, da: xr.DataArray, **keywords: Any
) -> Any:
    keywords[function.keyword] = Numbered(function, keywords[function.keyword])
    return method(da, **keywords)


def name_of(func: object) -> str:
    """Its own, if it has one, as a lambda has not."""
    while isinstance(func, partial):
        func = func.func
    name = getattr(func, "__name__", None)
    return name if isinstance(name, str) and name.isidentifier() else "value"


def embedding(
    record: Record, tau: Span | xr.DataArray | None, d: int | xr.DataArray | None
) -> dict[str, PerSeries]:
    """Check the settings of the vectors that a function is given; none for the series itself."""
    delay, size = record.lag("tau", tau, 1), record.dimension("d", d)
    if (delay is None) != (size is None):
        raise TypeError("give both tau= and d= for delay vectors, or neither for the series itself")
    if isinstance(delay, int) and isinstance(size, int):
        span = (size - 1) * delay + 1
        if span > max(record.axis.size, 1):
            raise ValueError(
                f"tau={delay} and d={size} span {counted(span, 'sample')}, but the record has "
                f"{record.axis.size:,}; lower one of them"
            )
    return {} if delay is None else {"tau": delay, "d": size}


def _columns(state: Floats) -> Floats:
    return np.ascontiguousarray(state.reshape(-1, state.shape[-1]).T)


def _complete_vectors(x: Floats, tau: float, d: float) -> Floats:
    """Oldest delay first, each with all variables. One without any value spoils no vector."""
    if not (d - 1) * tau < len(x):  # or a setting is NaN
        return np.empty((0, 0))
    columns, delay, size = x.reshape(len(x), -1), int(tau), int(d)
    windows = sliding_window_view(columns, (size - 1) * delay + 1, axis=0)[..., ::delay]
    has_values = ~np.isnan(columns).all(axis=0)
    complete = windows[~np.isnan(windows[:, has_values]).any(axis=(1, 2))]
    return np.ascontiguousarray(complete.transpose(0, 2, 1)).reshape(-1, size * columns.shape[1])
