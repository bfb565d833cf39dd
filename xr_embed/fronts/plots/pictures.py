"""The analyses that have a picture of their own. Any other is drawn from its declaration."""

from collections.abc import Callable
from typing import Any, NamedTuple

from xr_embed.analyses.analogues import analogues
from xr_embed.analyses.cross_map import cross_map
from xr_embed.analyses.declaration import Analysis
from xr_embed.analyses.delay import acf, ami
from xr_embed.analyses.dimension import cao, fnn, sampled_fnn
from xr_embed.analyses.forecast import forecast, hindcast, skill
from xr_embed.analyses.invariants import correlation_dimension, lyapunov
from xr_embed.analyses.lags import select_lags
from xr_embed.analyses.local_dimension import local_dimension
from xr_embed.analyses.modes import modes
from xr_embed.analyses.network import network
from xr_embed.analyses.recurrence import recurrence
from xr_embed.analyses.restoration import denoise, fill
from xr_embed.analyses.transfer_entropy import transfer_entropy
from xr_embed.analyses.trend import trend
from xr_embed.analyses.vectors import delay_vectors
from xr_embed.fronts.plots import (
    attractor,
    coupling,
    curves,
    dynamics,
    forecasts,
    restoration,
    windows,
)
from xr_embed.fronts.plots.analogues import analogues as draw_analogues
from xr_embed.fronts.plots.analogues import beside_the_data
from xr_embed.fronts.plots.lags import selected_lags
from xr_embed.fronts.plots.local_dimension import local_dimension as draw_local_dimension
from xr_embed.fronts.plots.modes import modes as draw_modes
from xr_embed.fronts.plots.recurrence import with_the_data
from xr_embed.fronts.plots.skill import skill as draw_skill


class Picture(NamedTuple):
    draw: Callable[..., Any] | None = None  # of the result and `ax`; None for the default plot
    takes_mark: bool = False
    is_lazy: bool = False  # it loads only the part that it draws
    with_the_data: Callable[..., Any] | None = None  # a better one, if the data is at hand


PICTURES: dict[Analysis, Picture] = {
    acf: Picture(curves.acf, takes_mark=True),
    ami: Picture(curves.ami, takes_mark=True),
    fnn: Picture(curves.fnn, takes_mark=True),
    sampled_fnn: Picture(curves.fnn, takes_mark=True),
    cao: Picture(curves.cao, takes_mark=True),
    delay_vectors: Picture(attractor.attractor, is_lazy=True),
    select_lags: Picture(selected_lags),
    forecast: Picture(forecasts.forecast),
    hindcast: Picture(forecasts.hindcast, is_lazy=True),
    skill: Picture(draw_skill),
    lyapunov: Picture(dynamics.lyapunov),
    correlation_dimension: Picture(dynamics.correlation_dimension),
    cross_map: Picture(coupling.cross_map),
    transfer_entropy: Picture(coupling.pairs),
    network: Picture(coupling.network),
    recurrence: Picture(with_the_data=with_the_data),
    local_dimension: Picture(draw_local_dimension),
    analogues: Picture(draw_analogues, is_lazy=True, with_the_data=beside_the_data),
    modes: Picture(draw_modes, is_lazy=True),
    denoise: Picture(restoration.denoise, is_lazy=True, with_the_data=restoration.beside_the_noise),
    fill: Picture(restoration.fill, is_lazy=True),
    trend: Picture(windows.trend),
}


def picture_of(analysis: Analysis | None) -> Picture:
    return PICTURES.get(analysis, Picture()) if analysis else Picture()
