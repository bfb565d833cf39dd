"""A network as arrows between its nodes, which lie on a map or round a circle."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xr_embed.analyses.network import DRIVER
from xr_embed.fronts import links
from xr_embed.fronts.links import Links
from xr_embed.fronts.plots import canvas, earth, fields, labels, matrices, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.geometry import Geometry
from xr_embed.kernels import Floats
from xr_embed.mapping.places import latitude, longitude

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Points: TypeAlias = NDArray[np.complex128]  # x + iy

NEEDED = {"link", "strength", "transfer_entropy", "lag"}

_SIGNS = {1: ("#c5352b", "positive"), -1: ("#2166ac", "negative"), 0: ("#7a6a00", "nonlinear")}
_BEND = 0.13  # always to the right, which parts the two arrows of a feedback
_INWARD = 0.7  # the further bend between neighbours on a circle, to pass the nodes in between
_THINNEST, _THICKEST = 0.6, 4.0  # points
_MOST_ARROWS, _MOST_LAGS = 150, 80
_MOST_UPRIGHT = 16  # names round a circle; more stand out like spokes
_MOST_NAMED_ON_A_MAP = 60
_MARGIN = 0.1  # of a map, as room for the names
_FLAT = 0.65  # a map of less height for its width gets more room
_LAG_SPOTS = np.array([0.5, 0.6, 0.4, 0.7, 0.3, 0.78, 0.22])  # along an arrow, best first
_CLEARANCE = 0.04  # of the panel's width, between a lag and anything else
_BACKING: dict[str, Any] = {"boxstyle": "round,pad=0.12", "facecolor": "w", "linewidth": 0}


def graphs(found: Links, ax: Place) -> Axes | Figure:
    """One network beside its matrix, unless `ax` is a single one; several side by side."""
    shown, left_out = matrices.layers(found)
    places = _places(shown[0][1])
    projection, side = places and places.projection, matrices.side_of(found)
    most = max(float(each.strength.where(each.passed, 0).max()) for _, each in shown)
    like = found.strength if len(shown) > 1 else shown[0][1].strength
    about = [f"what drives what{links.beyond(like)}?", labels.selection(like)]
    if len(shown) > 1:
        height = side * (places.shape if places else 1) + 1.4
        axes = matrices.grid(ax, len(shown), (side + 0.6, height), projection)
        for panel, (name, layer) in zip(axes, shown, strict=True):
            _graph(panel, layer, places, most, name)
        rate = f"{matrices.passing(found)} within each network"
        return fields.titled(axes[0], ax, labels.joined([*about, rate, left_out], " · "))
    [(_, layer)] = shown
    title = matrices.wrapped([*about, matrices.passing(layer), left_out], side)
    if ax is not None and np.size(np.array(ax, object)) == 1:
        [panel] = canvas.panels(ax, [[0]], (side, side))
        _graph(panel, layer, places, most, title)
        return panel
    widths = 2 if places and places.shape < _FLAT else 1  # of the graph, in those of the matrix
    size = (widths + 1) * side + 2, side + 1.8
    left, right = canvas.panels(ax, [[0] * widths + [1]], size, [projection])
    _graph(left, layer, places, most, title)
    signed = replace(layer, measure="strength")
    words = f"all pairs: a row drives a column\n{matrices.key(signed)}"
    matrices.draw(right, signed, matrices.palette(signed, [signed]), words)
    return canvas.figure_of(left)


def _names(found: Links) -> list[str]:
    """The driven nodes, and then any drivers that a selection has left only as such."""
    driven = found.table[links.nodes_of(found.strength)]
    return list(dict.fromkeys([*driven.values.tolist(), *found.table[DRIVER].values.tolist()]))


def _places(found: Links) -> Geometry | None:
    """A map, if each node has a place of its own."""
    nodes = links.nodes_of(found.strength)
    east, north = longitude(found.strength), latitude(found.strength)
    if east is None or north is None or not east.dims == north.dims == (nodes,):
        return None
    lon, lat = east.values.astype(float), north.values.astype(float)
    if not np.isfinite(lon + lat).all() or len({*(lon % 360 + 1j * lat)}) < len(_names(found)):
        return None
    west = earth.Region.around(lon, lat).west
    lon += 360 * np.ceil((west - lon) / 360 - 1e-9)  # so that no arrow goes round the back
    lon -= 360 * (lon.min() >= 180 and bool(east.min() < 180))
    return Geometry((nodes,), east.copy(data=lon), north, False, margin=_MARGIN)


def _graph(ax: Axes, found: Links, places: Geometry | None, most: float, title: str) -> None:
    names = _names(found)
    scale = float(np.clip(np.sqrt(20 / len(names)), 0.5, 1))  # of dots, arrows and words
    points = _on_map(ax, places, title) if places else _round_circle(ax, len(names))
    idle = links.without_result(found)
    faces = [palettes.NO_DATA if at in idle else "0.2" for at in range(len(names))]
    ax.scatter(points.real, points.imag, (10 * scale) ** 2, faces, edgecolors="0.2", zorder=5)
    if not places or _need_names(names, found):
        _name(ax, names, points, scale, is_circle=not places)
    keys = _arrows(ax, found, dict(zip(names, points, strict=True)), most, scale, not places)
    keys += [canvas.key(palettes.NO_DATA, "no result")] * bool(idle)
    # Spokes of names reach beyond the panel.
    room = 0.45 * scale * max(map(len, names)) * (len(names) > _MOST_UPRIGHT)
    placing = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "frameon": False}
    canvas.legend(ax, keys, ncols=2, borderaxespad=places.footer(ax) if places else room, **placing)
    if not places:
        ax.set_title(title, fontsize="medium", pad=6 + 9 * room, **canvas.AS_TYPED)


def _need_names(names: list[str], found: Links) -> bool:
    """On a map, stacked cells are named by where they lie already."""
    coords = (each(found.strength) for each in (latitude, longitude))
    place = {labels.text(coord.values[0]) for coord in coords if coord is not None}
    return len(names) <= _MOST_NAMED_ON_A_MAP and set(names[0].split(", ")) != place


def _round_circle(ax: Axes, count: int) -> Points:
    """Clockwise from the top."""
    ax.set(xlim=(-1.3, 1.3), ylim=(-1.2, 1.2), aspect="equal")
    ax.set_axis_off()
    return np.asarray(1j * np.exp(-2j * np.pi * np.arange(count) / count))


def _on_map(ax: Axes, places: Geometry, title: str) -> Points:
    x, y = places.x.values.astype(float), places.y.values.astype(float)
    if projection := getattr(ax, "projection", None):
        x, y = earth.projected(projection, x, y)
    else:
        ax.update_datalim(np.column_stack([x, y]))
        ax.margins(_MARGIN)
    places.frame(ax, title)
    for coast in ax.findobj(lambda each: each.get_gid() == "coasts"):
        coast.set_alpha(0.3)
    ax.set_autoscale_on(False)
    return np.asarray(x + 1j * y)


def _name(ax: Axes, names: list[str], points: Points, scale: float, *, is_circle: bool) -> None:
    size = min(10 * np.sqrt(scale), 1200 / len(names))
    style = {"textcoords": "offset points", "fontsize": size, "zorder": 6, **canvas.AS_TYPED}
    for name, point in zip(names, points, strict=True):
        placing: dict[str, Any]
        away = point if is_circle else 1j
        if is_circle and len(names) > _MOST_UPRIGHT:
            is_left = away.real < -1e-9
            placing = {"rotation": np.angle(away, deg=True) + 180 * is_left, "va": "center"}
            placing |= {"ha": "right" if is_left else "left", "rotation_mode": "anchor"}
        else:
            placing = {
                "ha": _side(away.real, "right", "left"),
                "va": _side(away.imag, "top", "bottom"),
            }
        backing = None if is_circle else _BACKING | {"alpha": 0.7}
        offset = 9 * scale * away
        placing |= {"xytext": (offset.real, offset.imag), "bbox": backing, "gid": "name"}
        ax.annotate(name, (point.real, point.imag), **placing, **style)


def _side(away: float, if_below: str, if_above: str) -> str:
    return "center" if abs(away) < 0.2 else if_below if away < 0 else if_above


def _arrows(
    ax: Axes, found: Links, points: dict[str, complex], most: float, scale: float, is_circle: bool
) -> list[Artist]:
    """Draw the links, the strongest on top, and return their keys."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import FancyArrowPatch

    def width(bits: float) -> float:  # which for weak links grows as their correlation does
        return float(max(_THINNEST, _THICKEST * scale * np.sqrt(max(bits, 0) / (most or 1))))

    count = int(found.passed.sum())
    pairs = np.argwhere(found.passed.values)
    ranked = np.argsort(found.strength.values[tuple(pairs.T)], kind="stable")[-_MOST_ARROWS:]
    rows, columns = pairs[ranked].T
    drivers, driven = (found.table[dim].values for dim in found.strength.dims)
    starts = np.array([points[name] for name in drivers[rows]], complex)
    ends = np.array([points[name] for name in driven[columns]], complex)
    bits, signs, lags = (
        each.values[rows, columns] for each in (found.strength, found.sign, found.table["lag"])
    )
    colours = [_SIGNS[int(sign)][0] for sign in signs]
    bends = _bends(starts, ends) if is_circle else np.full(len(bits), _BEND)
    for start, end, bend, each, colour in zip(starts, ends, bends, bits, colours, strict=True):
        thick = width(each)
        head = 3 + 2 * scale + 2.2 * thick
        shape = f"simple,tail_width={thick},head_width={0.85 * head},head_length={1.2 * head}"
        arrow = FancyArrowPatch(
            (start.real, start.imag),
            (end.real, end.imag),
            arrowstyle=shape,
            connectionstyle=f"arc3,rad={bend}",
            shrinkA=7 * scale,
            shrinkB=7 * scale,
            facecolor=colour,
            edgecolor="w",
            linewidth=0.2,
            zorder=3,
            in_layout=False,
        )
        ax.add_artist(arrow)
    if not count:
        return [canvas.key("none", "no links" if found.tests else "no test: see status")]
    keys: list[Artist] = [canvas.key(*each) for sign, each in _SIGNS.items() if sign in signs]
    for each in dict.fromkeys([bits[-1], bits[0]]):
        keys.append(Line2D([], [], color="0.3", linewidth=width(each), label=f"{each:.2g} bits"))
    if count > len(bits):
        keys.append(canvas.key("none", f"the strongest {len(bits)} of {count:,}"))
    numbered = slice(None, -_MOST_LAGS - 1, -1)
    nodes = np.array([*points.values()])
    spots = _lag_spots(ax, starts[numbered], ends[numbered], bends[numbered], nodes)
    style = {"ha": "center", "va": "center", "fontsize": 9 * np.sqrt(scale), "zorder": 4}
    for spot, lag, colour in zip(spots, lags[numbered], colours[numbered], strict=True):
        ax.text(spot.real, spot.imag, f"{lag:g}", color=colour, bbox=_BACKING, gid="lag", **style)
    whose = f" of the strongest {_MOST_LAGS}" * (count > _MOST_LAGS)
    return [*keys, canvas.key("none", f"numbers: {labels.samples('lag', found.strength)}{whose}")]


