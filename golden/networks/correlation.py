"""RCAAM, HCAM and ECAM as networks of a study."""

from functools import cached_property

from rcaam.golden.networks.interface import Answers, Library, Patterns
from rcaam.golden.recall import Recall, Settings, exact, quick
from rcaam.golden.recall.arithmetic import HARDWARE, Arithmetic


class CorrelationMemory:
    """The memory that `settings` describes.

    It runs in `arithmetic`, or in unbounded integers when that is None or there is `momentum`, which the
    hardware lacks. `ad` runs in floating point, with `correlation_offset` taken off each correlation.
    """

    def __init__(
        self,
        library: Library,
        settings: Settings,
        *,
        arithmetic: Arithmetic | None = HARDWARE,
        momentum: float = 0,
        correlation_offset: float = 0,
    ) -> None:
        self.memory = library.memory(settings)
        self.samples = library.patterns.samples
        self.arithmetic = None if momentum else arithmetic
        self.momentum = momentum
        self.correlation_offset = correlation_offset

    @cached_property
    def _fixed(self) -> quick.Network | None:
        return quick.Network(self.memory, self.arithmetic) if self.arithmetic else None

    def recall(self, queries: Patterns) -> Recall:
        if self.memory.settings.analog:
            correlations = queries.samples @ self.samples.T - self.correlation_offset
            return exact.recall_analog(self.memory, correlations, self.momentum)
        if self._fixed:
            return self._fixed.recall(queries.bits)
        return exact.recall(self.memory, queries.bits, self.momentum)

    def answer(self, queries: Patterns) -> Answers:
        recall = self.recall(queries)
        return Answers(recall.label, recall.iterations, recall.state, recall.settled)
