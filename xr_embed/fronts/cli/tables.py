"""Numbers in few words, and rows of them in columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts.plots.maps import share_passed
from xr_embed.wording import printable

PASSING = f"q <= {FALSE_DISCOVERY_RATE}"
MEDIANS = "each column is a median over the series, by itself"


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.rjust(width) for cell, width in zip(row, widths, strict=True))
        yield printable("  ".join(cells).rstrip())


def median(values: xr.DataArray, form: str) -> str:
    return format(float(values.median()), form) if values.count() else "none"


def spread(values: np.ndarray, form: str = "g") -> str:
    """The one value, or the range and the median; nothing if there is none."""
    known = values[np.isfinite(values)]
    if not known.size:
        return ""
    low, middle, high = (format(q, form) for q in np.quantile(known, [0, 0.5, 1], method="lower"))
    return low if low == high else f"{low} to {high}, median {middle}"


def count_significant(p: xr.DataArray) -> str:
    return share_passed(q_values(p))
