"""Singular spectrum analysis of a series or a state: its modes, their scores and their sum.

Ghil and others (2002), Reviews of Geophysics 40, 1003.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.census import slabs
from xr_embed.kernels.base.components import SPARE, signed
from xr_embed.kernels.base.counts import Given, as_counts
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.projection import allow_for_gaps, ridges
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.base.whole_state import Scales, whole_state
from xr_embed.kernels.modes.expansion import Expansion, open_delays
from xr_embed.kernels.modes.filters import filtered
from xr_embed.kernels.modes.trajectory import Spectrum, leading_axes

_LEAST_PRESENT = 0.5  # of its samples, for a vector to get scores
_FEWEST_VECTORS = 2
_FEWEST_CYCLES = 2  # in the record; what is slower cannot be told from a trend
_USUAL_MODES = 10  # gaps are filled from at least so many, so that a smaller n changes no mode


@one_thread()
def modes(x: Floats, scales: Scales, given: Given, *, expansion: Expansion) -> Results:
    """`x` is over (row, variable, time), and is overwritten."""
    rows, variables, size = x.shape
    shapes = {
        **dict.fromkeys(["tau", "d"], ()),
        **dict.fromkeys(["singular_value", "variance", "period"], (expansion.n,)),
        "pattern": (expansion.n, expansion.delays, variables),
        "score": (size, expansion.n),
        "reconstruction": (expansion.n * expansion.reconstruct, variables, size),
    }
    found = {name: np.full((rows, *shape), np.nan) for name, shape in shapes.items()}
    found["used"] = np.zeros((rows, variables), bool)
    assert given.tau is not None
    tau, d = as_counts(given.tau), None if given.d is None else as_counts(given.d)
    status = np.empty(rows, np.int64)
    for row in range(rows):
        own = {name: each[row, ...] for name, each in found.items()}
        status[row] = _one_row(
            x[row], scales, tau[row], None if d is None else d[row], expansion, own
        )
    by_time = np.moveaxis(found["reconstruction"], -1, 1)
    return {**found, "reconstruction": by_time, "status": status}


def _one_row(
    x: Floats, scales: Scales, tau: int, d: int | None, expansion: Expansion, out: dict[str, Floats]
) -> Status:
    missing = np.isnan(x)
    # A constant, such as sea under ice, takes no part in the modes, but it is not missing.
    constant, level = _constants(x[:, expansion.base])
    unchanged = np.where(x[constant] == level[:, None], 0.0, np.nan)
    values, kept, factor = whole_state(x, scales, expansion.base)
    summary = summarise(values[:, expansion.base])
    out["used"][kept] = True
    if not summary.std.any():
        return Status.CONSTANT if summary.valid.any() else Status.NO_DATA
    if not tau:
        return Status.NO_DELAY
    d = open_delays(summary.span[0], tau) if d is None else d
    if not 0 < d <= expansion.delays:
        return Status.NO_PARAMETERS
    out["tau"][...], out["d"][...], span = tau, d, (d - 1) * tau

    # From here on, time runs from the first valid sample to the last.
    valid = np.flatnonzero(~np.isnan(values[0]))
    extent = slice(valid[0], valid[-1] + 1)
    start = expansion.base.start + summary.first[0] - valid[0]
    base = slice(start, start + summary.span[0])
    if summary.span[0] - span < _FEWEST_VECTORS:
        return Status.TOO_SHORT
    centred, present = values[:, extent], ~np.isnan(values[0, extent])
    centred -= summary.mean[:, None]
    centred[:, ~present] = 0.0
    gaps = sliding_window_view(~present, span + 1)[:, ::tau]  # by vector and delay
    usable = gaps.sum(axis=1) <= (1 - _LEAST_PRESENT) * d
    fitted = np.zeros_like(usable)
    fitted[base.start : base.stop - span] = usable[base.start : base.stop - span]
    if fitted.sum() < _FEWEST_VECTORS:
        return Status.TOO_SHORT

    # Only gaps in the base may change the modes, so later ones are filled from these alone.
    count = expansion.n if present[base].all() else max(expansion.n, _USUAL_MODES) + SPARE
    spectrum = leading_axes(centred[:, base], present[base], tau, d, count)
    if not spectrum.total:
        return Status.CONSTANT
    axes = np.array([signed(each) for each in spectrum.axes.T])
    scores = _scores(values, extent, axes, tau, d)
    _allow_for_gaps(scores, gaps, usable, spectrum._replace(axes=axes.T))
    squares = np.einsum("mt,mt->m", scores[:, fitted], scores[:, fitted])
    unexplained = max(spectrum.total - spectrum.variance.sum(), 0.0) * fitted.sum()
    order = np.argsort(-squares, kind="stable")[: expansion.n]
    n, scores, patterns = len(order), scores[order], axes[order].reshape(len(order), d, -1)

    out["singular_value"][:n] = np.sqrt(squares[order])
    out["variance"][:n] = squares[order] / (squares.sum() + unexplained)
    out["period"][:n] = _periods((scores * fitted)[:, base.start : base.stop - span])
    out["pattern"][:n, :d, kept], out["pattern"][:n, :d, constant] = patterns, 0.0
    # A score at a missing sample would tell that the record goes on.
    out["score"][extent][span:, :n] = np.where(usable & present[span:], scores, np.nan).T
    if expansion.reconstruct:
        holders = _along_antidiagonals(usable.astype(float), np.ones((d, 1)), tau)
        shares = np.where(missing[kept, extent], np.nan, 1 / (factor[:, None] * holders))
        for score, pattern, part in zip(scores, patterns, out["reconstruction"], strict=False):
            part[kept, extent] = _along_antidiagonals(score, pattern, tau) * shares
            part[constant] = unchanged
    return Status.OK


def _constants(x: Floats) -> tuple[Ints, Floats]:
    """The variables that have a single value, and those values."""
    least = np.fmin.reduce(x, axis=1, initial=np.inf)
    constant = np.flatnonzero(least == np.fmax.reduce(x, axis=1, initial=-np.inf))
    return constant, least[constant]


def _scores(values: Floats, extent: slice, axes: Floats, tau: int, d: int) -> Floats:
    """By axis and vector. A vector's sum depends on no other vector, to the last bit."""
    offsets = extent.start + tau * np.arange(d)[:, None] + values.shape[1] * np.arange(len(values))
    count = extent.stop - extent.start - (d - 1) * tau
    return filtered(values.ravel(), offsets.ravel(), axes, count)


