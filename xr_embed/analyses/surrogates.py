"""Surrogate series, and the test for nonlinearity that rests on them."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice, chosen_cycles, cycle_names
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.metadata import EMBEDDING, THEILER, Output, status_output
from xr_embed.mapping.record import PerSeries, Record
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.time.sparse import coarser
from xr_embed.mapping.user_function import (
    SeriesFunction,
    UserFunction,
    embedding,
    name_of,
    numbered,
)
from xr_embed.mapping.weighing import StateDims, state_dims
from xr_embed.mapping.wild import plain_result

if TYPE_CHECKING:
    from xr_embed.kernels.significance.surrogates import Null

Kind = Literal["auto", "anomaly", "iaaft", "fourier", "shuffle", "seasonal"]

MAX_SURROGATES = 100_000
_USUAL_D = 3
_LARGEST_STATE = 100_000_000  # values; making a surrogate takes about ten float64 copies


@declared("surrogates", keeps_time=True)
@documented()
def surrogates(
    da: xr.DataArray,
    n: int = 1,
    *,
    kind: Kind = "auto",
    seed: int = 0,
    cycle: CycleChoice = "auto",
    state: StateDims | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """Random series that keep some properties of each series, and its gaps, and lose the rest.

    A Fourier surrogate has the transform |X(f)| exp(i phi(f)), with random phases phi. An IAAFT
    surrogate starts from one, and takes on the series' values and its |X(f)| in turn until the
    spectrum stops improving. Surrogate i depends only on `seed`, i and the series.

    Parameters
    ----------
    n : int
        How many surrogates to make of each series.
    kind : {"auto", "anomaly", "iaaft", "fourier", "shuffle", "seasonal"}
        "shuffle" keeps the values, "fourier" the spectrum, and "iaaft" the values and nearly the
        spectrum. "anomaly" keeps any trend and the cycle in the mean and the spread, about an IAAFT
        surrogate of the rest; "seasonal" keeps the mean cycle alone. "auto" is "anomaly" on dates
        or with a cycle, and otherwise "iaaft".
    seed : int
        Seeds the surrogates.
    cycle : {"auto", "annual", "daily", "both", "none"}, int or None
        The cycle that "anomaly" and "seasonal" keep, as in `anomalies`.
    state : hashable or sequence of them, optional
        Dimensions whose series are scrambled alike, which keeps their correlations at all lags.

    Returns
    -------
    DataArray
        `surrogates` over `surrogate` and the input's dimensions, oldest first, in its units.

    References
    ----------
    Theiler, Eubank, Longtin, Galdrikian and Farmer (1992), Physica D 58, 77.
    Schreiber and Schmitz (1996), Phys. Rev. Lett. 77, 635, and (2000), Physica D 142, 346.

    Examples
    --------
    >>> copies = x.embed.surrogates(3)
    >>> copies.shape, np.array_equal(np.sort(copies[0]), np.sort(x))
    ((3, 3200), True)
    """
    record = Record(da, dim, step)
    n = checks.whole("n", n, 1, MAX_SURROGATES)
    null, parameters = null_hypothesis(record, kind, seed, cycle)
    if state is not None:
        record.inner = _checked_state(record, state)
        parameters["state"] = " ".join(map(str, record.inner))
    dims = (record.dim, *record.inner, "surrogate")
    dtype = np.float32 if da.dtype == np.float32 else np.float64
    numbers = xr.Variable("surrogate", np.arange(n), {"long_name": "surrogate number"})
    result = record.map(
        partial(_surrogates, n=n, null=null),
        {"surrogates": Output("surrogate series", dims, record.units, dtype)},
        coords={"surrogate": numbers},
        parameters={"n": n, **parameters},
        weight=n,
    )
    return plain_result(result, "surrogates").transpose("surrogate", *da.dims)


@declared(
    "statistic", headlines=("p_value", "statistic", "status"), summarised=(), function="statistic"
)
@documented(surrogates)
def nonlinearity(
    da: xr.DataArray,
    n: int = 99,
    *,
    statistic: SeriesFunction | None = None,
    kind: Kind = "auto",
    seed: int = 0,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = _USUAL_D,
    theiler: Span | xr.DataArray | None = None,
    cycle: CycleChoice = "auto",
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Test whether neighbours forecast each series better than they forecast its surrogates.

    The statistic is the root mean square error of simplex forecasts one delay ahead, over the
    standard deviation. If m of the n surrogates have an error as low, p = (m + 1) / (n + 1). The
    test uses the stretch of at least 85% of the series whose ends match best. On dates it is by
    default a test of what is left without the trend and the cycle in the mean and the spread.

    Parameters
    ----------
    n : int
        How many surrogates to compare with. The least possible p is 1 / (n + 1).
    statistic : callable, optional
        A function of your own, as for `apply`, in place of the forecast error. It gets each whole
        series and those of `surrogates`, or with `tau` their delay vectors. The test is then
        two-sided, so p is twice the lesser of its two one-sided values.
    tau : int, duration or DataArray, optional
        The delay. By default that of `delay()`, but at most a twentieth of the series.
    d : int, DataArray or None
        The embedding dimension. It affects the test's power and not its level. With None, the
        series and each surrogate take the lowest from 2 to 8 that forecasts within 2% of its best.

    Returns
    -------
    Dataset
        `statistic`, `p_value`, the surrogates' mean statistic `expected`, `status`, and for the
        forecast error the `tau`, `d` and `theiler` used.

    References
    ----------
    Schreiber and Schmitz (2000), Physica D 142, 346.

    Examples
    --------
    >>> float(x.embed.nonlinearity(19).p_value)
    0.05
    """
    record = StateRecord(da, dim, step)
    n = checks.whole("n", n, 1, MAX_SURROGATES)
    null, parameters = null_hypothesis(record, kind, seed, cycle)
    if statistic is not None:
        checks.unused("theiler", theiler, None, "the default statistic")
        if tau is None and d is not None:
            checks.unused("d", d, _USUAL_D, "tau=")
        vectors = embedding(record, tau, None if tau is None else d)
        return _with_own_statistic(record, statistic, vectors, n, null, parameters)
    outputs = {
        "statistic": Output("forecast error over the standard deviation"),
        "p_value": Output("chance of so low a forecast error among surrogates"),
        "expected": Output("mean forecast error of the surrogates over their standard deviation"),
        "status": status_output("why there is no test"),
    }
    return record.map_states(
        partial(_nonlinearity, count=n, null=null),
        outputs | EMBEDDING | THEILER,
        per_series=record.embedding(tau, d, theiler),
        parameters={"n": n, **parameters},
        weight=n,
    )


