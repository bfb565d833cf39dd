"""The scores of a skill assessment, as a few lines of text."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from xr_embed.analyses.discoveries import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts.plots import labels, lines
from xr_embed.fronts.plots.skill import baseline_names, without_baselines
from xr_embed.kernels.prediction.plan import SWEPT
from xr_embed.wording import printable

_MOST_ROWS = 24  # but each model, period and value of a sweep gets one


def score_table(result: xr.Dataset) -> Iterator[str]:
    """A row per model, period and lead. Several series give medians, and a count of the skilful."""
    rmse = result["rmse"].compute()
    scores = result[["skill_score", "p_value", "horizon"]].compute()
    own = {"rmse": rmse if "forecaster" in scores.dims else rmse.isel(forecaster=0, drop=True)}
    best = rmse.sel(forecaster=baseline_names(rmse)).min("forecaster")
    scores = without_baselines(scores.assign(own | {"best": best}))

    apart = [
        dim
        for dim in ("forecaster", rmse.attrs.get("by", ""), *SWEPT)
        if dim in scores["p_value"].dims
    ]
    shape = [scores.sizes[dim] for dim in apart]
    leads = lines.evenly(scores.sizes["lead"], max(_MOST_ROWS // int(np.prod(shape)), 1))
    is_one = scores["horizon"].size == np.prod(shape)
    verdict = "p" if is_one else f"q <= {FALSE_DISCOVERY_RATE}"
    rows = [[*map(str, apart), "lead", "rmse", "best baseline", "skill score", verdict, "horizon"]]
    for index in np.ndindex(*shape):
        part = scores.isel(dict(zip(apart, index, strict=True)))
        names = [labels.text(part[dim].values[()]) for dim in apart]
        for lead in leads:
            at = part.isel(lead=lead)
            errors = [_median(at[name], ".4g") for name in ("rmse", "best")]
            passed = _median(at["p_value"], ".2g") if is_one else _discoveries(at["p_value"])
            horizon = _median(at["horizon"], "g") if lead == leads[0] else ""
            score = _median(at["skill_score"], ".3f")
            rows.append([*names, str(at["lead"].item()), *errors, score, passed, horizon])

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if not is_one:
        yield "each column is a median over the series, by itself"
    for row in rows:
        cells = (cell.rjust(width) for cell, width in zip(row, widths, strict=True))
        yield printable("  ".join(cells).rstrip())
    yield "the horizon is against the mean and any climatology, not the best baseline"


def _median(values: xr.DataArray, form: str) -> str:
    return format(float(values.median()), form) if values.count() else "none"


def _discoveries(p: xr.DataArray) -> str:
    return f"{int((q_values(p) <= FALSE_DISCOVERY_RATE).sum()):,} of {int(p.count()):,}"
