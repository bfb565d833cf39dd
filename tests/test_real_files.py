"""Every method on every kind of numeric variable in the public files."""

import netCDF4  # noqa: F401  (its import may warn, which the tests below forbid)
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.calls import CALLS
from tests.real_data import real_file

# The step and the number of absent samples.
FILES = {
    "A1B_north_america.nc": ("1 year", 0),
    "ostia_monthly.nc": ("1 month", 0),
    "SOI_Darwin.nc": ("1 month", 0),
    "sst.mnmean.nc": ("1 month", 0),
    "ERA5_example_data.nc": ("1h", 0),
    "era5_2022_2mtemp_spres_xyav.nc": ("1h", 720),
    "o3_Amon_GFDL-ESM4_*.nc": ("1 month", 0),
    "prsn_day_CanESM5_*.nc": ("1D", 0),
    "ahccd_1950-2013.nc": ("1D", 0),
    "eurofxref-hist.csv": ("1 trading day", 0),
    "co2.csv": ("7D", 0),
    "elnino.dat": ("1 month", 0),
    "sunspots.csv": ("1", 0),
}
SAMPLES_PER_VARIABLE = 2_500  # enough to cross the absent April
ALIKE = ["u100", "v100", "v10", "fdir"]  # in ERA5, where u10 and ssrd stand for wind and sunshine


def series_in(pattern):
    path = real_file(pattern)
    if path.suffix == ".csv":
        return [xr.DataArray(pd.read_csv(path, index_col=0)).squeeze()]
    if path.suffix == ".dat":
        table = np.loadtxt(path, skiprows=1)
        return [xr.DataArray(table[:, 2:], {"time": table[:, :2] @ [100, 1]}, ("time", "index"))]
    variables = xr.load_dataset(
        path, decode_timedelta=False, drop_variables=ALIKE
    ).data_vars.values()
    return [
        da for da in variables if da.dtype.kind in "iuf" and any("time" in dim for dim in da.dims)
    ]


def spread_cells(da):
    """Pick cells evenly, and cut long records short, for speed."""
    time = max(da.dims, key=lambda dim: ("time" in dim, da.sizes[dim]))
    da = da.isel({time: slice(SAMPLES_PER_VARIABLE)})
    cells = {dim: size for dim, size in da.sizes.items() if dim != time}
    if not cells:
        return da
    total = da.size // da.sizes[time]
    count = min(total, SAMPLES_PER_VARIABLE // da.sizes[time])
    picks = np.unravel_index(np.linspace(0, total - 1, count, dtype=int), tuple(cells.values()))
    return da.isel({dim: xr.Variable("cell", rows) for dim, rows in zip(cells, picks, strict=True)})


@pytest.fixture(scope="module", params=FILES)
def file(request):
    return [spread_cells(da) for da in series_in(request.param)], FILES[request.param]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_no_crash_no_warning_and_the_right_axis(call, file):
    arrays, axis = file
    assert arrays
    for da in arrays:
        result = call(da)
        assert (result.attrs["time_step"], result.attrs["absent_samples"]) == axis


def test_exchange_rates_with_and_without_parsed_dates():
    path = real_file("eurofxref-hist.csv")
    strings, dates = (
        xr.DataArray(pd.read_csv(path, index_col=0, parse_dates=parse)) for parse in (False, True)
    )
    plain = xr.DataArray(dates.values[::-1], dims=("time", "currency"))
    for da in (strings, dates):
        np.testing.assert_array_equal(da.embed.acf(20), plain.embed.acf(20))
        np.testing.assert_array_equal(da.embed.ami(20), plain.embed.ami(20))
    np.testing.assert_array_equal(strings.embed.anomalies(), dates.embed.anomalies())
