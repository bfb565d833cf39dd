"""A measure of the user's own, for every series."""

from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any, overload

import xarray as xr

from xr_embed.analyses.declaration import DIAGNOSTICS, OWN_FUNCTION, declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.user_function import (
    SeriesFunction,
    UserFunction,
    embedding,
    name_of,
    numbered,
)
from xr_embed.mapping.weighing import StateDims, state_dims
from xr_embed.mapping.wild import plain_result
from xr_embed.wording import listed

_RESERVED = ("status", *DIAGNOSTICS)


@overload
def apply(
    da: xr.DataArray,
    func: SeriesFunction,
    *,
    outputs: None = None,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    state: StateDims | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray: ...


@overload
def apply(
    da: xr.DataArray,
    func: SeriesFunction,
    *,
    outputs: Sequence[str],
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    state: StateDims | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset: ...


@declared(function="func")
@documented()
def apply(
    da: xr.DataArray,
    func: SeriesFunction,
    *,
    outputs: Sequence[str] | None = None,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    state: StateDims | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray | xr.Dataset:
    """Call a function of your own once for each series that has data.

    It gets a float64 array on the even grid, oldest first, with NaN in the gaps, which it may
    change or keep. If it raises, the error names the series.

    Parameters
    ----------
    func : callable
        Takes the array and returns a number, or one for each of `outputs`. It may be a lambda.
    outputs : sequence of str, optional
        The names of the numbers, if there are several.
    tau : int, duration or DataArray, optional
        With `d`, `func` gets the delay vectors that have no gap, one to a row, as in
        `delay_vectors`. It is not called for a series that has none.
    d : int or DataArray, optional
        The number of delays.
    state : hashable or sequence of them, optional
        The dimensions whose positions go together. `func` then gets a column for each variable,
        in its own units, or with `tau` and `d` for each variable of each delay.

    Returns
    -------
    DataArray or Dataset
        Without time, and NaN where `func` was not called. A DataArray has the name of `func`, or
        "value" for a lambda. With `outputs`, a Dataset has a variable for each.

    Examples
    --------
    >>> x.embed.apply(np.nanstd).round(1).item()
    7.9
    >>> x.embed.apply(lambda v: v.shape, outputs=["rows", "columns"], tau=10, d=3).rows.item()
    3180.0
    """
    record, parameters = Record(da, dim, step, may_wrap=True), {}
    if state is not None:
        record.inner = record.together = state_dims(record.data, record.dim, state)
        parameters["state"] = " ".join(map(str, record.inner))
    given = numbered("func", func, record, record.inner)
    function = replace(given.function, outputs=None if outputs is None else _checked(outputs))
    called = name_of(function.func)
    names = function.outputs or ["value" if called in _RESERVED else called]
    result = given.map(
        record,
        partial(_apply, function),
        {name: Output(name, units=None) for name in names},
        embedding(record, tau, d),
        parameters={OWN_FUNCTION: called, **parameters},
    )
    return plain_result(result, names[0]) if outputs is None else result


def _checked(outputs: Sequence[str]) -> list[str]:
    is_list = isinstance(outputs, Iterable) and not isinstance(outputs, str | Set)
    names = list(outputs) if is_list else [outputs]
    if not names or not all(name and isinstance(name, str) for name in names):
        raise TypeError(
            f"outputs={outputs!r} must list names in order, as in outputs=['low', 'high']"
        )
    if len(set(names)) < len(names):
        raise ValueError(f"outputs={outputs!r} repeats a name; list each once")
    if taken := [name for name in names if name in _RESERVED]:
        raise ValueError(f"results keep the name {listed(taken)} for themselves; choose another")
    return list(map(str, names))


def _apply(function: UserFunction, x: Floats, **per_series: Any) -> list[Floats]:
    values, _ = function.on_rows(x, **per_series)
    return list(values.T)
