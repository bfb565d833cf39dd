"""The verdict of `estimate` on one series, in words."""

import math
import shlex
import textwrap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.estimate import estimate
from xr_embed.analyses.keywords import documented
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.reconstruction.verdicts import (
    AMPLE_DELAYS,
    DEFAULT,
    FEWEST_DELAYS,
    FEWEST_SAMPLES,
    DelayRule,
    Flag,
    Thresholds,
)
from xr_embed.mapping.joint import Components
from xr_embed.mapping.left_out import LEFT_OUT, names_left_out
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.time.dimension import find_time_dim
from xr_embed.mapping.time.spacings import Interval
from xr_embed.mapping.weighing import StateDims, Weights, state_dims
from xr_embed.mapping.wild import WILD
from xr_embed.wording import advice, counted, listed

Evidence = Mapping[Hashable, float]

_WIDTH = 88

_RULES = {
    DelayRule.GIVEN: "as given",
    DelayRule.MAP: "because each sample differs much from the last, as in a map or in noise",
    DelayRule.ACF: "from the fall of the autocorrelation",
    DelayRule.AMI: "at a minimum of the mutual information",
}
_ONE_BY_ONE = "Leave that one out; an estimate of each variable alone shows which it is."
_IN_A_STATE = {
    Status.NO_DATA: "At no time do all of its variables have a value. Leave out those that "
    "start late or end early.",
    Status.TOO_SHORT: "The record is too short, or one variable has too many gaps or changes too "
    f"slowly for it. {_ONE_BY_ONE}",
    Status.STUCK: f"One variable rests at one value for long, as rain does. {_ONE_BY_ONE}",
}
_CAUTIONS = {
    Flag.SEASONAL: "The series is seasonal: the annual or daily cycle explains {share:.0%} of its "
    "variance, and can earn a dimension by itself. Try {anomalies} first.",
    Flag.FEW_CYCLES: f"The record holds few cycles (under {AMPLE_DELAYS} delays), so a longer one "
    "may change the verdict.",
    Flag.REPEATED_VALUES: "Many values are repeated, as from rounding, a limit or an exact period.",
    Flag.OUTLIERS: "A few outliers were treated as gaps.",
    Flag.LONG_FEEDBACK: "It has a long feedback, whose memory counts towards the dimension: "
    "{select_lags} finds the few lags that forecast it.",
}


