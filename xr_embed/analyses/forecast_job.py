"""From the arguments of a forecast, a hindcast or a skill assessment to its plans and its call."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.analyses import forecast_arguments as arguments
from xr_embed.analyses.cycles import CycleChoice, checked_cycle, forecast_cycles
from xr_embed.analyses.forecast_arguments import MAX_VALUES, Leads, Limits
from xr_embed.analyses.forecast_state import Variables
from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.plan import (
    HIGHEST_ORDER,
    KERNEL,
    MODELS,
    REGRESSOR,
    Fixed,
    Model,
    Plan,
)
from xr_embed.mapping import checks
from xr_embed.mapping.companions import Predictors, predictor_arrays, prefixed
from xr_embed.mapping.metadata import EMBEDDING, Output, count_coord, flag_output, status_output
from xr_embed.mapping.record import Coords, Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.whole_record import largest
from xr_embed.mapping.wild import with_more_wild_values

_CHOICES = {
    "status": status_output("why a series has no forecast"),
    "chosen_model": flag_output("model of the reconstructed space", MODELS),
    **EMBEDDING,
    "theta": Output("S-map localisation"),
}


@dataclass(frozen=True, eq=False)
class Request:
    """The keywords that the three methods share, as the user gave them."""

    lead: Leads
    predictors: Predictors | None
    state: StateDims | None
    weights: Weights
    cycle: CycleChoice
    library: object
    tau: Span | xr.DataArray | None
    d: int | xr.DataArray | None
    model: object
    theta: float | xr.DataArray | None
    k: int | xr.DataArray | None
    limits: Limits
    level: float
    step: Step
    refit: Span | None = None
    coefficients: bool = False


class Job:
    """Checks a request for forecasts from the slots `inits`, of which `start` is the first."""

    def __init__(self, record: Record, request: Request, start: int, inits: Ints) -> None:
        self.record, self.request = record, request
        self.leads = arguments.checked_leads(record, request.lead)
        self.cycle = cycle = checked_cycle(request.cycle)
        self.cycles = forecast_cycles(record.axis, cycle, int(self.leads[-1]))
        self.models = arguments.checked_models(request.model, cycle, bool(self.cycles))
        self.per_series: dict[str, Any] = {
            "tau": record.lag("tau", request.tau, 1),
            "d": record.dimension("d", request.d),
            "theta": arguments.checked_theta(record, request.theta, self.models),
            "k": arguments.checked_k(record, request.k, self.models),
        }
        is_fixed = isinstance(request.library, str) and request.library == "fixed"
        is_outside = isinstance(request.library, xr.DataArray) and request.library.ndim > 0
        self.plan = Plan(
            leads=self.leads,
            start=start,
            inits=inits,
            limit=start if is_fixed else max(record.axis.size - 1, 0),
            window=arguments.checked_window(record, request.library),
            model=self.models[0],
            baselines=(),
            phases=tuple(self.cycles.values()),
            joint=None,
            limits=arguments.checked_limits(request.limits),
            level=checks.number("level", request.level, above=0, below=1),
            refit=self._refit(is_fixed or is_outside),
            delays=self._delays(),
        )
        self.library = self.plan.window or ("other runs" if is_outside else request.library)

        predictors = []
        if request.predictors is not None:
            if is_outside:
                raise ValueError(
                    "library holds no runs of the predictors; join them to the data and the "
                    "library along a dimension, and name that in state="
                )
            predictors = predictor_arrays(record, request.predictors, request.step, start)
        self.mapped = self._after_library() if is_outside else record
        self.variables = Variables(self.mapped, request.state, predictors, request.weights)
        self.plan = replace(self.plan, joint=self.variables.joint)
        self._check_size()

    def coefficient_coords(self) -> dict[Hashable, xr.Variable]:
        """`dim` runs through each variable's delays, the oldest first, as in `delay_vectors`."""
        names, delays = self.variables.names, self.plan.delays
        numbers = np.arange(1, len(names) * delays + 1)
        coords: dict[Hashable, xr.Variable] = {"dim": count_coord("dim", numbers, "coordinate")}
        tau, d = self.per_series["tau"], self.per_series["d"]
        if isinstance(tau, int) and isinstance(d, int):
            coords |= self.record.lag_coords(np.tile(tau * np.arange(d)[::-1], len(names)), "dim")
        if self.plan.joint:
            attrs = {"long_name": "variable of the coordinate"}
            coords["source"] = xr.Variable("dim", np.repeat(names, delays).astype(object), attrs)
        return coords

    def run(
        self,
        analysis: str,
        outputs: Mapping[str, Output],
        coords: Coords,
        parameters: Mapping[str, object],
        baselines: tuple[Model, ...] = (),
        **options: object,
    ) -> xr.Dataset:
        """`analysis` names a function of `backtest`, which gets the `options`."""
        plans = [replace(self.plan, model=model) for model in self.models]
        plans[0] = replace(plans[0], baselines=baselines)
        beside = {}
        for plan in plans if self.plan.joint else []:
            if (name := _others_name(plan.model)) not in beside:
                phases = plan.phases if plan.model.seasonal else ()
                beside[name] = self.variables.values(plan.start, phases)
        # In a sweep along a dimension of a parameter's name, that dimension stands for it.
        swept = {dim for each in self.per_series.values() for dim in getattr(each, "dims", ())}
        swept &= self.per_series.keys()
        choices = {name: output for name, output in _CHOICES.items() if name not in swept}
        result = self.mapped.map(
            partial(
                _run, analysis=analysis, plans=plans, options=options, screens=self.record.screens
            ),
            {**outputs, **choices},
            coords={**self.record.lag_coords(self.leads, "lead", "lead"), **coords},
            per_series=self.per_series,
            beside=beside,
            parameters=self._parameters() | dict(parameters),
            weight=max(4, len(self.leads) / 4, len(self.variables.names)),
            bridges_weekends="daily" in self.record.axis.cycles(),  # as it does the nights
            screens_itself=True,
        )
        for count in self.variables.wild:
            result = with_more_wild_values(result, count)
        attrs = self.record.axis.attrs  # not those of a library joined to the record
        for variable in result.data_vars:
            result.variables[variable].attrs |= attrs
        return result.assign_attrs(attrs)

    def _parameters(self) -> dict[str, object]:
        is_seasonal = any(model.seasonal for model in self.models)
        limits = self.plan.limits
        parameters = {
            "model": ", ".join(model.name for model in self.models),
            "level": self.plan.level,
            "cycle": " and ".join(self.cycles) if is_seasonal else "none",
            "limits": "auto" if limits is None else f"{limits[0]:g} to {limits[1]:g}",
            "library": self.library,
        }
        if self.plan.joint:
            parameters["variables"] = len(self.variables.names)
            parameters["components"] = self.variables.components
        return parameters

    def _refit(self, is_fixed: bool) -> int | None:
        refit = self.request.refit
        if refit is None:
            return None
        if is_fixed or not any(model.code == REGRESSOR for model in self.models):
            raise ValueError(
                f"refit={refit!r} needs a regressor and a library that moves on; leave it out"
            )
        return self.record.count("refit", refit, 1)

    def _delays(self) -> int:
        """How many delays get a coefficient: `d`, or the most that it may be."""
        from xr_embed.kernels.learnt_map.forms import KERNEL_DELAYS

        if not checks.flag("coefficients", self.request.coefficients):
            return 0
        arguments.check_coefficients(self.models[0])
        if (d := self.per_series["d"]) is not None:
            return largest(d, checks.MAX_DIMENSION)
        return KERNEL_DELAYS if self.models[0].code == KERNEL else HIGHEST_ORDER

    def _after_library(self) -> Record:
        """Put the library's runs before the record, and move the plan to that axis."""
        library, lead = self.request.library, int(self.leads[-1])
        assert isinstance(library, xr.DataArray)
        joined = prefixed(self.record, library, self.request.step, lead)
        offset, phases = joined.runs * joined.stride, []
        cycle = checked_cycle(self.request.cycle)
        theirs = forecast_cycles(joined.axis, cycle, 1)
        if theirs.keys() != self.cycles.keys() and cycle == "none":
            self.cycles, theirs = {}, {}
        if theirs.keys() != self.cycles.keys():
            raise ValueError(
                "only one of library and the data has dates; give both dates, or neither, or "
                "give anomalies and cycle='none'"
            )
        for own, its in zip(self.cycles.values(), theirs.values(), strict=True):
            # The places in the gaps and far past the record belong to no sample and no forecast.
            run = np.arange(joined.stride) % len(its.turns)
            whole = own.after(its.take(np.tile(run, joined.runs)))
            phases.append(whole.take(np.arange(len(whole.turns) + lead) % len(whole.turns)))
        end = offset - joined.stride + joined.axis.size - 1
        inits = self.plan.inits + offset
        self.plan = replace(self.plan, start=end, limit=end, inits=inits, phases=tuple(phases))
        return joined.record

    def _check_size(self) -> None:
        inits, leads, variables = len(self.plan.inits), len(self.leads), len(self.variables.names)
        if inits * leads * max(variables * self.plan.delays, len(self.models)) > MAX_VALUES:
            raise ValueError(
                f"{inits:,} origins with {leads:,} leads exceed {MAX_VALUES:,} values "
                "per series; list fewer in lead, or give a later start"
            )
        d = largest(self.per_series["d"], 1)
        if d * variables > checks.MAX_COORDINATES:
            raise ValueError(
                f"d={d} delays of {variables} variables exceed {checks.MAX_COORDINATES} "
                "coordinates; give a smaller d"
            )


def _others_name(model: Model) -> str:
    """Models that clean the further variables alike share one copy of them."""
    return f"others_{model.seasonal}"


def _run(
    x: Floats,
    *,
    analysis: str,
    plans: list[Plan],
    options: Mapping[str, object],
    screens: bool,
    **given: Floats,
) -> Mapping[str, NDArray[Any]]:
    from xr_embed.kernels.base.wild_values import screen
    from xr_embed.kernels.prediction import backtest
    from xr_embed.kernels.prediction.starts import Batch

    outcomes, is_missing = x.copy(), np.isnan(x)
    if screens:
        screen(x, plans[0].start + 1)
        screen(outcomes)
    is_wild = np.isnan(x) & ~is_missing
    none = np.zeros((len(x), 0, x.shape[1]))
    fixed = Fixed(*(given.get(name) for name in Fixed._fields))
    batches = [
        Batch(x, given.get(_others_name(p.model), none), p, fixed, outcomes, is_wild) for p in plans
    ]
    results: Mapping[str, NDArray[Any]] = getattr(backtest, analysis)(*batches, **options)
    return results
