"""From `model=` to forecasters. These need Numba, so this is imported when a forecast is made."""

import copy
from collections.abc import Collection, Mapping, Sequence

import xarray as xr

from xr_embed.kernels.prediction import catalogue
from xr_embed.kernels.prediction.forecaster import Forecaster, Model
from xr_embed.kernels.prediction.models.baselines import Climatology
from xr_embed.kernels.prediction.models.blend import Blend
from xr_embed.kernels.prediction.models.regressor import OwnRegressor
from xr_embed.kernels.prediction.settings import BASELINES, Regressor
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping import checks
from xr_embed.wording import advice

_MAX_MODELS = 100
_CYCLES_FOR_CLIMATOLOGY = 1.99  # two years may lack a leap day


def checked_models(model: object, cycle: object, has_cycles: bool) -> list[Model]:
    """One model, or those of a mapping."""
    if not isinstance(model, Mapping):
        return [_model(None, model, cycle, has_cycles)]
    _check_count(model)
    for name, each in model.items():
        if not isinstance(name, str):
            raise TypeError(f"model has the key {name!r}; name each model by a string")
        if name in BASELINES and each != name:
            raise ValueError(f"model names a model {name!r}, like a baseline; give it another name")
    return [_model(name, each, cycle, has_cycles) for name, each in model.items()]


def baselines(cycle: object, cycles: Collection[Cycle], samples: int) -> list[Model]:
    """Those of `skill`, for a record of so many samples."""
    has_climate = any(samples >= _CYCLES_FOR_CLIMATOLOGY * each.period for each in cycles)
    names = [name for name in BASELINES if has_climate or name != Climatology.name]
    # All have the cycles that the default model would, so that they can share its work.
    seasonal = bool(cycles) and cycle != "none"
    return [Model(name, _forecaster(name), seasonal or name == Climatology.name) for name in names]


def check_taken(keyword: str, value: object, models: Collection[Model]) -> None:
    """Refuse a parameter that none of the models has."""
    if value is None or takes(keyword, models):
        return
    given = keyword if isinstance(value, xr.DataArray) else f"{keyword}={value!r}"
    owner = next(each.name for each in catalogue.MODELS if keyword in each.keywords)
    raise ValueError(f"{given} has no effect here; leave it out, or use model={owner!r}")


def takes(keyword: str, models: Collection[Model]) -> bool:
    return any(keyword in each.forecaster.keywords for each in models)


def most_delays(model: Model) -> int:
    """Those that may get a coefficient."""
    if not model.forecaster.most_delays:
        *some, last = (f"model={each.name!r}" for each in catalogue.MODELS if each.most_delays)
        raise ValueError(
            f"coefficients=True needs one smooth fit for each forecast, which {model.name!r} "
            f"lacks; use {', '.join(some)} or {last}"
        )
    return model.forecaster.most_delays


def _check_count(models: Collection[object]) -> None:
    if not 1 <= len(models) <= _MAX_MODELS:
        raise ValueError(f"model names {len(models):,} models; give from 1 to {_MAX_MODELS}")


def _model(name: str | None, model: object, cycle: object, has_cycles: bool) -> Model:
    forecaster = _blend(model) if isinstance(model, list | tuple) else _forecaster(model)
    seasonal = has_cycles and (cycle != "auto" or forecaster.takes_cycles) and cycle != "none"
    if model == Climatology.name:
        if not has_cycles:
            raise ValueError("model='climatology' needs dates with a cycle; give them, or cycle=")
        seasonal = True
    return Model(name or forecaster.name, forecaster, seasonal)


def _blend(models: Sequence[object]) -> Blend:
    _check_count(models)
    forecasters: dict[str, Forecaster] = {}
    for forecaster in map(_forecaster, models):
        if isinstance(forecaster, OwnRegressor):  # two of one class may differ, so number them
            name, number = forecaster.name, 1
            while forecaster.name in forecasters:
                number += 1
                forecaster.name = f"{name}_{number}"
        forecasters.setdefault(forecaster.name, forecaster)
    return Blend.of(list(forecasters.values()))


def _forecaster(model: object) -> Forecaster:
    named = catalogue.by_name()
    if isinstance(model, str):
        checks.choice("model", model, named)
        return named[model]
    if isinstance(model, type) or not isinstance(model, Regressor):
        own = advice(python=", or an instance with fit and predict methods", shell="")
        names = ", ".join(map(repr, named))
        raise TypeError(f"model={model!r} is not a model; give one of {names}{own}")
    # A lazy result must not follow later changes to the user's object.
    return OwnRegressor(copy.deepcopy(model), type(model).__name__)
