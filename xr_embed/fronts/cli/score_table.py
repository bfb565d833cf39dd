"""The scores of a skill assessment, as a few lines of text."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from xr_embed.fronts.cli.forecast_tables import about_means
from xr_embed.fronts.cli.tables import MEDIANS, PASSING, aligned, count_significant, median
from xr_embed.fronts.plots import labels, lines
from xr_embed.fronts.plots.skill import baseline_names, period_of, without_baselines
from xr_embed.kernels.prediction.settings import SWEPT

_MOST_ROWS = 24  # but each model, period and value of a sweep gets one
_OF_ODDS = ("crps", "rps")  # the scores of the distribution


def score_table(result: xr.Dataset) -> Iterator[str]:
    """A row per model, period and lead. Several series give medians, and a count of the skilful."""
    rmse = result["rmse"].compute()
    scores = result[["skill_score", "p_value", "horizon"]].compute()
    errors = {"rmse": rmse} | {name: result[name].compute() for name in _OF_ODDS if name in result}
    for name, each in errors.items():
        own = each if "forecaster" in scores.dims else each.isel(forecaster=0, drop=True)
        best = each.sel(forecaster=baseline_names(each)).min("forecaster")
        scores = scores.assign({name: own, f"best {name}": best})
    scores = without_baselines(scores)

    apart = [
        dim for dim in ("forecaster", period_of(rmse), *SWEPT) if dim in scores["p_value"].dims
    ]
    shape = [scores.sizes[dim] for dim in apart]
    leads = lines.evenly(scores.sizes["lead"], max(_MOST_ROWS // int(np.prod(shape)), 1))
    is_one = scores["horizon"].size == np.prod(shape)
    verdict = "p" if is_one else PASSING
    heads = [rmse.attrs["by"] if dim == period_of(rmse) else dim for dim in apart]
    rows = [[*heads, "lead", "rmse", "best baseline", "skill score", verdict, "horizon"]]
    rows[0] += [word for name in list(errors)[1:] for word in (name, "best baseline")]
    for index in np.ndindex(*shape):
        part = scores.isel(dict(zip(apart, index, strict=True)))
        names = [labels.text(part[dim].values[()]) for dim in apart]
        for lead in leads:
            at = part.isel(lead=lead)
            pairs = [median(at[key], ".4g") for name in errors for key in (name, f"best {name}")]
            passed = median(at["p_value"], ".2g") if is_one else count_significant(at["p_value"])
            horizon = median(at["horizon"], "g") if lead == leads[0] else ""
            score = median(at["skill_score"], ".3f")
            rows.append([*names, str(at["lead"].item()), *pairs[:2], score, passed, horizon])
            rows[-1] += pairs[2:]

    if not is_one:
        yield MEDIANS
    yield from aligned(rows)
    yield "the horizon is against the climatology and the trend, not the best baseline"
    yield from about_means(rmse)
