"""Checks on arguments. Each error names the argument, its value and what would do."""

import math
import operator
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

# Far above what any record supports, and low enough that no allocation can run away.
MAX_DIMENSION = 100
MAX_COORDINATES = 500  # of a joint state: its delays times its variables
MAX_NEIGHBOURS = 1_000
MAX_BINS = 1_024
MAX_SAMPLES = 1_000_000_000


def plain(value: Any) -> Any:
    """Unwrap a single value from its array, and a pandas offset to its alias."""
    if isinstance(value, pd.offsets.BaseOffset):
        return value.freqstr
    if isinstance(value, xr.DataArray) and value.ndim == 0 and value.chunks is None:
        value = value.to_numpy()
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def number(
    name: str, value: object, *, above: float = -math.inf, below: float | None = None
) -> float:
    """Check a real number that lies strictly between the bounds."""
    value = plain(value)
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} must be a number")
    result = float(value)
    if not result > above or (below is not None and not result < below):
        bounds = f"above {above}" + ("" if below is None else f" and below {below}")
        raise ValueError(f"{name}={value!r} is out of range; give a number {bounds}")
    return result


def whole(name: str, value: object, least: int, most: int = MAX_SAMPLES) -> int:
    """Check a whole number from `least` to `most`."""
    value = plain(value)
    mend = f"give a whole number from {least} to {most:,}"
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} is not a number; {mend}")
    if value < least or not value <= most or not float(value).is_integer():
        raise ValueError(f"{name}={value!r} is out of range; {mend}")
    return operator.index(math.floor(value))


def choice(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name}={value!r} is unknown; give one of {listed}")


def unused(name: str, value: object, default: object, needs: str) -> None:
    """Refuse an argument that would be ignored, because what it `needs` is not there."""
    if isinstance(value, xr.DataArray | np.ndarray) or value != default:
        shown = "" if np.ndim(value) else repr(plain(value))  # type: ignore[arg-type]
        raise ValueError(f"{name}={shown} has no effect here; leave it out, or use it with {needs}")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name}={value!r} must be True or False")
    return bool(value)


def seed(value: object) -> int:
    return whole("seed", value, 0, 2**63 - 1)
