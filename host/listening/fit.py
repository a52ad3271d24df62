"""From a recording and its marks to a model that listens."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from rcaam.fitting import Options
from rcaam.fitting.examples import number_labels
from rcaam.frontends.spectra import Spectrogram
from rcaam.golden.encoders import AnalogRows, Projection
from rcaam.golden.encoders.sections import MATRIX_CELLS
from rcaam.golden.errors import InputError
from rcaam.golden.events import MAX_WINDOW
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.recall import Ints
from rcaam.listening.marks import Mark
from rcaam.listening.recordings import Recording
from rcaam.listening.rehearsal import Rehearsal, rehearse
from rcaam.listening.rows import Proposal, choose_rows
from rcaam.listening.scans import Marked, Scan
from rcaam.listening.tables import ONE_PASS
from rcaam.model.model import Model, memory_of
from rcaam.output import progress
from rcaam.readers import Schema
from rcaam.threads import one_thread

MAX_TRAINING_SAMPLES = 2**28
SHORTEST = 8
LONGEST_WAVEFORM = 256
"""The chip correlates 128 rows of this many samples."""
_PRODUCTS_A_SECOND = 6e8
"""Rows x window x rate, at which a host still listens several times faster than the signal comes."""
_CHIP_HZ = 110e6
"""The analog profile's clock on the ULX3S."""
_MOST_ROWS = 256
_WAVEFORMS = ((1, 1 / 4), (1, 4), (1, 1 / 8), (2, 1 / 8), (3, 1 / 8), (0.6, 1 / 2))
"""The window in marks' lengths, and the DC level's time constant in windows. A short one hides wander."""
_SPECTROGRAMS = (1, 1.4)
"""The window in marks' lengths."""
_HIGHEST_AUDIO_RATE = 200_000
_ALLOWED = {"encoder": ("projection",), "normalisation": ("standard",), "front_end": ("none", "spectrogram")}
_HOPS_A_SPECTROGRAM = 16


def fit_marks(recording: Recording, marks: Sequence[Mark], options: Options | None = None) -> Model:
    """Each proposal is tried on held-out stretches, and the best is fitted on the whole recording."""
    options = options or Options()
    for name, allowed in _ALLOWED.items():
        if options.given.get(name, allowed[0]) not in allowed:
            raise InputError(f"with marks, --{name.replace('_', '-')} can only be {' or '.join(allowed)}")
    names, labels = number_labels([mark.label for mark in marks], len(marks))
    rows = None if isinstance(options.rows, str) else options.most_rows(len(marks), len(names))
    marked = _load(recording, marks, labels)
    heard = not recording.iq and marked.rate <= _HIGHEST_AUDIO_RATE
    best: Rehearsal | None = None
    with one_thread():
        # Proposals come simplest first, so a later one must win by more than luck.
        for proposal in progress(_proposals(marked, options, rows, heard), "trying windows"):
            rehearsal = rehearse(proposal)
            if best is None or rehearsal.beats(best):
                best = rehearsal
            if best.errors < 0.5 and best.marks:
                break
        if best is None:
            raise InputError(
                f"{recording.name}: marks of {marked.length():,} samples do not suit these flags: "
                f"a waveform may span {4 * LONGEST_WAVEFORM:,} at most, "
                "and a spectrogram, which runs on the host, 64 at least"
            )
        model = _model(best, names, options)
    options.check(model)
    return model


