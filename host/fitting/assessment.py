"""The last step of a fit: how each kind of query matches, and so the threshold and what to expect with it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rcaam.fitting import rejection
from rcaam.fitting.building import Builder, HeldOut, running
from rcaam.fitting.menu import NEAREST
from rcaam.fitting.probes import ECHO_SNR_DB, Probes
from rcaam.fitting.rows import stratified
from rcaam.golden.encoders import Floats
from rcaam.golden.recall import UNKNOWN, Recall, Settings
from rcaam.model.model import Model

_STRANGER_ROUNDS = 4
_ENOUGH_BACKGROUND = 25
"""Fewer rows than this cannot set a threshold."""
_STRICT_SHARE = 0.9
"""The report names a threshold that refuses this share of strangers."""


def _matches(recall: Recall) -> Floats:
    """Each query's best match, or BLANK if it has no label anyway."""
    return np.where(recall.label == UNKNOWN, rejection.BLANK, recall.match)


def _strangers(builder: Builder, settings: Settings) -> Iterator[Floats]:
    """The matches of a fifth of the labels at a time, in a model whose encoder and rows never saw them."""
    labels = builder.examples.labels
    numbers = np.unique(labels[labels != UNKNOWN])
    for first in range(min(len(numbers), _STRANGER_ROUNDS) if len(numbers) > 1 else 0):
        absent = np.flatnonzero(np.isin(labels, numbers[first::5]))
        others = np.delete(np.arange(len(labels)), absent)
        spare = np.delete(others, stratified(labels[others], builder.most_rows))
        model = running(builder.model(np.union1d(absent, spare)), settings)
        asked = absent[stratified(labels[absent], 500)]
        yield _matches(model.classify(builder.view.features[asked]).recall)


class Assessment:
    """The matches of noise, strangers, background, noisy copies and held-out rows, with no threshold."""

    def __init__(self, model: Model, builder: Builder, held_out: HeldOut, probes: Probes) -> None:
        self._model, self._builder, self._held_out, self._probes = model, builder, held_out, probes
        settings = model.memory.settings
        one_pass = running(model, replace(settings, limit=1, decoder="winner"))
        self._noise = [_matches(one_pass.classify(kind).recall) for kind in probes.noise(3000)]
        self._strangers = np.concatenate([np.empty(0), *_strangers(builder, settings)])
        self._noisy = self._held = self._background = np.empty(0)
        self._right = np.empty(0, np.bool_)
        if probes.templates or not held_out:
            copies, truth = probes.noisy(1000)
            recall = model.classify(copies).recall
            self._noisy = np.where(recall.label == truth, recall.match, rejection.BLANK)
        if held_out:
            recall = held_out.recall(settings)
            self._held = _matches(recall)
            self._background = self._held[held_out.truth == UNKNOWN]
            self._right = (recall.label == held_out.truth) & (held_out.truth != UNKNOWN)
        if probes.templates and len(self._background):
            # This model alone was tuned, so the background rows that it does not store test it best.
            recall = model.classify(builder.view.features[builder.examples.labels == UNKNOWN]).recall
            if np.count_nonzero(unstored := recall.match < 1) >= _ENOUGH_BACKGROUND:
                self._background = _matches(recall)[unstored]

    def threshold(self) -> float:
        """The one that `--reject auto` stands for, rounded down to three places."""
        probes, model, right = self._probes, self._model, self._held[self._right]
        if made_up := probes.unrelated or not self._held_out:
            right = self._noisy[self._noisy != rejection.BLANK]
        if probes.templates or not self._held_out:
            threshold = rejection.for_templates(right, self._noise, len(model.features), made_up)
        else:
            signals = probes.signals or self._builder.recipe.encoder == "convolution"
            labels = len(model.stored_labels)
            threshold = rejection.for_examples(right, self._noise, self._strangers, labels, signals)
        if len(self._background):
            threshold = max(threshold, rejection.for_background(right, self._background))
        return float(np.clip(np.floor(threshold * 1000 + 1e-6) / 1000, rejection.OFF, 1))

    def report(self, threshold: float, fair: bool) -> dict[str, float]:
        """It has figures for new examples only if the held-out rows are a `fair` sample of those."""
        report = {"noise_unknown": rejection.rejected(self._noise, threshold)}
        for kind, matches in (("background", self._background), ("strangers", self._strangers)):
            if len(matches):
                report[f"{kind}_unknown"] = rejection.rejected([matches], threshold)
        if self._probes.at_snr:
            report |= {"noisy_snr_db": ECHO_SNR_DB, "noisy_correct": float(np.mean(self._noisy >= threshold))}
        if self._held_out and fair:
            report |= self._new_examples(threshold)
        return {name: round(float(value), 4) for name, value in report.items()}

    def _new_examples(self, threshold: float) -> dict[str, float]:
        held_out, right, named = self._held_out, self._right, self._held >= threshold
        truth, share = held_out.truth, held_out.share
        each = {
            label: np.mean((right & named)[truth == label]) for label in np.unique(truth[truth != UNKNOWN])
        }
        worst = min(each, key=each.__getitem__)
        report = {
            "held_out": np.count_nonzero(truth != UNKNOWN),
            "correct": share(right & named),
            "wrong": share(~right & named),
            "worst_label": worst,
            "worst_correct": each[worst],
        }
        if self._builder.most_rows < len(self._builder.examples):
            report["correct_kept_rows"] = share(right)
            report["correct_all_rows"] = share(held_out.recall(NEAREST, thinned=False).label == truth)
        if len(self._strangers):
            strict = np.ceil(rejection.needed([self._strangers], _STRICT_SHARE) * 100) / 100
            if max(threshold, 0) < strict <= 1:
                report["strict_reject"] = strict
                report["strict_strangers_unknown"] = rejection.rejected([self._strangers], strict)
                report["strict_correct"] = share(right & (self._held >= strict))
        return report
