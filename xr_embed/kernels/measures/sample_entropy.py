"""Sample entropy: how seldom stretches that match go on matching."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.within import Ladder, count_within


def sample_entropy(signals: Signals, given: Given, radius: float) -> Floats:
    """Richman and Moorman's -ln(A / B). B counts pairs that match in d samples, A in one more."""
    given = given._replace(theiler=np.zeros(signals.rows))
    states = settle(signals, given, Policy.ANY_SERIES, spare=1, direction="ahead").states
    ladder = Ladder.single(radius * signals.spread)
    counts = count_within(states, states.complete(spare=1), ladder, dimensions=2, chebyshev=True)
    matches, still_matching = counts[:, :, 0].T
    return np.where(still_matching > 0, np.log(matches / still_matching), np.nan)
