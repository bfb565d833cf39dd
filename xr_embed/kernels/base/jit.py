"""Numba's options, in one place."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from xr_embed.kernels.base import compiling

if numba.config.DISABLE_JIT:
    raise ImportError(
        "NUMBA_DISABLE_JIT is set, but xr_embed's kernels use vector instructions and run only "
        "when compiled; unset that variable"
    )

compiling.listen()

F = TypeVar("F", bound=Callable[..., Any])
ZERO = cast(int, np.int64(0))  # for a literal 0, Numba would compile helpers a second time
KERNELS: list[Any] = []  # of the modules imported so far

# Serial and nogil, because Numba's own thread pools survive neither Dask's threads nor a fork.
# No fastmath: it makes isnan false. NumPy's error model turns 0/0 into NaN and not an exception.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _DispensableCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, but a full disk or a damaged file costs only the time to compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            try:
                self.flush()  # saving reads the index too
            except OSError:
                self.disable()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it on disk where that is possible.

    Always pass it the same types: unlocked cache writes can swap two signatures.
    """
    # Numba's cache overlooks edits to helpers in other files and the bounds-checking switch, and
    # two kinds of processor that write to it at once can be left with each other's code. It names
    # its files after the qualified name, so all three go in there.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}_{_target()}"
    compiled = numba.jit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # raised where no directory is writable
        compiled._cache = _DispensableCache(function)
    KERNELS.append(compiled)
    return cast(F, compiled)


def kernel_with(function: F, **constants: object) -> F:
    """A kernel in which some globals have other values. Numba folds the branches on them away."""
    variant = FunctionType(function.__code__, function.__globals__ | constants)
    variant.__qualname__ += f"_{_hash(repr(constants))}"
    return cast(F, kernel(variant))


def helper(function: F) -> F:
    """Compile a function that only kernels call; it is inlined into them."""
    return cast(F, numba.jit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function))


def shared(function: F) -> F:
    """A helper that Python may call too, as it is written."""
    return cast(F, register_jitable(**_OPTIONS, forceinline=True)(function))


@cache
def _target() -> str:
    """Hash the processor that Numba compiles for, whether it checks bounds, and its version.

    Numba writes its index first, so on a full disk that could point to an older version's code.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    return _hash(repr((processor, bool(numba.config.BOUNDSCHECK), numba.__version__)))


@cache
def _fingerprint(module: str) -> str:
    """Hash a kernel module's source together with the kernel modules that it imports."""
    folder, _, name = module.rpartition(".")
    path = files(folder) / f"{name}.py"
    source = path.read_text(encoding="utf-8") if path.is_file() else ""  # a folder has no helpers
    imported = re.findall(r"^from (xr_embed\.kernels\.[\w.]+) import", source, re.MULTILINE)
    return _hash("".join([source, *map(_fingerprint, imported)]))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
