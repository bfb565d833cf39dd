"""Per-series delays and dimensions: floats with NaN for none outside, integers inside kernels."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints


class Given(NamedTuple):
    """What the user has fixed. None leaves a setting open, and NaN rules a series out."""

    tau: Floats | None = None
    d: Floats | None = None
    theiler: Floats | None = None


def as_counts(given: Floats, absent: int = 0) -> Ints:
    return np.nan_to_num(given, nan=absent).astype(np.int64)


def as_reported(counts: Ints) -> Floats:
    return np.where(counts > 0, counts, np.nan)
