"""Scoring a recipe, by nearest neighbour on the bits of rows that its encoder did not learn from."""

import numpy as np

from rcaam.fitting.examples import Examples
from rcaam.fitting.probes import Probes
from rcaam.fitting.recipes import Recipe, Trainer
from rcaam.fitting.views import View
from rcaam.golden.encoders import Floats
from rcaam.golden.recall import Bits, Ints
from rcaam.golden.recall.memory import bipolar

TRIAL_ROWS = 750
"""More rows than this change no choice."""
_CLOSE_CALL = 0.04
"""Other random signs could reverse a lead of less than this."""
_NOISY_WEIGHT = 3
"""For templates, noisy copies count this many times as much as held-out rows."""


class Trial:
    """Every recipe meets the same held-out rows and the same noisy copies."""

    def __init__(self, examples: Examples, probes: Probes, width: int) -> None:
        self._labels, self._width, rows = examples.labels, width, len(examples)
        # A second split steadies the score of few rows.
        seeds = () if probes.unrelated else (2, 3) if rows <= 100 else (2,)
        self._folds = [held for seed in seeds for held in examples.folds(5 if rows <= 400 else 3, seed)]
        self.templates = probes.templates or not self._folds
        """Noisy copies are part of the score. With no rows to hold out, they are all of it."""
        self._noisy = probes.noisy(1500) if self.templates else None
        self._trainers: dict[tuple[View, int], Trainer] = {}

    def score(self, view: View, recipe: Recipe) -> float:
        """From 0 to 1."""
        labels, credits = self._labels, []
        for seed, held in enumerate(self._folds):
            trainer = self._trainers.setdefault((view, seed), view.trainer.without(held))
            codes = trainer.encoder(recipe, self._width, seed).encode(view.features)
            stored = np.delete(np.arange(len(labels)), held)
            credits.append(_credit(codes[held], labels[held], codes[stored], labels[stored]))
        held_out = float(np.concatenate(credits).mean()) if credits else 0
        if not self._noisy:
            return held_out
        (copies, truth), encode = self._noisy, view.trainer.encoder(recipe, self._width).encode
        noisy = float(_credit(encode(copies), truth, encode(view.features), labels).mean())
        return (held_out + _NOISY_WEIGHT * noisy) / (bool(credits) + _NOISY_WEIGHT)


def _credit(queries: Bits, truth: Ints, rows: Bits, labels: Ints) -> Floats:
    """1 for each query whose own label is clearly nearest, 0 if another is, and between for a close call.

    A tie at a perfect match is 0: it is what an encoder gives that has collapsed rows into one code.
    """
    matches, same = bipolar(queries) @ bipolar(rows).T / rows.shape[1], truth[:, None] == labels
    own, other = (matches.max(axis=1, where=mask, initial=-2) for mask in (same, ~same))
    return np.clip((1 + (own - other) / _CLOSE_CALL) / 2, 0, other < 1, dtype=np.float64)