def _with_own_statistic(
    record: Record,
    statistic: SeriesFunction,
    vectors: Mapping[str, PerSeries],
    n: int,
    null: "Null",
    parameters: Mapping[str, object],
) -> xr.Dataset:
    given = numbered("statistic", statistic, record, ())
    name = name_of(given.function.func)
    outputs = {
        "statistic": Output(name, units=None),
        "p_value": Output(f"chance of so low or high a {name} among surrogates"),
        "expected": Output(f"mean {name} of the surrogates", units=None),
        "status": status_output("why there is no test"),
    }
    test = partial(_two_sided, given.function, count=n, null=null)
    parameters = {"n": n, "statistic": name, **parameters}
    return given.map(record, test, outputs, vectors, parameters=parameters, weight=n)


def null_hypothesis(
    record: Record, kind: Kind, seed: int, cycle: CycleChoice
) -> tuple["Null", dict[str, object]]:
    """Check the arguments that define surrogates; also return them as a result's parameters."""
    from xr_embed.kernels.significance.surrogates import Null

    checks.choice("kind", kind, get_args(Kind))
    seed = checks.seed(seed)
    if kind not in ("auto", "anomaly", "seasonal"):
        checks.unused("cycle", cycle, "auto", "kind='anomaly' or 'seasonal'")
        return Null(kind, seed), {"kind": kind, "seed": seed}
    cycles = chosen_cycles(record.axis, cycle)
    if kind == "seasonal" and not cycles:
        raise ValueError(
            f"kind='seasonal' finds no cycle along {record.dim!r} with cycle={cycle!r}; "
            "give a period in samples, such as cycle=12"
        )
    if kind == "auto":
        if not cycles and not record.axis.is_dated():
            return Null("iaaft", seed), {"kind": "iaaft", "seed": seed}
        kind = "anomaly"
    null = Null(kind, seed, list(cycles.values()))
    return null, {"kind": kind, "seed": seed, "cycle": cycle_names(cycles)}


def _checked_state(record: Record, state: StateDims) -> tuple[Hashable, ...]:
    dims = state_dims(record.data, record.dim, state)
    values = record.axis.size * math.prod(record.data.sizes[name] for name in dims)
    if values > _LARGEST_STATE:
        raise ValueError(
            f"the state holds {values:,} values, and its surrogates are made in one piece of at "
            f"most {_LARGEST_STATE:,}; select a part of it, or a coarser grid"
        )
    return dims


def _surrogates(x: Floats, *, n: int, null: "Null") -> Floats:
    from xr_embed.kernels.significance.surrogates import several

    # With no two samples in a row, the gaps would be filled with white noise.
    x[coarser(x)] = np.nan
    rows, *state, size = x.shape
    return several(x.reshape(rows, -1, size), range(n), null).reshape(rows, size, *state, n)


def _nonlinearity(*batch: Any, **settings: Any) -> dict[str, Array]:
    from xr_embed.kernels.significance.nonlinearity import nonlinearity

    return nonlinearity(*batch, **settings)


def _two_sided(
    function: UserFunction, x: Floats, *, count: int, null: "Null", **per_series: Floats
) -> dict[str, Array]:
    from xr_embed.kernels.significance.any_statistic import two_sided_test

    def statistic(function: UserFunction, series: Floats, rows: Ints) -> tuple[Floats, Bools]:
        values, called = function.on_rows(series, **{n: a[rows] for n, a in per_series.items()})
        return values[:, 0], called

    of_copies = replace(function, part=f"a surrogate of {function.part}")
    own, others = partial(statistic, function), partial(statistic, of_copies)
    return two_sided_test(x, own, others, count, null)
