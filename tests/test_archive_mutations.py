"""Damaged headers and mistyped selections end in a result or a message, never in a traceback.

XR_EMBED_MUTATIONS sets the length of each run.
"""

import os
import warnings

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from xr_embed import open_archive
from xr_embed.fronts.archives.selection import positions

ROUNDS = int(os.environ.get("XR_EMBED_MUTATIONS", "100"))
WORDS = [0, 1, 2, 5, 11, 255, 2**16, 2**31 - 1, 2**31, 2**32 - 1]
SELECTIONS = ["2000-01:2000-03", "200001", "2000-01-05T06:", "-60:10", "30,60", "Amos", "1D:3D"]
SCRAPS = [*":,-+.e0 19T/\0\x1bé\udce9٣", "NaT", "nan", "inf", "1e999", "9" * 30, "None", "now", "Z"]


def classic_file(path, kind):
    with netCDF4.Dataset(path, "w", format=f"NETCDF3_{kind}") as file:
        file.history = "made"
        for name, size in [("time", None), ("lon", 3), ("nv", 2), ("letters", 4)]:
            file.createDimension(name, size)
        t = file.createVariable("t", "i2", ("time", "lon"), fill_value=-9)
        t.setncatts({"scale_factor": 0.5, "valid_range": np.int16([0, 99]), "coordinates": "name"})
        time = file.createVariable("time", "f8", "time")
        time.setncatts({"units": "days since 2000-01-01", "calendar": "noleap", "bounds": "edges"})
        t[:], time[:] = np.ones((5, 3)), np.arange(1, 6)
        file.createVariable("edges", "f4", ("time", "nv"))[:] = np.arange(5)[:, None] + [0, 1]
        file.createVariable("lon", "f4", "lon")[:] = [0, 10, 20]
        file.createVariable("name", "S1", ("lon", "letters"))[:] = [list(c * 4) for c in "abc"]
    return path.read_bytes()


@pytest.mark.parametrize(
    ("seed", "kind"), list(enumerate(["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"]))
)
def test_damaged_headers(tmp_path, seed, kind):
    rng, path = np.random.default_rng(seed), tmp_path / "damaged.nc"
    whole, refused = classic_file(path, kind), 0
    for _ in range(ROUNDS):
        damaged = bytearray(whole)
        for at in rng.integers(len(whole) - 150, size=rng.integers(1, 4)):
            if rng.random() < 0.5:
                damaged[at] = rng.integers(256)
            else:
                damaged[at // 4 * 4 : at // 4 * 4 + 4] = int(rng.choice(WORDS)).to_bytes(4)
        path.write_bytes(damaged)
        message = None
        try:
            with warnings.catch_warnings(action="ignore"):
                assert open_archive(path, "t").compute(scheduler="synchronous").size < len(whole)
        except (TypeError, ValueError) as error:
            message, refused = str(error), refused + 1
        assert message is None or "damaged.nc" in message
    assert 0 < refused < ROUNDS


def test_mistyped_selections():
    rng = np.random.default_rng(0)
    axes = {
        "time": pd.date_range("2000-01-01", periods=90),
        "init": xr.date_range("2000-01-01", periods=90, calendar="360_day", use_cftime=True),
        "lead": pd.to_timedelta(range(5), "D"),
        "lon": np.arange(0, 360, 30, dtype="f4"),
        "id": np.uint8([30, 60, 200]),
        "station": ["Amos", "a:b"],
        "empty": np.empty(0),
    }
    arrays = [xr.DataArray(np.zeros(len(labels)), {dim: labels}) for dim, labels in axes.items()]
    accepted = 0
    for _ in range(3 * ROUNDS):
        text = list(rng.choice(SELECTIONS))
        for at in rng.integers(len(text), size=rng.integers(3)):
            text[at] = rng.choice(["", text[at]]) + rng.choice(["", *SCRAPS])
        for array in arrays:
            [dim], message = array.dims, None
            try:
                found = np.atleast_1d(positions(array, {dim: "".join(text)}, "time")[dim])
                assert 0 < len(found) == len(set(found) & set(range(array.size)))
                accepted += 1
            except ValueError as error:
                message = str(error)
            assert message is None or f"'{dim}'" in message
    assert accepted > ROUNDS
