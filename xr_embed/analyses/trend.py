"""Whether a measure rises or falls through the windows more steadily than it does in surrogates."""

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import DIAGNOSTICS, OWN_FUNCTION, declared
from xr_embed.analyses.surrogates import MAX_SURROGATES, null_hypothesis
from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import on_grid
from xr_embed.mapping.metadata import (
    Output,
    keep_grid_mapping,
    parameter_attrs,
    status_output,
    write_zeros_too,
)
from xr_embed.mapping.state_record import REDUCTION
from xr_embed.mapping.threads import run_batches
from xr_embed.mapping.time.sparse import coarser_rows
from xr_embed.mapping.time.window_axis import WINDOW
from xr_embed.mapping.user_function import SURROGATE
from xr_embed.mapping.windows.job import CALL_SAMPLES, Layout, WindowJob
from xr_embed.mapping.windows.method import WindowedMethod
from xr_embed.wording import counted

if TYPE_CHECKING:
    from xr_embed.kernels.significance.surrogates import Null

_FEWEST_WINDOWS = 3  # two always rise or fall
# Of IAAFT. Kendall's tau hardly depends on the fine spectrum that later ones spend their time on.
_ROUNDS = 1
_MEASURE = "measure"

_OUTPUTS = {
    "kendall_tau": Output("Kendall's tau of the measure against time"),
    "p_value": Output("chance of so steady a rise or fall among stationary surrogates"),
    "windows": Output("number of windows with a value", dtype=np.int32),
    "status": status_output("why there is no test"),
}


@declared("kendall_tau")
def trend(
    windowed: WindowedMethod, method: str, surrogates: int, seed: int, measure: str | None
) -> xr.Dataset:
    count = checks.whole("surrogates", surrogates, 1, MAX_SURROGATES)
    # Also without dates: a curved trend changes a measure, though the noise about it does not.
    null, parameters = null_hypothesis(windowed.record, "anomaly", seed, "auto")
    if len(windowed.windows) < _FEWEST_WINDOWS:
        raise ValueError(
            f"a trend needs {_FEWEST_WINDOWS} windows, and the record has room for "
            f"{counted(len(windowed.windows), 'window')}; give a shorter window= or stride="
        )
    names = _measures(windowed.template, measure)
    is_listed = measure is None and windowed.array_name is None
    windowed.record.check_names([*_OUTPUTS, *[_MEASURE] * is_listed], keep_time=False)
    own = {dim: size for dim, size in windowed.layout(names[0]).sizes.items() if dim != WINDOW}
    sizes = {_MEASURE: len(names)} | own
    layouts: dict[Hashable, Layout] = {n: Layout(sizes, out.dtype) for n, out in _OUTPUTS.items()}
    job = windowed.job(names)
    # With the same phases, second arrays stay coupled to the data however the two broadcast.
    has_second = any(each.rows is not None for each in job.call.inputs[1:])
    test = _Test(
        job, null._replace(rounds=_ROUNDS, alike=has_second), count, windowed.state, layouts
    )
    found = windowed.map(test, layouts, 1 + count)

    like = windowed.template.variables[names[0]]
    parameters |= {"surrogates": count}
    parameters |= {} if is_listed else {_MEASURE: names[0]}
    attrs = {**windowed.attrs, **parameter_attrs(parameters)}
    attrs["method"] = attrs.pop(OWN_FUNCTION, method)
    dims = [dim for dim in like.dims if dim != WINDOW]
    for name, output in _OUTPUTS.items():
        variable = found[name].transpose(_MEASURE, *dims, ...)
        found[name] = variable if is_listed else variable[0]
        found[name].attrs = attrs | output.all_attrs()
        keep_grid_mapping(windowed.record.data, found[name])
        write_zeros_too(found[name])
    labels = xr.Variable(_MEASURE, list(map(str, names)), {"long_name": "measure"})
    return windowed.labelled(found, attrs, {_MEASURE: labels} if is_listed else {})


def _measures(template: xr.Dataset, measure: str | None) -> list[Hashable]:
    """The chosen variable of a method's result, or else those that are shaped like the first.

    Settings that the method reports back, which its attributes name too, must be chosen. So must
    what it says of a state's size.
    """
    numbers = {
        str(name): each.dims
        for name, each in template.data_vars.items()
        if "flag_meanings" not in each.attrs
    }
    if measure is not None:
        checks.choice("measure", measure, numbers)
        return [measure]
    reported = () if OWN_FUNCTION in template.attrs else (*template.attrs, *REDUCTION)
    settings = {*reported, *DIAGNOSTICS}
    findings = [name for name in numbers if name not in settings] or list(numbers)
    return [name for name in findings if numbers[name] == numbers[findings[0]]]


