"""What `cycle=` accepts, for every method that takes it."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias, get_args

from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping import checks
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.cycles import FEWEST_SAMPLES, calendar_cycles, counted_cycle
from xr_embed.wording import advice

CycleName = Literal["auto", "annual", "daily", "both", "none"]
CycleChoice: TypeAlias = CycleName | int | None

_BOTH = ("daily", "annual")
_DAYS_IN_YEAR, _SLACK = (365, 366), 1e-3


def checked_cycle(cycle: CycleChoice) -> CycleName | int:
    """A name, or a period in samples."""
    if cycle is None or cycle is False:
        return "none"
    if not isinstance(cycle, str):
        return checks.whole("cycle", cycle, 2)
    checks.choice("cycle", cycle, get_args(CycleName))
    return cycle


def chosen_cycles(axis: TimeAxis, cycle: CycleChoice, lead: int = 0) -> dict[str, Cycle]:
    """By name, the fastest first. An empty record gets a status, and so no error here."""
    cycle = checked_cycle(cycle)
    if isinstance(cycle, int):
        return {f"{cycle} samples": counted_cycle(axis, cycle, lead)}
    if cycle == "none" or not axis.size:
        return {}
    _refuse_unknown_year(axis)
    names = _BOTH if cycle in ("auto", "both") else (cycle,)
    found = calendar_cycles(axis, names, lead)
    if cycle != "auto" and len(found) < len(names):
        raise ValueError(
            f"cycle={cycle!r} needs dates along {axis.dim!r} that resolve it, and the step is "
            f"{axis.attrs['time_step']}; give a period in samples, such as cycle=12, or None"
        )
    return found


def forecast_cycles(axis: TimeAxis, cycle: CycleChoice, lead: int) -> dict[str, Cycle]:
    """The slowest first. If none is asked for, those of the calendar, for the climatology."""
    cycle = checked_cycle(cycle)
    is_off = cycle == "none"
    found = calendar_cycles(axis, _BOTH, lead) if is_off else chosen_cycles(axis, cycle, lead)
    fewest = FEWEST_SAMPLES if cycle in ("auto", "none") else 0
    return {name: each for name, each in reversed(found.items()) if each.period >= fewest}


def samples_in_week(cycles: Mapping[str, Cycle]) -> int:
    """0 unless a week is a whole number of them."""
    if "daily" in cycles:
        week = 7 * cycles["daily"].period
        return round(week) if abs(week - round(week)) < _SLACK else 0
    return 7 if "annual" in cycles and round(cycles["annual"].period) in _DAYS_IN_YEAR else 0


def cycle_names(cycles: Iterable[str]) -> str:
    """As a result's attributes give them."""
    return " and ".join(cycles) or "none"


def _refuse_unknown_year(axis: TimeAxis) -> None:
    if axis.lacks_calendar():
        mend = advice(
            python="a period in samples, such as cycle=12, or pass cycle='none'",
            shell="a period in samples, such as cycle=12, to a command that takes it",
        )
        raise ValueError(
            f"{axis.dim!r} holds no dates, and its step of {axis.step} does not tell whether a "
            f"year has 360 days; give it dates or a calendar attribute, or give {mend}"
        )
