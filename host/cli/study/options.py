"""Arguments that `sweep`, `compare` and `report` share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from rcaam.golden.encoders import ENCODERS
from rcaam.golden.errors import InputError
from rcaam.golden.signals.patterns import SNR_LEVELS
from rcaam.readers import add_reading_flags, blame, hints_from
from rcaam.study.runner import Schedule
from rcaam.study.workload import Domain, Workload

MAX_TRIALS = 100_000
MAX_DECIBELS = 200


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high:,}, not {text!r}")
        return int(text)

    return parse


def decibels(text: str) -> float:
    if not abs(value := float(text)) <= MAX_DECIBELS:
        raise argparse.ArgumentTypeError(f"must be from -{MAX_DECIBELS} to {MAX_DECIBELS} dB, not {text}")
    return value


def add_noise(parser: argparse.ArgumentParser, levels: bool = True) -> None:
    if levels:
        parser.add_argument(
            "--snr", type=decibels, nargs="+", metavar="DB", help="noise levels (default: ten, 40 to -6 dB)"
        )
    parser.add_argument(
        "--trials",
        type=whole(1, MAX_TRIALS),
        metavar="N",
        help="noisy copies of each row at each level (default: 10, or fewer for a table of over 150 rows)",
    )
    parser.add_argument("--seed", type=whole(0, 2**32 - 1), default=0, metavar="N", help="of the noise")


def add_tables(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument(
        "train", type=Path, nargs="?", metavar="TRAIN", help="rows to store (default: the simulated aircraft)"
    )
    parser.add_argument(
        "test", type=Path, nargs="?", metavar="TEST", help="labelled rows that are not stored"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(output), metavar="DIR", help=f"(default: {output})"
    )
    add_reading_flags(parser)
    parser.add_argument(
        "--encoder", choices=tuple(ENCODERS), help="the rows' code (default: gray7, or bits if they are bits)"
    )
    parser.add_argument(
        "--bits", type=whole(1, 4096), metavar="N", help="of a projection or thermometer code (default: 300)"
    )
    parser.add_argument(
        "--jobs", type=whole(1, 1024), metavar="N", help="processes to run (default: one a core)"
    )


def schedule(args: argparse.Namespace) -> Schedule:
    levels = getattr(args, "snr", None) or SNR_LEVELS
    return Schedule(tuple(dict.fromkeys(levels)), args.trials, args.seed, getattr(args, "jobs", None) or -1)


def domain(args: argparse.Namespace, most_rows: int, most_bits: int) -> Domain:
    """The user's tables, or the aircraft's time patterns, in the code asked for."""
    if args.train is None:
        workload = Workload.aircraft()
    else:
        workload = Workload.read(args.train, args.test, hints_from(args), most_rows)
    with blame(args.train or "the aircraft"):
        coded = Domain.fit("time", workload, args.encoder, args.bits)
        if coded.encoder.width > most_bits:
            raise InputError(
                f"{coded.encoder.name} codes a row in {coded.encoder.width:,} bits, and this study takes"
                f" at most {most_bits:,}: --encoder projection gives 300"
            )
    return coded
