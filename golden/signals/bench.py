"""A simulated bench: a cheap network analyser, one antenna, a cluttered room and wire objects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcaam.golden.signals import solved
from rcaam.golden.signals.calibration import LIGHT, delay, sphere_echo
from rcaam.golden.signals.patterns import Sweeps

CABLE = 10e-9
"""Seconds there and back through a metre of coaxial cable."""
DISTANCE = 1.0
"""Metres from the antenna to the stand."""
SPHERE_DIAMETER = 0.2


@dataclass
class Analyser:
    """Each measurement has its own noise and drift, and each object is put down a little differently."""

    rng: np.random.Generator
    snr_db: float = 20
    """The mean object's echo over the noise, at each frequency."""
    gain_drift: float = 0.01
    """The standard deviation of the cable's gain."""
    delay_drift: float = 5e-12
    """That of its delay, in seconds."""
    misplacement: float = 0.03
    """An object stands up to this many metres nearer or further, and is turned by up to 10 degrees."""

    def __post_init__(self) -> None:
        self.names, self.frequencies, _, self._echoes = solved("bench")
        self._antenna = 0.3 / (1 + (250e6 / self.frequencies) ** 4) * np.exp(-self.frequencies / 4e9)

    @cached_property
    def _clutter(self) -> Sweeps:
        """The antenna's own mismatch, the stand, and a dozen walls and shelves behind it."""
        stand = 2 * DISTANCE / LIGHT
        room = zip(self.rng.normal(0, 0.15, 12), stand + self.rng.uniform(4e-9, 40e-9, 12), strict=True)
        echoes = sum(size * delay(self.frequencies, time) for size, time in [(0.03, stand), *room])
        return 0.3 * delay(self.frequencies, 0.4e-9) + self._antenna * echoes

    def empty(self) -> Sweeps:
        return self._measure(np.zeros(len(self.frequencies), complex), DISTANCE)

    def sphere(self) -> Sweeps:
        return self._measure(sphere_echo(self.frequencies, SPHERE_DIAMETER), DISTANCE)

    def object(self, name: str) -> Sweeps:
        echo = self.rng.choice(self._echoes[self.names.index(name)])
        return self._measure(echo, DISTANCE + self.misplacement * self.rng.uniform(-1, 1))

    def _measure(self, echo: Sweeps, distance: float) -> Sweeps:
        hertz = self.frequencies
        scene = self._clutter + self._antenna * echo * delay(hertz, 2 * distance / LIGHT) / distance**2
        cable = self.rng.normal(1, self.gain_drift) * delay(hertz, self.rng.normal(CABLE, self.delay_drift))
        power = np.mean(np.abs(self._antenna * self._echoes / DISTANCE**2) ** 2) / 10 ** (self.snr_db / 10)
        return cable * scene + self.rng.normal(0, np.sqrt(power / 2), (len(echo), 2)) @ [1, 1j]
