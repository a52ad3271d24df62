"""rcaam add"""

import argparse
from dataclasses import replace

from rcaam.cli.library import arguments
from rcaam.fitting import add
from rcaam.golden.errors import InputError
from rcaam.model import Model
from rcaam.model.describe import describe
from rcaam.output import editing
from rcaam.readers import blame, hints_from, near_twins


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser, training=True)
    parser.add_argument("--as", dest="name", metavar="LABEL", help="give every new row this label")
    arguments.add_editing(parser)


def run(args: argparse.Namespace) -> None:
    output = args.output or args.model
    with editing(output):
        model = Model.load(args.model)
        arguments.check_output(output, args.force, args.data)
        table = model.read(args.data, hints_from(args))
        with blame(args.data):
            if args.name is not None:
                table = replace(table, labels=[args.name] * len(table))
            if table.labels is None:
                raise InputError("the rows have no labels: give them one with --as LABEL")
            model = add(model, table, args.keep_encoder)
        model.save(output)
    print(describe(model, output, [*table.notes, *near_twins(model.stored_labels)]))
