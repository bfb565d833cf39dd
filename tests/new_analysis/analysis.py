"""The turning rate, a plain measure of roughness."""

from collections.abc import Hashable
from functools import partial

import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step


@declared("turning_rate")
@documented()
def turning_rate(
    da: xr.DataArray, lag: Span = 1, *, dim: Hashable | None = None, step: Step = None
) -> xr.DataArray:
    """The share of samples that are peaks or troughs.

    Parameters
    ----------
    lag : int or duration
        How far away the two neighbours are.

    Returns
    -------
    DataArray
        2/3 for white noise, and less for a smoother series.
    """
    record = Record(da, dim, step)
    lag = record.count("lag", lag, 1)
    return record.map(
        partial(_turning_rate, lag=lag),
        {"turning_rate": Output("share of peaks and troughs")},
        parameters={"lag": lag},
    )["turning_rate"]


def _turning_rate(x: Floats, lag: int) -> Floats:
    from xr_embed.kernels.turning import turning_rate

    return turning_rate(x, lag)
