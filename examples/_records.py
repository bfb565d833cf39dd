"""Real records that several examples use."""

from importlib.resources import files

import pandas as pd
import xarray as xr

_REGIONS = ["Niño 1+2", "Niño 3", "Niño 4", "Niño 3.4"]


def nino_indices():
    """Monthly sea temperature anomalies, 1950 to 2010. NOAA CPC, public domain."""
    table = pd.read_csv(files("statsmodels") / "datasets/elnino/src/elnino.dat", sep=r"\s+")
    months = pd.to_datetime({"year": table["YR"], "month": table["MON"], "day": 1})
    coords = {"time": months.to_numpy(), "index": _REGIONS}
    return xr.DataArray(table.filter(like="ANOM").to_numpy(), coords, attrs={"units": "K"})


def nino_34():
    index = nino_indices().sel(index="Niño 3.4", drop=True)
    return index.assign_attrs(long_name="Niño 3.4 anomaly")
