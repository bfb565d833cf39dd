"""`DataArray.embed.plot`: run an analysis and draw it, or draw one that has been run."""

from __future__ import annotations

import inspect
from collections.abc import Hashable
from typing import TYPE_CHECKING

import xarray as xr

from xr_embed.analyses.declaration import Analysis
from xr_embed.analyses.delay import acf, ami, delay
from xr_embed.analyses.dimension import cao, fnn
from xr_embed.analyses.estimate import estimate
from xr_embed.analyses.forecast import forecast, hindcast, skill
from xr_embed.analyses.vectors import delay_vectors
from xr_embed.fronts.plots import (
    attractor,
    canvas,
    curves,
    fans,
    fields,
    forecasts,
    lines,
    reliability,
    results,
    times,
)
from xr_embed.fronts.plots.accessor_dynamics import DynamicsPlots
from xr_embed.fronts.plots.accessor_measures import MeasurePlots
from xr_embed.fronts.plots.analysing import Settings, arguments_of
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.orbits import orbits
from xr_embed.fronts.plots.skill import skill as draw_skill
from xr_embed.fronts.plots.summary import summary
from xr_embed.mapping import checks
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class PlotMethods(DynamicsPlots, MeasurePlots):
    """Plots of an array's analyses, on Matplotlib.

    Each takes the arguments of the analysis of the same name, and `ax`. Called on a variable of
    a result, it draws that variable and computes nothing. A plot of one panel returns its Axes,
    and one of several panels its Figure.
    """

    def __call__(self, *, mark: float | xr.DataArray | None = None, ax: Place = None) -> Figure:
        """Draw this result, as `xr_embed.plot` does."""
        return results.plot(self._da, mark=mark, ax=ax)

    @arguments_of(acf)
    def acf(self, settings: Settings, ax: Place) -> Axes:
        """The autocorrelation, with its first lag below 1/e marked.

        Examples
        --------
        >>> x.embed.plot.acf(60).get_legend().texts[0].get_text()
        'first below 1/e = 27'
        """
        return curves.acf(self._result(acf, settings), ax)

    @arguments_of(ami)
    def ami(self, settings: Settings, ax: Place) -> Axes:
        """The mutual information, with the delay of `delay()` marked.

        With an `estimator` or `bins` of your own, the mark is the first minimum of that curve.

        Examples
        --------
        >>> x.embed.plot.ami(60).get_legend().texts[0].get_text()
        'τ = 18'
        """
        curve = self._result(ami, settings)
        if self._holds(ami) or settings.keys() & {"estimator", "bins"}:
            return curves.ami(curve, ax)
        return curves.ami(curve, ax, delay(self._da, **_axis(settings)).compute())

    @arguments_of(fnn)
    def fnn(self, settings: Settings, ax: Place) -> Axes:
        """The fraction of false neighbours, with the dimension of `estimate()` marked.

        Examples
        --------
        >>> x.embed.plot.fnn(max_d=5).get_legend().texts[0].get_text()
        'd = 3'
        """
        return curves.fnn(self._result(fnn, settings), ax, self._d(fnn, settings))

    @arguments_of(cao)
    def cao(self, settings: Settings, ax: Place) -> Axes:
        """Cao's E1 and E2, with the dimension of `estimate()` marked.

        Examples
        --------
        >>> x.embed.plot.cao(max_d=5).get_ylabel()
        "Cao's E1 and E2"
        """
        return curves.cao(self._result(cao, settings), ax, self._d(cao, settings))

    @arguments_of(estimate)
    def estimate(self, settings: Settings, ax: Place) -> Figure:
        """Maps of the delay, the dimension and the status; for stations and assets, a chart.

        Cells without data are pale, and refused cells grey. Of a grid with levels or members,
        up to four are drawn. `ax` is three axes, or one to divide.

        Examples
        --------
        >>> figure = xr_embed.systems.lorenz().embed.plot.estimate()
        >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
        ['x', 'y', 'z']
        """
        return fields.headlines(self._result(estimate, settings), ax)

    @arguments_of(forecast)
    def forecast(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The end of the record, and a fan: the forecast within nested intervals.

        `quantiles` chooses the fan's bands, and `members` adds paths. Over ten series give maps of
        the forecast and of its interval's width at the longest lead; with `categories`, a map of
        the likeliest one.

        Examples
        --------
        >>> [text.get_text() for text in x.embed.plot.forecast(20).get_legend().texts]
        ['forecast', '30% interval', '60% interval', '90% interval', 'observed']
        """
        given = results.as_dataset(self._da)
        if self._holds(hindcast):
            return forecasts.hindcast(self._result(hindcast, settings), ax)
        if self._holds(forecast) or (forecasts.is_a_part(given) and not settings):
            return forecasts.part(self._result(forecast, settings) if settings else given, ax)
        record = times.on_even_steps(self._da, settings.get("dim"), settings.get("step"))
        if settings.get("quantiles") is None and record.size <= lines.COLOURS * record.shape[-1]:
            level = settings.get("level", inspect.signature(forecast).parameters["level"].default)
            inner = fans.inner_quantiles(checks.number("level", level, above=0, below=1))
            settings = settings | {"quantiles": inner}
        return forecasts.forecast(self._result(forecast, settings), ax, record)

    @arguments_of(hindcast)
    def reliability(self, settings: Settings, ax: Place) -> Figure:
        """Whether a hindcast's probabilities came true, pooled over its series and leads.

        The reliability diagram sets the probabilities of the lowest and the highest category, by
        default terciles, against how often they came. The rank histogram shows where in their
        forecasts the outcomes fell. It is flat for reliable forecasts, also with ties, and shaped
        like a U for overconfident ones. The arguments are those of `hindcast`; for one that you
        already have, use ``xr_embed.plot(result, reliability=True)``.

        Examples
        --------
        >>> [panel.get_title() for panel in x.embed.plot.reliability(model="linear").axes]
        ['reliability diagram', 'rank histogram']
        """
        if "init" in self._da.dims and self._da.attrs.keys() >= {"time_step", "level"}:
            raise ValueError(
                f"{self._da.name!r} is already a result, and lacks the outcomes; use "
                "xr_embed.plot(result, reliability=True) on the whole hindcast"
            )
        given = {name: value for name, value in settings.items() if value is not None}
        asked = {name: value for name, value in reliability.ASKED.items() if name not in given}
        return reliability.reliability(hindcast(self._da, **settings | asked), ax)

    @arguments_of(skill)
    def skill(self, settings: Settings, ax: Place) -> Axes | Figure:
        """The root mean square error against the lead, for the model and the baselines.

        A grid gives maps of the skill score, dotted where it passes a false discovery rate of 5%,
        and of the horizon. With `by`, a series gives its skill score by month or season and lead.
        Several other series give the error over persistence's; over ten, its median and quartiles.
        With `categories`, the curves are of `rps`. For another score, draw it from the result:
        ``xr_embed.plot(result["crps"])``.

        Examples
        --------
        >>> [text.get_text() for text in x.embed.plot.skill(5, model="simplex").get_legend().texts]
        ['simplex', 'persistence', 'mean', 'ar', 'trend']
        """
        return draw_skill(self._result(skill, settings), ax)

    def attractor(
        self,
        tau: Span | xr.DataArray | None = None,
        d: int | xr.DataArray | None = None,
        *,
        state: StateDims | None = None,
        weights: Weights = None,
        dim: Hashable | None = None,
        step: Step = None,
        ax: Place = None,
    ) -> Axes:
        """The delay vectors, as a line for a flow and as points for a map or noise.

        Parameters
        ----------
        tau : int, duration or DataArray, optional
            The delay. By default that of `delay()`.
        d : int or DataArray, optional
            2 draws a plane, and 3 or more the first three coordinates in space. By default 3.
            Flat axes always get two coordinates. With `state` it counts delays, by default 1.
        state : hashable or sequence of them, optional
            The dimensions of a joint state. Up to three variables are drawn as they are, and
            more by their three leading components.
        weights : number or DataArray, optional
            For those components, as in `estimate`.
        dim : hashable, optional
            The time dimension. Found by default.
        step : duration, number or "index", optional
            The sampling step. Inferred by default.
        ax : Axes, optional
            Flat or three-dimensional axes to draw on.

        Returns
        -------
        Axes
            With up to six series, evenly picked.

        Examples
        --------
        >>> x.embed.plot.attractor(d=2).get_xlabel()
        'x(t - 18)'
        """
        canvas.require_matplotlib()
        arguments = {
            "tau": tau,
            "d": d,
            "state": state,
            "weights": weights,
            "dim": dim,
            "step": step,
        }
        given: Settings = {name: value for name, value in arguments.items() if value is not None}
        if self._holds(delay_vectors):
            return attractor.attractor(self._result(delay_vectors, given), ax)
        return attractor.attractor(results.as_dataset(orbits(self._da, **given)).compute(), ax)

    def summary(
        self,
        tau: Span | None = None,
        max_d: int = 10,
        *,
        dim: Hashable | None = None,
        step: Step = None,
        ax: Place = None,
    ) -> Figure:
        """One page for one series: the record, the verdict, AMI, FNN, Cao and the attractor.

        The arguments are those of `estimate`. `ax` is five axes, or one to divide.

        Examples
        --------
        >>> x.embed.plot.summary().axes[0].get_title()
        'τ = 18; d = 3'
        """
        canvas.require_matplotlib()
        return summary(self._da, tau, max_d, dim, step, ax)

    def _d(self, analysis: Analysis, settings: Settings) -> xr.DataArray | None:
        if self._holds(analysis):
            return None
        shared = settings.keys() & inspect.signature(estimate).parameters
        return estimate(self._da, **{name: settings[name] for name in shared})["d"].compute()


def _axis(settings: Settings) -> Settings:
    return {name: settings[name] for name in settings.keys() & {"pool", "dim", "step"}}
