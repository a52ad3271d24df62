"""Whether some numbers are an axis, such as wavelengths or times, and how two axes correspond."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rcaam.golden.errors import InputError


def is_count(values: Sequence[float]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ... in some order, which says nothing but the order."""
    first = min(values, default=0)
    return first in (0, 1) and sorted(values) == list(range(int(first), int(first) + len(values)))


def is_monotonic(values: ArrayLike) -> bool:
    steps = np.diff(values)
    return bool(len(steps) and ((steps > 0).all() or (steps < 0).all()))


def is_even(values: ArrayLike, tolerance: float = 0.35) -> bool:
    """Whether most steps are about the same, as along an axis or from one time stamp to the next."""
    steps = np.diff(values)
    if len(steps) < 2:
        return False
    usual = np.sort(steps)[len(steps) // 2]
    return bool(usual and np.mean(np.abs(steps - usual) <= tolerance * abs(usual)) >= 0.8)


def align(found: Sequence[float], wanted: Sequence[float]) -> list[int]:
    """The place in one axis of each point of the model's, to within a quarter of a step."""
    order = np.argsort(found, kind="stable")
    have, want = np.asarray(found)[order], np.asarray(wanted)
    nearest = np.searchsorted((have[1:] + have[:-1]) / 2, want)
    points = np.unique(want)
    steps = np.interp(want, points, np.gradient(points)) if len(points) > 1 else 0
    if len(set(nearest.tolist())) < len(want) or (np.abs(have[nearest] - want) > steps / 4).any():
        raise mismatch(found, wanted)
    return order[nearest].tolist()


def mismatch(found: Sequence[float], wanted: Sequence[float]) -> InputError:
    ours, theirs = (f"{len(axis)} points from {min(axis):.8g} to {max(axis):.8g}" for axis in (found, wanted))
    theirs = "them spaced otherwise" if ours == theirs else theirs
    return InputError(f"the axis has {ours}, but the model takes {theirs}")
