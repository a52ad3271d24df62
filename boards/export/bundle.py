"""The files that go with the core's Verilog."""

from typing import NamedTuple

import numpy as np

from rcaam.boards.export import firmware, vectors
from rcaam.boards.export.design import Export
from rcaam.boards.export.render import render
from rcaam.golden.layout import image, registers
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import BEAT_BITS
from rcaam.golden.layout.packets import SAMPLE_BITS

_QUERIES = 24


class _MemoryFile(NamedTuple):
    """The contents of one of the testbench's arrays."""

    name: str
    heading: str
    words: list[int]
    bits: int


def companions(design: Export) -> dict[str, str]:
    """Each file's name and text. The same design always gives the same text."""
    rng = np.random.default_rng(0)
    model = design.firmware or vectors.random_firmware(design.geometry, rng)
    texts = firmware.driver_files()
    if design.firmware:
        texts |= firmware.model_files(model, design.name, design.geometry)
    trial = vectors.trial(model, design.geometry, _QUERIES, rng)
    texts |= _testbench(design, model.feed(design.geometry), trial)
    return texts | {f"{design.top}.core": render("fusesoc.core", design=design, files=sorted(texts))}


def _testbench(design: Export, feed: Feed, trial: vectors.Trial) -> dict[str, str]:
    """The steps are in the Verilog, and their data in a file for each of its arrays."""
    tb = f"{design.top}_tb"
    queries, results = [], []
    for vector in (each for step in trial if isinstance(step, vectors.Batch) for each in step.vectors):
        masked = [care << BEAT_BITS | beat for care, beat in zip(vector.care, vector.result, strict=True)]
        queries += _packet(vector.query, BEAT_BITS)
        results += _packet(masked, 2 * BEAT_BITS)
    model, words = f"{design.name if design.firmware else tb}_model.mem", feed.image.tolist()
    arrays = {"image": _MemoryFile(model, f"The model image: {len(words)} words.", words, image.WORD_BITS)}

    def add(array: str, heading: str, words: list[int], bits: int) -> None:
        arrays[array] = _MemoryFile(f"{tb}_{array}.mem", heading, words, bits)

    add("queries", "{tlast, tdata}", queries, BEAT_BITS + 1)
    add("results", "{tlast, the bits to compare, tdata}", results, 2 * BEAT_BITS + 1)
    for step in trial:
        if isinstance(step, vectors.Playback):
            add("samples", "The signal that the core listens to.", step.samples, SAMPLE_BITS)
            add("events", "The events in it, and then a zero.", [*step.events, 0], BEAT_BITS)
    text = render(
        "testbench.v",
        design=design,
        registers=registers,
        arrays=arrays,
        steps=[(type(step).__name__, step) for step in trial],
        patience=feed.worst_latency,
    )
    return {f"{tb}.v": text} | {file.name: render("words.mem", file=file) for file in arrays.values()}


def _packet(beats: list[int], bits: int) -> list[int]:
    """The beats, with `tlast` set above the bits of the last one."""
    return [*beats[:-1], beats[-1] | 1 << bits]
