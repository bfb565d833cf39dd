"""From the arguments of a forecast, a hindcast or a skill assessment to its call."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.analyses import forecast_arguments as arguments
from xr_embed.analyses import forecast_outputs as distribution
from xr_embed.analyses.cycles import CycleChoice, checked_cycle, forecast_cycles, samples_in_week
from xr_embed.analyses.forecast_arguments import MAX_VALUES, Leads, Limits
from xr_embed.analyses.forecast_outputs import Quantiles
from xr_embed.analyses.forecast_state import Variables
from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.prediction.settings import Backtest, Fixed
from xr_embed.mapping import checks
from xr_embed.mapping.companions import Predictors, predictor_arrays, prefixed
from xr_embed.mapping.lag_lists import Lags, as_arguments, from_arguments
from xr_embed.mapping.left_out import with_left_out
from xr_embed.mapping.metadata import EMBEDDING, Output, count_coord, flag_output, status_output
from xr_embed.mapping.record import Coords, Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.whole_record import largest
from xr_embed.mapping.wild import with_more_wild_values

if TYPE_CHECKING:
    from xr_embed.kernels.prediction.forecaster import Model

_MAX_IN_MEMORY = 1 << 30  # values of the distributions of all series
_HELD_PER_SAMPLE = 16  # values of results that a batch may hold
_OTHERS = {True: "others_less_cycles", False: "others"}  # by whether a model is seasonal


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
    lags: Lags | None
    model: object
    theta: float | xr.DataArray | None
    k: int | xr.DataArray | None
    limits: Limits
    level: float
    step: Step
    refit: Span | None = None
    coefficients: bool = False
    candidates: bool = False
    average: Span = 1
    categories: int | None = None
    quantiles: Quantiles = None
    members: int | None = None
    seed: int = 0
    is_scored: bool = False


class Job:
    """Checks a request for forecasts from the slots `inits`, of which `start` is the first."""

    def __init__(self, record: Record, request: Request, start: int, inits: Ints) -> None:
        from xr_embed.analyses import forecast_models

        self.record, self.request = record, request
        self.leads = arguments.checked_leads(record, request.lead)
        self.cycle = cycle = checked_cycle(request.cycle)
        self.cycles = forecast_cycles(record.axis, cycle, int(self.leads[-1]))
        self.models = forecast_models.checked_models(request.model, cycle, bool(self.cycles))
        forecast_models.check_taken("theta", request.theta, self.models)
        forecast_models.check_taken("k", request.k, self.models)
        self.takes_refit = forecast_models.takes("refit", self.models)
        self.lags = arguments.checked_lags(record, request.lags, request.tau, request.d)
        self.per_series: dict[str, Any] = {
            **as_arguments(self.lags),
            "tau": record.lag("tau", request.tau, 1),
            "d": len(self.lags) or record.dimension("d", request.d),
            "theta": arguments.checked_theta(record, request.theta),
            "k": arguments.checked_k(record, request.k),
        }
        is_fixed = isinstance(request.library, str) and request.library == "fixed"
        is_outside = isinstance(request.library, xr.DataArray) and request.library.ndim > 0
        self.backtest = Backtest(
            leads=self.leads,
            start=start,
            inits=inits,
            limit=start if is_fixed else max(record.axis.size - 1, 0),
            window=arguments.checked_window(record, request.library),
            cycles=tuple(self.cycles.values()),
            week=samples_in_week(self.cycles) if cycle == "auto" and not is_outside else 0,
            joint=None,
            limits=arguments.checked_limits(request.limits),
            levels=distribution.checked_levels(request.level, request.quantiles),
            refit=self._refit(is_fixed or is_outside),
            delays=self._delays(),
            average=record.count("average", request.average, 1, arguments.MAX_AVERAGE),
            members=distribution.checked_members(request.members, request.seed),
            seed=checks.seed(request.seed),
            categories=distribution.checked_categories(request.categories),
            is_scored=request.is_scored,
        )
        self.library = self.backtest.window or ("other runs" if is_outside else request.library)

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
        self.backtest = replace(
            self.backtest, joint=self.variables.joint, candidates=self._candidates()
        )
        self._check_size()

    def coefficient_coords(self) -> dict[Hashable, xr.Variable]:
        """`dim` runs through each variable's delays, the oldest first, as in `delay_vectors`."""
        names, delays = self.variables.names, self.backtest.delays
        numbers = np.arange(1, len(names) * delays + 1)
        coords: dict[Hashable, xr.Variable] = {"dim": count_coord("dim", numbers, "coordinate")}
        tau, d = self.per_series["tau"], self.per_series["d"]
        lags = tau * np.arange(d) if isinstance(tau, int) and isinstance(d, int) else self.lags
        if len(lags) and not isinstance(lags[0], xr.DataArray):
            coords |= self.record.lag_coords(np.tile(lags[::-1], len(names)), "dim")
        if self.backtest.joint:
            attrs = {"long_name": "variable of the coordinate"}
            coords["source"] = xr.Variable("dim", np.repeat(names, delays).astype(object), attrs)
        return coords

    def run(
        self,
        analysis: str,
        outputs: Mapping[str, Output],
        coords: Coords,
        parameters: Mapping[str, object],
        **options: object,
    ) -> xr.Dataset:
        """`analysis` names a function of `backtest.results`, which gets the `options`."""
        from xr_embed.kernels.prediction.catalogue import codes

        backtest, beside = self.backtest, {}
        for seasonal in sorted({model.seasonal for model in self.models}) if backtest.joint else ():
            cycles = backtest.cycles if seasonal else ()
            beside[_OTHERS[seasonal]] = self.variables.values(backtest.start, cycles)
        choices = {
            "status": status_output("why a series has no forecast"),
            "chosen_model": flag_output("model of the reconstructed space", codes()),
            **EMBEDDING,
            "theta": Output("S-map localisation"),
        }
        # In a sweep along a dimension of a parameter's name, that dimension stands for it.
        swept = {dim for each in self.per_series.values() for dim in getattr(each, "dims", ())}
        swept &= self.per_series.keys()
        choices = {name: output for name, output in choices.items() if name not in swept}
        result = self.mapped.map(
            partial(_run, analysis, backtest, self.models, options, self.mapped.screens),
            {**outputs, **choices},
            coords={**self.record.lag_coords(self.leads, "lead", "lead"), **coords},
            per_series=self.per_series,
            beside=beside,
            parameters=self._parameters() | dict(parameters),
            weight=max(
                4, len(self.leads) / 4, len(self.variables.names), self._values_per_sample()
            ),
            bridges_weekends="daily" in self.record.axis.cycles(),  # as it does the nights
            screens_itself=True,
        )
        for count in self.variables.wild:
            result = with_more_wild_values(result, count)
        result = with_left_out(result, self.variables.left_out)
        attrs = self.record.axis.attrs  # not those of a library joined to the record
        for variable in result.data_vars:
            result.variables[variable].attrs |= attrs
        return result.assign_attrs(attrs)

    def _parameters(self) -> dict[str, object]:
        is_seasonal = any(model.seasonal for model in self.models)
        limits = self.backtest.limits
        parameters = {
            "model": ", ".join(model.name for model in self.models),
            "level": float(self.request.level),
            "cycle": " and ".join(self.cycles) if is_seasonal else "none",
            "limits": "auto" if limits is None else f"{limits[0]:g} to {limits[1]:g}",
            "library": self.library,
        }
        if self.backtest.average > 1:
            parameters["average"] = self.backtest.average
        if self.backtest.members:
            parameters["seed"] = self.backtest.seed
        if self.backtest.joint:
            parameters["variables"] = len(self.variables.names)
            parameters["components"] = self.variables.components
        if self.lags:
            first = self.lags[0]
            is_listed = not isinstance(first, xr.DataArray)
            parameters["lags"] = " ".join(map(str, self.lags)) if is_listed else first
        return parameters

    def _refit(self, is_fixed: bool) -> int | None:
        refit = self.request.refit
        if refit is None:
            return None
        if is_fixed or not self.takes_refit:
            raise ValueError(
                f"refit={refit!r} needs a regressor and a library that moves on; leave it out"
            )
        return self.record.count("refit", refit, 1)

    def _delays(self) -> int:
        """How many delays get a coefficient: `d`, or the most that it may be."""
        from xr_embed.analyses.forecast_models import most_delays

        if not checks.flag("coefficients", self.request.coefficients):
            return 0
        if self.record.count("average", self.request.average, 1) > 1:
            raise ValueError("coefficients=True is for single samples; leave it or average out")
        most, d = most_delays(self.models[0]), self.per_series["d"]
        return most if d is None else largest(d, checks.MAX_DIMENSION)

    def _candidates(self) -> tuple[str, ...]:
        """Those whose weights are wanted."""
        if not checks.flag("candidates", self.request.candidates):
            return ()
        joint = self.variables.joint
        further = len(self.variables.names) - (not joint.has_target) if joint else 0
        return tuple(self.models[0].forecaster.candidates(further))

    def _after_library(self) -> Record:
        """Put the library's runs before the record, and move the backtest to that axis."""
        library, lead = self.request.library, int(self.leads[-1])
        assert isinstance(library, xr.DataArray)
        arguments.check_not_the_record(self.record, library, self.backtest.inits)
        joined = prefixed(self.record, library, self.request.step, lead)
        offset, cycles = joined.runs * joined.stride, []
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
            cycles.append(whole.take(np.arange(len(whole.turns) + lead) % len(whole.turns)))
        end = offset - joined.stride + joined.axis.size - 1
        inits = self.backtest.inits + offset
        self.backtest = replace(
            self.backtest, start=end, limit=end, inits=inits, cycles=tuple(cycles)
        )
        self.backtest = replace(self.backtest, runs=joined.runs, stride=joined.stride)
        return joined.record

    def _distribution_size(self) -> int:
        """Of one series' quantiles, members and categories."""
        backtest = self.backtest
        each = len(backtest.levels[2:]) + backtest.members + 2 * backtest.categories
        return len(backtest.inits) * len(self.leads) * each

    def _values_per_sample(self) -> float:
        return self._distribution_size() / (_HELD_PER_SAMPLE * max(self.record.axis.size, 1))

    def _check_size(self) -> None:
        backtest, variables = self.backtest, len(self.variables.names)
        inits, leads = len(backtest.inits), min(len(self.leads) * backtest.average, self.leads[-1])
        widths = variables * backtest.delays, len(self.models), len(backtest.candidates)
        if inits * leads * max(widths) > MAX_VALUES:
            raise ValueError(
                f"{inits:,} origins with {leads:,} leads exceed {MAX_VALUES:,} values "
                "per series; list fewer in lead, or give a later start"
            )
        size, data = self._distribution_size(), self.record.data
        fewer = "ask for fewer members, quantiles, categories or leads"
        fewer += ", or give a later start" if inits > 1 else ""
        if size > MAX_VALUES:
            raise ValueError(
                f"the distribution has {size:,} values per series, and the limit is "
                f"{MAX_VALUES:,}; {fewer}"
            )
        size *= data.size // max(self.record.axis.slots.size, 1)
        if size > _MAX_IN_MEMORY and data.chunks is None and not backtest.is_scored:
            raise ValueError(
                f"the distributions would take {size * 8 / 2**30:,.0f} GiB, and the limit in "
                f"memory is {_MAX_IN_MEMORY * 8 // 2**30} GiB; {fewer}, or use .chunk()"
            )
        d = largest(self.per_series["d"], 1)
        if d * variables > checks.MAX_COORDINATES:
            raise ValueError(
                f"d={d} delays of {variables} variables exceed {checks.MAX_COORDINATES} "
                "coordinates; give a smaller d"
            )


