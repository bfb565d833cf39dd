"""From a batch as it was measured to the `Signals` that analyses of states take."""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from xr_embed.kernels import Floats
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.signals import Signals

Results = Mapping[str, NDArray[Any]]  # by name and row


def on_signals(
    function: Callable[..., Results], x: Floats, in_levels: bool, **per_row: Any
) -> Results:
    """Call `function(signals, given)`, with `other` too if that is among `per_row`."""
    other = {"other": per_row.pop("other")} if "other" in per_row else {}
    signals = Signals.scalar(x)
    return function(signals.in_levels() if in_levels else signals, Given(**per_row), **other)
