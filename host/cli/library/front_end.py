"""The flags of `rcaam fit` that choose a front end, and the one that the kind of input calls for."""

import argparse
import re
from pathlib import Path

import numpy as np

from rcaam.fitting.options import FRONT_ENDS
from rcaam.frontends import FrontEnd
from rcaam.frontends.images import IntegralScan
from rcaam.frontends.sweeps import SweepPattern, apparatus
from rcaam.golden.errors import InputError
from rcaam.golden.images.scan import MEASURES
from rcaam.golden.signals.patterns import Reals
from rcaam.readers import folders

_BENCH_OPTIONS = ("parameter", "gate", "reference", "sphere_diameter")
_NO_BACKGROUND = Path("none")


def _parameter(text: str) -> str:
    if not re.fullmatch(r"s[1-9][1-9]", text.lower()):
        raise argparse.ArgumentTypeError(f"expected a parameter such as s11 or s21, not {text!r}")
    return text.lower()


def _gate(text: str) -> Reals:
    try:
        parts = text.split(":" if ":" in text else ",")
        start, stop = (float(part.strip().removesuffix("ns")) for part in parts)
    except ValueError:
        start = stop = np.nan
    if not -np.inf < start < stop < np.inf:
        raise argparse.ArgumentTypeError(f"expected START:STOP in nanoseconds, such as 14:22, not {text!r}")
    return np.array([start, stop]) * 1e-9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("front end")
    group.add_argument(
        "--front-end",
        choices=FRONT_ENDS,
        default="auto",
        help="the features to make of raw input (auto: spectrum for Touchstone sweeps, integral-scan for "
        "images, and otherwise what validates best)",
    )
    group.add_argument(
        "--background",
        type=Path,
        metavar="PATH",
        help="examples of nothing there, in the same form as TRAIN; for sweeps, the empty bench or `none`",
    )
    group.add_argument("--measure", choices=MEASURES, help="the integral scan's measure (default: frequency)")
    group = parser.add_argument_group("network analyser")
    group.add_argument("--parameter", type=_parameter, metavar="s11|s21", help="what to read (default: s11)")
    group.add_argument(
        "--gate",
        type=_gate,
        metavar="START:STOP",
        help="keep echoes between these times, in nanoseconds (default: found from the background)",
    )
    group.add_argument(
        "--reference",
        type=Path,
        metavar="SWEEP",
        help="a metal sphere in the target's place, to undo the antennas",
    )
    group.add_argument(
        "--sphere-diameter", type=float, metavar="MM", help="the sphere's size (default: a point reflector)"
    )


def background(args: argparse.Namespace) -> Path | None:
    return None if args.background == _NO_BACKGROUND else args.background


def from_args(args: argparse.Namespace) -> FrontEnd | None:
    """The unfitted front end for sweeps or images, which reads its own files. None for all else."""
    train, name = args.train, args.front_end
    train.stat()
    skip = apparatus(background(args), args.reference)
    kind = folders.kind(train, skip)
    scan = kind is folders.IMAGES or name == IntegralScan.name
    if args.measure and not scan:
        raise InputError(f"--measure is for --front-end {IntegralScan.name}")
    if kind in (folders.SWEEPS, folders.IMAGES):
        files = folders.find(train, kind, skip)
        folders.check_labelled(train, files)
        allowed = ("spectrum", "time") if kind is folders.SWEEPS else (IntegralScan.name,)
        if name not in ("auto", *allowed):
            what = "sweeps" if kind is folders.SWEEPS else "images"
            raise InputError(f"{train}: {what} take --front-end {' or '.join(allowed)}, not {name}")
        if kind is folders.SWEEPS:
            return _for_sweeps(files[0], args)
    for option in _BENCH_OPTIONS:
        if getattr(args, option) is not None:
            raise InputError(f"{train}: --{option.replace('_', '-')} is for folders of Touchstone sweeps")
    return IntegralScan(measure=args.measure or MEASURES[0]) if scan else None


def _for_sweeps(first: Path, args: argparse.Namespace) -> FrontEnd:
    millimetres = args.sphere_diameter
    if millimetres is not None and not (args.reference and 1 <= millimetres <= 2000):
        raise InputError("--sphere-diameter needs --reference, and is in millimetres, from 1 to 2000")
    return SweepPattern.for_bench(
        first,
        "time" if args.front_end == "time" else "spectrum",
        args.parameter or "s11",
        args.gate,
        background(args),
        args.reference,
        millimetres and millimetres / 1000,
        never_empty=args.background == _NO_BACKGROUND,
    )
