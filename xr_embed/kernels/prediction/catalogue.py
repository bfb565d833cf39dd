"""The table of models."""

from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.models.automatic import AUTO
from xr_embed.kernels.prediction.models.baselines import (
    Autoregression,
    Climatology,
    Mean,
    Persistence,
    Trend,
)
from xr_embed.kernels.prediction.models.kernel import Kernel
from xr_embed.kernels.prediction.models.regressor import OwnRegressor
from xr_embed.kernels.prediction.models.state_space import Linear, Simplex, SMap
from xr_embed.kernels.prediction.settings import NONE

# A model's place is its code in users' files, so a new one goes at the end.
MODELS: list[type[Forecaster]] = [
    Simplex,
    SMap,
    Linear,
    OwnRegressor,
    Persistence,
    Mean,
    Autoregression,
    Climatology,
    Kernel,
    Trend,
]


def by_name() -> dict[str, Forecaster]:
    """Those that `model=` can name."""
    return {AUTO.name: AUTO} | {each.name: each() for each in MODELS if each is not OwnRegressor}


def codes() -> list[str]:
    """The meanings of `chosen_model`."""
    return [NONE, *(each.name for each in MODELS)]
