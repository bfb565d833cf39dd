"""`rolling`: the package's methods that reduce time, on windows that slide along it."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import MethodType
from typing import Any

import xarray as xr

from xr_embed.analyses import declaration
from xr_embed.analyses.declaration import DECLARED
from xr_embed.analyses.keywords import documented
from xr_embed.analyses.trend import trend
from xr_embed.mapping import checks
from xr_embed.mapping.record import Record
from xr_embed.mapping.threads import in_this_thread
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.user_function import SeriesFunction, with_numbered_series
from xr_embed.mapping.windows.layout import Windows
from xr_embed.mapping.windows.method import WindowedMethod
from xr_embed.wording import listed


def methods() -> list[str]:
    """Every method of the package that reduces time."""
    return [name for name, each in declaration.methods().items() if not each.keeps_time]


class Rolling:
    """The windows of an array. It has every method of `.embed` that reduces time, and `trend`."""

    def __init__(
        self, da: xr.DataArray, window: Span, stride: Span | None, dim: Hashable | None, step: Step
    ) -> None:
        self._da, self._window, self._stride, self._step = da, window, stride, step
        self._record = Record(da, dim, step)
        self._windows = Windows.of(self._record, window, stride)

    def __repr__(self) -> str:
        windows = self._windows
        return (
            f"<Rolling: {len(windows):,} windows of {windows.length:,} samples along "
            f"{self._record.dim!r}, {windows.stride:,} apart>"
        )

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *methods()]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in methods():
            cause = "does not reduce time" if name in declaration.methods() else "is no method"
            raise AttributeError(f"{name!r} {cause}; on windows, use trend, {listed(methods())}")

        def on_windows(*args: Any, **keywords: Any) -> xr.DataArray | xr.Dataset:
            with self._windowed(name, args, keywords) as windowed:
                return windowed.run()

        method = DECLARED[name].analysis
        return wraps(MethodType(method, self._da))(on_windows)  # its signature, without the array

    def trend(
        self,
        name: str | SeriesFunction,
        *args: Any,
        surrogates: int = 199,
        seed: int = 0,
        measure: str | None = None,
        **keywords: Any,
    ) -> xr.Dataset:
        """Test whether a method's result rises or falls through the windows.

        The statistic is Kendall's tau-b against time. Windows overlap, so it is compared with
        that of surrogates in the same windows: stationary noise about the series' own cycle and
        trend. If m of n have a tau as far from 0, p = (m + 1) / (n + 1).

        Parameters
        ----------
        name : str or callable
            The method, or a function of your own for `apply`. Further arguments and keywords are
            passed on to that method.
        surrogates : int
            How many surrogates to compare with. The least possible p is 1 / (surrogates + 1).
        seed : int
            Seeds the surrogates.
        measure : str, optional
            The variable to test, if the method returns several. By default those that are shaped
            like its first, but for settings and flags, along the dimension `measure`.

        Returns
        -------
        Dataset
            `kendall_tau`, its two-sided `p_value`, the number of `windows` with a value, and
            `status`, over the dimensions of the method's result.

        References
        ----------
        Dakos, Scheffer, van Nes, Brovkin, Petoukhov and Held (2008), PNAS 105, 14308.

        Examples
        --------
        >>> test = x.embed.rolling(800).trend("acf", max_lag=1, surrogates=19)
        >>> bool(test.p_value.sel(lag=1) > 0.05)
        True
        """
        if callable(name):
            name, args = "apply", (name, *args)
        checks.choice("name", name, methods())
        with self._windowed(name, args, keywords) as windowed:
            return trend(windowed, name, surrogates, seed, measure)

    @contextmanager
    def _windowed(
        self, name: str, args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Iterator[WindowedMethod]:
        method = DECLARED[name].analysis
        given = inspect.signature(method).bind(self._da, *args, **keywords).arguments
        del given["da"]
        dim, step = given.pop("dim", None), given.pop("step", None)
        record, windows, is_told = self._record, self._windows, dim is not None or step is not None
        step = self._step if step is None else step
        if is_told:  # the axis, which may move the windows
            record = Record(self._da, record.dim if dim is None else dim, step)
            windows = Windows.of(record, self._window, self._stride)
        keyword = DECLARED[name].function or ""
        if has_function := given.get(keyword) is not None:
            method, given = with_numbered_series(method, keyword, given, record)
        with in_this_thread(has_function and record.data.chunks is None):
            yield WindowedMethod(record, step, windows, method, given)


@documented()
def rolling(
    da: xr.DataArray,
    window: Span,
    stride: Span | None = None,
    *,
    dim: Hashable | None = None,
    step: Step = None,
) -> Rolling:
    """Windows that slide along time, for any method that reduces it, and for a test of `trend`.

    A window's result is that of the method on the window alone. The last window ends with the
    record.

    Parameters
    ----------
    window : int or duration
        The length of each window, gaps included. Months and years, and any duration on trading
        days, become the nearest count of samples at the record's mean rate.
    stride : int or duration, optional
        From one window to the next. By default a tenth of the window.

    Returns
    -------
    Rolling
        Its methods return what those of `.embed` do, with the time dimension added first. That
        holds each window's last stamp.

    Examples
    --------
    >>> x.embed.rolling(2000, 600).delay().values
    array([20., 15., 15.])
    >>> float(x[-2000:].embed.delay())
    15.0
    """
    return Rolling(da, window, stride, dim, step)
