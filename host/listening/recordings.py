"""Continuous signals from sound files, SigMF and pipes, as blocks of 16-bit samples."""

import sys
import warnings
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import count, takewhile
from math import ceil, log2
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.golden.events import Samples
from rcaam.readers import Schema
from rcaam.readers.sound import open_sound

if TYPE_CHECKING:
    from sigmf import SigMFFile

Block = NDArray[np.inexact]
"""Samples x channels, with a full scale of 1. Complex samples are I and Q."""

FORMATS = {"s16": "<i2", "u16": "<u2", "s8": "i1", "u8": "u1", "s32": "<i4", "f32": "<f4", "f64": "<f8"}
"""The types of raw samples. With `c` in front, each sample is a pair: I, then Q."""
BLOCK = 2**15
MAX_UPSAMPLING = 16
_FULL_SCALE = 2**15
_FAINT = 2**-5
_SIGMF = (".sigmf-meta", ".sigmf-data", ".sigmf")


@dataclass(frozen=True, eq=False)
class Recording:
    """An open signal, which can be read once."""

    name: str
    rate: float
    """Samples a second, or 0 if nothing says."""
    blocks: Iterator[Block]
    channels: int = 1
    iq: bool = False
    length: int | None = None
    """The number of samples, or None for a pipe."""
    fits: bool = False
    """Every sample is a 16-bit integer as it stands."""

    @property
    def real_rate(self) -> float:
        """The rate of the one real channel that holds the same band."""
        return self.rate * (1 + self.iq)

    def samples(self, rate: float, schema: Schema | None = None) -> Iterator[Samples]:
        """As a model takes it: samples x planes, where the planes are `schema`'s channels and their I and Q.

        A model of one real channel gets the mean of the channels, and I and Q as one signal of twice the
        rate. Samples that already suit are not touched; any others lose their offset and gain.
        """
        schema = schema or Schema()
        plain = schema.channels == 1 and not schema.iq
        if not plain and (schema.channels, schema.iq) != (self.channels, self.iq):
            raise InputError(f"{self.name}: has {_shape(self)}, but the model takes {_shape(schema)}")
        own = self.real_rate if plain else self.rate
        if rate > MAX_UPSAMPLING * own:
            raise InputError(f"{self.name}: {own:g} samples a second are too few for a model of {rate:g}")
        blocks = self._finite()
        if plain and self.channels > 1:
            blocks = (block.mean(axis=1, keepdims=True) for block in blocks)
        if self.fits and not self.iq and rate == own:
            return (np.rint(block * _FULL_SCALE).astype(np.int16) for block in blocks)
        blocks = _from_zero(blocks, self.iq)
        if self.iq:
            blocks = (np.hstack([block.real, block.imag]) for block in blocks)
        if self.iq and plain:
            blocks = _on_a_carrier(_resampled(blocks, self.rate, own))
        return _scaled(blocks if rate == own else _resampled(blocks, own, rate))

    def _finite(self) -> Iterator[Block]:
        seen = 0
        for block in self.blocks:
            if not self.fits and len(bad := np.flatnonzero(~np.isfinite(block).all(axis=1))):
                raise InputError(f"{self.name}: sample {seen + bad[0] + 1:,} is not a finite number")
            seen += len(block)
            if len(block):
                yield block
        if not seen:
            raise InputError(f"{self.name}: holds no samples")


def _shape(signal: Recording | Schema) -> str:
    return f"{signal.channels} {'I/Q' if signal.iq else 'real'} channel{'s' * (signal.channels > 1)}"


def _from_zero(blocks: Iterator[Block], iq: bool) -> Iterator[Block]:
    """A large offset would take up the 16 bits, and be a step to a resampler. I and Q have none."""
    zero = None
    for block in blocks:
        zero = block[0] * (not iq) if zero is None else zero
        yield block - zero


def _resampled(blocks: Iterator[Block], old: float, new: float) -> Iterator[Block]:
    from soxr import ResampleStream

    stream = None
    for block in blocks:
        stream = stream or ResampleStream(old, new, block.shape[1], "float64", "VHQ")
        yield stream.resample_chunk(np.ascontiguousarray(block, np.float64))
    if stream:
        yield stream.resample_chunk(np.empty((0, block.shape[1])), last=True)


def _on_a_carrier(blocks: Iterator[Block]) -> Iterator[Block]:
    """Columns of I and Q, moved up by a quarter of their rate so that the real part alone holds them."""
    seen = 0
    for block in blocks:
        turns = np.array([1, 1j, -1, -1j])[(seen + np.arange(len(block))) % 4]
        yield ((block[:, 0] + 1j * block[:, 1]) * turns).real[:, None]
        seen += len(block)


