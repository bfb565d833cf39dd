"""Longitudes, in which -60 and 300 are one place and a range runs eastward."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping.pairing import SAME_PLACE

_CIRCLE = 360.0


def on_this_grid(labels: NDArray[Any], longitude: Any) -> Any:
    """Turn it by a full circle, if only that brings it among the labels."""
    if longitude is None:
        return None
    for turned in (longitude, longitude + _CIRCLE, longitude - _CIRCLE):
        if (same := labels[np.abs(labels - turned) <= SAME_PLACE]).size:
            return same[0]
        if (labels < turned).any() and (labels > turned).any():
            return turned
    return longitude


def eastward(labels: NDArray[Any], west: float, east: float, is_grid: bool) -> Ints:
    """Find the labels from one end to the other. Those of a grid stay neighbours in the result."""
    degrees = labels.astype(float)
    # On a regional grid, ends that would lead round the rest of the globe are merely swapped.
    strays = is_grid and west > east and np.mean(_inside(_off_grid(degrees), west, east)) > 0.5
    if strays or west - east == _CIRCLE:
        west, east = east, west
    found = np.flatnonzero(_inside(degrees, west, east))
    as_given = (degrees[found] >= west - SAME_PLACE) & (degrees[found] <= east + SAME_PLACE)
    if not is_grid or as_given.all():
        return found
    # A grid may repeat its first meridian at its end. One of the two is enough.
    found = found[np.argsort(~as_given, kind="stable")]
    _, order = np.unique(np.float32(_east_of(west, degrees[found]) + _CIRCLE), return_index=True)
    return found[order]


def _east_of(west: float, degrees: Any) -> Any:
    return (degrees - west + SAME_PLACE) % _CIRCLE - SAME_PLACE


def _inside(degrees: Floats, west: float, east: float) -> Any:
    width = east - west if east >= west else _east_of(west, east)
    return _east_of(west, degrees) <= width + SAME_PLACE


def _off_grid(degrees: Floats) -> Floats:
    """Spread points over the longitudes that a regional grid lacks; NaN for a global one."""
    around = np.sort(degrees % _CIRCLE)
    gaps = np.diff(around, append=around[:1] + _CIRCLE)
    if not gaps.size or gaps.max() <= 2 * np.sort([0, *gaps])[-2]:
        return np.array([np.nan])
    points: Floats = around[gaps.argmax()] + np.linspace(0, gaps.max())
    return points
