"""The default data: four wire aircraft, simulated at the dissertation's frequencies and aspects."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.signals import solved
from rcaam.golden.signals.patterns import (
    RETURN_SAMPLES,
    Reals,
    Sweeps,
    spectrum_pattern,
    time_pattern,
    time_response,
)

GATE_START = -3.5e-9
"""Seconds from the echo of the middle of the fuselage. The longest nose answers at -2.25 ns."""


@dataclass(frozen=True, eq=False)
class Aircraft:
    """132 looks, ordered by target and then by aspect. The arrays are shared, so they are read-only."""

    names: tuple[str, ...]
    labels: NDArray[np.int64]
    """An index into `names`."""
    aspects: Reals
    """Degrees off the nose."""
    stored: NDArray[np.bool_]
    """True for the 68 looks of the library, every second aspect. The rest test generalisation."""
    frequencies: Reals
    """In hertz."""
    sweeps: Sweeps
    """The backscatter at each frequency, in metres."""
    returns: Reals
    """The same echoes in time, from `GATE_START`."""
    time_patterns: Reals
    spectrum_patterns: Reals


@cache
def load() -> Aircraft:
    names, frequencies, aspects, sweeps = solved("aircraft")
    labels, steps = np.indices(sweeps.shape[:2]).reshape(2, -1)
    sweeps = sweeps.reshape(len(labels), -1)
    returns = time_response(sweeps, frequencies, GATE_START, RETURN_SAMPLES)
    arrays = {
        "labels": labels,
        "aspects": aspects[steps],
        "stored": steps % 2 == 0,
        "frequencies": frequencies,
        "sweeps": sweeps,
        "returns": returns,
        "time_patterns": time_pattern(returns),
        "spectrum_patterns": spectrum_pattern(returns),
    }
    for array in arrays.values():
        array.flags.writeable = False
    return Aircraft(names, **arrays)
