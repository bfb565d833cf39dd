"""Codes as words."""

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.arrays import series


def coded(values, **attrs):
    return xr.DataArray(values, dims="cell", attrs={"flag_meanings": "low high", **attrs})


@pytest.mark.parametrize("lazy", [False, True])
def test_a_result_becomes_a_table_of_words(lazy):
    da = series(np.array([np.full(60, np.nan), np.ones(60)]))
    spelt = xr_embed.as_words((da.chunk(cell=1) if lazy else da).embed.estimate())
    assert (spelt.status.chunks is not None) == lazy
    table = spelt.to_dataframe()
    assert table.status.tolist() == ["no_data", "constant"]
    assert table.d.isna().all()


def test_masks_are_joined_and_masked_codes_are_empty(tmp_path):
    masks = xr_embed.as_words(coded([0, 2, 3], flag_masks=[1, 2]))
    assert masks.values.tolist() == ["", "high", "low, high"]
    values = xr_embed.as_words(coded([7, np.nan, 4], flag_values=[4, 7]))
    assert values.values.tolist() == ["high", "", "low"]
    assert xr_embed.as_words(coded([7], flag_values=[4, 7])[0]).item() == "high"
    values.to_netcdf(tmp_path / "words.nc")


def test_a_variable_without_codes_is_refused():
    with pytest.raises(ValueError, match="no flag_meanings"):
        xr_embed.as_words(xr.DataArray([1]))
