"""An analysis' keywords as flags, read from its signature, annotations and docstring."""

import inspect
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import click
import xarray as xr

from xr_embed.analyses.declaration import DECLARED, Analysis, methods
from xr_embed.analyses.keywords import explanation
from xr_embed.fronts.cli.outputs import RESULT_SUFFIXES
from xr_embed.kernels.prediction.settings import SWEPT, Regressor
from xr_embed.mapping.lag_lists import Lags

ANALYSES = {name: each.analysis for name, each in methods().items() if not each.needs_function}
GROUPS = ("predictors", "given")  # keywords that take any number of further variables
_LONGEST_RANGE = 10_000
_CLOCK_TIME = r"[^:,]*[T ]\d\d(?::\d\d){1,2}"  # whose colons part no range
_END = f"{_CLOCK_TIME}|[^:,]*"


class Sweep(NamedTuple):
    """Several values of a parameter, to be tried along a dimension of its name."""

    values: list[int | float | str]


def forecasts(analysis: Analysis) -> bool:
    return "predictors" in inspect.signature(analysis).parameters


def companions(analysis: Analysis) -> list[str]:
    """The keywords that may take further arrays."""
    return [each.name for each in _keywords(analysis) if each.name in (*GROUPS, "library")]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def description(analysis: Analysis) -> str:
    """The docstring up to its first section."""
    return re.split(r"\n\w[\w ]*\n-{3,}\n", inspect.getdoc(analysis) or "")[0]


def second_arrays(analysis: Analysis) -> list[str]:
    """The arguments, beyond the first, that can be nothing but an array."""
    hints = get_type_hints(analysis)
    return [each.name for each in _keywords(analysis) if hints[each.name] is xr.DataArray]


def keyword_options(analysis: Analysis) -> list[click.Option]:
    hints, options = get_type_hints(analysis), []
    for each in _keywords(analysis):
        name, hint = each.name, hints[each.name]
        text = explanation(analysis, name)
        if hint is xr.DataArray:
            options += _array_options(name, text)
        elif name in GROUPS:
            options += _group_options(name, text)
        elif hint is bool:
            switch = f"{flag(name)}/{flag('no_' + name)}" if each.default else flag(name)
            options.append(click.Option([switch], is_flag=True, default=each.default, help=text))
        else:
            settings: dict[str, Any] = {"default": each.default, "show_default": True}
            if each.default is each.empty:
                settings = {"required": True}
            kind = Value(hint, sweeps=name in SWEPT and forecasts(analysis))
            options.append(click.Option([flag(name)], type=kind, help=text, **settings))
        if hint is xr.DataArray or name in companions(analysis):
            options.append(_selection_option(name))
    return options


def _keywords(analysis: Analysis) -> list[inspect.Parameter]:
    _, *keywords = inspect.signature(analysis).parameters.values()
    return [each for each in keywords if each.name != DECLARED[analysis.__name__].function]


def _array_options(name: str, text: str) -> list[click.Option]:
    pairs = (
        "Test every pair along this dimension; the drivers lie along one named driver. "
        f"{flag(name)} is then the input itself, by default."
    )
    return [
        click.Option([flag(name)], metavar="VARIABLE", default=None, help=text),
        _source_option(name),
        click.Option(["--pairs"], metavar="NAME", default=None, help=pairs),
    ]


def _group_options(name: str, text: str) -> list[click.Option]:
    names = f"A variable, a list A,B or a quoted pattern. {text}"
    variables = click.Option([flag(name)], metavar="VARIABLES", default=None, help=names)
    return [variables, _source_option(name)]


def _source_option(name: str) -> click.Option:
    text = f"A file or quoted pattern that holds {flag(name)}, if the inputs do not."
    return click.Option([flag(f"{name}_from")], metavar="FILE", multiple=True, help=text)


def _selection_option(name: str) -> click.Option:
    text = f"What to read of {flag(name)}, in place of --sel. May be repeated."
    return click.Option([flag(f"{name}_sel")], metavar="NAME=LABELS", multiple=True, help=text)


class Value(click.ParamType):  # type: ignore[type-arg]  # generic in recent versions only
    """Reads text as the first type of an annotation that fits. The analysis checks the rest."""

    name = "value"

    def __init__(self, hint: Any, *, sweeps: bool = False) -> None:
        members = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        self.kinds = {get_origin(each) or each for each in members}
        self.words = [w for each in members if get_origin(each) is Literal for w in get_args(each)]
        self.many = bool(self.kinds & {Sequence, Iterable, list})
        self.is_range = bool(self.kinds & {slice, tuple})
        self.is_only_range = self.kinds <= {slice, tuple, Literal, NoneType}
        self.sweeps = sweeps
        self.per_series = xr.DataArray in self.kinds and (not self.many or hint == Lags | None)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        names = {int: "N", float: "X", str: "TEXT", Hashable: "NAME", object: "LABEL"}
        forms = [*self.words, *(name for kind, name in names.items() if kind in self.kinds)]
        forms += ["A:B"] * (self.is_range or (self.many and int in self.kinds))
        forms += ["A,B,..."] * (self.many or self.sweeps)
        forms += ["A+B"] * (Regressor in self.kinds)
        forms += ["FILE"] * self.per_series
        return "|".join(forms)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        if Hashable in self.kinds:  # names, which stay text
            return value.rstrip(",").split(",") if self.many and "," in value else value
        if value == "None" and NoneType in self.kinds:
            return None
        if self.per_series and Path(value).suffix.lower() in RESULT_SUFFIXES:
            return Path(value)
        if self.is_range and value not in self.words and (found := self._range(value)):
            return found
        if self.is_range and self.is_only_range and value not in self.words:
            self.fail(f"{value} is no range; give FIRST:LAST", param, ctx)
        if self.many and (ends := re.fullmatch(r"(-?\d+):(-?\d+)", value)):
            counts = range(int(ends[1]), int(ends[2]) + 1)
            if not counts or counts[_LONGEST_RANGE:]:
                self.fail(f"{value} must rise, by under {_LONGEST_RANGE:,}", param, ctx)
            return list(counts)
        if Regressor in self.kinds:
            return self._models(value)
        if "," in value:
            items = [_scalar(each) for each in value.rstrip(",").split(",")]
            if self.many:
                return items
            if self.sweeps:
                return Sweep(items)
        return _scalar(value)

    def _models(self, text: str) -> Any:
        """A+B is a blend. So is A,B, unless the analysis can score the two side by side."""
        if "," in text and Mapping in self.kinds:
            return {each: self._models(each) for each in text.rstrip(",").split(",")}
        names = re.split("[+,]", text.rstrip(","))
        return names if len(names) > 1 else names[0]

    def _range(self, text: str) -> slice | tuple[Any, ...] | None:
        between = "[:,]" if self.is_only_range else ":"
        found = re.fullmatch(f"({_END}){between}({_END})", text)
        if found is None or re.fullmatch(_CLOCK_TIME, text):
            return None
        ends = [None if end in ("", "None") else _scalar(end) for end in found.groups()]
        return slice(*ends) if slice in self.kinds else tuple(ends)


def _scalar(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