@dataclass(frozen=True, eq=False)
class _Test:
    """Tests a block of cells, a tile of them at a time."""

    job: WindowJob
    null: "Null"
    count: int
    state: tuple[Hashable, ...]
    layouts: Mapping[Hashable, Layout]

    def __call__(
        self, arrays: Sequence[xr.DataArray], cells: Mapping[Hashable, int]
    ) -> dict[Hashable, xr.Variable]:
        results = {name: layout.empty(cells) for name, layout in self.layouts.items()}
        samples = sum(
            math.prod(size for dim, size in array.sizes.items() if dim not in cells)
            for array in arrays
        )
        measures = sum(math.prod(each.sizes.values()) for each in self.job.outputs.values())
        at_once = max(CALL_SAMPLES // max(samples, measures), 1)  # series
        tiles = _tiles(cells, at_once // (1 + self.count))

        def work(batch: range) -> None:
            tile = tiles[batch.start]
            own = [array.isel(tile, missing_dims="ignore") for array in arrays]
            sizes = {dim: len(range(cells[dim])[part]) for dim, part in tile.items()}
            for name, values in self._tested(own, sizes, at_once).items():
                results[name].data[(*tile.values(), ...)] = values

        run_batches(work, [range(at, at + 1) for at in range(len(tiles))])
        return results

    def _tested(
        self, arrays: Sequence[xr.DataArray], cells: Mapping[Hashable, int], at_once: int
    ) -> dict[str, Floats | Ints]:
        from xr_embed.kernels.significance.surrogates import as_low, p_value

        tau, windows = self._taus(arrays, cells)
        is_coarser = np.zeros(tau.shape, np.bool_)
        is_coarser[self._coarser(arrays[0], cells)] = True
        tau[is_coarser] = np.nan
        rivals = np.zeros(tau.shape, np.int64)
        needed = 0 if np.isnan(tau).all() else self.count  # none for a tile of land
        for start in range(0, needed, at_once):
            numbers = range(start, min(start + at_once, self.count))
            copies = [
                array if each.rows is None else self._surrogates(array, each.rows, numbers)
                for each, array in zip(self.job.call.inputs, arrays, strict=True)
            ]
            others, _ = self._taus(copies, {SURROGATE: len(numbers), **cells})
            rivals += as_low(-np.abs(others), -np.abs(tau)).sum(axis=0)
        reasons = {
            Status.COARSER_THAN_STEP: is_coarser,
            Status.NO_DATA: windows == 0,
            Status.TOO_SHORT: windows < _FEWEST_WINDOWS,
            Status.CONSTANT: np.isnan(tau),
        }
        return {
            "kendall_tau": tau,
            "p_value": p_value(tau, rivals, self.count),
            "windows": windows,
            "status": first_reason(reasons),
        }

    def _coarser(self, data: xr.DataArray, cells: Mapping[Hashable, int]) -> Bools:
        """Mark the cells with a longer step than the axis, which have no surrogates."""
        own = [dim for dim in cells if dim in data.dims]
        series = data.transpose(*own, ..., self.job.windows.grid.dim)
        rows = series.data.reshape(math.prod(series.shape[: len(own)]), -1, series.shape[-1])
        marks = coarser_rows(rows).reshape(series.shape[: len(own)])
        return np.asarray(xr.Variable(own, marks).set_dims(dict(cells)))

    def _taus(
        self, arrays: Sequence[xr.DataArray], cells: Mapping[Hashable, int]
    ) -> tuple[Floats, Ints]:
        """With the number of windows that have a value; both over (*cells, measure, ...)."""
        from xr_embed.kernels.significance.kendall import kendall_tau

        measures = [each.transpose(..., WINDOW).data for each in self.job(arrays, cells).values()]
        values = np.stack(measures, axis=len(cells), dtype=float)
        windows = np.count_nonzero(np.isfinite(values), axis=-1)
        tau = kendall_tau(values.reshape(-1, values.shape[-1])).reshape(windows.shape)
        return np.where(windows < _FEWEST_WINDOWS, np.nan, tau), windows

    def _surrogates(self, series: xr.DataArray, rows: Ints, numbers: range) -> xr.DataArray:
        """`rows` are the series' by slot. The variables of a state are scrambled alike."""
        from xr_embed.kernels.significance.surrogates import several

        grid, slots = self.job.windows.grid, np.flatnonzero(rows >= 0)
        state = [dim for dim in self.state if dim in series.dims]
        series = series.transpose(..., *state, grid.dim)
        variables = math.prod(series.sizes[dim] for dim in state)
        x = on_grid(series.data[..., rows[slots]], slots, grid.size)
        with np.errstate(divide="ignore", invalid="ignore"):  # NaN is the answer there
            copies = several(x.reshape(-1, variables, grid.size), numbers, self.null)
        copies = copies.transpose(3, 0, 2, 1).reshape(len(numbers), *x.shape)
        if not np.array_equal(rows, np.arange(series.shape[-1])):
            on_slots, copies = copies, np.full((len(numbers), *series.shape), np.nan)
            copies[..., rows[slots]] = on_slots[..., slots]
        dims = (SURROGATE, *series.dims)
        return xr.DataArray(copies, series.coords, dims, series.name, series.attrs)


def _tiles(cells: Mapping[Hashable, int], most: int) -> list[dict[Hashable, slice]]:
    """Boxes that cover the cells, each with at least one and otherwise at `most` so many."""
    parts = []
    for size in reversed(list(cells.values())):
        width = max(min(size, most), 1)
        parts.append([slice(at, at + width) for at in range(0, size, width)])
        most //= width
    return [dict(zip(cells, box, strict=True)) for box in itertools.product(*reversed(parts))]
