"""Fans, outlooks and reliability show the distribution that they were given."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.collections import QuadMesh
from scipy.stats import norm

import xr_embed
from tests.test_plots import _plain_axes_and_no_windows, legend_of, noise  # noqa: F401  # a fixture

MEAN = {"model": "mean"}


def bands(ax):
    """The least and the greatest value of each, the widest first."""
    heights = (each.get_paths()[0].vertices[:, 1] for each in ax.collections)
    return [(each.min(), each.max()) for each in heights]


def test_mirrored_quantiles_are_bands_and_others_are_lines():
    result = noise(time=100).embed.forecast(4, quantiles=[0.01, 0.25, 0.75], **MEAN)
    [ax] = xr_embed.plot(result).axes
    far, low, high = result.quantiles.transpose("quantile", ...)
    assert bands(ax) == [(result.lower.min(), result.upper.max()), (low.min(), high.max())]
    np.testing.assert_array_equal(ax.lines[-1].get_ydata(), far)
    assert legend_of(ax) == ["forecast", "50% interval", "90% interval", "1% quantile"]
    assert bands(result.quantiles.embed.plot.forecast()) == [(low.min(), high.max())]


def test_members_give_the_fan_of_their_quantiles():
    da = noise(time=100)
    members = da.embed.forecast(4, members=200, **MEAN).members
    [ax] = xr_embed.plot(members).axes
    np.testing.assert_allclose(bands(ax), bands(da.embed.plot.forecast(4, **MEAN)), atol=0.02)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], members.T[:20])
    assert legend_of(ax)[-1] == "20 of 200 members"


def test_a_forecast_of_means_follows_the_records_means():
    da = noise(time=100)
    da[80] = np.nan
    ax = da.embed.plot.forecast(4, average=3, **MEAN)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), da.rolling(time=3).mean()[-60:])
    assert ax.get_title() == "means of 3 samples"


def grid():
    """With land at [0, 0], and a constant at [0, 1]."""
    da = noise(lat=3, lon=4, time=100).assign_coords(lat=[0.0, 10, 20], lon=[0.0, 10, 20, 30])
    da[0, 0], da[0, 1] = np.nan, 2
    return da


def painted(ax):
    meshes = (each for each in ax.collections if isinstance(each, QuadMesh))
    return [each.get_array().filled(np.nan) for each in meshes]


def test_a_map_shows_its_uncertainty_and_the_status_only_for_a_refusal():
    da = grid()
    result = da.embed.forecast(2, **MEAN)
    for shown, lead in ((result, 2), (result.sel(lead=1), 1)):
        _, width = xr_embed.plot(shown).axes
        assert width.get_title() == "width of the 90% interval"
        np.testing.assert_allclose(painted(width)[-1], (result.upper - result.lower).sel(lead=lead))
    da[1, 1, 1:] = np.nan
    assert da.embed.plot.forecast(2, **MEAN).axes[2].get_title() == "status"


def test_the_map_of_terciles_shades_the_likeliest_and_masks_ties():
    da = grid()
    da[0, 2] = (da[0, 2] - 0.1).clip(0)  # dry half of the time
    result = da.embed.forecast(categories=3, limits=(0, None), **MEAN)
    result = xr.concat([result[{"lat": [0]}], da[1:].embed.forecast(categories=3, **MEAN)], "lat")
    result.probability[1:] = result.probability[0, 3] = [0.35, 0.3, 0.35]
    result.probability[1, :3, 0] = [[0.5, 0.3, 0.2], [0.25, 0.45, 0.3], [0.1, 0.1, 0.8]]
    [ax] = xr_embed.plot(result).axes
    even, tied, land, *terciles = painted(ax)
    assert np.isfinite(even).sum() == 6
    assert np.argwhere(np.isfinite(tied)).tolist() == [[0, 1], [0, 2]]
    assert np.argwhere(np.isfinite(land)).tolist() == [[0, 0]]
    for at, (cells, chance) in enumerate(zip(terciles, (50, 45, 80), strict=True)):
        assert cells[1, at] == np.nansum(cells) == chance
    assert [bar.get_ylabel().split()[0] for bar in ax.child_axes] == ["below", "near", "above"]


def test_bars_tell_land_from_ties():
    result = grid()[0].embed.forecast(categories=3, **MEAN)
    [ax] = xr_embed.plot(result.drop_vars("forecast")).axes
    assert [text.get_text() for text in ax.texts[-2:]] == ["none", "ties at an edge"]
    assert [bar.get_width() > 0 for bar in ax.containers[0]] == [False, False, True, True]


@pytest.mark.parametrize("count", [2, 5, 10])
def test_any_number_of_categories_is_drawn(count):
    chances = grid().embed.forecast(2, categories=count, **MEAN).probability
    assert "likeliest category" in xr_embed.plot(chances).axes[0].get_title()
    [ax] = xr_embed.plot(chances[1, 1]).axes
    widths = [[bar.get_width() for bar in each] for each in ax.containers]
    np.testing.assert_allclose(widths, 100 * chances[1, 1].T, atol=1e-9)
    with pytest.raises(ValueError, match="give all categories"):
        xr_embed.plot(chances.isel(category=slice(1, None)))


def issued(spread=1.0, least=-np.inf, members=0):
    """Normal forecasts, and outcomes of spread 1 about their means; all cut off at `least`."""
    means, errors = noise(part=2, init=40_000)
    levels = (np.arange(members) + 0.5) / members if members else np.arange(1, 20) / 20
    dim = "member" if members else "quantile"
    steps = xr.DataArray(norm.ppf(levels), {dim: levels})
    edges = xr.DataArray([0.0, 1.0], {"edge": [1, 2]})
    below = norm.cdf((edges - means) / spread)
    chances = np.diff(below, axis=0, prepend=0, append=1)
    values = {
        "observed": means + errors,
        "lower": (means + spread * norm.ppf(0.05)).assign_attrs(level=0.9),
        "upper": (means + spread * norm.ppf(0.95)).assign_attrs(level=0.9),
        "members" if members else "quantiles": means + spread * steps,
    }
    result = xr.Dataset(values).clip(least).assign(edges=edges)
    return result.assign(
        probability=xr.DataArray(chances, {"category": [1, 2, 3], "init": means.init})
    )


def heights(histogram):
    return np.array([bar.get_height() for bar in histogram.patches])


@pytest.mark.parametrize("members", [0, 9, 50])
@pytest.mark.parametrize("least", [-np.inf, -1, 0])
def test_reliable_forecasts_are_flat_and_on_the_diagonal_with_any_ties(least, members):
    diagram, histogram = xr_embed.plot(issued(1, least, members), reliability=True).axes
    np.testing.assert_allclose(heights(histogram), 1, atol=0.08)
    for line in diagram.lines[:2]:
        np.testing.assert_allclose(line.get_ydata(), line.get_xdata(), atol=0.03)


def test_overconfident_forecasts_give_the_u_of_the_closed_form():
    result = issued(spread=0.5)
    diagram, histogram = xr_embed.plot(result, reliability=True).axes
    below = norm.cdf(0.5 * norm.ppf(np.arange(11) / 10))
    np.testing.assert_allclose(heights(histogram), 10 * np.diff(below), atol=0.06)
    said, seen = diagram.lines[1].get_xydata()[1:-1].T
    np.testing.assert_allclose(seen, norm.cdf(0.5 * norm.ppf(said)), atol=0.04)
    diagram, _ = xr_embed.plot(result.drop_vars("probability"), reliability=True).axes
    np.testing.assert_allclose(diagram.lines[0].get_ydata(), below[1:-1], atol=0.01)


def test_reliability_pools_the_series_that_change_also_lazily():
    figure, lazy = (da.embed.plot.reliability(2, **MEAN) for da in (grid(), grid().chunk(lat=1)))
    assert figure.get_suptitle() == "970 forecasts of 10 series at 1 sample to 2 samples"
    np.testing.assert_allclose(heights(figure.axes[1]), heights(lazy.axes[1]))
    land = grid()[0, 0].embed.plot.reliability(**MEAN)
    assert land.axes[0].texts[0].get_text() == "no forecast has an outcome to test it"


def test_reliability_needs_outcomes():
    da = noise(time=100)
    with pytest.raises(ValueError, match="needs a whole hindcast"):
        xr_embed.plot(da.embed.forecast(**MEAN), reliability=True)
    with pytest.raises(ValueError, match="reliability=True"):
        da.embed.hindcast(**MEAN).forecast.embed.plot.reliability()


def test_skill_is_drawn_by_the_scores_of_the_distribution():
    scores = noise(asset=2, time=100).embed.skill(2, categories=3, model="linear")
    [ax] = xr_embed.plot(scores.isel(asset=0)).axes
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), scores.rps[0, 0])
    assert xr_embed.plot(scores.crps).axes[0].get_ylabel() == "crps over that of persistence"
