"""CF's names and units for the times of a forecast, by which other tools read it."""

import xarray as xr

from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.spacings import Duration, Interval, Months

# `lead` counts samples, so it has units only where the step is one of them. The words are
# climpred's, but singular where xarray would read the plural back from a file as a duration.
_LEAD_UNITS: dict[tuple[float, str], str] = {
    (1, "second"): "second",
    (1, "minute"): "minute",
    (1, "hour"): "hour",
    (1, "day"): "day",
    (5, "day"): "pentads",
    (7, "day"): "weeks",
    (1, "week"): "weeks",
    (1, "month"): "months",
    (3, "month"): "seasons",
    (12, "month"): "years",
    (1, "year"): "years",
}


def with_cf_times(result: xr.Dataset, axis: TimeAxis) -> xr.Dataset:
    """Label a forecast or a hindcast that was made along `axis`."""
    # CDO takes the first coordinate with units of time for its time axis, so `lead` goes last.
    result = result.drop_vars("lead").assign_coords(lead=result["lead"].variable.to_base_variable())
    labels = result.variables
    if axis.calendar or " since " in labels["valid_time"].attrs.get("units", ""):
        labels["valid_time"].attrs["standard_name"] = "time"
        if "init" in labels["valid_time"].dims:
            labels["init"].attrs["standard_name"] = "forecast_reference_time"
    step = axis.step
    if step is None or type(step) not in (Duration, Interval, Months):  # the others are uneven
        return result
    if units := _LEAD_UNITS.get(step.length):
        labels["lead"].attrs |= {"standard_name": "forecast_period", "units": units}
    elif "lead_time" in labels:
        labels["lead_time"].attrs["standard_name"] = "forecast_period"
    return result
