"""Series are paired by the coordinates that name them, and never by position against those."""

import numpy as np
import pytest
import xarray as xr

from xr_embed import open_archive
from xr_embed.mapping.pairing import paired

NAMES, ORDER = ["Amos", "Zürich", "Oslo", "Lima"], [2, 0, 3, 1]
LAT, LON = [48.57, 47.38, 47.38, -12.05], [-78.13, 8.57, 10.75, -77.04]
LABELS = {
    "names": {"station_name": NAMES},
    "ids": {"wmo_id": [6335021, 6335022, 6335020, 7]},
    "ids under any name": {"STAID": [12, 10, 11, 40]},
    "ids from 1": {"gauge": [1, 2, 3, 4]},
    "ids beside text that repeats": {"gauge": [7.0, 9.0, 8.0, 3.0], "country": ["NO"] * 4},
    "heights": {"height": [12.5, 408.0, 94.1, 154.3]},
    "places": {"lat": LAT, "lon": LON},
    "names that repeat": {"name": ["a", "a", "b", "b"], "lat": LAT, "lon": LON},
    "row numbers": {"station": [1, 2, 3, 4], "station_name": NAMES},
}


def stations(**labels):
    coords = {name: ("station", values) for name, values in labels.items()}
    return xr.DataArray(np.arange(4), coords, "station")


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_another_order_is_undone(labels):
    data = stations(**labels)
    other = data[ORDER]
    if "station" in labels:
        other["station"] = labels["station"]
    xr.testing.assert_identical(paired(data, other, "other"), data)


def test_labels_may_be_stored_in_other_ways():
    padded = np.array([name.encode("latin-1").ljust(9) for name in NAMES])
    found = paired(stations(name=NAMES), stations(name=padded)[ORDER], "other")
    np.testing.assert_array_equal(found, range(4))
    single = stations(lat=np.float32(LAT), lon=np.float32(np.mod(LON, 360)))
    np.testing.assert_array_equal(paired(stations(lat=LAT, lon=LON), single[ORDER], "o"), range(4))


def test_a_name_outranks_a_place():
    moved = stations(name=NAMES, lat=np.add(LAT, 0.3))[ORDER]
    np.testing.assert_array_equal(paired(stations(name=NAMES, lat=LAT), moved, "other"), range(4))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"name": NAMES}, {"name": [*NAMES[:3], "Quito"]}),
        ({"id": [6335021.0, 1, 2, 3]}, {"id": [6335022.0, 1, 2, 3]}),
        ({"STAID": [10, 11, 12, 13]}, {"STAID": [11, 12, 13, 14]}),
        ({"name": NAMES}, {"station_name": [*NAMES[1:], "Quito"]}),
        ({"name": NAMES, "row": range(4)}, {"name": list("abcd"), "row": range(4)}),
        ({"name": list("aabb")}, {"name": list("abab")}),
        ({"lat": LAT, "lon": LON}, {"lat": LAT, "lon": np.add(LON, 0.01)}),
    ],
)
def test_other_stations_are_refused(ours, theirs):
    with pytest.raises(ValueError, match="tau and the data cannot be paired along 'station'"):
        paired(stations(**ours), stations(**theirs), "tau")


def test_lazy_labels_from_one_source_stay_lazy():
    import dask

    data = stations(name=NAMES).chunk()
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        assert paired(data, data + 1, "other").chunks
    np.testing.assert_array_equal(paired(data, data[ORDER], "other"), range(4))


@pytest.mark.parametrize("labels", [NAMES, [12, 10, 11, 40]])
@pytest.mark.parametrize("name", ["name", "station"])
def test_the_same_labels_may_stand_under_another_name(labels, name):
    found = paired(stations(label=labels), stations(**{name: labels})[ORDER], "other")
    np.testing.assert_array_equal(found, range(4))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"name": NAMES, "rank": [1, 2, 3, 4]}, {"name": NAMES, "rank": [2, 1, 4, 3]}),
        ({"gauge": [1, 2, 3, 4]}, {"rank": [2, 1, 4, 3]}),
        ({"mean": [0.1, 0.2, 0.3, 0.4]}, {"mean": [0.5, 0.3, 0.2, 0.1]}),
    ],
)
def test_what_only_describes_the_series_moves_none(ours, theirs):
    np.testing.assert_array_equal(paired(stations(**ours), stations(**theirs), "other"), range(4))


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(
    ("labels", "names"), [([12, 10, 11, 40], ["STAID"] * 2), (NAMES, ["station_name", "name"])]
)
def test_files_are_joined_by_such_labels(tmp_path, labels, names, declared):
    for row, (name, order) in enumerate(zip(names, [slice(None), ORDER], strict=True)):
        part = stations(**{name: labels})[order].expand_dims(time=[row]).to_dataset(name="x")
        (part if declared else part.reset_coords()).to_netcdf(tmp_path / f"{row}.nc")
    np.testing.assert_array_equal(open_archive(tmp_path / "*.nc"), [range(4)] * 2)