def _load(recording: Recording, marks: Sequence[Mark], labels: Ints) -> Marked:
    if not (rate := recording.real_rate):
        raise InputError(f"{recording.name}: gives no sample rate: add --rate")
    blocks, length = [], 0
    for block in recording.samples(rate):
        blocks.append(block[:, 0])
        if max(length := length + len(block), recording.length or 0) > MAX_TRAINING_SAMPLES:
            raise InputError(
                f"{recording.name}: over the limit of {MAX_TRAINING_SAMPLES:,} samples to learn from"
            )
    if late := next((mark for mark in marks if (mark.start + mark.end) / 2 * rate >= length), None):
        raise InputError(
            f"{recording.name}: ends at {length / rate:g} s, "
            f"before the mark from {late.start:g} to {late.end:g} s"
        )
    bounds = np.rint(np.array([mark[:2] for mark in marks]) * rate).clip(0, length).astype(np.int64)
    marked = Marked(np.concatenate(blocks), rate, bounds, labels)
    if not 2 <= marked.length() <= min(length // 2, MAX_WINDOW) or length < 2 * SHORTEST:
        raise InputError(
            f"{recording.name}: its marks span about {marked.length():,} of its {length:,} samples, "
            "but must span at least 2, and leave at least half as background"
        )
    if marked.samples.min() == marked.samples.max():
        raise InputError(f"{recording.name}: the signal is constant")
    return marked


def _proposals(marked: Marked, options: Options, given: int | None, heard: bool) -> Iterator[Proposal]:
    """Waveforms, which the chip can follow, then spectrograms, for events whose waveform never repeats.

    The spectrogram of a signal that can be `heard` has the ear's bands, and any other's are more even.
    `given` is the number of rows, if the user chose it.
    """
    least, target = 2 * int(marked.labels.max() + 1), options.geometry
    may_correlate = target.analog or not options.profile
    correlates = options.analog or (options.network == "auto" and may_correlate)
    for scale, decay in _WAVEFORMS if options.front_end != "spectrogram" else ():
        if scan := _waveform(marked, scale, decay):
            rows = given or max(min(_rows_in_time(scan), target.rows), least)
            yield Proposal(scan, rows, options.width, None if correlates else "plain")
    if options.analog or (options.front_end == "auto" and options.chip_takes_samples):
        return
    for scale in _SPECTROGRAMS if options.front_end != "none" else ():
        window = round(scale * marked.length(0.8))
        if 64 <= window <= min(len(marked.samples) // 2, MAX_WINDOW):
            front_end = Spectrogram(trims=False, floor=1e-3, bands=24, frames=10)
            front_end.fit(np.empty((0, window)), Schema(window, rate=ceil(marked.rate) if heard else None))
            hop, most = window // _HOPS_A_SPECTROGRAM, min(40_000, 2**28 // window)
            scan = Scan(marked, window, hop, 0, front_end, most)
            for metric in ("gentle", "strong"):
                yield Proposal(scan, given or max(target.rows, least), options.width, metric)


def _rows_in_time(scan: Scan) -> int:
    """The rows that the chip holds, and that both it and a host can correlate as fast as the signal comes."""
    rate, a_pass = scan.marked.rate, PROFILES["analog"].multipliers // 2
    on_host = max(int(_PRODUCTS_A_SECOND / scan.window / rate), 2 * a_pass)
    passes = int(_CHIP_HZ / rate / ceil(scan.window / 2)) or 2  # if one is too slow, no board will listen
    return min(on_host, passes * a_pass, MATRIX_CELLS >> (scan.window - 1).bit_length(), _MOST_ROWS)


def _waveform(marked: Marked, scale: float, decay: float) -> Scan | None:
    """At a lower rate, if the window needs that and the signal allows it. None if the window is too long."""
    wanted = scale * marked.length()
    factor = ceil(wanted / LONGEST_WAVEFORM)
    allowed = max(int(marked.oversampling()), 1) if factor > 1 else 1
    whole = (each for each in range(factor, min(allowed, 2 * factor) + 1) if marked.rate % each == 0)
    factor = next(whole, min(factor, allowed))  # the ADC's rate is a whole number
    if wanted / factor > LONGEST_WAVEFORM * (4 if scale == 1 else 1) or wanted > len(marked.samples) / 2:
        return None
    window = min(max(round(wanted / factor), SHORTEST), LONGEST_WAVEFORM)
    return Scan(marked.slowed(factor), window, dc_shift=max(round(np.log2(decay * window)), 2))


def _model(rehearsal: Rehearsal, names: tuple[str, ...], options: Options) -> Model:
    proposal, scan = rehearsal.proposal, rehearsal.proposal.scan
    rows = choose_rows(proposal, np.arange(len(scan.marks)), np.arange(len(scan.starts)))
    features = rows.features.astype(np.float64)
    # A rehearsal's matches are plain correlations, and the `ad` network's are those less an offset.
    offset = 0 if rows.encoder else AnalogRows.fit(features, centred=True).offset
    threshold = round(rehearsal.listening.threshold - offset, 3)
    if options.threshold is not None:
        threshold = max(options.threshold, 0.0)
        rehearsal = rehearse(proposal, min(threshold + offset, 1))
    encoder = rows.encoder or Projection.fit(features, proposal.bits, "standard")
    network = "fi" if rows.encoder else "ad"
    settings = replace(replace(ONE_PASS, network=network, reject=threshold), **options.settings)
    return Model(
        encoder,
        memory_of(encoder.encode(features), rows.labels, settings),
        names,
        features,
        front_end=scan.front_end,
        schema=Schema(scan.window),
        centred=True,
        listening=replace(rehearsal.listening, threshold=threshold),
        flags=options.given,
        report={
            "marks": rehearsal.marks,
            "missed": rehearsal.missed,
            "false_events": rehearsal.false,
            "seconds": len(scan.starts) * scan.hop / scan.marked.rate,
        },
    )
