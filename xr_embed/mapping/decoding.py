"""From the values of an array as it was stored to plain real numbers, with NaN for the missing.

What is missing follows the netCDF conventions. xarray applies only `_FillValue` and
`missing_value`, and leaves the default fill and the valid range to us.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.wording import advice

_FILLS = ("_FillValue", "missing_value")
_PACKING = ("scale_factor", "add_offset", "_Unsigned")
_LIMITS = ("valid_range", "valid_min", "valid_max")
_STORAGE = (*_FILLS, *_PACKING, *_LIMITS)

_MOST_FLAGS = 20  # distinct values outside a valid range; more are measurements
_NEARLY_ALL, _MOST = 0.9, 0.6  # of the values. A true range may well cut half of them.
_ENOUGH_TO_JUDGE = 1 << 16  # values, for whether a range is stale

# What netCDF holds where nothing was written. Bytes have too few values to spare one.
_FLOAT_FILL = 9.969209968386869e36
_INTEGER_FILLS = {
    "i2": -(2**15) + 1,
    "i4": -(2**31) + 1,
    "i8": -(2**63) + 2,
    "u2": 2**16 - 1,
    "u4": 2**32 - 1,
    "u8": 2**64 - 2,
}


def real_numbers(da: xr.DataArray) -> xr.DataArray:
    """Refuse what cannot be embedded, and turn every mark of a missing value into NaN.

    Values in memory that need no change are not copied.
    """
    if not isinstance(da, xr.DataArray):
        mend = (
            "pick one variable, as in ds['name']"
            if isinstance(da, xr.Dataset)
            else "wrap it in one"
        )
        raise TypeError(f"expected an xarray.DataArray, not {type(da).__name__}; {mend}")
    if da.dtype.kind not in "biuf":
        raise TypeError(
            f"the data has dtype {da.dtype}, but only real numbers can be embedded; "
            "convert it, for instance with .astype(float)"
        )
    if not isinstance(da.dtype, np.dtype):  # pandas' nullable types
        da = da.copy(data=pd.array(da.data).to_numpy(float, na_value=np.nan))
    decoder = Decoder.of(da.dtype, da.attrs, da.encoding)
    values = decoder.decode(da.to_numpy()) if da.chunks is None else _lazily(decoder, da.data)
    if {*_STORAGE, "dtype"}.isdisjoint([*da.attrs, *da.encoding]) and values is da.data:
        return da
    decoded = da.copy(deep=False, data=values)
    # Without what it said of its storage, it is not decoded a second time.
    decoded.attrs, decoded.encoding = without_storage(da.attrs), without_storage(da.encoding)
    decoded.encoding.pop("dtype", None)
    return decoded


def _lazily(decoder: "Decoder", data: Any) -> Any:
    """Small chunks are decoded together, since a few values cannot show that a range is stale."""
    blocks = data
    if decoder.has_limits and 0 < math.prod(data.chunksize) < _ENOUGH_TO_JUDGE:
        together = -1 if data.size <= _ENOUGH_TO_JUDGE else "auto"
        blocks = data.rechunk(together, block_size_limit=_ENOUGH_TO_JUDGE * data.itemsize)
    decoded = blocks.map_blocks(_decode_block, decoder, meta=np.empty(0, decoder.dtype))
    return decoded.rechunk(data.chunks)


def _decode_block(values: NDArray[Any], decoder: "Decoder") -> NDArray[Any]:
    return decoder.decode(values).astype(decoder.dtype, copy=False)


def without_storage(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    return {key: value for key, value in attrs.items() if key not in _STORAGE}


@dataclass(frozen=True)
class Decoder:
    """The marks of missing values, in the units of the file, and the packing."""

    given: np.dtype[Any]  # of the values to decode, once `_Unsigned` is heeded
    fills: tuple[Any, ...] = ()
    low: Any = -np.inf
    high: Any = np.inf
    packing: tuple[Any, Any] | None = None  # scale and offset
    unpacked: bool = False  # whether xarray has applied them already
    actual: tuple[Any, Any] = (-np.inf, np.inf)  # the `actual_range` that the file declares
    rewritten: bool = False  # the fill is NaN, which xarray writes after arithmetic

    @classmethod
    def of(
        cls, dtype: np.dtype[Any], attrs: Mapping[Hashable, Any], encoding: Mapping[Hashable, Any]
    ) -> "Decoder":
        """Arithmetic keeps `attrs` but not `encoding`, which thus tells values as stored."""
        dtype = dtype.newbyteorder("=")
        if dtype.kind == "b":
            return cls(dtype)
        on_disk = encoding.get("dtype")
        from_file = isinstance(on_disk, np.dtype) and on_disk.kind in "iuf"
        stored: Any = on_disk if from_file else dtype
        raw = any(key in attrs for key in _PACKING) and (from_file or dtype.kind != "f")
        said = attrs if raw else encoding if from_file else {}
        meant = _meant_type(stored, said.get("_Unsigned"))
        packing = _packing(said)

        fills = [each for key in _FILLS for each in _numbers(attrs.get(key))]
        if from_file:
            # xarray misses a mark that is written in another type than the values.
            applied = [each for key in _FILLS for each in _numbers(encoding.get(key))]
            fills += [each for each in applied if _as_stored(each, stored, meant) != each]
            if "_FillValue" not in {**attrs, **encoding} and stored.str[1:] in _INTEGER_FILLS:
                fills.append(_INTEGER_FILLS[stored.str[1:]])
        if stored.kind == "f" and stored.itemsize >= 4:  # never data, whatever its history
            fills.append(_FLOAT_FILL)
        marks = tuple(_as_stored(each, stored, meant) for each in fills)
        low, high = _limits(attrs if from_file or raw else {}, stored, meant, packing)
        actual = _limits({"valid_range": attrs.get("actual_range")}, stored, meant, packing)
        fill = np.asarray(attrs.get("_FillValue", encoding.get("_FillValue")))
        rewritten = fill.dtype.kind == "f" and bool(np.isnan(fill).any())
        if not raw and stored.kind != dtype.kind == "f":
            packing = packing or (1, 0)  # so that only whole numbers pass for stored ones
        return cls(meant if raw else dtype, marks, low, high, packing, not raw, actual, rewritten)

    @property
    def has_limits(self) -> bool:
        return bool(np.isfinite([float(self.low), float(self.high)]).any())

    @property
    def dtype(self) -> np.dtype[Any]:
        """A type that holds the result whatever the values are."""
        if self.packing and not self.unpacked:
            return np.result_type(np.float32, self.given, *self.packing)
        marked = self.fills or self.has_limits
        return np.result_type(np.float32, self.given) if marked else self.given

    def decode(self, values: NDArray[Any]) -> NDArray[Any]:
        values = values.astype(self.given, copy=False)
        missing = self._marked(values, self.fills, self.low, self.high)
        if self.has_limits and missing.any():
            self._refuse_stale_range(values, missing)
        if self.packing and not self.unpacked:
            values = self._unpack(values)
        if missing.any():
            values = values.astype(self.dtype)
            values[missing] = np.nan
        return values

    def _refuse_stale_range(self, values: NDArray[Any], missing: Any) -> None:
        """Flags are few values. Many, with a sign that the range is not theirs, may be data."""
        outside = values[missing]
        outside = outside[~np.broadcast_to(self._marked(outside, self.fills), outside.shape)]
        distinct = pd.unique(outside)
        if len(distinct) <= _MOST_FLAGS:
            return
        share = outside.size / (outside.size + np.count_nonzero(~missing & ~np.isnan(values)))
        physical = self._unpack(distinct) if self.packing and not self.unpacked else distinct
        fits_unpacked = self.low <= physical.min() and physical.max() <= self.high
        unforeseen = np.count_nonzero(self._marked(distinct, (), *self.actual)) > _MOST_FLAGS
        if self.rewritten or unforeseen or share > (_MOST if fits_unpacked else _NEARLY_ALL):
            cause = "be meant for unpacked values" if fits_unpacked else "predate a change to them"
            in_file = "ncatted -a valid_range,,d,, -a valid_min,,d,, -a valid_max,,d,, FILE"
            mend = advice(
                python=f"delete valid_range, valid_min and valid_max from .attrs, or run {in_file}"
                "; to lose them, mask them with .where()",
                shell=f"run {in_file}; to lose them, use cdo setvrange",
            )
            raise ValueError(
                f"many different values lie outside the valid range, {self.low:g} to "
                f"{self.high:g}, which may {cause}; to keep them, {mend}"
            )

    def _marked(
        self, values: NDArray[Any], fills: tuple[Any, ...], low: Any = -np.inf, high: Any = np.inf
    ) -> Any:
        """Find the values that were stored as one of `fills`, or outside the limits."""
        if not (self.packing and self.unpacked):
            return _matching(values, fills, low, high)
        scale, offset = self.packing
        low, high = self._unpack(np.array([low, high]))[:: 1 if scale > 0 else -1]
        missing = _matching(values, tuple(self._unpack(np.array(fills))), low, high)
        if missing.any():
            # Only what the packing can give is as stored. The encoding outlives `-=`, and joined
            # files keep that of the first.
            suspects = values[missing]
            steps = np.rint((suspects.astype(float) - offset) / scale)
            missing = np.array(missing)
            missing[missing.copy()] = self._unpack(steps) == suspects
        return missing

    def _unpack(self, values: NDArray[Any]) -> NDArray[Any]:
        """In the same steps as xarray, so that the rounding is the same."""
        assert self.packing
        with np.errstate(over="ignore"):  # a fill may leave the range of floats
            values = values.astype(self.dtype)
            values *= self.packing[0]
            values += self.packing[1]
        return values


def _matching(values: NDArray[Any], fills: tuple[Any, ...], low: Any, high: Any) -> Any:
    """The extremes rule most marks out, so that clean values cost no array of booleans."""
    missing: Any = np.False_
    if not values.size or (not fills and low == -np.inf and high == np.inf):
        return missing
    most = np.fmax.reduce(values, axis=None)
    needs_least = low > -np.inf or any(fill <= most for fill in fills)
    least = np.fmin.reduce(values, axis=None) if needs_least else most
    if least < low or most > high:
        missing = (values < low) | (values > high)
    for fill in set(fills):
        if least <= fill <= most:
            missing = missing | (values == fill)
    return missing


def _numbers(attribute: object) -> NDArray[Any]:
    """Text, and an attribute that is absent, hold none."""
    numbers = np.ravel(np.asarray(attribute))
    return numbers[~np.isnan(numbers)] if numbers.dtype.kind in "iuf" else np.empty(0)


def _meant_type(stored: np.dtype[Any], unsigned: object) -> np.dtype[Any]:
    kind = {"true": "u", "false": "i"}.get(str(unsigned).lower(), stored.kind)
    return np.dtype(f"{'f' if stored.kind == 'f' else kind}{stored.itemsize}")


def _packing(said: Mapping[Hashable, Any]) -> tuple[Any, Any] | None:
    scale, offset = _numbers(said.get("scale_factor")), _numbers(said.get("add_offset"))
    if not scale.size and not offset.size:
        return None
    return (scale[0] if scale.size else np.float32(1), offset[0] if offset.size else np.float32(0))


def _as_stored(number: Any, stored: np.dtype[Any], meant: np.dtype[Any]) -> Any:
    """1e20 is another number in single precision, and the byte -1 may stand for 255."""
    if stored.kind == "f":
        with np.errstate(over="ignore"):
            return meant.type(number)
    if np.iinfo(stored).min <= number <= np.iinfo(stored).max and number == int(number):
        return np.array(int(number), stored).astype(meant)[()]
    return number


def _limits(
    attrs: Mapping[Hashable, Any],
    stored: np.dtype[Any],
    meant: np.dtype[Any],
    packing: tuple[Any, Any] | None,
) -> tuple[Any, Any]:
    """Return the valid range in the units of the file."""
    both, lows, highs = (_numbers(attrs.get(key)) for key in _LIMITS)
    if both.size == 2:
        lows, highs = both[:1], both[1:]
    low, high = (lows[0] if lows.size else -np.inf), (highs[0] if highs.size else np.inf)
    if packing and stored.kind != "f" and lows.dtype.kind == highs.dtype.kind == "f":
        # Floats beside packed integers are in physical units, if the packing can reach them.
        scale, offset = packing
        ends = np.rint((np.array([low, high], float) - offset) / scale)[:: 1 if scale > 0 else -1]
        if ends[0] <= min(ends[1], np.iinfo(meant).max) and ends[1] >= np.iinfo(meant).min:
            return ends[0], ends[1]
    low, high = _as_stored(low, stored, meant), _as_stored(high, stored, meant)
    return (low, high) if low <= high else (-np.inf, np.inf)
