"""The `cycle=` of anomalies and of the tests that allow for one."""

from collections.abc import Iterable
from typing import Literal, get_args

from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping import checks
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.cycles import annual_cycle, counted_cycle, daily_cycle

CycleName = Literal["auto", "annual", "daily", "none"]


def chosen_cycles(axis: TimeAxis, cycle: CycleName | int | None) -> dict[str, Cycle]:
    if cycle is None or cycle is False:
        return {}
    if not isinstance(cycle, str):
        period = checks.whole("cycle", cycle, 2)
        return {f"{period} samples": counted_cycle(axis, period)}
    checks.choice("cycle", cycle, get_args(CycleName))
    daily = daily_cycle(axis) if cycle in ("auto", "daily") else None
    annual = annual_cycle(axis, daily) if cycle in ("auto", "annual") else None
    found = {name: each for name, each in [("daily", daily), ("annual", annual)] if each}
    if cycle in ("annual", "daily") and not found:
        raise ValueError(
            f"cycle={cycle!r} needs dates along {axis.dim!r} that resolve it, and the step is "
            f"{axis.attrs['time_step']}; give a period in samples, such as cycle=12, or None"
        )
    return found


def cycles_to_allow_for(axis: TimeAxis, cycle: CycleName | int | None) -> dict[str, Cycle]:
    """As `chosen_cycles`, but an empty record has none, and gets a status in place of an error."""
    return chosen_cycles(axis, cycle) if axis.size else {}


def cycle_names(cycles: Iterable[str]) -> str:
    """As a result's attributes give them."""
    return " and ".join(cycles) or "none"
