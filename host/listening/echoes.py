"""Example recordings: simulated aircraft echoes at random times in white noise, as an ADC gives them."""

import numpy as np

from rcaam.golden.events import Samples
from rcaam.golden.signals import aircraft
from rcaam.listening.marks import Mark

RATE = 48_000
"""The real echoes last nanoseconds. Here they are slowed to a sound card's rate."""
_NOISE = 60
_OFFSET = 2500
"""Both in steps of a 12-bit ADC."""


def simulate(
    count: int, gap: int, stored: bool, rng: np.random.Generator, snr_db: float = 3
) -> tuple[Samples, list[Mark]]:
    """Echoes at the stored or the unstored aspects, with `gap` samples between two on average.

    The SNR is the power of an echo over that of the noise, within the echo.
    """
    data = aircraft.load()
    pool = np.flatnonzero(data.stored == stored)
    looks = np.concatenate([rng.permutation(pool) for _ in range(-(-count // len(pool)))])[:count]
    length = data.time_patterns.shape[1]
    starts = np.cumsum(rng.integers(length, 2 * gap - length + 1, count) + length) - length
    signal = rng.standard_normal(starts[-1] + length + gap)
    gain = np.sqrt(length * 10 ** (snr_db / 10))
    signal[starts[:, None] + np.arange(length)] += data.time_patterns[looks] * gain
    codes = np.rint(_OFFSET + _NOISE * signal).clip(0, 4095)
    names = [data.names[label] for label in data.labels[looks]]
    times = zip((starts / RATE).tolist(), ((starts + length) / RATE).tolist(), names, strict=True)
    return ((codes - 2048) * 16).astype(np.int16), list(map(Mark._make, times))
