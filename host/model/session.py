"""A model on a backend that stays open: it classifies, learns, forgets and changes models."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rcaam.backends import Program, open_backend
from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.golden.recall import UNKNOWN, Bits, Ints, Recall
from rcaam.model.labels import numbered
from rcaam.readers import label_text
from rcaam.threads import one_thread

if TYPE_CHECKING:
    from rcaam.model.model import Model, Results

_FEW_ROWS = 16
"""For so few, limiting the threads would take longer than the recall."""


class StoredRows(NamedTuple):
    """The library as the backend holds it, one entry a row."""

    numbers: Ints
    labels: list[str | None]
    """None is background."""
    bits: Bits


class Session:
    """What `Model.open` gives. Call it on a batch of raw rows to classify them.

    A stored row keeps its number for as long as the model is loaded, whatever is learnt or retired. `model`
    and the saved file have the rows that are left, in the same order, numbered afresh from 0.
    """

    def __init__(
        self, model: "Model", backend: str = "fixed", port: str | None = None, state: bool = True
    ) -> None:
        self.backend = open_backend(_program(model), backend, port, state)
        self.model = model
        """The model in use, with all that it has been taught."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.backend.close()

    def __call__(self, samples: ArrayLike) -> "Results":
        few = isinstance(samples, np.ndarray | list) and len(samples) <= _FEW_ROWS
        with nullcontext() if few else one_thread():
            features = self.model.to_features(samples)
            return self.model.answer(features, self.recall(features))

    def recall(self, features: Floats) -> Recall:
        """What the backend makes of rows that have already been through the front end."""
        return self.backend.recall(features)

    def switch(self, model: "Model") -> None:
        """Load another model. What the last one was taught is gone, unless it was saved."""
        self.backend.load(_program(model))
        self.model = model

    def learn(self, samples: ArrayLike, labels: object) -> list[int]:
        """Store raw rows, and give their numbers. It needs the `winner` decoder, and keeps the encoder.

        `labels` is one label for all, or one for each row. A label may be new, and None is background. A row
        whose bits are already stored replaces the old one, so learning it again corrects its label.
        """
        self.backend.shelf.check()
        features = self.model.to_features(samples)
        names = _names(labels, len(features))
        for reason, refused in self.model.refusals(features).items():
            if refused.any():
                raise InputError(f"row {refused.argmax() + 1} {reason}, and so would always be unknown")
        numbers = numbered([*self.model.labels, *filter(None, names)])
        before, rows = self.backend.shelf.places, []
        try:
            for row, name in zip(features, names, strict=True):
                rows.append(self.backend.store(row, numbers[name] if name else UNKNOWN))
        except InputError as error:
            raise (
                InputError(f"row {len(rows) + 1}: {error}; the rows before it are stored") if rows else error
            ) from None
        finally:
            self._follow(before, rows, features, tuple(numbers))
        return rows

    def retire(self, rows: int | Iterable[int]) -> None:
        """Forget the rows with these numbers, and any copies of them."""
        shelf = self.backend.shelf
        shelf.check()
        wanted = list(rows) if isinstance(rows, Iterable) else [rows]
        if missing := [row for row in wanted if row not in shelf.places]:
            raise InputError(f"there is no row {missing[0]} to retire")
        try:
            for row in wanted:
                if row in self.backend.shelf.places:
                    self.backend.retire(int(row))
        finally:
            self._follow(shelf.places, [], self.model.features[:0], self.model.labels)

    def rows(self) -> StoredRows:
        """Read the rows back. On hardware they come from the core's own memory."""
        shelf = self.backend.read_back()
        names = np.array([*self.model.labels, None], object)[shelf.memory.labels].tolist()
        return StoredRows(shelf.places, names, shelf.memory.rows)

    def save(self, path: str | Path) -> None:
        """Write a model file that answers as the backend does now."""
        self.model.save(path)

    def _follow(self, before: Ints, taught: Sequence[int], features: Floats, labels: tuple[str, ...]) -> None:
        """Bring `model` up to the backend, whose rows had the numbers `before` and were then `taught`."""
        model, shelf = self.model, self.backend.shelf
        if shelf.memory is model.memory:
            return
        source = {row: k for k, row in enumerate([*before.tolist(), *taught])}  # the last to have each number
        chosen = [source[row] for row in shelf.places.tolist()]
        aspects = None if model.aspects is None else np.append(model.aspects, [np.nan] * len(taught))[chosen]
        groups = model.groups and (*model.groups, *[""] * len(taught))
        labels = labels[: max(len(model.labels), shelf.memory.label_count)]
        self.model = replace(
            model,
            memory=shelf.memory,
            labels=labels,
            features=np.concatenate([model.features, features])[chosen],
            aspects=None if aspects is None or np.isnan(aspects).all() else aspects,
            groups=groups and tuple(groups[k] for k in chosen),
            label_dtype=model.label_dtype if labels == model.labels else None,
            report={"unstored_rows": model.report.get("unstored_rows", 0)},
        )


def _program(model: "Model") -> Program:
    return Program(model.memory, model.front, model.analog if model.memory.settings.analog else None)


def _names(labels: object, rows: int) -> list[str | None]:
    one = isinstance(labels, str | bytes)
    given = list(labels) if isinstance(labels, Iterable) and not one else [labels] * rows
    if len(given) != rows:
        raise InputError(f"there are {rows} rows and {len(given)} labels")
    names = [None if label is None else label_text(label) for label in given]
    if "" in names:
        raise InputError(f"row {names.index('') + 1}: the label is missing")
    return names
