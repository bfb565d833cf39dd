"""Where a plot goes, and how words get onto it unchanged."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar
    from matplotlib.figure import Figure

Place: TypeAlias = "Axes | Sequence[Axes] | np.ndarray[Any, Any] | None"

# Without these, Matplotlib reads "US$ in HK$" as a formula.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
GUIDE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": ":", "zorder": 1}
THRESHOLD: dict[str, Any] = {"color": "C3", "linewidth": 1, "linestyle": "--", "gid": "threshold"}

MOST_NAMED_TICKS = 45

_LABEL_WIDTH = 42
_LEGEND_INSIDE = 6
_LEGEND_ROWS = 21


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError(
            "plots need Matplotlib; install it with: pip install 'xr_embed[plot]'"
        ) from error


def panel(ax: Place, projection: str | None = None) -> Axes:
    """Return the caller's axes, or those of a new figure."""
    return panels(ax, [[0]], (7.2, 4.5), [projection])[0]


def panels(
    ax: Place,
    mosaic: Sequence[Sequence[int]],
    size: tuple[float, float],
    projections: Sequence[Any] = (),
) -> list[Axes]:
    """Return axes 0, 1, ... laid out as in `mosaic`; a single `ax` gives up its place to them."""
    import matplotlib.pyplot as plt

    cells = np.array(mosaic)
    count = cells.max() + 1
    if ax is None:
        figure: Any = plt.figure(figsize=size, layout="constrained")
        grid = figure.add_gridspec(*cells.shape)
    else:
        given: list[Axes] = list(np.ravel(np.array(ax, object)))
        if not all(isinstance(each, plt.Axes) for each in given):  # type: ignore[attr-defined]
            raise TypeError(f"ax={ax!r} must be Matplotlib axes, such as plt.subplots() returns")
        if len(given) == count:
            return given
        if len(given) != 1 or (place := given[0].get_subplotspec()) is None:
            raise ValueError(f"ax holds {len(given)} axes, but this plot has {count}; give {count}")
        figure, grid = given[0].figure, place.subgridspec(*cells.shape)
        if own := getattr(given[0], "projection", None):  # the caller's choice among Cartopy's
            projections = [each if isinstance(each, str | None) else own for each in projections]
        given[0].remove()
    made = []
    for number in range(count):
        rows, columns = np.nonzero(cells == number)
        spot = grid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        made.append(figure.add_subplot(spot, projection=dict(enumerate(projections)).get(number)))
    return made


def figure_of(ax: Axes | Figure) -> Figure:
    figure: Any = ax.figure.figure  # the second step leaves a subfigure
    return figure  # type: ignore[no-any-return]


def caption(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    ax.set_xlabel(x, **AS_TYPED)
    ax.set_ylabel(textwrap.fill(y, _LABEL_WIDTH, break_long_words=False), **AS_TYPED)
    ax.set_title(title, fontsize="medium", **AS_TYPED)


def legend(ax: Axes, handles: Sequence[Artist], **placing: Any) -> None:
    """List the handles under their labels, beside the axes if they are many."""
    if not handles:
        return
    if len(handles) > _LEGEND_INSIDE and not placing:
        columns = -(-len(handles) // _LEGEND_ROWS)
        placing = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
        placing |= {"frameon": False, "fontsize": "x-small" if columns > 1 else "small"}
    # The words go in afterwards, because Matplotlib drops a label that starts with "_".
    box = ax.legend(handles, ["-"] * len(handles), **{"fontsize": "small", **placing})
    for text, handle in zip(box.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), **AS_TYPED)


def colour_bar(ax: Axes, colours: ScalarMappable, words: str = "", **style: Any) -> Colorbar:
    """Put a scale beside the axes, as high as they are drawn."""
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.03, 0, 0.04, 1)), **style)
    bar.set_label(words, **AS_TYPED)
    bar.ax.tick_params(labelsize="small")
    return bar


def whole_ticks(axis: Axis) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def named_ticks(
    axis: Axis, names: Sequence[str], most: int = MOST_NAMED_TICKS, **style: Any
) -> None:
    """Name the positions 0, 1, ..., or evenly spaced ones of them if they are many."""
    every = -(-len(names) // most)
    axis.set_ticks(range(0, len(names), every), names[::every], **style, **AS_TYPED)


def note(ax: Axes, text: str) -> None:
    """Say why a panel is empty."""
    write = getattr(ax, "text2D", ax.text)
    write(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color="0.35")


def key(colour: Any, words: str) -> Artist:
    """A patch of colour for a legend."""
    from matplotlib.patches import Patch

    return Patch(facecolor=colour, edgecolor="0.4", linewidth=0.5 * (colour != "none"), label=words)
