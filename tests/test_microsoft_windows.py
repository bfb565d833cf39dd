"""The command where files, pipes and the netCDF library behave as they do on Windows."""

import errno
import io
import os
import tempfile
from pathlib import Path

import locket
import netCDF4
import pytest

import xr_embed
from tests import test_command_line
from tests.test_command_line import assert_saved
from xr_embed.fronts.archives import files
from xr_embed.fronts.cli import streams
from xr_embed.fronts.cli.workspace import workspace

da, run, refused = test_command_line.da, test_command_line.run, test_command_line.refused


@pytest.fixture
def open_files(monkeypatch):
    """The files that cannot be deleted. Locks are among them while they are held."""
    held, unlink = [], os.unlink

    def opened(path, mode):
        held.append(Path(path).open(mode))  # noqa: SIM115
        return held[-1]

    def refusing(path, **keywords):
        if any(Path(each.name).name == Path(path).name and not each.closed for each in held):
            raise PermissionError(errno.EACCES, "used by another process", str(path))
        unlink(path, **keywords)

    monkeypatch.setattr(locket, "open", opened, raising=False)
    monkeypatch.setattr(os, "unlink", refusing)
    return held


@pytest.mark.parametrize("output", ["out.nc", "out.zarr"])
def test_the_workspace_goes_though_its_lock_was_open(da, run, open_files, output):
    run(f"acf in.nc -o {output}")
    assert len(open_files) == 1
    assert {path.name for path in Path().iterdir()} == {"in.nc", output}


def test_a_refusal_leaves_no_workspace_either(da, refused, open_files):
    assert "--max-lag" in refused("acf in.nc -o out.nc --max-lag -1")
    assert len(open_files) == 1


def test_a_draft_that_is_still_open_does_not_hide_why_a_run_failed(tmp_path, open_files):
    def write(draft):
        open_files.append(draft.open("w"))
        raise OSError(errno.ENOSPC, "full")

    with pytest.raises(OSError, match="full"), workspace(tmp_path / "out.nc") as work:
        work.publish({work.output: write})
    open_files[-1].close()
    with workspace(work.output):
        pass
    assert list(tmp_path.iterdir()) == []


def outlet_that_fails(code):
    class Pipe(io.FileIO):
        def write(self, data):
            raise OSError(code, os.strerror(code))

    return type("Outlet", (streams._Outlet, Pipe), {})(os.devnull, "w")


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EPIPE])
def test_a_closed_pipe_takes_anything(code):
    with outlet_that_fails(code) as outlet:
        assert outlet.write(b"summary") == 7


def test_a_full_disk_is_no_closed_pipe():
    with outlet_that_fails(errno.ENOSPC) as outlet, pytest.raises(OSError, match="space"):
        outlet.write(b"summary")


@pytest.fixture
def _ascii_only(monkeypatch):
    class Library(type):
        def __call__(cls, name, *arguments, **keywords):
            if not str(name).isascii():
                raise PermissionError(errno.EACCES, "Permission denied", name)
            return real(name, *arguments, **keywords)

        def __instancecheck__(cls, instance):
            return isinstance(instance, real)

    real = netCDF4.Dataset
    monkeypatch.setattr(netCDF4, "Dataset", Library("Dataset", (), {}))
    monkeypatch.setattr(files, "_ON_WINDOWS", True)


@pytest.mark.usefixtures("_ascii_only")
@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("stem", ["Müller/sst", "海洋/数据", "Zürich"])
def test_paths_that_are_not_ascii(da, run, stem, form):
    source, output = Path(f"{stem}.nc"), Path(f"{stem}-acf.nc")
    source.parent.mkdir(exist_ok=True)
    da.to_netcdf("plain.nc", format=form)
    Path("plain.nc").rename(source)
    run("acf", source, "-o", output)
    assert_saved(output.rename("moved.nc"), da.embed.acf())
    assert xr_embed.open_archive(source).sum().compute() == pytest.approx(float(da.sum()))


@pytest.mark.usefixtures("_ascii_only")
def test_a_damaged_file_on_such_a_path_is_named(da, refused):
    Path("Zürich.nc").write_bytes(Path("in.nc").read_bytes()[:2000])
    assert "Zürich.nc is truncated or damaged" in refused("acf Zürich.nc -o out.nc")


@pytest.mark.usefixtures("_ascii_only")
def test_without_any_ascii_path_the_run_does_not_start(da, run, refused, monkeypatch):
    Path("Müller").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("Müller").resolve()))
    assert "set TMPDIR" in refused("acf in.nc -o Müller/out.nc")
    run("acf in.nc -o Müller/out.zarr")
    assert_saved("Müller/out.zarr", da.embed.acf())
