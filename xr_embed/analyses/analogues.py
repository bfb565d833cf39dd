"""Analogues: the times at which the state was most like that at a given time."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels.measures.analogue_search import AnalogueSearch, Runs, Season
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.companions import prefixed, with_data
from xr_embed.mapping.joint import Components
from xr_embed.mapping.left_out import LEFT_OUT
from xr_embed.mapping.metadata import EMBEDDING, THEILER, Output, count_coord, status_output
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step, TimeAxis
from xr_embed.mapping.time.choices import Period, as_stamps, labelled_rows, period_rows, slots_apart
from xr_embed.mapping.time.season import read_season
from xr_embed.mapping.weighing import StateDims, Weights, state_dims
from xr_embed.mapping.whole_record import WholeRecord

Library: TypeAlias = Literal["past"] | Span | Period | xr.DataArray | None

_OTHER_AGE = "samples_ago"


@declared("distance", over=("rank",), keeps_time=True)
@documented()
def analogues(
    da: xr.DataArray,
    k: int = 10,
    *,
    at: Sequence[Any] | slice | object | None = None,
    library: Library = None,
    season: Span | None = None,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    theiler: Span | xr.DataArray | None = None,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The k times whose states are most like that at each time, as separate events.

    Analogues are taken nearest first, by Euclidean distance after weights. Each lies outside the
    Theiler window of the state and of those taken before it. Ties go to the earliest.

    Parameters
    ----------
    k : int
        How many analogues, up to 1,000.
    at : label, sequence of labels or slice, optional
        The times that get analogues; by default all. "2010-01" names all of that month.
    library : "past", count, duration, slice, pair of labels or DataArray, optional
        Where to look: in each state's past, in so much of it, in a period, or in another record.
        By default in the whole record, the future included.
    season : duration or int, optional
        Take only analogues whose date in the year is within so much of the state's, such as "30D"
        or "1 month". A number counts samples.
    tau : int, duration or DataArray, optional
        The delay. By default that of `delay()`, up to a twentieth of the record.
    d : int or DataArray, optional
        The number of delays. By default 1 for a state, and for a series the fewest, from 2 to 8,
        that forecast it about as well as any.
    theiler : int, duration or DataArray, optional
        Analogues are further apart in time than this; 0 gives plain nearest neighbours. By
        default twice the delay or the state's decorrelation time, whichever is longer, up to a
        25th of the record, but no shorter than a delay vector.
    components : int or "all", optional
        How many leading components stand for the state. By default it keeps all its variables,
        unless it holds over 2^27 values, when it gets 100.

    Returns
    -------
    Dataset
        Over time and `rank`: `analogue`, a stamp; `distance`, NaN where there is no analogue; and
        its `age` in samples, or its `run` if the library has several. Also `status`, and the
        `tau`, `d` and `theiler` used.

    References
    ----------
    Lorenz (1969), Journal of the Atmospheric Sciences 26, 636.

    Examples
    --------
    >>> x = xr.DataArray([3, 9, 1, 7, 8, 4, 0, 8.2], {"time": np.arange(2001, 2009)})
    >>> x.embed.analogues(2, at=2008, d=1, theiler=1).analogue.values
    array([[2005., 2002.]])
    """
    whole = partial(WholeRecord, state=state, weights=weights, components=components)
    is_outside = isinstance(library, xr.DataArray) and library.ndim > 0
    record = Record(da, dim, step) if is_outside else whole(da, dim, step)
    k = checks.whole("k", k, 1, checks.MAX_NEIGHBOURS)
    axis, time = record.axis, record.dim
    rows = np.arange(len(axis.slots)) if at is None else labelled_rows(axis, "at", at)
    search = AnalogueSearch(k, axis.slots[rows], np.ones(max(axis.size, 1), np.bool_))
    if isinstance(record, WholeRecord):
        searched, source = record, axis
        search, described = _within_record(record, search, library)
    else:
        assert isinstance(library, xr.DataArray)
        if library.dtype == bool and da.dtype != bool:
            raise ValueError("library is a mask; give the values, as in library=da.where(mask)")
        _check_variables(record, library, state)
        joined = prefixed(record, library, step, lead=0)
        searched, source = whole(joined.record.data, time, "index"), joined.axis
        searched.gaps_are_meant = record.gaps_are_meant
        runs = Runs(joined.runs, joined.stride, slots_apart(axis, source))
        search = search._replace(library=np.arange(searched.axis.size) < runs.end, runs=runs)
        described = "another record"
    parameters = {"k": k, "library": described}
    if season is not None:
        search = search._replace(season=_season(axis, source, search.runs, season))
        parameters["season"] = season

    outputs = _outputs(searched, search.runs.number)
    ranks = {"rank": count_coord("rank", np.arange(1, k + 1), "rank of the analogue")}
    record.check_names([*outputs, *ranks], keep_time=True)
    searched.check_result(3 * k * len(rows), "give a smaller k, or fewer times in at")
    result = searched.map_signals(
        partial(_analogues, search=search),
        outputs,
        coords={time: xr.Variable([time], rows), **ranks},
        per_series=searched.embedding(
            record.lag("tau", tau, 1), d, record.lag("theiler", theiler, 0)
        ),
        parameters=parameters,
        weight=max(4, k * len(rows) / max(searched.axis.size * searched.variables, 1)),
    )
    asking = with_data(record, record.data if at is None else record.data.isel({time: rows}))
    asking.inner = searched.together
    return _relabelled(
        result.assign(analogue=as_stamps(source, result["analogue"].variable)), asking
    )


