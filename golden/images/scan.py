"""Measures of an integral scan that do not change when the object is moved or turned.

A scan is a table of slit sweeps, one for each angle over half a turn: a Radon transform. Moving the object
shifts each sweep along itself, and turning it shifts the sweeps round the table.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rcaam.golden.signals.patterns import Reals, unit_energy

MEASURES = ("frequency", "sine", "laguerre")

_CYCLES = np.arange(1, 17) * 0.375
"""Frequencies along a sweep, in cycles across it."""
_HARMONICS = 6
"""Harmonics of half a turn. An octagon first differs from a circle at the fourth."""
_FILTERS = 10
_TAPS = 32
_THRESHOLDS = np.array([-0.7, -0.5, -0.3, -0.15, 0.15, 0.3, 0.5, 0.7])


def measure(scans: Reals, name: str) -> Reals:
    """Features at unit energy from scans x angles x slit positions. A blank scan gives zeros."""
    if name == "frequency":
        return unit_energy(_spectrum(scans))
    return unit_energy(np.array([_crossings(scan, _filters(name)) for scan in scans], np.float64))


def _spectrum(scans: Reals) -> Reals:
    """The magnitude along each sweep forgets the position, and then that across the sweeps the angle."""
    positions = np.arange(scans.shape[2]) / scans.shape[2]
    along = np.abs(scans @ np.exp(-2j * np.pi * np.outer(positions, _CYCLES)))
    # An outline's spectrum falls steeply. The ramp and the root let corners count beside bulk.
    across = np.abs(np.fft.rfft(along * _CYCLES, axis=1))[:, :_HARMONICS]
    return np.sqrt(across).reshape(len(scans), -1)


@cache
def _filters(name: str) -> Reals:
    """Ten sine or Laguerre functions on the delay line's taps, with zero mean and unit energy."""
    taps = (np.arange(_TAPS) + 0.5) / _TAPS
    if name == "sine":
        shapes = np.sin(np.pi * np.outer(np.arange(1, _FILTERS + 1), taps))
    else:
        times = 4 * _FILTERS * taps  # the last function has died away by then
        shapes = np.polynomial.laguerre.lagvander(times, _FILTERS - 1).T * np.exp(-times / 2)
    return unit_energy(shapes - shapes.mean(axis=1, keepdims=True))


def _crossings(scan: Reals, bank: Reals) -> Reals:
    """How often each filter's normalised correlation with the video goes beyond each threshold."""
    sweeps = np.pad(np.concatenate([scan, scan[:, ::-1]]), ((0, 0), (_TAPS, _TAPS)))  # a whole turn
    windows = sliding_window_view(sweeps, _TAPS, axis=1)
    spread = np.sqrt(_TAPS) * windows.std(axis=2, keepdims=True)
    # Normalising would blow the faint fringe of a sweep up into a shape, so the divisor has a floor.
    correlations = windows @ bank.T / np.maximum(spread, 0.2 * spread.max() or 1)
    beyond = correlations[..., None] / _THRESHOLDS > 1
    return np.sum(beyond[:, 1:] & ~beyond[:, :-1], axis=(0, 1)).ravel()
