"""Everything between a raw signature and its label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcaam import frontends
from rcaam.frontends import FrontEnd
from rcaam.golden import grnn
from rcaam.golden.encoders import AnalogRows, Correlator, Encoder, Floats, Front
from rcaam.golden.errors import InputError
from rcaam.golden.events import Listening
from rcaam.golden.recall import UNKNOWN, Bits, Ints, Memory, Recall, Settings, gi
from rcaam.model import file
from rcaam.model.session import Session
from rcaam.readers import Hints, Schema, Table, as_table
from rcaam.readers.table import as_samples
from rcaam.threads import one_thread

BACKGROUND = "(background)"
"""What stands for the label of a background row in a printout."""
_OVERHANG = 1.25
"""A recording may be this much longer than a model's rows, and lose its end."""


@dataclass(frozen=True, eq=False)
class Results:
    """The results of a batch of queries, one entry each."""

    recall: Recall
    labels: list[str | None]
    """None is unknown."""
    estimate_aspects: Callable[[], Floats | None] = field(repr=False)
    """That takes longer than the recall, so it waits until it is asked for."""

    @cached_property
    def aspects(self) -> Floats | None:
        """Degrees, or NaN where there is no estimate. None if the model has no aspects."""
        return self.estimate_aspects()


@dataclass(frozen=True, eq=False)
class Model:
    """The front end (if any) makes features of raw samples, the encoder bits, and the memory a label."""

    encoder: Encoder
    memory: Memory
    labels: tuple[str, ...]
    """The name of each label number. A label keeps its number even when its last row is removed."""
    features: Floats
    """The stored rows before encoding."""
    aspects: Floats | None = None
    smoothing: grnn.Smoothing | None = None
    """The kernel that estimates the aspect."""
    front_end: FrontEnd | None = None
    schema: Schema = field(default_factory=Schema)
    """How the training table was laid out. Queries are read by it."""
    groups: tuple[str, ...] | None = None
    """The subject or batch of each stored row, or "" if it is not known."""
    flat_is_unknown: bool = True
    """False where equal values are a real row, as among bits or a handful of measurements."""
    centred: bool | None = None
    """Whether the `ad` network takes each row's mean off. None does so if the rows lie on one side of 0."""
    listening: Listening | None = None
    """How it finds events in a continuous signal, if it was fitted on one."""
    label_dtype: str | None = None
    """The NumPy type that the labels had in Python, if they were numbers."""
    flags: dict[str, object] = field(default_factory=dict)
    """The options that `fit` was given."""
    report: dict[str, float] = field(default_factory=dict)
    """What `fit` measured."""

    def __post_init__(self) -> None:
        rows = len(self.memory.rows)
        if self.encoder.width != self.memory.width:
            raise InputError(f"the encoder gives {self.encoder.width} bits, not {self.memory.width}")
        if not self.memory.label_count <= len(set(self.labels)) == len(self.labels):
            raise InputError(f"the memory needs {self.memory.label_count} different label names")
        if as_samples(self.features).shape != (rows, self.encoder.sampler.length):
            raise InputError(f"features must be {rows} x {self.encoder.sampler.length}")
        if self.aspects is not None and (self.aspects.shape != (rows,) or np.isinf(self.aspects).any()):
            raise InputError(f"each of the {rows} rows needs one aspect")
        if self.aspects is not None and not (self.smoothing and 1e-150 < self.smoothing.factor < 1e150):
            raise InputError(f"aspects need a positive smoothing factor, not {self.smoothing!r}")
        if self.groups is not None and len(self.groups) != rows:
            raise InputError(f"each of the {rows} rows needs one group")
        if self.report.get("worst_label", 0) not in range(len(self.labels)):
            raise InputError("the report names a label that there is not")
        if self.schema.length is None:
            length = self.front_end.length if self.front_end else self.encoder.sampler.length
            object.__setattr__(self, "schema", Schema.of(length))

    def save(self, path: str | Path) -> None:
        file.save(Path(path), {part.name: getattr(self, part.name) for part in fields(self)})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return file.load(Path(path), cls)

    def with_reject(self, reject: float | str) -> Self:
        """The same model with another threshold: `off`, or a fraction from 0 to 1."""
        settings = replace(self.memory.settings, reject=threshold_of(reject))
        return replace(self, memory=replace(self.memory, settings=settings), report={})

    def with_rows(
        self,
        features: Floats,
        numbers: Ints,
        labels: tuple[str, ...],
        aspects: Floats | None = None,
        groups: tuple[str, ...] | None = None,
    ) -> Self:
        """The same encoder and settings round other rows. `labels` names their label `numbers`."""
        aspects = None if aspects is None or np.isnan(aspects).all() else aspects
        points = self.encoder.sampler.points
        return replace(
            self,
            memory=memory_of(self.encoder.encode(features), numbers, self.memory.settings),
            labels=labels,
            features=features,
            aspects=aspects,
            smoothing=None if aspects is None else grnn.fit_smoothing(points(features), numbers, aspects),
            groups=groups,
            report={"unstored_rows": self.report.get("unstored_rows", 0)},
        )

    @cached_property
    def stored_labels(self) -> tuple[str, ...]:
        """The labels that have a row, in the order of their numbers."""
        return tuple(self.labels[number] for number in self.memory.used_labels)

    @cached_property
    def row_labels(self) -> list[str]:
        """The label of each stored row, or BACKGROUND."""
        return np.array([*self.labels, BACKGROUND], object)[self.memory.labels].tolist()

    @property
    def normalisation(self) -> str:
        """What a query may differ in and still get the same answer."""
        if self.front_end and self.front_end.normalisation:
            return self.front_end.normalisation
        return self.front.sampler.normalisation

    @cached_property
    def analog(self) -> AnalogRows:
        """The real rows that the `ad` network correlates with."""
        return AnalogRows.fit(self.features, self.centred)

    @cached_property
    def front(self) -> Front:
        """The integer step from features to the core's queries."""
        if self.memory.settings.analog:
            return Correlator.of(self.analog, self.encoder.sampler.recentres)
        return self.encoder

    def read(self, path: str | Path, hints: Hints | None = None) -> Table:
        """A whole file of raw rows for this model. `hints` holds what the user said of the file."""
        return frontends.read(self.front_end, path, self._hints(hints))

    def stream(self, path: str | Path, hints: Hints | None = None) -> Iterator[Table]:
        """The same, in batches."""
        return frontends.stream(self.front_end, path, self._hints(hints))

    def _hints(self, given: Hints | None) -> Hints:
        query = replace(given or Hints(), labelled=False)
        return replace(query, schema=self.schema, known_labels=self.labels, bits=self._takes_bits)

    @property
    def _takes_bits(self) -> bool:
        return self.encoder.name == "bits" and self.front_end is None

    @cached_property
    def _row_shape(self) -> tuple[int | None] | None:
        """Of a row that needs no more than a check of its values."""
        return None if self.schema.ragged or self._takes_bits else (self.schema.width,)

    def to_features(self, samples: ArrayLike) -> Floats:
        """Raw rows, checked and passed through the front end."""
        rows: NDArray[np.floating]
        if type(samples) is np.ndarray and samples.dtype.kind == "f" and samples.shape[1:] == self._row_shape:
            rows = as_samples(samples)  # for one query, the general path would take a fifth of the time
        else:
            rows = as_table(samples, self.schema, self._takes_bits).samples
        return features_of(self.front_end, self.schema, rows)

    def encode(self, samples: ArrayLike) -> Bits:
        """Raw rows as the core's queries."""
        return self.encoder.encode(self.to_features(samples))

    def classify(self, samples: ArrayLike, backend: str = "fixed", port: str | None = None) -> Results:
        with self.open(backend, port) as classify:
            return classify(samples)

    def open(self, backend: str = "fixed", port: str | None = None, state: bool = True) -> Session:
        """Load a backend once, for any number of batches of raw rows. Use it in a `with` statement."""
        return Session(self, backend, port, state)

    def refusals(self, features: Floats) -> dict[str, NDArray[np.bool_]]:
        """Each reason for which the host calls a query unknown whatever the core says, with its rows."""
        reasons = {"is empty or constant": is_flat(features)} if self.flat_is_unknown else {}
        if self.front.sampler.normalisation == "none" and self.encoder.name != "bits":
            reasons["lies far outside the training range"] = self.encoder.sampler.beyond(features)
        return reasons

    def refuse(self, features: Floats, recall: Recall) -> Recall:
        """A backend's `recall` of these features, with the `refusals` made unknown."""
        for refused in self.refusals(features).values():
            if np.count_nonzero(refused):
                recall = replace(recall, label=np.where(refused, UNKNOWN, recall.label))
        return recall

    def answer(self, features: Floats, recall: Recall) -> Results:
        """What a backend's `recall` of these features means."""
        recall = self.refuse(features, recall)
        # The copy lets the caller reuse its array before it asks for the aspects.
        kept = features if self.aspects is None else features.copy()
        return Results(recall, self._names[recall.label].tolist(), partial(self._aspects, kept, recall.label))

    def _aspects(self, features: Floats, labels: Ints) -> Floats | None:
        if self.aspects is None or self.smoothing is None:
            return None
        known = np.where(self.memory.labels == UNKNOWN, np.nan, self.aspects)
        with one_thread():
            queries = self.encoder.sampler.points(features)
            return grnn.estimate(self._points, self.memory.labels, known, self.smoothing, queries, labels)

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array([*self.labels, None], object)

    @cached_property
    def _points(self) -> Floats:
        return self.encoder.sampler.points(self.features)


