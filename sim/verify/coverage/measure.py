"""Runs the benches on instrumented designs, and reads Verilator's counts."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from rcaam.hdl.core import Core
from rcaam.hdl.verilog import convert
from rcaam.sim import runner
from rcaam.sim.benches.designs import GEOMETRIES
from rcaam.sim.benches.scenarios import everything
from rcaam.sim.board import pins
from rcaam.sim.drivers import verilator
from rcaam.sim.verify import Report
from rcaam.sim.verify.board import desk, scenarios
from rcaam.sim.verify.coverage import designs, points

TARGET = 0.95
_POINTS = {"odd": points.core, "sampling": points.sampling}
_USER = ("--assert", "--coverage-user")
_LINES = ("--coverage-line", "--output-split-cfuncs", "1000", "-MAKEFLAGS", "OPT_FAST=-O0")
"""The compiler would spend minutes on optimising the counters."""


def read(path: Path, modules: str = "unit") -> tuple[Counter[str], Counter[tuple[int, str, str]]]:
    """The hits of each cover point, and those of each block and branch by its line, kind and module.

    Only the modules whose names match the pattern count.
    """
    named: Counter[str] = Counter()
    lines: Counter[tuple[int, str, str]] = Counter()
    for keys, hits in re.findall(r"^C '(.*)' (\d+)$", path.read_text(), re.MULTILINE):
        key = dict(re.findall("\x01([^\x02]*)\x02([^\x01]*)", keys))
        kind, module = key["page"].split("/", 1)
        if kind == "v_user":
            named[key["o"]] += int(hits)
        elif re.search(modules, module):
            lines[int(key["l"]), key["o"], module] += int(hits)
    return named, lines


def judge(
    design: str, named: Counter[str], lines: Counter[tuple[int, str, str]], source: list[str]
) -> Report:
    report = Report([f"{hits:>9,}  {name}" for name, hits in sorted(named.items())])
    report.lines += [f"{design}: {len(+named)} of {len(named)} cover points"] * bool(named)
    report.failures += [f"no bench reaches {name}" for name, hits in named.items() if not hits]
    # Yosys gives each combinational block a dead branch, so that simulators run it at time 0.
    lines = Counter({place: hits for place, hits in lines.items() if "$auto$" not in source[place[0] - 1]})
    if lines:
        missed = sorted(place for place, hits in lines.items() if not hits)
        share = 1 - len(missed) / len(lines)
        report.lines += [
            *(
                f"not reached: line {at}, {kind}, in {module}: {source[at - 1].strip()}"
                for at, kind, module in missed
            ),
            f"{design}: {len(lines) - len(missed):,} of {len(lines):,} blocks and branches, {share:.2%}",
        ]
        report.failures += [f"line coverage of {design} is below {TARGET:.0%}"] * (share < TARGET)
    return report


def _core(suite: str, seed: int, folder: Path) -> Report:
    geometry, verilog = GEOMETRIES[suite], designs.covered(Core(GEOMETRIES[suite]), _POINTS[suite])
    (folder / f"{suite}.v").write_text(verilog)
    library = verilator.build(geometry, "with coverage", lambda: verilog, *_USER, *_LINES)
    with verilator.Player(library) as player:
        player.run(everything(geometry, np.random.default_rng(seed)))
        player.write_coverage(folder / f"{suite}.dat")
    return judge(suite, *read(folder / f"{suite}.dat"), verilog.splitlines())


def _link(seed: int, folder: Path) -> Report:
    verilog = designs.covered(designs.small_link(), points.link)
    verdicts = runner.run(f"{__package__}.link_bench", verilog, folder, seed=seed, flags=_USER)
    failures = [f"{verdict.test}: {verdict.failure}" for verdict in verdicts if verdict.failure]
    return judge("link", *read(folder / "coverage.dat"), []) + Report(failures=failures)


def _board(seed: int, folder: Path) -> Report:
    """All of the top level that is outside the core."""
    verilog, lines = convert(desk.rig()), Counter[tuple[int, str, str]]()
    (folder / "board.v").write_text(verilog)

    def count(name: str, board: desk.Desk) -> None:
        board.pins.write_coverage(folder / "board.dat")
        lines.update(read(folder / "board.dat", r"board(?!.*bridge.{1,6}core)")[1])

    library = pins.simulator("with coverage", lambda: verilog, *_LINES)
    failures = scenarios.failures(library, np.random.default_rng(seed), after=count)
    return judge("board", Counter(), lines, verilog.splitlines()) + Report(failures=failures)


def run(seed: int, folder: Path) -> Report:
    return Report.gather(
        [
            (_board, seed, folder),
            *((_core, suite, seed, folder) for suite in _POINTS),
            (_link, seed, folder / "link"),
        ]
    )
