"""Sound files: WAV, FLAC and whatever else libsndfile reads."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers.schema import Schema
from rcaam.readers.shapes import MAX_PADDED
from rcaam.readers.table import Table, check_size, find_bad_sample

if TYPE_CHECKING:
    from soundfile import SoundFile


@contextmanager
def open_sound(path: Path) -> Iterator["SoundFile"]:
    """An open recording. Damage, found now or while it is read, is an InputError that names the file."""
    import soundfile

    with path.open("rb") as file:
        try:
            with soundfile.SoundFile(os.dup(file.fileno())) as sound:  # it closes its own, even on failure
                yield sound
        except soundfile.LibsndfileError as error:
            raise InputError(f"{path}: not a readable sound file: {error.error_string}") from None


def shared_schema(files: Sequence[Path], model: Schema | None) -> Schema:
    """The rate and channels that the recordings will share. Their headers show whether they are too long."""
    headers = []
    for path in files:
        with open_sound(path) as sound:
            headers.append((sound.samplerate, sound.channels, sound.frames))
    rate = (model and model.rate) or Counter(rate for rate, _, _ in headers).most_common(1)[0][0]
    channels = model.planes if model else min(channels for _, channels, _ in headers)
    length = max(max(frames * rate // own, 1) for own, _, frames in headers)
    check_size(len(files) * channels * length, MAX_PADDED)
    return model or Schema(length, channels, ragged=True, rate=rate)


def read(path: Path, model: Schema | None) -> Table:
    """One recording as a row, with full scale at 1, at the model's rate and mixed down if it takes mono."""
    if model and model.ragged and not model.rate:
        raise InputError(
            "the model does not know its sample rate: fit it on sound files, or with rate= in Python"
        )
    with open_sound(path) as sound:
        own, rate = sound.samplerate, (model and model.rate) or sound.samplerate
        check_size(sound.channels * sound.frames * max(own, rate) // own, MAX_PADDED)
        samples = sound.read(dtype="float32", always_2d=True).T
        cut = re.search(r"^data : \d+ \(should be", sound.extra_info, re.MULTILINE)
    if bad := find_bad_sample(samples, bits=False):
        raise InputError(f"sample {bad.column + 1}: {bad.cause}")
    notes = [f"{path.name!r} is shorter than its header says"] if cut else []
    if model and model.planes == 1 < len(samples):
        notes.append(f"mixed {len(samples)} channels down to one")
        samples = samples.mean(axis=0, keepdims=True)
    if own != rate:
        import soxr

        if not 1 / 50 <= rate / own <= 50:
            raise InputError(f"the rate is {own} Hz, too far from the model's {rate} Hz to resample")
        notes.append(f"resampled from {own} Hz to {rate} Hz")
        samples = soxr.resample(samples.T, own, rate).T
    if not samples.size:
        raise InputError("the recording is empty")
    schema = Schema(samples.shape[1], len(samples), ragged=True, rate=rate)
    return Table(samples.reshape(1, -1), schema=schema, lengths=np.array([schema.length]), notes=tuple(notes))