def threshold_of(reject: float | str) -> float:
    """The setting that `--reject off` or `--reject FRACTION` stands for."""
    if reject == "off":
        return -1.0
    if isinstance(reject, str) or not 0 <= reject <= 1:
        raise InputError(f"reject must be off or a fraction from 0 to 1, not {reject!r}")
    return float(reject)


def memory_of(codes: Bits, numbers: Ints, settings: Settings) -> Memory:
    """With the GI layer trained, if the settings use it."""
    return Memory(codes, numbers, settings, gi.train(codes, numbers) if settings.decoder == "gi" else None)


def is_flat(rows: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Which rows are empty or constant."""
    flat = rows[:, 0] == rows[:, -1]
    if np.count_nonzero(flat):
        flat[flat] = (rows[flat] == rows[flat, :1]).all(axis=1)
    return flat


def features_of(front_end: FrontEnd | None, schema: Schema, samples: NDArray[np.floating]) -> Floats:
    """What the encoder is given. A constant signal stays constant, whatever the front end makes of it."""
    if schema.ragged and front_end and front_end.any_length:
        return _each_at_its_length(front_end, schema, samples)
    if schema.ragged:
        samples = _to_length(samples, schema)
    return _through(front_end, samples) if front_end else samples.astype(np.float64, copy=False)


def _through(front_end: FrontEnd, samples: NDArray[np.floating]) -> Floats:
    features = front_end.transform(samples)
    features[is_flat(samples)] = 0
    return features


def _each_at_its_length(front_end: FrontEnd, schema: Schema, samples: NDArray[np.floating]) -> Floats:
    """Without the zeros at its end, a recording has the same features whatever else is in its batch."""
    channels = samples.reshape(len(samples), schema.planes, -1)
    lengths = channels.shape[2] - np.argmax(channels[:, :, ::-1].any(axis=1), axis=1)
    groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
    parts = [
        _through(front_end, channels[rows, :, : lengths[rows[0]]].reshape(len(rows), -1)) for rows in groups
    ]
    return np.concatenate(parts)[np.concatenate(groups).argsort()]


def _to_length(samples: NDArray[np.floating], schema: Schema) -> NDArray[np.floating]:
    """Recordings padded with zeros or cut, to the length of the longest in training."""
    assert schema.length is not None
    channels = samples.reshape(len(samples), schema.planes, -1)
    if channels[:, :, round(_OVERHANG * schema.length) :].any():
        raise InputError(
            f"a recording is far over the model's {schema.length} samples: cut it, or use rcaam listen"
        )
    padding = (0, 0), (0, 0), (0, max(schema.length - channels.shape[2], 0))
    return np.pad(channels[:, :, : schema.length], padding).reshape(len(samples), -1)
