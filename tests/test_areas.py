"""Each cell's area, against closed forms, pyproj's geodesics and a model's own cell bounds."""

import dask
import numpy as np
import pyproj
import pytest
import xarray as xr

import xr_embed
from tests.real_data import real_file
from xr_embed.fronts.cli.main import main
from xr_embed.mapping.areas import cell_areas

SPHERE = pyproj.Geod(a=6371e3, b=6371e3)
MAP = ("y", "x")
ROTATED = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +lon_0=18 +to_meter=0.0174532925199433"
# The projection, and the ends of x and y.
PROJECTIONS = {
    "north polar": ("+proj=stere +lat_0=90 +lat_ts=70", (-4e6, 4e6), (-4e6, 4e6)),
    "south polar": ("+proj=stere +lat_0=-90 +lon_0=100", (-2e6, 5e6), (3e6, -3e6)),
    "equal-area": ("+proj=laea +lat_0=90", (-5e6, 5e6), (-5e6, 5e6)),
    "conic": ("+proj=lcc +lat_1=30 +lat_2=60 +lat_0=50 +lon_0=180", (-3e6, 3e6), (-3e6, 2e6)),
    "sinusoidal": ("+proj=sinu", (0, 6e6), (1e6, 6e6)),
    "Mercator": ("+proj=merc", (0, 6e6), (-2e6, 9e6)),
    "rotated pole": (ROTATED, (-30, 20), (-25, 45)),
}


def projected(name, shape=(25, 21)):
    """A map of ones, and the areas of the polygons between its cells' corners."""
    text, xs, ys = PROJECTIONS[name]
    crs = pyproj.CRS(f"{text} +R=6371000")
    back = pyproj.Transformer.from_crs(crs, "+proj=longlat +R=6371000", always_xy=True).transform
    x, y = np.linspace(*xs, 2 * shape[1] + 1), np.linspace(*ys, 2 * shape[0] + 1)
    east, north = back(*np.meshgrid(x, y))
    areas = np.empty(shape)
    for j, i in np.ndindex(shape):
        corners = 2 * j + np.array([0, 0, 2, 2]), 2 * i + np.array([0, 2, 2, 0])
        areas[j, i] = abs(SPHERE.polygon_area_perimeter(east[corners], north[corners])[0])
    coords = {"lat": (MAP, north[1::2, 1::2]), "lon": (MAP, east[1::2, 1::2])}
    return xr.DataArray(np.ones(shape), coords, MAP), areas


def rectilinear(lat, lon):
    return xr.DataArray(np.ones((len(lat), len(lon))), {"lat": lat, "lon": lon})


def areas_of(grid):
    return cell_areas(grid, grid.dims).set_dims(grid.sizes).values


def assert_in_proportion(found, expected, rtol):
    np.testing.assert_allclose(found / np.nansum(found), expected / np.nansum(expected), rtol)


def noise_on(grid, length=40):
    values = np.random.default_rng(0).normal(size=(length, *grid.shape))
    days = xr.date_range("2000", periods=length)
    return xr.DataArray(values, {**grid.coords, "time": days}, ("time", *grid.dims), "v")


def shares(da, **keywords):
    state = [dim for dim in da.dims if dim != "time"]
    return da.embed.modes(3, d=1, state=state, reconstruct=False, **keywords).variance


def svd_shares(da, areas):
    weighed = ((da - da.mean("time")).values * np.sqrt(areas)).reshape(len(da), -1)
    power = np.linalg.svd(weighed, compute_uv=False) ** 2
    return power[:3] / power.sum()


@pytest.mark.parametrize("name", PROJECTIONS)
def test_places_alone_give_the_areas_of_a_projected_grid(name):
    grid, areas = projected(name)
    assert_in_proportion(areas_of(grid), areas, 0.04)  # the rim has neighbours on one side only
    assert_in_proportion(areas_of(grid)[1:-1, 1:-1], areas[1:-1, 1:-1], 0.004)
    np.testing.assert_allclose(areas_of(grid.T).T, areas_of(grid))


@pytest.mark.parametrize("name", ["north polar", "equal-area"])
def test_the_mode_of_the_larger_area_comes_first(name):
    grid, areas = projected(name)
    cap, rim = (grid.lat > 70).values, (grid.lat < 55).values
    turn = 2 * np.pi * np.arange(40)[:, None, None] / 20
    da = noise_on(grid).copy(
        data=np.sin(turn) * cap * np.sqrt(1.2 / areas[cap].sum())
        + np.cos(turn) * rim * np.sqrt(1 / areas[rim].sum())
    )
    np.testing.assert_allclose(shares(da)[:2], [1.2 / 2.2, 1 / 2.2], atol=0.002)


