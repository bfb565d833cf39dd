"""Skill against the baselines: curves over the lead, or maps of where it is significant."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import DECLARED
from xr_embed.analyses.skill_outputs import period_dim
from xr_embed.fronts.plots import canvas, curves, fields, geometry, labels, lines, maps, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.kernels.prediction.settings import BASELINES, SWEPT

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LEADS_ALONE, _LEADS_IN_A_ROW = 3, 2  # of maps
_WIDEST_LINEAR = 4  # of ratios; over less, a logarithmic axis has too few ticks


def skill(result: xr.Dataset, ax: Place) -> Axes | Figure:
    names = ("rps", *DECLARED["skill"].variables)  # whoever asks for categories wants their score
    score = next(result[name] for name in names if name in result)
    period = period_of(score)
    series = [dim for dim in score.dims if dim not in ("forecaster", "lead", period)]
    if "skill_score" in result:
        judged = without_baselines(result)
        first = {dim: 0 for dim in judged["skill_score"].dims if dim not in series}
        one = judged["skill_score"].isel(first, drop=True)
        if _is_grid(one):
            return _maps(judged, geometry.geometry_of(one), ax)
        if period in score.dims:
            return _through_the_year(judged, period, ax)
    if len(series) == 1 and series[0] in SWEPT and score[series[0]].dtype.kind in "iuf":
        return _sweep(score, series[0], ax)
    return _over_lead(score, ax)


def period_of(score: xr.DataArray) -> str:
    """The dimension of months or seasons, if there is one."""
    return period_dim(score.attrs.get("by", ""))


def baseline_names(scores: xr.DataArray | xr.Dataset) -> list[str]:
    return [name for name in BASELINES if name in scores["forecaster"].values]


def without_baselines(result: xr.Dataset) -> xr.Dataset:
    """Where every forecaster has been judged, keep the first, and the others but the baselines."""
    if "forecaster" not in result["skill_score"].dims:
        return result
    is_model = ~np.isin(result["forecaster"].values, baseline_names(result))
    is_model[0] = True
    return result.isel(forecaster=is_model)


def _is_grid(one: xr.DataArray) -> bool:
    sizes = {dim: size for dim, size in one.sizes.items() if size > 1 and dim not in SWEPT}
    if np.prod(list(sizes.values())) <= lines.COLOURS:
        return False
    if geometry.has_places(one):
        return all(one.sizes[dim] > 1 for dim in geometry.map_dims(one))
    spanning = geometry.map_dims(one)
    return len(spanning) == 2 and all(d in sizes and one[d].dtype.kind in "iuf" for d in spanning)


def _by_forecaster(score: xr.DataArray) -> dict[str, xr.DataArray]:
    if "forecaster" not in score.dims:
        return {"": score}
    names = labels.along(score, "forecaster")
    return {name: score.isel(forecaster=i, drop=True) for i, name in enumerate(names)}


def _over_lead(score: xr.DataArray, ax: Place) -> Axes:
    y_label, models = labels.quantity(score), _by_forecaster(score)
    many = lines.are_many(next(iter(models.values())), "lead", len(models))
    series = lines.series_dims(score, "forecaster", "lead", period_of(score), *SWEPT)
    several = many or any(score.sizes[dim] > 1 for dim in series)
    # Series in different units, such as prices, can share an axis only as ratios.
    if (
        several
        and score.name in ("rmse", "mae", "crps")
        and "persistence" in models
        and len(models) > 1
    ):
        baseline = models["persistence"]
        ratios = score / baseline.where(baseline > 0)
        models = _by_forecaster(ratios)
        y_label = f"{score.name} over that of persistence"
        ax = canvas.panel(ax)
        if many:
            del models["persistence"]
            ax.axhline(1, **canvas.GUIDE)
        if ratios.max() > _WIDEST_LINEAR:
            ax.set_yscale("log", base=2)
            ax.yaxis.set_major_formatter("{x:g}")
    return curves.over_counts(models, "lead", labels.samples("lead", score), y_label, ax)


def _sweep(score: xr.DataArray, swept: Hashable, ax: Place) -> Axes:
    """The score at the longest lead against a parameter."""
    last = score.isel(lead=score["lead"].values.argmax()).sortby(swept)
    return curves.over_counts(
        _by_forecaster(last), str(swept), str(swept), labels.quantity(last), ax
    )


def _through_the_year(result: xr.Dataset, period: Hashable, ax: Place) -> Figure:
    """The skill score by month or season and lead, for each of a few series and models."""
    score = result["skill_score"]
    others = lines.series_dims(score, period, "lead")
    layers, left_out = maps.few_layers(result, others)
    x = xr.DataArray(np.arange(score.sizes[period]), attrs=score[period].attrs)
    y = xr.DataArray(score["lead"].values, attrs={"long_name": labels.samples("lead", score)})
    places = geometry.Geometry(("lead", period), x, y, True, (labels.along(score, period), []))
    axes = maps.map_panels(ax, len(layers), min(len(layers), 2), places)
    palette = palettes.palette_of(score)
    for panel, (name, layer) in zip(axes, layers, strict=True):
        _score_map(panel, places, layer, palette, labels.joined(["skill score", name]))
        canvas.whole_ticks(panel.yaxis)
    return fields.titled(axes[0], ax, labels.joined([labels.selection(score), left_out]))


def _maps(result: xr.Dataset, places: geometry.Geometry, ax: Place) -> Figure:
    """The score at a few leads, and the horizon; a row of them for each of a few layers."""
    score = result["skill_score"]
    layers, left_out = maps.few_layers(result, lines.series_dims(score, "lead", *places.dims))
    leads = lines.evenly(score.sizes["lead"], _LEADS_ALONE if len(layers) == 1 else _LEADS_IN_A_ROW)
    in_layer = len(leads) + ("horizon" in result)
    columns = 2 if len(layers) == 1 and in_layer == 4 else in_layer
    axes = maps.map_panels(ax, in_layer * len(layers), columns, places)
    panels, palette = iter(axes), palettes.palette_of(score.isel(lead=leads))
    for name, layer in layers:
        for lead in leads:
            at = layer.isel(lead=lead)
            title = f"skill score at {labels.lead(at['lead'], score)}"
            _score_map(next(panels), places, at, palette, labels.joined([title, name], "\n"))
        if "horizon" in result:
            panel, horizons = next(panels), palettes.palette_of(result["horizon"])
            maps.draw_map(panel, places, layer["horizon"], layer.get("status"), horizons)
            title = labels.samples("horizon against climatology and trend", score)
            places.frame(panel, labels.joined([title, name], "\n"))
    return fields.titled(axes[0], ax, labels.joined([labels.selection(score), left_out]))


def _score_map(
    ax: Axes, places: geometry.Geometry, result: xr.Dataset, palette: palettes.Palette, title: str
) -> None:
    keys = maps.stipple(ax, places, result)
    maps.draw_map(ax, places, result["skill_score"], result.get("status"), palette, keys)
    places.frame(ax, title)
