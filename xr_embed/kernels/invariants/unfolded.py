"""An invariant is measured only where the attractor has unfolded, and in standard deviations."""

from collections.abc import Callable

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.settling import Settled
from xr_embed.kernels.search.states import States


def where_unfolded(
    signals: Signals, settled: Settled, measure: Callable[[States], Results]
) -> Results:
    rows = np.flatnonzero(settled.states.active)
    found = measure(settled.states.with_values(signals.over(signals.width)).take(rows))
    results: dict[str, Floats | Ints] = {**settled.used, "status": settled.status}
    for name, values in found.items():
        results.setdefault(name, np.full((signals.rows, *values.shape[1:]), np.nan))
        results[name][rows] = values
    return results