def test_a_rotated_grid_needs_no_true_latitudes():
    grid = rectilinear(np.arange(-20.0, 50, 5), np.arange(4.0)).rename(lat="rlat", lon="rlon")
    np.testing.assert_allclose(areas_of(grid)[:, 0], np.cos(np.radians(grid.rlat)))


@pytest.mark.parametrize("rows", [16, 64, 192])
def test_a_gaussian_grid_has_its_quadrature_weights(rows):
    sines, weights = np.polynomial.legendre.leggauss(rows)
    grid = rectilinear(np.degrees(np.arcsin(sines))[::-1], np.arange(0.0, 360, 90))
    assert_in_proportion(areas_of(grid)[:, 0], weights, 0.02)


def test_uneven_rows_and_columns_reach_halfway_to_their_neighbours():
    grid = rectilinear([-2.0, 0, 2, 6, 10, 20, 50, 80], [170.0, 174, 178, -179, -177, -176])
    bands = np.diff(np.sin(np.radians([-3, -1, 1, 4, 8, 15, 35, 65, 90])))
    assert_in_proportion(areas_of(grid), np.outer(bands, [4, 4, 3.5, 2.5, 1.5, 1]), 1e-9)
    equal = rectilinear(np.degrees(np.arcsin(np.linspace(-0.9, 0.9, 60))), [0.0, 1])
    assert_in_proportion(areas_of(equal)[1:-1], np.ones((58, 2)), 0.01)


REGULAR = {
    "pole to pole": (np.arange(90.0, -91, -10), np.arange(0.0, 361, 30)),
    "single precision": (np.arange(40, 60, 0.1, "f4"), np.linspace(300, 302, 21, dtype="f4")),
    "two bands": ([-60.0, -55, -50, 50, 55, 60], [0.0, 5, 10, 15, 100, 105]),
    "about Greenwich": ([10.0, 20, 30, 40, 70], [0.0, 5, 10, 350, 355]),
    "shuffled": ([30.0, 10, 20], [20.0, -170, 0, 10, 30]),
    "one row": ([45.0], [1.0, 2, 3]),
}


@pytest.mark.parametrize("name", REGULAR)
def test_a_regular_grid_has_the_cosines_of_its_latitudes(name):
    grid = rectilinear(*REGULAR[name])
    expected = grid * np.cos(np.radians(grid.lat.astype(float)))
    np.testing.assert_allclose(areas_of(grid), expected, atol=1e-14)


def reduced_grid(rows, counts):
    sines, weights = np.polynomial.legendre.leggauss(rows)
    counts = np.array([counts(min(row, rows - 1 - row)) for row in range(rows)])
    north = np.repeat(np.degrees(np.arcsin(sines)), counts)
    east = np.concatenate([np.arange(count) * 360 / count for count in counts]).round(3)
    coords = {"latitude": ("values", north), "longitude": ("values", east)}
    return xr.DataArray(np.ones(len(north)), coords, "values"), np.repeat(weights / counts, counts)


@pytest.mark.parametrize(("rows", "first"), [(16, 20), (48, 20), (10, 4)])
def test_a_reduced_grid_shares_out_each_row(rows, first):
    grid, areas = reduced_grid(rows, lambda row: first + 4 * row)
    assert_in_proportion(areas_of(grid), areas, 0.02)
    region = ((grid.longitude < 100) | (grid.longitude > 260)).values
    assert_in_proportion(areas_of(grid[region]), areas[region], 0.02)


@pytest.mark.parametrize("blank", [np.nan, 0, -1, 1e20])
def test_land_without_places_does_not_spoil_the_coast(blank):
    grid, areas = projected("conic")
    for name in ("lat", "lon"):
        grid[name][8:14, 5:12] = blank
    areas[8:14, 5:12] = np.nan
    assert_in_proportion(areas_of(grid), areas, 0.025)


def test_a_grid_whose_longitudes_were_never_written_keeps_its_cells():
    grid, _ = projected("conic", (4, 5))
    grid = grid.assign_coords(lon=0 * grid.lon + 9.96921e36)
    np.testing.assert_allclose(areas_of(grid), np.cos(np.radians(grid.lat)))


