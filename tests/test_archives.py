"""`open_archive` on files as they are really saved, against the array that they were cut from."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from itertools import pairwise, product
from pathlib import Path

import dask
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from xr_embed import open_archive
from xr_embed.fronts.archives import opening, slabs, source
from xr_embed.fronts.archives.source import Source


def record(length=90, time=None):
    values = np.random.default_rng(0).normal(280, 3, (length, 6, 8)).astype("f4")
    values[:, 0, 0] = np.nan
    coords = {
        "time": pd.date_range("2000-01-01", periods=length) if time is None else time,
        "lat": np.float32([52.6, 52.35, 52.1, 51.85, 51.6, 51.35]),
        "lon": np.arange(8.0),
        "area": (("lat", "lon"), np.arange(48.0).reshape(6, 8)),
        "height": 2.0,
    }
    return xr.DataArray(values, coords, ("time", "lat", "lon"), "t", {"units": "K"})


def save(folder, parts, encodings=None, **options):
    """Names run against time, so that sorting them would give the wrong order."""
    paths = [folder / f"part {len(parts) - i:02}.nc" for i in range(len(parts))]
    for part, path, encoding in zip(parts, paths, encodings or [{}] * len(parts), strict=True):
        part.to_netcdf(path, encoding={"t": encoding}, **options)
    return paths


def thirds(da):
    return [da[:31], da[31:60], da[60:]]


def compressed(*chunks):
    return {"zlib": True, "chunksizes": chunks}


@pytest.fixture
def small_slabs(monkeypatch):
    monkeypatch.setattr(slabs, "SLAB_BYTES", 4 * 800)
    monkeypatch.setattr(opening, "_BLOCK_SAMPLES", 500)
    monkeypatch.setattr(opening, "_PIECE_SAMPLES", 250)


@pytest.fixture
def reads(monkeypatch):
    """Count how often each chunk on disk is touched."""
    counts, read = Counter(), Source.read

    def counting(source, box):
        *cells, rows = (picks[part] for picks, part in zip(source.picks, box, strict=True))
        files = source.file_of[box[-1]]
        for file in set(files):
            picks = zip([*cells, rows[files == file]], source.chunks[file], strict=True)
            counts.update(product([file], *(set(each // size) for each, size in picks)))
        return read(source, box)

    monkeypatch.setattr(Source, "read", counting)
    return counts


LAYOUTS = {
    "time steps": ([compressed(1, 6, 8)] * 3, True),
    "boxes": ([compressed(7, 4, 5)] * 3, True),
    "series": ([compressed(29, 1, 2)] * 3, False),
    "mixed": ([compressed(1, 6, 8), compressed(29, 2, 2), compressed(10, 3, 8)], True),
}


@pytest.mark.usefixtures("small_slabs")
@pytest.mark.parametrize(("encodings", "staged"), LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("sel", [{}, {"lon": slice(1, 7), "time": slice("2000-01-04", None)}])
def test_each_chunk_is_read_once(tmp_path, reads, encodings, staged, sel):
    save(tmp_path, thirds(record()), encodings)
    da = open_archive(tmp_path / "*.nc", sel=sel, staging=tmp_path / "staging")
    assert not reads
    assert len(da.chunksizes["time"]) == 1 < da.data.npartitions
    xr.testing.assert_identical(da.compute(), record().sel(sel))
    assert set(reads.values()) == {1}
    sizes = [file.stat().st_size for file in tmp_path.glob("staging/*/*")]
    assert sum(sizes) == da.nbytes * staged
    assert max(sizes, default=0) <= slabs.SLAB_BYTES


@pytest.mark.usefixtures("small_slabs")
@pytest.mark.parametrize("encodings", [each for each, _ in LAYOUTS.values()], ids=LAYOUTS)
@pytest.mark.parametrize(
    ("lon", "columns"), [("270:45", [6, 7, 0, 1]), ("135:90", [3, 4, 5, 6, 7, 0, 1, 2])]
)
def test_each_chunk_is_read_once_across_the_seam(tmp_path, reads, encodings, lon, columns):
    da = record().assign_coords(lon=np.arange(0.0, 360, 45))
    found = open_archive(save(tmp_path, thirds(da), encodings), sel={"lon": lon})
    xr.testing.assert_identical(found.compute(), da.isel(lon=columns))
    assert set(reads.values()) == {1}


@pytest.mark.parametrize("seed", range(4))
def test_scattered_labels_are_read_in_boxes_that_share_no_chunk(tmp_path, monkeypatch, seed):
    rng, boxes = np.random.default_rng(seed), []
    chunks = rng.integers(1, [30, 4, 5])

    class Watched:
        def __getitem__(self, box):
            boxes.append(box)
            return record().values[box]

    paths = save(tmp_path, [record()], [compressed(*chunks)])
    monkeypatch.setattr(source, "stored_values", lambda *_: nullcontext(Watched()))
    monkeypatch.setattr(source, "_COVER_SAMPLES", 1)
    picks = {"time": np.arange(0, 90, 7), "lat": [0, 1, 5], "lon": [0, 3, 7]}
    sel = {dim: record()[dim].values[each] for dim, each in picks.items()}
    xr.testing.assert_identical(open_archive(paths, sel=sel).compute(), record().isel(picks))
    touched = [
        chunk
        for box in boxes
        for chunk in product(
            *(
                {i // size for i in range(s.start, s.stop)}
                for s, size in zip(box, chunks, strict=True)
            )
        )
    ]
    needed = product(
        *(set(each // size) for each, size in zip(picks.values(), chunks, strict=True))
    )
    assert sorted(touched) == sorted(needed)


@pytest.mark.usefixtures("small_slabs")
@pytest.mark.parametrize("seed", range(6))
def test_random_archives(tmp_path, seed):
    rng, da = np.random.default_rng(seed), record()
    edges = [0, *np.sort(rng.choice(np.arange(1, 90), 3, replace=False)), 90]
    parts = [
        da[start:stop][:: rng.choice([1, -1])].transpose(*rng.permutation(da.dims).tolist())
        for start, stop in pairwise(edges)
    ]
    encodings = [compressed(*rng.integers(1, np.add(part.shape, 1))) for part in parts]
    sel = [{}, {"lon": [0, 3, 4, 7]}, {"lat": da.lat.values[2]}][seed % 3]
    found = open_archive(rng.permutation(save(tmp_path, parts, encodings)), sel=sel)
    xr.testing.assert_identical(found.transpose(*da.sel(sel).dims).compute(), da.sel(sel))


def test_a_small_archive_is_not_staged(tmp_path):
    paths = save(tmp_path, thirds(record()), LAYOUTS["time steps"][0])
    xr.testing.assert_identical(open_archive(paths, staging=tmp_path / "s").compute(), record())
    assert not (tmp_path / "s").exists()


@pytest.mark.usefixtures("small_slabs")
def test_a_staged_copy_is_reused_but_never_stale(tmp_path, reads):
    encodings, staging = [{"chunksizes": (1, 6, 8)}] * 3, tmp_path / "staging"
    paths = save(tmp_path, thirds(record()), encodings)
    open_archive(paths, staging=staging).compute()
    old = open_archive(paths, staging=staging)
    old.compute()
    assert set(reads.values()) == {1}

    before = paths[1].stat()
    save(tmp_path, thirds(record() + 1), encodings)
    os.utime(paths[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    xr.testing.assert_equal(open_archive(paths, staging=staging).compute(), record() + 1)
    with pytest.raises(ValueError, match="has changed"):
        old.compute()


@pytest.mark.usefixtures("small_slabs")
def test_staging_checks_its_folder(tmp_path, monkeypatch):
    paths = save(tmp_path, thirds(record()), LAYOUTS["time steps"][0])
    da = open_archive(paths, staging=tmp_path / "staging")
    shutil.rmtree(tmp_path / "staging")
    with pytest.raises(FileNotFoundError, match="all machines share"):
        da.compute()
    usage = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OSError, match="larger disk"):
        open_archive(paths)


def test_temporary_staging_goes_when_python_exits(tmp_path):
    save(tmp_path, thirds(record()), LAYOUTS["time steps"][0])
    (scratch := tmp_path / "scratch").mkdir()
    script = (
        "import glob, sys, xr_embed; xr_embed.fronts.archives.slabs.SLAB_BYTES = 3200;"
        "xr_embed.open_archive(sys.argv[1]).compute(); assert glob.glob(sys.argv[2])"
    )
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "*.nc", scratch / "*/*/*.raw"],
        env={**os.environ, "TMPDIR": str(scratch)},
        cwd=Path(__file__).parents[1],
        check=True,
    )
    assert not list(scratch.iterdir())


def test_packing_and_time_units_differ_between_files(tmp_path):
    da = record()
    parts = thirds(da)
    for part, units in zip(
        parts, ("days since 2000-01-01", "hours since 1900-01-01"), strict=False
    ):
        part["time"].encoding = {"units": units, "dtype": "i4"}
    packed = {"dtype": "i2", "_FillValue": -32767}
    encodings = [
        {**packed, "scale_factor": 0.001, "add_offset": 280.0},
        {**packed, "scale_factor": 0.002, "add_offset": 270.0},
        {},
    ]
    found = open_archive(save(tmp_path, parts, encodings, format="NETCDF3_64BIT")).compute()
    xr.testing.assert_allclose(found, da.astype("f8"), rtol=0, atol=0.0011)
    assert "scale_factor" not in found.encoding


@pytest.mark.parametrize(
    "time",
    [
        xr.date_range("2000", periods=90, calendar="360_day", use_cftime=True),
        xr.date_range("2200", periods=90, freq="YS", calendar="standard", use_cftime=True),
        pytest.param(
            pd.to_timedelta(np.arange(90), "h"),
            marks=pytest.mark.skipif(
                tuple(map(int, xr.__version__.split(".")[:2])) < (2025, 7),
                reason="older files do not tell durations from numbers of hours",
            ),
        ),
        np.arange(90.0),
    ],
    ids=["360 days", "beyond 2262", "durations", "numbers"],
)
def test_kinds_of_time(tmp_path, time):
    da = record(time=time)
    xr.testing.assert_equal(open_archive(save(tmp_path, thirds(da))[::-1]).compute(), da)


def test_months_since_count_from_one_origin(tmp_path):
    da = record(24)
    parts = [
        part.assign_coords(time=("time", np.arange(12) + 0.5, {"units": f"months since {y}-01-01"}))
        for part, y in ((da[:12], 1960), (da[12:], 1961))
    ]
    found = open_archive(save(tmp_path, parts)[::-1])
    np.testing.assert_array_equal(found, da)
    np.testing.assert_array_equal(found.time, np.arange(24) + 0.5)
    assert found.time.units == "months since 1960-01-01"


def test_files_of_one_step_and_zarr_stores(tmp_path):
    da = record(6)
    paths = save(tmp_path, list(da[:4]))
    da[4:].to_dataset().to_zarr(tmp_path / "rest.zarr", zarr_format=2, consolidated=False)
    xr.testing.assert_identical(open_archive([tmp_path / "rest.zarr", *paths]).compute(), da)


def test_a_lone_file_keeps_its_scalar_time(tmp_path):
    da = record()[0, 0]
    xr.testing.assert_identical(open_archive(save(tmp_path, [da])).compute(), da)


def test_names_with_brackets(tmp_path):
    (folder := tmp_path / "run [v2] é").mkdir()
    paths = save(folder, thirds(record()))
    assert open_archive(paths[0]).sizes["time"] == 31
    assert open_archive(folder / "*.nc").sizes["time"] == 90
    assert open_archive(tmp_path / "*" / "part 0[12].nc").sizes["time"] == 59


def test_the_variable_is_found_among_its_companions(tmp_path):
    ds = record().to_dataset()
    ds["t"].attrs |= {"grid_mapping": "crs", "ancillary_variables": "quality"}
    ds["crs"], ds["mask"], ds["quality"] = 0, ds.t[0].variable > 0, ds.t.variable * 0
    ds["time_bnds"] = ("time", "bnds"), np.zeros((90, 2))
    ds.to_netcdf(tmp_path / "a.nc")
    found = open_archive(tmp_path / "a.nc")
    assert found.name == "t"
    assert "crs" in found.coords
    with dask.config.set(scheduler="synchronous"):
        assert found.embed.acf(1).encoding["grid_mapping"] == "crs"


def test_a_scalar_that_differs_is_left_out_with_a_warning(tmp_path):
    a, b, _ = thirds(record())
    with pytest.warns(UserWarning, match="height"):
        assert "height" not in open_archive(save(tmp_path, [a, b.assign_coords(height=10)])).coords


MISFITS = {
    "overlap in time": lambda da: da[30:],
    "differ in shape": lambda da: da[31:, 1:],
    "'lon' coordinate": lambda da: da[31:].assign_coords(lon=da.lon + 0.5),
    "'lat' coordinate": lambda da: da[31:, ::-1].drop_vars("area"),
    "differ in units": lambda da: da[31:].assign_attrs(units="degC"),
    "one calendar": lambda da: da[31:].convert_calendar("noleap"),
    "cannot be put in order": lambda da: da[31:].drop_vars("time"),
}


@pytest.mark.parametrize("message", MISFITS)
def test_files_that_do_not_belong_together(tmp_path, message):
    with pytest.raises(ValueError, match=message) as error:
        open_archive(save(tmp_path, [record()[:31], MISFITS[message](record())]))
    assert "part 01.nc" in str(error.value)


@pytest.mark.parametrize("kind", ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"])
@pytest.mark.parametrize(("unlimited", "stamped"), [(True, True), (True, False), (False, True)])
def test_a_classic_file_that_lacks_its_last_value_is_refused(tmp_path, kind, unlimited, stamped):
    path = tmp_path / "a.nc"
    with netCDF4.Dataset(path, "w", format=f"NETCDF3_{kind}") as file:
        file.title = "odd"
        file.createDimension("time", None if unlimited else 5)
        file.createDimension("x", 3)
        file.createVariable("t", "i2", ("time", "x"))[:] = np.ones((5, 3))
        if stamped:
            file.createVariable("time", "f8", "time")[:] = np.arange(5)
    assert open_archive(path).sum() == 15
    whole = path.read_bytes()
    for length in (len(whole) - 3, 40):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            open_archive(path)


def test_a_damaged_chunk_names_its_file(tmp_path):
    [path] = save(tmp_path, [record(900)], [compressed(900, 6, 8)])
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(500))
    with pytest.raises(ValueError, match=r"part 01\.nc is damaged"):
        open_archive(path).compute()


@pytest.mark.parametrize(
    ("sel", "expected"),
    [
        ({"lat": "52.6"}, {"lat": 0}),
        ({"lat": "51.6:52.35"}, {"lat": slice(1, 5)}),
        ({"lat": slice(52.35, 51.6)}, {"lat": slice(1, 5)}),
        ({"lon": ":2"}, {"lon": slice(3)}),
        ({"lon": "5,1"}, {"lon": [1, 5]}),
        ({"time": "2000-02"}, {"time": slice(31, 60)}),
        ({"time": "2000-01-30:2000-02"}, {"time": slice(29, 60)}),
        ({"lat": 52.1, "lon": 3}, {"lat": 2, "lon": 3}),
    ],
)
def test_selection(tmp_path, sel, expected):
    found = open_archive(save(tmp_path, thirds(record())), sel=sel)
    xr.testing.assert_identical(found.compute(), record().isel(expected))


@pytest.mark.parametrize(
    ("sel", "message"),
    [
        ({"lat": 52.5}, "nearest is 52.6"),
        ({"lat": "a:3"}, "give a range"),
        ({"lat": "60:70"}, "within 51.35 to 52.6"),
        ({"time": "1990:1991"}, "give a range"),
        ({"time": "soon"}, "no label soon"),
        ({"depth": 0}, "time, lat, lon"),
    ],
)
def test_bad_selection(tmp_path, sel, message):
    with pytest.raises(ValueError, match=message):
        open_archive(save(tmp_path, [record()]), sel=sel)
