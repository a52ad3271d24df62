"""Front ends turn raw input (returns, recordings, sweeps, images) into the feature rows that are encoded.

They run on the host. `fit` calls a front end's `fit` once and then `transform`. The model file keeps its
`name` and `arrays()`, from which `restore` rebuilds it.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rcaam.frontends.base import FrontEnd
from rcaam.frontends.images import IntegralScan
from rcaam.frontends.returns import Magnitude, SpectrumPattern, TimePattern
from rcaam.frontends.spectra import LogSpectrum, Spectrogram
from rcaam.frontends.sweeps import SweepPattern
from rcaam.golden.errors import InputError
from rcaam.readers import Hints, Table, read_table, stream_table

__all__ = ["FOR_TABLES", "FrontEnd", "create", "read", "restore", "stream"]

FOR_TABLES: dict[str, type[FrontEnd]] = {
    kind.name: kind
    for kind in (LogSpectrum, Spectrogram, Magnitude, TimePattern, SpectrumPattern, IntegralScan)
}


def create(name: str) -> FrontEnd:
    """An unfitted front end for rows of samples."""
    if name not in FOR_TABLES:
        raise InputError(f"the front end must be one of {', '.join(FOR_TABLES)}, not {name!r}")
    return FOR_TABLES[name]()


def restore(name: str, arrays: Mapping[str, NDArray[np.generic]]) -> FrontEnd:
    """The fitted front end that had this `name` and these `arrays()`."""
    kind = SweepPattern if name == SweepPattern.name else type(create(name))
    try:
        return kind.from_arrays(arrays)
    except TypeError as error:
        raise InputError(f"the {name} front end is damaged or from a newer version") from error


def read(front_end: FrontEnd | None, path: str | Path, hints: Hints) -> Table:
    """Raw rows: sweeps and images through their own front end, and all else as a table."""
    return front_end.read(path) if front_end and front_end.reads(path) else read_table(path, hints)


def stream(front_end: FrontEnd | None, path: str | Path, hints: Hints) -> Iterator[Table]:
    """The same, in batches."""
    return iter([front_end.read(path)]) if front_end and front_end.reads(path) else stream_table(path, hints)
