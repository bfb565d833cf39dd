"""Words for people: advice that fits where it is read, short lists, and labels that stay text.

A message names a keyword as ``step='index'`` or ``step=``, which the command respells as a flag.
Any other Python in it, such as a method to call, goes through `advice`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_LONGEST_LIST = 12  # about two lines of a terminal

# Control characters, line separators, overrides of the writing direction, the surrogates that
# stand for undecodable bytes, and the two code points that XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

# Not a context variable, which the threads that compute would not inherit.
_in_shell = False


def advice(*, python: str, shell: str) -> str:
    """Choose the words for whoever reads them. Call it as the message is made, not on import."""
    return shell if _in_shell else python


@contextmanager
def advising_the_shell() -> Iterator[None]:
    global _in_shell
    before, _in_shell = _in_shell, True
    try:
        yield
    finally:
        _in_shell = before


def listed(items: Iterable[object]) -> str:
    """Join with commas, and cut a long list short: "a, b, c and 342 more"."""
    names = [printable(item) for item in items]
    if len(names) <= _LONGEST_LIST:
        return ", ".join(names)
    shown = _LONGEST_LIST - 2  # "and 1 more" would be no shorter than the name itself
    return f"{', '.join(names[:shown])} and {len(names) - shown:,} more"


def counted(number: float, noun: str) -> str:
    """Write "1 month" or "1,200 months", for a noun whose plural ends in s."""
    return f"{number:,.12g} {noun}{'' if number == 1 else 's'}"


def printable(label: object) -> str:
    r"""Spell out what a terminal would obey or a file refuse, as ``\x1b``. The rest is kept."""
    text = label.decode(errors="surrogateescape") if isinstance(label, bytes) else str(label)
    return _UNPRINTABLE.sub(_spelt_out, text)


def _spelt_out(match: re.Match[str]) -> str:
    if "\udc80" <= match[0] <= "\udcff":  # a byte that is not UTF-8, as in a Latin-1 name
        return f"\\x{match[0].encode(errors='surrogateescape').hex()}"
    return match[0].encode("unicode_escape").decode()
