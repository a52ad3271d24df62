"""Whole models by one recipe: the one that is kept, and others without some rows, which then test them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rcaam.fitting.examples import Examples
from rcaam.fitting.menu import NEAREST
from rcaam.fitting.recipes import Recipe
from rcaam.fitting.rows import worth_storing
from rcaam.fitting.views import View
from rcaam.golden.encoders import Floats
from rcaam.golden.recall import UNKNOWN, Ints, Recall, Settings
from rcaam.model.model import Model, memory_of
from rcaam.output import progress

_HELD_OUT = 2000
"""More held-out rows than this change no figure."""
_NO_ROWS = np.arange(0)


@dataclass(frozen=True, eq=False)
class Builder:
    """Its models take the view's features as their queries."""

    examples: Examples
    view: View
    recipe: Recipe
    width: int
    most_rows: int
    flat_is_unknown: bool

    def model(
        self, without: Ints = _NO_ROWS, seed: int = 0, drill: tuple[Floats, Ints] | None = None
    ) -> Model:
        """It holds all the other rows, and runs as NEAREST. See `Trainer.encoder` for `drill`."""
        encoder = self.view.trainer.without(without).encoder(self.recipe, self.width, seed, drill)
        features, labels = np.delete(self.view.features, without, 0), np.delete(self.view.labels, without)
        model = Model(
            encoder, memory_of(encoder.encode(features), labels, NEAREST), self.examples.names, features
        )
        centred = {"standard": True, "energy": False}.get(self.recipe.normalisation)
        return replace(model, flat_is_unknown=self.flat_is_unknown, centred=centred)

    def thinned(self, model: Model) -> tuple[Model, Ints]:
        """With only the rows that are worth storing, and which those are."""
        codes, labels = model.memory.rows, model.memory.labels
        # A fold is smaller than the whole, so a mild cut must shrink with it to show its cost.
        share = round(len(labels) * max(self.most_rows / len(self.examples), 0.5))
        most = self.most_rows if len(labels) == len(self.examples) else min(self.most_rows, share)
        kept = worth_storing(codes, labels, max(most, len(np.unique(labels))))
        memory = memory_of(codes[kept], labels[kept], NEAREST)
        return replace(model, memory=memory, features=model.features[kept]), kept


def running(model: Model, settings: Settings) -> Model:
    """The same rows as another network."""
    memory = model.memory
    if settings.decoder == memory.settings.decoder:
        return replace(model, memory=replace(memory, settings=settings))
    return replace(model, memory=memory_of(memory.rows, memory.labels, settings))


class HeldOut:
    """A fresh split of the examples, so that the luck which chose the recipe does not flatter it."""

    def __init__(self, builder: Builder) -> None:
        examples = builder.examples
        count = 10 if len(examples) <= 250 else 5
        sets = examples.folds(count, seed=1)[: -(-_HELD_OUT * count // len(examples))]
        rows = np.concatenate([_NO_ROWS, *sets])
        self.truth, self._shares = examples.labels[rows], examples.shares[rows]
        self._queries = [builder.view.features[held] for held in sets]
        self._whole = [builder.model(held, seed) for seed, held in enumerate(progress(sets, "testing"))]
        self._stored = [builder.thinned(model)[0] for model in self._whole]

    def __len__(self) -> int:
        return len(self.truth)

    def recall(self, settings: Settings, thinned: bool = True) -> Recall:
        pairs = zip(self._stored if thinned else self._whole, self._queries, strict=True)
        return Recall.join(running(model, settings).classify(queries).recall for model, queries in pairs)

    def share(self, rows: NDArray[np.bool_]) -> float:
        """Of the labelled rows, weighted as in the whole table."""
        return float(np.average(rows, weights=self._shares * (self.truth != UNKNOWN)))
