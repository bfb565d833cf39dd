"""What each analysis says of its result, for the plots, the shell and `rolling` to read.

A result is recognised by its variables, so one from a file of any release needs no other path.
"""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import xarray as xr

from xr_embed.analyses.keywords import F
from xr_embed.mapping.left_out import LEFT_OUT
from xr_embed.mapping.wild import WILD

Analysis: TypeAlias = Callable[..., Any]

# What many results report beside their findings. These tell results apart only for want of others.
_SHARED = {"tau", "d", "status"}
# These say how far to trust a result. They are shown only if they are asked for by themselves.
DIAGNOSTICS = ("flags", WILD, LEFT_OUT)
# The attribute of variables that a user has named, which therefore tell nothing.
OWN_FUNCTION = "function"


@dataclass(frozen=True, eq=False)
class Declaration:
    """The fields are the arguments of `declared`."""

    analysis: Analysis
    variables: tuple[str, ...]
    over: tuple[str, ...]
    beside: tuple[str, ...]
    headlines: tuple[str, ...]
    summarised: tuple[str, ...]
    shown_at: Mapping[str, int]
    keeps_time: bool
    function: str | None

    @property
    def needs_function(self) -> bool:
        argument = inspect.signature(self.analysis).parameters.get(self.function or "")
        return argument is not None and argument.default is argument.empty

    def describes(self, result: xr.Dataset) -> bool:
        """Whether enough is left of such a result for its own picture."""
        held = [result[name] for name in _names(result).intersection(self.variables)]
        if not self.over and not self.keeps_time:  # a name is too little: "tau" may be a stress
            held = [each for each in held if is_result(each)]
        has_dims = any(set(self.over) <= set(each.dims) for each in held)
        return has_dims and set(self.beside) <= result.keys()


DECLARED: dict[str, Declaration] = {}


def declared(
    *variables: str,
    over: tuple[str, ...] = (),
    beside: tuple[str, ...] = (),
    headlines: tuple[str, ...] = (),
    summarised: tuple[str, ...] | None = None,
    shown_at: Mapping[str, int] | None = None,
    keeps_time: bool = False,
    function: str | None = None,
) -> Callable[[F], F]:
    """Declare an analysis, and with that its subcommand, summary, windows and default plot.

    Parameters
    ----------
    *variables
        Those by which its result is known; any one will do.
    over
        The dimensions that the analysis gives them, such as a lag. Curves run along the last.
    beside
        Further variables without which they cannot be drawn.
    headlines
        The variables for maps, charts and windows, the main one first. By default all.
    summarised
        Those whose range the shell prints. By default `variables`, if each is one number a series.
    shown_at
        For a dimension that makes no curve, the position that stands for the rest in windows.
    keeps_time
        Whether the result runs along time already, or is text, and so has no windows.
    function
        The argument that takes a Python function. It has no flag, and if it is required there is
        no subcommand.
    """
    if summarised is None:
        summarised = () if over or keeps_time else variables
    at = shown_at or {}

    def declare(analysis: F) -> F:
        DECLARED[analysis.__name__] = Declaration(
            analysis, variables, over, beside, headlines, summarised, at, keeps_time, function
        )
        return analysis

    return declare


def methods() -> dict[str, Declaration]:
    """Those of the analyses that take an array, by name."""
    return {name: each for name, each in sorted(DECLARED.items()) if _takes_an_array(each.analysis)}


@cache
def _takes_an_array(analysis: Analysis) -> bool:
    return "da" in inspect.signature(analysis).parameters


def is_result(da: xr.DataArray) -> bool:
    return "time_step" in da.attrs or da.name == "q_value"


def recognised(result: xr.Dataset) -> Declaration | None:
    """The declaration that best describes a result."""
    return _best(result, (each for each in DECLARED.values() if each.describes(result)))


def headlines_of(result: xr.Dataset) -> tuple[str, ...]:
    """The variables that matter most, also of a part of a result; none if all matter alike."""
    held = _names(result)
    candidates = (
        each
        for each in DECLARED.values()
        if held & {*each.headlines[:1], *(() if each.keeps_time else each.variables)}
    )
    found = _best(result, candidates)
    return found.headlines if found and held & {*found.headlines[:1]} else ()


def _names(result: xr.Dataset) -> set[Hashable]:
    variables = result.variables
    return {name for name in result.data_vars if OWN_FUNCTION not in variables[name].attrs}


def _best(result: xr.Dataset, candidates: Iterable[Declaration]) -> Declaration | None:
    def fit(each: Declaration) -> tuple[bool, bool, int, int]:
        named = _names(result) & {*each.variables, *each.headlines}
        is_whole = each.describes(result)
        return bool(named - _SHARED), is_whole, is_whole * len(each.over), len(named)

    return max(candidates, key=fit, default=None)
