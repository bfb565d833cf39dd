"""Recognising a result, and drawing it as it deserves."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import xarray as xr

from xr_embed.analyses.analogues import analogues as find_analogues
from xr_embed.analyses.recurrence import recurrence as measure_recurrence
from xr_embed.fronts.plots import (
    analogues,
    attractor,
    canvas,
    coupling,
    curves,
    dynamics,
    fields,
    forecasts,
    local_dimension,
    modes,
    recurrence,
    skill,
    times,
    windows,
)
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.windowed import window_dim
from xr_embed.mapping import checks
from xr_embed.wording import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Kind:
    """A result that has any of `variables` over all of `dims`, and all of `beside`."""

    variables: tuple[str, ...]
    dims: tuple[str, ...]
    draw: Callable[..., Any]
    beside: tuple[str, ...] = ()

    def matches(self, result: xr.Dataset) -> bool:
        held = (result[name] for name in self.variables if name in result.data_vars)
        # Where no dimension tells, the name alone is too little: "tau" may be a wind stress.
        return set(self.beside) <= result.keys() and any(
            set(self.dims) <= set(each.dims) if self.dims else fields.is_result(each)
            for each in held
        )


KINDS = {
    "trend": Kind(("kendall_tau",), (), windows.trend),
    "acf": Kind(("acf",), ("lag",), curves.acf),
    "ami": Kind(("ami",), ("lag",), curves.ami),
    "fnn": Kind(("fnn",), ("dim",), curves.fnn),
    "cao": Kind(("e1", "e2"), ("dim",), curves.cao),
    "attractor": Kind(("delay_vectors",), ("dim",), attractor.attractor),
    "hindcast": Kind(("forecast",), ("init", "lead"), forecasts.hindcast),
    "forecast": Kind(("forecast",), ("lead",), forecasts.forecast),
    "skill": Kind(skill.SCORES, ("lead",), skill.skill),
    "lyapunov": Kind(("divergence",), ("lag",), dynamics.lyapunov),
    "correlation_dimension": Kind(
        ("correlation_sum",), ("radius",), dynamics.correlation_dimension
    ),
    "cross_map": Kind(("corr",), ("library_size",), coupling.cross_map),
    "transfer_entropy": Kind(("transfer_entropy",), (), coupling.pairs),
    "local_dimension": Kind(
        ("extremal_index",), (), local_dimension.local_dimension, ("dimension",)
    ),
    "analogues": Kind(("distance",), ("rank",), analogues.analogues),
    "modes": Kind(("pattern",), ("dim",), modes.modes, ("score", "variance", "period")),
    "recurrence": Kind(("determinism", "laminarity"), (), fields.headlines),
    "permutation_entropy": Kind(("permutation_entropy",), (), fields.headlines),
    "sample_entropy": Kind(("sample_entropy",), (), fields.headlines),
    "nonlinearity": Kind(("statistic",), (), fields.headlines),
    "estimate": Kind(("tau", "d", "status"), (), fields.headlines),
}
# The analyses whose best picture takes the result, the data and the arguments.
WITH_THE_DATA: dict[Callable[..., Any], Callable[..., Any]] = {
    find_analogues: analogues.beside_the_data,
    measure_recurrence: recurrence.with_the_data,
}
_MARKED = ("acf", "ami", "fnn", "cao")
_LARGE = ("attractor", "hindcast", "analogues", "modes")  # these load only the part that they draw
_SERIES = ("anomalies", "surrogates")


def plot(
    result: xr.DataArray | xr.Dataset,
    *,
    mark: float | xr.DataArray | None = None,
    dim: Hashable | None = None,
    ax: Place = None,
) -> Figure:
    """Draw any result of this package, fresh or reopened from a file, without analysing again.

    Curves get a line per series, or their median and spread if there are over 50 series. One
    value per series becomes a map, or a labelled chart for stations and assets.

    Parameters
    ----------
    result : DataArray or Dataset
        It is recognised by the names of its variables and dimensions. Beside maps and charts of
        one value per series, variables of your own over the same dimensions get panels too.
    mark : number or DataArray, optional
        The delay to mark on `acf` and `ami`, or the dimension on `fnn` and `cao`. By default
        `acf` marks its first lag below 1/e and `ami` its first minimum.
    dim : hashable, optional
        The time dimension of anomalies, surrogates and scores. Found by default.
    ax : Axes or sequence of Axes, optional
        Where to draw. A plot of several panels takes as many axes, or divides a single one.

    Returns
    -------
    Figure

    Examples
    --------
    >>> figure = xr_embed.plot(x.embed.fnn(), mark=3)
    >>> figure.axes[0].get_xlabel()
    'embedding dimension'
    """
    canvas.require_matplotlib()
    found = as_dataset(result)
    _check_numbers(found)
    kind = next((name for name, each in KINDS.items() if each.matches(found)), None)
    if mark is None and _is_one_value_each(found, kind, dim):
        return _side_by_side(found, ax)
    if any(fields.is_result(each) for each in found.values()):
        _warn_left_out([name for name in _added(found) if not fields.is_result(found[name])], 3)
    if mark is None and window_dim(found):
        return windows.through_time(found, ax)
    if kind in _MARKED:
        return canvas.figure_of(KINDS[kind].draw(found.compute(), ax, _checked_mark(mark)))
    if mark is not None:
        raise ValueError(f"mark={mark!r} is for curves of {', '.join(_MARKED)}; leave it out")
    if series := [found[name] for name in _SERIES if name in found.data_vars]:
        return canvas.figure_of(curves.record(series[0], ax, dim))
    if kind is None:  # such as the scores of modes, by themselves
        first = found[fields.leading_names(found)[0]]
        return canvas.figure_of(curves.record(first, ax, times.dated_dim(first, dim)))
    return canvas.figure_of(KINDS[kind].draw(found if kind in _LARGE else found.compute(), ax))


def as_dataset(result: xr.DataArray | xr.Dataset) -> xr.Dataset:
    if isinstance(result, xr.DataArray):
        return result.to_dataset(name="value" if result.name in (None, *result.coords) else None)
    if not isinstance(result, xr.Dataset):
        raise TypeError(f"result is a {type(result).__name__}; give a DataArray or a Dataset")
    return result


def _is_one_value_each(result: xr.Dataset, kind: str | None, dim: Hashable | None) -> bool:
    if window_dim(result) or result.keys() & set(_SERIES):
        return False
    if kind is None:
        return not times.dated_dim(result[fields.leading_names(result)[0]], dim)
    return KINDS[kind].draw is fields.headlines


def _side_by_side(result: xr.Dataset, ax: Place) -> Figure:
    dims, added = set(result[fields.leading_names(result)[0]].dims), _added(result)
    alike = [n for n in added if set(result[n].dims) == dims and result[n].dtype.kind in "biuf"]
    _warn_left_out([name for name in added if name not in alike], 4)
    return fields.headlines(result, ax, alike)


def _added(result: xr.Dataset) -> list[Hashable]:
    """The variables that the caller chose: all of a Dataset that was put together by hand.

    In one of ours, those without our attributes, except a file's own, such as a grid mapping.
    """
    if "time_step" not in result.attrs:
        return list(result.data_vars)
    ours = [set(each.dims) for each in result.data_vars.values() if fields.is_result(each)]
    return [n for n, da in result.items() if not fields.is_result(da) and set(da.dims) in ours]


def _warn_left_out(names: list[Hashable], stacklevel: int) -> None:
    if names:
        message = f"this plot has no place for {listed(names)}; use xarray's own .plot() for that"
        warnings.warn(message, stacklevel=stacklevel)


def _check_numbers(result: xr.Dataset) -> None:
    """Refuse the dates of analogues without their distances, and codes that were spelt out."""
    for name, each in result.data_vars.items():
        if each.dtype.kind in "biuf" or not fields.is_result(each):
            continue
        if name != "analogue":
            raise TypeError(f"{name!r} holds words; draw the result as it was before as_words")
        if "distance" not in result:
            raise TypeError(
                "'analogue' holds dates, which are drawn with their distances; give the whole "
                "result, as in xr_embed.plot(da.embed.analogues())"
            )


def _checked_mark(mark: float | xr.DataArray | None) -> xr.DataArray | None:
    if mark is None:
        return None
    if isinstance(mark, xr.DataArray):
        return mark.compute()
    return xr.DataArray(checks.whole("mark", mark, 0))
