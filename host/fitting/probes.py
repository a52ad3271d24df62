"""What kind of library some rows are, and made-up queries that test a model of it."""

import numpy as np

from rcaam.fitting.metrics import squared_distances
from rcaam.fitting.rows import affordable, stratified
from rcaam.frontends import FrontEnd
from rcaam.golden.encoders import Floats
from rcaam.golden.encoders.analog import unit_energy
from rcaam.golden.encoders.sampler import one_sided
from rcaam.golden.recall import UNKNOWN, Ints

ECHO_SNR_DB = -5
_ECHO_MARGIN = 3.8
"""Labels this many noise deviations apart can be told apart nearly always."""
_TEST_MARGIN = 5
"""Copies of examples get the noise that leaves their labels this many deviations apart."""
_FEW_ROWS = 10
"""A library of templates seldom has more than this many a label."""


def is_ordered(rows: Floats) -> bool:
    """Whether each column follows from the one before, as a signal's samples do and measurements do not."""
    spreads = rows.std(axis=0)
    scaled = (rows - rows.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    near, far = (np.abs(np.mean(scaled * np.roll(scaled, lag, 1), axis=0)) for lag in (1, len(spreads) // 3))
    return bool(np.median(near) > max(0.5, np.median(far)) and np.quantile(near, 0.25) > 0.3)


def white_noise(rows: Floats, count: int, rng: np.random.Generator) -> list[Floats]:
    """One kind at the rows' power and, if they lie on one side of zero, one with their mean and spread."""
    moments = [(0.0, np.sqrt(np.square(rows).mean()))] + [(rows.mean(), rows.std())] * one_sided(rows)
    return [rng.normal(mean, spread, (count, rows.shape[1])) for mean, spread in moments]


def _mixed_units(rows: Floats) -> bool:
    """Whether the columns are measurements on very different scales."""
    spreads = rows.std(axis=0)
    return bool(np.quantile(spreads, 0.9) > 10 * np.quantile(spreads, 0.1)) and not is_ordered(rows)


def _noise_floor(rows: Floats) -> float:
    """For rows that ring about zero, the power in the quietest fifth of the band against the mean; else 1."""
    plain, tapered = (
        np.square(np.abs(np.fft.rfft(rows * w))).sum(axis=0) for w in (1, np.hanning(rows.shape[1]))
    )
    return float(np.quantile(tapered, 0.2) / tapered.mean()) if plain[:3].sum() < 0.05 * plain.sum() else 1


def _agreement(rows: Floats, labels: Ints) -> float:
    """How often a row's nearest neighbour shares its label: 0 as by chance, and 1 if always."""
    counts = np.unique_counts(labels).counts
    chance = np.sum(counts * (counts - 1)) / max(len(labels) * (len(labels) - 1), 1)
    agree = np.mean(labels[squared_distances(rows).argmin(axis=1)] == labels)
    return float((agree - chance) / (1 - chance)) if chance < 1 else 1


def _look_random(rows: Floats) -> bool:
    """Whether the rows are no more like each other, nor smoother, than white noise is."""
    units, luck = unit_energy(rows, centred=True), 1 / np.sqrt(rows.shape[1])
    closest = 1 - squared_distances(units).min(axis=1) / 2
    smoothness = np.abs(np.vecdot(units[:, 1:], units[:, :-1]))
    return bool(np.median(closest) < 3 * luck and np.median(smoothness) < 1.5 * luck)


def _gap(rows: Floats, labels: Ints, units: Floats) -> float:
    """The usual distance, in those units, from a row to the nearest of another label."""
    distances = squared_distances((rows - rows.mean(axis=0)) / units)
    others = np.where(labels[:, None] == labels, np.inf, distances)
    return float(np.sqrt(np.median(others.min(axis=1))))


class Probes:
    """A library is one of two kinds, and most hold *examples*: new queries vary as its own rows do.

    `templates` says that it is the other kind. Its rows are clean and far apart, as a radar library's are,
    and a query is one of them under heavy noise. That is then tested, at ECHO_SNR_DB and uneven gain.
    `at_snr` says that this noise is the user's own kind: white, on the raw signal.

    `unrelated` says that each template stands alone, so that holding it out tests nothing.
    `signals` says that the rows are signals or their spectra, rather than measurements of something.
    """

    def __init__(
        self, features: Floats, labels: Ints, binary: bool, front_end: FrontEnd | None, swept: bool
    ) -> None:
        """`swept` says that the rows have aspects."""
        self._front_end, self._binary, self._low = front_end, binary, features.min()
        self._features = np.where(features > 0, 1.0, -1.0) if binary else features
        self._labels, self._named = labels, np.flatnonzero(labels != UNKNOWN)
        some = self._named[stratified(labels[self._named], affordable(features, 1000, 2**20))]
        self._rows = rows = self._features[some]
        labels, units, signed = labels[some], np.ones(rows.shape[1]), not one_sided(rows)

        power = np.square(rows).mean() if signed else rows.var(axis=1).mean()
        loud = np.sqrt(power * 10 ** (-ECHO_SNR_DB / 10))
        apart = _gap(rows, labels, units) >= _ECHO_MARGIN * loud and rows.shape[1] >= 16
        each, agreement = len(np.unique(rows, axis=0)) / len(np.unique(labels)), _agreement(rows, labels)
        few = each <= _FEW_ROWS
        self.unrelated = apart and (each < 2 or (few and agreement < 0.5 and _look_random(rows)))
        patterns = front_end is not None and not front_end.normalisation
        # Echoes ring cleanly and resemble their neighbours. Vibration rings too, but is never in phase.
        floor = _noise_floor(rows) if apart else 1
        echoes = (floor < 0.03 and agreement > 0.6) or (floor < 1e-4 and few)
        self.templates = apart and (self.unrelated or swept or patterns or echoes)
        self.signals = not patterns and (front_end is not None or (rows.shape[1] >= 16 and is_ordered(rows)))
        self.at_snr = self.templates and signed and not binary and not front_end

        if not front_end and _mixed_units(rows):
            spreads = rows.std(axis=0)
            units = np.where(spreads > 0, spreads, spreads[spreads > 0].min())
        gap = _gap(rows, labels, units)
        self._deviation = loud if self.templates else units * (gap / _TEST_MARGIN if gap < np.inf else 0)

    def noisy(self, count: int, seed: int = 1) -> tuple[Floats, Ints]:
        """Noisy copies of the labelled rows, and their labels. Examples get just enough noise to blur."""
        rng = np.random.default_rng(seed)
        source = np.resize(rng.permutation(self._named), affordable(self._features, count, 2**20))
        copies = self._features[source]
        copies += self._deviation * rng.standard_normal(copies.shape)
        if self.templates:
            copies *= 2 ** rng.uniform(-1, 1, (len(copies), 1))
        return self._as_input(copies), self._labels[source]

    def drill(self) -> tuple[Floats, Ints]:
        """Queries to tune an encoder on, and their labels: noisy copies, and some noise that has none."""
        copies, labels = self.noisy(8000, seed=3)
        kinds = self.noise(len(copies) // 2, seed=4)
        noise = np.vstack([kind[:: len(kinds)] for kind in kinds])
        return np.vstack([copies, noise]), np.append(labels, np.full(len(noise), UNKNOWN))

    def noise(self, count: int, seed: int = 2) -> list[Floats]:
        """Each kind of pure noise that might arrive.

        That is what the front end makes of an input with no target, or else `white_noise`.
        """
        rng, count = np.random.default_rng(seed), affordable(self._features, count, 2**20)
        if self._front_end:
            return [self._front_end.noise(min(count, 1000, max(2**23 // self._front_end.length, 30)), rng)]
        return [self._as_input(kind) for kind in white_noise(self._rows, count, rng)]

    def _as_input(self, rows: Floats) -> Floats:
        return np.where(rows > 0, 1.0, min(self._low, 0)) if self._binary else rows
