"""Reading the CF flag variables of a result."""

from typing import Any, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.wording import printable

Result = TypeVar("Result", xr.DataArray, xr.Dataset)

_OF_CODES = ("flag_values", "flag_masks", "flag_meanings", "units")


def as_words(result: Result) -> Result:
    """Replace the codes of `status`, `flags` and other CF flag variables by their words.

    Parameters
    ----------
    result : DataArray or Dataset
        A result, or one of its flag variables. A lazy one stays lazy.

    Returns
    -------
    DataArray or Dataset
        The same, with strings for the codes. Several flags are joined by ", ". Where no flag is
        set, or a code was masked, the string is empty.

    Examples
    --------
    >>> found = xr_embed.systems.lorenz().embed.estimate()
    >>> xr_embed.as_words(found).to_dataframe()["status"].tolist()
    ['ok', 'ok', 'ok']
    """
    if isinstance(result, xr.Dataset):
        coded = (name for name, each in result.data_vars.items() if "flag_meanings" in each.attrs)
        return result.assign({name: as_words(result[name]) for name in coded})
    if not isinstance(result, xr.DataArray):
        raise TypeError(f"result is a {type(result).__name__}; give a DataArray or a Dataset")
    if "flag_meanings" not in result.attrs:
        raise ValueError(
            f"{result.name!r} has no flag_meanings among its attributes; give a variable of codes, "
            "such as result['status'], or the whole result"
        )
    spelt: xr.DataArray = xr.apply_ufunc(
        _spelt, result, kwargs={"attrs": result.attrs}, dask="parallelized", output_dtypes=[object]
    )
    spelt.attrs = {name: value for name, value in result.attrs.items() if name not in _OF_CODES}
    return spelt


def spelt_out(flag: xr.DataArray) -> str:
    """The words of a single code."""
    return str(as_words(flag).item())


def _spelt(codes: NDArray[Any], attrs: dict[str, Any]) -> NDArray[Any]:
    distinct, places = np.unique(codes, return_inverse=True)
    where = cases(xr.DataArray(distinct, attrs=attrs))
    words = [", ".join(w for w, up in where.items() if up[i]) for i in range(len(distinct))]
    return np.array(words, object)[places.ravel()].reshape(np.shape(codes))


def cases(flag: xr.DataArray) -> dict[str, xr.DataArray]:
    """Where each meaning of a CF flag variable holds."""
    if "flag_masks" in flag.attrs:
        return raised(flag)
    return {word: flag == value for value, word in meanings(flag).items()}


def meanings(da: xr.DataArray) -> dict[int, str]:
    """What each value of a CF flag variable means; nothing for another variable."""
    if "flag_values" not in da.attrs:
        return {}
    values = np.atleast_1d(da.attrs["flag_values"]).tolist()
    return dict(zip(values, _words(da), strict=True))


def raised(flags: xr.DataArray) -> dict[str, xr.DataArray]:
    """Where each flag of a CF bit mask is set."""
    masks = zip(_words(flags), np.atleast_1d(flags.attrs["flag_masks"]), strict=True)
    return {word: (flags.fillna(0).astype(int) & mask) > 0 for word, mask in masks}


def _words(da: xr.DataArray) -> list[str]:
    return [printable(word) for word in da.attrs["flag_meanings"].split()]
