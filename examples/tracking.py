"""Reruns Kazimierski and Stateczny's experiment on course error, and scores the vote on the aircraft.

usage: python examples/tracking.py [PICTURE.png]
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rcaam.fitting import Options, fit
from rcaam.golden import tracking
from rcaam.golden.grnn import Reals, wrap
from rcaam.golden.signals import aircraft
from rcaam.golden.signals.patterns import add_noise
from rcaam.golden.tracking import Smoother, Vectors
from rcaam.readers import Table

# The ship's scenario is inferred: our copy of the paper has lost digits, and it gives no noise level.
SCAN_SECONDS = 3
TURN_START = 80
TURN_DEGREES = 80
TURN_RATES = (20, 40, 60)  # degrees a minute
VELOCITY_NOISE = 0.2  # of the speed, in each component
RUNS = 100
BY_SMOOTHING = [Smoother(smoothing, 60) for smoothing in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 12, 20)]
BY_WINDOW = [Smoother(20, window) for window in (1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 30)]


class CourseErrors(NamedTuple):
    degrees: Reals
    """The error in each run at each scan."""
    turning: float
    """Its RMS during the turn."""
    steady: float
    """Its RMS on the steady course before the turn."""


def course_errors(rate: float, estimate: Callable[[Vectors], Vectors]) -> CourseErrors:
    turned = np.clip((np.arange(220) - TURN_START) * rate * SCAN_SECONDS / 60, 0, TURN_DEGREES)
    noise = np.random.default_rng(0).normal(0, VELOCITY_NOISE, (RUNS, len(turned), 2)) @ [1, 1j]
    velocity = estimate(np.exp(1j * np.radians(180 + turned)) + noise)
    errors = wrap(np.angle(velocity, deg=True) - 180 - turned)
    turning = errors[:, (turned > 0) & (turned < TURN_DEGREES)]
    steady = errors[:, TURN_START // 2 : TURN_START]
    return CourseErrors(errors, float(np.sqrt(np.mean(turning**2))), float(np.sqrt(np.mean(steady**2))))


def best_filters(filters: list[Smoother]) -> list[Smoother]:
    """At each rate, the filter with the least RMS error during the turn."""
    return [min(filters, key=lambda model: course_errors(rate, model).turning) for rate in TURN_RATES]


def conclusions() -> dict[str, bool]:
    smoothings = [model.smoothing for model in best_filters(BY_SMOOTHING)]
    windows = [model.window for model in best_filters(BY_WINDOW)]
    return {
        "different turn rates need different filters": len(set(zip(smoothings, windows, strict=True))) == 3,
        f"faster turns need a smaller smoothing factor {smoothings}": bool(np.all(np.diff(smoothings) < 0)),
        f"faster turns need a shorter window {windows}": bool(np.all(np.diff(windows) < 0)),
    }


def switched(velocity: Vectors) -> Vectors:
    return tracking.multiple_model(velocity)[0]


def vote_errors(snr_db: float = -6, looks: int = 10, trials: int = 5) -> tuple[float, float]:
    """The share wrong or unknown, singly and by vote, over every run of neighbouring aspects."""
    data = aircraft.load()
    names = np.array(data.names)[data.labels]
    model = fit(Table(data.time_patterns[data.stored], names[data.stored].tolist()), Options())
    by_target = np.arange(len(names)).reshape(len(data.names), -1)
    runs = np.lib.stride_tricks.sliding_window_view(by_target, looks, axis=1)
    runs = np.tile(runs.reshape(-1, looks), (trials, 1))
    noisy = add_noise(data.time_patterns[runs.ravel()], snr_db, np.random.default_rng(0))
    labels = model.classify(noisy).recall.label.reshape(runs.shape)
    truth = np.array([model.labels.index(name) for name in names])[runs]
    votes = tracking.vote(labels, looks)[:, -1]
    return float(np.mean(labels != truth)), float(np.mean(votes != truth[:, -1]))


def draw(path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 5.5), layout="constrained")
    rows = figure.subplots(2, 3, sharex=True, sharey=True)
    groups = (
        {f"smoothing {smoothing}": Smoother(smoothing, 60) for smoothing in (2, 5, 12)},
        {f"window {window}": Smoother(20, window) for window in (3, 8, 20)},
    )
    for row, group in zip(rows, groups, strict=True):
        for axes, rate in zip(row, TURN_RATES, strict=True):
            for name, model in {**group, "multiple model": switched}.items():
                errors = course_errors(rate, model).degrees
                seconds, mean = SCAN_SECONDS * np.arange(errors.shape[1]), errors.mean(axis=0)
                (line,) = axes.plot(seconds, mean, label=name, color="black" if model is switched else None)
                if model is not switched:
                    low, high = mean - errors.std(axis=0), mean + errors.std(axis=0)
                    axes.fill_between(seconds, low, high, color=line.get_color(), alpha=0.15, lw=0)
            axes.set(title=f"{rate}° a minute", xlim=(150, 600))
        row[0].legend(loc="lower left", fontsize="small")
    figure.supxlabel("seconds")
    figure.supylabel("course error in degrees: mean and deviation")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    print(f"RMS course error in degrees: steady, then turning at {TURN_RATES} degrees a minute")
    for model in (*BY_SMOOTHING, *BY_WINDOW, Smoother(3, 10, stages=2), switched):
        results = [course_errors(rate, model) for rate in TURN_RATES]
        name = "multiple model" if model is switched else str(model)
        print(f"  {name:15} {results[0].steady:5.1f}", *(f"{result.turning:5.1f}" for result in results))
    for claim, holds in conclusions().items():
        print(f"{'holds' if holds else 'does not hold'}: {claim}")
    single, voted = vote_errors()
    print(f"aircraft at -6 dB, wrong or unknown: {single:.1%} singly, {voted:.1%} by a vote of ten")
    if len(sys.argv) > 1:
        draw(sys.argv[1])
