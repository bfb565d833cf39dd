"""How well a learnt map forecasts its record, and how fast it stretches a perturbation."""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.learnt_map import Orbits, Samples, StepMap

_FORECASTS = 48
_LOST = 5.0  # standard deviations: the error of a forecast that has run away
_ORBITS, _FEWEST_GUIDED = 8, 12
_STRETCHES_PER_RECORD = 4  # so the guided ones overlap
_AMPLE_FOLDS, _MOST_BLOCKS = 300.0, 128  # a map's own orbits run until either is reached
_SETTLING = 3  # blocks in which a perturbation turns into the direction that grows fastest
_AMPLE = 0.75  # of the longest stretch without a long gap
_SPECTRUM_SAMPLES = 16_000
_ASTRAY = 2.0  # times the map's `stray`


class Runs:
    """Runs of maps from the `origins` of a record, at which all of them have a state."""

    def __init__(self, samples: Samples, origins: Ints, block: int, seed: int) -> None:
        self.samples, self.origins, self.block, self.seed = samples, origins, block, seed

    def forecast_errors(self, step: StepMap, leads: int) -> Floats:
        """The mean absolute error, at each lead that the record has."""
        origins = _evenly(self.origins, _FORECASTS)
        observed = self._after(origins, leads)
        orbits = self._orbits(step, origins, np.random.default_rng(self.seed))
        forecasts = orbits.advance(np.full_like(observed, np.nan)).values
        errors, is_known = np.fmin(np.abs(forecasts - observed), _LOST), ~np.isnan(observed)
        sums, counts = np.sum(errors, (0, 2), where=is_known), is_known.sum(axis=(0, 2))
        return np.asarray(sums[counts > 0] / counts[counts > 0])

    def own_rate(self, step: StepMap) -> tuple[float, float]:
        """Along the map's own orbits, which have no noise and lie on its own attractor.

        The map knows nothing of states far from the record. An orbit that gets there starts
        afresh, and its last block before that is discarded too, as it was already on its way.
        Also return the share of the blocks that counted.
        """
        rng = np.random.default_rng(self.seed)
        orbits = self._orbits(step, rng.choice(self.origins, _ORBITS), rng)
        unguided = np.full((_ORBITS, self.block, step.variables), np.nan)
        growths = np.zeros((_MOST_BLOCKS, _ORBITS))
        counts, ages = np.zeros(growths.shape, np.bool_), np.zeros(_ORBITS, np.int64)
        for block in range(_MOST_BLOCKS):
            stretch = orbits.advance(unguided)
            is_near = stretch.distance < _ASTRAY * step.stray
            growths[block], ages = stretch.growth, (ages + 1) * is_near
            counts[block - 1] = ages >= _SETTLING + 2  # settled by then, and near since
            if growths[counts].sum() > _AMPLE_FOLDS:
                break
            if not is_near.all():
                fresh = self._orbits(step, rng.choice(self.origins, _ORBITS), rng)
                orbits.replace(~is_near, fresh)
        return self._rate(growths, counts), float(counts[_SETTLING:block].mean())

    def guided_rate(self, step: StepMap) -> float:
        """Along stretches of the record that have no long gap. The map fills the short ones."""
        most = len(self.origins) // (_STRETCHES_PER_RECORD * self.block)
        most = min(max(most, _FEWEST_GUIDED), _MOST_BLOCKS)
        blocks = np.minimum(self._rooms() // self.block, most)
        chosen = _evenly(np.flatnonzero(blocks >= _AMPLE * blocks.max()), _ORBITS)
        origins = self.origins[chosen]
        orbits = self._orbits(step, origins, np.random.default_rng(self.seed))
        guides = np.split(self._after(origins, most * self.block), most, axis=1)
        growths = np.array([orbits.advance(guide).growth for guide in guides])
        counts = (np.arange(most)[:, None] < blocks[chosen]) & np.isfinite(growths)
        return self._rate(growths[_SETTLING:], counts[_SETTLING:])

    def guided_spectrum(self, step: StepMap, count: int) -> Floats:
        """The leading exponents along the longest stretches of the record; NaN if none will do.

        Each lane has the same orbit, and a perturbation that is kept square to those before it.
        """
        span, rng = int(step.lags[-1]) + 1, np.random.default_rng(self.seed)
        count = min(count, span * step.variables)
        lanes, block = -(-count // _ORBITS) * _ORBITS, min(max(span, 2), self.block)
        settling = -(-_SETTLING * max(span, self.block) // block)
        rooms, growths = self._rooms(), list[Floats]()
        firsts = np.flatnonzero(np.diff(self.origins + rooms, prepend=-1))
        for at in firsts[np.argsort(-rooms[firsts], kind="stable")]:
            blocks = min(rooms[at] // block, settling + _SPECTRUM_SAMPLES // block - len(growths))
            if blocks <= settling:
                break
            origins = np.full(lanes, self.origins[at])
            orbits, guide = self._orbits(step, origins, rng), self._after(origins, blocks * block)
            found = [orbits.advance_apart(each, count) for each in np.split(guide, blocks, axis=1)]
            growths += found[settling:]
        return np.mean(growths, axis=0) / block if growths else np.full(count, np.nan)

    def _rooms(self) -> Ints:
        """By origin: the samples up to the next long gap."""
        breaks = np.append(np.flatnonzero(~self.samples.is_bridged), len(self.samples.values))
        return np.asarray(breaks[np.searchsorted(breaks, self.origins)] - self.origins - 1)

    def _rate(self, growths: Floats, counts: Bools) -> float:
        """In nats per sample, over the blocks that count; NaN if none does."""
        return float(growths[counts].mean() / self.block) if counts.any() else np.nan

    def _after(self, origins: Ints, steps: int) -> Floats:
        """The samples by origin, lead and variable; NaN past the record."""
        times, values = origins[:, None] + np.arange(1, steps + 1), self.samples.values
        return np.where(times[..., None] < len(values), values.take(times, 0, mode="clip"), np.nan)

    def _orbits(self, step: StepMap, origins: Ints, rng: np.random.Generator) -> Orbits:
        histories = self.samples.histories(origins, step.lags[-1] + 1)
        return Orbits(step, histories, rng.normal(size=histories.shape))


def _evenly(items: Ints, count: int) -> Ints:
    """Exactly so many, to fill the lanes."""
    return items[np.linspace(0, len(items) - 1, count).astype(np.int64)]
