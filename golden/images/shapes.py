"""The report's ten shapes of equal area, drawn at any pose. Their proportions are inferred."""

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.signals.patterns import Reals

PAIRS = (
    ("triangle", "semicircle"),
    ("rectangle", "square"),
    ("parallelogram", "trapezoid"),
    ("pentagon", "hexagon"),
    ("octagon", "circle"),
)
AREA = 0.1
"""Each shape covers this share of its frame, as the report's targets did."""


def _regular(sides: int) -> NDArray[np.complex128]:
    return np.exp(2j * np.pi * np.arange(sides) / sides)


# Corners, anticlockwise, as complex numbers. All are convex.
_OUTLINES = {
    "triangle": _regular(3),
    "semicircle": _regular(64)[:33],
    "rectangle": np.array([0, 3, 3 + 2j, 2j]),
    "square": _regular(4),
    "parallelogram": np.array([0, 3, 4 + 2j, 1 + 2j]),
    "trapezoid": np.array([0, 4, 3 + 2j, 1 + 2j]),
    "pentagon": _regular(5),
    "hexagon": _regular(6),
    "octagon": _regular(8),
    "circle": _regular(64),
}


def draw(name: str, degrees: float = 0, shift: complex = 0, side: int = 96) -> Reals:
    """A white shape on black, turned, and moved by `shift` as a share of the frame."""
    corners = _OUTLINES[name] - _OUTLINES[name].mean()
    area = np.sum((corners.conj() * np.roll(corners, -1)).imag) / 2
    corners = side * (corners * np.sqrt(AREA / area) * np.exp(1j * np.radians(degrees)) + shift)
    edges = np.roll(corners, -1) - corners
    axis = np.arange(side) - (side - 1) / 2
    depth = (((axis + 1j * axis[:, None])[..., None] - corners) * (edges.conj() / np.abs(edges))).imag
    return np.clip(depth.min(axis=2) + 0.5, 0, 1)


def draw_anywhere(name: str, rng: np.random.Generator, degrees: float | None = None) -> Reals:
    """The shape at a random place, and at a random angle unless one is given."""
    angle = rng.uniform(0, 360) if degrees is None else degrees
    return draw(name, angle, complex(*rng.uniform(-0.14, 0.14, 2)))
