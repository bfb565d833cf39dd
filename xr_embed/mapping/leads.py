"""Archives of forecasts, whose runs go along a lead, and not along the dates of their starts."""

from collections.abc import Hashable

import xarray as xr

from xr_embed.mapping.time.dimension import find_time_dim
from xr_embed.wording import advice, listed

_LEADS = {
    "lead",
    "leads",
    "lead_time",
    "leadtime",
    "step",
    "forecast_period",
    "forecastmonth",
    "fcmonth",
    "l",
}
_STARTS = {"init", "forecast_reference_time"}


def check_runs(library: xr.DataArray, data: xr.DataArray, time: Hashable) -> None:
    """Refuse a library in which it is open along which dimension each run goes."""
    own = [dim for dim in library.dims if dim not in data.dims]
    leads = [dim for dim in own if _is_lead(library[dim]) and library.sizes[dim] > 1]
    if time in library.dims:
        if not leads or not _holds_starts(library, time, leads[0]):
            return
    elif len(own) < 2 or (not leads and _has_time(library)):
        return
    along = leads[0] if len(leads) == 1 else "DIMENSION"
    names = ({time: "init"} if time in library.dims else {}) | {along: time}
    flags = " ".join(f"-d {old},{new} -v .{old},{new}" for old, new in names.items())
    mend = advice(python=f"library.rename({names})", shell=f"ncrename {flags} FILE")
    raise ValueError(
        f"library has the dimensions {listed(library.dims)}, and its runs may go along "
        f"{listed(leads or own)}; name that dimension {time!r}, with {mend}. As it holds no "
        "dates, also give step='index'. A forecast then needs cycle='none', on anomalies of both"
    )


def _is_lead(coordinate: xr.DataArray) -> bool:
    return coordinate.dtype.kind == "m" or _is_called(coordinate, _LEADS)


def _holds_starts(library: xr.DataArray, time: Hashable, lead: Hashable) -> bool:
    """GRIB's readers call the start "time", and give the valid time over both dimensions."""
    has_valid_times = any({time, lead} == set(each.dims) for each in library.coords.values())
    return has_valid_times or _is_called(library[time], _STARTS)


def _is_called(coordinate: xr.DataArray, words: set[str]) -> bool:
    said = coordinate.name, coordinate.attrs.get("standard_name")
    return any(str(each).lower() in words for each in said)


def _has_time(library: xr.DataArray) -> bool:
    try:
        find_time_dim(library, None)
    except ValueError:
        return False
    return True
