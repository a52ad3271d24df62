"""rcaam report"""

import argparse
from dataclasses import replace

from rcaam.cli.study import options
from rcaam.readers import blame
from rcaam.study.workload import Workload

MOST_ROWS = 1024
MOST_BITS = 3072
"""Hopfield's work grows with the square of the bits, and the synergetic computer's with the rows'."""
MOST_PAIRS = 250_000
"""Queries x stored rows at each level, which is what the time follows. `--trials` overrides it."""


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_tables(parser, "report")
    parser.add_argument(
        "--spectrum",
        action="store_true",
        help="TRAIN's rows are signals in time: study their spectra too (always done for the aircraft)",
    )
    options.add_noise(parser, levels=False)


def run(args: argparse.Namespace) -> None:
    time = options.domain(args, MOST_ROWS, MOST_BITS)
    from rcaam.study.report import experiments, page

    schedule = replace(options.schedule(args), most=MOST_PAIRS // len(time.workload.stored))
    returns = time.workload if args.train else Workload.aircraft(returns=True)
    with blame(args.train or "the aircraft"):
        spectra = experiments.spectrum_domains(returns) if args.spectrum or not args.train else []
        args.output.mkdir(parents=True, exist_ok=True)
        findings = experiments.run(time, spectra, schedule)
    print(page.write(args.output, findings, with_published=not args.train and time.encoder.name == "gray7"))
