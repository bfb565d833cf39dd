"""What was measured of each system in a batch: one series or several, in one run or many."""

from functools import cached_property

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.series import FINEST, Summary, summarise

# A value is a spike if it lies outside the central 96% by more than a third of that width.
_TAIL, _FENCE = 0.02, 1 / 3


class Signals:
    """`values` is indexed by row, variable and time. The variables of a row have the same gaps.

    Pooled runs lie one after another, each followed by a gap as long as itself. So nothing that
    reaches less than `run` samples from a valid sample can meet another run.
    """

    def __init__(self, values: Floats, run: int | None = None, summary: Summary | None = None):
        self.values = values
        self.rows: int = values.shape[0]
        self.variables: int = values.shape[1]
        self.size: int = values.shape[2]
        self.run = self.size if run is None else run
        self.series = values.reshape(-1, self.size)  # one variable to a row
        self.summary = summarise(self.series) if summary is None else summary  # of those
        self.valid = self.summary.valid[:: self.variables].copy()
        self.std = self.summary.std.reshape(self.rows, self.variables)
        self.spread: Floats = np.hypot.reduce(self.std, axis=1)  # the root of the total variance
        self.varying: Bools = self.spread > 0

    @classmethod
    def scalar(cls, x: Floats) -> "Signals":
        return cls(x[:, None])

    def take(self, rows: Ints) -> "Signals":
        """`rows` are in rising order."""
        if len(rows) == self.rows:
            return self
        series = (rows[:, None] * self.variables + np.arange(self.variables)).ravel()
        return Signals(self.values[rows], self.run, self.summary.take(series))

    def apart(self) -> "Signals":
        """Each variable as a row of its own."""
        if self.variables == 1:
            return self
        return Signals(self.series[:, None], self.run, self.summary)

    def replaced(self, values: Floats) -> "Signals":
        """Other values in the same layout."""
        return Signals(values.reshape(self.values.shape), self.run)

    def in_levels(self) -> "Signals":
        """Count rounded rows in their steps. All variables of a row must share the step."""
        flat = self.values.reshape(self.rows, -1)
        lattice = find_lattice(self.ordered if self.variables == 1 else np.sort(flat, axis=1))
        return self.replaced(lattice.levels(flat)) if lattice.slack.any() else self

    def over(self, scale: Floats) -> Floats:
        """The values less their means, over each row's `scale`; NaN where that is 0."""
        mean = self.summary.mean.reshape(self.rows, self.variables, 1)
        return (self.values - mean) / np.where(scale > 0, scale, np.nan)[:, None, None]

    @property
    def pooled(self) -> bool:
        return self.run < self.size

    @property
    def present(self) -> Bools:
        """By row and time."""
        return ~np.isnan(self.values[:, 0])

    @cached_property
    def ordered(self) -> Floats:
        """`series`, sorted, with NaN last."""
        return np.sort(self.series, axis=1)

    @cached_property
    def _extent(self) -> Summary:
        """Its `first` and `span` are those of a row's valid samples, within a run."""
        if not self.pooled:
            return self.summary.take(np.arange(self.rows) * self.variables)
        in_any_run = self.present.reshape(self.rows, self.size // (2 * self.run), 2 * self.run).any(
            axis=1
        )
        return summarise(np.where(in_any_run, 0.0, np.nan))

    @property
    def span(self) -> Ints:
        """Samples from the first valid one to the last, within a run."""
        return self._extent.span

    @property
    def length(self) -> Ints:
        """What default lags are a share of. Pooled runs have pairs enough for twice the lag."""
        return 2 * self.span if self.pooled else self.span

    @property
    def age(self) -> Ints:
        """By row and time: samples since the first valid one, within a run."""
        return np.arange(self.size) % (2 * self.run) - self._extent.first[:, None]

    def in_every_run(self, by_time: Ints) -> Ints:
        """Lay out what is known of one run's time axis like the values."""
        return np.resize(by_time, self.size)

    @cached_property
    def shares(self) -> Floats:
        """Each variable's share of its row's variance."""
        return np.nan_to_num((self.std / self.spread[:, None]) ** 2)

    @cached_property
    def width(self) -> Floats:
        """The standard deviation along the longest axis of each row's cloud of states.

        Unlike the total, it does not grow with each unrelated variable; like it, it does with
        each copy. That makes it the size to which distances are compared.
        """
        if self.variables == 1:
            return self.spread
        covariances = _covariances(self.over(self.spread))
        return np.asarray(self.spread * np.sqrt(np.linalg.eigvalsh(covariances)[:, -1]))

    @cached_property
    def resolution(self) -> Floats:
        """The smallest real step between two values of a variable; infinite if there is none."""
        steps = np.diff(self.ordered, axis=1)
        real = steps > FINEST * self.summary.std[:, None]
        finest = np.min(steps, axis=1, where=real, initial=np.inf)
        return np.asarray(finest.reshape(self.rows, self.variables).min(axis=1))

    def without_outliers(self) -> "Signals":
        """Make gaps of spikes, which no attractor has, being bounded."""
        low, high = fences(self.ordered, _FENCE)
        outside = (self.series < low) | (self.series > high)
        if not outside.any():
            return self
        in_any_variable = outside.reshape(self.values.shape).any(axis=1, keepdims=True)
        return self.replaced(np.where(in_any_variable, np.nan, self.values))


def fences(ordered: Floats, widths: float) -> tuple[Floats, Floats]:
    """The values that lie so many `widths` of the central 96% beyond it, a column for sorted rows.

    Quartiles would cut off the real peaks of a series that rests for most of the time.
    """
    valid, rows = np.count_nonzero(~np.isnan(ordered), axis=1), np.arange(len(ordered))
    tail = (_TAIL * valid).astype(np.int64)
    low, high = ordered[rows, tail, None], ordered[rows, valid - 1 - tail, None]
    # The slack keeps a rounded value that sits on the fence inside it, in any units.
    reach = np.where(high > low, (widths + FINEST) * (high - low), np.inf)
    return low - reach, high + reach


@kernel
def _covariances(centred: Floats) -> Floats:
    """The lower triangles, by row. BLAS would round them differently in each size of batch."""
    rows, variables, size = centred.shape
    covariances = np.zeros((rows, variables, variables))
    for row in range(rows):
        for a in range(variables):
            for b in range(a + 1):
                total, count = 0.0, 0
                for t in range(size):
                    product = centred[row, a, t] * centred[row, b, t]
                    if not np.isnan(product):
                        total, count = total + product, count + 1
                covariances[row, a, b] = total / max(count, 1)
    return covariances
