"""The command-line flags that settle how a file is read."""

import argparse
from dataclasses import fields

from rcaam.readers.table import Hints


def add_reading_flags(parser: argparse.ArgumentParser, training: bool = False) -> None:
    flags = parser.add_argument_group(
        "reading",
        "Most files need none of these. A COLUMN is a name, first, last, or a number counted from 1.",
    )
    flags.add_argument("--label", metavar="COLUMN", help="the labels' column")
    if training:
        flags.add_argument(
            "--group",
            metavar="COLUMN",
            help="each row's subject or batch, which validation holds out. For files: `folder` (the one "
            "that holds the file) or `name` (up to its first _ or -)",
        )
    for name, summary in (("ignore", "leave this column out"), ("keep", "this column holds samples")):
        flags.add_argument(f"--{name}", metavar="COLUMN", action="append", default=[], help=summary)
    flags.add_argument("--header", choices=("yes", "no"), help="whether the first row of numbers is a header")
    flags.add_argument("--signatures", choices=("rows", "columns"), help="which way a signature runs")
    flags.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    flags.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def hints_from(args: argparse.Namespace) -> Hints:
    """What the flags of `add_reading_flags` say."""
    flags = {field.name for field in fields(Hints)} - {"bits"}  # `--bits` is the width of a code
    return Hints(**{name: value for name, value in vars(args).items() if name in flags})
