"""A state beside those that resemble it: as maps, as stretches of the record, or as dates."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from xr_embed.analyses.analogues import analogues as find_analogues
from xr_embed.fronts.flags import spelt_out
from xr_embed.fronts.plots import canvas, curves, fields, geometry, labels, lines, maps, times
from xr_embed.fronts.plots.canvas import Place
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.pairing import paired
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.choices import labelled_rows

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SHOWN = 5  # with the state itself, two rows of three maps
_BRIGHTEST = 0.98  # the quantile that ends a scale, so that one crash does not darken the rest
_LEAST_CONTEXT = 12  # samples on either side of a state
_SLOT = "__slot__"  # a coordinate that no user's array has


def analogues(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """What the result alone can show: when the analogues were, and how near."""
    time, distance = times.kept_dim(result, "distance", "rank"), result["distance"]
    dims = lines.series_dims(distance, time, "rank")
    if not _is_one(distance, dims):
        nearest = result.isel({"rank": 0} | ({} if time is None else {time: -1}))
        names = [name for name in ("distance", "age") if name in nearest.data_vars]
        return fields.fields(nearest.set_coords(nearest.keys() & {"status"})[names].compute(), ax)
    if "analogue" not in result:
        if time is None or result.sizes[time] == 1:
            return fields.fields(result[["distance"]].compute(), ax)
        return curves.record(distance.squeeze(dims).isel(rank=0), ax, time, "index")
    result, axes = result.squeeze(dims).compute(), canvas.panel(ax)
    if not result["distance"].count():
        status = f"; status: {spelt_out(result['status'])}" if "status" in result else ""
        canvas.note(axes, f"no analogues{status}")
    elif time is None or result.sizes[time] == 1:
        _ranked(axes, result if time is None else result.squeeze(time))
    else:
        _nearest_of_each(axes, result.isel(rank=0), time)
    return axes


def of_the_last_state(da: xr.DataArray, settings: Mapping[str, Any], ax: Place) -> Axes | Figure:
    """Only the last state is searched for, unless the record ends in a gap."""
    axis = Record(da, settings.get("dim"), settings.get("step")).axis
    at_last: dict[str, Any] = {**settings, "at": axis.stamps(axis.slots[-1:])}
    found = find_analogues(da, **at_last).compute()
    if not found["distance"].count():
        found = find_analogues(da, **settings).compute()
        row = [last_with_analogues(found, axis.dim)]
        found, at_last["at"] = found.isel({axis.dim: row}), axis.stamps(axis.slots[row])
    return beside_the_data(found, da, at_last, ax)


def beside_the_data(
    result: xr.Dataset, da: xr.DataArray, settings: Mapping[str, Any], ax: Place
) -> Axes | Figure:
    """The last state of the result, and its best analogues, cut from the analysed data."""
    time, distance = times.kept_dim(result, "distance", "rank"), result["distance"]
    dims = lines.series_dims(distance, time, "rank")
    source = Record(da, time, settings.get("step"))
    record = _stamped(source)
    library = _library(record, settings)
    state = lines.series_dims(record, time, *dims)
    is_field = bool(state) and fields.is_map(record.isel(dict.fromkeys([time, *dims], 0)))
    if not _is_one(distance, dims) or (state and not is_field) or library.ndim != record.ndim:
        return analogues(result, ax)
    row, at = last_with_analogues(result, time), settings.get("at")
    now = row if at is None else int(labelled_rows(source.axis, "at", at)[row])
    last = unlabelled(result, time).squeeze(dims).isel({time: row}).compute()
    best = last.isel(rank=np.flatnonzero(last["distance"].notnull())[:_MOST_SHOWN])
    record, library = (
        each.squeeze([d for d in dims if d in each.dims]) for each in (record, library)
    )
    if is_field:
        return _as_maps(best, now, record, library, ax)
    return _as_stretches(best, now, record.compute(), library.compute(), ax)


def last_with_analogues(result: xr.Dataset, time: Hashable) -> int:
    """The last row that has any, or else the last."""
    best = result["distance"].isel(rank=0)
    found = np.flatnonzero(best.notnull().any(lines.series_dims(best, time)))
    return int(found[-1]) if len(found) else -1


def _library(record: xr.DataArray, settings: Mapping[str, Any]) -> xr.DataArray:
    """The record that the analogues come from, with its series in the order of `record`."""
    library = settings.get("library")
    if not isinstance(library, xr.DataArray) or not library.ndim:
        return record
    time = record.dims[-1] if record.dims[-1] in library.dims else None
    library = _stamped(Record(library, time, settings.get("step")))
    return paired(record, library, "library", skip=[library.dims[-1]])


def _stamped(record: Record) -> xr.DataArray:
    """With time last, under the stamps that a result gives it, and with its slots."""
    time, slots = record.dim, record.axis.slots
    coords = {time: record.axis.coordinate((time,), slots, "time"), _SLOT: ([time], slots)}
    return unlabelled(record.without_wild_values(), time).assign_coords(coords).transpose(..., time)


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
    has_one = result["distance"].notnull().values
    found = result.isel({time: has_one})
    x, x_label = times.positions(ax, times.stamps_of(result["distance"], time)[has_one])
    y, y_label = times.positions(ax, found["analogue"].rename("time"), upright=True)
    size = float(np.clip(20_000 / len(x), 1, 20))
    points = ax.scatter(x, y, size, found["distance"].values, linewidths=0, rasterized=True)
    points.set_clim(vmax=float(found["distance"].quantile(_BRIGHTEST)))
    canvas.colour_bar(ax, points, labels.quantity(found["distance"]), extend="max")
    title = labels.selection(found["distance"].drop_vars("rank"))
    canvas.caption(ax, x_label, f"{y_label} of the nearest analogue", title)


def _stamp(record: xr.DataArray, row: int) -> object:
    return np.asarray(record[record.dims[-1]].data)[row]


def _rows(library: xr.DataArray, best: xr.Dataset) -> list[int]:
    """Where the library has each analogue."""
    stamps = library.get_index(library.dims[-1])
    return [int(np.argmax(stamps == stamp)) for stamp in best["analogue"].values]


def _titles(best: xr.Dataset, now: object) -> list[str]:
    ranked = zip(best["rank"].values, best["analogue"].values, best["distance"].values, strict=True)
    found = [
        f"{rank}: {labels.text(stamp)}, distance {labels.rounded(far)}"
        for rank, stamp, far in ranked
    ]
    return [labels.text(now), *found]


def _as_maps(
    best: xr.Dataset, now: int, record: xr.DataArray, library: xr.DataArray, ax: Place
) -> Figure:
    """The mean field is left out, because it looks alike in all and adds nothing to a distance."""
    time, past = record.dims[-1], library.dims[-1]
    states = [record.isel({time: now}, drop=True)]
    states += [library.isel({past: row}, drop=True) for row in _rows(library, best)]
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
        axes, places, list(layer.transpose("rank", ...)), _titles(best, _stamp(record, now)), words
    )
    subject = labels.selection(best["distance"])
    return fields.titled(
        axes[0], ax, labels.joined([subject, "a state and its analogues", left_out])
    )


def _as_stretches(
    best: xr.Dataset, now: int, record: xr.DataArray, library: xr.DataArray, ax: Place
) -> Axes:
    """What led up to each, and what followed."""
    axes = canvas.panel(ax)
    span = int(((best["d"] - 1) * best["tau"]).fillna(0))
    reach = max(span, _LEAST_CONTEXT)
    offsets = np.arange(-reach, reach + 1)
    rows, titles = [now, *_rows(library, best)], _titles(best, _stamp(record, now))
    handles: list[Artist] = []
    for rank, (row, words) in enumerate(zip(rows, titles, strict=True)):
        source = library if rank else record
        by_slot = pd.Series(source.values, source[_SLOT].values, float)
        values = by_slot.reindex(by_slot.index[row] + offsets).to_numpy()
        style = {"linewidth": 1.1} if rank else {"color": "k", "linewidth": 2.4, "zorder": 3}
        handles += axes.plot(offsets, values, label=words, **style)
    handles.append(axes.axvspan(-span, 0, color="0.9", zorder=0, label="compared"))
    canvas.legend(axes, handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    x_label = labels.samples("time after the state", best["distance"])
    title = labels.selection(best["distance"])
    canvas.caption(axes, x_label, labels.quantity(record), title)
    return axes
