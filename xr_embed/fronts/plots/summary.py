"""One page about one series."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.delay import ami
from xr_embed.analyses.dimension import cao, fnn
from xr_embed.analyses.estimate import estimate
from xr_embed.analyses.vectors import delay_vectors
from xr_embed.fronts.flags import spelt_out
from xr_embed.fronts.plots import attractor, canvas, curves, labels
from xr_embed.fronts.plots.canvas import Place
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOSAIC = ((0, 0, 0, 0, 4, 4), (1, 1, 2, 2, 3, 3))
_DELAYS_SHOWN = 5
_LEAST_LAGS = 20


def summary(
    da: xr.DataArray, tau: Span | None, max_d: int, dim: Hashable | None, step: Step, ax: Place
) -> Figure:
    record = Record(da, dim, step)
    others = {name: size for name, size in da.sizes.items() if name != record.dim}
    if any(size != 1 for size in others.values()):
        raise ValueError(
            f"a summary is of one series, but the array also has {others}; "
            "pick one with .sel or .isel, or draw them all with .plot.estimate()"
        )
    series, dim = da.squeeze(list(others)).compute(), record.dim
    found = estimate(series, tau=tau, max_d=max_d, dim=dim, step=step)
    delay, d = (int(found[name].fillna(0)) for name in ("tau", "d"))
    shown = 2 if d in (1, 2) else 3
    axes = canvas.panels(ax, _MOSAIC, (12, 7.2), [None] * 4 + ["3d" if shown == 3 else None])

    curves.record(series, axes[0], dim, step)
    max_lag = min(max(_DELAYS_SHOWN * delay, _LEAST_LAGS), record.axis.size) if delay else None
    curves.ami(ami(series, max_lag, dim=dim, step=step).to_dataset(), axes[1], found["tau"])
    false = fnn(series, found["tau"], max_d, dim=dim, step=step)
    curves.fnn(false.to_dataset(), axes[2], found["d"])
    curves.cao(cao(series, found["tau"], max_d, dim=dim, step=step), axes[3], found["d"])
    if 0 < (shown - 1) * delay < record.axis.size:
        vectors = delay_vectors(series, delay, shown, dim=dim, step=step)
        attractor.attractor(vectors.to_dataset(), axes[4])
    else:
        canvas.note(axes[4], "no delay vectors")
        axes[4].set_axis_off()
    for each in axes:
        each.set_title("")
    axes[0].set_title(
        labels.joined([labels.selection(series), _verdict(found)], "\n"), **canvas.AS_TYPED
    )
    if shown == 3:
        _leave_room_on_the_right(axes[4])
    return canvas.figure_of(axes[0])


def _leave_room_on_the_right(ax: Axes) -> None:
    """Layouts overlook the third label of 3-D axes, but make way for a blank in its place."""
    ax.set_anchor("W")
    ax.annotate(" ", (1, 0.5), (3, 0), xycoords="axes fraction", textcoords="offset fontsize")


def _verdict(found: xr.Dataset) -> str:
    tau, d = float(found["tau"]), float(found["d"])
    reason, cautions = spelt_out(found["status"]), spelt_out(found["flags"])
    return labels.joined(
        [
            "" if np.isnan(tau) else f"τ = {tau:g}",
            f"no d: {reason}" if np.isnan(d) else f"d = {d:g}",
            cautions and f"flags: {cautions}",
        ]
    )
