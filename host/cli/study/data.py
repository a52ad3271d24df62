"""rcaam data"""

import argparse
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.golden.images import shapes
from rcaam.golden.recall import Ints
from rcaam.golden.signals import aircraft
from rcaam.golden.signals.bench import Analyser
from rcaam.golden.signals.patterns import SNR_LEVELS, Reals, Sweeps, add_noise
from rcaam.listening import echoes
from rcaam.output import atomic_write

Files = Iterator[tuple[str, bytes]]
"""Each file's path within the output folder, and its contents."""

_TRIALS = 20


def _aircraft(rng: np.random.Generator) -> Files:
    data = aircraft.load()

    def table(looks: Ints, rows: Reals) -> bytes:
        header = ",".join(["label", "aspect", *(f"x{i}" for i in range(rows.shape[1]))])
        line = "%s,%g" + ",%.6g" * rows.shape[1]
        lines = (
            line % (data.names[data.labels[look]], data.aspects[look], *row)
            for look, row in zip(looks, rows.tolist(), strict=True)
        )
        return "\n".join([header, *lines, ""]).encode()

    for name, looks in (("stored", np.flatnonzero(data.stored)), ("unstored", np.flatnonzero(~data.stored))):
        yield f"{name}.csv", table(looks, data.time_patterns[looks])
        yield f"returns-{name}.csv", table(looks, data.returns[looks])
    levels, looks = np.indices((len(SNR_LEVELS), len(data.labels))).reshape(2, -1)
    yield "noisy.csv", table(looks, add_noise(data.time_patterns[looks], np.take(SNR_LEVELS, levels), rng))
    # The first aircraft holds its course, turns by 0.45 degrees a look, and holds again.
    looks = np.clip(np.arange(120) // 2 - 12, 3, 30)
    yield "turn.csv", table(looks, add_noise(data.time_patterns[looks], -6, rng))


def _echoes(rng: np.random.Generator) -> Files:
    import soundfile

    for name, count, gap in (("train", 680, 300), ("test", 200, 1000), ("short", 5, 200)):
        samples, marks = echoes.simulate(count, gap, name == "train", rng)
        soundfile.write(file := BytesIO(), samples, echoes.RATE, format="WAV")
        yield f"{name}.wav", file.getvalue()
        yield (
            f"{name}.txt",
            "".join(f"{start:.6f}\t{end:.6f}\t{label}\n" for start, end, label in marks).encode(),
        )


def _bench(rng: np.random.Generator) -> Files:
    bench = Analyser(rng)

    def touchstone(sweep: Sweeps) -> bytes:
        points = (f"{f:.0f} {s.real:.7f} {s.imag:.7f}" for f, s in zip(bench.frequencies, sweep, strict=True))
        return "\n".join(["! Simulated by rcaam data bench", "# Hz S RI R 50", *points, ""]).encode()

    yield "background.s1p", touchstone(bench.empty())
    yield "sphere.s1p", touchstone(bench.sphere())
    for name in bench.names:
        yield f"train/{name}/1.s1p", touchstone(bench.object(name))
    for trial in range(1, _TRIALS + 1):
        yield f"empty/{trial}.s1p", touchstone(bench.empty())
        for name in bench.names:
            yield f"test/{name}/{trial}.s1p", touchstone(bench.object(name))


def _shapes(rng: np.random.Generator) -> Files:
    from PIL import Image

    def png(image: Reals) -> bytes:
        Image.fromarray(np.round(255 * image).astype(np.uint8)).save(file := BytesIO(), "png")
        return file.getvalue()

    for name in np.ravel(shapes.PAIRS):
        yield f"train/{name}/1.png", png(shapes.draw(name))
        for trial in range(1, _TRIALS + 1):
            yield f"test/{name}/{trial}.png", png(shapes.draw_anywhere(name, rng))


SETS = {"aircraft": _aircraft, "echoes": _echoes, "bench": _bench, "shapes": _shapes}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "set",
        choices=SETS,
        help="returns of four aircraft, recordings of their echoes in noise, "
        "Touchstone sweeps of five objects, or images of ten shapes",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--seed", type=int, default=0, help="of the noise and the poses (default: 0)")
    parser.add_argument("--force", action="store_true", help="replace files that hold something else")


def run(args: argparse.Namespace) -> None:
    if args.seed < 0:
        raise InputError(f"--seed must not be negative, not {args.seed}")
    files = dict(SETS[args.set](np.random.default_rng(args.seed)))
    for name, contents in files.items():
        path = args.output / name
        # The names are ones that users give their own measurements.
        if not args.force and path.exists() and path.read_bytes() != contents:
            raise InputError(f"{path}: already holds something else; choose another folder, or add --force")
    for name, contents in files.items():
        (args.output / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(args.output / name, "wb") as file:
            file.write(contents)
    tops = sorted({"".join(name.partition("/")[:2]) for name in files})
    print(f"wrote simulated data to {args.output}: {', '.join(tops)}")
