"""Radar returns: the simulated targets, calibration of a sweep, and the patterns made from it."""

from importlib.resources import files

import numpy as np

from rcaam.golden.signals.patterns import Reals, Sweeps


def solved(name: str) -> tuple[tuple[str, ...], Reals, Reals, Sweeps]:
    """What `solve` wrote: target names, hertz, degrees, and sweeps by target, aspect and frequency."""
    with files(__name__).joinpath(f"{name}.npz").open("rb") as stream, np.load(stream) as data:
        names, sweeps = tuple(data["names"].tolist()), data["sweeps"].astype(complex)
        return names, data["frequencies"], data["aspects"], sweeps
