import numpy as np
import pytest

from rcaam.golden.signals import calibration
from rcaam.golden.signals.calibration import LIGHT, TimeGate, delay

HERTZ = np.linspace(50e6, 1.5e9, 101)
CLUTTER = 30 * delay(HERTZ, 10e-9) + 5 * delay(HERTZ, 40e-9)
TARGET = delay(HERTZ, 20e-9) - 0.5 * delay(HERTZ, 21.5e-9)
GATE = TimeGate(HERTZ, 17e-9, 25e-9)


def error(found, wanted):
    """Relative, and away from the band's ends, which no gate can serve."""
    return np.linalg.norm((found - wanted)[10:-10]) / np.linalg.norm(wanted[10:-10])


def test_the_sphere_meets_its_three_textbook_limits():
    sizes = np.array([0.01, 1.03, 100])
    sections = 4 * np.abs(calibration.sphere_echo(sizes * LIGHT / (2 * np.pi), 2)) ** 2
    assert sections == pytest.approx([9 * 0.01**4, 3.65, 1], rel=0.01)


def test_a_large_sphere_reflects_inverted_from_its_near_face():
    hertz = np.array([30e9])
    assert calibration.sphere_echo(hertz, 0.2) == pytest.approx(-0.05 * delay(hertz, -0.2 / LIGHT), rel=0.03)


@pytest.mark.parametrize("periods", [0, 1, -1])
def test_a_gate_keeps_the_inside_only(periods):
    shift = periods * calibration.period(HERTZ)
    gate = TimeGate(HERTZ, GATE.start + shift, GATE.stop + shift)
    assert error(gate(TARGET + delay(HERTZ, 40e-9)), TARGET) < 0.02


def test_drift_is_fitted_outside_the_gate():
    drift = 1.05 * delay(HERTZ, 30e-12)
    measured = (CLUTTER + TARGET) * drift
    assert error(calibration.subtract_background(measured, CLUTTER), TARGET * drift) > 1
    assert error(calibration.subtract_background(measured, CLUTTER, GATE), TARGET * drift) < 0.05


def test_a_target_that_only_dims_the_background_is_not_taken_for_drift():
    through = delay(HERTZ, 21e-9)
    assert error(calibration.calibrate(0.8 * through, through, GATE, None), -0.2 * through) < 0.05


def test_the_gate_is_found_round_the_target_and_not_in_noise():
    noise = np.random.default_rng(0).normal(0, 0.05, (3, len(HERTZ), 2)) @ [1, 1j]
    gate = calibration.find_gate(1.03 * CLUTTER + TARGET + noise, CLUTTER, HERTZ)
    assert 17e-9 < gate.start < 20e-9 and 21.5e-9 < gate.stop < 26e-9
    assert calibration.find_gate(1.03 * CLUTTER + noise, CLUTTER, HERTZ) is None


def test_the_sphere_undoes_the_antenna():
    antenna = (0.2 + HERTZ / 1e9) * np.exp(1j * (HERTZ / 1e9) ** 2)
    sphere = CLUTTER + antenna * calibration.sphere_echo(HERTZ, 0.2) * delay(HERTZ, 20e-9)
    factor = calibration.correction(calibration.calibrate(sphere, CLUTTER, GATE, None), HERTZ, 0.2)
    found = calibration.calibrate(CLUTTER + antenna * TARGET, CLUTTER, GATE, factor)
    assert error(np.abs(found), np.abs(TARGET)) < 0.05
