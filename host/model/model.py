"""Everything between a raw signature and its label."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rcaam.backends import open_engine
from rcaam.golden import grnn
from rcaam.golden.analog import Correlator, Front
from rcaam.golden.encoders import AnalogRows, Encoder, Floats
from rcaam.golden.errors import InputError
from rcaam.golden.recall import UNKNOWN, Bits, Memory, Recall
from rcaam.readers import Expect, Table, read_table, stream_table
from rcaam.readers.table import as_samples, check_length
from rcaam.threads import one_thread

if TYPE_CHECKING:
    from rcaam.frontends import FrontEnd


def is_flat(rows: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows are empty or constant."""
    flat = rows[:, 0] == rows[:, -1]
    flat[flat] = (rows[flat] == rows[flat, :1]).all(axis=1)
    return flat


def to_features(front_end: "FrontEnd | None", samples: Any) -> Floats:
    """What the encoder is given. A constant signal stays constant, whatever the front end makes of it."""
    if front_end is None:
        return samples
    features = np.array(front_end.transform(samples), np.float64)
    if isinstance(samples, np.ndarray) and samples.ndim == 2 and samples.dtype.kind == "f":
        features[is_flat(samples)] = 0
    return features


@dataclass(frozen=True, eq=False)
class Answers:
    """The results of a batch of queries, one entry each."""

    recall: Recall
    labels: list[str | None]
    """None is unknown."""
    aspects: Floats | None
    """Degrees, or NaN where there is no estimate. None if the model has no aspects."""


@dataclass(frozen=True, eq=False)
class Model:
    """The front end (if any) makes features of raw samples, the encoder bits, and the memory a label."""

    encoder: Encoder
    memory: Memory
    labels: tuple[str, ...]
    """The name of each of the memory's label numbers."""
    features: Floats
    """The stored rows before encoding."""
    aspects: Floats | None = None
    smoothing: grnn.Smoothing | None = None
    """The kernel that estimates the aspect."""
    front_end: "FrontEnd | None" = None
    length: int | None = None
    """Samples in a raw row. None leaves that to the front end."""
    columns: tuple[str, ...] = ()
    """The training table's names for the samples."""
    flat_is_unknown: bool = True
    """False where equal values are a real row, as among bits or a handful of measurements."""
    label_dtype: str | None = None
    """The NumPy type that the labels had in Python, if they were numbers."""
    flags: dict[str, Any] = field(default_factory=dict)
    """The options that `fit` was given."""
    report: dict[str, Any] = field(default_factory=dict)
    """What `fit` measured."""

    def __post_init__(self) -> None:
        rows = len(self.memory.rows)
        if self.encoder.width != self.memory.width:
            raise InputError(f"the encoder gives {self.encoder.width} bits, not {self.memory.width}")
        if len(set(self.labels)) != len(self.labels) or len(self.labels) != self.memory.label_count:
            raise InputError(f"the memory needs {self.memory.label_count} different label names")
        if as_samples(self.features).shape != (rows, self.encoder.sampler.length):
            raise InputError(f"features must be {rows} x {self.encoder.sampler.length}")
        if self.aspects is not None and (self.aspects.shape != (rows,) or np.isinf(self.aspects).any()):
            raise InputError(f"each of the {rows} rows needs one aspect")
        if self.aspects is not None and not (self.smoothing and 1e-150 < self.smoothing.factor < 1e150):
            raise InputError(f"aspects need a positive smoothing factor, not {self.smoothing!r}")

    def save(self, path: str | Path) -> None:
        from rcaam.model import file

        file.save(self, Path(path))

    @staticmethod
    def load(path: str | Path) -> "Model":
        from rcaam.model import file

        return file.load(Path(path))

    @property
    def row_labels(self) -> list[str]:
        """The label of each stored row."""
        return [self.labels[number] for number in self.memory.labels]

    @cached_property
    def analog(self) -> AnalogRows:
        """The real rows that the `ad` network correlates with."""
        return AnalogRows.fit(self.features)

    @cached_property
    def front(self) -> Front:
        """The integer step from samples to the core's queries."""
        return Correlator.of(self.analog) if self.memory.settings.network == "ad" else self.encoder

    @cached_property
    def _points(self) -> Floats:
        return self.encoder.sampler.points(self.features)

    def read(self, path: str | Path, label: str | None = None, labelled: bool = False) -> Table:
        """A whole file of raw rows for this model."""
        return self._read_own(Path(path)) or read_table(path, self._expect(label, labelled))

    def stream(self, path: str | Path, label: str | None = None) -> Iterator[Table]:
        """The same, in batches."""
        own = self._read_own(Path(path))
        return iter([own]) if own else stream_table(path, self._expect(label, labelled=False))

    def _expect(self, label: str | None, labelled: bool) -> Expect:
        return Expect(label, labelled, self.length, self.columns, self.labels, self._takes_bits)

    def _read_own(self, path: Path) -> Table | None:
        if self.front_end is None or not self.front_end.reads(path):
            return None
        samples, labels, files = self.front_end.read(path)
        return Table(samples, labels, files=files)

    @property
    def _takes_bits(self) -> bool:
        return self.encoder.name == "bits" and self.front_end is None

    def to_features(self, samples: Any) -> Floats:
        """Raw rows, checked and passed through the front end."""
        if self.front_end is None:
            samples = as_samples(samples, self._takes_bits)
            check_length(samples.shape[1], Expect(length=self.encoder.sampler.length))
        return to_features(self.front_end, samples)

    def encode(self, samples: Any) -> Bits:
        """Raw rows as the core's queries."""
        return self.encoder.encode(self.to_features(samples))

    def classify(self, samples: Any, backend: str = "fixed", port: str | None = None) -> Answers:
        with self.open(backend, port) as classify:
            return classify(samples)

    @contextmanager
    def open(
        self, backend: str = "fixed", port: str | None = None, state: bool = True
    ) -> Iterator[Callable[[Any], Answers]]:
        """Load a backend once, for any number of batches of raw rows."""
        with open_engine(self, backend, port, state) as engine:

            def classify(samples: Any) -> Answers:
                with one_thread():
                    features = self.to_features(samples)
                    return self._answer(features, engine(features))

            yield classify

    def _answer(self, features: Floats, recall: Recall) -> Answers:
        if self.flat_is_unknown:
            recall = replace(recall, label=np.where(is_flat(features), UNKNOWN, recall.label))
        names = np.array([*self.labels, None], object)[recall.label].tolist()
        if self.aspects is None or self.smoothing is None:
            return Answers(recall, names, None)
        rows, queries = self._points, self.encoder.sampler.points(features)
        aspects = grnn.estimate(rows, self.memory.labels, self.aspects, self.smoothing, queries, recall.label)
        return Answers(recall, names, aspects)
