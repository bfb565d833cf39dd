"""`DataArray.embed`: each method is the function of the same name, applied to the array.

The package exports those functions from here. Type checkers see the ones that are imported `as`
themselves.
"""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import xarray as xr

from xr_embed.analyses.analogues import analogues as analogues
from xr_embed.analyses.anomalies import anomalies as anomalies
from xr_embed.analyses.apply import apply as apply
from xr_embed.analyses.cross_map import cross_map as cross_map
from xr_embed.analyses.delay import acf as acf
from xr_embed.analyses.delay import ami as ami
from xr_embed.analyses.delay import delay as delay
from xr_embed.analyses.dimension import cao as cao
from xr_embed.analyses.dimension import fnn as fnn
from xr_embed.analyses.dimension import sampled_fnn as sampled_fnn
from xr_embed.analyses.entropy import permutation_entropy as permutation_entropy
from xr_embed.analyses.entropy import sample_entropy as sample_entropy
from xr_embed.analyses.estimate import estimate as estimate
from xr_embed.analyses.explain import explain as explain
from xr_embed.analyses.forecast import forecast as forecast
from xr_embed.analyses.forecast import hindcast as hindcast
from xr_embed.analyses.forecast import skill as skill
from xr_embed.analyses.invariants import correlation_dimension as correlation_dimension
from xr_embed.analyses.invariants import lyapunov as lyapunov
from xr_embed.analyses.lags import select_lags as select_lags
from xr_embed.analyses.local_dimension import local_dimension as local_dimension
from xr_embed.analyses.modes import modes as modes
from xr_embed.analyses.network import network as network
from xr_embed.analyses.recurrence import recurrence as recurrence
from xr_embed.analyses.restoration import denoise as denoise
from xr_embed.analyses.restoration import fill as fill
from xr_embed.analyses.surrogates import nonlinearity as nonlinearity
from xr_embed.analyses.surrogates import surrogates as surrogates
from xr_embed.analyses.transfer_entropy import transfer_entropy as transfer_entropy
from xr_embed.analyses.vectors import delay_vectors as delay_vectors
from xr_embed.fronts.plots.accessor import PlotMethods
from xr_embed.fronts.rolling import rolling as rolling

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _method(
    function: Callable[Concatenate[xr.DataArray, _P], _R],
) -> Callable[Concatenate["EmbedAccessor", _P], _R]:
    @wraps(function)
    def method(self: "EmbedAccessor", /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        return function(self._da, *args, **kwargs)

    return method


@xr.register_dataarray_accessor("embed")
class EmbedAccessor:
    """Phase-space reconstruction along time, for every series of the array."""

    def __init__(self, da: xr.DataArray) -> None:
        self._da = da

    @property
    def plot(self) -> PlotMethods:
        """Plots, as in ``da.embed.plot.summary()``."""
        return PlotMethods(self._da)

    acf = _method(acf)
    ami = _method(ami)
    anomalies = _method(anomalies)
    delay = _method(delay)
    delay_vectors = _method(delay_vectors)
    select_lags = _method(select_lags)
    fnn = _method(fnn)
    sampled_fnn = _method(sampled_fnn)
    cao = _method(cao)
    correlation_dimension = _method(correlation_dimension)
    lyapunov = _method(lyapunov)
    cross_map = _method(cross_map)
    estimate = _method(estimate)
    explain = _method(explain)
    nonlinearity = _method(nonlinearity)
    surrogates = _method(surrogates)
    forecast = _method(forecast)
    hindcast = _method(hindcast)
    skill = _method(skill)
    permutation_entropy = _method(permutation_entropy)
    sample_entropy = _method(sample_entropy)
    recurrence = _method(recurrence)
    transfer_entropy = _method(transfer_entropy)
    network = _method(network)
    analogues = _method(analogues)
    local_dimension = _method(local_dimension)
    modes = _method(modes)
    denoise = _method(denoise)
    fill = _method(fill)
    apply = _method(apply)
    rolling = _method(rolling)


if not TYPE_CHECKING:  # which cannot read a computed list
    __all__ = ["EmbedAccessor", *(n for n in vars(EmbedAccessor) if n in globals() and n[0] != "_")]