def _bends(starts: Points, ends: Points) -> Floats:
    """Of chords of the unit circle."""
    closeness = (1 - abs(ends - starts) / 2) ** 3
    clockwise = np.sign((starts / ends).imag)
    return np.asarray(_BEND * (1 + 2 * closeness) + _INWARD * closeness * clockwise)


def _lag_spots(ax: Axes, starts: Points, ends: Points, bends: Floats, nodes: Points) -> Points:
    """A point on each arrow that is clear of the nodes, the other arrows and their numbers."""
    across, up = abs(np.ptp(ax.get_xlim())), abs(np.ptp(ax.get_ylim()))
    # Arrows bend on the page, where a map's two axes may differ in scale.
    tall = up / shape if (shape := ax.get_box_aspect()) else across
    starts, ends, taken = (
        each.real / across + 1j * each.imag / tall for each in (starts, ends, nodes)
    )
    controls = (starts + ends) / 2 - 1j * bends * (ends - starts)

    def along(t: NDArray[np.floating[Any]]) -> Points:
        weights = np.array([(1 - t) ** 2, 2 * t * (1 - t), t**2])
        return np.asarray(np.column_stack([starts, controls, ends]) @ weights)

    paths = along(np.linspace(0, 1, 60))
    for number, spots in enumerate(along(_LAG_SPOTS)):
        others = np.delete(paths, number, axis=0).ravel()
        from_words = abs(spots[:, None] - taken).min(axis=1)
        from_arrows = abs(spots[:, None] - others).min(axis=1, initial=1)
        clear = np.minimum(from_words, _CLEARANCE) + np.minimum(from_arrows, _CLEARANCE / 2)
        taken = np.append(taken, spots[clear.argmax()])
    chosen = taken[len(nodes) :]
    return np.asarray(chosen.real * across + 1j * chosen.imag * tall)
