"""Networks: which links are found, what their numbers are, and what is refused."""

import dask
import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests import coupled, networks
from tests.real_data import real_file
from tests.test_cross_map import noise
from tests.test_every_method import refuse_to_compute
from tests.test_transfer_entropy import reasons


def chain(n=600):
    """a drives b at lag 2, and b holds c back at lag 1."""
    panel = noise(node=3, n=n).assign_coords(node=["a", "b", "c"])
    panel[1] += panel[0].shift(time=2, fill_value=0)
    panel[2] -= panel[1].shift(time=1, fill_value=0)
    return panel


def links(result):
    return sorted(driver + node for node, driver in result.link.to_series().loc[lambda s: s].index)


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param({}, id="linear"),
        pytest.param({"effects": (networks.linear, np.square)}, id="squares"),
        pytest.param({"seen": networks.in_seasons_with_trends}, id="seasons"),
        pytest.param({"shocks": networks.with_factor(0.6)}, id="factor"),
        pytest.param({"seen": networks.with_gaps}, id="gaps"),
        pytest.param({"feedback": True}, id="feedback"),
    ],
)
def test_known_links_are_found_at_their_lags(kind):
    known = networks.generated(0, 16, **kind)
    result = known.panel.embed.network("node")
    found = result.link.values & (result.lag.values == known.lags)
    assert found.sum() >= 14
    assert result.link.values[known.lags == 0].sum() <= 2


@pytest.mark.parametrize("estimator", ["auto", "gaussian"])
def test_a_chain_has_no_short_cut(estimator):
    panel = chain()
    result = panel.embed.network("node", estimator=estimator)
    assert links(result) == ["ab", "bc"]
    assert panel[2].embed.transfer_entropy(panel[0], estimator=estimator).p_value < 1e-6
    # Closed forms: b's unit shock beside a's, and c's beside the two that b holds.
    at = {"node": xr.DataArray(["b", "c"]), "driver": xr.DataArray(["a", "b"])}
    np.testing.assert_allclose(result.strength.sel(at), [0.5**0.5, -((2 / 3) ** 0.5)], atol=0.04)
    np.testing.assert_allclose(result.transfer_entropy.sel(at), np.log2([2, 3]) / 2, atol=0.1)
    bits = -np.log2(1 - result.strength.sel(at) ** 2) / 2
    np.testing.assert_allclose(result.transfer_entropy.sel(at), bits)


def test_two_nodes_give_the_test_of_a_pair():
    x, y = (each[0] for each in coupled.drawn(coupled.correlated_shocks(0.6), 1, 2000))
    result = xr.concat([x, y], "node").embed.network("node")
    pair = y.embed.transfer_entropy(x)
    np.testing.assert_allclose(result.p_value[1, 0], pair.p_value, rtol=0.1)
    for name in ("transfer_entropy", "lag"):
        np.testing.assert_allclose(result[name][1, 0], pair[name], rtol=1e-6)
    np.testing.assert_allclose(result.same_step, [[1, 0.6], [0.6, 1]], atol=0.04)


@pytest.mark.parametrize("level", [0.05, 0.5])
def test_links_are_the_discoveries_of_each_network(level):
    panels = xr.concat([networks.generated(0, 6).panel, networks.generated(1, 6).panel], "place")
    result = panels.embed.network("node", level=level)
    tests = result.p_value.where(result.node != result.driver)
    assert (result.link == (xr_embed.q_values(tests, ["node", "driver"]) <= level)).all()
    assert not result.link.values[:, range(6), range(6)].any()


def test_shared_factors_make_no_links():
    returns = xr.DataArray(networks.portfolios(np.random.default_rng(0), (12, 2000)))
    assert not returns.embed.network("dim_0", estimator="gaussian").link.any()


def test_a_hidden_driver_misleads_unless_it_is_given():
    early, late, common = (each[0] for each in coupled.drawn(coupled.common_driver(), 1))
    panel = xr.concat([early, late], "node").assign_coords(node=["a", "b"])
    assert "ab" in links(panel.embed.network("node"))
    assert links(panel.embed.network("node", given=common)) == []


def test_gaps_in_one_series_cost_the_others_nothing():
    panel = xr.concat([chain(), noise(1, node=1, n=600).assign_coords(node=["d"])], "node")
    gappy = panel.copy()
    gappy[3, :400] = gappy[3, ::7] = np.nan
    whole, left = (each.embed.network("node") for each in (panel, gappy))
    assert links(left) == ["ab", "bc"]
    assert (left.status == 0).all()
    evidence = [np.log(each.p_value.values[[1, 2], [0, 1]]) for each in (whole, left)]
    np.testing.assert_allclose(*evidence, rtol=0.05)


