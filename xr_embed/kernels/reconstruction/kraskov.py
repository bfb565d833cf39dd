"""Mutual information by estimator 2 of Kraskov, Stögbauer and Grassberger (2004)."""

import numpy as np

from xr_embed.kernels import Floats, Ints, Samples
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, first_lane, load, splat
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.histogram import Information
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States

_PAIRS_AT_ONCE = 1 << 17
_STEPS_PER_SAMPLE = 5_000
_STRIDE = 8 * WIDTH


def information(signals: Signals, k: int) -> Information:
    """Return the function that estimates any lags of a batch of single variables; lag 0 is NaN."""
    x = without_ties(signals)
    order = np.argsort(x, axis=1)
    digamma = digamma_table(x.shape[1] + k)

    def curve(first_lag: Ints, lags: Ints) -> Floats:
        nats = np.full((len(x), lags.max()), np.nan)
        rows, columns = np.nonzero(np.arange(nats.shape[1]) < (lags * signals.varying)[:, None])
        at_once = max(1, _PAIRS_AT_ONCE // (k * x.shape[1]))

        def work(start: int, stop: int) -> None:
            for at in range(start, stop, at_once):
                part = slice(at, min(at + at_once, stop))
                row, column = rows[part].copy(), columns[part]
                lag = first_lag[row] + column
                repeated = Signals(x[row, None], signals.run)
                pairs = States.delays(repeated, lag, 2, active=lag > 0, direction="ahead")
                found = nearest(pairs, k=k, chebyshev=True)
                nats[row, column] = _estimate(x, order, row, lag, found.sample, digamma)

        in_pieces(work, len(rows), _STEPS_PER_SAMPLE * x.shape[1])
        return nats

    return curve


def digamma_table(most: int) -> Floats:
    """Entry n is digamma(n) plus Euler's constant, which cancels in every estimate."""
    return np.concatenate([[np.nan, 0.0], np.cumsum(1 / np.arange(1.0, most))])


def without_ties(signals: Signals, seed: int = 0) -> Floats:
    """Spread the values of each tied series evenly over their rounding interval.

    The estimators assume a density. Dither gives tied data one, and leaves its information
    unchanged because rounding again would undo it.
    """
    tied = (np.diff(signals.ordered, axis=1) == 0).any(axis=1)
    noise = np.random.default_rng(seed).random(signals.size) - 0.5
    from_first = np.arange(signals.size) - signals.summary.first[:, None]  # whatever the padding
    step = np.where(signals.varying & tied, signals.resolution, 0)
    return np.asarray(signals.series + step[:, None] * noise[from_first])


@helper
def _count_within(ordered: Floats, at: int, radius: float) -> int:
    """Count the other values within `radius` of `ordered[at]`.

    They number about sqrt(k N), so a few strides outwards and one count without branches beat a
    bisection.
    """
    centre, above, below = ordered[np.uint64(at)], at, at
    while ordered[np.uint64(above + _STRIDE)] - centre <= radius:
        above += _STRIDE
    while centre - ordered[np.uint64(below - _STRIDE)] <= radius:
        below -= _STRIDE
    count = above - below + _STRIDE
    for offset in range(0, _STRIDE, WIDTH):
        count += first_lane(splat(radius) < load(ordered, above + 1 + offset) - splat(centre))
        count -= first_lane(
            splat(centre) - load(ordered, below - _STRIDE + offset) <= splat(radius)
        )
    return count


@kernel
def _estimate(
    x: Floats, order: Ints, rows: Ints, lags: Ints, index: Samples, digamma: Floats
) -> Floats:
    """Equation 9, for each listed row and lag."""
    n, k = x.shape[1], index.shape[3]
    nats, radii = np.empty(len(rows)), np.empty(n)
    ordered = np.full(n + 2 * _STRIDE, -np.inf)  # one marginal, between infinite fences
    for job in range(len(rows)):
        series, total, pairs = x[rows[job]], 0.0, 0
        for shift in (0, lags[job]):
            pairs = 0
            for sample in order[rows[job]]:
                i = np.uint64(sample - shift)
                if sample >= shift and index[job, i, 0, k - 1] >= 0:
                    value, radius = series[np.uint64(sample)], 0.0
                    for rank in range(k):
                        other = series[np.uint64(index[job, i, 0, rank] + shift)]
                        radius = max(radius, abs(other - value))
                    ordered[_STRIDE + pairs], radii[pairs] = value, radius
                    pairs += 1
            ordered[_STRIDE + pairs :] = np.inf
            for at in range(pairs):
                total += digamma[np.uint64(_count_within(ordered, _STRIDE + at, radii[at]))]
        nats[job] = digamma[k] - 1 / k - total / pairs + digamma[pairs]
    return nats
