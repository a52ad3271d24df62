"""rcaam compare"""

import argparse
import re

from rcaam.cli.study import options
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import MAX_BITS
from rcaam.golden.recall import Settings
from rcaam.output import printable
from rcaam.study.compare import contest

MOST_ROWS = 4096
SIMULATED, FEWEST_SIMULATED = 132, 6
SMALL_LIBRARY = 150
SIMULATED_PAIRS = 6000
"""For a larger library, queries x rows at each level, which is what the simulation's time follows."""


def _network(text: str) -> Settings:
    name = {"ad": "ad12"}.get(text.lower(), text.lower())
    try:
        if found := re.fullmatch(r"(di|fi|ad)([0-9]+)([0-9x])", name):
            return Settings(found[1], int(found[2]), 10 if found[3] == "x" else int(found[3]))
        if found := re.fullmatch(r"hcam([0-9]+)", name):
            return Settings("hcam", int(found[1]))
    except InputError as error:
        raise argparse.ArgumentTypeError(f"{text}: {error}") from None
    raise argparse.ArgumentTypeError(f"expected ad, or a name such as di42, fi13 or hcam9, not {text!r}")


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_tables(parser, "compare")
    parser.add_argument(
        "--network",
        type=_network,
        action="append",
        default=[],
        metavar="NAME",
        help="one more network: ad, or a name such as di42 (order 4, stability 2) or hcam9; may be repeated",
    )
    parser.add_argument(
        "--simulate",
        type=options.whole(0, 100_000),
        metavar="N",
        help="queries at each level whose cycles are counted on the RTL; 0 for none "
        f"(default: {SIMULATED}, or down to {FEWEST_SIMULATED} for a large library)",
    )
    options.add_noise(parser)


def run(args: argparse.Namespace) -> None:
    domain, schedule = options.domain(args, MOST_ROWS, MAX_BITS), options.schedule(args)
    from rcaam.study.compare import output

    split = domain.workload.splits[-1] if args.train else domain.workload.together
    rows, simulated = len(domain.workload.stored), args.simulate
    if simulated is None:
        simulated = SIMULATED if rows <= SMALL_LIBRARY else max(SIMULATED_PAIRS // rows, FEWEST_SIMULATED)
    args.output.mkdir(parents=True, exist_ok=True)
    standings = contest.run(domain, split, args.network, schedule, simulated)
    output.write(args.output, standings)
    print(
        f"{printable(domain.workload.source)}: {rows} rows of {domain.encoder.width}"
        f" {domain.encoder.name} bits.\nAt each level, {schedule.count(split)}"
        f" queries from the {split.name} rows; {simulated} on the RTL.\n"
    )
    print(output.text(standings))
    print(f"Wrote {args.output / 'compare.csv'} and {args.output / 'compare.png'}.")
