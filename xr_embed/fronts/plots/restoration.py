"""A record that was cleaned or filled, near enough to see its samples."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import cases
from xr_embed.fronts.plots import canvas, fields, labels, lines, times
from xr_embed.fronts.plots.canvas import Place
from xr_embed.kernels import Bools
from xr_embed.kernels.restoration.gaps import runs
from xr_embed.mapping.time.dimension import find_time_dim

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SERIES, _SHOWN = 4, 300  # the latter in samples
_AROUND = 1.5  # the most that a gap's surroundings add to it, as a multiple
_ROW_HEIGHT = 2.4  # inches
_STANDARD_ERRORS = 2


def denoise(result: xr.Dataset, ax: Place) -> Figure:
    """A panel for each series. Many give the noise, as a map or a chart."""
    signal = result["signal"]
    if not (time := _time(result, signal)):
        return fields.fields(signal.to_dataset().compute(), ax)
    if signal.size > _MOST_SERIES * signal.sizes[time] and "noise" in result:
        return fields.headlines(result, ax)
    return _panels(result, signal, time, _cleaned, ax)


def beside_the_noise(
    result: xr.Dataset, da: xr.DataArray, settings: Mapping[str, Any], ax: Place
) -> Figure:
    """With the measured samples."""
    signal = result["signal"]
    measured = signal.copy(data=da.transpose(*signal.dims).data).where(signal.notnull())
    return denoise(result.assign(measured=measured), ax)


def fill(result: xr.Dataset, ax: Place) -> Figure:
    """A panel for each series, about its longest filled gap. Many give the typical error."""
    filled = result["filled"]
    if not (time := _time(result, filled)):
        return fields.fields(filled.to_dataset().compute(), ax)
    if filled.size > _MOST_SERIES * filled.sizes[time] and "error" in result:
        error = result["error"]
        typical = (error.where(error > 0) ** 2).mean([time]) ** 0.5
        typical.attrs = error.attrs | {"long_name": "typical error of the filled values"}
        return fields.fields(typical.to_dataset(name="error").compute(), ax)
    return _panels(result, filled, time, _with_gaps, ax)


def _time(result: xr.Dataset, values: xr.DataArray) -> Hashable | None:
    if "status" not in result:
        return times.dated_dim(values, None)
    state = str(values.attrs.get("state", "")).split()
    left = lines.series_dims(values, *result["status"].dims, *state)
    return find_time_dim(values, None) if len(left) > 1 else next(iter(left), None)


def _panels(
    result: xr.Dataset,
    values: xr.DataArray,
    time: Hashable,
    draw: Callable[[Axes, xr.Dataset, Hashable], tuple[list[Artist], str, str]],
    ax: Place,
) -> Figure:
    series = labels.named_indexes(values, lines.series_dims(values, time))[:_MOST_SERIES]
    axes = canvas.panels(
        ax, [[row] for row in range(len(series))], (10, _ROW_HEIGHT * len(series) + 0.9)
    )
    for panel, (name, index) in zip(axes, series, strict=True):
        one = result.isel(index, missing_dims="ignore").compute()
        handles, x_label, words = draw(panel, one, time)
        if not one[values.name].count():
            canvas.note(panel, "no values")
        canvas.legend(panel, handles, loc="upper right", ncols=len(handles) or 1)
        panel.margins(x=0.01, y=0.2)
        y_label = labels.with_units(str(values.name), values)
        canvas.caption(panel, x_label * (panel is axes[-1]), y_label, labels.joined([name, words]))
    return fields.titled(axes[0], ax, labels.selection(values))


def _cleaned(ax: Axes, one: xr.Dataset, time: Hashable) -> tuple[list[Artist], str, str]:
    even = {
        name: times.on_even_steps(one[name], time, None)
        for name in one.keys() & {"signal", "measured"}
    }
    first = int(even["signal"].notnull().values.argmax())
    shown = slice(first, first + _SHOWN)
    x, x_label = times.positions(ax, even["signal"][time][shown])
    handles: list[Artist] = []
    if "measured" in even:
        handles += ax.plot(x, even["measured"][shown], ".", ms=3, color="0.5", label="measured")
    handles += ax.plot(x, even["signal"][shown], lw=1.2, label="signal")
    words = ""
    if "status" in one and not (found := cases(one["status"]))["ok"]:
        words = "unchanged: " + "".join(word for word, holds in found.items() if holds)
    elif "noise" in one:
        words = labels.with_units(f"noise taken out: {float(one['noise']):.3g}", one["noise"])
    return handles, x_label, words.replace("_", " ")


def _with_gaps(ax: Axes, one: xr.Dataset, time: Hashable) -> tuple[list[Artist], str, str]:
    values, found = one["filled"].values, cases(one["method"]) if "method" in one else {}
    guesses = {word: marks for word, marks in found.items() if word not in ("none", "measured")}
    is_filled = sum((each.values for each in guesses.values()), np.zeros(len(values))) > 0
    shown = _about_the_longest(is_filled)
    x, x_label = times.positions(ax, times.stamps_of(one["filled"], time)[shown])
    measured = np.where(is_filled, np.nan, values)[shown]
    handles: list[Artist] = [*ax.plot(x, measured, color="0.3", lw=1, label="measured")]
    errors = _STANDARD_ERRORS * one["error"].values[shown] if "error" in one else 0.0
    for colour, (word, marks) in enumerate(guesses.items()):
        if (own := np.asarray(marks)[shown]).any():
            joined = np.convolve(own, np.ones(3))[1:-1] > 0  # to the samples on either side
            y = np.where(joined, values[shown], np.nan)
            label = f"{word.replace('_', ' ')}, ± {_STANDARD_ERRORS} errors"
            handles += ax.plot(x, y, color=f"C{colour}", lw=1.4, label=label)
            ax.fill_between(x, y - errors, y + errors, color=f"C{colour}", alpha=0.25, lw=0)
    return handles, x_label, f"{is_filled.sum():,} of {len(values):,} samples filled" * bool(found)


def _about_the_longest(is_filled: Bools) -> slice:
    if not len(gaps := runs(is_filled)):
        return slice(None)
    start, stop = gaps[np.diff(gaps).argmax()]
    length = max(_SHOWN, int((1 + _AROUND) * (stop - start)))
    first = max(min((start + stop - length) // 2, len(is_filled) - length), 0)
    return slice(first, first + length)
