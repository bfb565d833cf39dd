"""Analogues, local dimension and modes of whole fields. A job whose file is absent is left out."""

from functools import cache, partial

import numpy as np
import xarray as xr
from sklearn.neighbors import NearestNeighbors

from tests.benchmarks.job import Job
from tests.real_data import FOLDER

PRESSURE, SST = FOLDER / "ncep_slp_natl_2001_2010.nc", FOLDER / "kaplan_sst_pacific.nc"
FIELD, SHAPE = ("lat", "lon"), (3652, 17, 33)
EXCEEDANCES = 75  # of 3,652 states at the default quantile, and the one below the threshold


@cache
def field(path, name):
    return xr.load_dataset(path)[name].expand_dims("series")


def white_field():
    """The worst case: no few axes hold its distances."""
    values = np.random.default_rng(1).standard_normal((1, *SHAPE), np.float32)
    coords = {"lat": np.linspace(25, 65, SHAPE[1]), "lon": np.linspace(-60, 20, SHAPE[2])}
    return xr.DataArray(values, coords, ("series", "time", *FIELD))


def brute_force(k, maps):
    """An easier job than ours: no weights, no Theiler window, no statistics."""
    NearestNeighbors(n_neighbors=k, algorithm="brute").fit(maps.reshape(len(maps), -1)).kneighbors()


def extended_eofs(_maps):
    """An easier job than ours: no reconstruction."""
    from xeofs.single import ExtendedEOF

    model = ExtendedEOF(n_modes=10, tau=1, embedding=24, use_coslat=True)
    model.fit(field(SST, "sst").squeeze("series"), "time")


def searches(name, data, target):
    return [
        Job(
            f"`local_dimension`, {name}, 3,652 maps of 561 cells",
            data,
            lambda da: da.embed.local_dimension(state=FIELD),
            {"scikit-learn": partial(brute_force, EXCEEDANCES)},
            target,
        ),
        Job(
            f"`analogues`, k = 10, {name}, 3,652 maps of 561 cells",
            data,
            lambda da: da.embed.analogues(state=FIELD),
            {"scikit-learn": partial(brute_force, 10)},
            target,
        ),
    ]


JOBS = searches("white noise", white_field, 1)
if PRESSURE.exists():
    JOBS += searches("NCEP pressure", partial(field, PRESSURE, "slp"), 2)
if SST.exists():
    JOBS.append(
        Job(
            "`modes`, d = 24, Kaplan SST, 1,906 maps of 264 cells",
            partial(field, SST, "sst"),
            lambda da: da.embed.modes(d=24, state=FIELD),
            {"xeofs": extended_eofs},
            2,
        )
    )
