"""Print the accuracy figures of docs/forecast.md.

python -m tests.benchmarks.forecast_accuracy
"""

import numpy as np
import xarray as xr

from tests.benchmarks.scoreboard.files import climate_indices, hourly, pacific, returns
from tests.benchmarks.scoreboard.joint import nino_of
from tests.forecast_data import henon, lorenz, monthly, nino34, noise, pooled, ratio
from tests.random_series import red_noise
from tests.real_data import real_file
from tests.real_records import exchange_rates, sst, stations, variable

MOST_SAMPLES = 250_000  # of a file; its series are thinned evenly to about so many


def figures():
    yield "Hénon, 1 step: RMSE / that of ar", ratio(henon().embed.skill(), "ar")
    yield "Lorenz, 50 steps: RMSE / that of ar", ratio(lorenz().embed.skill(50), "ar").sel(lead=50)

    nino = nino34().embed.skill(6, start="1981").sel(lead=6)
    for name in nino.forecaster.values:
        yield f"Niño 3.4, 6 months: RMSE of {name}, K", nino.rmse.sel(forecaster=name)
    yield "Niño 3.4, 6 months: coverage", nino.coverage

    rates = np.log(exchange_rates())
    yield (
        "log rates, 1 day: RMSE / persistence's",
        ratio(rates.embed.skill(), "persistence").median(),
    )
    yield "returns, 1 day: RMSE / the mean's", ratio(returns().embed.skill(), "mean").median()

    skill = noise(100, 500).embed.skill()
    yield "100 AR(1) series, 1 step: RMSE / that of ar", ratio(skill, "ar").mean()
    yield "100 AR(1) series, 1 step: coverage", skill.coverage.mean()

    field = pacific()
    skill = nino_of(field).embed.skill([6, 12], predictors=field, start="1980-01")
    yield "Niño 3.4 from the Pacific, 6 and 12 months: RMSE, K", skill.rmse[0]
    indices = xr.load_dataset(real_file("XRO_indices_oras5.nc"))
    others = indices.drop_vars("Nino34")
    skill = indices.Nino34.embed.skill([6, 12], predictors=others, start="2002-01")
    yield "Niño 3.4 from nine indices, 6 and 12 months: RMSE, K", skill.rmse[0]

    x, useless = monthly(red_noise(2, (40, 500))), red_noise(3, (40, 15, 500))
    alone = pooled(x.embed.skill([1, 6]))
    joint = pooled(x.embed.skill([1, 6], predictors=monthly(useless, ("series", "index"))))
    yield "AR(1), 1 and 6 steps: RMSE with 15 useless predictors / without", joint / alone


def records():
    """Each with a short and a long lead."""
    yield "SST, monthly", sst(), [1, 6]
    yield "SST, monthly", sst(), [12]
    yield "Pacific SST anomalies", pacific(), [1, 12]
    yield "climate indices", climate_indices().rename(series="index"), [1, 12]
    yield "ozone, monthly", variable("o3_Amon_*.nc", "o3"), [1, 12]
    yield "warming, annual", variable("A1B_north_america.nc", "air_temperature"), [1, 10]
    yield "pressure, daily", variable("ncep_slp_*.nc", "slp"), [1, 30]
    yield "snowfall, daily", variable("prsn_day_*.nc", "prsn"), [1, 30]
    yield "station temperature", stations("tasmax"), [1, 90]
    yield "station rain", stations("pr"), [1, 90]
    for name in ("t2m", "ssrd", "sp"):
        yield f"ERA5 {name}, hourly", hourly(name), [1, 72]
    yield "exchange rates", exchange_rates(), [1, 20]
    yield "their returns", returns(), [1, 20]


def against_baselines(da, leads):
    """The pooled RMSE over the best baseline's, and the percentage of series 25% above theirs."""
    series = da.stack(series=[dim for dim in da.dims if dim != "time"]).dropna("series", how="all")
    series = series.isel(series=slice(None, None, max(series.size // MOST_SAMPLES, 1)))
    for x in (series, series.embed.anomalies()):
        skill = x.embed.skill(leads).transpose("forecaster", ...)
        best = skill.rmse[1:].min("forecaster")
        yield pooled(skill).round(3)
        yield (
            100 * (skill.rmse[0] > 1.25 * best).sum("series") / best.count("series")
        ).values.round(1)


if __name__ == "__main__":
    for name, value in figures():
        print(f"| {name} | {', '.join(f'{each:.4g}' for each in np.ravel(value))} |", flush=True)
    print("| Record | Leads | Pooled | Series, % | Pooled, anomalies | Series, % |")
    for name, da, leads in records():
        cells = [", ".join(map(str, each)) for each in (leads, *against_baselines(da, leads))]
        print("|", " | ".join([name, *cells]), "|", flush=True)