def _within_record(
    record: Record, search: AnalogueSearch, library: Any
) -> tuple[AnalogueSearch, object]:
    """Narrow a search to a library that is a part of the record, and describe that."""
    axis = record.axis
    if library is None:
        return search, "whole record"
    if isinstance(library, slice | tuple | list):
        rows, described = period_rows(axis, "library", library)
        return search._replace(library=np.isin(np.arange(axis.size), axis.slots[rows])), described
    if isinstance(library, str) and not any(each.isdigit() for each in library):
        checks.choice("library", library, ["past"])
        return search._replace(longest_age=axis.size), "past"
    window = record.count("library", library, 1)
    return search._replace(longest_age=window), window


def _season(axis: TimeAxis, library: TimeAxis, runs: Runs, season: Span) -> Season:
    dates, reach = read_season([axis, library] if runs.number else [axis], season)
    before = np.tile(np.resize(dates[-1], runs.stride), runs.number)
    return Season(np.append(before, dates[0]), reach)


def _check_variables(record: Record, library: xr.DataArray, state: StateDims | None) -> None:
    for name in () if state is None else state_dims(record.data, record.dim, state):
        if name not in library.dims:
            raise ValueError(f"library lacks the state's dimension {name!r}; give it the same one")


def _outputs(record: WholeRecord, runs: int) -> dict[str, Output]:
    dims = (record.dim, "rank")
    outputs = {
        "distance": Output(
            "distance to the analogue", dims, record.weighed_units, is_difference=True
        ),
        "analogue": Output("time of the analogue", dims, None),
    }
    if not runs:
        is_taken = "age" in {*record.data.dims, *record.data.coords}  # as by the ages of a core
        outputs[_OTHER_AGE if is_taken else "age"] = Output(
            "samples from the analogue to the state", dims
        )
    if runs > 1:
        outputs["run"] = Output("position of the analogue's run in the library", dims)
    return outputs | {"status": status_output("why there are no analogues")} | EMBEDDING | THEILER


def _relabelled(result: xr.Dataset, asking: Record) -> xr.Dataset:
    """Give a result the coordinates and the step of the times that asked."""
    variables = {str(name): result.variables[name] for name in result.data_vars}
    outputs = {
        name: Output("", units=None, attrs=each.attrs | asking.axis.attrs)
        for name, each in variables.items()
    }
    ranks = {"rank": result.variables["rank"]}
    labelled = [result[name] for name in ("status", LEFT_OUT) if name in result]
    return asking.label(variables, outputs, ranks, result.attrs, labelled)


def _analogues(*batch: Any, **settings: Any) -> Mapping[str, Array]:
    from xr_embed.kernels.measures.analogues import analogues

    found = analogues(*batch, **settings)
    return {**found, _OTHER_AGE: found["age"]} if "age" in found else found
