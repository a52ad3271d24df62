"""What every front end offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.golden.signals.patterns import Reals
from rcaam.readers import Schema, Table

_TRANSFORM_VALUES = 1 << 18
"""Rows are transformed this many values at a time, which bounds the memory that padded transforms take."""


@dataclass(eq=False)
class FrontEnd(ABC):
    """Turns raw samples into features. Its fields are what the model file keeps, so their names are fixed."""

    name: ClassVar[str]
    any_length: ClassVar[bool] = False
    """Whether a raw row may be of another length than those in training."""
    length: int = 0
    """Values in a raw row."""
    normalisation: str = ""
    """What it ignores itself, in the encoder's place. Empty if it leaves that to the encoder."""

    def reads(self, path: str | Path) -> bool:
        """Whether `read` takes this file or folder. If not, it is a table of raw rows."""
        return False

    def read(self, path: str | Path) -> Table:
        raise InputError(f"{path}: the {self.name} front end takes tables only")

    def fit(self, samples: Reals, schema: Schema) -> None:
        """Learn whatever is needed from the training rows. Call it once, before `transform`."""
        self.length = samples.shape[1]

    def transform(self, samples: NDArray[np.floating]) -> Reals:
        """A row of features for each row of samples, or of zeros where nothing is there."""
        if samples.shape[1] != self.length and not self.any_length:
            raise InputError(f"rows have {samples.shape[1]} samples, but the model's have {self.length}")
        return np.concatenate([self._features(batch) for batch in self._batches(samples)], dtype=np.float64)

    def noise(self, count: int, rng: np.random.Generator) -> Reals:
        """The features of inputs that are pure noise, for calibrating rejection."""
        shapes = self._batches(np.broadcast_to(0.0, (count, self.length)))
        return np.concatenate([self._features(rng.standard_normal(rows.shape)) for rows in shapes])

    def _batches(self, samples: NDArray[np.floating]) -> Iterator[Reals]:
        step = max(1, _TRANSFORM_VALUES // samples.shape[1])
        return (np.asarray(samples[at : at + step], np.float64) for at in range(0, len(samples), step))

    @abstractmethod
    def _features(self, samples: Reals) -> Reals: ...

    @abstractmethod
    def describe(self) -> str:
        """One line for the user."""

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: np.asarray(value) for name, value in values.items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[np.generic]]) -> Self:
        values: dict[str, Any] = {name: a.item() if a.ndim == 0 else a for name, a in arrays.items()}
        return cls(**values)
