"""One recall, pass by pass, in words and as a picture."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.encoders import Floats
from rcaam.golden.recall import UNKNOWN, fixed
from rcaam.golden.recall.arithmetic import HARDWARE, INFINITE
from rcaam.golden.recall.decode import stored_row
from rcaam.model.model import BACKGROUND, Model
from rcaam.output import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
_DEPTH = 16
"""The picture shows weights down to 2**-_DEPTH of the largest."""
_PASSES_DRAWN = 6
_LABELS_DRAWN = 32


class Explanation:
    """It follows the `fixed` backend, and so the hardware."""

    def __init__(self, model: Model, samples: NDArray[np.floating], truth: str = "") -> None:
        self.model, self.truth = model, truth
        self.features = model.to_features(samples[None])
        self.answers = model.classify(samples[None])
        coded, memory = model.front.encode(self.features)[0], model.memory
        self.passes = (
            fixed.trace(memory, scores=coded) if memory.settings.analog else fixed.trace(memory, coded)
        )
        last = self.passes[-1]
        reached = int(stored_row(model.memory.rows, last.state[None])[0])
        # Rows of about equal weight can add up to one that is not the strongest.
        self.role = "final state" if reached >= 0 else "strongest"
        self.winner = reached if reached >= 0 else int(last.weights.argmax())

    def _row(self, row: int) -> str:
        aspects = self.model.aspects
        aspect = "" if aspects is None or np.isnan(aspects[row]) else f", {aspects[row]:g} degrees"
        return f"row {row} ({printable(self.model.row_labels[row])}{aspect})"

    def verdict(self) -> str:
        recall, settings = self.answers.recall, self.model.memory.settings
        if recall.label[0] != UNKNOWN:
            answer = printable(self.model.labels[recall.label[0]])
        elif reasons := [why for why, rows in self.model.refusals(self.features).items() if rows[0]]:
            answer = f"unknown: the signal {reasons[0]}"
        elif recall.match[0] < settings.reject:
            answer = f"unknown: the best match is below {settings.reject:g}"
        elif self.model.memory.labels[self.winner] == UNKNOWN:
            answer = "unknown: a background row wins"
        else:
            answer = f"unknown: the {settings.decoder} decoder names no label"
        ending = "settled in" if recall.settled[0] else "not settled by"
        truth = f"; labelled {printable(self.truth)}" if self.truth else ""
        return f"{answer} (best match {recall.match[0]:.2f}, {ending} pass {recall.iterations[0]}{truth})"

    def lines(self) -> Iterator[str]:
        for number, step in enumerate(self.passes, 1):
            sizes, leader = np.abs(step.weights), int(np.abs(step.weights).argmax())
            if sizes.any():
                share = f"{sizes[leader] / sizes.sum():.0%} of the weight, among {np.count_nonzero(sizes)}"
                yield f"pass {number}: {self._row(leader)} has {share}"
            else:
                yield f"pass {number}: every weight is zero"
        yield f"answer: {self.verdict()}"

    def figure(self) -> "Figure":
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        shown = sorted({*range(min(len(self.passes), _PASSES_DRAWN - 1)), len(self.passes) - 1})
        with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
            figure = Figure(figsize=(9, 4.8 + 1.1 * len(shown)), layout="constrained")
            top, matches, *panels = figure.subplots(
                2 + len(shown), height_ratios=[2.2, 1.2] + [1] * len(shown)
            )
            figure.suptitle(textwrap.fill(self.verdict(), 90))
            self._draw_input(top)
            self._draw_matches(matches)
            for index, axes in zip(shown, panels, strict=True):
                self._draw_pass(axes, index)
            self._name_labels(panels[-1])
            panels[0].set_title(
                "Weights, as log2 against the largest. Those above the dotted line enter the sum.",
                fontsize=10,
            )
        return figure

    def _draw_input(self, axes: "Axes") -> None:
        rows = np.vstack([self.features, self.model.features[self.winner]])
        sampler, front_end = self.model.encoder.sampler, self.model.front_end
        absolute = sampler.normalisation == "none"
        query, winner = rows if absolute else sampler.normalise(rows)
        axes.plot(query, color="0.45", linewidth=1, label="input")
        axes.plot(winner, color="C3", label=f"{self.role}: {self._row(self.winner)}")
        axes.set(
            xlabel=f"feature of the {front_end.name} front end" if front_end else "sample",
            ylabel="value" if absolute else "value, normalised",
        )
        axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))

    def _draw_matches(self, axes: "Axes") -> None:
        model, reject = self.model, self.model.memory.settings.reject
        if model.memory.settings.analog:
            matches = model.analog.correlations(self.features)[0]
        else:
            matches = 2 * (model.encoder.encode(self.features) == model.memory.rows).mean(axis=1) - 1
        self._draw_rows(axes, matches, 0, (min(matches.min(), 0), 1.02), reject)
        axes.set_ylabel("match")
        line = " Unless one passes the dotted line, the answer is unknown." if reject > -1 else ""
        axes.set_title(f"Each stored row's correlation with the input.{line}", fontsize=10)

    def _draw_pass(self, axes: "Axes", index: int) -> None:
        cost = self.passes[index].cost
        octaves = np.where(cost < INFINITE, (cost.min() - cost) / 2**HARDWARE.fraction_bits, -_DEPTH)
        reach = HARDWARE.reach(self.model.memory) / 2**HARDWARE.fraction_bits
        self._draw_rows(axes, np.maximum(octaves, -_DEPTH), -_DEPTH, (-_DEPTH, 1), -reach)
        axes.set_ylabel(f"pass {index + 1}")

    def _draw_rows(
        self, axes: "Axes", heights: Floats, base: float, limits: tuple[float, float], mark: float
    ) -> None:
        labels = self.model.memory.labels
        order = np.argsort(labels, kind="stable")
        colours = ["C3" if row == self.winner else "C0" for row in order]
        axes.vlines(
            range(len(order)), base, heights[order], colours, linewidth=np.clip(350 / len(order), 1, 8)
        )
        axes.axhline(mark, color="0.3", linestyle=":", linewidth=1)
        if len(self.model.labels) <= _LABELS_DRAWN:
            axes.vlines(np.cumsum(np.unique_counts(labels).counts)[:-1] - 0.5, *limits, "0.85", linewidth=1)
        axes.set(ylim=limits, xlim=(-1, len(order)), xticks=[])

    def _name_labels(self, axes: "Axes") -> None:
        axes.set_xlabel("stored rows, by label")
        if len(self.model.labels) <= _LABELS_DRAWN:
            numbers, counts = np.unique_counts(self.model.memory.labels)
            names = [printable([*self.model.labels, BACKGROUND][number])[:24] for number in numbers]
            crowded = len(names) * max(map(len, names)) > 90
            axes.set_xticks(np.cumsum(counts) - (counts + 1) / 2, names, rotation=90 if crowded else 0)
