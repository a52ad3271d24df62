"""rcaam track"""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rcaam.cli.library import arguments
from rcaam.golden import tracking
from rcaam.golden.errors import InputError
from rcaam.golden.grnn import Reals, wrap
from rcaam.golden.recall import UNKNOWN, Ints
from rcaam.model import Model
from rcaam.output import csv_cell, progress
from rcaam.readers import blame, hints_from


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    arguments.add_backend(parser)
    parser.add_argument("--looks", type=int, default=10, metavar="K", help="looks in a vote (default: 10)")
    group = parser.add_argument_group(
        "one filter", "By default the best of five filters is chosen at each look."
    )
    group.add_argument("--smoothing", type=float, metavar="LOOKS", help="the kernel's deviation")
    group.add_argument("--window", type=int, metavar="LOOKS", help="its length (default: three deviations)")
    group.add_argument("--stages", type=int, choices=(1, 2), help="filter once (default) or twice")
    parser.add_argument("--json", action="store_true", help="one JSON object a look")


def _bank(args: argparse.Namespace) -> tuple[tracking.Smoother, ...]:
    if args.smoothing is None:
        if args.window is not None or args.stages:
            raise InputError("--window and --stages need --smoothing")
        return tracking.BANK
    if not 0.1 <= args.smoothing <= 300:
        raise InputError(f"--smoothing must be from 0.1 to 300 looks, not {args.smoothing:g}")
    window = round(3 * args.smoothing) + 1 if args.window is None else args.window
    if not 1 <= window <= 1000:
        raise InputError(f"--window must be from 1 to 1000 looks, not {window}")
    return (tracking.Smoother(args.smoothing, window, args.stages or 1),)


@dataclass(frozen=True)
class _Looks:
    """What is kept of each look once its samples have been classified. Missing values are "" or NaN."""

    labels: Ints
    aspects: Reals
    true_labels: NDArray[np.str_]
    true_aspects: Reals
    files: NDArray[np.str_]


def _classify(model: Model, args: argparse.Namespace) -> _Looks:
    tables = model.stream(args.data, hints_from(args))
    tables = chain([next(tables)], tables)  # a bad file is refused before a simulator is built
    batches = []
    with model.open(args.backend, args.port, state=False) as classify:
        for table in progress(tables, "batches"):
            with blame(args.data):
                answers = classify(table.samples)
            found = (answers.recall.label, answers.aspects, table.labels, table.aspects, table.files)
            blanks = (np.full(len(table), blank) for blank in (UNKNOWN, np.nan, "", np.nan, ""))
            batches.append(
                [blank if x is None else np.asarray(x) for x, blank in zip(found, blanks, strict=True)]
            )
    return _Looks(*map(np.concatenate, zip(*batches, strict=True)))


def run(args: argparse.Namespace) -> None:
    if args.looks < 1:
        raise InputError(f"--looks must be at least 1, not {args.looks}")
    bank = _bank(args)
    model = Model.load(args.model)
    looks = _classify(model, args)
    votes = tracking.vote(looks.labels, min(args.looks, len(looks.labels)))
    summary = _label_errors(model, looks, votes)

    text: Callable[[str], str] = json.dumps if args.json else csv_cell
    missing = "null" if args.json else ""
    unknown = missing if args.json or "unknown" in model.labels else "unknown"
    names = np.array([*map(text, model.labels), unknown], object)
    columns: dict[str, Iterable[object]] = {
        "look": range(1, len(votes) + 1),
        "label": names[looks.labels],
        "vote": names[votes],
    }
    if model.aspects is not None:
        smoothed, chosen = tracking.smooth_aspects(looks.aspects, looks.labels, votes, bank)
        if not np.any(model.aspects < 0):
            smoothed = smoothed.round(3) % 360
        for name, degrees in (("aspect", looks.aspects), ("smoothed", smoothed)):
            columns[name] = (f"{angle:.3f}" if angle == angle else missing for angle in degrees.tolist())
        filters = np.array([*(text(str(choice)) for choice in bank), missing], object)
        columns["filter"] = filters[np.where(np.isnan(smoothed), -1, chosen)]
        summary += _aspect_errors(looks, smoothed)
    if looks.files[0]:
        columns["file"] = map(text, looks.files.tolist())

    if args.json:
        line = "{" + ", ".join(f'"{name}": %s' for name in columns) + "}\n"
    else:
        line = ",".join(["%s"] * len(columns)) + "\n"
        sys.stdout.write(line % tuple(columns))
    sys.stdout.writelines(map(line.__mod__, zip(*columns.values(), strict=True)))
    sys.stdout.flush()
    sys.stderr.write(summary)


def _label_errors(model: Model, looks: _Looks, votes: Ints) -> str:
    if not (known := looks.true_labels != "").any():
        return ""
    names = np.array([*model.labels, ""])
    single, voted = (np.mean((names[given] != looks.true_labels)[known]) for given in (looks.labels, votes))
    return f"{known.sum()} labelled looks: wrong or unknown {single:.1%} singly, {voted:.1%} by vote\n"


def _aspect_errors(looks: _Looks, smoothed: Reals) -> str:
    errors = wrap(np.array([looks.aspects, smoothed]) - looks.true_aspects)
    errors = errors[:, ~np.isnan(errors).any(axis=0)]
    if not errors.size:
        return ""
    single, filtered = np.sqrt(np.mean(errors**2, axis=1))
    return f"aspect error (RMS): {single:.2f} degrees singly, {filtered:.2f} smoothed\n"
