"""A first call says that it is compiling, to whoever watches."""

import sys

import numba
import pytest

import xr_embed
from xr_embed.kernels.base.jit import helper
from xr_embed.mapping import progress


def compile_something(module):
    def inner(x):
        return x + 1

    inner.__module__ = module
    helper(inner).compile((numba.float64,))


@pytest.mark.parametrize(
    ("terminal", "option", "module", "lines"),
    [
        (True, None, "xr_embed.kernels.base.series", 1),
        (False, None, "xr_embed.kernels.base.series", 0),
        (True, False, "xr_embed.kernels.base.series", 0),
        (True, None, __name__, 0),
    ],
)
def test_one_line_on_a_terminal_for_our_own_code(
    capsys, monkeypatch, terminal, option, module, lines
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    progress._explain_the_wait.cache_clear()
    with xr_embed.set_options(progress=option):
        compile_something(module)
        compile_something(module)
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("compiling")) == ("", lines)
