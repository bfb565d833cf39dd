"""How much less pooled runs tell than as many independent ones would (Kish's design effect).

The evidence is a sum, over runs and times, of what the driver adds times the error. If both are
alike across runs, that sum varies more. Pairing the times wrongly, in the same way for all runs,
keeps whatever the runs share and shows by how much.
"""

import numpy as np
from scipy import fft
from scipy.special import chdtri

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.coupling.stepwise import squares

_CHANCE = 0.01  # that independent runs seem to share something


def design_effect(
    added: Floats, errors: Floats, times: Ints, run: int | None
) -> tuple[Floats, Floats]:
    """The factor of the variance, from 1 up, and its degrees of freedom.

    The arrays have `times` last, in which each run takes `run` samples with the gap after it.
    """
    if run is None:
        return np.ones(added.shape[:-1]), np.full(added.shape[:-1], np.inf)
    runs, within = (np.unique(each, return_inverse=True)[1] for each in np.divmod(times, run))
    length = within.max() + 1
    gains, misses = np.zeros((2, *added.shape[:-1], runs.max() + 1, length))
    gains[..., runs, within], misses[..., runs, within] = added, errors
    size = fft.next_fast_len(2 * length, real=True)
    by_run = fft.irfft(fft.rfft(gains, size).conj() * fft.rfft(misses, size), size)
    shifts = np.arange(1 - length, length)  # by which the error is later
    by_shift = by_run.sum(axis=-2)[..., shifts]

    # What runs share at the same step is measured well, since any two times may be paired. The
    # mean at each shift is no chance: it holds feedback, and the correlation of the shocks.
    if gains.shape[-2] < length:
        products = (gains @ gains.mT) @ (misses @ misses.mT)
    else:
        crossed = gains.mT @ misses
        products = crossed @ crossed.mT
    whole = np.trace(products, axis1=-2, axis2=-1)
    scatter = whole - np.vecdot(by_shift, by_shift / (length - np.abs(shifts)))
    at_once = scatter / np.vecdot(squares(gains), squares(misses)) / (1 - 1 / length) ** 2
    freedom = length * whole**2 / (products * products.mT).sum(axis=(-2, -1))

    # What lasts, or passes from run to run, shows only in whole shifts, to errors that come later.
    # These are few, so they count only if the runs clearly share something.
    shifted = squares(by_shift[..., length:]) / squares(by_run[..., 1:length]).sum(axis=-1)
    larger, few = np.fmax(at_once, shifted), 0.75 * length  # long shifts pair fewer times
    is_shown = larger > chdtri(few, _CHANCE) / few
    effect = np.fmax(np.where(is_shown, larger, at_once), 1)
    return effect, np.where(is_shown, few, freedom) / (1 - 1 / effect)  # the first 1 is certain
