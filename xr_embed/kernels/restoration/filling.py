"""Gaps filled by the method that does best on a rehearsal.

Further gaps like the record's own are cut into it, and every method fills those. Gaps of about one
length then go to the best, whose errors there also correct the size that it claims for them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.draws import GOLDEN
from xr_embed.kernels.restoration.gaps import Guess, beside, gap_lengths
from xr_embed.kernels.restoration.guesses import FEW_VARIABLES, Guesses, methods_for
from xr_embed.kernels.restoration.methods import Method
from xr_embed.kernels.seasons.cycles import Cycle

_CLASSES = 3 ** np.arange(1, 16)  # the lengths at which a new class of gaps begins
_HIDDEN, _MOST_COPIES = 0.15, 300  # a share of the valid samples; of each real gap
_FEWEST_SAMPLES = 24  # of a variable, to hide any
_FEWEST_GAPS = 4  # to judge by
_PARTS, _SHORTEST_PART = 6, 32
_CLEAR = 1.5  # standard errors, by which a method must beat the one before
_CAUTION = 3.0  # times the variance of a correction, before any of it is believed
_NONE = 1e-30  # a sum of squares


class Filled(NamedTuple):
    values: Floats
    errors: Floats
    methods: Ints


class _Verdict(NamedTuple):
    method: Method
    scale: float  # of its variances


def fill(values: Floats, wanted: Bools, cycles: Sequence[Cycle]) -> Filled:
    """The `wanted` samples of standardised values. Other entries mean nothing."""
    variables, offered = values.shape[1], methods_for(values.shape[1], cycles)
    classes = np.searchsorted(_CLASSES, gap_lengths(np.isnan(values)), "right")
    rehearsal = _Rehearsal(values, _copies_of_gaps(np.isnan(values), wanted, classes), cycles)
    guesses, made = Guesses(values, cycles), {}
    result = Filled(
        np.zeros(values.shape), np.zeros(values.shape), np.zeros(values.shape, np.int64)
    )
    # The many variables of a field have few gaps each, and are judged together.
    groups = [slice(at, at + 1) for at in range(variables)]
    for group in groups if variables <= FEW_VARIABLES else [slice(None)]:
        for kind in np.unique(classes[:, group][wanted[:, group]]):
            is_open = np.zeros(values.shape, bool)
            is_open[:, group] = wanted[:, group] & (classes[:, group] == kind)
            for method, scale in rehearsal.ranking(offered, group, int(kind)):
                if method not in made:
                    made[method] = guesses.by(method)
                served = is_open & ~np.isnan(made[method].variances)
                result.values[served] = made[method].values[served]
                result.errors[served] = np.sqrt(scale * made[method].variances[served])
                result.methods[served] = method
                if not (is_open := is_open & ~served).any():
                    break
    return result


def _copies_of_gaps(missing: Bools, wanted: Bools, classes: Ints) -> Bools:
    """Real gaps moved in time, so that those which variables share stay shared."""
    size, hidden = len(missing), np.zeros(missing.shape, bool)
    kinds, starts = np.unique(classes[wanted]), beside(missing)[0]
    first, last = (~missing).argmax(axis=0), size - 1 - (~missing)[::-1].argmax(axis=0)
    budget, turn = _HIDDEN * np.sum(~missing & wanted.any(axis=0)) / len(kinds), 0
    for kind in kinds:
        times, variables = np.nonzero(wanted & (classes == kind))
        lots = starts[times, variables] * np.sqrt(2) % 1  # the same throughout a gap
        order = np.argsort(lots, kind="stable")
        for left in range(int(budget), 0, -len(times))[:_MOST_COPIES]:
            turn, taken = turn + 1, order[:left]
            hidden[(times[taken] + int(size * (turn * GOLDEN % 1))) % size, variables[taken]] = True
    inner = (np.arange(size)[:, None] > first) & (np.arange(size)[:, None] < last)
    hidden &= inner & ~missing
    valid = np.sum(~missing, axis=0)
    return np.asarray(hidden & (valid >= _FEWEST_SAMPLES) & (2 * hidden.sum(axis=0) < valid))


class _Rehearsal:
    def __init__(self, values: Floats, hidden: Bools, cycles: Sequence[Cycle]) -> None:
        shown = np.where(hidden, np.nan, values)
        missing, self._hidden = np.isnan(shown), hidden
        self._truth, self._variables = values[hidden], np.nonzero(hidden)[1]
        lengths, starts = gap_lengths(missing)[hidden], beside(missing)[0][hidden]
        self._classes = np.searchsorted(_CLASSES, lengths, "right")
        # The errors of gaps that start together count as one, and those of a long gap as a few.
        part = np.maximum(lengths // _PARTS, _SHORTEST_PART)
        self._gaps = starts + (np.nonzero(hidden)[0] - starts) // part * part
        self._kurtosis = np.nanmean(values**4, axis=0)
        self._guesses, self._made = Guesses(shown, cycles), dict[Method, Guess]()

    def ranking(self, offered: list[Method], variables: slice, kind: int) -> list[_Verdict]:
        """For one class of gaps, the best first. A later one serves where it has no guess."""
        own = np.isin(self._variables, np.arange(self._hidden.shape[1])[variables])
        # Too few gaps of a class are joined by those nearest to it in length.
        for reach in range(len(_CLASSES)):
            chosen = np.flatnonzero(own & (np.abs(self._classes - kind) <= reach))
            if len(np.unique(self._gaps[chosen])) >= _FEWEST_GAPS:
                break
        if not chosen.size:
            return [_Verdict(offered[0], 1.0)]
        _, gaps = np.unique(self._gaps[chosen], return_inverse=True)
        tails = float(self._kurtosis[variables].mean())
        ranking, best = list[_Verdict](), np.zeros(0)
        for method in offered:
            guessed, claimed = (each[chosen] for each in self._guess(method))
            if not (has_guess := ~np.isnan(claimed)).any():
                continue
            squares = (guessed - self._truth[chosen]) ** 2
            if not ranking or _is_clear(gaps, np.where(has_guess, best - squares, 0)):
                scale = _correction(gaps[has_guess], squares[has_guess], claimed[has_guess], tails)
                best = np.where(has_guess, squares, best) if ranking else squares
                ranking.insert(0, _Verdict(method, scale))
        return ranking

    def _guess(self, method: Method) -> Guess:
        if method not in self._made:
            self._made[method] = Guess(*(each[self._hidden] for each in self._guesses.by(method)))
        return self._made[method]


def _is_clear(gaps: Ints, gains: Floats) -> bool:
    """Whether gains, gap by gap, are more than luck."""
    return bool(gains.sum() > _CLEAR * np.sqrt(np.sum(np.bincount(gaps, gains) ** 2)))


def _correction(gaps: Ints, squares: Floats, claimed: Floats, kurtosis: float) -> float:
    """The squared errors over the variances claimed, less what may be luck (James-Stein)."""
    total = max(squares.sum(), _NONE)
    ratio = total / max(claimed.sum(), _NONE)
    luck = np.sum((np.bincount(gaps, squares - ratio * claimed) / total) ** 2)
    # A rehearsal may have met none of a record's rare storms.
    luck = _CAUTION * max(luck, 1 / len(np.unique(gaps)), kurtosis / len(gaps))
    return float(ratio ** (1 - luck / max(np.log(ratio) ** 2, luck)))
