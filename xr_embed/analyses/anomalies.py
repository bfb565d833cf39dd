"""Anomalies: the series without their annual and daily cycles and their trend."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice, chosen_cycles, cycle_names
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.seasons.cycles import Cycle, Harmonics
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.choices import period_rows
from xr_embed.mapping.time.input_order import in_input_order
from xr_embed.mapping.wild import plain_result

_NAME = "anomalies"
_MAX_DEGREE, _MAX_HARMONICS = 10, 50


@declared("anomalies", keeps_time=True)
@documented()
def anomalies(
    da: xr.DataArray,
    *,
    cycle: CycleChoice = "auto",
    harmonics: int | Literal["auto", "all"] = "auto",
    detrend: int = 0,
    base: slice | tuple[Any, Any] | None = None,
    standardize: bool = False,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """The series minus their mean cycle c and a polynomial trend p: x[t] - c(t) - p(t).

    c is the mean of each calendar month, or of each day of the year and time of day. Means per
    day keep only as many harmonics as stand out from the differences between the years. A series
    with too few years for such means (under 2 for months, under 8 for days) gets up to four
    harmonics of the year instead. c and p are fitted together by least squares, so that neither
    takes up a part of the other.

    Parameters
    ----------
    cycle : {"auto", "annual", "daily", "both", "none"}, int or None
        "auto" removes the cycles that the axis resolves: the annual one, and for sub-daily data
        the daily one too. An integer is a period in samples. None or "none" removes the mean.
    harmonics : int, "auto" or "all"
        How many harmonics of the slowest cycle c has, up to 50. "all" gives the plain mean of
        each month or date.
    detrend : int
        The degree of p, up to 10. The default, 0, leaves any trend in.
    base : slice or pair of labels, optional
        The period, both ends included, that gives c and the standard deviations, such as
        ``("1991", "2020")``. The trend always comes from the whole record.
    standardize : bool
        Whether to divide by the standard deviation at the same place in the cycle.

    Returns
    -------
    DataArray
        `anomalies`, with the input's shape, order and coordinates, and its units unless
        standardised. The `cycle` attribute names what was removed, and `long_name` the input.

    References
    ----------
    Wilks (2019), Statistical Methods in the Atmospheric Sciences, 4th edition.

    Examples
    --------
    >>> quarters = xr.date_range("2000", periods=8, freq="QS")
    >>> sales = xr.DataArray([1, 5, 9, 3, 3, 5, 7, 3], {"time": quarters})
    >>> sales.embed.anomalies().values
    array([-1.,  0.,  1.,  0.,  1.,  0., -1.,  0.])
    """
    record = Record(da, dim, step)
    cycles = chosen_cycles(record.axis, cycle)
    harmonics = _checked_harmonics(harmonics, bool(cycles))
    degree = checks.whole("detrend", detrend, 0, _MAX_DEGREE)
    standardize = checks.flag("standardize", standardize)
    in_base, base_text = _base(record.axis, base)
    output = Output(
        _long_name(da, standardize),
        (record.dim,),
        "1" if standardize else record.units,
        np.float32 if da.dtype == np.float32 else np.float64,
        is_difference=True,
    )
    result = plain_result(
        record.map(
            partial(_anomalies, list(cycles.values()), degree, in_base, standardize, harmonics),
            {_NAME: output},
            parameters={
                "cycle": cycle_names(cycles),
                "harmonics": harmonics,
                "detrend": degree,
                "base": base_text,
                "standardize": standardize,
            },
        ),
        _NAME,
    )
    return in_input_order(result, da, record.axis)


def _checked_harmonics(harmonics: Harmonics, has_cycle: bool) -> Harmonics:
    if isinstance(harmonics, str):
        checks.choice("harmonics", harmonics, ("auto", "all"))
        return harmonics
    count = checks.whole("harmonics", harmonics, 0, _MAX_HARMONICS)
    if count and not has_cycle:
        raise ValueError(
            f"harmonics={count} needs a cycle, and there is none; give a period in samples, "
            "such as cycle=12, or leave it out"
        )
    return count


def _long_name(da: xr.DataArray, standardize: bool) -> str:
    subject = str(da.attrs.get("long_name") or da.name or "").removesuffix(_NAME).strip()
    return " ".join(filter(None, ["standardised" if standardize else "", subject, _NAME]))


def _anomalies(
    cycles: list[Cycle],
    degree: int,
    base: Bools,
    standardize: bool,
    harmonics: Harmonics,
    x: Floats,
) -> Floats:
    from xr_embed.kernels.seasons import climatology

    if not len(base):
        return x
    return climatology.anomalies(x, cycles, degree, base, standardize, harmonics)


def _base(axis: TimeAxis, base: slice | tuple[Any, Any] | None) -> tuple[Bools, str]:
    """Mark the slots of the base period, and describe it."""
    if base is None:
        return np.ones(axis.size, np.bool_), "whole record"
    rows, described = period_rows(axis, "base", base)
    marks = np.zeros(axis.size, np.bool_)
    marks[axis.slots[rows]] = True
    return marks, described
