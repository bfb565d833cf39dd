"""The documentation of keywords that several analyses take, written once."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_ENTRY = re.compile(r"^(\w+) : .*\n(?: {4}.*\n)+", re.MULTILINE)
_PARAMETERS = re.compile(r"^Parameters\n-+\n(?:.+\n)*\n", re.MULTILINE)
_NEXT_SECTION = re.compile(r"^(?=Returns\n-+\n)", re.MULTILINE)


def entries(text: str | None) -> dict[str, str]:
    """Split the `name : type` entries of a docstring, each with its indented lines, by name."""
    return {match[1]: match[0] for match in _ENTRY.finditer(inspect.cleandoc(text or "") + "\n")}


def explanation(analysis: Callable[..., Any], name: str) -> str:
    """What an analysis' docstring says of a keyword, on one line."""
    _, _, text = entries(analysis.__doc__).get(name, "").partition("\n")
    return " ".join(textwrap.dedent(text).split())


_COMMON = entries(
    """
    tau : int, duration or DataArray, optional
        The delay. By default that of `delay()`.
    max_d : int
        The highest dimension.
    theiler : int, duration or DataArray, optional
        Neighbours must be further apart in time than this. By default twice the delay or the
        decorrelation time, whichever is longer.
    state : hashable or sequence of them, optional
        The dimensions whose positions together make one state. `d` then counts the delays of each
        variable.
    weights : number or DataArray, optional
        What the state's variables are multiplied by. By default a field is weighted by its
        cells' areas, and any other variables are standardised.
    components : int or "all", optional
        How many leading components stand for the state. By default 10, if it has more variables.
    pool : hashable, optional
        A dimension of independent runs of one system, which get one result together.
    dim : hashable, optional
        The time dimension. Found by default.
    step : duration, number, "session" or "index", optional
        The sampling step. Inferred by default.
    """
)


def documented(*like: Callable[..., Any]) -> Callable[[F], F]:
    """Complete a docstring's parameters, in the order of the signature.

    A keyword that it does not describe gets the entry of the first analysis in `like` that has
    one, or else the common entry above.
    """

    def complete(analysis: F) -> F:
        if analysis.__doc__ is None:  # under python -OO
            return analysis
        known: Mapping[str, str] = _COMMON
        for each in reversed([analysis, *like]):
            known = {**known, **entries(each.__doc__)}
        _, *names = inspect.signature(analysis).parameters
        section = "Parameters\n----------\n" + "".join(known[name] for name in names) + "\n"
        rest = _PARAMETERS.sub("", inspect.cleandoc(analysis.__doc__))
        analysis.__doc__ = section.join(_NEXT_SECTION.split(rest, maxsplit=1))
        return analysis

    return complete
