"""The series that are forecast together, and what is asked of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.prediction.settings import Backtest, Fixed


class Batch(NamedTuple):
    x: Floats
    outcomes: Floats  # like `x`, but screened with hindsight
    is_wild: Bools  # where `x` has a gap for a wild value
    # The further variables of the state, by series, variable and time: with and without cycles.
    others: Mapping[bool, Floats]
    backtest: Backtest
    fixed: Fixed

    @property
    def any_others(self) -> Floats:
        return next(iter(self.others.values()), np.zeros((len(self.x), 0, self.x.shape[1])))

    def live(self) -> Bools:
        """Which of the further variables have varied by the start. The rest are left out."""
        past = self.any_others[:, :, : self.backtest.start + 1]
        return np.asarray(np.fmax.reduce(past, axis=2) > np.fmin.reduce(past, axis=2))
