"""rcaam record"""

import argparse
import wave
from pathlib import Path

import numpy as np

from rcaam.boards.adc.host import Sensor
from rcaam.boards.driver import Board
from rcaam.cli.library.listen import add_channel, positive
from rcaam.golden.errors import InputError
from rcaam.output import atomic_write, progress

RATE = 32_000
"""The slowest link that a ULX3S has by default carries this with room to spare."""
MAX_WAV_SAMPLES = 2**31 - 64
"""What a WAV file holds."""
_VOLTS = 3.3
_RAILS = (-(2**15), 2**15 - 16)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the WAV file to write"
    )
    parser.add_argument("--seconds", type=positive, required=True, metavar="S", help="how long to record")
    parser.add_argument(
        "--rate", type=int, default=RATE, metavar="HZ", help=f"samples a second (default: {RATE})"
    )
    add_channel(parser)
    parser.add_argument("--port", help="the board's serial port or udp://ADDRESS (default: the one attached)")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def run(args: argparse.Namespace) -> None:
    length, channel = round(args.seconds * args.rate), args.channel or 0
    if not 1 <= length <= MAX_WAV_SAMPLES:
        raise InputError(f"a recording must have from 1 to {MAX_WAV_SAMPLES:,} samples, not {length:,}")
    if args.output.is_file() and not args.force:
        raise InputError(f"{args.output}: already exists; choose another name, or add --force")
    low, high, clipped = np.inf, -np.inf, 0
    with atomic_write(args.output, "wb") as file, Board(None, args.port) as board:
        blocks = Sensor(board).record(args.rate, channel, length)
        with wave.open(file, "wb") as sound:
            sound.setparams((1, 2, args.rate, length, "NONE", ""))
            for block in progress(blocks, "samples", length, size=len):
                sound.writeframesraw(block.tobytes())
                low, high = min(low, block.min()), max(high, block.max())
                clipped += int(np.isin(block, _RAILS).sum())
    volts = (np.array([low, high]) / 2**16 + 0.5) * _VOLTS
    print(
        f"wrote {args.output}: {length:,} samples of channel {channel} at {args.rate:,} a second, "
        f"from {volts[0]:.2f} to {volts[1]:.2f} V" + f"; {clipped:,} are on a rail" * bool(clipped)
    )
