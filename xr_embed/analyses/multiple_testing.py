"""Many tests at once: which small p-values are more than the luck of a large grid."""

from collections.abc import Hashable, Iterable

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats
from xr_embed.mapping.decoding import real_numbers
from xr_embed.mapping.metadata import keep_grid_mapping
from xr_embed.wording import listed

FALSE_DISCOVERY_RATE = 0.05  # at which plots and summaries count a test as passed

_NAME = "q_value"
_OF_THE_INPUT = ("standard_name", "valid_range", "valid_min", "valid_max", "actual_range")


def q_values(p: xr.DataArray, dim: Hashable | Iterable[Hashable] | None = None) -> xr.DataArray:
    """Benjamini-Hochberg values: the least false discovery rate at which each test passes.

    Among the cells with q <= 0.05, at most 5% are expected to be there by luck. With the m
    p-values in rising order, q[i] is the least m p[j] / j over j >= i. NaN counts as no test.

    Parameters
    ----------
    p : DataArray
        The p-values, such as `p_value` of `skill`, `nonlinearity` or `cross_map`.
    dim : hashable or sequence of them, optional
        The dimensions whose tests make one family. By default all.

    Returns
    -------
    DataArray
        `q_value`, with the shape and the coordinates of `p`.

    References
    ----------
    Benjamini and Hochberg (1995), J. R. Stat. Soc. B 57, 289. Wilks (2016), Bull. Amer. Meteor.
    Soc. 97, 2263.

    Examples
    --------
    >>> p = xr.DataArray([0.01, 0.04, float("nan"), 0.03, 0.5], dims="station")
    >>> xr_embed.q_values(p).round(3).values
    array([0.04 , 0.053,   nan, 0.053, 0.5  ])
    """
    if not isinstance(p, xr.DataArray):
        raise TypeError(f"p is a {type(p).__name__}; give a DataArray, such as result['p_value']")
    family = _family(p, dim)
    values = real_numbers(p)
    if values.chunks is not None:
        values = values.chunk({each: -1 if each in family else "auto" for each in p.dims})
    q: xr.DataArray = xr.apply_ufunc(
        benjamini_hochberg,
        values,
        kwargs={"axes": len(family)},
        input_core_dims=[family],
        output_core_dims=[family],
        dask="parallelized",
        output_dtypes=[np.float64],
        keep_attrs=True,
    )
    q = q.transpose(*p.dims).rename(_NAME)
    q.attrs = {name: value for name, value in q.attrs.items() if name not in _OF_THE_INPUT}
    q.attrs |= {"long_name": "Benjamini-Hochberg q-value", "units": "1"}
    q.attrs["family"] = ", ".join(map(str, family))
    keep_grid_mapping(p, q.variable)
    return q


def _family(p: xr.DataArray, dim: Hashable | Iterable[Hashable] | None) -> list[Hashable]:
    if dim is None or dim is ...:
        return list(p.dims)
    names = [dim] if isinstance(dim, str) or not isinstance(dim, Iterable) else list(dim)
    if absent := [name for name in names if name not in p.dims]:
        raise ValueError(
            f"dim={absent[0]!r} is not a dimension of the p-values, which have "
            f"{listed(p.dims) or 'none'}; give some of those, or leave it out"
        )
    return list(dict.fromkeys(names))


def benjamini_hochberg(p: Floats, axes: int) -> Floats:
    """Each family fills the last `axes`."""
    p = np.asarray(p, np.float64)
    if (outside := p[(p < 0) | (p > 1)]).size:
        raise ValueError(f"p holds {outside[0]:g}; give p-values, which lie from 0 to 1")
    if not p.size:
        return p
    families = p.reshape(*p.shape[: p.ndim - axes], -1)
    order = np.argsort(families, axis=-1)  # NaN goes last
    tests = np.count_nonzero(~np.isnan(families), axis=-1, keepdims=True)
    ranks = np.arange(1, families.shape[-1] + 1)
    # The ratio comes first, or rounding would lift the largest p of a family above itself.
    rates = np.take_along_axis(families, order, axis=-1) * (tests / ranks)
    q = np.empty_like(families)
    np.put_along_axis(q, order, np.fmin.accumulate(rates[..., ::-1], axis=-1)[..., ::-1], axis=-1)
    return q.reshape(p.shape)