def _run(
    analysis: str,
    backtest: Backtest,
    models: Sequence["Model"],
    options: Mapping[str, object],
    screens: bool,
    x: Floats,
    **given: Floats,
) -> Mapping[str, NDArray[Any]]:
    from xr_embed.kernels.base.wild_values import screen
    from xr_embed.kernels.prediction.backtest import results
    from xr_embed.kernels.prediction.backtest.batch import Batch
    from xr_embed.kernels.prediction.backtest.leaks import library_holds_outcomes

    outcomes, is_missing = x.copy(), np.isnan(x)
    if screens:
        screen(x, backtest.start + 1)
        screen(outcomes)
    is_leaked = library_holds_outcomes(outcomes, backtest)
    x[is_leaked], is_missing[is_leaked] = np.nan, True
    others = {seasonal: given[name] for seasonal, name in _OTHERS.items() if name in given}
    fixed = Fixed(given.get("tau"), given.get("d"), given.get("theta"), given.get("k"))
    if (lags := from_arguments(given)) is not None:
        fixed = fixed.on_lags(lags)
    batch = Batch(x, outcomes, np.isnan(x) & ~is_missing, others, backtest, fixed)
    found: Mapping[str, NDArray[Any]] = getattr(results, analysis)(batch, models, **options)
    found["status"][is_leaked] = Status.LIBRARY_HOLDS_OUTCOMES
    return found
