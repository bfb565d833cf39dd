"""Curves over the lag, and the delay that they suggest."""

import math
from collections.abc import Hashable
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.kernels.base.counts import Given, as_reported
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.wild import plain_result

if TYPE_CHECKING:
    from xr_embed.kernels.base.signals import Signals
    from xr_embed.kernels.reconstruction.histogram import Information

Estimator = Literal["histogram", "quantile", "kraskov"]
Rule = Literal["auto", "ami", "acf"]

_ONE_OVER_E = 1 / math.e
_INFORMATION_UNITS = {math.e: "nats", 10: "hartleys"}
_LAGS_ALWAYS_ALLOWED = 1_000  # so that one setting serves records of any length


@declared("acf", over=("lag",))
@documented()
def acf(
    da: xr.DataArray,
    max_lag: Span | None = None,
    *,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """Autocorrelation at lags 0 to `max_lag`.

    Without gaps this is the usual estimator: the sum of products of centred values over the sum
    of their squares. With gaps, the sum over the valid pairs is scaled up by the squares that
    those pairs lack, which keeps the result between -1 and 1.

    Parameters
    ----------
    max_lag : int or duration, optional
        The last lag. By default 2 sqrt(N), but at least 100 and at most N / 4, or N / 2 for
        pooled runs.

    Returns
    -------
    DataArray
        `acf` over `lag`. NaN for a constant series, and at a lag with no pair.

    Examples
    --------
    >>> x.embed.acf(3).round(3).values
    array([1.   , 0.998, 0.993, 0.985])
    """
    record = StateRecord(da, dim, step, pool=pool)
    last = last_lag(record, max_lag)
    result = record.map_states(
        partial(_acf, max_lag=last),
        {"acf": Output("autocorrelation", ("lag",))},
        coords=record.lag_coords(np.arange(last + 1)),
        parameters={"max_lag": last},
        in_levels=False,  # it compares no values, and is too quick to afford the sorting
    )
    return plain_result(result, "acf")


@declared("ami", over=("lag",))
@documented(acf)
def ami(
    da: xr.DataArray,
    max_lag: Span | None = None,
    *,
    estimator: Estimator = "histogram",
    bins: int | None = None,
    k: int = 3,
    base: float = 2,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """Average mutual information between x(t) and x(t + lag), at lags 0 to `max_lag`.

    I = sum p(a, b) log(p(a, b) / (p(a) p(b))), over the valid pairs of each lag.

    Parameters
    ----------
    estimator : {"histogram", "quantile", "kraskov"}
        Of mutual information: equal-width bins, equal-count bins, or nearest neighbours (NaN at
        lag 0).
    bins : int, optional
        Bins per axis. By default ceil(log2 n) + 1, for a series of n valid samples.
    k : int
        Neighbours for the Kraskov estimator.
    base : float
        The base of the logarithm: 2 gives bits.

    Returns
    -------
    DataArray
        `ami` over `lag`. NaN for a constant series, and at a lag with too few pairs.

    References
    ----------
    Fraser and Swinney (1986), Phys. Rev. A 33, 1134.
    Kraskov, Stögbauer and Grassberger (2004), Phys. Rev. E 69, 066138, estimator 2.

    Examples
    --------
    >>> x.embed.ami(3).round(1).values
    array([3.5, 2.8, 2.5, 2.2])
    """
    record = StateRecord(da, dim, step, pool=pool)
    last = last_lag(record, max_lag)
    method = _Method.checked(estimator, bins, k)
    base = checks.number("base", base, above=1, below=math.inf)
    result = record.map_states(
        partial(_ami, max_lag=last, method=method, base=base),
        {"ami": _information_output(base)},
        coords=record.lag_coords(np.arange(last + 1)),
        parameters={"max_lag": last, **asdict(method), "base": base},
        weight=method.weight,
    )
    return plain_result(result, "ami")


@declared("tau", summarised=())
@documented(ami)
def delay(
    da: xr.DataArray,
    rule: Rule = "auto",
    *,
    max_lag: Span | None = None,
    nth: int = 1,
    threshold: float = _ONE_OVER_E,
    estimator: Estimator = "histogram",
    bins: int | None = None,
    k: int = 3,
    base: float = 2,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """The embedding delay of each series, in samples.

    Parameters
    ----------
    rule : {"auto", "ami", "acf"}
        "ami" is the `nth` strict local minimum of the mutual information, and "acf" the first
        lag whose autocorrelation is below `threshold`. "auto", which `estimate` uses, combines
        the two curves and is also right for maps and noisy records.
    max_lag : int or duration, optional
        How far to look. By default a quarter of each series' own span.
    nth : int
        Which minimum the "ami" rule takes.
    threshold : float
        The level for the "acf" rule; 1/e, 1 - 1/e and 0 are all in use.
    base : float
        The base of the logarithm, which moves no minimum.

    Returns
    -------
    DataArray
        `tau`, NaN where the rule finds none.

    Examples
    --------
    >>> float(x.embed.delay()), float(x.embed.delay("acf"))
    (18.0, 27.0)
    """
    record = StateRecord(da, dim, step, pool=pool)
    checks.choice("rule", rule, get_args(Rule))
    last = None if max_lag is None else record.count("max_lag", max_lag, 1)
    nth = checks.whole("nth", nth, 1)
    threshold = checks.number("threshold", threshold, above=-1, below=1)
    checks.number("base", base, above=1, below=math.inf)
    if rule != "ami":
        checks.unused("nth", nth, 1, "rule='ami'")
        checks.unused("estimator", estimator, _Method.estimator, "rule='ami'")
        checks.unused("bins", bins, None, "rule='ami'")
        checks.unused("k", k, _Method.k, "rule='ami'")
        checks.unused("base", base, 2, "rule='ami'")
    if rule != "acf":
        checks.unused("threshold", threshold, _ONE_OVER_E, "rule='acf'")
    method = _Method.checked(estimator, bins, k)
    settings = {"ami": {"nth": nth, **asdict(method)}, "acf": {"threshold": threshold}}
    result = record.map_states(
        partial(_delay, rule=rule, max_lag=last, nth=nth, threshold=threshold, method=method),
        {"tau": Output("embedding delay in samples")},
        parameters={"rule": rule, "max_lag": last, **settings.get(rule, {})},
        weight=method.weight,
    )
    return plain_result(result, "tau")


@dataclass(frozen=True)
class _Method:
    """A way to estimate mutual information."""

    estimator: Estimator = "histogram"
    bins: int | None = None
    k: int = 3

    @classmethod
    def checked(cls, estimator: Estimator, bins: int | None, k: int) -> "_Method":
        checks.choice("estimator", estimator, get_args(Estimator))
        bins = None if bins is None else checks.whole("bins", bins, 2, checks.MAX_BINS)
        k = checks.whole("k", k, 1, checks.MAX_NEIGHBOURS)
        if estimator == "kraskov":
            checks.unused("bins", bins, None, "estimator='histogram' or 'quantile'")
        else:
            checks.unused("k", k, cls.k, "estimator='kraskov'")
        return cls(estimator, bins, k)

    @property
    def weight(self) -> float:
        return 10 if self.estimator == "kraskov" else 1

    def on(self, signals: "Signals") -> "Information":
        from xr_embed.kernels.reconstruction import histogram, kraskov

        if self.estimator == "kraskov":
            return kraskov.information(signals, self.k)
        return histogram.information(signals, self.bins, self.estimator == "quantile")


def _information_output(base: float) -> Output:
    """UDUNITS knows bits, but takes "nat" for a pressure; `base` is among the attributes too."""
    if base == 2:
        return Output("average mutual information", ("lag",), "bit")
    unit = _INFORMATION_UNITS.get(base, f"base {base:g}")
    return Output(f"average mutual information in {unit}", ("lag",))


def last_lag(record: StateRecord, max_lag: Span | None) -> int:
    size = record.axis.size
    if max_lag is None:
        return max(1, min(record.length // 4, max(100, 2 * math.isqrt(size))))
    return record.count("max_lag", max_lag, 0, max(size, _LAGS_ALWAYS_ALLOWED))


def _acf(signals: "Signals", _: Given, max_lag: int) -> dict[str, Floats]:
    from xr_embed.kernels.reconstruction import correlation

    return {"acf": correlation.acf(signals, max_lag)}


def _ami(
    signals: "Signals", _: Given, max_lag: int, method: _Method, base: float
) -> dict[str, Floats]:
    first, count = np.zeros(signals.rows, np.int64), np.full(signals.rows, max_lag + 1)
    return {"ami": method.on(signals)(first, count) / math.log(base)}


def _delay(
    signals: "Signals",
    _: Given,
    rule: Rule,
    max_lag: int | None,
    nth: int,
    threshold: float,
    method: _Method,
) -> dict[str, Floats]:
    from xr_embed.kernels.reconstruction.correlation import first_below
    from xr_embed.kernels.reconstruction.delay import automatic, lag_limit, local_minimum

    limit = lag_limit(signals, max_lag)
    if rule == "ami":
        tau = local_minimum(method.on(signals), np.ones_like(limit), limit - 1, nth)
    elif rule == "acf":
        tau = first_below(signals, threshold, limit)
    else:
        tau = automatic(signals, max_lag)
    return {"tau": as_reported(tau)}