def _allow_for_gaps(scores: Floats, gaps: Bools, usable: Bools, spectrum: Spectrum) -> None:
    """Give each vector the scores that it has with its gaps filled by regression on the axes."""
    variance, axes, total = spectrum
    scores[:, ~usable] = 0.0
    gappy = np.flatnonzero(usable & gaps.any(axis=1))
    if not len(gappy):
        return
    # What the axes leave over is the noise of probabilistic principal components.
    noise = max(total - variance.sum(), 0.0) / max(len(axes) - len(variance), 1)
    ridge = np.maximum(ridges(variance), noise / np.maximum(variance - noise, noise or np.inf))
    axes, blocks = np.ascontiguousarray(axes), slabs(len(gappy), len(axes))

    def work(start: int, stop: int) -> None:
        for vectors in (gappy[block] for block in blocks[start:stop]):
            products = scores[:, vectors].T.copy()
            by_coordinate = np.repeat(gaps[vectors], len(axes) // gaps.shape[1], axis=1)
            allow_for_gaps(products, np.ascontiguousarray(by_coordinate), axes, ridge)
            scores[:, vectors] = products.T

    in_pieces(work, len(blocks), blocks[0].stop * axes.size * len(variance))


def _along_antidiagonals(by_vector: Floats, pattern: Floats, tau: int) -> Floats:
    """Sum a score times a pattern, over (delay, variable), at each variable and time."""
    span = (len(pattern) - 1) * tau
    offsets = span - tau * np.arange(len(pattern))
    return filtered(np.pad(by_vector, span), offsets, pattern.T.copy(), len(by_vector) + span)


def _periods(scores: Floats) -> Floats:
    """In samples, at each periodogram's peak within its strongest octave; NaN for a trend.

    The highest peak of all would be that of a weak trend, beside an oscillation that is irregular.
    """
    length = scores.shape[1]
    size, peaks = 2 * fft.next_fast_len(length, real=True), np.empty(len(scores))
    slowest = _FEWEST_CYCLES * size / length
    starts = np.arange(size // 2 + 1)
    stops = np.minimum(np.maximum(2 * starts, int(slowest)), starts[-1]) + 1
    for mode, score in enumerate(scores):
        amplitude = np.abs(fft.rfft(score, size))
        power_before = np.append(0.0, np.cumsum(amplitude**2))
        octave = (power_before[stops] - power_before[starts]).argmax()
        peak = octave + amplitude[octave : stops[octave]].argmax()
        before, at, after = np.pad(amplitude, 1, "reflect")[peak : peak + 3]
        to_vertex = (after - before) / (4 * at - 2 * (before + after))  # of a parabola
        peaks[mode] = peak + np.clip(to_vertex, -0.5, 0.5)
    return np.where(peaks >= slowest, size / peaks, np.nan)