@pytest.mark.parametrize("kept", [30, 45, 60])
def test_noise_that_starts_late_drives_nothing(kept):
    panel = networks.generated(0, 6, seen=networks.in_seasons_with_trends).panel
    late = panel.copy(data=np.random.default_rng(kept).normal(size=panel.shape))
    late[:, :-kept] = np.nan
    found = xr.concat([panel, late.assign_coords(node=range(6, 12))], "node").embed.network("node")
    p = found.p_value[:6, 6:]
    assert not (p < 1e-4).any()
    assert p.count() or kept < 60


def test_series_without_a_result_say_why_and_spoil_no_other():
    rest = noise(1, node=3, n=600).assign_coords(node=["d", "e", "f"])
    rest[0], rest[1], rest[2, 12:] = np.nan, 2.0, np.nan
    result = xr.concat([chain(), rest], "node").embed.network("node")
    assert links(result) == ["ab", "bc"]
    for side in (result.isel(node=0), result.isel(driver=0)):
        assert reasons(side) == ["ok"] * 3 + ["no_data", "constant", "too_short"]
        assert side.p_value.notnull().values.tolist() == [True] * 3 + [False] * 3


def test_units_and_order_change_nothing():
    panel = networks.generated(0, 5).panel
    other = (panel * 10.0**panel.node + 273)[::-1]
    xr.testing.assert_allclose(
        other.embed.network("node").sortby(["node", "driver"]), panel.embed.network("node")
    )


def test_a_copy_drives_nothing_of_its_original():
    panel = xr.concat([chain(), 32 + 1.8 * chain()[:1].assign_coords(node=["f"])], "node")
    result = panel.embed.network("node")
    assert (result.p_value.sel(node=["a", "f"], driver=["a", "f"]) == 1).all()


def test_it_maps_lazily_over_other_dimensions():
    panels = noise(place=3, node=4)
    with dask.config.set(scheduler=refuse_to_compute):
        lazy = panels.chunk(place=1, node=2).embed.network("node", given=noise(1, place=3))
    alone = panels[1].embed.network("node", given=noise(1, place=3)[1])
    xr.testing.assert_equal(lazy.isel(place=1).compute(), alone)


def test_stacked_cells_can_be_nodes():
    cells = noise(lat=2, lon=2).assign_coords(lat=[0, 5], lon=[1, 2]).stack(cell=["lat", "lon"])
    assert cells.embed.network("cell").link.sizes == {"cell": 4, "driver": 4}


@pytest.mark.parametrize(
    ("da", "settings", "message"),
    [
        (noise(site=2), {}, "nodes='node' is not a dimension of series; name one of: site"),
        (noise(), {}, "the data has only time"),
        (noise(node=1), {}, "from 2 to 500$"),
        (noise(node=501), {}, "has 501 series, and a network takes from 2 to 500; select"),
        (noise(node=2, driver=2), {}, "already has 'driver'"),
        (noise(node=2), {"level": 5}, "level=5 is out of range"),
        (noise(node=2), {"max_lag": 0}, "max_lag=0 is out of range"),
        (noise(node=2), {"estimator": "kraskov"}, "is unknown"),
        (xr.DataArray(np.broadcast_to(0.0, (500, 20_001)), dims=("node", "time")), {}, "is 20,000"),
    ],
)
def test_bad_arguments(da, settings, message):
    with pytest.raises(ValueError, match=message):
        da.embed.network("node", **settings)


def test_the_recharge_oscillator_is_in_the_network_of_climate_modes():
    indices = xr.load_dataset(real_file("XRO_indices_oras5.nc")).to_dataarray("index")
    result = indices.embed.network("index")
    charge = result.sel(index="Nino34", driver="WWV")
    discharge = result.sel(index="WWV", driver="Nino34")
    assert charge.link
    assert discharge.link
    assert discharge.strength < 0 < charge.strength


def test_given_may_be_other_series_of_the_same_panel():
    panel = chain()
    ends, middle = panel.sel(node=["a", "c"]), panel.sel(node=["b"])
    assert links(ends.embed.network("node")) == ["ac"]
    assert links(ends.embed.network("node", given=middle)) == []
    more = xr.concat([middle, noise(1, node=2, n=600).assign_coords(node=["d", "e"])], "node")
    assert links(ends.embed.network("node", given=more)) == []


def test_a_series_that_is_mostly_quiet_gathers_no_drivers():
    panel = noise(node=20, n=1500)
    panel[0, 200:] *= 0.001
    assert panel.embed.network("node").p_value[0].min() > 0.001
    assert panel[0].embed.transfer_entropy(panel[1:]).p_value.min() > 0.001
