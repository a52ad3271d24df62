"""rcaam classify"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rcaam.cli.library import arguments
from rcaam.model import Answers, Model
from rcaam.output import csv_cell, progress
from rcaam.readers import Table, blame

Columns = dict[str, Iterable[str]]


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    arguments.add_backend(parser)
    parser.add_argument("--json", action="store_true", help="one JSON object a line, with the final state")


def run(args: argparse.Namespace) -> None:
    model = Model.load(args.model)
    tables = model.stream(args.data, args.label)
    tables = chain([next(tables)], tables)  # a bad file is refused before a simulator is built
    outcomes: Counter[tuple[str, str | None]] = Counter()
    with model.open(args.backend, args.port, state=args.json) as classify:
        for index, table in enumerate(tables if sys.stdout.isatty() else progress(tables, "rows", size=len)):
            with blame(args.data):
                answers = classify(table.samples)
            columns = _columns(model, table, answers, args.json)
            if args.json:
                line = "{" + ", ".join(f'"{name}": %s' for name in columns) + "}\n"
            else:
                line = ",".join(["%s"] * len(columns)) + "\n"
                sys.stdout.write("" if index else line % tuple(columns))
            sys.stdout.write("".join(map(line.__mod__, zip(*columns.values(), strict=True))))
            outcomes.update(zip(table.labels or (), answers.labels, strict=False))
    sys.stdout.flush()
    _summarise(outcomes, model.labels)


def _spell(values: Sequence[Any], spell: Callable[[Any], str]) -> Iterable[str]:
    """Each distinct value is formatted once."""
    return map({value: spell(value) for value in set(values)}.__getitem__, values)


def _columns(model: Model, table: Table, answers: Answers, as_json: bool) -> Columns:
    recall = answers.recall
    text: Callable[[Any], str] = json.dumps if as_json else csv_cell
    unknown = "null" if as_json else "" if "unknown" in model.labels else "unknown"
    columns: Columns = {
        "label": _spell(answers.labels, lambda label: unknown if label is None else text(label)),
        "iterations": _spell(recall.iterations.tolist(), str),
        "settled": _spell(recall.settled.tolist(), json.dumps),
        "match": _spell(recall.match.tolist(), repr if as_json else "{:.4f}".format),
    }
    if answers.aspects is not None:
        missing = "null" if as_json else ""
        columns["aspect"] = [f"{a:.3f}" if a == a else missing for a in answers.aspects.tolist()]
    if recall.cycles is not None:
        columns["cycles"] = _spell(recall.cycles.tolist(), str)
    if table.files is not None:
        columns["file"] = map(text, table.files)
    if as_json:
        digits = np.pad(recall.state.view(np.uint8) + ord("0"), ((0, 0), (1, 1)), constant_values=ord('"'))
        joined, step = digits.tobytes().decode(), digits.shape[1]
        columns["state"] = [joined[at : at + step] for at in range(0, len(joined), step)]
    return columns


def _summarise(outcomes: Counter[tuple[str, str | None]], known: Sequence[str]) -> None:
    totals = Counter({"correct": 0, "wrong": 0, "unknown": 0})
    for (truth, answer), rows in outcomes.items():
        if truth:
            totals["unknown" if answer is None else "correct" if answer == truth else "wrong"] += rows
    if not totals.total():
        return
    parts = (f"{name} {rows} ({rows / totals.total():.1%})" for name, rows in totals.items())
    print(f"{totals.total()} labelled rows: {', '.join(parts)}", file=sys.stderr)
    if strangers := sorted({truth for truth, _ in outcomes} - {"", *known}):
        shown = ", ".join(map(repr, strangers[:5])) + (", ..." if len(strangers) > 5 else "")
        print(f"note: the model has no label {shown}", file=sys.stderr)
