"""The front end for a network analyser: Touchstone sweeps in, calibrated patterns out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rcaam.frontends import touchstone
from rcaam.frontends.base import FrontEnd
from rcaam.golden.errors import InputError
from rcaam.golden.signals import calibration, patterns
from rcaam.golden.signals.calibration import TimeGate
from rcaam.golden.signals.patterns import Reals, Sweeps
from rcaam.output import progress
from rcaam.readers import Schema, Table, folders

_CONTRAST = 4.0
"""The most that is asked of a query's contrast, however clear the training sweeps were."""
_CLUTTER = 0.9
"""If more of the energy than this is common to all sweeps, it is the bench's and not the objects'."""
_SURVEYED = 500_000
"""The gate and the noise level are estimated from whole sweeps of about this many points in all."""


def _complex(samples: NDArray[np.floating]) -> Sweeps:
    """A raw row holds each point's real and imaginary part in turn."""
    return np.ascontiguousarray(samples, np.float64).view(np.complex128)


@dataclass(eq=False)
class SweepPattern(FrontEnd):
    name: ClassVar[str] = "touchstone"
    pattern: str = "spectrum"
    parameter: str = "s11"
    frequencies: Reals = field(default_factory=lambda: np.empty(0))
    background: Sweeps | None = None
    gate: Reals | None = None
    """Start and stop, in seconds."""
    correction: Sweeps | None = None
    start: float = 0.0
    """Where the time pattern looks for its onset from, in seconds."""
    floor: float = 0.0
    """An echo with no more energy than this is an empty bench."""
    contrast: float = 0.0
    """A sweep with less contrast between its gate and other times is noise, however loud."""

    def __post_init__(self) -> None:
        self._apparatus: set[Path] = set()
        self._origin, self._never_empty = "the model", False
        self._sphere: tuple[Sweeps, float | None] | None = None

    @classmethod
    def for_bench(
        cls,
        first: Path,
        pattern: str,
        parameter: str,
        gate: Reals | None,
        background: Path | None,
        reference: Path | None,
        diameter: float | None,
        never_empty: bool = False,
    ) -> Self:
        """An unfitted front end, on the grid of `first`. Folders of backgrounds or spheres are averaged.

        `never_empty` says that every query will hold an object, so that no background is needed.
        """
        frequencies, _ = touchstone.read_sweep(first, parameter)
        touchstone.check_points(first, frequencies)
        self = cls(pattern=pattern, parameter=parameter, frequencies=frequencies, gate=gate)
        self._origin, self._never_empty = str(first), never_empty
        if not self._even and (gate is not None or reference or pattern == "time"):
            raise InputError(f"{first}: --gate, --reference and --front-end time need even steps")
        shortest, longest = calibration.resolution(frequencies), calibration.period(frequencies)
        if gate is not None and not shortest <= gate[1] - gate[0] <= longest:
            raise InputError(
                f"--gate: with {touchstone.describe_grid(frequencies)} it lasts from {shortest * 1e9:.3g} "
                f"to {longest * 1e9:.3g} ns, not {(gate[1] - gate[0]) * 1e9:.3g}"
            )
        if background:
            self.background = _complex(self.read(background).samples).mean(axis=0)
        if reference:
            self._sphere = _complex(self.read(reference).samples).mean(axis=0), diameter
        self._apparatus = apparatus(background, reference)
        return self

    @property
    def _even(self) -> bool:
        grid = self.frequencies
        return touchstone.same_grid(grid, np.linspace(grid[0], grid[-1], len(grid)))

    @property
    def _gate(self) -> TimeGate | None:
        return None if self.gate is None else TimeGate(self.frequencies, *self.gate)

    def reads(self, path: str | Path) -> bool:
        return True  # a table has no frequencies to check, so `read` refuses it by name

    def read(self, path: str | Path) -> Table:
        path = Path(path)
        files = folders.find(path, folders.SWEEPS, self._apparatus)
        if not files or not folders.SWEEPS.fullmatch(files[0].suffix):
            path.stat()
            raise InputError(f"{path}: expected Touchstone sweeps (.s1p, .s2p, ... or .ts)")
        sweeps = np.empty((len(files), len(self.frequencies)), np.complex128)
        for row, file in enumerate(progress(files, "reading")):
            frequencies, values = touchstone.read_sweep(file, self.parameter)
            touchstone.check_points(file, frequencies)
            if not touchstone.same_grid(frequencies, self.frequencies):
                found, wanted = map(touchstone.describe_grid, (frequencies, self.frequencies))
                other = "its points spaced differently" if found == wanted else wanted
                raise InputError(f"{file}: has {found}, but {self._origin} has {other}")
            sweeps[row] = values
        return folders.table_of(path, files, sweeps.view(np.float64))

    def fit(self, samples: Reals, schema: Schema) -> None:
        super().fit(samples, schema)
        sweeps = _complex(samples)
        if not sweeps.any():
            raise InputError(f"{self.parameter} is zero in every sweep; choose another with --parameter")
        survey = sweeps[:: min(len(sweeps), -(-sweeps.size // _SURVEYED))]
        if self.background is None and not self._never_empty:
            self._refuse_clutter(survey)
        if self.gate is None and self.background is not None and self._even:
            found = calibration.find_gate(survey, self.background, self.frequencies)
            self.gate = np.array([found.start, found.stop]) if found else None
        if self._sphere:
            sphere = calibration.calibrate(self._sphere[0], self.background, self._gate, None)
            if not sphere.all():
                raise InputError("--reference: the sphere has no echo; it must not be the background sweep")
            self.correction = calibration.correction(sphere, self.frequencies, self._sphere[1])
        changes = calibration.calibrate(survey, self.background, None, None)
        if self.gate is not None:
            self.start = float(self.gate[0])
        elif self.pattern == "time":
            period = calibration.period(self.frequencies)
            lead = min(20 * calibration.resolution(self.frequencies), period / 4)
            self.start = calibration.strongest_echo(changes, self.frequencies) - lead
        if self.background is not None or self.gate is not None:
            self._fit_detection(samples, survey)

    def _refuse_clutter(self, survey: Sweeps) -> None:
        """Where most of every sweep is the bench itself, an empty bench looks like any of them."""
        echoes = calibration.calibrate(survey, None, self._gate, None)
        if len(survey) > 1 and self._energy(echoes.mean(axis=0)) > _CLUTTER * self._energy(echoes).mean():
            raise InputError(
                "the sweeps are so alike that an empty bench would get a label: give a sweep of it with "
                "--background SWEEP, or say --background none"
            )

    def _fit_detection(self, samples: Reals, survey: Sweeps) -> None:
        """A pattern has unit energy, so an empty bench would otherwise be its noise, scaled up and named."""
        measured = [self._echoes(_complex(batch))[1:] for batch in self._batches(samples)]
        energies, contrasts = np.concatenate(measured, axis=1)
        if not energies.any():
            raise InputError("every sweep equals the background")
        weakest, noise = energies[energies > 0].min(), 0.0
        if (gate := self._gate) and self.background is not None:
            # The noise is what the same gate finds at other times.
            changes = calibration.subtract_background(survey, self.background, gate)
            times = np.arange(1, 8) / 8 * calibration.period(self.frequencies)
            moved = (changes * calibration.delay(self.frequencies, time) for time in times)
            echoes = (calibration.calibrate(sweeps, None, gate, self.correction) for sweeps in moved)
            noise = np.median(list(map(self._energy, echoes)))
            if gate.stop - gate.start < times[2] and energies.max() < 3 * noise:
                time = calibration.strongest_echo(changes, self.frequencies)
                raise InputError(
                    f"--gate: it holds only noise; the strongest echo arrives at {time * 1e9:.3g} ns"
                )
        # Midway in decibels between the weakest example and the noise, but 3 to 10 dB below the example.
        self.floor = float(np.clip(np.sqrt(weakest * noise), weakest / 10, weakest / 2))
        self.contrast = float(min(_CONTRAST, contrasts[energies > 0].min() / 2))

    def _echoes(self, sweeps: Sweeps) -> tuple[Sweeps, Reals, Reals]:
        """The calibrated sweeps, their energies, and how far each stands out from its own noise."""
        gate = self._gate
        if self.background is not None:
            sweeps = calibration.subtract_background(sweeps, self.background, gate)
        echoes = calibration.calibrate(sweeps, None, gate, self.correction)
        return echoes, self._energy(echoes), gate.contrast(sweeps) if gate else np.zeros(len(sweeps))

    def _energy(self, echoes: Sweeps) -> Reals:
        return np.sum(np.abs(echoes * patterns.taper(self.frequencies)) ** 2, axis=-1)

    def _patterns(self, echoes: Sweeps) -> Reals:
        if self.pattern == "spectrum":
            return patterns.band_pattern(echoes * patterns.taper(self.frequencies))
        span = calibration.period(self.frequencies) if self.gate is None else self.gate[1] - self.gate[0]
        samples = round(span / patterns.sample_period(self.frequencies))
        return patterns.time_pattern(patterns.time_response(echoes, self.frequencies, self.start, samples))

    def _features(self, samples: Reals) -> Reals:
        sweeps = _complex(samples)
        echoes, energy, contrast = self._echoes(sweeps)
        varies = np.any(sweeps != sweeps[:, :1], axis=1)
        present = (energy > self.floor) & (contrast >= self.contrast) & varies
        return self._patterns(echoes) * present[:, None]

    def describe(self) -> str:
        steps = [f"{self.pattern} pattern of {self.parameter}", touchstone.describe_grid(self.frequencies)]
        if self.background is not None:
            steps.append("background subtracted")
        if self.correction is not None:
            steps.append("corrected by a sphere")
        if self.gate is not None:
            steps.append(f"gate {self.gate[0] * 1e9:.4g}:{self.gate[1] * 1e9:.4g} ns")
        return ", ".join(steps)


def apparatus(*paths: Path | None) -> set[Path]:
    """The background and sphere files. They are no examples, even if they are kept in the training folder."""
    return {file.resolve() for path in paths if path for file in folders.find(path, folders.SWEEPS)}
