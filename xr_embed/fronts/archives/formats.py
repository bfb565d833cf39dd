"""Opening a netCDF file or a Zarr store, and saying why it cannot be read.

Each is closed again at once, since an open file keeps a cache of many megabytes.
"""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO

import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK, NetCDF4DataStore

from xr_embed.fronts.archives.files import is_misread_by_netcdf, is_zarr, require
from xr_embed.fronts.archives.netcdf3 import declared_length
from xr_embed.wording import advice, printable

_AGAIN = "copy or download it again"
_CLASSIC = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
_UNREADABLE = {
    b"CDF": f"has a damaged header; {_AGAIN}",
    b"\x89HDF": f"is truncated or damaged; {_AGAIN}",
    b"GRIB": "is GRIB, not netCDF; convert it with: cdo -f nc4 copy IN OUT.nc",
    b"PK\x03\x04": "is a zip file, not netCDF; unpack it first",
    b"\x1f\x8b": "is a gzip file, not netCDF; unpack it first",
}
_SMALL_FILE, _HEADER_BLOCK = 1 << 20, 1 << 13  # the library reads a header past a small file's end
_TABLES = (".csv", ".tsv", ".txt", ".dat")
_UNDECODED: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}


@contextmanager
def opened(path: Path, group: str = "") -> Iterator[xr.Dataset]:
    """Open with values unpacked, but times as they are stored.

    A group inherits the variables above it that fit its dimensions.
    """
    with _root(path, labels=True) as root:
        if group and group not in _groups(root):
            yield xr.Dataset()
            return
        names = group.split("/") if group else []
        lineage = [_dataset(path, root, names[:depth]) for depth in range(len(names), -1, -1)]
        yield reduce(_inheriting, lineage)


def group_names(path: Path) -> list[str]:
    with _root(path, labels=False) as root:
        return _groups(root)


@contextmanager
def stored_values(path: Path, var: str) -> Iterator[Any]:
    """Give what takes a tuple of slices, and returns the numbers as they are stored."""
    with _root(path, labels=False) as root:
        variable = root[var]
        if not path.is_dir():
            variable.set_auto_maskandscale(False)
        yield variable


@contextmanager
def _root(path: Path, labels: bool) -> Iterator[Any]:
    try:
        if path.is_dir():
            yield _open_zarr(path)
        else:
            # The library is not thread-safe, and xarray would hold its lock for the values alone.
            with NETCDF4_PYTHON_LOCK, _open_netcdf(path, labels) as root:
                yield root
    except RuntimeError as error:  # how both libraries report a chunk that does not decompress
        raise ValueError(f"{path} is damaged ({error}); {_AGAIN}") from error
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} holds text that is not UTF-8, '{printable(error.object[:60])}'; "
            "it is damaged, or must be written again with names in UTF-8"
        ) from error


def _open_zarr(path: Path) -> Any:
    if not is_zarr(path):
        raise ValueError(
            f"{path} is a folder, but no Zarr store; name its files, as in '{path / '*.nc'}'"
        )
    require("zarr", "zarr", f"reading {path}")
    import zarr

    try:
        return zarr.open_group(path, mode="r", use_consolidated=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error}); {_AGAIN}") from error


def _open_netcdf(path: Path, labels: bool) -> Any:
    import netCDF4

    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a pipe or a device; save the data as a file first")
    with path.open("rb") as file:
        if not (start := file.read(4)):
            raise ValueError(f"{path} is empty; {_AGAIN}")
        try:
            if start in _CLASSIC and declared_length(file) > path.stat().st_size:
                raise ValueError("shorter than its header says")
        except ValueError as error:
            raise ValueError(f"{path} is truncated, or its header is damaged; {_AGAIN}") from error
        try:
            if is_misread_by_netcdf(path):
                return _open_bytes(file)
            # Latin-1 hands on the bytes of any name as they are.
            root = netCDF4.Dataset(os.fsencode(path).decode("latin-1"), encoding="latin-1")
        except (OSError, AttributeError, UnicodeDecodeError) as error:
            # The library fails to decode a Latin-1 path for its own message, too.
            if isinstance(error, UnicodeDecodeError) and error.object != os.fsencode(path):
                raise
            raise ValueError(f"{path} {_why_unreadable(path, start)}") from error
        if not labels or not (_has_strings(root) or printable(path) != str(path)):
            return root
        # HDF5 shares a file among all who have it open. Once one of them has read strings and
        # closed it, the next to open it crashes. A view of its bytes is shared with nobody, and
        # has no name, which xarray would refuse unless it is UTF-8.
        root.close()
        return _open_bytes(file)


def _open_bytes(file: BinaryIO) -> Any:
    import netCDF4

    view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    padded = view if len(view) > _SMALL_FILE else bytes(view) + bytes(_HEADER_BLOCK)
    return netCDF4.Dataset("view", memory=padded)


def _has_strings(group: Any) -> bool:
    own = any(each.dtype is str for each in group.variables.values())
    return own or any(map(_has_strings, group.groups.values()))


def _groups(group: Any) -> list[str]:
    children = dict(group.groups() if callable(group.groups) else group.groups)  # Zarr's, netCDF's
    below = [f"{name}/{each}" for name, child in children.items() for each in _groups(child)]
    return sorted([*children, *below])


def _dataset(path: Path, root: Any, names: list[str]) -> xr.Dataset:
    group = "/".join(names)
    try:
        if path.is_dir():
            return xr.open_dataset(
                path, engine="zarr", group=group or None, consolidated=False, **_UNDECODED
            )
        store = NetCDF4DataStore(root, group or None, mode="r", lock=False)
        return xr.open_dataset(store, engine="store", create_default_indexes=False, **_UNDECODED)
    except UnicodeDecodeError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged, or lacks the names of its dimensions ({error}); write it again"
        ) from error


def _inheriting(child: xr.Dataset, parent: xr.Dataset) -> xr.Dataset:
    fitting = {
        name: each
        for name, each in parent.variables.items()
        if name not in child.variables and each.sizes.items() <= child.sizes.items()
    }
    coords = [name for name in parent.coords if name in fitting]
    inherited = child.assign(fitting).set_coords(coords)
    for name in fitting:
        inherited.variables[name].encoding["inherited"] = True
    return inherited.assign_attrs(parent.attrs | child.attrs)


def _why_unreadable(path: Path, start: bytes) -> str:
    if path.suffix.lower() in _TABLES:
        return "is a table, not netCDF; " + advice(
            python="convert it in Python: xarray.DataArray(pandas.read_csv("
            f"{str(path)!r}, index_col=0, parse_dates=True), dims=['time', 'series'], "
            f"name='value').to_netcdf({path.stem + '.nc'!r})",
            shell="convert it first, as the manual's page on the command line shows",
        )
    known = (reason for magic, reason in _UNREADABLE.items() if start.startswith(magic))
    return next(known, "is neither netCDF nor Zarr; convert it to one of them")
