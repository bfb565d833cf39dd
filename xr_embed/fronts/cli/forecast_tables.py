"""Forecasts and hindcasts, as a few lines of text."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from xr_embed.fronts import calibration
from xr_embed.fronts.cli.tables import aligned, median, spread
from xr_embed.fronts.plots import labels, lines, outlooks

_MOST_ROWS, _MOST_COLUMNS = 10, 5  # the columns are of quantiles, or of categories


def forecast_table(result: xr.Dataset) -> Iterator[str]:
    """A row for each of a few series and leads, or the range of many at the longest lead."""
    issued = result["forecast"]
    if not issued.count():
        return
    ahead, count = result.sortby("lead"), issued.size // issued.sizes["lead"]
    if count > _MOST_ROWS:
        yield from _of_many(ahead.isel(lead=-1))
    else:
        yield from _of_a_few(ahead.isel(lead=_some_leads(ahead, _MOST_ROWS // count)))
        if "lower" in result:
            yield f"lower and upper bound the {100 * issued.attrs['level']:g}% interval"
    yield from about_means(issued)
    if "members" in result:
        yield f"the result also holds the members: {result.sizes['member']:,} for each forecast"


def hindcast_table(result: xr.Dataset) -> Iterator[str]:
    """How often the outcomes fell inside the interval and below each quantile, in all series."""
    ahead = result.sortby("lead").drop_vars("members", errors="ignore")
    ahead = ahead.isel(lead=_some_leads(ahead, _MOST_ROWS))
    _, low, high = calibration.ranks(ahead)
    level = ahead["forecast"].attrs["level"]
    levels = (
        list(ahead["quantile"].values[_some(ahead, "quantile")]) if "quantiles" in ahead else []
    )
    ends = [(1 - level) / 2, (1 + level) / 2]
    shares = calibration.shares_below(low, high, [*ends, *levels], "lead")
    counts = low.count(lines.series_dims(low, "lead"))
    found = xr.Dataset({"shares": shares, "counts": counts}).compute()
    if not found["counts"].any():
        return
    rows = [["lead", "forecasts", f"in {100 * level:g}% interval"]]
    rows[0] += [f"below {_quantile(each)}" for each in levels]
    for lead in found["lead"].values:
        at = found.sel(lead=lead)
        lower, upper, *below = at["shares"]
        percentages = [median(each, ".1%") for each in (upper - lower, *below)]
        rows.append([str(lead), f"{int(at['counts']):,}", *percentages])
    yield from aligned(rows)
    yield from about_means(ahead["forecast"])


def about_means(result: xr.DataArray) -> Iterator[str]:
    if "average" in result.attrs:
        length = labels.span(result.attrs["average"], result)
        yield f"the target is the mean of the {length} up to each lead"


def _of_a_few(ahead: xr.Dataset) -> Iterator[str]:
    dims = lines.series_dims(ahead["forecast"], "lead")
    values = {name: ahead[name] for name in ("forecast", "lower", "upper") if name in ahead}
    values |= _quantiles(ahead)
    chances = _chances(ahead)
    shown = xr.Dataset(values | chances).compute()
    rows = [["", "lead", "for", *values, *chances]]
    for series, index in labels.named_indexes(shown, dims):
        for lead in range(shown.sizes["lead"]):
            at = shown.isel(index).isel(lead=lead)
            when = [labels.text(at[name].values[()]) for name in ("lead", "valid_time")]
            numbers = [median(at[name], ".0%" if name in chances else "g") for name in at]
            rows.append([series, *when, *numbers])
    yield from aligned(rows if dims else [row[1:] for row in rows])
    if outlooks.is_tied(ahead).any():
        yield f"with {outlooks.TIES}, as on dry days, some categories were not equally frequent"


def _of_many(last: xr.Dataset) -> Iterator[str]:
    issued = last["forecast"]
    yield f"for {labels.text(last['valid_time'].values[()])}: {spread(issued.values) or 'none'}"
    widths = {
        f"width of the {100 * issued.attrs['level']:g}% interval": last["upper"] - last["lower"]
    }
    for name, each in (widths | _quantiles(last)).items():
        yield f"{name}: {spread(each.values) or 'none'}"
    if "probability" in last:
        held = last[["probability", "edges", "lower", "upper"]].compute()
        chances, is_tied = held["probability"], outlooks.is_tied(held)
        likeliest = chances.fillna(0).argmax("category")
        is_told = chances.notnull().all("category") & ~is_tied
        counts = np.bincount(likeliest.values[is_told.values], minlength=last.sizes["category"])
        names = outlooks.names(len(counts))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_COLUMNS])
        parts = [f"{names[at]} in {counts[at]:,}" for at in commonest]
        parts += [f"{outlooks.TIES} in {int(is_tied.sum()):,}"] * bool(is_tied.any())
        yield f"likeliest: {', '.join(parts)}"


def _quantiles(result: xr.Dataset) -> dict[str, xr.DataArray]:
    if "quantiles" not in result:
        return {}
    picked = result["quantiles"].isel(quantile=_some(result, "quantile"))
    return {_quantile(q): picked.sel(quantile=q, drop=True) for q in picked["quantile"].values}


def _chances(result: xr.Dataset) -> dict[str, xr.DataArray]:
    if "probability" not in result:
        return {}
    names, chances = outlooks.names(result.sizes["category"]), result["probability"]
    return {names[at]: chances.isel(category=at, drop=True) for at in _some(result, "category")}


def _quantile(level: float) -> str:
    return f"{100 * level:g}% quantile"


def _some(result: xr.Dataset, dim: str) -> list[int]:
    return [int(at) for at in lines.evenly(result.sizes[dim], _MOST_COLUMNS)]


def _some_leads(result: xr.Dataset, most: int) -> list[int]:
    """Counted from the end, so that a single one is the longest."""
    return [-1 - int(at) for at in lines.evenly(result.sizes["lead"], most)[::-1]]