def _scaled(blocks: Iterator[Block]) -> Iterator[Samples]:
    """A signal that is faint, or past full scale, is scaled by a power of two. The gain only ever falls."""
    peak = 0.0
    for block in blocks:
        peak = max(peak, float(np.abs(block).max(initial=0)))
        shift = 0 if not peak or _FAINT <= peak <= 1 else ceil(log2(peak / _FAINT)) - 1
        scaled = np.rint(np.ldexp(block.real, 15 - shift))
        yield scaled.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)


@contextmanager
def open_recording(path: Path, rate: float | None = None, raw: str | None = None) -> Iterator[Recording]:
    """`-` is standard input. `raw` names one of FORMATS, and `rate` is for a signal that gives none."""
    if str(path) == "-":
        yield _piped("standard input", cast(BufferedReader, sys.stdin.buffer), rate, raw)
    elif raw or path.is_fifo() or path.suffix.lower() in (".raw", ".pcm"):
        with path.open("rb") as file:
            yield _piped(str(path), file, rate, raw)
    elif is_sigmf(path):
        yield _sigmf(path, rate)
    else:
        with open_sound(path) as sound:
            blocks = (sound.read(BLOCK, always_2d=True) for _ in count())
            fits = sound.subtype in ("PCM_16", "PCM_S8", "PCM_U8")
            own = _agreed(path, sound.samplerate, rate)
            yield Recording(str(path), own, takewhile(len, blocks), sound.channels, False, sound.frames, fits)


def _agreed(name: Path | str, own: float, given: float | None) -> float:
    if own and given and own != given:
        raise InputError(f"{name}: has {own:g} samples a second, not the {given:g} of --rate")
    return own or given or 0


def _piped(name: str, file: BufferedReader, rate: float | None, raw: str | None) -> Recording:
    """Raw samples, or a WAV stream such as `arecord` writes. Whatever has arrived is passed on at once."""
    raw, channels, own, left = raw or "s16", 1, 0, sys.maxsize
    if file.peek(4)[:4] == b"RIFF":
        try:
            header = wave.Wave_read(file).getparams()
            raw = {1: "u8", 2: "s16", 4: "s32"}[header.sampwidth]
        except (wave.Error, EOFError, KeyError, RuntimeError):
            raise InputError(f"{name}: a WAV stream must hold integers of 8, 16 or 32 bits") from None
        channels, own, size = header.nchannels, header.framerate, header.sampwidth * header.nchannels
        # A program that cannot know the length writes none, or about the largest that there is.
        left = header.nframes * size if 0 < header.nframes * size < 2**31 - 2**16 else left
    kind, iq = np.dtype(FORMATS[raw.removeprefix("c")]), raw.startswith("c")
    size = kind.itemsize * channels * (1 + iq)

    def blocks(left: int) -> Iterator[Block]:
        data = b""
        while left and (more := file.read1(min(BLOCK * size, left))):
            data, left = data + more, left - len(more)
            values = np.frombuffer(data, kind, len(data) // size * size // kind.itemsize).astype(np.float64)
            data = data[len(data) // size * size :]
            if kind.kind != "f":
                values = values / 2 ** (8 * kind.itemsize - 1) - (kind.kind == "u")
            yield (values.view(np.complex128) if iq else values).reshape(-1, channels)

    return Recording(name, _agreed(name, own, rate), blocks(left), channels, iq, None, kind.itemsize <= 2)


def is_sigmf(path: Path) -> bool:
    return path.suffix.lower() in _SIGMF


def open_sigmf(path: Path) -> "SigMFFile":
    import sigmf

    path.stat()
    try:
        with warnings.catch_warnings(action="ignore"):
            signal = sigmf.fromfile(path, skip_checksum=True)
            signal.read_samples(0, 1)
            signal.validate()
    except Exception as error:  # JSON, tar, its schema and NumPy each fail in their own way
        cause = (str(error) or type(error).__name__).splitlines()[0][:120]
        raise InputError(f"{path}: not a readable SigMF recording: {cause}") from None
    return signal


def _sigmf(path: Path, rate: float | None) -> Recording:
    signal = open_sigmf(path)
    length, channels = signal.sample_count, signal.num_channels
    blocks = (
        signal.read_samples(at, min(BLOCK, length - at)).reshape(-1, channels)
        for at in range(0, length, BLOCK)
    )
    own = _agreed(path, signal.get_global_field("core:sample_rate", 0), rate)
    fits = signal.get_global_field("core:datatype")[1:].startswith(("i16", "u16", "i8", "u8"))
    return Recording(str(path), own, blocks, channels, signal.is_complex_data, length, fits)


def adc_input(path: Path) -> Samples:
    """A whole recording as one channel, for the virtual board's ADC."""
    with open_recording(path) as recording:
        return np.concatenate(list(recording.samples(recording.real_rate)))[:, 0]
