"""Reading the CF flag variables of a result."""

import numpy as np
import xarray as xr

from xr_embed.wording import printable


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
