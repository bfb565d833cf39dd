"""How often a series turns."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import kernel


@kernel
def turning_rate(x: Floats, lag: int) -> Floats:
    """The share of each row's samples that lie above or below both neighbours, `lag` away."""
    rates = np.full(len(x), np.nan)
    for row in range(len(x)):
        turns, triples = 0, 0
        for t in range(lag, x.shape[1] - lag):
            bend = (x[row, t] - x[row, t - lag]) * (x[row, t] - x[row, t + lag])
            turns += bend > 0
            triples += not np.isnan(bend)
        if triples:
            rates[row] = turns / triples
    return rates
