"""The dissertation's codes: a few equal steps of amplitude, three bits a sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rcaam.golden.encoders.base import (
    MULTIPLIER_BITS,
    Encoder,
    check_integers,
    scale_thresholds,
    to_thresholds,
)
from rcaam.golden.encoders.sampler import Floats, Sampler, one_sided
from rcaam.golden.encoders.sections import CODE_BITS, STEPS, Mode, Sections
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import Kind
from rcaam.golden.recall import Bits, Ints

CODES: dict[str, Bits] = {
    name: np.array([[sign == "+" for sign in word] for word in words.split()])
    for name, words in (("gray7", "--- --+ +-+ +-- ++- -+- -++"), ("johnson5", "--+ --- -+- ++- +++"))
}
"""Each step's three bits, lowest step first."""
SPANS = {"energy": (-1.6, 1.6), "standard": (-1.3, 1.3)}
"""The quantiser's range in units of a row's RMS. Inferred: these come closest to the published correlations
between time patterns and between spectra."""


@dataclass(frozen=True, eq=False)
class LevelCode(Encoder):
    """Sample j gives bits 3j to 3j + 2: `CODES[name][number of scaled thresholds that it exceeds]`."""

    thresholds: Ints

    def __post_init__(self) -> None:
        check_integers("thresholds", self.thresholds, (len(CODES[self.name]) - 1,), MULTIPLIER_BITS)

    @classmethod
    def spanning(
        cls, name: str, length: int, span: tuple[float, float] | None = None, normalisation: str = "energy"
    ) -> Self:
        """Equal steps over `span` times each row's RMS, clipped beyond it."""
        edges = np.linspace(*(span or SPANS[normalisation]), len(CODES[name]) + 1)[1:-1]
        return cls(name, Sampler.plain(length, normalisation), to_thresholds(edges / np.sqrt(length)))

    @classmethod
    def fit(cls, name: str, samples: Floats) -> Self:
        return cls.spanning(name, samples.shape[1], normalisation=cls.normalisation_for(samples))

    @staticmethod
    def normalisation_for(samples: Floats) -> str:
        """The steps lie about each row's mean if half of them would otherwise go unused."""
        return "standard" if one_sided(samples) else "energy"

    @property
    def width(self) -> int:
        return CODE_BITS * self.sampler.length

    def _code(self, values: Floats, level: Floats) -> Bits:
        steps = np.zeros(values.shape, np.uint8)
        for edge in scale_thresholds(self.thresholds, level).T:
            steps += values > edge[:, None]
        return CODES[self.name].take(steps, axis=0).reshape(len(values), self.width)

    def _obstacle(self, geometry: Geometry) -> None:
        return None

    def sections(self) -> Sections:
        """The chip always has STEPS steps, so a shorter code repeats its top one."""
        code = CODES[self.name].take(np.arange(STEPS), axis=0, mode="clip").ravel()
        settings = self._settings(
            mode=Mode.LEVELS,
            last_bit=self.width - 1,
            last_row=STEPS - 2,
            code=int(code @ 2 ** np.arange(code.size)),
        )
        thresholds = self.thresholds.take(np.arange(STEPS - 1), mode="clip")
        return settings | {Kind.BIASES: thresholds.astype(np.uint32)}
