"""The areas of cells on the unit sphere, from their centres in degrees. NaN is an unknown place."""

import itertools

import numpy as np

from xr_embed.kernels import Bools, Floats

_EVEN = 1e-4  # degrees by which single precision and rounded labels make even steps differ
_LEAST_HOLE = 1.9  # steps: one absent row makes two
_ALIKE = 0.1  # the share by which the steps on either side of a hole may differ
_FEWEST_ROWS, _FEWEST_IN_ROW = 3, 4  # of a reduced grid


def cosine(latitude: Floats) -> Floats:
    """The sine of the colatitude is exactly 0 at a pole."""
    return np.sin((90 - abs(latitude)) * (np.pi / 180))


def mesh_areas(north: Floats, east: Floats) -> Floats:
    """Over two axes along which the cells are neighbours."""
    areas: Floats
    if _is_same_along(north, 1) and _is_same_along(east, 0):
        areas = np.outer(_bands(north[:, 0]), _widths(east[0]))
    elif _is_same_along(north, 0) and _is_same_along(east, 1):
        areas = np.outer(_widths(east[:, 0]), _bands(north[0]))
    else:
        areas = _curvilinear_areas(north, east)
    # Places that span nothing, as when no longitude was written, still leave a field.
    return areas if (areas > 0).any() else cosine(north)


def reduced_areas(north: Floats, east: Floats) -> Floats | None:
    """For points in rows of latitude, each evenly filled at a spacing of its own; else None."""
    latitudes, row_of, counts = np.unique(north, return_inverse=True, return_counts=True)
    if len(counts) < _FEWEST_ROWS or counts.min() < 2 or np.median(counts) < _FEWEST_IN_ROW:
        return None
    rows = np.split(east[np.argsort(row_of)], np.cumsum(counts)[:-1])
    widths = [_widths(row) for row in rows]
    spacings = np.array([each[0] for each in widths])
    # GRIB rounds longitudes to a thousandth of a degree.
    is_even = all(np.ptp(each) < _ALIKE * each[0] for each in widths)
    if not is_even or np.allclose(spacings, spacings[0], rtol=0.01):
        return None
    means = np.array([each.mean() for each in widths])
    return np.asarray((_bands(latitudes) * means)[row_of])


def _is_same_along(degrees: Floats, axis: int) -> bool:
    first = np.broadcast_to(degrees.take([0], axis), degrees.shape)
    return np.allclose(degrees, first, rtol=0, atol=_EVEN, equal_nan=True)


def _bands(latitudes: Floats) -> Floats:
    """Per radian of longitude. On even steps that is the cosine, so a pole has no area."""
    rows, row_of = np.unique(latitudes, return_inverse=True)
    below, above = _half_steps(rows)
    if _is_even(below, above):
        return cosine(latitudes) * float(np.radians(below[0] + above[0]))
    south, north = (np.radians(edge.clip(-90, 90)) for edge in (rows - below, rows + above))
    return np.asarray((np.sin(north) - np.sin(south))[row_of])


def _widths(longitudes: Floats) -> Floats:
    """In radians. The region begins after the widest gap, wherever the numbers start again."""
    around = np.round(longitudes % 360, 6) % 360
    known = np.unique(around[~np.isnan(around)])
    if len(known):
        around = (around - known[np.diff(known, prepend=known[-1] - 360).argmax()]) % 360
    # A cyclic point may be the first one but for rounding.
    columns = np.unique(around)
    columns = columns[~(np.diff(columns, prepend=-1) < _EVEN) & ~(columns > 360 - _EVEN)]
    below, above = _half_steps(columns)
    widths = np.full(len(columns), below[0] + above[0]) if _is_even(below, above) else below + above
    column_of = np.searchsorted(columns, around + _EVEN, "right") - 1
    return np.where(np.isnan(around), np.nan, np.radians(widths)[column_of])


def _half_steps(centres: Floats) -> tuple[Floats, Floats]:
    """To the edges below and above ascending centres. At an end or a hole they are mirrored."""
    steps = np.diff(centres)
    halves = np.pad(np.where(_holes(steps), np.nan, steps / 2), 1, constant_values=np.nan)
    below, above = halves[:-1], halves[1:]
    below, above = np.where(np.isnan(below), above, below), np.where(np.isnan(above), below, above)
    usual = _median(halves)
    return np.nan_to_num(below, nan=usual), np.nan_to_num(above, nan=usual)


def _is_even(below: Floats, above: Floats) -> bool:
    return bool(np.ptp([below, above]) <= _EVEN)


def _holes(steps: Floats) -> Bools:
    """Along the first axis: a long step between two like ones is a part that was not selected."""
    if len(steps) < 3:
        return np.zeros(steps.shape, np.bool_)
    before = np.concatenate([steps[2:3], steps[:-1]])
    after = np.concatenate([steps[1:], steps[-3:-2]])
    return (steps > _LEAST_HOLE * before) & (abs(after - before) <= _ALIKE * before)


def _curvilinear_areas(north: Floats, east: Floats) -> Floats:
    """The mean of the parallelograms that a centre spans with its neighbours."""
    ring, turn = cosine(north), np.radians(east)
    points = np.stack([ring * np.cos(turn), ring * np.sin(turn), np.sin(np.radians(north))], -1)
    # Ocean models give one and the same place to all the land that they leave out.
    repeats = [np.any([~side.any(axis=-1) for side in _sides(points, a)], axis=0) for a in (0, 1)]
    points[repeats[0] & repeats[1]] = np.nan
    total, count = np.zeros(north.shape), np.zeros(north.shape)
    for down, across in itertools.product(_sides(points, 0), _sides(points, 1)):
        area = np.linalg.norm(np.cross(down, across), axis=-1)
        total += np.nan_to_num(area)
        count += ~np.isnan(area)
    areas = total / np.where(count, count, np.nan)
    return np.where(np.isnan(points[..., 0]), np.nan, np.nan_to_num(areas, nan=_median(areas)))


def _sides(points: Floats, axis: int) -> tuple[Floats, Floats]:
    """From each point to the one before and the one after it; NaN where there is none."""
    steps = np.diff(points.swapaxes(0, axis), axis=0)
    steps[_holes(np.linalg.norm(steps, axis=-1))] = np.nan
    steps = np.pad(steps, [(1, 1), (0, 0), (0, 0)], constant_values=np.nan)
    return steps[:-1].swapaxes(0, axis), steps[1:].swapaxes(0, axis)


def _median(values: Floats) -> float:
    """What stands in for a cell without neighbours."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 1.0
