"""A library that is an archive of forecasts, with its runs along a lead."""

import ast
import re

import numpy as np
import pytest
import xarray as xr

import xr_embed
from xr_embed.wording import advising_the_shell

ORBIT = xr_embed.systems.henon(1400).sel(component="x").values
DATA = xr.DataArray(ORBIT[:200], {"time": xr.date_range("2000", periods=200, freq="MS")})
DAYS = np.arange(30) * np.timedelta64(1, "D")


def archive(start="init", lead="lead", leads=None, freq="YS", marks=None, dated=True):
    coords = {lead: (lead, np.arange(1, 31) if leads is None else leads)}
    if dated:
        coords[start] = (start, xr.date_range("1980", periods=10, freq=freq), marks)
    return xr.DataArray(ORBIT[200:].reshape(10, 4, 30), coords, (start, "member", lead))


def from_grib():
    runs = archive("time", "step", DAYS, "MS")
    return runs.assign_coords(valid_time=runs.time + runs.step)


ARCHIVES = {
    "yearly starts": (archive(), "lead"),
    "starts at the data's own step": (archive(freq="MS"), "lead"),
    "durations": (archive("S", "ahead", DAYS).transpose("ahead", ...), "ahead"),
    "no dates": (archive(dated=False), "lead"),
    "no members": (archive(lead="L").isel(member=0), "L"),
    "GRIB": (from_grib(), "step"),
    "marked": (archive("time", marks={"standard_name": "forecast_reference_time"}), "lead"),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_the_error_names_the_lead_and_its_mend_works(name):
    library, lead = ARCHIVES[name]
    for method in (DATA.embed.forecast, DATA.embed.skill, DATA.embed.analogues):
        with pytest.raises(ValueError, match=f"may go along {lead}; name that dim") as caught:
            method(library=library)
    mended = library.rename(ast.literal_eval(re.search(r"{.*}", str(caught.value))[0]))
    told = {"library": mended, "step": "index", "cycle": "none", "model": "simplex", "d": 2}
    found = DATA.embed.forecast(1, tau=1, **told)
    assert found.forecast.item() == pytest.approx(ORBIT[200], abs=0.1)
    assert DATA.embed.skill(1, tau=1, **told).skill_score.item() > 0.9
    assert DATA.embed.analogues(1, library=mended, step="index", tau=1, d=2).distance.max() < 0.2


def test_the_shell_is_told_to_rename_in_the_file():
    with advising_the_shell(), pytest.raises(ValueError, match="ncrename -d lead,time -v "):
        DATA.embed.forecast(library=archive())


def test_unmarked_dimensions_are_listed():
    library = archive("a", "c", dated=False)
    with pytest.raises(ValueError, match="may go along a, member, c; name that dimension 'time'"):
        DATA.embed.forecast(library=library)


@pytest.mark.parametrize("dims", [("member", "valid_time"), ("lead", "time")])
def test_runs_along_valid_times_are_taken_as_they_are(dims):
    months = xr.date_range("1900", periods=300, freq="MS")
    library = xr.DataArray(ORBIT[200:].reshape(4, 300), {dims[1]: months}, dims)
    assert DATA.embed.analogues(1, library=library, tau=1, d=2).run.max() == 3
