"""Regenerates the shipped sweeps with NEC-2: `python -m rcaam.golden.signals.solve aircraft|bench`.

It needs the `nec2c` program, which nothing else in the package does.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from pathlib import Path

import numpy as np

from rcaam.golden.signals.patterns import Reals, Sweeps
from rcaam.golden.signals.wires import AIRCRAFT, BENCH, Wires

SEGMENT = 5.5e-3  # an eighth of a wavelength at 7 GHz
RADIUS = 1e-3
SETS = {  # targets, hertz, degrees
    "aircraft": (AIRCRAFT, np.linspace(1e9, 7e9, 601), np.arange(33) * 9 / 10),
    "bench": (BENCH, np.linspace(50e6, 1.5e9, 101), np.arange(-10.0, 11, 5)),
}


def deck(wires: Wires, aspects: Reals, frequency: float) -> str:
    """A horizontally polarised plane wave from each aspect, and the far field sent back along it."""
    cards = ["CE"]
    for tag, (start, end) in enumerate(wires, 1):
        segments = max(1, round(float(np.linalg.norm(end - start)) / SEGMENT))
        cards.append(f"GW {tag} {segments} {' '.join(f'{v:.6f}' for v in (*start, *end))} {RADIUS}")
    cards += ["GE 0", "PT -1", f"FR 0 1 0 0 {frequency / 1e6:.6f} 0"]
    for aspect in aspects:
        cards += [f"EX 1 1 1 0 90 {aspect:.3f} 90", f"RP 0 1 1 1000 90 {aspect:.3f} 0 0"]
    return "\n".join([*cards, "EN", ""])


def backscatter(wires: Wires, aspects: Reals, frequency: float) -> Sweeps:
    """Range times the scattered field over the incident one, in metres, at each aspect."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text(deck(wires, aspects, frequency))
        subprocess.run(["nec2c", "-i", "in", "-o", "out"], cwd=folder, check=True)
        report = Path(folder, "out").read_text()
    rows = re.findall(r"RADIATION PATTERNS.*?\n +90\.00 ([^\n]*)", report, re.DOTALL)
    magnitude, degrees = np.array([row.split()[-2:] for row in rows], float).reshape(len(aspects), 2).T
    return magnitude * np.exp(1j * np.radians(degrees))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    name = parser.parse_args().set
    if not shutil.which("nec2c"):
        parser.error("nec2c is missing: on Debian or Ubuntu, run apt-get install nec2c")
    targets, frequencies, aspects = SETS[name]
    sweeps = []
    with ThreadPoolExecutor(cpu_count()) as pool:
        for label, wires in targets.items():
            sweeps.append(np.transpose(list(pool.map(partial(backscatter, wires, aspects), frequencies))))
            print(f"solved {label}", flush=True)
    np.savez_compressed(
        Path(__file__).resolve().with_name(f"{name}.npz"),
        names=list(targets),
        frequencies=frequencies,
        aspects=aspects,
        sweeps=np.array(sweeps, np.complex64),
    )


if __name__ == "__main__":
    main()
