"""rcaam bitstream"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from rcaam.boards.link.protocol import BAUD_RATES
from rcaam.cli.hardware import boards
from rcaam.golden.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    boards.add_board(parser)
    boards.add_model(parser)
    parser.add_argument(
        "--baud", type=int, choices=sorted(BAUD_RATES), default=BAUD_RATES[0], help="(default: %(default)s)"
    )
    parser.add_argument("--clock", type=float, metavar="MHZ", help="the core's clock (default: the board's)")
    parser.add_argument(
        "--seed",
        type=int,
        nargs="+",
        default=(),
        metavar="N",
        help="route with each of these and keep the fastest (default: up to three, until one meets timing)",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="(default: build/BOARD-PROFILE)")


def run(args: argparse.Namespace) -> None:
    from rcaam.boards import flow, platforms
    from rcaam.boards.design import Design

    if any(not 0 <= seed < 2**31 for seed in args.seed):
        raise InputError(f"a seed must be from 0 to {2**31 - 1}, not {' '.join(map(str, args.seed))}")
    target = platforms.find(args.board)
    build = target.build(args.profile)
    if args.clock is not None:
        build = replace(build, clock_mhz=args.clock)
    design = Design(target, build, b"", args.baud)  # the options are checked before the model is read
    design.rom = boards.rom(build, args.model)
    folder = args.output or boards.folder(args)
    report = flow.build(design, folder, args.seed, lambda text: print(f"rcaam: {text}", file=sys.stderr))
    print(
        "wrote {path}: {clock_mhz:g} MHz (routed to {fmax_mhz:g} with seed {seed}), "
        "{lut4} LUT4, {ff} flip-flops, {bram} block RAMs, {dsp} DSP".format(
            path=folder / flow.BITSTREAM, **report
        )
    )
