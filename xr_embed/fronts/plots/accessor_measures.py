"""The methods of `DataArray.embed.plot` for measures that need no attractor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xr_embed.analyses.analogues import analogues
from xr_embed.analyses.apply import apply
from xr_embed.analyses.entropy import permutation_entropy, sample_entropy
from xr_embed.analyses.local_dimension import local_dimension
from xr_embed.analyses.modes import modes
from xr_embed.analyses.recurrence import recurrence
from xr_embed.analyses.restoration import denoise, fill
from xr_embed.fronts.plots import fields, restoration
from xr_embed.fronts.plots.analogues import analogues as draw_analogues
from xr_embed.fronts.plots.analogues import beside_the_data, of_the_last_state
from xr_embed.fronts.plots.analysing import Analysing, Settings, arguments_of
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.local_dimension import local_dimension as draw_local_dimension
from xr_embed.fronts.plots.modes import modes as draw_modes
from xr_embed.fronts.plots.recurrence import with_the_data

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class MeasurePlots(Analysing):
    @arguments_of(apply)
    def apply(self, settings: Settings, ax: Place) -> Figure:
        """The values of your own function, as maps or a chart with a panel for each output.

        Examples
        --------
        >>> x.embed.plot.apply(np.nanstd).axes[0].get_title("left")
        'nanstd'
        """
        return fields.headlines(self._result(apply, settings), ax)

    @arguments_of(permutation_entropy)
    def permutation_entropy(self, settings: Settings, ax: Place) -> Figure:
        """The permutation entropy, as a map or a chart."""
        result = self._result(permutation_entropy, settings)
        return fields.headlines(result, ax)

    @arguments_of(sample_entropy)
    def sample_entropy(self, settings: Settings, ax: Place) -> Figure:
        """The sample entropy, as a map or a chart."""
        return fields.headlines(self._result(sample_entropy, settings), ax)

    @arguments_of(recurrence)
    def recurrence(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The recurrence matrix: black where the states of two times are closer than `radius`.

        Beyond 1,000 samples, a pixel's shade is the share of its pairs that recur. Gaps are pale.
        Over four series give maps or a chart of the determinism and the laminarity.

        Examples
        --------
        >>> x[:800].embed.plot.recurrence(18, 3).images[0].get_array().shape
        (800, 800)
        """
        if self._holds(recurrence):
            return fields.headlines(self._result(recurrence, settings), ax)
        # Lazily, so that nothing is computed twice.
        return with_the_data(recurrence(self._da.chunk(), **settings), self._da, settings, ax)

    @arguments_of(local_dimension)
    def local_dimension(self, settings: Settings, ax: Place) -> Axes | Figure:
        """Each state's dimension against its persistence, 1 / `extremal_index`, by season.

        Dotted lines are the medians. Over four series give maps or a chart of those.

        Examples
        --------
        >>> x.embed.plot.local_dimension().get_xlabel()
        'local dimension'
        """
        return draw_local_dimension(self._result(local_dimension, settings), ax)

    @arguments_of(analogues)
    def analogues(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The last state of `at`, or of the record, that has analogues, and five of those.

        A field gives maps of the departures from its mean. One series gives the stretches before
        and after each state. Other states give the analogues' dates, and many series the distance
        to the best.

        Examples
        --------
        >>> len(x.embed.plot.analogues(3).lines)
        4
        """
        if self._holds(analogues):
            return draw_analogues(self._result(analogues, settings), ax)
        if settings.get("at") is None:
            return of_the_last_state(self._da, settings, ax)
        return beside_the_data(analogues(self._da, **settings), self._da, settings, ax)

    @arguments_of(denoise)
    def denoise(self, settings: Settings, ax: Place) -> Figure:
        """The first few hundred samples, and the signal through them.

        Over four series give a map or a chart of the noise that was taken out.

        Examples
        --------
        >>> len(x[:400].embed.plot.denoise().axes[0].lines)
        2
        """
        result = self._result(denoise, settings)
        if self._holds(denoise):
            return restoration.denoise(result, ax)
        return restoration.beside_the_noise(result, self._da, settings, ax)

    @arguments_of(fill)
    def fill(self, settings: Settings, ax: Place) -> Figure:
        """The record about its longest filled gap, with a colour for each method and two errors.

        Over four series give a map or a chart of the typical error.

        Examples
        --------
        >>> len(x[:90].drop_isel(time=50).embed.plot.fill().axes[0].lines)
        2
        """
        return restoration.fill(self._result(fill, settings), ax)

    @arguments_of(modes)
    def modes(self, settings: Settings, ax: Place) -> Figure:
        """The four leading patterns beside their scores, with their shares and periods.

        A field's pattern is drawn at up to three delays, oldest first. Over four series give maps
        or a chart of the first mode's share and period.

        Examples
        --------
        >>> len(x.embed.plot.modes(2, d=50).axes)
        4
        """
        if not self._holds(modes):
            settings["reconstruct"] = False  # it is large, and not drawn
        return draw_modes(self._result(modes, settings), ax)
