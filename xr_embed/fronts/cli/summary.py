"""What a finished run tells the user."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.fronts.blends import has_weights, mean_weights
from xr_embed.fronts.cli.findings import findings, too_few_surrogates
from xr_embed.fronts.cli.tables import spread
from xr_embed.fronts.flags import cases
from xr_embed.fronts.links import off_diagonal
from xr_embed.fronts.plots import labels
from xr_embed.fronts.windowed import tested
from xr_embed.mapping.left_out import names_left_out
from xr_embed.mapping.wild import WILD
from xr_embed.wording import counted, listed, printable

_WEIGHINGS = {
    "standardised": "each variable standardised",
    "area": "weighted by area",
    "area_by_field": "weighted by area, with a scale for each field",
    "given": "weighted as given",
}


def summary(
    arrays: Sequence[xr.DataArray], dim: Hashable, result: xr.Dataset, saved: Sequence[Path]
) -> Iterator[str]:
    """`arrays` are the analysis' leading arguments."""
    data = arrays[0]
    cells = {name: size for name, size in data.sizes.items() if name != dim}
    grid = ", ".join(f"{name}: {size:,}" for name, size in cells.items())
    count = math.prod(cells.values())
    samples = f"{count:,} series of {counted(data.sizes[dim], 'sample')}"
    if "kendall_tau" in result:
        result = tested(result.compute())
    first = next(iter(result.data_vars.values()))
    subject = first.attrs.get("input_name", data.name)
    called = data.name if subject == data.name else f"{data.name} ({subject})"
    yield _line("Variable", f"{called}, {samples}" + (f" ({grid})" if grid else ""))
    scalars = [f"{name} = {_label(c)}" for name, c in data.coords.items() if _is_place(c, data)]
    if scalars:
        yield _line("At", listed(scalars))
    yield _line("Step", f"{labels.step(first)}, along {dim}")
    absent = first.attrs["absent_samples"]
    yield _line("Gaps", counted(absent, "absent time stamp") if absent else "no absent time stamps")
    if wild := int(result[WILD].sum()) if WILD in result else first.attrs.get(WILD, 0):
        yield _line("Wild", f"{counted(wild, 'wild value')} left out")
    if "state" in first.attrs:
        yield _line("State", _state(first.attrs, result))
    if left_out := _left_out(first.attrs, result):
        yield _line("Left out", left_out)
    if "pool" in first.attrs:
        yield _line("Pool", f"the runs along {first.attrs['pool']}")
    if "status" in result:
        yield _line("Status", tally(off_diagonal(result["status"].compute())))
    else:
        kept = [name for name in cells if name in result.dims]
        empty = _without_values(result, kept)
        filled = math.prod(cells[name] for name in kept) - empty
        yield _line("Status", f"{filled:,} with values, {empty:,} without")
    if "flags" in result:
        yield _line("Flags", tally(result["flags"].compute()))
    for name in ("tau", "d"):
        if name in result.data_vars and (values := spread(result[name].values)):
            yield _line(name, values)
    if has_weights(result) and (shares := mean_weights(result["weight"])).size:
        pairs = zip(shares["candidate"].values, shares.values, strict=True)
        yield _line("Weights", listed(f"{name} {share:.0%}" for name, share in pairs))
    title, rows = findings(_under_short_names(result, arrays))
    for number, row in enumerate([*rows, *too_few_surrogates(result)]):
        yield _line("" if number else title, row)
    yield _line("Saved", " and ".join(map(str, saved)))


def _under_short_names(result: xr.Dataset, arrays: Sequence[xr.DataArray]) -> xr.Dataset:
    """Speak of the variables as the user did, and not by their long names."""
    data, *others = arrays
    names = {"input_name": str(data.name)}
    for other in others:
        place = labels.place(other)
        is_elsewhere = place and place != labels.place(data)
        names["other_name"] = f"{other.name} ({place})" if is_elsewhere else str(other.name)
    return result.assign({key: each.assign_attrs(names) for key, each in result.items()})


def _line(title: str, text: str) -> str:
    return f"{title:<9}{printable(text)}"


def _state(attrs: Mapping[Hashable, str], result: xr.Dataset) -> str:
    parts = [f"over {attrs['state']}", _WEIGHINGS.get(attrs.get("weights", ""), "")]
    shares = result["variance_kept"].compute() if "variance_kept" in result.variables else None
    if shares is not None and shares.count():
        count = spread(result["components"].values)
        parts.append(
            f"leading components: {count}, with {float(shares.median()):.0%} of the variance"
        )
    return labels.joined(parts)


def _left_out(attrs: Mapping[Hashable, Any], result: xr.Dataset) -> str:
    names = names_left_out(result)
    if "variables_used" not in result.variables:
        return names
    counts = attrs["state_size"] - result["variables_used"].values
    if not (most := int(counts.max(initial=0))):
        return ""
    count = f"{'up to ' * bool(counts.min() < most)}{most:,} of {attrs['state_size']:,} variables"
    return f"{count}: {names}" if names else count


def _label(coordinate: xr.DataArray) -> str:
    label = coordinate.values[()]
    return str(label) if coordinate.dtype.kind == "f" else labels.text(label)  # with all digits


def _is_place(coordinate: xr.DataArray, data: xr.DataArray) -> bool:
    return coordinate.ndim == 0 and coordinate.name != data.encoding.get("grid_mapping")


def tally(flag: xr.DataArray) -> str:
    """Count the cells for each meaning of a CF flag variable."""
    counts = {word: np.count_nonzero(each) for word, each in cases(flag).items()}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count) or "none"


def _without_values(result: xr.Dataset, cells: list[Hashable]) -> int:
    first = next(iter(result.data_vars.values())).variable
    return int(first.isnull().all([dim for dim in first.dims if dim not in cells]).sum().compute())
