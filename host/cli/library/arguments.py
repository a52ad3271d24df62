"""Arguments that several commands share."""

import argparse
from pathlib import Path

from rcaam.backends import BACKENDS
from rcaam.golden.errors import InputError
from rcaam.model.file import is_model
from rcaam.readers import add_reading_flags


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from rcaam fit")


def add_data(parser: argparse.ArgumentParser, training: bool = False) -> None:
    parser.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="a file or folder of signatures, in the form that the model was fitted on",
    )
    add_reading_flags(parser, training)


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        choices=BACKENDS,
        default="fixed",
        help="the hardware's arithmetic in NumPy (default), unbounded integers, simulated RTL, or a board",
    )
    parser.add_argument(
        "--port", help="the board's serial port, or udp://ADDRESS (default: the one board attached)"
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="let -o replace a file that is not a model")


def add_editing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write here instead of replacing MODEL"
    )
    add_force(parser)
    parser.add_argument(
        "--keep-encoder",
        action="store_true",
        help="change only the rows, instead of fitting the edited library afresh with the model's flags",
    )


def spare(source: Path, output: Path) -> None:
    """Refuse an output that would replace an input."""
    if output.exists() and output.samefile(source):
        raise InputError(f"{output}: this is also an input, and would be overwritten")


def check_output(output: Path, force: bool, *sources: Path | None) -> None:
    """A model may replace another model or an empty file, and all else but an input only by force."""
    for source in filter(None, sources):
        spare(source, output)
    if output.is_file() and output.stat().st_size and not force and not is_model(output):
        raise InputError(
            f"{output}: this is not a model, and would be overwritten: choose another -o, or --force"
        )
