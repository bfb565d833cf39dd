"""The methods of `DataArray.embed.plot` for exponents, dimensions and tests."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xr_embed.analyses.cross_map import cross_map
from xr_embed.analyses.invariants import correlation_dimension, lyapunov
from xr_embed.analyses.lags import select_lags
from xr_embed.analyses.network import network
from xr_embed.analyses.surrogates import nonlinearity
from xr_embed.analyses.transfer_entropy import transfer_entropy
from xr_embed.fronts.plots import coupling, dynamics, fields, lags
from xr_embed.fronts.plots.analysing import Analysing, Settings, arguments_of
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class DynamicsPlots(Analysing):
    @arguments_of(select_lags)
    def select_lags(self, settings: Settings, ax: Place) -> Axes:
        """The error of forecasts, as it falls with each lag that is taken.

        Over ten series give the share of them that take each lag.
        """
        return lags.selected_lags(self._result(select_lags, settings), ax)

    @arguments_of(lyapunov)
    def lyapunov(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The divergence of neighbours, with the exponent and its interval as slopes.

        A spectrum is drawn beside it. Over ten series give maps or a chart of the exponent.
        """
        return dynamics.lyapunov(self._result(lyapunov, settings), ax)

    @arguments_of(correlation_dimension)
    def correlation_dimension(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The correlation sums, with the dimension as a slope over the fitted range.

        Over ten series give maps or a chart of the dimension.
        """
        result = self._result(correlation_dimension, settings)
        return dynamics.correlation_dimension(result, ax)

    @arguments_of(nonlinearity)
    def nonlinearity(self, settings: Settings, ax: Place) -> Figure:
        """The p-value, the statistic and the status, as maps or a chart."""
        return fields.headlines(self._result(nonlinearity, settings), ax)

    @arguments_of(cross_map)
    def cross_map(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The correlation against the library's size or, for a list of lags, against the lag.

        All pairs of a panel give a matrix, and a grid a map, as for `transfer_entropy`.

        Examples
        --------
        >>> y = xr_embed.systems.lorenz(3200).sel(component="y", drop=True).rename("y")
        >>> x.rename("x").embed.plot.cross_map(y, library_sizes=[20, 100]).get_title()
        'does y drive x?'
        """
        return coupling.cross_map(self._result(cross_map, settings), ax)

    @arguments_of(transfer_entropy)
    def transfer_entropy(self, settings: Settings, ax: Place) -> Axes | Figure:
        """Who drives whom: a matrix for all pairs of a panel, a map for a grid, or else a chart.

        In the matrix a row drives a column. Pairs are marked where they pass a false discovery
        rate of 5%, with all the tests as one family.

        Examples
        --------
        >>> orbit = xr_embed.systems.lorenz(500)
        >>> orbit.embed.plot.transfer_entropy(orbit.rename(component="driver")).get_ylabel()
        'from (driver)'
        """
        return coupling.pairs(self._result(transfer_entropy, settings), ax)

    @arguments_of(network)
    def network(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The links as arrows, on a map if the nodes have places, beside the matrix of all pairs.

        An arrow's colour is its sign, its width its transfer entropy, and its number its lag.
        A single `ax` gets the graph alone. Other dimensions give a graph for each of up to 12
        positions.

        Examples
        --------
        >>> figure = xr_embed.systems.lorenz(500).embed.plot.network("component")
        >>> figure.axes[1].get_ylabel()
        'from (driver)'
        """
        return coupling.network(self._result(network, settings), ax)
