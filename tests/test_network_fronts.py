"""A network's graph, matrix and summary show its links, and in the right direction."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import to_hex

import xr_embed
from tests.test_command_line import run  # noqa: F401  # a fixture
from tests.test_plots import (  # noqa: F401  # the first is a fixture
    NAMES,
    _plain_axes_and_no_windows,
    legend_of,
    rendered_words,
)
from xr_embed.fronts.cli.findings import too_few_surrogates

A, B, C, D = NAMES
# Each link's lag and kind.
LINKS = {(A, B): ("2", "positive"), (B, A): ("1", "negative"), (B, C): ("3", "nonlinear")}


def panel(seed=0, names=NAMES):
    x = np.random.default_rng(seed).normal(size=(4, 500))
    for t in range(3, 500):
        x[:3, t] += -0.3 * x[1, t - 1], 0.7 * x[0, t - 2], 0.3 * x[1, t - 3] ** 2
    coords = {"site": names, "time": xr.date_range("1980", periods=500, freq="MS")}
    return xr.DataArray(x, coords, name="x")


@pytest.fixture(scope="module")
def found():
    return panel().embed.network("site", level=0.001)


def texts(ax, kind):
    return [each for each in ax.texts if each.get_gid() == kind]


def read_graph(ax):
    """The links as a reader sees them: by the arrows' ends, the nearest numbers and the key."""
    ax.figure.draw_without_rendering()
    nodes = {each.get_text(): np.array(each.xy) for each in texts(ax, "name")}
    keys = zip(ax.get_legend().legend_handles, legend_of(ax), strict=True)
    kinds = {to_hex(key.get_facecolor()): word for key, word in keys if word.isalpha()}
    read = {}
    for arrow in ax.patches:
        outline = arrow.get_path().vertices[:-1]
        tail = min(nodes, key=lambda name: np.hypot(*(outline[0] - nodes[name])))
        others = nodes.keys() - {tail}
        head = min(others, key=lambda name: np.hypot(*(outline - nodes[name]).T).min())
        drawn = arrow.get_path().transformed(ax.transData)
        [lag] = (
            each.get_text()
            for each in texts(ax, "lag")
            if drawn.contains_point(ax.transData.transform(each.get_position()))
        )
        read[tail, head] = lag, kinds[to_hex(arrow.get_facecolor())]
    return read


def rings(ax):
    rows, columns = (
        [t.get_text() for t in each] for each in (ax.get_yticklabels(), ax.get_xticklabels())
    )
    spots = {each.get_position(): each.get_text() for each in ax.texts}
    return {(rows[row], columns[column]): lag for (column, row), lag in spots.items()}


@pytest.mark.parametrize("form", ["fresh", "turned", "stored", "shuffled", "lazy"])
def test_arrows_and_rings_run_from_the_driver(found, form, tmp_path):
    found.to_netcdf(tmp_path / "found.nc")
    result = {
        "fresh": found,
        "turned": found.transpose(),
        "stored": xr.load_dataset(tmp_path / "found.nc"),
        "shuffled": found.isel(site=[2, 0, 3, 1]),
        "lazy": found.chunk(),
    }[form]
    graph, matrix = xr_embed.plot(result).axes
    assert read_graph(graph) == LINKS
    assert rings(matrix) == {pair: lag for pair, (lag, _) in LINKS.items()}
    assert "3 of 12 pass at a false discovery rate of 0.1%" in graph.get_title()
    assert "numbers: lag [months]" in legend_of(graph)


def test_a_stronger_link_is_wider(found):
    graph = xr_embed.plot(found).axes[0]
    widths = {
        to_hex(each.get_facecolor()): each.get_arrowstyle().tail_width for each in graph.patches
    }
    bits = found.transfer_entropy.where(found.link)
    ratio = max(widths.values()) / min(widths.values())
    assert ratio == pytest.approx(float(np.sqrt(bits.max() / bits.min())))


def test_a_single_ax_gets_the_graph_with_the_names_as_typed():
    _, ax = plt.subplots()
    assert panel().embed.plot.network("site", level=0.001, ax=ax) is ax
    assert read_graph(ax) == LINKS
    assert all(f">{each}<" in rendered_words(ax) for each in NAMES)


@pytest.mark.parametrize(
    ("lon", "drawn"),
    [
        ([-120, -100, -70, -90], [-120, -100, -70, -90]),
        ([170, -175, -160, 178], [170, 185, 200, 178]),
        ([350, 5, 20, 0], [-10, 5, 20, 0]),
    ],
)
def test_nodes_with_places_lie_on_a_map(found, lon, drawn):
    lat = [10, 40, 20, -15]
    graph = xr_embed.plot(found.assign_coords(lon=("site", lon), lat=("site", lat))).axes[0]
    assert [each.xy for each in texts(graph, "name")] == [*zip(drawn, lat, strict=True)]
    assert read_graph(graph) == LINKS


