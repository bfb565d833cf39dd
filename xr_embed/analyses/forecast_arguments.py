"""Checks on the arguments that forecasts, hindcasts and skill share."""

import copy
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.kernels.prediction.plan import (
    AR,
    AUTO,
    BASELINES,
    CLIMATOLOGY,
    KERNEL,
    LINEAR,
    MODELS,
    REGRESSOR,
    SIMPLEX,
    SMAP,
    Model,
    Regressor,
)
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping import checks
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, TimeAxis
from xr_embed.wording import advice

ModelName = Literal[
    "auto", "simplex", "smap", "linear", "kernel", "persistence", "mean", "ar", "climatology"
]
LibraryName = Literal["expanding", "fixed"]
Leads: TypeAlias = Span | Sequence[Span] | NDArray[Any] | xr.DataArray
Limits: TypeAlias = Literal["auto"] | tuple[float | None, float | None] | None

MAX_VALUES = 100_000_000  # forecasts, coefficients or neighbours of one series
_MAX_LEADS, _MAX_LEAD = 10_000, 1_000_000
_MAX_THETA = 1e6
_MAX_MODELS = 100
_FEWEST_IN_WINDOW = 4  # the least that a linear model can be fitted to
_CYCLES_FOR_CLIMATOLOGY = 1.99  # two years may lack a leap day


def checked_leads(record: Record, lead: Leads) -> Ints:
    given: Any = np.asarray(lead)[()] if isinstance(lead, xr.DataArray | np.ndarray) else lead
    if isinstance(given, str) or not isinstance(given, Collection):
        return np.arange(1, record.count("lead", given, 1, _MAX_LEADS) + 1)
    if not 1 <= len(given) <= _MAX_LEADS:
        raise ValueError(f"lead lists {len(given):,} leads; give from 1 to {_MAX_LEADS:,}")
    return np.unique([record.count("lead", each, 1, _MAX_LEAD) for each in given])


def checked_window(record: Record, library: object) -> int | None:
    """The samples in a rolling library, or None for any other kind."""
    if isinstance(library, xr.DataArray) and library.ndim:
        return None
    given: Any = checks.plain(library)
    if isinstance(given, str) and not any(each.isdigit() for each in given):
        checks.choice("library", given, get_args(LibraryName))
        return None
    return record.count("library", given, _FEWEST_IN_WINDOW)


def checked_limits(limits: Limits) -> tuple[float, float] | None:
    """None stands for "auto"."""
    if limits is None:
        return -math.inf, math.inf
    if isinstance(limits, str):
        checks.choice("limits", limits, ["auto"])
        return None
    if not isinstance(limits, tuple | list) or len(limits) != 2:
        raise TypeError(f"limits={limits!r} must be a pair such as (0, None), or 'auto' or None")
    low, high = (
        default if each is None or each == default else checks.number("limits", each)
        for each, default in zip(limits, (-math.inf, math.inf), strict=True)
    )
    if not low < high:
        raise ValueError(f"limits={limits!r} leaves no room; give the lower limit first")
    return low, high


def checked_models(model: object, cycle: object, has_phases: bool) -> list[Model]:
    """One model, or those of a mapping."""
    if not isinstance(model, Mapping):
        return [_model(None, model, cycle, has_phases)]
    if not 1 <= len(model) <= _MAX_MODELS:
        raise ValueError(f"model names {len(model):,} models; give from 1 to {_MAX_MODELS}")
    for name, each in model.items():
        if not isinstance(name, str):
            raise TypeError(f"model has the key {name!r}; name each model by a string")
        if name in [MODELS[code] for code in BASELINES] and each != name:
            raise ValueError(f"model names a model {name!r}, like a baseline; give it another name")
    return [_model(name, each, cycle, has_phases) for name, each in model.items()]


def _model(name: str | None, model: object, cycle: object, has_phases: bool) -> Model:
    is_asked = cycle not in ("auto", "none")
    if isinstance(model, str):
        checks.choice("model", model, get_args(ModelName))
        code = AUTO if model == "auto" else MODELS.index(model)
        if code == CLIMATOLOGY and not has_phases:
            raise ValueError("model='climatology' needs dates with a cycle; give them, or cycle=")
        seasonal = has_phases and (is_asked or (code in (AUTO, AR) and cycle == "auto"))
        return Model(name or model, code, seasonal)
    if isinstance(model, type) or not isinstance(model, Regressor):
        names = ", ".join(map(repr, get_args(ModelName)))
        own = advice(python=", or an instance with fit and predict methods", shell="")
        raise TypeError(f"model={model!r} is not a model; give one of {names}{own}")
    # A lazy result must not follow later changes to the user's object.
    return Model(name or type(model).__name__, REGRESSOR, is_asked, copy.deepcopy(model))


def baselines(cycle: object, axis: TimeAxis, phases: Collection[Cycle]) -> tuple[Model, ...]:
    """Those that `skill` adds. One that was asked for as a model is not listed twice."""
    has_climate = any(axis.size >= _CYCLES_FOR_CLIMATOLOGY * each.period for each in phases)
    seasonal = bool(phases) and cycle != "none"
    return tuple(
        Model(MODELS[code], code, seasonal and code == AR)
        for code in BASELINES
        if has_climate or code != CLIMATOLOGY
    )


def checked_theta(
    record: Record, theta: float | xr.DataArray | None, models: list[Model]
) -> float | xr.DataArray | None:
    if theta is None:
        return None
    _check_owner("theta", theta, SMAP, models)
    if isinstance(theta, xr.DataArray) and (theta.ndim or theta.chunks is not None):
        return record.per_series("theta", theta, 0, int(_MAX_THETA), whole=False)
    return 0.0 if theta == 0 else checks.number("theta", theta, above=0, below=_MAX_THETA)


def checked_k(
    record: Record, k: int | xr.DataArray | None, models: list[Model]
) -> int | xr.DataArray | None:
    if k is None:
        return None
    _check_owner("k", k, SIMPLEX, models)
    most = min(checks.MAX_NEIGHBOURS, MAX_VALUES // (record.axis.size + 1))
    if isinstance(k, xr.DataArray):
        return record.per_series("k", k, 1, most)
    return checks.whole("k", k, 1, most)


def _check_owner(name: str, value: object, owner: int, models: list[Model]) -> None:
    if not any(model.code in (AUTO, owner) for model in models):
        given = name if isinstance(value, xr.DataArray) else f"{name}={value!r}"
        raise ValueError(
            f"{given} has no effect here; leave it out, or use model={MODELS[owner]!r}"
        )


def check_coefficients(model: Model) -> None:
    if model.code not in (LINEAR, SMAP, KERNEL):
        raise ValueError(
            f"coefficients=True needs one smooth fit for each forecast, which {model.name!r} "
            "lacks; use model='linear', model='smap' or model='kernel'"
        )
