"""`--window`, `--stride` and `--trend`: any command that reduces time, on rolling windows."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click
import xarray as xr
from click.core import ParameterSource

from xr_embed.analyses.declaration import Analysis
from xr_embed.analyses.keywords import explanation
from xr_embed.fronts.cli import keywords
from xr_embed.fronts.rolling import Rolling, rolling
from xr_embed.mapping.time.axis import Span

_OF_THE_TREND = {"measure": click.STRING, "surrogates": click.INT, "seed": click.INT}


@dataclass(frozen=True)
class Windows:
    window: Span
    stride: Span | None
    trend: Mapping[str, Any] | None  # the keywords of the test, if there is to be one

    def apply(self, name: str, arrays: Sequence[xr.DataArray], given: Mapping[str, Any]) -> Any:
        data, *others = arrays
        windows = rolling(data, self.window, self.stride, dim=given["dim"], step=given["step"])
        if self.trend is None:
            return getattr(windows, name)(*others, **given)
        return windows.trend(name, *others, **given, **self.trend)


def window_options(analysis: Analysis) -> list[click.Option]:
    span: dict[str, Any] = {"type": keywords.Value(int | str), "default": None}
    options = [
        click.Option([keywords.flag(name)], help=explanation(rolling, name), **span)
        for name in ("window", "stride")
    ]
    text = "Test whether the result rises or falls through the windows. --surrogates and --seed "
    options.append(click.Option(["--trend"], is_flag=True, help=f"{text}are then the test's."))
    for name, kind in _OF_THE_TREND.items():
        if name in inspect.signature(analysis).parameters:
            continue
        text = f"With --trend. {explanation(Rolling.trend, name)}"
        default = inspect.signature(Rolling.trend).parameters[name].default
        settings: dict[str, Any] = {"type": kind, "default": default, "show_default": True}
        options.append(click.Option([keywords.flag(name)], help=text, **settings))
    return options


def take_windows(analysis: Analysis, values: dict[str, Any]) -> Windows | None:
    """Take the flags of windows out of a command's values."""
    if "window" not in values:
        return None
    window, stride, is_tested = values.pop("window"), values.pop("stride"), values.pop("trend")
    if window is None and (is_tested or stride is not None):
        raise click.UsageError(f"--{'trend' if is_tested else 'stride'} needs --window too")
    if window is not None and values["anomalies"] and "start" in values:
        raise click.UsageError(
            "--anomalies would show a window's backtest its future; leave it out, and give "
            "--cycle if the model is not the default"
        )
    own = () if is_tested else inspect.signature(analysis).parameters
    taken = {name: values.pop(name) for name in _OF_THE_TREND if name not in own}
    source = click.get_current_context().get_parameter_source
    typed = {name: each for name, each in taken.items() if source(name) != ParameterSource.DEFAULT}
    if typed and not is_tested:
        raise click.UsageError(f"{keywords.flag(next(iter(typed)))} needs --trend too")
    return None if window is None else Windows(window, stride, typed if is_tested else None)
