"""A marked recording, cut into the windows that a model would see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rcaam.fitting.rows import interleaved
from rcaam.frontends import FrontEnd
from rcaam.golden.events import DcBlocker, Samples
from rcaam.golden.recall import Ints

Points = NDArray[np.float32]

_OUT_OF_BAND = 0.02
"""The share of the marks' power that a lower rate may lose."""


@dataclass(frozen=True, eq=False)
class Marked:
    """A recording with its marks, in samples and in order of time."""

    samples: Samples
    rate: float
    bounds: Ints
    """Marks x 2: the first sample, and the one after the last."""
    labels: Ints

    def length(self, share: float = 0.5) -> int:
        """That share of the marks are no longer than this."""
        return max(round(np.quantile(np.diff(self.bounds), share)), 1)

    def slowed(self, factor: int) -> "Marked":
        """At a rate that many times lower."""
        from soxr import resample

        if factor == 1:
            return self
        slow = resample(self.samples // 2 - self.samples[0] // 2, factor, 1, "VHQ")
        return Marked(slow, self.rate / factor, np.add(self.bounds, (0, factor - 1)) // factor, self.labels)

    def oversampling(self) -> float:
        """How many times lower a rate would still hold what the marks have above the noise."""
        size = self.length()
        starts = self.bounds[:: -(-len(self.bounds) // 200), 0].clip(0, len(self.samples) - size)
        pieces = sliding_window_view(self.samples, size)[starts].astype(np.float64)
        pieces -= pieces.mean(axis=1, keepdims=True)
        power = np.square(np.abs(np.fft.rfft(pieces * np.hanning(size) ** 0.25))).mean(axis=0)
        below = np.cumsum(np.maximum(power - 2 * np.median(power), 0))
        return 0.8 * len(power) / (np.searchsorted(below, below[-1] * (1 - _OUT_OF_BAND)) + 1)


@dataclass(frozen=True, eq=False)
class Scan:
    """A marked recording as windows. A long one is cut down to its marks and some of its background."""

    marked: Marked
    window: int
    hop: int = 1
    dc_shift: int = 0
    front_end: FrontEnd | None = None
    """None looks at the waveform itself."""
    most: int = 500_000
    """About the most windows to look at."""

    @cached_property
    def _runs(self) -> Ints:
        """Runs x 2: the first sample of each stretch that is looked at, and the one after its last.

        A long recording is taken in cells of two windows. Those round the marks get up to three quarters of
        the room, though each label gets a mark whatever it costs, and background gets the rest.
        """
        marked, total = self.marked, len(self.marked.samples)
        if total <= self.most * self.hop:
            return np.array([[0, total]])
        cell = 2 * self.window
        reaches = np.add(marked.bounds, (-self.window, self.window + cell - 1)).clip(0) // cell
        wanted, marks = np.zeros(-(-total // cell), bool), np.zeros(-(-total // cell), bool)
        spare = self.most * self.hop // cell
        room = spare * 3 // 4
        for count, mark in enumerate(interleaved(marked.labels)):
            cells = slice(*reaches[mark])
            marks[cells] = True
            if room > 0 or count <= marked.labels.max():
                room -= int(np.count_nonzero(~wanted[cells]))
                wanted[cells] = True
        rest = np.flatnonzero(~marks)
        share = (spare - np.count_nonzero(wanted)) / max(len(rest), 1)
        turn = np.arange(len(rest)) // 8  # background is taken eight cells at a time, evenly
        wanted[rest[np.floor((turn + 1) * share) > np.floor(turn * share)]] = True
        edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False)) * cell
        return np.minimum(edges, total).reshape(-1, 2)

    @cached_property
    def starts(self) -> Ints:
        """Each window's first sample."""
        runs = [np.arange(first, last - self.window + 1, self.hop) for first, last in self._runs]
        return np.concatenate(runs)

    @cached_property
    def _rows(self) -> tuple[Points, Ints]:
        """Rows, of which some may straddle two runs, and each window's place among them."""
        runs = [DcBlocker(self.dc_shift).push(self.marked.samples[first:last]) for first, last in self._runs]
        run = np.searchsorted(self._runs[:, 0], self.starts, "right") - 1
        places = self.starts - self._runs[run, 0] + np.cumsum([0, *map(len, runs)])[run]
        windows = sliding_window_view(np.concatenate(runs, dtype=np.float32), self.window)
        if self.front_end is None:
            return windows, places
        parts = np.array_split(places, len(places) * self.window // 2**18 + 1)
        features = [self.front_end.transform(windows[part]).astype(np.float32) for part in parts if len(part)]
        return np.concatenate(features), np.arange(len(places))

    def features(self, which: Ints) -> Points:
        """Of those windows. A waveform's are its samples, less their mean and at unit length."""
        rows, places = self._rows
        return rows[places[which]] if self.front_end else unit(rows[places[which]])

    @cached_property
    def marks(self) -> Ints:
        """The numbers of the marks that lie in the runs."""
        middles = self.marked.bounds.sum(axis=1) // 2
        return np.flatnonzero(np.searchsorted(self._runs.ravel(), middles, "right") % 2)

    @cached_property
    def labels(self) -> Ints:
        """Those marks' labels."""
        return self.marked.labels[self.marks]

    @cached_property
    def anchors(self) -> Ints:
        """For each of `marks`, its window: the middle one or, if the mark is much longer, the loudest."""
        bounds = self.marked.bounds[self.marks]
        starts = (bounds.sum(axis=1) - self.window) // 2
        for mark in np.flatnonzero(np.diff(bounds)[:, 0] > 1.25 * self.window) if self.hop == 1 else ():
            piece = self.marked.samples[slice(*bounds[mark])].astype(np.float64)
            energy = np.convolve(np.square(piece - piece.mean()), np.hanning(self.window), "valid")
            starts[mark] = bounds[mark, 0] + energy.argmax()
        return np.searchsorted(self.starts, starts - self.hop // 2).clip(max=len(self.starts) - 1)

    def around(self, marks: Ints, reach: int) -> Points:
        """Marks x shifts x features: each one's window, and then those up to `reach` hops either side."""
        shifts = sorted(range(-reach, reach + 1), key=abs)
        return self.features((self.anchors[marks, None] + shifts).clip(0, len(self.starts) - 1))

    @cached_property
    def background(self) -> NDArray[np.bool_]:
        """Which windows have their middle in no mark, and are well away from each mark's own window."""
        near = min(self.window, self.marked.length(0.8)) // 2
        own = self.starts[self.anchors, None] + self.window // 2 + (-near, near)
        edges, middles = np.vstack([self.marked.bounds, own]).T, self.starts + self.window // 2
        opened, closed = (np.searchsorted(np.sort(side), middles, "right") for side in edges)
        return opened == closed


def unit(rows: Points) -> Points:
    """Each row less its mean, at length 1. Unlike `unit_energy`, it is quick enough for every window."""
    rows = rows - np.einsum("...i->...", rows)[..., None] / np.float32(rows.shape[-1])
    rows /= np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None] + np.float32(1e-20)
    return rows
