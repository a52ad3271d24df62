"""What a model remembers of the table that it was fitted on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.readers.names import axis_of

Role = Literal["label", "aspect", "group", "left out"]


class Extra(NamedTuple):
    """A column of the training table that held no samples."""

    place: int
    """Counted from 0, among the columns that are not empty."""
    name: str
    """Empty if the table had no header."""
    role: Role


@dataclass(frozen=True)
class Schema:
    """How a row is laid out, and where it stood in its file. A query is read by this, with no guessing."""

    length: int | None = None
    """Samples in one channel. None if nothing is known yet."""
    channels: int = 1
    """A row holds one channel after another. A complex channel counts once."""
    iq: bool = False
    """The samples are complex: a row holds I of every channel, then Q of every channel."""
    ragged: bool = False
    """The signatures are recordings of any length, padded with zeros. `length` is that of the longest."""
    rate: int | None = None
    """Samples a second, if the signatures are sound files."""
    columns: tuple[str, ...] = ()
    """The header's names for the samples, in a row's order. Empty if there were none, or just x0, x1, ..."""
    axis: tuple[float, ...] = ()
    """The wavelength, frequency or time of each sample of a channel, if the file gave them."""
    step: float | None = None
    """The time from one sample to the next, where the file's axis is time and may start anywhere."""
    channel_names: tuple[str, ...] = ()
    extras: tuple[Extra, ...] = ()
    downward: bool = False
    """Each signature ran down a column of its file, a sample on each line."""
    low: int | None = None
    """0 if every sample was 0 or 1, and -1 if every sample was -1 or +1."""

    def __post_init__(self) -> None:
        counts = (self.channels, *(count for count in (self.length, self.rate) if count is not None))
        names = (*self.columns, *self.channel_names, *(extra.name for extra in self.extras))
        valid = (
            all(type(count) is int and count > 0 for count in counts)
            and all(type(flag) is bool for flag in (self.iq, self.ragged, self.downward))
            and self.low in (None, 0, -1)
            and len(self.columns) in (0, self.width)
            and len(self.axis) in (0, self.length)
            and len(self.channel_names) in (0, self.planes)
            and isinstance(self.step, float | None)
            and all(isinstance(name, str) for name in names)
            and all(type(e.place) is int and e.role in get_args(Role) for e in self.extras)
        )
        if not valid:
            raise InputError("the description of the table is inconsistent")

    @classmethod
    def of(cls, length: int | None, columns: Sequence[str] = ()) -> Self:
        """The schema of a plain table, which has one real channel and may name its columns."""
        plain = all(re.fullmatch(f"[xX]0*{i}", name) for i, name in enumerate(columns))
        return cls(length) if plain else cls(length, columns=tuple(columns), axis=axis_of(columns))

    @property
    def planes(self) -> int:
        """The real channels, with I and Q counted apart."""
        return self.channels * (1 + self.iq)

    @property
    def width(self) -> int | None:
        """Values in a row."""
        return self.length and self.length * self.planes

    def signals(self, samples: NDArray[np.floating]) -> NDArray[np.inexact]:
        """Rows as rows x channels x samples, complex if they are I and Q."""
        parts = samples.reshape(len(samples), 1 + self.iq, self.channels, -1)
        return parts[:, 0] + 1j * parts[:, 1] if self.iq else parts[:, 0]

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        try:
            lists = {
                "columns": tuple(document["columns"]),
                "channel_names": tuple(document.get("channel_names", ())),
                "axis": tuple(map(float, document["axis"])),
                "extras": tuple(Extra(*extra) for extra in document["extras"]),
            }
            return cls(**{**document, **lists})
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the description of the table is damaged ({error})") from None
