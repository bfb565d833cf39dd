"""What the divergence of neighbours tells without a model, to hold the maps to."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints

_LEAST_PARTING, _EARLY_DELAYS = 1.0, 4  # e-folds, from the lags of one to so many delays
_FOLDS, _LEAST_SHARE = 5.0, 0.7


class Parting(NamedTuple):
    curve: Floats
    lags: Ints
    tau: float

    def is_evident(self) -> bool:
        """Whether they part. Maps of a thinly sampled torus can be chaotic, and even agree."""
        last = self.lags.max(initial=0, where=~np.isnan(self.curve))
        late = self._median(last // 2 + 1, last)
        return bool(late - self._median(self.tau, _EARLY_DELAYS * self.tau) >= _LEAST_PARTING)

    def is_too_slow(self, exponent: float, d: float) -> bool:
        """Whether they stay close for longer than an exponent allows, in `d` dimensions.

        Maps that miss a slow variable can all stretch several times too fast.
        """
        rebound = (d + 1) * self.tau
        start = self._median(self.tau, max(rebound, _EARLY_DELAYS * self.tau))
        in_time = self.curve[self.lags <= rebound + _FOLDS / exponent]
        soon, ever = (np.fmax.reduce(each, initial=np.nan) for each in (in_time, self.curve))
        return bool(soon - start < _LEAST_SHARE * min(ever - start, _FOLDS) > _LEAST_PARTING)

    def _median(self, first: float, last: float) -> float:
        known = self.curve[(self.lags >= first) & (self.lags <= last) & ~np.isnan(self.curve)]
        return float(np.median(known)) if len(known) else np.nan
