"""Where to put the threshold on the best match, below which a query is unknown.

Each array here holds the best matches of one kind of query.
"""

from collections.abc import Sequence

import numpy as np

from rcaam.golden.encoders import Floats

OFF = -1.0
BLANK = -2.0
"""Stands for the best match of a query that is unknown at any threshold."""
_SIGNAL_PRICE, _MEASUREMENT_PRICE = 0.055, 0.008
"""A *price* is the share of right answers that a threshold may cost. These are for turning strangers away.
The estimate is cautious, and the real cost is usually lower."""
_FEW_ROWS = 25
"""This many held-out rows earn half of the price."""
_WORTH = 0.1, 0.25
"""Refusing the first share of strangers is worth nothing, and refusing the second is worth the price."""
_CAUTION = 0.2
"""How much lower the threshold goes when it is worth nothing."""
_BACKGROUND_PRICE = 0.1
"""The price of refusing background is higher, because the user has shown that it arrives."""
_HALF_WAY = 0.45
"""The threshold when a front end blanks noise by itself: about half way from a stored row to none."""
_NOISE_SHARE = 0.96
"""A little over the 95 % that is promised, because it is estimated from a sample."""


def rejected(kinds: Sequence[Floats], threshold: float) -> float:
    """The share that comes back unknown, of the kind that is hardest to reject."""
    return float(min(np.mean(matches < threshold) for matches in kinds))


def needed(kinds: Sequence[Floats], share: float = _NOISE_SHARE) -> float:
    """The threshold that rejects that share of each kind."""
    return float(max(np.quantile(matches, share, method="higher") for matches in kinds) + 1e-3)


def highest(right: Floats, price: float) -> float:
    """The highest threshold that loses no more than that share of the right answers.

    A few dozen rows show little of the tail, so each counts as a small spread of matches.
    """
    if not len(right):
        return OFF
    blur = 0.5 * max(right.std(), 0.02) * len(right) ** -0.2 * max(1, 10 / len(right))
    thresholds, matches = np.linspace(OFF, 1, 1001), np.unique_counts(right)
    lost = (1 + np.tanh((thresholds[:, None] - matches.values) / blur)) @ matches.counts / (2 * len(right))
    return float(thresholds[lost <= price].max(initial=OFF))


def for_templates(right: Floats, noise: Sequence[Floats], rows: int, made_up: bool) -> float:
    """Just enough to reject noise, since real queries are far noisier than the library.

    Templates are sparse, and a held-out one lies twice as far from the library as any real query's own
    signal does. The fewer the rows, the more that overstates the price. `made_up` says that `right`
    is of noisy copies, which are no reason to lower a threshold that noise did not raise.
    """
    wanted = needed(noise)
    if wanted < OFF and made_up:
        return _HALF_WAY
    return min(_HALF_WAY if wanted < OFF else wanted, highest(right, price=0.015 + min(12 / rows, 0.3)))


def for_examples(
    right: Floats, noise: Sequence[Floats], strangers: Floats, labels: int, signals: bool
) -> float:
    """As high as the price allows, or lower if noise and the stand-in `strangers` all lie well below that.

    Few rows say little of how queries vary, so they earn a lower price. The fewer the labels, the closer a
    real stranger may come than the stand-ins did, so the less of the gap is given up. If hardly any
    stand-in is refused, the price buys nothing, and the threshold keeps well clear of the right answers.
    """
    price = _SIGNAL_PRICE if signals else _MEASUREMENT_PRICE
    most = highest(right, price * len(right) / (len(right) + _FEW_ROWS))
    if len(strangers) and (refused := rejected([strangers], most)) < _WORTH[1]:
        cautious = max(most - _CAUTION, needed(noise) if needed(noise) < most else OFF)
        return float(np.interp(refused, _WORTH, (cautious, most)))
    if labels < 3:
        return most
    least = float(np.clip(needed([*noise, strangers]), OFF, most))
    return least + min(4 / labels, 0.85) * (most - least)


def for_background(right: Floats, background: Floats) -> float:
    return min(needed([background]), highest(right, _BACKGROUND_PRICE))
