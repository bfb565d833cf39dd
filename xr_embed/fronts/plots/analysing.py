"""What the plot methods share: an analysis' arguments, and its result, fresh or given."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias, TypeVar

import xarray as xr

from xr_embed.analyses.declaration import DECLARED, Analysis
from xr_embed.fronts.plots import canvas, results
from xr_embed.fronts.plots.canvas import Place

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
            settings = dict(signature.bind(None, *args, **kwargs).arguments)
            del settings[first.name]
            return draw(self, settings, ax)

        own = inspect.Signature([first.replace(name="self"), *rest, _AX])
        method.__signature__ = own  # type: ignore[attr-defined]
        return method

    return decorate


class Analysing:
    def __init__(self, da: xr.DataArray) -> None:
        self._da = da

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
