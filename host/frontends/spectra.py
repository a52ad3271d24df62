"""Front ends that measure the power in bands of frequency, for sound and vibration. They ignore a shift."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rcaam.frontends.base import FrontEnd
from rcaam.golden.errors import InputError
from rcaam.golden.signals.patterns import Reals
from rcaam.readers import Schema

MIN_SAMPLES = 32
_QUIET_ENDS = 0.002
"""The share of a recording's energy that may lie before its first frame, and after its last."""
_SPEECH_RATE = 8000
"""The mel scale needs a sample rate. Rows that have none are taken to have this."""


@dataclass(eq=False)
class LogSpectrum(FrontEnd):
    """The logarithm of the power in equal bands, averaged over the whole row (Welch's method)."""

    name: ClassVar[str] = "log-spectrum"
    any_length: ClassVar[bool] = True
    normalisation: str = "standard"
    """Anything but `none` divides each row by its power. An offset is always ignored."""
    channels: int = 1
    iq: bool = False
    window: int = 0
    """Samples in each transform. One window starts half way through the one before."""
    rate: int = 0
    floor: float = 1e-5
    """A band weaker than this share of a row's mean power counts as that strong."""

    def fit(self, samples: Reals, schema: Schema) -> None:
        super().fit(samples, schema)
        self.channels, self.iq, self.rate = schema.channels, schema.iq, schema.rate or 0
        length = self.length // schema.planes
        if length < MIN_SAMPLES:
            raise InputError(f"a {self.name} needs at least {MIN_SAMPLES} samples a channel, not {length}")
        self.window = max(1 << self._window(length).bit_length() - 1, MIN_SAMPLES // 2)

    def _window(self, length: int) -> int:
        return min(length // 2, 256 if self.channels * (1 + self.iq) <= 2 else 64)

    def _features(self, samples: Reals) -> Reals:
        signals = Schema(channels=self.channels, iq=self.iq).signals(samples)
        half = self.window // 2
        # Mirroring the ends lets the first and last samples count without adding a step.
        ends = half // 2, max(half // 2 + -signals.shape[2] % half, self.window - signals.shape[2])
        padded = np.pad(signals, ((0, 0), (0, 0), ends), "symmetric")
        windows = sliding_window_view(padded, self.window, axis=2)[:, :, ::half]
        windows = (windows - windows.mean(axis=3, keepdims=True)) * np.hanning(self.window + 2)[1:-1]
        spectra = np.fft.fftshift(np.fft.fft(windows), 3) if self.iq else np.fft.rfft(windows)[..., 1:]
        power = self._pool(np.square(spectra.real) + np.square(spectra.imag)).reshape(len(samples), -1)
        level = np.maximum(power.mean(axis=1, keepdims=True), 1e-300)
        return np.log(power / level + self.floor) + (np.log(level) if self.normalisation == "none" else 0)

    def _pool(self, power: Reals) -> Reals:
        """Sums up the power, which is rows x channels x windows x frequencies, over time."""
        sounding = power.any(axis=(1, 3)).sum(axis=1)  # the zeros that pad a recording do not count
        return power.sum(axis=2) / np.maximum(sounding, 1)[:, None, None]

    def describe(self) -> str:
        return f"log-spectrum: the mean power at each frequency of a {self.window}-point FFT"


@dataclass(eq=False)
class Spectrogram(LogSpectrum):
    """The logarithm of the power in mel bands, in equal frames from a sound's start to its end.

    Mel bands widen with frequency, as hearing's do. A slow and a quick saying of a word give the same frames.
    """

    name: ClassVar[str] = "spectrogram"
    bands: int = 16
    frames: int = 12
    trims: bool = True
    """Whether the frames run from the sound's start to its end, rather than across the whole row."""

    def _window(self, length: int) -> int:
        return min(length // 6, max(round(0.04 * (self.rate or _SPEECH_RATE)), MIN_SAMPLES))

    @cached_property
    def _bands(self) -> Reals:
        """Frequencies x bands: overlapping triangles."""
        bins = self.window if self.iq else self.window // 2
        hertz = np.linspace(0, (self.rate or _SPEECH_RATE) / 2, bins + 1)[1:]
        scale = hertz if self.iq else np.log1p(hertz / 700)
        centres, step = np.linspace(scale[0], scale[-1], min(self.bands, bins // 2), retstep=True)
        return np.maximum(1 - np.abs(scale[:, None] - centres) / step, 0)

    def _pool(self, power: Reals) -> Reals:
        bands = power @ self._bands
        windows = np.arange(bands.shape[2])
        first, last = windows[:1], windows[-1:]
        if self.trims:
            energy = np.cumsum(bands.sum(axis=(1, 3)), axis=1)
            first = (energy >= _QUIET_ENDS * energy[:, -1:]).argmax(1)
            last = (energy >= (1 - _QUIET_ENDS) * energy[:, -1:]).argmax(1)
        centres, steps = np.linspace(first, last, self.frames, retstep=True, axis=1)
        # Each frame is a triangular average of the windows about its centre.
        reach = np.maximum(steps, 1)[:, None, None]
        weights = np.maximum(1 - np.abs(centres[..., None] - windows) / reach, 0)
        return (weights / weights.sum(axis=2, keepdims=True))[:, None] @ bands

    def describe(self) -> str:
        bands = self._bands.shape[1]
        return f"spectrogram: {bands} bands of a {self.window}-point FFT, in {self.frames} frames"
