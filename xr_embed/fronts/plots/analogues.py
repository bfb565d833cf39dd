"""A state beside those that resemble it: as maps, as stretches of the record, or as dates."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import spelt_out
from xr_embed.fronts.plots import canvas, fields, geometry, labels, lines, maps, times
from xr_embed.fronts.plots.canvas import Place
from xr_embed.mapping.pairing import paired
from xr_embed.mapping.record import Record

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SHOWN = 5  # with the state itself, two rows of three maps
_BRIGHTEST = 0.98  # the quantile that ends a scale, so that one crash does not darken the rest
_LEAST_CONTEXT = 12  # samples on either side of a state


def analogues(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """What the result alone can show: when the analogues were, and how near."""
    time, distance = times.kept_dim(result, "distance", "rank"), result["distance"]
    dims = lines.series_dims(distance, time, "rank")
    if not _is_one(distance, dims):
        nearest = result.isel({"rank": 0} | ({} if time is None else {time: -1}))
        names = [name for name in ("distance", "age") if name in nearest]
        return fields.fields(nearest.set_coords(nearest.keys() & {"status"})[names].compute(), ax)
    if "analogue" not in result:
        return fields.fields(result[["distance"]].compute(), ax)
    result, axes = result.squeeze(dims).compute(), canvas.panel(ax)
    if not result["distance"].count():
        status = f"; status: {spelt_out(result['status'])}" if "status" in result else ""
        canvas.note(axes, f"no analogues{status}")
    elif time is None or result.sizes[time] == 1:
        _ranked(axes, result if time is None else result.squeeze(time))
    else:
        _nearest_of_each(axes, result.isel(rank=0), time)
    return axes


def beside_the_data(
    result: xr.Dataset, da: xr.DataArray, settings: Mapping[str, Any], ax: Place
) -> Axes | Figure:
    """The last state of the result, and its best analogues, cut from the analysed data."""
    time, distance = times.kept_dim(result, "distance", "rank"), result["distance"]
    dims = lines.series_dims(distance, time, "rank")
    record = _in_order(da, time, settings)
    library = _library(record, settings)
    state = lines.series_dims(record, time, *dims)
    is_field = bool(state) and fields.is_map(record.isel(dict.fromkeys([time, *dims], 0)))
    if not _is_one(distance, dims) or (state and not is_field) or library.ndim != record.ndim:
        return analogues(result, ax)
    along = [name for name, each in result.coords.items() if time in each.dims and name != time]
    last = last_with_analogues(result).squeeze(dims).drop_vars(along).isel({time: -1}).compute()
    best = last.isel(rank=np.flatnonzero(last["distance"].notnull())[:_MOST_SHOWN])
    record, library = (
        each.squeeze([d for d in dims if d in each.dims]) for each in (record, library)
    )
    if is_field:
        return _as_maps(best, record, library, ax)
    record, library = (
        times.on_even_steps(each, each.dims[-1], settings.get("step")).compute()
        for each in (record, library)
    )
    return _as_stretches(best, record, library, ax)


def last_with_analogues(result: xr.Dataset) -> xr.Dataset:
    """The result at its last time that has any, or else its last; time stays a dimension."""
    time = times.kept_dim(result, "distance", "rank")
    best = result["distance"].isel(rank=0)
    found = np.flatnonzero(best.notnull().any(lines.series_dims(best, time)))
    return result.isel({time: found[-1:] if len(found) else [-1]})


def _library(record: xr.DataArray, settings: Mapping[str, Any]) -> xr.DataArray:
    """The record that the analogues come from, with its series in the order of `record`."""
    library = settings.get("library")
    if not isinstance(library, xr.DataArray) or not library.ndim:
        return record
    library = _in_order(library, record.dims[-1], settings)
    return paired(record, library, "library", skip=[library.dims[-1]])


def _in_order(da: xr.DataArray, time: Hashable, settings: Mapping[str, Any]) -> xr.DataArray:
    """Decoded, oldest first and with time last, under the stamps that a result gives it."""
    record = Record(da, time if time in da.dims else None, settings.get("step"))
    stamps = record.axis.coordinate((record.dim,), record.axis.slots, "time")
    return record.data.assign_coords({record.dim: stamps}).transpose(..., record.dim)


def _is_one(distance: xr.DataArray, dims: list[Hashable]) -> bool:
    return all(distance.sizes[dim] == 1 for dim in dims)


def _ranked(ax: Axes, result: xr.Dataset) -> None:
    found = result.isel(rank=result["distance"].notnull().values)
    x, x_label = times.positions(ax, found["analogue"].rename("time"))
    ax.plot(x, found["distance"], "o")
    for at, distance, rank in zip(x, found["distance"].values, found["rank"].values, strict=True):
        ax.annotate(str(rank), (at, distance), (4, 4), textcoords="offset points", size="small")
    ax.grid(alpha=0.25)
    y_label, title = labels.quantity(found["distance"]), labels.selection(found["distance"])
    canvas.caption(ax, f"{x_label} of the analogue, with its rank", y_label, title)


def _nearest_of_each(ax: Axes, result: xr.Dataset, time: Hashable) -> None:
    found = result.isel({time: result["distance"].notnull().values})
    x, x_label = times.positions(ax, found[time])
    y, y_label = times.positions(ax, found["analogue"].rename("time"), upright=True)
    size = float(np.clip(20_000 / len(x), 1, 20))
    points = ax.scatter(x, y, size, found["distance"].values, linewidths=0, rasterized=True)
    points.set_clim(vmax=float(found["distance"].quantile(_BRIGHTEST)))
    canvas.colour_bar(ax, points, labels.quantity(found["distance"]), extend="max")
    title = labels.selection(found["distance"].drop_vars("rank"))
    canvas.caption(ax, x_label, f"{y_label} of the nearest analogue", title)


def _titles(best: xr.Dataset, now: xr.DataArray) -> list[str]:
    ranked = zip(best["rank"].values, best["analogue"].values, best["distance"].values, strict=True)
    found = [
        f"{rank}: {labels.text(stamp)}, distance {labels.rounded(far)}"
        for rank, stamp, far in ranked
    ]
    return [labels.text(now.values[()]), *found]


def _as_maps(best: xr.Dataset, record: xr.DataArray, library: xr.DataArray, ax: Place) -> Figure:
    """The mean field is left out, because it looks alike in all and adds nothing to a distance."""
    time, past = record.dims[-1], library.dims[-1]
    states = [record.sel({time: best[time].values}, drop=True)]
    states += [library.sel({past: stamp}, drop=True) for stamp in best["analogue"].values]
    stacked = xr.concat(states, "rank", coords="minimal", compat="override", join="override")
    departures = (stacked - record.mean([time])).compute()
    places = geometry.geometry_of(departures.isel(rank=0))
    layer, left_out = maps.first_layer(
        departures, lines.series_dims(departures, "rank", *places.dims)
    )
    axes = maps.map_panels(
        ax, len(states), 3 if len(states) % 3 == 0 else 2, places, has_keys=False
    )
    words = labels.with_units("departure from the mean", record)
    maps.on_one_scale(
        axes, places, list(layer.transpose("rank", ...)), _titles(best, best[time]), words
    )
    subject = labels.selection(best["distance"].drop_vars([time]))
    return fields.titled(
        axes[0], ax, labels.joined([subject, "a state and its analogues", left_out])
    )


def _as_stretches(best: xr.Dataset, record: xr.DataArray, library: xr.DataArray, ax: Place) -> Axes:
    """What led up to each, and what followed."""
    axes, time = canvas.panel(ax), record.dims[-1]
    span = int(((best["d"] - 1) * best["tau"]).fillna(0))
    reach = max(span, _LEAST_CONTEXT)
    offsets = np.arange(-reach, reach + 1)
    stamps = [best[time].values[()], *best["analogue"].values]
    handles: list[Artist] = []
    for rank, (stamp, words) in enumerate(zip(stamps, _titles(best, best[time]), strict=True)):
        source = library if rank else record
        at = np.flatnonzero(source[source.dims[-1]].values == stamp)[0]
        values = np.pad(source.values, reach, constant_values=np.nan)[at + reach + offsets]
        style = {"linewidth": 1.1} if rank else {"color": "k", "linewidth": 2.4, "zorder": 3}
        handles += axes.plot(offsets, values, label=words, **style)
    handles.append(axes.axvspan(-span, 0, color="0.9", zorder=0, label="compared"))
    canvas.legend(axes, handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    x_label = labels.samples("time after the state", best["distance"])
    title = labels.selection(best["distance"].drop_vars([time]))
    canvas.caption(axes, x_label, labels.quantity(record), title)
    return axes
