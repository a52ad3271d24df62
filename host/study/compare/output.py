"""The comparison as text, CSV and a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from rcaam.study import plots
from rcaam.study.compare.contest import COSTS, ONE_PASS, Entry, Standings
from rcaam.study.runner import CASCADE, NEAREST
from rcaam.study.tables import aligned, write_csv

_COST_HEADINGS = ("cycles", "no savings", "latency", "multiplies", "word bits")
_HEADER = ("correct %", "wrong %", "unknown %", "iterations", *_COST_HEADINGS)
_PANELS = (
    ("with GI", "correct", "correct (%)"),
    ("without GI", "correct", "correct (%)"),
    ("passes of the algorithm", "iterations", "mean iterations"),
    ("RTL, savings on", "cycles", "cycles a query"),
    ("RTL, savings off", "cycles_without_savings", "cycles a query"),
    ("the dissertation's cost model", "multiplications", "multiplications a query"),
)
"""Each one's title, what it measures, and the label of its axis."""
_KEY = """\
cycles, no savings: a query's clock cycles on the simulated RTL, streaming, with its exact savings on and off.
latency: the cycles that one query takes alone, with the savings.
multiplies, word bits: by the dissertation's cost model, and for plain integer weights in the longest recall.
95 % confidence intervals are in brackets."""


def _line(name: str, entry: Entry) -> list[str]:
    score = entry.score
    costs = map(entry.costs.get, COSTS)
    return [
        name,
        str(score.correct),
        f"{score.wrong.percent:.1f}",
        f"{score.unknown.percent:.1f}",
        f"{score.iterations:.2f}" if score.iterations else "-",
        *("-" if cost is None else f"{cost:.0f}" for cost in costs),
    ]


def text(standings: Standings) -> str:
    """A block for each level and, last because that is what stays on the screen, one for all together."""
    blocks = {
        f"{level:g} dB": {name: entries[level] for name, entries in standings.items()}
        for level in standings[NEAREST]
    }
    if len(blocks) > 1:
        blocks["all levels"] = {
            name: Entry.total(list(entries.values())) for name, entries in standings.items()
        }
    tables = (
        aligned([[title, *_HEADER], *(_line(*named) for named in block.items())])
        for title, block in blocks.items()
    )
    return "\n\n".join([*tables, _KEY])


def _curve(entries: dict[float, Entry], measure: str) -> plots.Curve:
    """It is empty for a cost that was not measured."""
    if measure in COSTS:
        return {level: entry.costs[measure] for level, entry in entries.items() if measure in entry.costs}
    return {level: getattr(entry.score, measure) for level, entry in entries.items()}


def plot(standings: Standings) -> Figure:
    """GI hardly changes the cost, so the costs are those of the networks with it."""
    shown = [name for name in standings if name.endswith(CASCADE) or name == ONE_PASS]
    figure, grid = plots.panels(2, 3, width=3.4)
    for axes, (title, measure, unit) in zip(grid, _PANELS, strict=True):
        curves = {}
        for name in shown:
            base = name.removesuffix(CASCADE)
            curves[base] = _curve(standings[base if title == "without GI" else name], measure)
        plots.against_noise(axes, curves, unit, title)
        if not any(curves.values()):
            axes.text(0.5, 0.5, "not simulated", ha="center", transform=axes.transAxes)
    for axes in grid[:2]:
        axes.set_ylim(min(each.get_ylim()[0] for each in grid[:2]), 102)
    for axes in grid[2:5]:
        axes.set_ylim(bottom=0)
    grid[-1].set_yscale("log")
    return plots.legend(figure, grid)


def write(folder: Path, standings: Standings) -> None:
    rows = [
        {"network": name, "snr_db": level, **entry.score.columns()}
        | {cost: entry.costs.get(cost) for cost in COSTS}
        for name, entries in standings.items()
        for level, entry in entries.items()
    ]
    write_csv(folder / "compare.csv", rows)
    plots.write_png(folder / "compare.png", plot(standings))
