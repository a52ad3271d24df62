"""The label and the score of each window, when the host does the listening."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.events import Judge, Samples
from rcaam.golden.recall import UNKNOWN, Ints, quick
from rcaam.listening.tables import on_chip
from rcaam.model.model import Model, features_of
from rcaam.model.session import Session

_SLACK = 0.002
"""More than the rounding of either float32 or the integers can add to a correlation."""


@contextmanager
def open_judge(model: Model, backend: str, port: str | None) -> Iterator[Judge]:
    """The windows are windows x planes x samples."""
    with Session(model, backend, port, state=False) as session:

        def judge(windows: Samples) -> tuple[Ints, Ints]:
            recall = session.recall(_features(model, windows))
            return recall.label, recall.score

        yield _Screen(model) if backend == "fixed" else judge


def _features(model: Model, windows: Samples) -> Floats:
    return features_of(model.front_end, model.schema, windows.reshape(len(windows), -1) / 2**15)


class _Screen:
    """Gives the same events as `fixed` on every window, but spends little on those under the threshold."""

    def __init__(self, model: Model) -> None:
        assert model.listening is not None
        self.model, self.network, self.raw = model, quick.Network(model.memory), on_chip(model)
        self.threshold, self.accepted = model.listening.threshold, model.listening.accepted(model.memory)
        plain = model.memory.settings.analog and model.front_end is None
        self.rows = model.analog.rows.astype(np.float32) if plain else None

    def __call__(self, windows: Samples) -> tuple[Ints, Ints]:
        labels, scores = np.full(len(windows), UNKNOWN), np.full(len(windows), self.accepted)
        close, model, front = self._hopeful(windows), self.model, self.model.front
        if len(close):
            some = windows if len(close) == len(windows) else windows[close]
            coded = front.encode_integers(some[:, 0]) if self.raw else front.encode(_features(model, some))
            passed = self.network.score(coded).min(axis=1) < self.accepted
            if passed.any():
                recall = self.network.run(coded[passed])
                labels[close[passed]], scores[close[passed]] = recall.label, recall.score
        return labels, scores

    def _hopeful(self, windows: Samples) -> Ints:
        """The windows whose best correlation may reach the threshold."""
        analog = self.model.analog
        if self.rows is None or self.threshold + analog.offset <= 0:
            return np.arange(len(windows))
        values = windows.astype(np.float32).reshape(len(windows), -1)
        if analog.centred:
            values -= np.einsum("ij->i", values)[:, None] / values.shape[1]
        levels = np.sqrt(np.einsum("ij,ij->i", values, values)) - 1  # the integers round a level down
        best = (self.rows @ values.T).max(axis=0)
        return np.flatnonzero(best > np.maximum(levels, 0) * (self.threshold + analog.offset - _SLACK))
