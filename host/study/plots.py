"""One look for every plot of a study."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rcaam.output import atomic_write
from rcaam.study.scores import Rate

# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
MARKERS = "osD^vPX*<"
_LEFT, _RIGHT, _BELOW, _ABOVE = 0.7, 0.1, 0.55, 0.33
"""Inches round each panel, for its labels and title."""

Curve = Mapping[float, Rate | float]


def panels(
    rows: int, columns: int, width: float = 3.7, height: float = 3, beside: float = 1.9
) -> tuple[Figure, list[Axes]]:
    """A grid of empty panels, with room `beside` it for a legend. Sizes are in inches.

    The margins are fixed, because a layout engine would take longer than the drawing.
    """
    across, down = width * columns + beside, height * rows
    figure = Figure(figsize=(across, down))
    figure.subplots_adjust(
        left=_LEFT / across,
        right=1 - (beside + _RIGHT) / across,
        bottom=_BELOW / down,
        top=1 - _ABOVE / down,
        wspace=width / (width - _LEFT - _RIGHT) - 1,
        hspace=height / (height - _BELOW - _ABOVE) - 1,
    )
    grid = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axes in grid:
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def draw(axes: Axes, curves: Mapping[str, Curve], x: str, y: str, title: str = "") -> None:
    """Rates get a band for their interval. An empty curve keeps its colour, so that panels match."""
    for (name, curve), colour, marker in zip(curves.items(), cycle(COLOURS), cycle(MARKERS)):
        if not curve:
            continue
        places, points = zip(*sorted(curve.items()), strict=True)
        values = [point.percent if isinstance(point, Rate) else point for point in points]
        axes.plot(places, values, color=colour, marker=marker, markersize=4, linewidth=1.4, label=name)
        if isinstance(points[0], Rate):
            low, high = zip(*(point.interval for point in points), strict=True)
            axes.fill_between(places, low, high, color=colour, alpha=0.13, linewidth=0)
    if y.endswith("(%)") and axes.get_ylim()[1] < 10:  # or the band round a rate of 0 would fill the panel
        axes.set_ylim(-0.3, 10)
    axes.set(xlabel=x, ylabel=y)
    axes.set_title(title, fontsize=10, y=1, parse_math=False)


def against_noise(axes: Axes, curves: Mapping[str, Curve], y: str, title: str) -> None:
    """Curves by noise level. Little changes above 10 dB, so that end of the axis is squeezed."""
    draw(axes, curves, "signal-to-noise ratio (dB)", y, title)
    squeezed = (-1e3, 10, 1e3), (-1e3, 10, 10 + 990 / 3)
    axes.set_xscale(
        "function", functions=(lambda x: np.interp(x, *squeezed), lambda x: np.interp(x, *squeezed[::-1]))
    )
    levels = sorted({level for curve in curves.values() for level in curve})
    places = np.interp(levels, *squeezed)
    ticks, last = [], -np.inf
    for level, place in zip(levels, places, strict=True):
        if place - last >= np.ptp(places) / 12:
            ticks.append(level)
            last = place
    axes.set_xticks(ticks, [f"{level:g}" for level in ticks])


def legend(figure: Figure, grid: Sequence[Axes]) -> Figure:
    """One legend beside panels whose curves share their names."""
    lines = {str(line.get_label()): line for axes in grid for line in axes.get_lines()}
    edge = (figure.subplotpars.right, 0.5)
    figure.legend(lines.values(), lines, loc="center left", bbox_to_anchor=edge, frameon=False, fontsize=9)
    return figure


def write_png(path: Path, figure: Figure) -> None:
    with atomic_write(path, "wb") as file:
        figure.savefig(file, format="png", dpi=120)
