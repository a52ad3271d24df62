"""From a frequency sweep to the return in time, and from a return to its time or spectrum pattern.

Every function works along the last axis, on one signal or a table of them.
"""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Sweeps = NDArray[np.complex128]

RETURN_SAMPLES = 820
PATTERN_SAMPLES = 100
SPECTRUM_POINTS = 1358
SPECTRUM_BINS = slice(17, 117)
ONSET = 0.15
"""A return begins at its first sample above this share of its peak (inferred)."""
SNR_LEVELS = (40, 30, 20, 14, 10, 6, 3, 0, -3, -6)
"""The dissertation's noise levels, in decibels."""


def unit_energy(signals: Reals) -> Reals:
    """Each signal scaled to a length of 1. Silence stays silent."""
    lengths = np.linalg.norm(signals, axis=-1, keepdims=True)
    return signals / np.where(lengths > 0, lengths, 1)


def add_noise(signals: Reals, snr_db: float | Reals, rng: np.random.Generator) -> Reals:
    """White Gaussian noise at one level, or at one for each signal, then unit energy again."""
    variance = np.mean(signals**2, axis=-1) / 10 ** (np.asarray(snr_db) / 10)
    return unit_energy(signals + np.sqrt(variance)[..., None] * rng.standard_normal(signals.shape))


def taper(frequencies: Reals) -> Reals:
    """A Gaussian across the band, two deviations out at each edge (inferred)."""
    low, high = frequencies[0], frequencies[-1]
    return np.exp(-0.5 * ((frequencies - (low + high) / 2) / ((high - low) / 4)) ** 2)


def sample_period(frequencies: Reals) -> float:
    """Seconds between the samples of a return: 12.21 ps for 1 to 7 GHz, and in proportion for other bands."""
    return float((len(frequencies) - 1) / (frequencies[-1] - frequencies[0]) / _transform_points(frequencies))


def _transform_points(frequencies: Reals) -> int:
    """The dissertation pads 601 frequencies to 8,192 points. Other sweeps are padded in proportion."""
    return round((len(frequencies) - 1) * 8192 / 600)


def time_response(sweeps: Sweeps, frequencies: Reals, start: float, samples: int) -> Reals:
    """The tapered, zero-padded, real inverse FFT of evenly spaced sweeps, gated to begin at `start` seconds.

    The carrier is put back after the transform, so the band need not begin at a multiple of its step. A
    band narrower than the dissertation's 1 to 7 is moved down to that ratio, or the samples would alias.
    """
    weights = taper(frequencies)
    delayed = sweeps * (weights / weights.sum() * np.exp(2j * np.pi * frequencies * start))
    steps = np.arange(samples)
    transform = np.fft.ifft(delayed, _transform_points(frequencies), norm="forward")
    envelope = transform.take(steps, axis=-1, mode="wrap")
    carrier = min(frequencies[0], (frequencies[-1] - frequencies[0]) / 6)
    return (envelope * np.exp(2j * np.pi * carrier * sample_period(frequencies) * steps)).real


def onset(returns: Reals) -> NDArray[np.intp]:
    magnitudes = np.abs(returns)
    return np.argmax(magnitudes > ONSET * magnitudes.max(axis=-1, keepdims=True), axis=-1)


def time_pattern(returns: Reals, start: NDArray[np.intp] | None = None) -> Reals:
    """Every second sample from `start` or the onset, 100 in all. Past the return's end they are zero."""
    places = (onset(returns) if start is None else start)[..., None] + 2 * np.arange(PATTERN_SAMPLES)
    last = returns.shape[-1] - 1
    return unit_energy(np.take_along_axis(returns, np.minimum(places, last), axis=-1) * (places <= last))


def band_pattern(spectra: Sweeps) -> Reals:
    """Magnitudes at unit energy. More than 100 are pooled by power, so that no narrow line is missed."""
    bins = spectra.shape[-1]
    edges = np.linspace(0, bins, min(bins, PATTERN_SAMPLES) + 1).astype(int)
    return unit_energy(np.sqrt(np.add.reduceat(np.abs(spectra) ** 2, edges[:-1], axis=-1) / np.diff(edges)))


def spectrum_pattern(returns: Reals, points: int = SPECTRUM_POINTS, bins: slice = SPECTRUM_BINS) -> Reals:
    """Fourier magnitudes, which a delay leaves alone. By default, 1 to 7 GHz of an aircraft return."""
    return band_pattern(np.fft.rfft(returns, points)[..., bins])
