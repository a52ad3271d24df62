"""rcaam sweep"""

import argparse
from pathlib import Path

from rcaam.cli.library import arguments
from rcaam.cli.study import options
from rcaam.model import Model
from rcaam.readers import blame, hints_from
from rcaam.study.scores import OUTCOMES, Score
from rcaam.study.sweep import sweep
from rcaam.study.tables import aligned, write_csv
from rcaam.study.workload import Split


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="also write sweep.csv and sweep.png")
    options.add_noise(parser)
    arguments.add_backend(parser)


def run(args: argparse.Namespace) -> None:
    model = Model.load(args.model)
    with blame(args.data):
        table = model.read(args.data, hints_from(args))
        split = Split.from_table("data", table, model.labels, binary=model.encoder.name == "bits")
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
    scores = sweep(model, split, options.schedule(args), args.backend, args.port)
    if args.output:
        _write(args.output, scores, f"{args.model.name} on {args.data.name}")
    lines = [
        [
            f"{level:g}",
            str(score.queries),
            *(str(getattr(score, name)) for name in OUTCOMES),
            f"{score.iterations:.2f}",
        ]
        for level, score in scores.items()
    ]
    print(aligned([["dB", "queries", *(f"{name} %" for name in OUTCOMES), "iterations"], *lines]))
    print("95 % confidence intervals are in brackets.")


def _write(folder: Path, scores: dict[float, Score], title: str) -> None:
    from rcaam.study import plots

    write_csv(folder / "sweep.csv", [{"snr_db": level, **score.columns()} for level, score in scores.items()])
    figure, (axes,) = plots.panels(1, 1, width=5.5, height=4)
    curves = {name: {level: getattr(score, name) for level, score in scores.items()} for name in OUTCOMES}
    plots.against_noise(axes, curves, "% of queries", title)
    plots.write_png(folder / "sweep.png", plots.legend(figure, [axes]))