@declared(keeps_time=True)
@documented(estimate)
def explain(
    da: xr.DataArray,
    *,
    tau: Span | xr.DataArray | None = None,
    max_lag: Span | None = None,
    max_d: int = DEFAULT.max_d,
    theiler: Span | xr.DataArray | None = None,
    rtol: float = DEFAULT.rtol,
    atol: float = DEFAULT.atol,
    max_false: float = DEFAULT.max_false,
    max_error: float = DEFAULT.max_error,
    max_ratio: float = DEFAULT.max_ratio,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> str:
    """Say what `estimate` finds for one series or state, why, and what to try next.

    A lazy series is computed.

    Returns
    -------
    str
        A few lines to print.

    Examples
    --------
    >>> print(x.embed.explain())
    The series unfolds at d = 3 (status ok).
    The delay is tau = 18, at a minimum of the mutual information.
    ...
    """
    limits = Thresholds(max_d, rtol, atol, max_false, max_error, max_ratio)
    if isinstance(da, xr.DataArray):  # `estimate` has the words for anything else
        time = find_time_dim(da, dim)
        joint = () if state is None else state_dims(da, time, state)
        _require_one_series(da.sizes, [time, *joint, pool])
    result = estimate(
        da,
        tau=tau,
        max_lag=max_lag,
        theiler=theiler,
        state=state,
        weights=weights,
        components=components,
        pool=pool,
        dim=dim,
        step=step,
        **limits._asdict(),
    )
    _require_one_series(result["status"].sizes)
    result = result.compute()
    evidence = {name: value.item() for name, value in result.items() if name != LEFT_OUT}
    evidence[LEFT_OUT] = names_left_out(result)
    lines = textwrap.TextWrapper(_WIDTH, break_on_hyphens=False)  # flags and commands stay whole
    sentences = list(_sentences(evidence, limits, result.attrs.get("state_size", 1)))
    if wild := int(evidence[WILD]):
        sentences.insert(
            1, f"It has lost {counted(wild, 'wild value')}, such as a code for missing."
        )
    if evidence["status"] == Status.COARSER_THAN_STEP:
        sentences.append(_own_step(Record(da, dim, step)))
    return "\n".join(map(lines.fill, sentences))


def _own_step(record: Record) -> str:
    """Name the step of the rows that hold data, if they have one."""
    with suppress(ValueError):
        own = Record(record.data.dropna(record.dim, how="all"), record.dim, None).axis.step
        if own is not None and str(own) != str(record.axis.step):
            step = own.size if isinstance(own, Interval) else str(own).partition(" (")[0]
            stated = advice(python=f"step={step!r}", shell=f"--step {shlex.quote(str(step))}")
            return f"State its own with {stated}, which leaves out the empty rows."
    how = advice(python=f"with .dropna({record.dim!r})", shell="from the file")
    return f"Take each such series alone, and drop its empty rows {how}."


def _require_one_series(sizes: Mapping[Hashable, int], whole: Sequence[Hashable] = ()) -> None:
    if others := {dim: size for dim, size in sizes.items() if dim not in whole and size != 1}:
        spread = listed(f"{size:,} along {dim!r}" for dim, size in others.items())
        pick = advice(
            python=f".isel({dict.fromkeys(others, 0)})",
            shell=" ".join(f"--sel {dim}=LABEL" for dim in others),
        )
        raise ValueError(
            f"explain takes one series, but there are {spread}; pick one, as in {pick}, or use "
            f"{_command('estimate')}"
        )


def _command(name: str) -> str:
    return advice(python=f".embed.{name}()", shell=f"xr-embed {name.replace('_', '-')}")


def _keyword(name: str) -> str:
    return advice(python=name, shell="--" + name.replace("_", "-"))


def _if_slow() -> str:
    remedy = advice(
        python=".embed.anomalies(detrend=1) or its differences, .diff()",
        shell="the output of xr-embed anomalies --detrend 1, or its differences",
    )
    return f"If it drifts or wanders, try {remedy}."


def _sentences(evidence: Evidence, limits: Thresholds, variables: int) -> Iterator[str]:
    status, flags = Status(int(evidence["status"])), Flag(int(evidence["flags"]))
    verdict = f"unfolds at d = {evidence['d']:.0f}" if not status else "gets no dimension"
    subject = "state" if variables > 1 else "series"
    yield f"The {subject} {verdict} (status {status.name.lower()})."
    if evidence.get("components"):
        yield (
            f"It stands on {counted(int(evidence['components']), 'leading component')}, with "
            f"{evidence['variance_kept']:.0%} of the variance of the {evidence['variables_used']:,}"
            f" variables, out of {variables:,}, that have enough values."
        ) + (f" It leaves out {evidence[LEFT_OUT]}." if evidence[LEFT_OUT] else "")
    if variables > 1 and status in _IN_A_STATE:
        yield _IN_A_STATE[status]
        return
    if rule := DelayRule(int(evidence["tau_rule"])):
        yield f"The delay is tau = {evidence['tau']:.0f}, {_RULES[rule]}."
    if status in (Status.OK, Status.NOT_UNFOLDED):
        yield from _measurements(evidence)
    if status == Status.OK and evidence["false_fraction"] > limits.max_false:
        yield "More coordinates hardly improve the forecasts, so false neighbours are tolerated."
    yield _conclusion(status, flags, evidence, limits)
    anomalies = advice(python=".embed.anomalies()", shell="--anomalies")
    for flag, caution in _CAUTIONS.items():
        if flag in flags and (flag, status) != (Flag.FEW_CYCLES, Status.TOO_SHORT):
            share, lags = evidence["seasonal_share"], _command("select_lags")
            yield caution.format(share=share, anomalies=anomalies, select_lags=lags)


def _measurements(evidence: Evidence) -> Iterator[str]:
    yield (
        f"In dimension {evidence['scored_d']:.0f}, {evidence['false_fraction']:.1%} of "
        f"{evidence['vectors']:.0f} nearest neighbours are false, and they miss the next "
        f"coordinate by {evidence['neighbour_error']:.2f} standard deviations."
    )
    if math.isfinite(evidence["error_ratio"]):
        linear = (
            "." if evidence["error_ratio"] > 2 else ", at best {:.2f} times a linear law's miss."
        )
        yield (
            f"Forecasts from several neighbours miss by {evidence['forecast_error']:.2f}"
            + linear.format(evidence["error_ratio"])
        )


def _conclusion(status: Status, flags: Flag, evidence: Evidence, limits: Thresholds) -> str:
    match status:
        case Status.OK if Flag.PERIODIC in flags:
            return (
                "Forecasts far ahead are as good as near ones, so the series is periodic or "
                "quasi-periodic, and not chaotic."
            )
        case Status.OK:
            return (
                "So it is predictable in few dimensions, which does not prove chaos: see "
                f"{_command('nonlinearity')} and {_command('lyapunov')}."
            )
        case Status.TOO_MANY_DIMENSIONS:
            return (
                "It is deterministic, with too many dimensions: a few uneven lags forecast it "
                f"well, but evenly spaced ones do not unfold it within {_keyword('max_d')} = "
                f"{limits.max_d} and this record."
            )
        case Status.NO_DATA:
            return "It has no valid sample. Check the selection, and any land or sea mask."
        case Status.CONSTANT:
            return "It is constant, so there is nothing to embed."
        case Status.TOO_SHORT:
            return (
                f"The record is too short: it needs {FEWEST_SAMPLES} valid samples, and "
                f"{FEWEST_DELAYS} delays or {FEWEST_DELAYS // 2} decorrelation times that are not "
                f"broken up by gaps. Use a longer record. {_if_slow()}"
            )
        case Status.NO_DELAY:
            return (
                f"No delay was found within {_keyword('max_lag')}. Raise that, or give "
                f"{_keyword('tau')}. {_if_slow()}"
            )
        case Status.COARSER_THAN_STEP:
            return "Its samples lie several steps of the axis apart, and the rest would be gaps."
        case Status.WEEKDAYS_ONLY:
            business = advice(python="step='B'", shell="--step B")
            return (
                "It has values on weekdays only, while its axis runs through the weekends, which "
                f"would count as gaps. Leave them out with {business}."
            )
        case Status.RUNS_ALIKE:
            return (
                "The runs follow one path, so each foretells the others whatever the dynamics. "
                "Analyse one of them, or subtract their mean and pool what is left."
            )
        case Status.STUCK:
            return (
                "It rests at one value for much of the time, as dry days or sea ice do, and from "
                "there no delay vector can tell when it will move. Try totals over longer steps."
            )
    return _why_not_unfolded(evidence, limits)


def _why_not_unfolded(evidence: Evidence, limits: Thresholds) -> str:
    max_d, max_error, max_ratio = map(_keyword, ("max_d", "max_error", "max_ratio"))
    forecast = f"It may still be worth forecasting: {_command('skill')} tells."
    if not evidence["forecast_error"] < limits.max_error:
        return (
            f"That is too far off ({max_error} is {limits.max_error:g}): the series is noise, or "
            f"has more dimensions than this record and {max_d} = {limits.max_d} can show. "
            f"{forecast}"
        )
    if not evidence["error_ratio"] < limits.max_ratio:
        return (
            f"A linear law does about as well or better ({max_ratio} is {limits.max_ratio:g}), so "
            "this looks like correlated noise, or a deterministic flow with too many dimensions "
            f"for this record. {_if_slow()} {forecast}"
        )
    return (
        f"It is predictable, but needs more dimensions than {max_d} = {limits.max_d} or the "
        f"record allows. Raise {max_d}, or use a longer record."
    )