@pytest.mark.parametrize("lon", [[5, 5, 6, 7], [4, np.nan, 6, 7]])
def test_nodes_without_a_place_each_lie_on_a_circle(found, lon):
    graph = xr_embed.plot(found.assign_coords(lon=("site", lon), lat=("site", [3] * 4))).axes[0]
    assert np.hypot(*np.transpose([each.xy for each in texts(graph, "name")])) == pytest.approx(1)


def test_a_selection_keeps_its_links(found):
    def pairs(result):
        return read_graph(xr_embed.plot(result).axes[0]).keys()

    assert pairs(found.sel(driver=B)) == {(B, A), (B, C)}
    assert pairs(found.sel(site=C)) == {(B, C)}
    assert pairs(found.sel(site=[A, B], driver=[A, B])) == {(A, B), (B, A)}


@pytest.mark.parametrize(
    ("relabel", "names"),
    [
        (lambda da: da.drop_vars("site"), ["0", "1"]),
        (lambda da: da.drop_vars("site").assign_coords(name=("site", NAMES)), [A, B]),
        (lambda da: da.assign_coords(site=[*"aabc"]), ["a", "a (2)"]),
        (
            lambda da: da.rename(site="k").expand_dims(j=[7]).stack(site=["j", "k"]),
            [f"7, {A}", f"7, {B}"],
        ),
    ],
)
def test_nodes_may_be_unlabelled_alike_or_stacked(relabel, names):
    graph, matrix = relabel(panel()).embed.plot.network("site", level=0.001).axes
    assert read_graph(graph)[tuple(names)] == LINKS[A, B]
    assert rings(matrix)[tuple(names)] == "2"


@pytest.mark.parametrize("name", ["strength", "same_step", "p_value", "lag", "link"])
def test_one_variable_gives_its_matrix(found, name):
    placed = found.assign_coords(lon=("site", [1, 2, 3, 4]), lat=("site", [1, 2, 3, 4]))
    [matrix] = xr_embed.plot(placed[name]).axes
    expected = np.where(np.eye(4), np.nan, found[name].transpose("driver", "site"))
    np.testing.assert_array_equal(matrix.images[0].get_array().filled(np.nan), expected)


def test_a_variable_is_drawn_without_the_arguments(found):
    assert found.strength.embed.plot.network().get_ylabel() == "from (driver)"
    with pytest.raises(TypeError, match="nodes"):
        panel().embed.plot.network()


@pytest.mark.parametrize(
    "change",
    [
        lambda found: found.rename(site="place"),
        lambda found: found.drop_vars("driver"),
        lambda found: found.drop_vars(["driver", "site"]),
    ],
)
def test_a_relabelled_result_keeps_its_matrix(found, change):
    matrix = xr_embed.plot(change(found)).axes[-1]
    assert {each.get_position() for each in matrix.texts} == {(1, 0), (0, 1), (2, 1)}


def test_a_result_without_its_drivers_gives_a_chart(found):
    chart = xr_embed.plot(found.strength.max("driver", keep_attrs=True)).axes[0]
    assert len(chart.get_yticklabels()) == len(NAMES)


def test_many_links_are_cut_to_the_strongest(found):
    many = found.isel(site=[1] * 30, driver=[0] * 30).assign_coords(
        site=range(30), driver=range(30)
    )
    graph = xr_embed.plot(many).axes[0]
    assert (len(graph.patches), len(texts(graph, "name"))) == (150, 30)
    assert "the strongest 150 of 870" in legend_of(graph)


def places():
    """The second place has the links of the first the other way round, and the third no data."""
    da = xr.concat([panel(), panel()[::-1].assign_coords(site=NAMES), panel() * np.nan], "lat")
    return da.assign_coords(lat=[10.0, 20.0, 30.0]).expand_dims(lon=[5.0])


def test_each_place_has_its_graph():
    first, second, third = places().embed.plot.network("site", level=0.001).axes
    assert read_graph(first) == LINKS
    assert read_graph(second).keys() == {(D, C), (C, D), (C, B)}
    assert second.get_title() == "lon = 5, lat = 20"
    assert legend_of(third) == ["no test: see status", "no result"]


