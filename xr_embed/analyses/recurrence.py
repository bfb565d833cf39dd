"""When a record comes back to where it has been, and for how long it then repeats itself."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any, get_args

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.dimension import Metric
from xr_embed.analyses.keywords import documented
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import EMBEDDING, THEILER, Output, status_output
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.whole_record import WholeRecord

_RATE = 0.05
_MOST_SAMPLES = 500_000  # the time grows as the square
_MOST_PIXELS = 4_000  # along a side; the image then takes 128 MB


class _Record(WholeRecord):
    """Components turn the axes of the maximum norm and shorten distances, so they come late."""

    most_unreduced = 1 << 21  # values; all pairs of ten years of daily maps then take seconds
    components_if_larger = None  # as many as other methods take


@declared(
    "determinism",
    "laminarity",
    headlines=("determinism", "laminarity", "status"),
    summarised=("rate", "determinism", "laminarity"),
)
@documented()
def recurrence(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    *,
    rate: float = _RATE,
    radius: float | xr.DataArray | None = None,
    theiler: Span | xr.DataArray | None = None,
    metric: Metric = "chebyshev",
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Recurrence measures: how often a record returns to a state, and how long it then repeats.

    Two delay vectors recur if they are closer than `radius`. In the matrix of all pairs, a
    diagonal line is a stretch that repeats an earlier one, and a vertical line one that stays put.
    A line has at least 2 points, and a gap ends it. Noise gets measures too, and they are not 0:
    compare with `surrogates()`. The record may have at most 500,000 samples.

    Parameters
    ----------
    tau : int, duration or DataArray, optional
        The delay. By default that of `delay()`, up to a twentieth of the record.
    d : int or DataArray, optional
        The embedding dimension. By default the lowest that forecasts nearly as well as any, and 1
        for a joint state.
    rate : float
        The share of all pairs that are to recur, each vector with itself included. Tied values
        may not allow it, and then get the nearest that they do.
    radius : float or DataArray, optional
        In place of `rate`: the distance, in the data's units, or those of the weighted state.
    theiler : int, duration or DataArray, optional
        Diagonal lines must be further than this from the line of identity. By default twice the
        delay or the decorrelation time, whichever is longer; for a joint state, as in `analogues`.
    metric : {"chebyshev", "euclidean"}
        The distance between vectors.
    components : int or "all", optional
        How many leading components stand for the state. By default it keeps all its variables,
        unless it holds over 2^21 values, when it gets 10.

    Returns
    -------
    Dataset
        `rate` and `radius`; of diagonal lines `determinism`, `mean_line`, `longest_line` and
        `line_entropy` in nats; of vertical ones `laminarity` and `trapping_time`; `status`; and
        the `tau`, `d` and `theiler` used. Lengths are in samples.

    References
    ----------
    Marwan, Romano, Thiel and Kurths (2007), Phys. Rep. 438, 237.

    Examples
    --------
    >>> x.embed.recurrence().determinism.round(2).item()
    0.99
    """
    record = _Record(da, dim, step, state=state, weights=weights, components=components)
    return _measure(record, tau, d, rate, radius, theiler, metric)


def recurrence_matrix(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    *,
    rate: float = _RATE,
    radius: float | xr.DataArray | None = None,
    theiler: Span | xr.DataArray | None = None,
    metric: Metric = "chebyshev",
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pixels: int = 1000,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The result of `recurrence`, with its `matrix` as an image of at most `pixels` a side.

    A pixel holds the share of its pairs that recur, and NaN if it has none. `row` and `column`
    are the stamps at which the pixels begin; a vector has that of its newest sample.
    """
    record = _Record(da, dim, step, state=state, weights=weights, components=components)
    pixels = checks.whole("pixels", pixels, 1, _MOST_PIXELS)
    if not record.axis.size:
        raise ValueError("the record is empty, so it has no matrix; select some samples")
    side = math.ceil(record.axis.size / pixels)
    return _measure(record, tau, d, rate, radius, theiler, metric, side)


def _measure(
    record: WholeRecord,
    tau: Span | xr.DataArray | None,
    d: int | xr.DataArray | None,
    rate: float,
    radius: float | xr.DataArray | None,
    theiler: Span | xr.DataArray | None,
    metric: Metric,
    side: int | None = None,
) -> xr.Dataset:
    """`side` asks for the matrix, in pixels of so many samples."""
    record.check_length("recurrence", _MOST_SAMPLES)
    checks.choice("metric", metric, get_args(Metric))
    rate = checks.number("rate", rate, above=0, below=1)
    per_series = record.embedding(tau, d, theiler)
    parameters: dict[str, object] = {"metric": metric, "rate": rate}
    if radius is not None:
        checks.unused("rate", rate, _RATE, "radius=None")
        per_series["radius"] = _radius(record, radius)
        parameters |= {"rate": None, "radius": radius}

    outputs = {
        "rate": Output("share of all pairs of vectors that recur"),
        "radius": Output(
            "distance below which vectors recur", units=record.weighed_units, is_difference=True
        ),
        "determinism": Output("share of recurrences that lie in diagonal lines"),
        "mean_line": Output("mean length of diagonal lines in samples"),
        "longest_line": Output("length of the longest diagonal line in samples"),
        "line_entropy": Output("entropy of the lengths of diagonal lines in nats"),
        "laminarity": Output("share of recurrences that lie in vertical lines"),
        "trapping_time": Output("mean length of vertical lines in samples"),
        "status": status_output("why there is no determinism"),
    }
    coords = {}
    if side is not None:
        starts = np.arange(0, record.axis.size, side)
        coords = {n: record.axis.coordinate((n,), starts, "time") for n in ("row", "column")}
        outputs["matrix"] = Output("share of pairs of vectors that recur", tuple(coords))
        parameters["samples_per_pixel"] = side
    return record.map_signals(
        partial(_recurrence, rate=rate, chebyshev=metric == "chebyshev", side=side),
        outputs | EMBEDDING | THEILER,
        coords=coords,
        per_series=per_series,
        parameters=parameters,
    )


def _radius(record: WholeRecord, radius: float | xr.DataArray) -> xr.DataArray:
    if not isinstance(radius, xr.DataArray):
        return xr.DataArray(checks.number("radius", radius, above=0, below=math.inf))
    checked = record.per_series("radius", radius, 0, math.inf, whole=False)  # type: ignore[arg-type]
    return checked.where(checked > 0)


def _recurrence(*batch: Any, **settings: Any) -> dict[str, Array]:
    from xr_embed.kernels.measures import recurrence

    return recurrence.recurrence(*batch, **settings)
