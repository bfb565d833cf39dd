"""`DataArray.embed`: each method is the function of the same name, applied to the array."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import xarray as xr

from xr_embed.analyses.analogues import analogues
from xr_embed.analyses.anomalies import anomalies
from xr_embed.analyses.cross_map import cross_map
from xr_embed.analyses.delay import acf, ami, delay
from xr_embed.analyses.dimension import cao, fnn, sampled_fnn
from xr_embed.analyses.entropy import permutation_entropy, sample_entropy
from xr_embed.analyses.estimate import estimate
from xr_embed.analyses.explain import explain
from xr_embed.analyses.forecast import forecast, hindcast, skill
from xr_embed.analyses.invariants import correlation_dimension, lyapunov
from xr_embed.analyses.local_dimension import local_dimension
from xr_embed.analyses.modes import modes
from xr_embed.analyses.recurrence import recurrence
from xr_embed.analyses.surrogates import nonlinearity, surrogates
from xr_embed.analyses.transfer_entropy import transfer_entropy
from xr_embed.analyses.vectors import delay_vectors
from xr_embed.fronts.plots.accessor import PlotMethods
from xr_embed.fronts.rolling import rolling

P = ParamSpec("P")
R = TypeVar("R")


def _method(
    function: Callable[Concatenate[xr.DataArray, P], R],
) -> Callable[Concatenate["EmbedAccessor", P], R]:
    @wraps(function)
    def method(self: "EmbedAccessor", /, *args: P.args, **kwargs: P.kwargs) -> R:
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
    analogues = _method(analogues)
    local_dimension = _method(local_dimension)
    modes = _method(modes)
    rolling = _method(rolling)