def test_the_tiles_of_a_grid_keep_their_sizes():
    (north, first), (south, second) = projected("north polar"), projected("south polar")
    tiles = xr.concat([north, south], "tile", coords="all").transpose("y", "tile", "x")
    assert_in_proportion(areas_of(tiles), np.stack([first, second], 1), 0.025)


def test_an_ocean_model_agrees_with_its_own_corners():
    path = real_file("ostia_monthly.nc").parent / "NEMO" / "nemo_1m_20150101-20150201_grid-T.nc"
    ds = xr.load_dataset(path, decode_times=False)
    sea = ds.tos[0].drop_vars(["time_counter", "time_centered"], errors="ignore")
    cells = np.argwhere(sea.notnull().values)[::37]
    corners = [(ds.bounds_lon.values[j, i], ds.bounds_lat.values[j, i]) for j, i in cells]
    areas = np.abs([SPHERE.polygon_area_perimeter(*each)[0] for each in corners])
    ratio = areas_of(sea)[tuple(cells.T)] / areas
    assert np.quantile(abs(ratio / np.median(ratio) - 1), 0.99) < 0.02


MEASURES = {
    "cell_area": ({}, {}),
    "areacella": ({}, {}),
    "areaCell": ({}, {}),
    "dA": ({"standard_name": "cell_area"}, {}),
    "area": ({"units": "steradian"}, {}),
    "rA": ({}, {"cell_measures": "volume: dV area: rA"}),
}


def measured(name, dims):
    shape = (6, 5) if len(dims) == 2 else (30,)
    rng = np.random.default_rng(1)
    areas, (own, attrs) = rng.uniform(1e8, 9e9, shape), MEASURES[name]
    coords = {"lat": (dims, rng.uniform(-80, 80, shape)), "lon": (dims, rng.uniform(0, 90, shape))}
    grid = xr.DataArray(np.ones(shape), {**coords, name: (dims, areas, own)}, dims)
    return noise_on(grid).assign_attrs(attrs), areas


@pytest.mark.parametrize("dims", [MAP, ("ncells",)])
@pytest.mark.parametrize("name", MEASURES)
def test_a_cell_measure_comes_first_and_outlasts_other_methods(name, dims):
    da, areas = measured(name, dims)
    for each in (da, da.drop_vars(["lat", "lon"]), da.embed.anomalies(cycle="none"), da.chunk(7)):
        found = shares(each)
        assert found.weights == "area"
        np.testing.assert_allclose(found, svd_shares(da, areas))


@pytest.mark.parametrize("name", ["areacella", "rA"])
def test_files_bring_their_cell_measure_along(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    da, areas = measured(name, MAP)
    for part, rows in {"a": slice(20), "b": slice(20, None)}.items():
        da[rows].reset_coords(name).to_netcdf(f"in_{part}.nc")
    np.testing.assert_allclose(shares(xr_embed.open_archive("in_*.nc")), svd_shares(da, areas))
    line = "modes in_a.nc in_b.nc --n 3 --d 1 --state y,x -o out.nc"
    assert main(line.split()) == 0
    assert "weighted by area" in capsys.readouterr().out
    np.testing.assert_allclose(xr.load_dataset("out.nc").variance, svd_shares(da, areas))


def test_a_measure_changes_no_distance_on_a_regular_grid():
    da = noise_on(rectilinear([10.0, 40, 70], [0.0, 5]))
    attached = da.assign_coords(cell_area=3e9 * np.cos(np.radians(da.lat)) + 0 * da.lon)
    plain, found = (x.embed.analogues(2, state=("lat", "lon")).distance for x in (da, attached))
    np.testing.assert_allclose(found, plain)


def test_stations_have_no_area():
    da, areas = measured("cell_area", ("point",))
    bare = da.drop_vars("cell_area")
    ids = ("point", np.arange(30), {"cf_role": "timeseries_id"})
    networks = [
        bare,
        bare.assign_coords(lat=bare.lat.round(-1) // 40, lon=bare.lon.round()),
        bare.assign_coords(area=("point", areas, {"units": "km2"})),  # of catchments
        da.rename(point="station"),
        da.assign_coords(id=ids),
    ]
    assert {shares(each).weights for each in networks} == {"standardised"}


def test_lazy_places_are_not_computed():
    da = noise_on(projected("north polar", (7, 6))[0])
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        lazy = shares(da.chunk(y=3))
    np.testing.assert_allclose(lazy, shares(da))
