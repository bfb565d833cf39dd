"""What a result says, in a few lines for the summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import xarray as xr

from xr_embed.analyses.analogues import analogues
from xr_embed.analyses.cross_map import cross_map
from xr_embed.analyses.declaration import Analysis, recognised
from xr_embed.analyses.forecast import forecast, hindcast, skill
from xr_embed.analyses.invariants import lyapunov
from xr_embed.analyses.lags import select_lags
from xr_embed.analyses.modes import modes
from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.analyses.network import network
from xr_embed.analyses.restoration import fill
from xr_embed.analyses.transfer_entropy import transfer_entropy
from xr_embed.analyses.trend import trend
from xr_embed.fronts import links, windowed
from xr_embed.fronts.cli.forecast_tables import forecast_table, hindcast_table
from xr_embed.fronts.cli.influence import direct_links, influence
from xr_embed.fronts.cli.score_table import score_table
from xr_embed.fronts.cli.tables import MEDIANS, PASSING, aligned, count_significant, median, spread
from xr_embed.fronts.flags import cases
from xr_embed.fronts.plots import labels, lines, times
from xr_embed.fronts.plots.analogues import last_with_analogues
from xr_embed.wording import counted

_MOST_ROWS, _MOST_LISTS = 10, 3
_MOST_VALUES = 1 << 24  # a median needs them all in memory


def findings(result: xr.Dataset) -> tuple[str, Iterable[str]]:
    """A heading, and the lines under it."""
    if windowed.window_dim(result):
        return "Windows", _through_time(result)
    kind = recognised(result)
    if kind and kind.analysis in _IN_WORDS:
        heading, report = _IN_WORDS[kind.analysis]
        return heading, report(result)
    return "Found", _measures(result, kind.summarised if kind else ())


def too_few_surrogates(result: xr.Dataset) -> Iterator[str]:
    """Among many tests, the least p-value that surrogates allow may be too large to pass."""
    if "p_value" not in result or windowed.window_dim(result):
        return
    p = result["p_value"].compute()
    least = 1 / (1 + p.attrs.get("surrogates", p.attrs.get("n", 0)))
    q = q_values(p)
    if least < 1 and p.count() and links.panel_dims(p):  # a series against itself is no test
        table = links.links_of(result).table
        p, q = table["p_value"], table.get("q_value", table["p_value"])
    held_back = np.isclose(p, least) & (q > FALSE_DISCOVERY_RATE)
    if least < 1 and (count := int(held_back.sum())):
        yield f"{count:,} fail at the least possible p, {least:.2g}; try more surrogates"


def _measures(result: xr.Dataset, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        is_held = name in result.data_vars and result[name].size <= _MOST_VALUES
        if is_held and (values := spread(result[name].values, ".3g")):
            yield f"{name} {values}"
    if "p_value" in result and (p := result["p_value"].compute()).count():
        alone = p.size == 1
        yield (f"p = {p.item():.2g}" if alone else f"{count_significant(p)} pass with {PASSING}")


def _exponents(result: xr.Dataset) -> Iterator[str]:
    yield from _exponent(result)
    rates = result.get("spectrum")
    if rates is not None and rates.size == rates.sizes["rank"] and rates.count():
        known = rates.values[np.isfinite(rates.values)]
        yield "spectrum per sample: " + ", ".join(f"{each:.3g}" for each in known)
    yield from _measures(result, ["kaplan_yorke"])


def _exponent(result: xr.Dataset) -> Iterator[str]:
    for suffix in ("", "_per_time"):
        exponent = result.get(f"exponent{suffix}")
        if exponent is None or not (values := spread(exponent.values, ".3g")):
            continue
        if suffix and exponent.equals(result["exponent"]):  # a step of 1
            return
        words = f"{values} nats per {exponent.attrs.get('per', 'sample')}"
        if f"lower{suffix}" in result:
            low, high = (
                median(result[end + suffix].compute(), ".3g") for end in ("lower", "upper")
            )
            words += f"; {'median ' * (exponent.size > 1)}interval {low} to {high}"
        yield words


def _lags(result: xr.Dataset) -> Iterator[str]:
    """The commonest lists, and the error of the whole list."""
    dims = lines.series_dims(result["lags"], "dim")
    lags, errors = (lines.as_rows(result[name], dims, "dim") for name in ("lags", "error"))
    counts = np.isfinite(lags).sum(axis=1)
    lists = Counter(tuple(row[:count]) for row, count in zip(lags, counts, strict=True) if count)
    for each, count in lists.most_common(_MOST_LISTS):
        yield ", ".join(f"{lag:.0f}" for lag in each) + f" for {count:,} series" * (len(lags) > 1)
    if "source" in result and len(lags) == 1 and lists:
        sources = result["source"].values.ravel()[: counts[0]]
        yield "of the variables at " + ", ".join(f"{each:.0f}" for each in sources)
    if last := spread(errors[np.arange(len(errors)), counts - 1], ".2g"):
        yield f"error in standard deviations: {last}"


def _through_time(result: xr.Dataset) -> Iterator[str]:
    time, shown = windowed.window_dim(result), links.by_arrow(windowed.measures(result))
    first = next(iter(shown.values()))
    length, stride = (labels.span(first.attrs[name], first) for name in ("window", "stride"))
    yield f"{first.sizes[time]:,} of {length}, every {stride}"
    for name, da in shown.items():
        own = windowed.own_dim(da, time)
        ends = da.isel({time: [0, -1]} | ({own: 0} if own else {})).compute()
        start, end = (median(ends.isel({time: at}), ".3g") for at in (0, 1))
        what = f"{'median ' * (ends.size > 2)}{name}"
        what += f" at {own} {labels.position(ends[own], da)}" if own else ""
        yield f"{what}: {start} in the first, {end} in the last"


def _trend(result: xr.Dataset) -> Iterator[str]:
    """A row for each measure and lag, whose tests are one family."""
    tau = result["kendall_tau"]
    own = [dim for dim in tau.dims if dim in windowed.own_dims()]
    rows = labels.named_indexes(tau, own)
    for name, at in rows[:_MOST_ROWS]:
        measure = labels.joined([tau.attrs["method"], name], ", ")
        yield f"{measure}: {_course(result.isel(at))}"
    if len(rows) > _MOST_ROWS:
        yield f"and {len(rows) - _MOST_ROWS:,} more in the result"


def _course(row: xr.Dataset) -> str:
    tau, p = row["kendall_tau"], row["p_value"]
    passed = q_values(p) <= FALSE_DISCOVERY_RATE
    rising, falling = int((passed & (tau > 0)).sum()), int((passed & (tau < 0)).sum())
    if not p.count():
        return "no test"
    if p.size > 1:
        return f"{rising:,} rise and {falling:,} fall, of {int(p.count()):,}, with {PASSING}"
    verdict = "rises" if rising else "falls" if falling else "no significant trend"
    return f"{verdict}; Kendall's tau {tau.item():.2f}, p = {p.item():.2g}"


def _analogues(result: xr.Dataset) -> Iterator[str]:
    time = times.kept_dim(result, "distance", "rank")
    row = last_with_analogues(result, time)
    last = result.isel({time: row}).compute()
    distance = last["distance"]
    if any(each.dims == (time,) for each in result.coords.values()):
        when = labels.text(times.stamps_of(result["distance"], time).values[row])
    elif "age" in last and distance.count():  # rows without labels, of which --at may keep a few
        when = f"{float((last['analogue'] + last['age']).max()):.0f}"
    else:
        when = "the last state"
    if distance.size > distance.sizes["rank"]:
        nearest = spread(distance.isel(rank=0).values, ".3g")
        yield f"of {when}: the distance to the best is {nearest or 'unknown'}"
        return
    ranked = zip(
        last["rank"].values, last["analogue"].values.ravel(), distance.values.ravel(), strict=True
    )
    rows = [
        [str(rank), labels.text(stamp), labels.rounded(far)]
        for rank, stamp, far in ranked
        if np.isfinite(far)
    ]
    apart = f", over {labels.span(result['theiler'].values.item(), distance)} apart" if rows else ""
    yield f"{counted(len(rows), 'analogue')} of {when}{apart}"
    yield from aligned([["rank", "analogue", "distance"], *rows[:_MOST_ROWS]] if rows else [])


def _modes(result: xr.Dataset) -> Iterator[str]:
    shares = result[["variance", "period"]].compute()
    shares["together"] = shares["variance"].cumsum("mode").where(shares["variance"].notnull())
    if lines.series_dims(shares["variance"], "mode"):
        yield MEDIANS
    rows = [["mode", "variance", "together", labels.samples("period", result["period"])]]
    for number in shares["mode"].values[:_MOST_ROWS]:
        mode = shares.sel(mode=number)
        percentages = [median(mode[name], ".1%") for name in ("variance", "together")]
        rows.append([str(number), *percentages, median(mode["period"], ".4g")])
    yield from aligned(rows)


def _filled(result: xr.Dataset) -> Iterator[str]:
    method, squares = result["method"], result["error"].astype(float) ** 2
    ways, has_one_unit = cases(method), result.sizes.get("variable", 1) == 1
    sums = xr.Dataset({word: marks.sum() for word, marks in ways.items()})
    sums = sums.assign({f"{word} error": squares.where(ways[word]).sum() for word in ways})
    totals = {name: each.item() for name, each in sums.compute().items()}
    for word in ways:
        if (count := totals[word]) and word not in ("none", "measured"):
            error, way = np.sqrt(totals[f"{word} error"] / count), word.replace("_", " ")
            size = f", with a typical error of {error:.3g}" if has_one_unit else ""
            yield f"{counted(count, 'sample')} by {way}{size}"
    yield f"{counted(totals['none'], 'sample')} left empty"


# The analyses that have more to say than the range of each variable, and under which heading.
_IN_WORDS: dict[Analysis, tuple[str, Callable[[xr.Dataset], Iterable[str]]]] = {
    trend: ("Trend", _trend),
    skill: ("Scores", score_table),
    forecast: ("Forecast", forecast_table),
    hindcast: ("Outcomes", hindcast_table),
    transfer_entropy: ("Links", influence),
    cross_map: ("Links", influence),
    network: ("Links", direct_links),
    lyapunov: ("Exponent", _exponents),
    select_lags: ("Lags", _lags),
    analogues: ("Nearest", _analogues),
    modes: ("Modes", _modes),
    fill: ("Filled", _filled),
}
