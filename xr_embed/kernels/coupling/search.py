"""What each term of each driver, at each lag, would add to a fit."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.coupling.drivers import Drivers
from xr_embed.kernels.coupling.stepwise import LOST_IN_SUBTRACTION, Stepwise

# How likely each term is held to be: the shapes, and the value times the series' latest one.
_TERM_SHARES = np.array([0.6, 0.2, 0.05, 0.05, 0.1])


class Taken(NamedTuple):
    driver: int
    values: Floats  # of the term


class Search:
    """Arrays are by driver, lag and term. `latest` is the series' value before each of `times`."""

    def __init__(self, fit: Stepwise, times: Ints, latest: Floats, drivers: Drivers) -> None:
        self.fit, self.times, self.latest, self.drivers = fit, times, latest, drivers
        found = self._products(drivers.shapes, np.vstack([fit.basis, fit.residual]), 1)
        whole = self._products(drivers.squares, np.ones((1, len(times))), 2)[..., 0]
        self._scores, self._floors = found[..., -1], LOST_IN_SUBTRACTION * whole
        self._sizes = whole - np.vecdot(found[..., :-1], found[..., :-1])
        shares = np.outer(drivers.shares, _TERM_SHARES if drivers.nonlinear else 1)
        self._costs = -2 * np.log(shares)

    @property
    def gains(self) -> Floats:
        """Squared t statistics, as if all errors had one size."""
        variance = self.fit.error / (len(self.times) - len(self.fit.basis))
        sizes = np.where(self._sizes > self._floors, self._sizes, np.inf)
        return np.asarray(self._scores**2 / (sizes * variance * self.fit.redundancy))

    def best_lags(self, fewest: float) -> Ints:
        """By driver: the place of the likeliest lag, of those that have the `fewest` samples."""
        known, ones = self.drivers.known[:, None].astype(np.float64), np.ones((1, len(self.times)))
        enough = self.drivers.products(known, ones, self.times)[..., 0, 0] >= fewest
        return np.asarray(np.where(enough, (self.gains - self._costs).max(2), -np.inf).argmax(1))

    def rule_out(self, drivers: Bools) -> None:
        self._floors[drivers] = np.inf

    def take(self, most: int, *, doubt: float, is_wary: bool = False) -> list[Taken]:
        """Add terms to the fit, the best first, while the evidence outweighs their unlikeliness.

        A driver's first term must also overcome odds of `doubt` to one. If `is_wary`, a term that
        stands out only because the errors are large where it is takes up a turn, and is left.
        """
        taken: list[Taken] = []
        doubts = np.full((len(self._scores), 1, 1), 2 * np.log(doubt))
        left = 0
        while len(taken) + left < most and self.fit.has_room and not self.fit.is_exact:
            needed = self._costs + doubts
            margins = self.gains - needed
            driver, place, term = best = np.unravel_index(margins.argmax(), margins.shape)
            if not margins[best] > 0:
                break
            shapes = self.drivers.shapes[driver]
            at = self.times + self.drivers.reach - self.drivers.lags[place]
            values = shapes[term, at] if term < len(shapes) else shapes[0, at] * self.latest
            before, self._sizes[best] = self.fit.residual, 0
            if is_wary and self.fit.robust_gain(values) < needed[best]:
                left += 1
            elif self.fit.add(values[None]):
                direction = self.fit.basis[-1:]
                along = self._products(self.drivers.shapes, direction, 1)[..., 0]
                self._sizes -= along**2
                self._scores -= (direction @ before) * along
                taken.append(Taken(int(driver), values))
                doubts[driver] = 0
        return taken

    def _products(self, values: Floats, rows: Floats, power: int) -> Floats:
        rows = rows * self.fit.weights**power
        found = self.drivers.products(values, rows, self.times)
        if not self.drivers.nonlinear:
            return found
        with_latest = self.drivers.products(values[:, :1], rows * self.latest**power, self.times)
        return np.concatenate([found, with_latest], axis=2)