def test_all_pairs_at_several_places_give_a_matrix_for_each():
    da = places()
    first, second, third = da.embed.plot.transfer_entropy(da.rename(site="driver")).axes
    assert (rings(first)[A, B], rings(second)[D, C], rings(third)) == ("2", "2", {})
    assert (A, B) not in rings(second)
    assert first.images[0].norm.vmax == second.images[0].norm.vmax


def test_of_many_places_those_without_data_are_left_out_first(found):
    cells = found.expand_dims(cell=40)
    figure = xr_embed.plot(cells.strength.where(cells.cell >= 35))
    assert [each.get_title() for each in figure.axes] == [f"cell = {n}" for n in range(35, 40)]
    assert "5 of 40 along cell" in figure.get_suptitle()


@pytest.mark.parametrize("method", ["network", "transfer_entropy"])
def test_windows_name_each_pair_by_its_arrow(method):
    da = panel()[:2]
    argument = "site" if method == "network" else da.rename(site="driver")
    windows = getattr(da.embed.rolling(300, 100), method)(argument)
    ax = xr_embed.plot(windows).axes[0]
    assert legend_of(ax) == [f"{A} → {B}", f"{B} → {A}"]
    shown = windows["strength" if method == "network" else method].sel(driver=A, site=B)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), shown)


def test_cells_on_a_map_need_no_names():
    cells = xr.DataArray(
        panel().values.reshape(2, 2, -1), {"lat": [5, 9], "lon": [20, 30]}, ("lat", "lon", "time")
    )
    graph = cells.stack(cell=["lat", "lon"]).embed.plot.network("cell", level=0.001).axes[0]
    assert (len(graph.patches), texts(graph, "name")) == (3, [])


@pytest.fixture
def printed(run, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    panel(names=[*"abcd"]).to_dataset("site").assign(e=("time", np.ones(500))).to_netcdf("in.nc")
    places().to_netcdf("places.nc")
    return lambda line: run(line, "-o", "out.nc", "--overwrite")


def test_the_variables_of_a_file_as_nodes(printed):
    words = printed("network in.nc --var * --nodes variable --level 0.001 --plot out.png")
    said = {line.split(":")[0].strip(): line for line in words.splitlines() if " drives " in line}
    assert said.keys() == {"a drives b", "b drives a", "b drives c"}
    strength = xr.load_dataset("out.nc").strength.sel(driver="a", variable="b").item()
    assert f"lag 2 months, partial correlation +{strength:.2f}," in said["a drives b"]
    assert "lag 1 month, partial correlation -0." in said["b drives a"]
    assert "lag 3 months, nonlinear" in said["b drives c"]
    assert "3 of 12 pairs are direct links, with q <= 0.001" in words
    assert "no result for e" in words
    assert int(xr.load_dataset("out.nc").link.sum()) == 3


def test_the_diagonal_is_not_counted(printed, run):  # noqa: F811
    assert "Status   12 ok\n" in printed("network in.nc --var a,b,c,d --nodes variable")
    assert " of 12 tests" in run("q-values out.nc -o q.nc")


def test_the_summary_of_several_networks_counts_each_link(printed):
    words = printed("network places.nc --nodes site --level 0.001")
    assert "6 of 24 pairs are direct links, with q <= 0.001 within each network" in words
    assert f"{D} drives {C} in 1 of 2: " in words


@pytest.mark.parametrize(("given", "count"), [("a,b,c,d", 12), ("a --anomalies", 3)])
def test_a_driver_that_is_given_points_to_network(printed, given, count):
    words = printed(f"transfer-entropy in.nc --var a,b,c,d --pairs variable --given {given}")
    assert f"no test of {count} pairs whose driver is also given" in words
    assert "xr-embed network --nodes variable" in words
    assert ("of 9 pairs pass" in words, "of 12 pairs pass" in words) == (count == 3, False)


def test_a_node_that_is_given_is_named(printed):
    assert "leave a out of --given" in printed("network in.nc --var a,b --nodes variable --given a")


def test_a_pair_is_named_before_its_place(printed):
    words = printed("transfer-entropy places.nc --pairs site --sel lat=10,20")
    assert f"{D} drives {C} (lon = 5, lat = 20): " in words


def test_pairs_that_pass_are_not_said_to_fail():
    about = {"other_dims": "driver", "surrogates": 19}
    p = xr.DataArray([[1, 0.05], [0.05, 1]], dims=("site", "driver"), attrs=about)
    assert not list(too_few_surrogates(xr.Dataset({"corr": p, "p_value": p})))
    p[0, 1] = 0.5
    assert "1 fail" in next(too_few_surrogates(xr.Dataset({"corr": p, "p_value": p})))
