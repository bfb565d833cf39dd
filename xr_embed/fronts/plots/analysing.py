"""What the plot methods share: an analysis' arguments, and its result, fresh or given."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import xarray as xr

from xr_embed.analyses.declaration import DECLARED, Analysis, methods
from xr_embed.fronts.plots import canvas, results
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Settings: TypeAlias = dict[str, Any]
R = TypeVar("R")
Self = TypeVar("Self")

_AX = inspect.Parameter("ax", inspect.Parameter.KEYWORD_ONLY, default=None)


def arguments_of(
    analysis: Callable[..., object],
) -> Callable[[Callable[[Self, Settings, Place], R]], Callable[..., R]]:
    """Give a plot the signature of its analysis, and `ax`, so that no default is written twice."""
    signature = inspect.signature(analysis)
    first, *rest = signature.parameters.values()

    def decorate(draw: Callable[[Self, Settings, Place], R]) -> Callable[..., R]:
        @wraps(draw)
        def method(self: Self, /, *args: Any, ax: Place = None, **kwargs: Any) -> R:
            canvas.require_matplotlib()
            # A result needs none of the arguments, and the analysis asks for those that it does.
            settings = dict(signature.bind_partial(None, *args, **kwargs).arguments)
            del settings[first.name]
            return draw(self, settings, ax)

        own = inspect.Signature([first.replace(name="self"), *rest, _AX])
        method.__signature__ = own  # type: ignore[attr-defined]
        return method

    return decorate


def _drawn() -> list[str]:
    return [name for name, each in methods().items() if each.variables]


class Analysing:
    def __init__(self, da: xr.DataArray) -> None:
        self._da = da

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *_drawn()}

    def __getattr__(self, name: str) -> Callable[..., Figure]:
        """An analysis without a plot method of its own is run, and drawn by `xr_embed.plot`."""
        if name not in _drawn():
            plots = ", ".join(each for each in dir(self) if not each.startswith("_"))
            raise AttributeError(f"there is no plot {name!r}; choose from {plots}")
        analysis = DECLARED[name].analysis

        def draw(self: Analysing, settings: Settings, ax: Place) -> Figure:
            """Run the analysis of this name, and draw its result."""
            return results.plot(self._result(analysis, settings), dim=settings.get("dim"), ax=ax)

        return MethodType(arguments_of(analysis)(draw), self)

    def _holds(self, analysis: Analysis) -> bool:
        return DECLARED[analysis.__name__].describes(results.as_dataset(self._da))

    def _result(self, analysis: Analysis, settings: Settings) -> xr.Dataset:
        if not self._holds(analysis):
            return results.as_dataset(analysis(self._da, **settings)).compute()
        if settings:
            raise ValueError(
                f"{self._da.name!r} is already a result, so {', '.join(settings)} cannot change "
                "it; leave that out, or plot from the original series"
            )
        return results.as_dataset(self._da).compute()
