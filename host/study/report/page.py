"""The report's files: one page with its plots inside, and the numbers as CSV."""

import base64
import io
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rcaam.golden.recall.arithmetic import HARDWARE
from rcaam.output import atomic_write
from rcaam.study import plots
from rcaam.study.report import claims, experiments, figures, published
from rcaam.study.report.experiments import Findings
from rcaam.study.tables import Row, write_csv

MOST_LABELS = 100
"""In target-gains.csv, which has a line for every pair."""


def _embed(draw: Callable[[], Figure]) -> str:
    """As a data URL. Without a date, and with fixed identifiers, one seed always gives the same page."""
    drawing = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "rcaam"}):
        draw().savefig(drawing, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()


def _pictures(findings: Findings, with_published: bool) -> dict[str, str]:
    drawings = {
        "headline": partial(figures.headline, findings),
        "iterations": partial(figures.iterations, findings, with_published),
        "stability": partial(figures.parameter, findings, "stability"),
        "order": partial(figures.parameter, findings, "order"),
        "gains": partial(figures.gains, findings),
        "distributions": partial(figures.distributions, findings, with_published),
        "widths": partial(figures.widths, findings),
        "synergetic": partial(figures.synergetic, findings),
    } | {
        f"{group} {domain.name}": partial(figures.outcomes, findings, names, domain.name)
        for domain in findings.domains
        for group, names in (("memories", figures.MEMORIES), ("others", figures.OTHERS))
    }
    done = findings.schedule.run([partial(_embed, draw) for draw in drawings.values()], "plots")
    return dict(zip(drawings, done, strict=True))


def _tables(findings: Findings, verdicts: list[claims.Claim]) -> dict[str, list[Row]]:
    names = findings.workload.names
    return {
        "scores": [key._asdict() | score.columns() for key, score in findings.scores.items()],
        "claims": [{"claim": c.text, "verdict": c.verdict, "evidence": c.evidence} for c in verdicts],
        "correlations": [
            {
                "form": form.name,
                "threshold": each,
                "pairs_above": form.active(each),
                "cross_gain": form.cross_gain(each),
            }
            for form in findings.forms
            for each in form.thresholds
        ],
        "target-gains": [
            {"form": form.name, "threshold": each, "query": names[query], "stored": names[row], "gain": gain}
            for form in findings.forms
            for each, gains in form.target_gains.items()
            for (query, row), gain in np.ndenumerate(gains[:MOST_LABELS, :MOST_LABELS])
        ],
        "widths": [
            {"network": each.network, **asdict(each.arithmetic), "queries": each.label.total}
            | each.label.columns("same_label")
            | each.state.columns("same_state")
            for each in findings.agreements
        ],
        "attention": [
            {"attention": attention, "queries": rate.total} | rate.columns("named")
            for attention, rate in findings.synergy.favoured.items()
        ],
    }


def write(folder: Path, findings: Findings, with_published: bool) -> Path:
    """`with_published` sets the dissertation's figures beside ours, which suits only its own experiment."""
    verdicts = claims.judge(findings)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"f1": "{:.1f}".format, "f2": "{:.2f}".format}
    html = environment.get_template("page.html.jinja").render(
        findings=findings,
        claims=verdicts,
        published=published if with_published else None,
        pictures=_pictures(findings, with_published),
        experiments=experiments,
        hardware=HARDWARE,
        level_at=claims.level_at,
    )
    for name, rows in _tables(findings, verdicts).items():
        write_csv(folder / f"{name}.csv", rows)
    plots.write_png(folder / "accuracy.png", figures.headline(findings))
    with atomic_write(folder / "index.html") as file:
        file.write(html)
    return folder / "index.html"
