"""Recognising a result, and drawing it as it deserves."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from typing import TYPE_CHECKING

import xarray as xr

from xr_embed.analyses.declaration import Declaration, is_result, recognised
from xr_embed.fronts import links
from xr_embed.fronts.blends import has_weights
from xr_embed.fronts.plots import canvas, curves, fields, forecasts, matrices, times, windows
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.pictures import PICTURES, picture_of
from xr_embed.fronts.plots.reliability import reliability as draw_reliability
from xr_embed.fronts.windowed import window_dim
from xr_embed.mapping import checks
from xr_embed.wording import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    result: xr.DataArray | xr.Dataset,
    *,
    mark: float | xr.DataArray | None = None,
    reliability: bool = False,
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
    reliability : bool
        Whether to draw a hindcast's reliability diagram and rank histogram, and not its course.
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
    if checks.flag("reliability", reliability):
        return draw_reliability(found, ax)
    kind = recognised(found)
    is_whole = kind and kind.over
    if not is_whole and mark is None and forecasts.is_a_part(found) and not window_dim(found):
        return canvas.figure_of(forecasts.part(found, ax))
    if kind is None and has_weights(found):
        return canvas.figure_of(forecasts.weights(found["weight"], ax))
    picture = picture_of(kind.analysis if kind else None)
    if mark is None and _is_one_value_each(found, kind, dim):
        if _is_of_all_pairs(found):
            return canvas.figure_of(matrices.matrices(links.links_of(found), ax))
        return _side_by_side(found, ax)
    if any(is_result(each) for each in found.values()):
        _warn_left_out([name for name in _added(found) if not is_result(found[name])], 3)
    if mark is None and window_dim(found):
        return windows.through_time(found, ax)
    if picture.draw and picture.takes_mark:
        return canvas.figure_of(picture.draw(found.compute(), ax, _checked_mark(mark)))
    if mark is not None:
        marked = (analysis.__name__ for analysis, each in PICTURES.items() if each.takes_mark)
        raise ValueError(f"mark={mark!r} is for curves of {', '.join(marked)}; leave it out")
    if picture.draw:
        return canvas.figure_of(picture.draw(found if picture.is_lazy else found.compute(), ax))
    if kind is None:  # such as the scores of modes, by themselves
        first = found[fields.leading_names(found)[0]]
        return canvas.figure_of(curves.record(first, ax, times.dated_dim(first, dim)))
    first = next(found[name] for name in kind.variables if name in found.data_vars)
    if kind.keeps_time:
        return canvas.figure_of(curves.record(first, ax, dim))
    return canvas.figure_of(curves.over_own_dim(first.compute(), kind.over[-1], ax))


def as_dataset(result: xr.DataArray | xr.Dataset) -> xr.Dataset:
    if isinstance(result, xr.DataArray):
        return result.to_dataset(name="value" if result.name in (None, *result.coords) else None)
    if not isinstance(result, xr.Dataset):
        raise TypeError(f"result is a {type(result).__name__}; give a DataArray or a Dataset")
    return result


def _is_one_value_each(result: xr.Dataset, kind: Declaration | None, dim: Hashable | None) -> bool:
    if window_dim(result):
        return False
    if kind is None:
        return not times.dated_dim(result[fields.leading_names(result)[0]], dim)
    return not (picture_of(kind.analysis).draw or kind.over or kind.keeps_time)


def _is_of_all_pairs(result: xr.Dataset) -> bool:
    """Such as the p-values of a network, which by themselves name no analysis."""
    return all(name in links.MEASURES and matrices.suit(each) for name, each in result.items())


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
    ours = [set(each.dims) for each in result.data_vars.values() if is_result(each)]
    return [n for n, da in result.items() if not is_result(da) and set(da.dims) in ours]


def _warn_left_out(names: list[Hashable], stacklevel: int) -> None:
    if names:
        message = f"this plot has no place for {listed(names)}; use xarray's own .plot() for that"
        warnings.warn(message, stacklevel=stacklevel)


def _check_numbers(result: xr.Dataset) -> None:
    """Refuse the dates of analogues without their distances, and codes that were spelt out."""
    for name, each in result.data_vars.items():
        if each.dtype.kind in "biuf" or not is_result(each):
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
