"""A series' forecast error beside those of its surrogates."""

import numpy as np
from scipy.fft import next_fast_len

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.reconstruction.self_forecast import forecast_errors, sufficient_dimension
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.states import States
from xr_embed.kernels.seasons.null_model import null_model
from xr_embed.kernels.significance.surrogates import Null, as_low, draw, each_piece, p_value

_SHARE_KEPT = 0.85  # at least
_SAME_MISMATCH = 1e-6  # ties in rounded data go to the first stretch, in any units


def nonlinearity(
    signals: Signals, given: Given, count: int, null: Null
) -> dict[str, Floats | Ints]:
    """Compare each single series with `count` surrogates. Errors are in standard deviations."""
    if null.kind == "anomaly":  # the cycle would drown the dynamics in the series and surrogates
        signals = signals.replaced(null_model(signals.series, null.cycles).parts.rest)
        null = Null("iaaft", null.seed)
    # An open d is chosen for the series and each surrogate alike, or it would favour the series.
    d_is_open = given.d is None
    if d_is_open:
        given = given._replace(d=np.ones(signals.rows))
    settled, status, used = settle(signals, given, Policy.ANY_SERIES)

    def errors(x: Floats, rows: Ints) -> tuple[Floats, Ints]:
        series, tau, theiler = Signals.scalar(x), settled.tau[rows], settled.theiler[rows]
        d = sufficient_dimension(series, tau, theiler) if d_is_open else settled.d[rows]
        states = States.delays(series, tau, d, theiler, active=settled.active[rows])
        return forecast_errors(states)[:, 0] / series.spread, d

    def score(places: Ints, numbers: Ints) -> None:
        rows = testable[places]
        others[rows, numbers], _ = errors(draw(x[rows], numbers, null), rows)

    x = _with_matching_ends(signals, null)
    own, d = errors(x, np.arange(len(x)))
    others, testable = np.full((len(x), count), np.nan), np.flatnonzero(np.isfinite(own))
    each_piece(len(testable), x.shape[1], count, score)
    return {
        **used,
        "d": np.where(settled.active, d, np.nan),
        "statistic": own,
        "p_value": p_value(own, as_low(others, own[:, None]).sum(axis=1), count),
        "expected": others.mean(axis=1),
        "status": np.where(settled.active & ~np.isfinite(own), Status.TOO_SHORT, status),
    }


def _with_matching_ends(signals: Signals, null: Null) -> Floats:
    """Keep the stretch of each series that best runs on into its own start, and tilt it to fit.

    A Fourier transform joins the ends. A jump there becomes noise all through the surrogates,
    beside which any smooth series looks nonlinear.
    """
    x = signals.series
    spans, which = np.unique(signals.span, return_inverse=True)
    kept = np.array([next_fast_len(int(_SHARE_KEPT * span), real=True) for span in spans])
    lengths = np.minimum(kept[which], signals.span - 2)
    return _cut(x, null.without_cycles(x) if null.cycles else x, lengths)


@kernel
def _cut(x: Floats, irregular: Floats, lengths: Ints) -> Floats:
    result = x.copy()
    for row in range(len(x)):
        y, length = irregular[row], lengths[row]
        best, least = -1, np.inf
        for start in range(len(y) - length - 1 if length > 0 else 0):
            jump, next_jump = y[start + length] - y[start], y[start + length + 1] - y[start + 1]
            mismatch = jump**2 + (next_jump - jump) ** 2
            if mismatch < least * (1 - _SAME_MISMATCH):
                best, least = start, mismatch
        for i in range(len(y) if best >= 0 else 0):
            tilt = (y[best + length] - y[best]) * (i - best) / length
            result[row, i] = x[row, i] - tilt if best <= i < best + length else np.nan
    return result
