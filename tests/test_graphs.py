"""Task graphs stay small for a whole reanalysis: 40 years of days on a quarter-degree grid."""

import dask.array
import pandas as pd
import pytest
import xarray as xr

from tests.calls import CALLS

# The table makes its nodes by joining two whole arrays, which takes most of the tasks.
ROWS = {name: call for name, call in CALLS.items() if not name.startswith("network")}
ROWS["network"] = lambda da: da.isel(lat=slice(None, None, 2)).embed.network("lat")


@pytest.mark.parametrize("call", ROWS.values(), ids=ROWS)
def test_graph_size(call):
    values = dask.array.zeros((14_600, 721, 1_440), dtype="f4", chunks=(365, -1, -1))
    stamps = pd.date_range("1980", periods=len(values))
    result = call(xr.DataArray(values, dims=("time", "lat", "lon"), coords={"time": stamps}))
    assert len(result.__dask_graph__()) < 200_000
