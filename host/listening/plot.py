"""A picture of a signal with its events."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.golden.events import Samples
from rcaam.listening.listen import Found
from rcaam.listening.marks import Mark
from rcaam.output import atomic_write, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
MOST_EVENTS = 20_000
_COLUMNS = 2048
_KEPT = 2**20
"""This many samples at the beginning are kept whole, for the close-up."""
_CLOSE_EVENTS = 3
_LEGEND_LABELS = 10


class Plot:
    """Takes notes as the signal goes by, in bounded memory."""

    def __init__(self, path: Path, rate: float, title: str) -> None:
        self.path, self.rate, self.title = path, rate, title
        if self.format not in FORMATS:
            raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
        path.parent.stat()  # a missing folder is reported before the listening, not after it
        self._events: list[Found] = []
        self._beginning = np.empty(0, np.int16)
        self._length, self._step = 0, 1
        self._extremes = np.tile([[np.inf], [-np.inf]], _COLUMNS)
        """The least and the greatest of each `_step` samples."""

    @property
    def format(self) -> str:
        return self.path.suffix[1:].lower()

    def watch(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            samples = block[:, 0]
            if self._length < _KEPT:
                self._beginning = np.concatenate([self._beginning, samples])
            while self._length + len(samples) > self._step * _COLUMNS:
                low, high = self._extremes.reshape(2, -1, 2)
                self._extremes[:, : _COLUMNS // 2] = low.min(axis=1), high.max(axis=1)
                self._extremes[:, _COLUMNS // 2 :] = [[np.inf], [-np.inf]]
                self._step *= 2
            columns = np.arange(self._length, self._length + len(samples)) // self._step
            np.minimum.at(self._extremes[0], columns, samples.astype(float))
            np.maximum.at(self._extremes[1], columns, samples.astype(float))
            self._length += len(samples)
            yield block

    def add(self, event: Found) -> None:
        if len(self._events) < MOST_EVENTS:
            self._events.append(event)

    def save(self, labels: Sequence[str], marks: Sequence[Mark]) -> None:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
            figure = Figure((10, 5), dpi=110, layout="constrained")
            self._draw(figure, {label: f"C{number % 10}" for number, label in enumerate(labels)}, marks)
            with atomic_write(self.path, "wb") as file:
                figure.savefig(file, format=self.format)

    def _draw(self, figure: "Figure", colours: dict[str, str], marks: Sequence[Mark]) -> None:
        from matplotlib.patches import Patch

        whole, close = figure.subplots(2, height_ratios=(2, 3))
        low, high = self._extremes[:, : -(-self._length // self._step)] / 2**15
        times = np.arange(len(low)) * self._step / self.rate
        whole.fill_between(times, low, high, color="0.35", linewidth=0.4)
        whole.set(xlim=(0, max(self._length, 1) / self.rate), title=printable(self.title), ylabel="signal")

        kept = len(self._beginning) / self.rate
        shown = [event for event in self._events if event.end <= kept][:_CLOSE_EVENTS]
        first, last = 0.0, kept
        if shown:
            margin = shown[0].end - shown[0].start
            first, last = max(shown[0].start - margin, 0), min(shown[-1].end + margin, kept)
        places = np.arange(round(first * self.rate), round(last * self.rate))
        close.plot(places / self.rate, self._beginning[places] / 2**15, color="0.25", linewidth=0.6)
        close.set(xlim=(first, last), xlabel="seconds", ylabel="signal")
        whole.axvspan(first, last, color="0.9", zorder=0)
        for event in shown:
            close.axvspan(event.start, event.end, color=colours[event.label], alpha=0.2, linewidth=0)
            text, middle = f"{printable(event.label)}\n{event.match:.2f}", (event.start + event.end) / 2
            close.text(middle, 1.01, text, ha="center", va="bottom", transform=close.get_xaxis_transform())

        # Events are triangles above the signal, and marks are bars below it.
        spans = [(mark.start, mark.end - mark.start) for mark in marks[:MOST_EVENTS]]
        shades = [colours.get(mark.label, "black") for mark in marks[:MOST_EVENTS]]
        for axes in (whole, close):
            axes.margins(y=0.15)
            axes.broken_barh(spans, (0.02, 0.04), color=shades, transform=axes.get_xaxis_transform())
        middles = [(event.start + event.end) / 2 for event in self._events]
        heights = [0.95] * len(middles)
        shades = [colours[event.label] for event in self._events]
        whole.scatter(middles, heights, 22, shades, marker="v", transform=whole.get_xaxis_transform())
        keys = [Patch(color=colour, label=printable(label)) for label, colour in colours.items()]
        title = "triangles: events\nbars: marks" if marks else "events"
        figure.legend(handles=keys[:_LEGEND_LABELS], loc="outside right upper", frameon=False, title=title)
