"""rcaam fit"""

import argparse
from dataclasses import replace
from pathlib import Path

from rcaam import frontends
from rcaam.cli.hardware import geometry
from rcaam.cli.library import arguments, listen
from rcaam.cli.library import front_end as front_end_flags
from rcaam.fitting import Options, fit
from rcaam.frontends.sweeps import SweepPattern
from rcaam.golden.encoders import ENCODERS, NORMALISATIONS
from rcaam.golden.errors import InputError
from rcaam.golden.recall import DECODERS, GAINS, NETWORKS
from rcaam.listening.recordings import is_sigmf
from rcaam.model import Model
from rcaam.model.describe import describe
from rcaam.output import editing
from rcaam.readers import Hints, add_reading_flags, blame, folders, hints_from

_OWN_SIZES = ("bits", "rows")
"""These size the model itself as well as its target."""


def _word_or_number(text: str) -> str | int | float:
    """`Options` says what is wrong with any value that it cannot take."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "train",
        type=Path,
        metavar="TRAIN",
        help="a table or an array, one folder of files a label, or a recording with --marks",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the file to write")
    arguments.add_force(parser)
    add_reading_flags(parser, training=True)
    add_choices(parser)
    front_end_flags.add_arguments(parser)
    listen.add_signal_flags(parser)
    geometry.add_options(parser, default=None, without=_OWN_SIZES)


def add_choices(parser: argparse.ArgumentParser) -> None:
    """The flags that `Options.from_flags(vars(args))` reads."""
    group = parser.add_argument_group("choices", "A flag that is given is obeyed. Validation picks the rest.")

    def choice(name: str, choices: tuple[str, ...], summary: str) -> None:
        group.add_argument(f"--{name}", choices=("auto", *choices), default="auto", help=summary)

    choice("encoder", tuple(ENCODERS), "how samples become bits; `bits` takes rows that are 0/1 or -1/+1")
    group.add_argument("--bits", type=int, metavar="N", help="bits a row (default: 300)")
    choice("normalisation", NORMALISATIONS, "ignore nothing, a row's gain, or its gain and its mean")
    choice("network", NETWORKS, "RCAAM with dynamic, fixed or analog input, high-order, or exponential")
    group.add_argument("--order", type=int, metavar="Q", help="the power of the first correlation")
    group.add_argument("--stability", type=int, metavar="S", help="unchanged passes that end a recall")
    group.add_argument("--limit", type=int, metavar="K", help="the most passes (default: 40)")
    choice("gain", GAINS, "what stands in for each correlation")
    group.add_argument("--offset", type=int, metavar="K", help="the offset gain's constant (default: N)")
    choice("decoder", DECODERS, "what names a final state that is not a stored row")
    group.add_argument(
        "--reject",
        type=_word_or_number,
        default="auto",
        metavar="auto|off|FRACTION",
        help="answer unknown when the best match, as a fraction of N, is below this",
    )
    group.add_argument(
        "--rows",
        type=_word_or_number,
        default="auto",
        metavar="auto|all|P",
        help="the most rows to store (auto: what the profile holds)",
    )


def run(args: argparse.Namespace) -> None:
    sizes = {size: value for size, value in geometry.given(args).items() if size not in _OWN_SIZES}
    options = Options.from_flags(vars(args) | {"sizes": sizes})
    sources = args.train, front_end_flags.background(args), args.reference, args.marks
    arguments.check_output(args.output, args.force, *sources)
    if args.marks or is_sigmf(args.train):
        if args.background:
            raise InputError(
                "--background is for tables: in a recording, all that is not marked is background"
            )
        model, notes = listen.fit_recording(args, options)
    else:
        model, notes = _fit_table(args, options)
    with editing(args.output):
        model.save(args.output)
    print(describe(model, args.output, notes))


def _fit_table(args: argparse.Namespace, options: Options) -> tuple[Model, list[str]]:
    """The model, and the notes on how its table was read."""
    if args.train.is_file() and folders.kind(args.train) is folders.SOUNDS:
        raise InputError(f"{args.train}: a recording needs --marks, or one folder of sound files a label")
    front_end, nothing = front_end_flags.from_args(args), front_end_flags.background(args)
    hints = replace(hints_from(args), bits=options.encoder == "bits" and not front_end)
    table, background = frontends.read(front_end, args.train, hints), None
    if nothing and not isinstance(front_end, SweepPattern):  # which subtracts its background instead
        like = Hints(labelled=False, schema=table.schema, bits=hints.bits, decimal=hints.decimal)
        background = frontends.read(front_end, nothing, like).samples
    with blame(args.train):
        model = fit(table, options, front_end, background)
        if args.rate or args.channel is not None:
            model = listen.for_adc(model, args, options.threshold)
            options.check(model)  # a listener may run another network
    own = [f"{len(table):,} files under {args.train}"] if front_end and front_end.reads(args.train) else []
    return model, [*own, *table.notes]
