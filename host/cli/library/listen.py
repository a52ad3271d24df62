"""rcaam listen, and the part of rcaam fit that makes a model listen"""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import ceil, log10
from pathlib import Path

from rcaam.cli.library import arguments
from rcaam.fitting import Options
from rcaam.golden.errors import InputError
from rcaam.golden.events import CHANNELS
from rcaam.listening.fit import fit_marks
from rcaam.listening.listen import Found, find_events, find_live
from rcaam.listening.marks import Mark, Scorer, read_marks
from rcaam.listening.plot import Plot
from rcaam.listening.recordings import FORMATS, Recording, is_sigmf, open_recording
from rcaam.listening.tables import as_listener, rule_of, with_listening
from rcaam.model import Model
from rcaam.output import csv_cell
from rcaam.readers import blame


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < 1e15:
        raise ValueError(text)
    return value


def add_channel(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--channel", type=int, choices=range(CHANNELS), metavar="0..7", help="the input of the board's ADC"
    )


def add_signal_flags(parser: argparse.ArgumentParser) -> None:
    """Those that `fit` has too."""
    group = parser.add_argument_group("continuous signals")
    group.add_argument("--marks", type=Path, help="where the recording's events are: start, end and label")
    group.add_argument(
        "--rate", type=positive, metavar="HZ", help="samples a second, if the input does not say"
    )
    group.add_argument(
        "--raw",
        choices=[prefix + name for prefix in ("", "c") for name in FORMATS],
        metavar="FORMAT",
        help=f"of raw samples, little-endian: {', '.join(FORMATS)}, with c in front for I/Q (default: s16)",
    )
    add_channel(group)


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    parser.add_argument(
        "recording",
        type=Path,
        nargs="?",
        metavar="RECORDING",
        help="a sound file, SigMF, or - for a pipe; leave it out to hear the ADC of --backend board",
    )
    arguments.add_backend(parser)
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the signal with its events")
    parser.add_argument(
        "--reject", type=float, metavar="FRACTION", help="the lowest match that makes an event"
    )
    parser.add_argument("--seconds", type=positive, metavar="S", help="stop hearing the ADC after this long")
    add_signal_flags(parser)


def _listener(model: Model, rate: float | None, channel: int | None, threshold: float | None) -> Model:
    """The model as a listener, with any channel and threshold given. `rate` is for a model that has none."""
    model = as_listener(model)
    assert model.listening is not None
    rule = replace(model.listening, rate=model.listening.rate or rate or 0)
    if channel is not None:
        rule = replace(rule, channel=channel)
    if threshold is not None:
        rule = replace(rule, threshold=max(threshold, 0.0))
    return with_listening(model, rule)


def for_adc(model: Model, args: argparse.Namespace, threshold: float | None) -> Model:
    """A listener with `--rate` and `--channel`. Nothing resamples an ADC, so the rate must be the model's."""
    model = _listener(model, args.rate, args.channel, threshold)
    if args.rate and args.rate != (own := rule_of(model).rate):
        raise InputError(f"the model listens at {own:g} samples a second, not the {args.rate:g} of --rate")
    return model


def fit_recording(args: argparse.Namespace, options: Options) -> tuple[Model, list[str]]:
    """The model that `fit` makes of a recording with marks, and notes on how the recording was read."""
    with open_recording(args.train, args.rate, args.raw) as recording:
        marks = read_marks(args.marks or args.train, recording.rate)
        model = fit_marks(recording, marks, options)
    mixed = f", as the mean of its {recording.channels} channels" * (recording.channels > 1)
    return _listener(model, None, args.channel, None), [f"{len(marks):,} marks in {recording.name}{mixed}"]


def run(args: argparse.Namespace) -> None:
    if args.reject is not None and not 0 <= args.reject <= 1:
        raise InputError(f"--reject must be from 0 to 1, not {args.reject:g}")
    model = Model.load(args.model)
    if args.recording is None:
        _live(model, args)
    else:
        if args.seconds or args.channel is not None:
            raise InputError("--seconds and --channel are for a board's ADC, so they go with no RECORDING")
        with open_recording(args.recording, args.rate, args.raw) as recording:
            _recorded(model, recording, args)


def _live(model: Model, args: argparse.Namespace) -> None:
    if args.backend != "board":
        raise InputError("give a RECORDING, or - for a pipe, or --backend board to hear a board's ADC")
    if args.plot:
        raise InputError("--plot needs a recording, which rcaam record can make")
    with blame(args.model):
        model = for_adc(model, args, args.reject)
    marks = read_marks(args.marks, rule_of(model).rate) if args.marks else []
    _report(model, find_live(model, args.port, args.seconds, _note), marks, None, args.json)


def _recorded(model: Model, recording: Recording, args: argparse.Namespace) -> None:
    own = recording.rate if model.schema.iq else recording.real_rate
    model = _listener(model, own, None, args.reject)
    assert model.listening is not None
    if not (rate := model.listening.rate):
        raise InputError(f"{recording.name}: neither it nor the model gives a sample rate: add --rate")
    if not own:
        recording = replace(recording, rate=rate / (1 + (recording.iq and not model.schema.iq)))
    blocks = recording.samples(rate, model.schema)
    if own and own != rate:
        _note(f"{recording.name} is resampled from {own:g} to the model's {rate:g} samples a second")
    marks = _marks(args, recording.rate)
    plot = Plot(args.plot, rate, Path(recording.name).name) if args.plot else None
    found = find_events(model, plot.watch(blocks) if plot else blocks, args.backend, args.port)
    _report(model, found, marks, plot, args.json)


def _marks(args: argparse.Namespace, rate: float) -> list[Mark]:
    """Those of `--marks`, or else a SigMF recording's annotations, or a label track with its name."""
    if args.marks:
        return read_marks(args.marks, rate)
    if str(path := args.recording) != "-":
        with suppress(InputError, OSError, ValueError):
            return read_marks(path if is_sigmf(path) else path.with_suffix(".txt"), rate)
    return []


def _report(
    model: Model, found: Iterable[Found], marks: Sequence[Mark], plot: Plot | None, as_json: bool
) -> None:
    """Print each event as it comes. The header waits for the first, so that an early fault prints nothing."""
    digits, scorer = max(ceil(log10(rule_of(model).rate)) + 1, 3), Scorer(marks)
    header = "" if as_json else ",".join(Found._fields) + "\n"
    try:
        for event in found:
            start, end = round(event.start, digits), round(event.end, digits)
            if as_json:
                line = json.dumps(event._replace(start=start, end=end)._asdict())
            else:
                line = f"{start:.{digits}f},{end:.{digits}f},{csv_cell(event.label)},{event.match:.4f}"
            print(header + line, flush=True)
            header = ""
            scorer.claim((event.start + event.end) / 2, event.label)
            if plot:
                plot.add(event)
    except KeyboardInterrupt:  # the usual end of a pipe or a board
        if plot:
            plot.save(model.stored_labels, marks)
        raise
    print(header, end="", flush=True)
    if plot:
        plot.save(model.stored_labels, marks)
    if marks:
        print(scorer, file=sys.stderr)
        if strangers := sorted({mark.label for mark in marks} - set(model.labels)):
            _note(f"the model has no label {', '.join(map(repr, strangers[:5]))}")


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)
