"""Writes the large inputs of `scale.py` into the current folder, which already has the example data.

A table named after its number of rows has 12 labels, each a closed curve of aspects in 100 noisy samples.
"""

import gzip
import shutil
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from scipy.io import savemat
from scipy.ndimage import gaussian_filter1d


def write_curves(rows: int, noise: float) -> None:
    centre, across, along = gaussian_filter1d(np.random.default_rng(0).standard_normal((3, 12, 100)), 1.2)
    rng = np.random.default_rng(rows)
    labels, aspects = rng.integers(12, size=rows), rng.uniform(0, 360, (rows, 1))
    angles = np.radians(aspects)
    samples = 0.7 * centre[labels] + across[labels] * np.cos(angles) + along[labels] * np.sin(angles)
    samples += noise * samples.std() * rng.standard_normal(samples.shape)
    header = "label,aspect," + ",".join(f"x{k}" for k in range(100))
    table = np.c_[labels, aspects, samples]
    np.savetxt(f"{rows}.csv", table, "t%d" + ",%.4f" * 101, header=header, comments="")


def write_long() -> None:
    """5,000 rows of 1,000 samples: ten labels of four shapes each, at -6 dB."""
    rng = np.random.default_rng(0)
    shapes, chosen = rng.standard_normal((40, 1000)), rng.integers(0, 40, 5000)
    table = np.c_[chosen % 10, shapes[chosen] + 2 * rng.standard_normal((5000, 1000))]
    np.savetxt("long.csv", table, "k%d" + ",%.6f" * 1000)


def write_folders() -> None:
    """The shapes as colour JPEGs of 960 x 960, and ten copies of the bench's 100 sweeps."""
    for file in Path("shapes").rglob("*.png"):
        photo = Path("photos", *file.parts[1:]).with_suffix(".jpg")
        photo.parent.mkdir(parents=True, exist_ok=True)
        Image.open(file).convert("RGB").resize((960, 960)).save(photo)
    for label in Path("bench/test").iterdir():
        for copy in range(10):
            shutil.copytree(label, Path("sweeps", label.name, str(copy)))


def write_files() -> None:
    """300 spectra of 2,048 lines, and 300 recordings of half a second to a second at 16 kHz."""
    rng, axis = np.random.default_rng(0), np.linspace(400, 1000, 2048)
    for i in range(300):
        label = i % 5
        spectrum, recording = (Path(name, str(label), str(i)) for name in ("spectra", "recordings"))
        for path in (spectrum, recording):
            path.parent.mkdir(parents=True, exist_ok=True)
        counts = 1000 * np.exp(-(((axis - 500 - 80 * label) / 60) ** 2)) + rng.normal(0, 50, len(axis))
        np.savetxt(spectrum.with_suffix(".txt"), np.c_[axis, counts], "%.3f", "\t", header="nm\tcounts")
        tone = np.sin(np.arange(rng.integers(8000, 16000)) * 0.2 * (1 + label))
        soundfile.write(recording.with_suffix(".wav"), 0.3 * tone + rng.normal(0, 0.1, len(tone)), 16000)


def write_formats() -> None:
    """The 50,000 rows in other formats, and a minute of echoes, in FLAC at another rate than the model's."""
    text = Path("50000.csv").read_bytes()
    Path("50000.csv.gz").write_bytes(gzip.compress(text, 1))
    samples = np.loadtxt("50000.csv", delimiter=",", skiprows=1, usecols=range(2, 102))
    np.save("50000.npy", samples)
    savemat("50000.mat", {"X": samples})
    row, columns = ",".join(["%.4f"] * 100), "".join(f"@attribute x{k} numeric\n" for k in range(100))
    np.savetxt("50000.ts", samples, row, header="@classLabel false\n@data", comments="")
    np.savetxt("50000.arff", samples, row, header=f"@relation curves\n{columns}@data", comments="")
    echoes, rate = soundfile.read("echoes/test.wav")
    soundfile.write("minute.wav", np.resize(echoes, 60 * rate), rate)
    soundfile.write("minute.flac", np.resize(echoes, 60 * 44_100), 44_100)


if __name__ == "__main__":
    for rows, noise in ((1000, 0.1), (10_000, 0.7), (50_000, 0.7)):
        write_curves(rows, noise)
    write_long()
    write_formats()
    write_folders()
    write_files()
