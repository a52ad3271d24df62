"""rcaam explain"""

import argparse
from pathlib import Path

from rcaam.cli.library import arguments
from rcaam.golden.errors import InputError
from rcaam.model import Model
from rcaam.model.explanation import FORMATS, Explanation
from rcaam.output import atomic_write
from rcaam.readers import blame, hints_from


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    parser.add_argument(
        "--row", type=int, default=0, metavar="K", help="the query, counted from 0 (default: 0)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("explain.png"),
        help="PNG, SVG or PDF (default: explain.png)",
    )


def run(args: argparse.Namespace) -> None:
    kind = args.output.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{args.output}: the picture must be .png, .svg or .pdf")
    model, seen = Model.load(args.model), 0
    for source in (args.model, args.data):
        arguments.spare(source, args.output)
    for table in model.stream(args.data, hints_from(args)):
        if 0 <= (row := args.row - seen) < len(table):
            break
        seen += len(table)
    else:
        raise InputError(f"{args.data}: there is no row {args.row}: they run from 0 to {seen - 1}")
    with blame(args.data):
        explanation = Explanation(model, table.samples[row], table.labels[row] if table.labels else "")
    with atomic_write(args.output, "wb") as file:
        explanation.figure().savefig(file, format=kind, dpi=120)
    print(*explanation.lines(), f"wrote {args.output}", sep="\n")
