"""Finding netCDF files and Zarr stores, and noticing when they change."""

import glob
import hashlib
import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_ON_WINDOWS = os.name == "nt"


def find_files(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Expand patterns into absolute paths, each once. A name that exists is no pattern."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given:
        raise ValueError("paths is empty; give at least one file or pattern")
    return sorted({path.resolve() for each in given for path in _matches(each)})


def is_zarr(path: Path) -> bool:
    return (path / "zarr.json").is_file() or (path / ".zgroup").is_file()


def is_misread_by_netcdf(path: Path) -> bool:
    """On Windows, the netCDF library finds or makes another file than a non-ASCII path names."""
    return _ON_WINDOWS and not str(path).isascii()


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise ImportError(f"{purpose} needs {module}; run: pip install 'xr_embed[{extra}]'")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def fingerprint(paths: Iterable[Path]) -> str:
    """Sum up the files' state. The change time shows edits that restore the modification time."""
    states = []
    for path in sorted(paths):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            state = file.stat()
            states.append((file, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return digest(states)


def _matches(name: PathLike) -> list[Path]:
    path = Path(name).expanduser()
    if path.exists():
        return [path]
    # Brackets are more often part of a folder's name than a class of characters.
    for pattern in (str(path).replace("[", "[[]"), str(path)):
        if found := glob.glob(pattern, recursive=True):  # noqa: PTH207 (it may be absolute)
            return list(map(Path, found))
    raise FileNotFoundError(f"no file matches {name}; check the path")
