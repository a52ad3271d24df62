"""rcaam classify"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rcaam.cli.library import arguments
from rcaam.model import Model, Results
from rcaam.output import csv_cell, printable, progress
from rcaam.readers import Table, blame, hints_from

OUTCOMES = ("correct", "wrong", "unknown")


def _reject(text: str) -> float | str:
    """The model says what is wrong with any value that it cannot take."""
    try:
        return float(text)
    except ValueError:
        return text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With - as DATA, rows are read from standard input, and each is answered as it arrives."
    arguments.add_model(parser)
    arguments.add_data(parser)
    arguments.add_backend(parser)
    parser.add_argument(
        "--reject",
        type=_reject,
        metavar="off|FRACTION",
        help="answer unknown when the best match is below this (default: the model's own threshold)",
    )
    parser.add_argument("--json", action="store_true", help="one JSON object a line, with the final state")


def run(args: argparse.Namespace) -> None:
    model = Model.load(args.model)
    if args.reject is not None:
        model = model.with_reject(args.reject)
    tables = model.stream(args.data, hints_from(args))
    if args.data.is_file() or args.data.is_dir():  # a bad file is refused before a simulator is built
        tables = chain([next(tables)], tables if sys.stdout.isatty() else progress(tables, "rows", size=len))
    outcomes: Counter[tuple[str, str | None]] = Counter()
    notes: dict[str, None] = {}
    with model.open(args.backend, args.port, state=args.json) as classify:
        for index, table in enumerate(tables):
            with blame(args.data):
                answers = classify(table.samples)
            columns = list(_columns(model, table, answers, args.json))
            if not index and not args.json:
                print(",".join(column.name for column in columns))
            sys.stdout.write(_lines(columns, args.json))
            sys.stdout.flush()
            outcomes.update(zip(table.labels or (), answers.labels, strict=False))
            notes |= dict.fromkeys(table.notes)
    for line in chain(_summary(outcomes, model.stored_labels), (f"note: {note}" for note in notes)):
        print(line, file=sys.stderr)


class Column(NamedTuple):
    """One column of the output. Most have few different cells, so each is formatted only once."""

    name: str
    cells: Sequence[str]
    choices: ArrayLike | None = None
    """Each row's place in `cells`. None if `cells` has one for each row."""


def _numbers(name: str, values: ArrayLike, spell: Callable[[float], str] = str) -> Column:
    distinct, choices = np.unique(values, return_inverse=True)
    return Column(name, list(map(spell, distinct.tolist())), choices)


def _columns(model: Model, table: Table, answers: Results, as_json: bool) -> Iterator[Column]:
    recall = answers.recall
    text: Callable[[str], str] = json.dumps if as_json else csv_cell
    fraction: Callable[[float], str] = repr if as_json else "{:.4f}".format
    nothing = "null" if as_json else ""
    unknown = nothing if as_json or "unknown" in model.labels else "unknown"

    def labels(name: str, numbers: ArrayLike, none: str) -> Column:
        return _numbers(
            name, numbers, lambda number: text(model.labels[int(number)]) if number >= 0 else none
        )

    yield labels("label", recall.label, unknown)
    yield _numbers("iterations", recall.iterations)
    yield Column("settled", ("false", "true"), recall.settled.astype(np.intp))
    yield _numbers("match", recall.match, fraction)
    if answers.aspects is not None:
        yield Column("aspect", [f"{a:.3f}" if a == a else nothing for a in answers.aspects.tolist()])
    if recall.cycles is not None:
        yield _numbers("cycles", recall.cycles)
    if table.files is not None:
        yield Column("file", list(map(text, table.files)))
    if as_json:
        digits = np.pad(recall.state.view(np.uint8) + ord("0"), ((0, 0), (1, 1)), constant_values=ord('"'))
        joined, step = digits.tobytes().decode(), digits.shape[1]
        yield Column("state", [joined[at : at + step] for at in range(0, len(joined), step)])
    yield _numbers("row", recall.row)
    yield labels("runner_up", recall.runner_up, nothing)
    yield _numbers("margin", recall.margin, fraction)


def _lines(columns: Sequence[Column], as_json: bool) -> str:
    """All the pieces of all the lines go into one array, so that a single join makes the text."""
    pieces: list[ArrayLike] = []
    for column in columns:
        before = (", " if pieces else "{") + f'"{column.name}": ' if as_json else "," * bool(pieces)
        if column.choices is None:
            pieces += [before, np.array(column.cells, object)]
        else:
            pieces.append(
                np.array([before + cell for cell in column.cells], object)[np.asarray(column.choices)]
            )
    pieces.append("}\n" if as_json else "\n")
    grid = np.empty((np.size(pieces[0]), len(pieces)), object)
    for i, piece in enumerate(pieces):
        grid[:, i] = piece
    return "".join(grid.ravel().tolist())


def _summary(outcomes: Counter[tuple[str, str | None]], known: Sequence[str]) -> Iterator[str]:
    """How the rows that came with a label fared: all together, then label by label."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (truth, answer), rows in outcomes.items():
        if truth:
            counts[truth]["unknown" if answer is None else "correct" if answer == truth else "wrong"] += rows
    if not counts:
        return
    totals = sum(counts.values(), Counter[str]())
    parts = (f"{name} {totals[name]} ({totals[name] / totals.total():.1%})" for name in OUTCOMES)
    yield f"{totals.total()} labelled rows: {', '.join(parts)}"
    width = max(len(printable(label)) for label in counts)
    for label, count in sorted(counts.items()):
        yield f"  {printable(label):<{width}}  " + ", ".join(f"{name} {count[name]}" for name in OUTCOMES)
    if strangers := sorted(set(counts) - set(known)):
        shown = ", ".join(map(repr, strangers[:5])) + (", ..." if len(strangers) > 5 else "")
        yield f"note: the model has no label {shown}"
