"""False neighbours and Cao's statistics against the dimension, with the settings that gave them."""

from xr_embed.kernels import Floats
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.series import sample_of
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.dimension import (
    cao_ratios,
    extensible_neighbours,
    false_neighbours,
    standard_error,
)
from xr_embed.kernels.reconstruction.settling import Policy, settle


def fnn(
    signals: Signals,
    given: Given,
    *,
    max_d: int,
    metric: str,
    same_points: bool,
    rtol: float,
    atol: float,
    size: int | None = None,
    seed: int = 0,
) -> dict[str, Floats]:
    """Score a seeded sample of `size` vectors, or all."""
    states, _, used = settle(signals, given, Policy.CURVE, spare=max_d, direction="ahead")
    queries = None if size is None else sample_of(signals.present, size, seed)
    found = extensible_neighbours(
        states, max_d, chebyshev=metric == "chebyshev", same_points=same_points, queries=queries
    )
    false, scored, _ = false_neighbours(signals, states, found, rtol, atol)
    error = standard_error(false, scored, size or signals.size, signals.valid[:, None])
    return {**used, "fnn": false, "standard_error": error}


def cao(
    signals: Signals, given: Given, *, max_d: int, metric: str, same_points: bool
) -> dict[str, Floats]:
    searched, chebyshev = max_d + 1, metric == "chebyshev"  # each ratio takes two dimensions
    states, _, used = settle(signals, given, Policy.CURVE, spare=searched, direction="ahead")
    found = extensible_neighbours(states, searched, chebyshev=chebyshev, same_points=same_points)
    e1, e2 = cao_ratios(states, found, chebyshev)
    return {**used, "e1": e1, "e2": e2}
