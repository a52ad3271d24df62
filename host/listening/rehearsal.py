"""Listening to each stretch of a marked recording with rows that were chosen without it."""

from dataclasses import dataclass, replace
from itertools import product
from math import sqrt
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rcaam.fitting.rows import ranks
from rcaam.golden.encoders import Floats
from rcaam.golden.events import Listening, Picker
from rcaam.golden.recall import Ints
from rcaam.listening.marks import Mark, Scorer
from rcaam.listening.rows import Proposal, choose_rows
from rcaam.listening.scans import Points, Scan
from rcaam.listening.tables import FALSE_EVENTS

FOLDS = 3
HOLD_OFFS = (0.75, 0.5, 1, 1.5)
"""As shares of a mark's usual length. The first of equals is taken."""
NOISE_PRICE = 0.025
"""The share of the events that keeping white noise out may cost."""
_STEPS = 4096
"""Scores in a unit of match."""


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """The rule with which a proposal listened, and how it did."""

    proposal: Proposal
    listening: Listening
    marks: int
    """Those that were held out. A label's only mark cannot be."""
    missed: int
    false: int
    errors: float
    """Misses and false events, with each match blurred so that a narrow escape counts a little."""

    @property
    def loss(self) -> float:
        return self.errors / max(self.marks, 1)

    def beats(self, other: Self) -> bool:
        """By more than half a standard error."""
        return self.loss + 0.5 * sqrt(self.errors + 1) / max(self.marks, 1) < other.loss


def _held_out_matches(proposal: Proposal, counts: Ints) -> tuple[Ints, Points]:
    """Each window's label and match, by rows from other stretches. `counts` is of each mark's label."""
    scan, labels = proposal.scan, proposal.scan.labels
    # Neighbouring marks are alike, so they are held out together, with the background around them.
    folds = (ranks(labels) // np.maximum(counts // (4 * FOLDS), 1) + labels) % FOLDS
    order = np.argsort(scan.anchors)
    borders = (scan.anchors[order][1:] + scan.anchors[order][:-1]) // 2
    window_folds = folds[order][np.searchsorted(borders, np.arange(len(scan.starts)))]
    found, matches = np.empty(len(scan.starts), np.int64), np.empty(len(scan.starts), np.float32)
    for fold in np.unique(folds):
        held = window_folds == fold
        rows = choose_rows(proposal, np.flatnonzero((folds != fold) | (counts == 1)), np.flatnonzero(~held))
        found[held], matches[held] = rows.nearest(scan, np.flatnonzero(held))
    return found, matches


def rehearse(proposal: Proposal, threshold: float | None = None) -> Rehearsal:
    """With the best hold-off and, unless it is given, the best threshold."""
    scan, counts = proposal.scan, np.bincount(proposal.scan.labels)[proposal.scan.labels]
    found, matches = _held_out_matches(proposal, counts)
    rehearsals, marks, spans = [], int(np.sum(counts > 1)), _spans(scan)
    if threshold is None:
        lowest = max(float(np.quantile(matches[scan.anchors], 0.02)) - 0.25, 0) if marks else 0
        choices = np.arange(lowest, 1, 0.005)
    else:
        lowest, choices = threshold, np.array([threshold])
    for share, veto in product(HOLD_OFFS, (False, True)):
        hold_off = max(round(share * scan.marked.length()), scan.hop)
        rule = Listening(scan.window, scan.hop, hold_off, lowest, scan.dc_shift, veto, spans=spans)
        right, false = _events(scan, rule, found, matches, counts > 1)
        best, errors = _threshold(right, false, marks, choices)
        if threshold is None and proposal.metric is None:
            best = _above_noise(proposal, best, right)
        rule = replace(rule, threshold=best, rate=scan.marked.rate)
        hits, alarms = (int(np.sum(kind >= best)) for kind in (right, false))
        rehearsals.append(Rehearsal(proposal, rule, marks, marks - hits, alarms, errors))
    return min(rehearsals, key=lambda each: round(each.errors, 1))


def _spans(scan: Scan) -> tuple[tuple[int, int], ...]:
    """Where each label's marks usually start and end, counted from their windows' starts."""
    offsets = scan.marked.bounds[scan.marks] - scan.starts[scan.anchors, None]
    medians = (np.median(offsets[scan.labels == label], axis=0) for label in range(scan.labels.max() + 1))
    return tuple((round(start), round(end)) for start, end in medians)


def _events(
    scan: Scan, rule: Listening, found: Ints, matches: Points, held: NDArray[np.bool_]
) -> tuple[Points, Points]:
    """The matches of the events that are right about a held-out mark, and of those that are false.

    A weak window never beats a strong one, so a higher threshold would only drop some of these.
    """
    scores = np.rint((1 - matches) * _STEPS).astype(np.int64)
    picker = Picker(rule, round((1 - rule.threshold) * _STEPS))
    after = (0, rule.wait)  # windows that match nothing, so that the last leader outlasts its hold-off
    events = picker.push(np.pad(found, after), np.pad(scores, after, constant_values=_STEPS))
    marks = zip(scan.marked.bounds[scan.marks].tolist(), scan.labels, strict=True)
    scorer = Scorer([Mark(start, end, str(label)) for (start, end), label in marks])
    right, false = [], []
    for event in sorted(events, key=lambda event: event.score):
        window = event.start // scan.hop
        mark = scorer.claim(scan.starts[window] + sum(rule.span(event.label)) / 2, str(event.label))
        if mark is None:
            false.append(window)
        elif held[mark]:
            right.append(window)
    return matches[right], matches[false]


def _threshold(right: Points, false: Points, marks: int, choices: Floats) -> tuple[float, float]:
    """The threshold with the fewest errors, and their number. Among equals it keeps clear of both ends."""
    blur = 0.01 + (0.5 * right.std() * len(right) ** -0.2 if len(right) else 0)
    hits, alarms = (
        (1 + np.tanh((kind - choices[:, None]) / blur)).sum(axis=1) / 2 for kind in (right, false)
    )
    errors = marks - hits + alarms
    low, high = choices[errors <= errors.min() + 0.05][[0, -1]]
    best = max((low + high) / 2, high - 0.1) if marks else min(max(low, 0.5), high)
    return float(best), float(errors.min())


def _above_noise(proposal: Proposal, threshold: float, right: Points) -> float:
    """A short recording hides how high noise can reach. For white noise that is known (Fisher's z)."""
    for chance in FALSE_EVENTS * np.array([1, 10, 100]):
        deviations = NormalDist().inv_cdf(1 - chance / proposal.rows)
        noise = round(float(np.tanh(deviations / np.sqrt(proposal.scan.window - 3))), 3)
        if np.count_nonzero((threshold <= right) & (right < noise)) <= NOISE_PRICE * len(right):
            return max(threshold, noise)
    return threshold
