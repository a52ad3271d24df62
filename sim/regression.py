"""The suites that `rcaam sim` runs."""

import json
from dataclasses import dataclass
from pathlib import Path

from amaranth.lib import wiring

from rcaam.hdl.verilog import convert
from rcaam.sim import runner
from rcaam.sim.benches.designs import GEOMETRIES, ProbedCore, Units
from rcaam.sim.benches.stages.design import front_units

SUITES = ("units", "front", *GEOMETRIES)
"""The memory's units, the sample stages and the detector, or a whole core of the named geometry."""
DEFAULT_SUITES = ("units", "front", "odd", "sampling", "default")


@dataclass(frozen=True)
class Outcome:
    suite: str
    verdicts: list[runner.Verdict]
    figures: list[dict[str, int]]
    """What the tests counted: queries checked and, on the aircraft, the score at each noise level."""


def _subject(suite: str) -> tuple[str | tuple[str, ...], wiring.Component]:
    if suite == "units":
        return "rcaam.sim.benches.units", Units()
    if suite == "front":
        return ("rcaam.sim.benches.stages.bench", "rcaam.sim.benches.events"), front_units()
    return "rcaam.sim.benches.core", ProbedCore(GEOMETRIES[suite])


def run(
    suite: str,
    folder: Path,
    simulator: str = "verilator",
    seed: int = runner.DEFAULT_SEED,
    waves: bool = False,
    only: str | None = None,
) -> Outcome:
    """The options are those of `runner.run`."""
    figures = folder / "figures.jsonl"
    figures.unlink(missing_ok=True)
    bench, design = _subject(suite)
    env = {"RCAAM_GEOMETRY": suite}
    verdicts = runner.run(
        bench, convert(design), folder, env=env, simulator=simulator, seed=seed, waves=waves, only=only
    )
    lines = figures.read_text().splitlines() if figures.exists() else []
    return Outcome(suite, verdicts, [json.loads(line) for line in lines])
