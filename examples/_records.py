"""Real records that several examples use."""

from importlib.resources import files

import pandas as pd
import xarray as xr


def nino_34():
    """Monthly sea temperature anomalies, 1950 to 2010. NOAA CPC, public domain."""
    table = pd.read_csv(files("statsmodels") / "datasets/elnino/src/elnino.dat", sep=r"\s+")
    months = pd.to_datetime({"year": table["YR"], "month": table["MON"], "day": 1})
    attrs = {"long_name": "Niño 3.4 anomaly", "units": "K"}
    return xr.DataArray(table.iloc[:, -1].to_numpy(), {"time": months.to_numpy()}, attrs=attrs)
