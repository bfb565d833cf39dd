"""How irregular a series is, by two measures that need no attractor."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import PerSeries, Record
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.wild import plain_result

_LONGEST_ORDER = 8  # it has 40,320 permutations, and few records have vectors enough for them
_MOST_SAMPLES = 1_000_000  # for sample entropy, whose time grows as the square


@declared("permutation_entropy")
@documented()
def permutation_entropy(
    da: xr.DataArray,
    tau: Span | xr.DataArray = 1,
    d: int | xr.DataArray = 3,
    *,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """Permutation entropy: how evenly the ups and downs of a series take all possible orders.

    It is Shannon's entropy of the orders of the delay vectors' entries, divided by log d!. A
    vector with ties is shared equally among the orders that it could have, and one with a gap is
    left out.

    Parameters
    ----------
    tau : int, duration or DataArray
        The delay.
    d : int or DataArray
        The length of a vector, from 2 to 8. The record should be much longer than d!.

    Returns
    -------
    DataArray
        From 0, for a series that only rises, to 1, for white noise. NaN for a constant series or
        one with fewer than two vectors.

    References
    ----------
    Bandt and Pompe (2002), Phys. Rev. Lett. 88, 174102.

    Examples
    --------
    >>> xr.DataArray([4, 7, 9, 10, 6, 11, 3]).embed.permutation_entropy().round(3).item()
    0.589
    """
    record = Record(da, dim, step)
    order = (
        record.per_series("d", d, 2, _LONGEST_ORDER)
        if isinstance(d, xr.DataArray)
        else checks.whole("d", d, 2, _LONGEST_ORDER)
    )
    result = record.map(
        _permutation_entropy,
        {"permutation_entropy": Output("permutation entropy as a share of its maximum")},
        per_series=_stated(tau=record.lag("tau", tau, 1), d=order),
    )
    return plain_result(result, "permutation_entropy")


@declared("sample_entropy")
@documented(permutation_entropy)
def sample_entropy(
    da: xr.DataArray,
    tau: Span | xr.DataArray = 1,
    d: int | xr.DataArray = 2,
    *,
    radius: float = 0.2,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """Sample entropy: how seldom two stretches that match go on matching.

    It is -ln(A / B), where B pairs of delay vectors are closer than `radius` in each of their d
    entries, and A of those also one delay later. Vectors with a gap in those d + 1 samples are
    left out. The record may have at most 1,000,000 samples.

    Parameters
    ----------
    d : int or DataArray
        The length of the stretches that are matched.
    radius : float
        The tolerance, in standard deviations of each series.

    Returns
    -------
    DataArray
        In nats: 0 for a cycle, and about 2.19 for Gaussian white noise at the default radius. NaN
        for a constant series, or where no pair goes on matching.

    References
    ----------
    Richman and Moorman (2000), Am. J. Physiol. Heart Circ. Physiol. 278, H2039.

    Examples
    --------
    >>> xr_embed.systems.henon(1000).sel(component="x").embed.sample_entropy().round(1).item()
    0.5
    """
    record = StateRecord(da, dim, step)
    radius = checks.number("radius", radius, above=0, below=math.inf)
    record.check_length("sample entropy", _MOST_SAMPLES)
    result = record.map_states(
        partial(_sample_entropy, radius=radius),
        {"sample_entropy": Output("sample entropy in nats")},
        per_series=_stated(tau=record.lag("tau", tau, 1), d=record.dimension("d", d)),
        parameters={"radius": radius},
    )
    return plain_result(result, "sample_entropy")


def _stated(**settings: PerSeries) -> dict[str, PerSeries]:
    for name, value in settings.items():
        if value is None:
            raise TypeError(
                f"{name}=None is not chosen for an entropy, since only those of one {name} can be "
                "compared; give a number, or one for each series"
            )
    return settings


def _permutation_entropy(x: Floats, tau: Floats, d: Floats) -> Floats:
    from xr_embed.kernels.measures.permutation_entropy import permutation_entropy

    return permutation_entropy(x, tau, d)


def _sample_entropy(*batch: Any, **settings: Any) -> dict[str, Floats]:
    from xr_embed.kernels.measures import sample_entropy

    return {"sample_entropy": sample_entropy.sample_entropy(*batch, **settings)}
