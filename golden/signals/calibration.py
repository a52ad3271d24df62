"""From what a network analyser measured to the target's own echo: background, drift, gate and sphere."""

from dataclasses import dataclass

import numpy as np

from rcaam.golden.signals.patterns import Reals, Sweeps, taper

LIGHT = 299_792_458.0
_DRIFT_TERMS = 4
"""Drift multiplies the background by a cubic in frequency: a change of gain, tilt and cable length."""
_WEAK_RESPONSE = 0.05
"""Below this share of its peak, the system's response is not divided out in full: only noise is there."""


def _transform(sweeps: Sweeps, frequencies: Reals) -> Sweeps:
    """The complex envelope in time. Padding it at least twice keeps the band's two ends from mixing."""
    return np.fft.ifft(sweeps * taper(frequencies), 1 << (2 * len(frequencies)).bit_length())


def period(frequencies: Reals) -> float:
    """Seconds after which the time response of an evenly spaced sweep repeats."""
    return float((len(frequencies) - 1) / (frequencies[-1] - frequencies[0]))


def resolution(frequencies: Reals) -> float:
    """Seconds between two echoes that the band can just tell apart."""
    return float(1 / (frequencies[-1] - frequencies[0]))


def delay(frequencies: Reals, seconds: float) -> Sweeps:
    return np.exp(-2j * np.pi * frequencies * seconds)


def time_profile(sweeps: Sweeps, frequencies: Reals) -> tuple[Reals, Reals]:
    """Times over one period, and the power at each, averaged as if all sweeps were equally strong."""
    power = np.abs(_transform(np.atleast_2d(sweeps), frequencies)) ** 2
    power /= np.maximum(power.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return np.linspace(0, period(frequencies), power.shape[1], endpoint=False), power.mean(axis=0)


def strongest_echo(sweeps: Sweeps, frequencies: Reals) -> float:
    times, power = time_profile(sweeps, frequencies)
    return float(times[power.argmax()])


@dataclass(frozen=True, eq=False)
class TimeGate:
    """Keeps what arrives between two times, in seconds, with cosine edges just outside them."""

    frequencies: Reals
    start: float
    stop: float

    def __call__(self, sweeps: Sweeps) -> Sweeps:
        # An echo in the middle of the gate must come through unchanged, even at the ends of the band.
        echo = delay(self.frequencies, (self.start + self.stop) / 2)
        return self._windowed(sweeps) * (echo / self._windowed(echo))

    def contrast(self, sweeps: Sweeps) -> Reals:
        """The mean power in the gate over the median power at any time. Noise alone gives about 1.4."""
        power = np.abs(_transform(sweeps, self.frequencies)) ** 2
        inside = np.average(power, axis=-1, weights=self._window(power.shape[-1]))
        return inside / np.maximum(np.median(power, axis=-1), np.finfo(float).tiny + 1e-12 * inside)

    def _window(self, points: int) -> Reals:
        whole, middle = period(self.frequencies), (self.start + self.stop) / 2
        times = np.linspace(0, whole, points, endpoint=False)
        outside = np.abs((times - middle + whole / 2) % whole - whole / 2) - (self.stop - middle)
        return np.cos(np.pi / 2 * np.clip(outside / resolution(self.frequencies), 0, 1)) ** 2

    def _windowed(self, sweeps: Sweeps) -> Sweeps:
        envelope = _transform(sweeps, self.frequencies)
        return np.fft.fft(envelope * self._window(envelope.shape[-1]))[..., : len(self.frequencies)]


def subtract_background(sweeps: Sweeps, background: Sweeps, gate: TimeGate | None = None) -> Sweeps:
    """Take the empty bench off each sweep.

    Clutter is usually far stronger than the target, so a drift of 1 % leaves as much behind as the target
    gives. With a gate, each sweep's drift is fitted to what arrives outside it, where the target is not.
    """
    if gate is None:
        return sweeps - background
    return _remove_drift(sweeps - background, background, gate.frequencies, gate)


def _remove_drift(changes: Sweeps, background: Sweeps, frequencies: Reals, gate: TimeGate | None) -> Sweeps:
    drifts = background * np.vander(np.linspace(-1, 1, len(frequencies)), _DRIFT_TERMS).T
    weights = taper(frequencies)
    seen = (drifts if gate is None else drifts - gate(drifts)) * weights
    observed = (changes if gate is None else changes - gate(changes)) * weights
    # If the background lies wholly inside the gate, nothing tells drift from target: assume no drift.
    prior = 1e-4 * (drifts * weights) @ (drifts * weights).conj().T
    return changes - observed @ seen.conj().T @ np.linalg.pinv(seen @ seen.conj().T + prior) @ drifts


def find_gate(sweeps: Sweeps, background: Sweeps, frequencies: Reals) -> TimeGate | None:
    """The shortest gate that holds every clear echo that the background lacks, or None if there is none."""
    changes = sweeps - background
    times, power = time_profile(_remove_drift(changes, background, frequencies, None), frequencies)
    clear = times[power > max(10 * np.median(power), 0.02 * power.max())]
    if not len(clear):
        return None
    whole, margin = period(frequencies), resolution(frequencies)
    gaps = np.diff(clear, prepend=clear[-1] - whole)
    start, width = clear[gaps.argmax()], whole - gaps.max()
    # More room after than before: resonances ring on below the threshold.
    gate = TimeGate(frequencies, start - margin, start + 1.25 * width + 2 * margin)
    return gate if gate.stop - gate.start < whole / 2 else None


def sphere_echo(frequencies: Reals, diameter: float) -> Sweeps:
    """Mie's backscatter from a metal sphere, in metres, with the phase of its centre."""
    from scipy.special import spherical_jn, spherical_yn

    size = np.maximum(np.pi * diameter * frequencies / LIGHT, 1e-6)[:, None]
    n = np.arange(1, int(size.max() + 4 * size.max() ** (1 / 3) + 3))
    with np.errstate(all="ignore"):  # high orders overflow at low frequencies, where their terms are nil
        hankel = spherical_jn(n, size) - 1j * spherical_yn(n, size)
        slope = spherical_jn(n, size, True) - 1j * spherical_yn(n, size, True)
        terms = (-1.0) ** n * (2 * n + 1) / (size * hankel * (hankel + size * slope))
    return -diameter / 4 * np.nansum(terms, axis=1) / size[:, 0]


def correction(sphere: Sweeps, frequencies: Reals, diameter: float | None) -> Sweeps:
    """The factor that undoes the antennas and cables, from a sphere's gated echo.

    Without a diameter the sphere counts as a perfect point reflector. The delay to the sphere is left in,
    so that one gate serves before and after the correction.
    """
    response = sphere if diameter is None else sphere / sphere_echo(frequencies, diameter)
    response = response / delay(frequencies, strongest_echo(response, frequencies))
    weak = _WEAK_RESPONSE * np.abs(sphere).max()
    return response.conj() / np.maximum(np.abs(response), weak * np.abs(response / sphere)) ** 2


def calibrate(
    sweeps: Sweeps, background: Sweeps | None, gate: TimeGate | None, factor: Sweeps | None
) -> Sweeps:
    """The dissertation's chain: subtract, correct, gate. Each step is skipped if its argument is None."""
    if background is not None:
        sweeps = subtract_background(sweeps, background, gate)
    if factor is not None:
        sweeps = sweeps * factor
    return sweeps if gate is None else gate(sweeps)
