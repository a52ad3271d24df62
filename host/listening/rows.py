"""The rows that a listening model stores: averages of the marks, and the background most like them."""

from dataclasses import dataclass

import numpy as np

from rcaam.fitting.recipes import LIFT, Recipe, Trainer
from rcaam.fitting.rows import interleaved
from rcaam.golden.encoders import Encoder
from rcaam.golden.recall import UNKNOWN, Ints
from rcaam.golden.recall.memory import bipolar
from rcaam.listening.scans import Points, Scan, unit

MOST_MARKS = 1000
_NAMED_SHARE = 0.7
"""The share of the rows that have a label. The rest are background."""
_POOL = 8000
"""Background rows are chosen among this many windows."""
_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Proposal:
    """One way to listen: how to cut the windows, and what to learn from them."""

    scan: Scan
    rows: int
    """The most to store."""
    bits: int
    metric: str | None = None
    """The one that a projection learns. None correlates windows with the rows as they are."""


@dataclass(frozen=True, eq=False)
class Rows:
    features: Points
    labels: Ints
    """UNKNOWN for a background row."""
    encoder: Encoder | None
    """None if the proposal has no metric."""

    def nearest(self, scan: Scan, which: Ints) -> tuple[Ints, Points]:
        """The label of the row that best matches each of those windows, and that match."""
        rows = _points(self.encoder, self.features).T.copy()
        best, matches = np.empty(len(which), np.int64), np.empty(len(which), np.float32)
        for at in range(0, len(which), _BATCH):
            batch = slice(at, at + _BATCH)
            table = _points(self.encoder, scan.features(which[batch])) @ rows
            best[batch] = table.argmax(axis=1)
            matches[batch] = table[np.arange(len(table)), best[batch]]
        return self.labels[best], matches


def _points(encoder: Encoder | None, features: Points) -> Points:
    """Unit vectors, whose products are matches."""
    if encoder is None:
        return features
    bits = encoder.encode(features.reshape(-1, features.shape[-1]).astype(np.float64))
    return bipolar(bits).reshape(*features.shape[:-1], encoder.width) * np.float32(encoder.width**-0.5)


def choose_rows(proposal: Proposal, marks: Ints, windows: Ints) -> Rows:
    """From some of the scan's marks and windows."""
    scan = proposal.scan
    marks = marks[interleaved(scan.labels[marks])[:MOST_MARKS]]
    labels, background = scan.labels[marks], windows[scan.background[windows]]
    encoder = _encoder(proposal, proposal.metric, marks, background) if proposal.metric else None
    names, counts = np.unique(labels, return_counts=True)
    # A rare label gets more than its share, since each of its marks says more.
    shares = np.sqrt(counts) / np.sqrt(counts).sum() * max(int(proposal.rows * _NAMED_SHARE) - len(names), 0)
    reach = min(scan.window // 8 // scan.hop, 24)
    averages = [
        _averages(scan.around(marks[labels == name], reach), encoder, 1 + int(share))
        for name, share in zip(names, shares, strict=True)
    ]
    named = Rows(np.concatenate(averages), names.repeat([len(rows) for rows in averages]), encoder)
    mimics = _mimics(scan, named, background, proposal.rows - len(named.labels))
    labels = np.pad(named.labels, (0, len(mimics)), constant_values=UNKNOWN)
    return Rows(np.concatenate([named.features, mimics]), labels, encoder)


def _encoder(proposal: Proposal, metric: str, marks: Ints, background: Ints) -> Encoder:
    """A projection that tells the labels from each other and from the background, even a hop off."""
    scan = proposal.scan
    others = scan.features(np.random.default_rng(0).permutation(background)[: max(len(marks), 100)])
    features = np.concatenate([*scan.around(marks, 1), others], dtype=np.float64)
    labels = np.r_[scan.labels[marks].repeat(3), np.full(len(others), scan.labels.max() + 1)]
    recipe = Recipe("projection", "standard", metric, lift=LIFT)
    return Trainer(features, labels).encoder(recipe, proposal.bits)


def _averages(shifted: Points, encoder: Encoder | None, most: int) -> Points:
    """K-means of marks x shifts x features, in which each mark joins a mean at the shift that suits it best.

    Averaging takes the noise out, and shifting forgives marks that were placed by eye.
    """
    points, rng = _points(encoder, shifted), np.random.default_rng(0)
    seeds, nearest = list[int](), np.full(len(points), -1.0)
    while len(seeds) < min(most, len(points)):
        odds = np.square(1 - nearest) + 1e-12
        seeds.append(rng.choice(len(points), p=odds / odds.sum()))
        nearest = np.maximum(nearest, (points @ points[seeds[-1], 0]).max(axis=1))
    means = shifted[seeds, 0]
    for _ in range(4):
        matches = points.reshape(-1, points.shape[2]) @ _points(encoder, means).T
        shift, mean = np.divmod(matches.reshape(len(points), -1).argmax(axis=1), len(means))
        members = (np.unique(mean)[:, None] == mean).astype(np.float32)
        means = members @ shifted[np.arange(len(shifted)), shift] / members.sum(axis=1, keepdims=True)
        means = means if encoder else unit(means)
    return means


def _mimics(scan: Scan, named: Rows, background: Ints, most: int) -> Points:
    """The background windows that best match a label. None is taken if an earlier one already wins it."""
    matches = named.nearest(scan, background)[1]
    order = np.argsort(-matches)[:_POOL]
    features, matches = scan.features(background[order]), matches[order]
    points, exposed, taken = _points(named.encoder, features), matches > 0, list[int]()
    while len(taken) < most and exposed.any():
        taken.append(int(exposed.argmax()))
        exposed &= points @ points[taken[-1]] <= matches
        exposed[taken[-1]] = False
    return features[taken]
