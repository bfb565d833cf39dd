"""Where results may be written, and writing them."""

import shutil
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, TypeAlias

import xarray as xr

from xr_embed.fronts.archives.files import is_misread_by_netcdf, is_zarr, require
from xr_embed.fronts.archives.formats import opened
from xr_embed.fronts.cli.layout import for_netcdf
from xr_embed.fronts.plots import canvas
from xr_embed.fronts.plots.results import plot
from xr_embed.version import __version__
from xr_embed.wording import printable

Drawing: TypeAlias = Callable[[xr.Dataset], Any]

RESULT_SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf", ".zarr")
_PICTURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_MAKER = "xr_embed"


def checked_result(path: Path, inputs: Iterable[Path], overwrite: bool) -> Path:
    target = _checked_target(path, RESULT_SUFFIXES, inputs, overwrite)
    if _wants_zarr(target):
        require("zarr", "zarr", f"writing {path}")
    elif is_misread_by_netcdf(target) and is_misread_by_netcdf(Path(gettempdir())):
        raise ValueError(
            f"on Windows the netCDF library needs a path in ASCII, and neither {target} nor the "
            "temporary folder has one; write to such a path or to .zarr, or set TMPDIR to one"
        )
    return target


def checked_picture(path: Path, inputs: Iterable[Path], overwrite: bool) -> Path:
    canvas.require_matplotlib()
    return _checked_target(path, _PICTURE_SUFFIXES, inputs, overwrite)


def is_result(path: Path) -> bool:
    """Tell whether this package wrote the file or store."""
    try:
        with opened(path) as dataset:
            return str(dataset.attrs.get("source")).startswith(_MAKER)
    except (OSError, ValueError):
        return False


def described(
    result: xr.Dataset, bounds: Mapping[Hashable, xr.Variable], command: str, history: str
) -> xr.Dataset:
    """Add what CF asks of a file. The newest line of the history comes first."""
    result = result.copy()
    for name, edges in bounds.items():
        if name in result.coords:
            result.coords[f"{name}_bnds"] = edges
            result.variables[name].encoding["bounds"] = f"{name}_bnds"
    for name in result.coords:
        variable = result.variables[name]
        # The input's chunks and compression may not suit this shape or format.
        kept = variable.encoding.keys() & {"bounds", "calendar", "units", "dtype"}
        if variable.dtype.kind not in "Mm" and "calendar" not in kept:
            kept &= {"bounds"}
        variable.encoding = {key: variable.encoding[key] for key in kept}
        if name in result.dims or str(name).endswith("_bnds"):
            variable.encoding["_FillValue"] = None
    line = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}: {command}"
    history = "\n".join(map(printable, [line, *history.splitlines()]))
    return result.assign_attrs(
        Conventions="CF-1.11", source=f"{_MAKER} {__version__}", history=history
    )


def write_result(result: xr.Dataset, path: Path) -> None:
    """Write chunk by chunk in this thread, so that a failure leaves no other thread writing."""
    import dask

    with dask.config.set(scheduler="synchronous"), warnings.catch_warnings():
        warnings.simplefilter("ignore", xr.SerializationWarning)
        if _wants_zarr(path):
            # Format 3 has no settled way yet to hold station names.
            even = {dim: max(sizes) for dim, sizes in result.unify_chunks().chunksizes.items()}
            # Integers have no fill value there, so a chunk of zeros left out would be undefined.
            result.chunk(even).to_zarr(path, zarr_format=2, write_empty_chunks=True)
            return
        try:
            with _within_reach(path) as alias:
                for_netcdf(result).to_netcdf(alias, engine="netcdf4")
        except RuntimeError as error:  # the library does not pass the cause on
            raise OSError(f"{error} while writing; check that the disk is not full") from error


def write_picture(result: xr.Dataset, path: Path, draw: Drawing | None = None) -> None:
    import matplotlib

    matplotlib.use("agg")
    canvas.figure_of((draw or plot)(result)).savefig(path, dpi=150)


@contextmanager
def _within_reach(path: Path) -> Iterator[Path]:
    """The netCDF library takes only UTF-8 paths, and on Windows only ASCII."""
    if is_misread_by_netcdf(path):  # a link takes privileges there
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield Path(folder, "result.nc")
            shutil.move(Path(folder, "result.nc"), path)
    elif printable(path) != str(path):
        with TemporaryDirectory() as folder:
            link = Path(folder, "result.nc")
            link.symlink_to(path)
            yield link
    else:
        yield path


def _wants_zarr(path: Path) -> bool:
    return path.suffix.lower() == ".zarr"


def _checked_target(
    path: Path, suffixes: tuple[str, ...], inputs: Iterable[Path], overwrite: bool
) -> Path:
    """Return the place that the path leads to, if writing there harms nothing."""
    target = path.expanduser().resolve()
    for each in inputs:
        nested = target.is_relative_to(each) or each.is_relative_to(target)
        if nested or (target.exists() and target.samefile(each)):
            raise ValueError(f"writing {path} would harm the input {each}; choose another name")
    if target.suffix.lower() not in suffixes:
        raise ValueError(f"cannot tell the format of {path}; end it in {', '.join(suffixes)}")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"the folder {target.parent} does not exist; create it first")
    if not target.exists():
        return target
    if not (target.is_file() or (is_zarr(target) and is_result(target))):
        raise FileExistsError(
            f"{path} exists, and is neither a file nor a result store, so --overwrite leaves it "
            "alone; choose another name"
        )
    if not overwrite:
        raise FileExistsError(f"{path} exists; pass --overwrite, or choose another name")
    return target
