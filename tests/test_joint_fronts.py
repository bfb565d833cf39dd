"""Joint states and pooled runs from the shell, and in pictures."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

from tests import joint_suite
from tests.test_command_line import assert_saved, refused, run  # noqa: F401  (fixtures)
from xr_embed import systems
from xr_embed.fronts.cli import job

# ruff: noqa: F811


@pytest.fixture
def orbit(tmp_path, monkeypatch):
    """Two runs of Lorenz's x, y and z, which `in.nc` holds as three variables."""
    monkeypatch.chdir(tmp_path)
    runs = systems.lorenz(900, dt=0.03, rho=xr.DataArray([28, 28.01], dims="member"))
    runs = runs.drop_vars("rho", errors="ignore").rename(component="variable")
    runs.to_dataset("variable").assign(flux=runs[0, :, 0].variable).to_netcdf("in.nc")
    yield runs.transpose("variable", ...)
    plt.close("all")


@pytest.mark.parametrize("names", ["x,y,z", "[xyz]", "x,?"])
def test_a_list_or_a_pattern_gives_several_variables(orbit, run, names):
    printed = run(f"estimate in.nc -o out.nc --var {names} --state variable --plot out.png")
    assert_saved("out.nc", orbit.embed.estimate(state="variable"))
    assert "x, y, z" in printed
    assert "over variable; each variable standardised" in printed


def test_several_variables_without_a_state_are_analysed_one_by_one(orbit, run):
    run("delay in.nc -o out.nc --var z,x")
    assert_saved("out.nc", orbit.sel(variable=["z", "x"]).embed.delay())


def test_each_variable_may_have_files_of_its_own(orbit, run):
    for height, name in enumerate("xy"):
        series = orbit.sel(variable=name, drop=True).rename(name).assign_coords(height=height)
        series[:, :400].to_netcdf(f"{name}_1.nc")
        series[:, 400:].to_netcdf(f"{name}_2.nc")
    printed = run("fnn ?_?.nc -o out.nc --var x,y --state variable --pool member --max-d 2")
    assert_saved("out.nc", orbit[:2].embed.fnn(max_d=2, state="variable", pool="member"))
    assert "1 with values, 0 without" in printed


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_state_over_two_dimensions_with_weights(orbit, run, monkeypatch, in_memory):
    if not in_memory:
        monkeypatch.setattr(job, "_LARGEST_TO_LOAD", 1)
    (weights := xr.DataArray([1.0, 0.5], dims="member", name="weights")).to_netcdf("w.nc")
    flags = "--state variable,member --weights w.nc --components 4"
    printed = run(f"estimate in.nc -o out.nc --var x,y,z {flags}")
    both = {"state": ("variable", "member"), "weights": weights, "components": 4}
    assert_saved("out.nc", orbit.embed.estimate(**both))
    assert "leading components: 4" in printed


def test_other_commands(orbit, run):
    assert "d = 1" in run("explain in.nc --var x,y,z --state variable --pool member")
    run("delay-vectors in.nc -o out.nc --var x --lags 0,4,21")
    assert_saved("out.nc", orbit.sel(variable="x", drop=True).embed.delay_vectors(lags=[0, 4, 21]))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--var x,w", "no variable 'w', which 'x,w' lists; give any of: x, y, z, flux"),
        ("--var q*", "no variable 'q*'"),
        ("--var x,flux", "'flux' over (time: 900)"),
        ("--var x --state variable", "--state names 'variable', which is not a dimension"),
        ("--var x --pool time", "--pool 'time' is not a dimension of runs"),
        ("--var x,y --state variable --weights 1,2", "--weights '1,2' must be a number"),
        ("--var x,y --state variable --weights in.nc", "no variable 'weights'"),
    ],
)
def test_bad_input_gets_one_line(orbit, refused, flags, expected):
    assert expected in refused(f"estimate in.nc -o out.nc {flags}")
    assert not Path("out.nc").exists()


def test_a_joint_attractor_is_drawn_in_its_variables(orbit):
    one = orbit.isel(member=0)
    axes = one.embed.plot.attractor(state="variable")
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_zlabel()) == ("x", "y", "z")
    np.testing.assert_array_equal(axes.lines[0].get_data_3d(), one)
    assert len(orbit[:2].embed.plot.attractor(state="variable").lines) == 2
    axes = one[:2].embed.plot.attractor(5, 2, state="variable")
    assert (axes.get_xlabel(), axes.get_zlabel()) == ("x(t - 5)", "x(t)")


def test_a_large_state_is_drawn_in_its_components(orbit):
    views = joint_suite.seen_by_sensors(np.random.default_rng(0), orbit[:, 0].values, 12, 0)
    axes = xr.DataArray(views, dims=("site", "time")).embed.plot.attractor(state="site")
    assert axes.get_zlabel() == "component 3"
    assert np.all(np.diff(np.var(axes.lines[0].get_data_3d(), axis=1)) < 0)


def test_curves_take_states_and_pools(orbit):
    legend = orbit.embed.plot.fnn(max_d=3, state="variable", pool="member").get_legend()
    assert legend.texts[0].get_text() == "d = 1"
    x = orbit.sel(variable="x")
    legend = x.embed.plot.ami(pool="member").get_legend()
    assert legend.texts[0].get_text() == f"τ = {x.embed.delay(pool='member'):.0f}"
