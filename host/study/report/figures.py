"""The report's plots."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from rcaam.study import plots
from rcaam.study.report import experiments, published
from rcaam.study.report.experiments import DEFAULT, MATCHED, SYNERGETIC, Findings
from rcaam.study.runner import NEAREST, memory_name
from rcaam.study.scores import OUTCOMES, Rate

MEMORIES = ("di22-GI", "fi12-GI", "ad12-GI", "ECAM", "HCAM5", "HCAM3", NEAREST)
OTHERS = ("ML/BP", "ML/BP 25 hidden", "GI", "BAM", "Hopfield", SYNERGETIC, MATCHED, DEFAULT)
SYNERGETICS = (
    experiments.SYNERGETIC_DIRECT,
    experiments.SYNERGETIC_CODED,
    *map(experiments.gradient_name, experiments.LEARNING_STEPS),
    "di22-GI",
    MATCHED,
)


def _y(measure: str) -> str:
    return "mean iterations" if measure == "iterations" else f"{measure} (%)"


def _curves(
    findings: Findings, names: Iterable[str], measure: str, rows: str = "stored", domain: str = "time"
) -> dict[str, plots.Curve]:
    return {
        name: {level: getattr(score, measure) for level, score in findings.curve(name, rows, domain).items()}
        for name in names
    }


def headline(findings: Findings) -> Figure:
    """The README's picture. Every memory has GI, so that none is flattered."""
    rows, code = findings.splits[-1], findings.domains[0].encoder.name
    names = {
        DEFAULT: "rcaam's default model",
        "di22-GI": f"RCAAM di22-GI ({code})",
        "ECAM-GI": f"ECAM-GI ({code})",
        "HCAM3-GI": f"HCAM-GI, order 3 ({code})",
        "ML/BP 25 hidden": "back-propagation",
        "ad12-GI": "RCAAM ad12-GI (analog)",
        MATCHED: "matched filter (analog)",
    }
    figure, (axes,) = plots.panels(1, 1, width=8.2, height=4.2, beside=0)
    curves = {names[name]: curve for name, curve in _curves(findings, names, "correct", rows).items()}
    plots.against_noise(axes, curves, _y("correct"), f"{findings.workload.source}, {rows} rows")
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    return figure


def outcomes(findings: Findings, names: Sequence[str], domain: str = "time") -> Figure:
    """Correct, wrong and unknown against noise: a row of panels for each split."""
    figure, grid = plots.panels(len(findings.splits), 3, width=3.3, beside=2.5)
    for axes, (rows, outcome) in zip(grid, product(findings.splits, OUTCOMES), strict=True):
        curves = _curves(findings, names, outcome, rows, domain)
        plots.against_noise(axes, curves, _y(outcome), f"{outcome}, {rows} rows")
        axes.set_ylim(-3, 103)
    return plots.legend(figure, grid)


def iterations(findings: Findings, with_published: bool) -> Figure:
    names = ("di22", "fi12", "ad12", "ECAM", "HCAM5")
    figure, grid = plots.panels(1, len(findings.domains), width=3.3 if len(findings.domains) > 1 else 5)
    for axes, domain in zip(grid, findings.domains, strict=True):
        curves = _curves(findings, names, "iterations", domain=domain.name)
        plots.against_noise(axes, curves, _y("iterations"), domain.name)
        if with_published:
            theirs = published.ITERATIONS[domain.name]
            for (name, values), colour in zip(theirs.items(), plots.COLOURS, strict=False):
                axes.plot((40, 0), values, "x", color=colour, markersize=9, label=f"{name}, published")
    return plots.legend(figure, grid)


def parameter(findings: Findings, name: str) -> Figure:
    """Each RCAAM without GI, as its `order` or `stability` changes."""
    rows, measures = findings.splits[-1], ("correct", "wrong", "iterations")
    figure, grid = plots.panels(3, 3, width=3.3, height=2.4)
    for axes, (base, measure) in zip(grid, product(experiments.RCAAMS, measures), strict=True):
        networks = {value: memory_name(each) for value, each in experiments.varied(base, name).items()}
        curves: dict[str, plots.Curve] = {
            f"{level} dB": {
                value: getattr(findings.at(each, level, rows), measure) for value, each in networks.items()
            }
            for level in experiments.SWEEP_LEVELS
        }
        held = f"stability {base.stability}" if name == "order" else f"order {base.order}"
        plots.draw(axes, curves, name, _y(measure), f"{base.network}, {held}")
        axes.set_xticks(list(networks))
    return plots.legend(figure, grid)


def gains(findings: Findings) -> Figure:
    figure, grid = plots.panels(2, 3, width=3.3)
    kinds = (*experiments.GAINS, "momentum")
    cases = product(("di22", "fi12"), ("correct", "unknown", "iterations"))
    for axes, (base, measure) in zip(grid, cases, strict=True):
        names = {f"{base}-GI": "plain"} | {f"{base} {kind}-GI": kind for kind in kinds}
        curves = {names[name]: curve for name, curve in _curves(findings, names, measure).items()}
        plots.against_noise(axes, curves, _y(measure), f"{base}-GI")
    return plots.legend(figure, grid)


def synergetic(findings: Findings) -> Figure:
    figure, grid = plots.panels(1, len(findings.splits), width=4.6, height=3.4, beside=2.6)
    for axes, rows in zip(grid, findings.splits, strict=True):
        curves = _curves(findings, SYNERGETICS, "correct", rows)
        plots.against_noise(axes, curves, _y("correct"), f"{rows} rows")
    return plots.legend(figure, grid)


def distributions(findings: Findings, with_published: bool) -> Figure:
    groups = list(dict.fromkeys(form.kind for form in findings.forms))
    figure, grid = plots.panels(1, len(groups), width=5.5, height=3.4, beside=0)
    thresholds = np.linspace(-0.6, 1, 81)
    for axes, kind in zip(grid, groups, strict=True):
        forms = [form for form in findings.forms if form.kind == kind]
        for form, colour in zip(forms, plots.COLOURS, strict=False):
            axes.plot(thresholds, [form.active(each) for each in thresholds], color=colour, label=form.code)
            if with_published:
                theirs = published.ACTIVE[form.name]
                axes.plot(list(theirs), list(theirs.values()), "x", color=colour, markersize=8)
        axes.set(xlabel="correlation", ylabel="pairs of rows above it (%)")
        axes.set_title(kind, fontsize=10)
        axes.legend(frameon=False, fontsize=9)
    return figure


def widths(findings: Findings) -> Figure:
    figure, grid = plots.panels(1, 2, width=4.6, height=3.4)
    for axes, measure in zip(grid, ("label", "state"), strict=True):
        curves: dict[str, dict[float, Rate]] = {}
        for each in findings.agreements:
            curves.setdefault(each.network, {})[each.arithmetic.weight_bits] = getattr(each, measure)
        plots.draw(axes, curves, "bits of a linear weight", "% of queries", f"same {measure} as exact")
    return plots.legend(figure, grid)
