"""The files that go with the core's Verilog."""

import numpy as np

from rcaam.boards.export import firmware, vectors
from rcaam.boards.export.design import Export
from rcaam.boards.export.render import memory_file, render
from rcaam.golden.layout import image, registers
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import BEAT_BITS
from rcaam.golden.layout.packets import SAMPLE_BITS

_QUERIES = 24


def companions(design: Export) -> dict[str, str]:
    """Each file's name and text. The same design always gives the same text."""
    rng = np.random.default_rng(0)
    model = design.firmware or vectors.sample_firmware(design.geometry, rng)
    texts = firmware.driver_files()
    if design.firmware:
        texts |= firmware.model_files(model, design.name, design.geometry)
    texts |= _testbench(
        design, model.feed(design.geometry), vectors.trial(model, design.geometry, _QUERIES, rng)
    )
    return texts | {f"{design.top}.core": render("fusesoc.core", design=design, files=sorted(texts))}


def _testbench(design: Export, feed: Feed, trial: vectors.Trial) -> dict[str, str]:
    """The steps are in the Verilog, and their data in a file for each of its arrays."""
    cases = [case for step in trial if isinstance(step, vectors.Batch) for case in step.vectors]
    queries = [beat for case in cases for beat in _packet(case.query, BEAT_BITS)]
    masked = ([care << BEAT_BITS | beat for care, beat in zip(c.care, c.result, strict=True)] for c in cases)
    results = [beat for beats in masked for beat in _packet(beats, 2 * BEAT_BITS)]
    arrays = {
        "image": (f"The model image: {len(feed.image)} words.", feed.image.tolist(), image.WORD_BITS),
        "queries": ("{tlast, tdata}", queries, BEAT_BITS + 1),
        "results": ("{tlast, the bits to compare, tdata}", results, 2 * BEAT_BITS + 1),
    }
    for step in trial:
        if isinstance(step, vectors.Recording):
            arrays["samples"] = "The signal that the core listens to.", step.samples, SAMPLE_BITS
            arrays["events"] = "The events in it, and then a zero.", [*step.events, 0], BEAT_BITS
    files = {name: f"{design.top}_tb_{name}.mem" for name in arrays}
    files["image"] = f"{design.name}_model.mem" if design.firmware else f"{design.top}_tb_model.mem"
    bench = render(
        "testbench.v",
        design=design,
        registers=registers,
        arrays={name: (files[name], len(words), bits) for name, (_, words, bits) in arrays.items()},
        steps=[(type(step).__name__, step) for step in trial],
        patience=feed.worst_latency,
    )
    return {f"{design.top}_tb.v": bench} | {
        files[name]: memory_file(*array) for name, array in arrays.items()
    }


def _packet(beats: list[int], bits: int) -> list[int]:
    """With `tlast` above the bits of the last beat."""
    return [*beats[:-1], beats[-1] | 1 << bits]
