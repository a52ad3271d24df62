"""CPU time and peak memory of each command, on a small input and a large one. Linux only.

    python benchmarks/scale.py [COMMAND ...]

Times are for the whole process, with the simulators already built. The million queries are piped in.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from itertools import chain, repeat
from pathlib import Path

RCAAM = [sys.executable, "-m", "rcaam"]
INPUTS = Path(__file__).resolve().with_name("scale_inputs.py")
DATA = ("data aircraft -o .", "data shapes -o shapes", "data bench -o bench", "data echoes -o echoes")
MODELS = (
    "fit stored.csv -o small",
    "fit 1000.csv -o large",
    "fit spectra --front-end none --encoder projection -o spectra.model",
    "fit recordings --front-end spectrogram --encoder projection -o recordings.model",
    "fit shapes/train --front-end integral-scan -o shapes.model",
    "fit photos/train --front-end integral-scan -o photos.model",
    "fit bench/train --background bench/background.s1p -o bench.model",
    "fit 1000.csv --front-end convolution -o counts.model",
    "fit long.csv --front-end convolution -o long.model",
    "fit echoes/train.wav --marks echoes/train.txt -o echoes.model",
)
RUNS = {
    "data": ("data aircraft -o again",),
    "fit": (
        "fit stored.csv -o out",
        "fit 1000.csv -o out",
        "fit 50000.csv -o out",
        "fit long.csv -o out",
        "fit spectra -o out",
        "fit recordings -o out",
        "fit shapes/train --front-end integral-scan -o out",
        "fit photos/test --front-end integral-scan -o out",
        "fit bench/train --background bench/background.s1p -o out",
        "fit sweeps --background bench/background.s1p -o out",
        "fit echoes/train.wav --marks echoes/train.txt -o out",
    ),
    "classify": (
        "classify small unstored.csv",
        "classify small - --json",
        "classify large 50000.csv",
        *(f"classify large 50000.{kind}" for kind in ("csv.gz", "npy", "mat", "ts", "arff")),
        "classify counts.model 50000.csv",
        "classify long.model long.csv",
        "classify small noisy.csv --backend exact",
        "classify large 10000.csv --backend exact",
        "classify small noisy.csv --backend rtl",
        "classify large 10000.csv --backend rtl",
        "classify spectra.model spectra/0/0.txt",
        "classify spectra.model spectra",
        "classify recordings.model recordings/0/0.wav",
        "classify recordings.model recordings",
        "classify shapes.model shapes/test/circle/1.png",
        "classify photos.model photos/test",
        "classify bench.model bench/test/vee/1.s1p",
        "classify bench.model sweeps",
    ),
    "listen": (
        "listen echoes.model echoes/short.wav",
        "listen echoes.model minute.wav",
        "listen echoes.model minute.flac",
        "listen counts.model echoes/test.wav",
        "listen recordings.model minute.wav",
    ),
    "info": ("info small", "info large --rows"),
    "add": ("add small unstored.csv -o out", "add large 1000.csv -o out"),
    "remove": ("remove small --label B-52 -o out", "remove large --label t0 -o out"),
    "explain": ("explain small noisy.csv --row 7", "explain large 50000.csv --row 49999"),
    "track": ("track small turn.csv", "track large 50000.csv"),
    "sweep": ("sweep small unstored.csv", "sweep large 50000.csv"),
    "bench": ("bench small noisy.csv", "bench large 10000.csv"),
    "export": ("export small -o ip", "export large --rows 8192 -o ip"),
    "compare": ("compare --jobs 1", "compare 1000.csv --jobs 1"),
    "report": ("report --jobs 1", "report 1000.csv --jobs 1"),
}


def rcaam(line: str, feed: Iterable[bytes] = ()) -> tuple[str, bool]:
    """What it took, and whether that included building a simulator."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*RCAAM, *line.split()], stdin=subprocess.PIPE, **quiet) as process:
        process.stdin.writelines(feed)
        process.stdin.close()
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"rcaam {line} failed: {said}")
    return f"{usage.ru_utime + usage.ru_stime:6.1f} s {usage.ru_maxrss / 1024:5.0f} MB", "building" in said


def million() -> Iterable[bytes]:
    header, *rows = Path("noisy.csv").read_bytes().splitlines(keepends=True)
    laps, rest = divmod(1_000_000, len(rows))
    return chain([header], repeat(b"".join(rows), laps), rows[:rest])


@contextmanager
def inputs() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for line in DATA:
            rcaam(line)
        # A child's peak memory starts from its parent's, so this process must stay small.
        subprocess.run([sys.executable, INPUTS], check=True)
        for line in MODELS:
            rcaam(line)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", default=list(RUNS))
    lines = [line for command in parser.parse_args().commands for line in RUNS[command]]
    with inputs():
        for line in lines:
            took, built = rcaam(line, million() if " - " in line else ())
            print(rcaam(line)[0] if built else took, line, flush=True)


if __name__ == "__main__":
    main()
