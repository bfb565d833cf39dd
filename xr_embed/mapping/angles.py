"""Angles that wrap around. Every method takes values to lie on a line, where 359 is far from 1."""

import math
import re
from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from xr_embed.mapping.blocks import Array
from xr_embed.mapping.chunks import whole_series, worth_a_task
from xr_embed.wording import advice, printable

_DEGREES = re.compile(
    r"(arc|angular|decimal)?(deg(ree)?s?|°)"
    r"((clockwise|cw)?(from)?(true|magnetic)?(north)?|t|e|east|w|west)"
)
_RADIANS = re.compile(r"rad(ian)?s?")
# Standard names. Without units, those of the first kind are in CF's degrees.
_BEARING = re.compile(r"(_|^)(direction|azimuth|longitude|course|orientation|heading|yaw)(_|$)")
_ANGLE = re.compile(r"(_|^)(angle|phase)(_|$)")
_ROUNDING = 1e-6  # of a turn


class _Angle(NamedTuple):
    turn: float
    refusal: str


def without_wraps(da: xr.DataArray, dim: Hashable) -> xr.DataArray:
    """Refuse an angle of which a series crosses its cut. Lazy data is refused as it is computed."""
    turn = _full_turn(da)
    if turn is None or not da.size:
        return da
    # Worded now, since a cluster's workers do not know who reads it.
    check = partial(_checked, angle=_Angle(turn, _refusal(da, turn)), axis=da.get_axis_num(dim))
    if da.chunks is None:
        check(da.to_numpy())
        return da
    [series] = whole_series(da.variable, [], [dim], da.sizes[dim], worth_a_task(1))
    return da.copy(deep=False, data=series.data.map_blocks(check, meta=np.empty(0, da.dtype)))


def _full_turn(da: xr.DataArray) -> float | None:
    """None unless the attributes allow it to be an angle. Only the values show that it wraps."""
    name = str(da.attrs.get("standard_name", "")).lower().partition(" ")[0]
    units = re.sub(r"[\s_()]", "", str(da.attrs.get("units", "")).lower())
    if name and not (_BEARING.search(name) or _ANGLE.search(name)):
        return None
    if _RADIANS.fullmatch(units):
        return 2 * math.pi
    is_bearing = _BEARING.search(name) and (not units or units.startswith("deg"))
    return 360.0 if is_bearing or _DEGREES.fullmatch(units) else None


def _checked(block: Array, angle: _Angle, axis: int) -> Array:
    series = np.moveaxis(block, axis, -1)
    spans = np.fmax.reduce(series, axis=-1).astype(float) - np.fmin.reduce(series, axis=-1)
    for cell in np.argwhere(spans > angle.turn / 2):
        if _wraps(series[tuple(cell)] / angle.turn):
            raise ValueError(angle.refusal)
    return block


def _wraps(turns: Array) -> bool:
    """Whether it ever goes the long way round, which a latitude or a slope cannot.

    An unwrapped phase may too, but soon leaves the circle. A few numbers outside it are codes.
    """
    is_off = (turns < -0.5 - _ROUNDING) | (turns > 1 + _ROUNDING)
    on_circle = turns[~is_off & ~np.isnan(turns)]
    is_confined = len(on_circle) > len(np.unique(turns[is_off]))
    return bool(is_confined and (np.abs(np.diff(on_circle)) > 0.5 + _ROUNDING).any())


def _refusal(da: xr.DataArray, turn: float) -> str:
    subject = "the data" if da.name is None else f"'{printable(da.name)}'"
    in_degrees = turn == 360
    radians, period = ("np.radians(da)", "360") if in_degrees else ("da", "2 * np.pi")
    in_file = f"{printable(da.name)}{'/57.29578' if in_degrees else ''}"
    mend = advice(
        python=f"give its sine and cosine, xr.concat([f({radians}) for f in (np.sin, np.cos)], "
        "'part'), as two series or with state='part'; or, if it turns slowly, unwrap it with "
        f"np.unwrap(..., period={period}) after dropna",
        shell=f"write its sine and cosine with ncap2 -s 'sine=sin({in_file});cosine=cos({in_file})'"
        " FILE parts.nc, and give --var sine,cosine: as two series, or with --state variable",
    )
    return (
        f"{subject} is an angle that wraps around, jumping by over half a turn, and would be "
        f"taken for a number on a line; {mend}"
    )
