"""One signature a file: spectrometers, oscilloscopes, loggers and recordings."""

import numpy as np
import pytest
import soundfile

from rcaam.golden.errors import InputError
from rcaam.readers import Hints, read_table

X = np.random.default_rng(0).normal(size=(4, 20)).round(2)
AXIS = np.linspace(400.5, 590.5, 20)
FILES = ["elm/2", "elm/10", "oak/1", "oak/2"]


def lines(form, samples, axis=AXIS):
    return "".join(
        form.format(x=x, y=y, i=i) + "\n" for i, (x, y) in enumerate(zip(axis, samples, strict=False))
    )


def folder(save, write, suffix="txt"):
    paths = [save(write(row), f"train/{name}.{suffix}") for name, row in zip(FILES, X, strict=True)]
    return paths[0].parents[1]


SETTINGS = "".join(f"Setting {i},{i}\n" for i in range(80))
EXPORTS = {
    "bare": lambda y: lines("{x} {y}", y),
    "one column": lambda y: lines("{y}", y),
    "one column, decimal commas": lambda y: lines("{y:.2f}", y).replace(".", ","),
    "one row": lambda y: ",".join(map(str, y)),
    "decimal commas and spaces": lambda y: lines("{x} {y}", y).replace(".", ","),
    "settings and a footer": lambda y: f"{SETTINGS}XYDATA\n{lines('{x},{y}', y)}\n[Comments]\nPoints,20\n",
    "a count first": lambda y: "20\n" + lines("{x} {y}", y),
    "markers": lambda y: "Pixels: 20\n>>>Begin<<<\n" + lines("{x}\t{y}", y) + ">>>End<<<\n",
    "units in Latin-1": lambda y: ("Länge;Höhe\nµm;°\n" + lines("{x};{y}", y)).encode("latin-1"),
    "pixel numbers": lambda y: "Pixel,Wavelength,Counts\n" + lines("{i},{x},{y}", y),
    "axis last": lambda y: "Counts,Wavelength\n" + lines("{y},{x}", y),
    "pandas": lambda y: "0,1\n" + lines("{x},{y}", y),
    "scope, counting": lambda y: "X,CH1,Start,Increment,\nSequence,Volt,-1e-3,1e-4,\n" + lines("{i},{y},", y),
    "scope, settings beside": lambda y: lines(",,,{x},{y},", y).replace(",,,", "Record Length,20,,", 3),
    "a time that starts anywhere": lambda y: "Time (s),Volts\n" + lines("{x},{y}", y, AXIS + 100 * y[0]),
    "clock times": lambda y: "When,Volts\n" + lines("10:00:{i:02},{y}", y),
}


@pytest.mark.parametrize("form", EXPORTS)
def test_instrument_exports(save, query, form):
    table = read_table(folder(save, EXPORTS[form]))
    assert (table.samples.tolist(), table.labels) == (X.tolist(), ["elm", "elm", "oak", "oak"])
    assert not table.schema.ragged
    assert query(table, save(EXPORTS[form](X[1]))).samples.tolist() == X[1:2].tolist()


def test_every_file_that_is_left_out_is_named(save, query):
    path = folder(save, EXPORTS["bare"])
    for litter in ("README.txt", "elm/setup.jpg", "elm/log.txt", "oak/.DS_Store"):
        save("taken on Monday\n", f"train/{litter}")
    table = read_table(path)
    assert table.notes[-1] == "left out the files 'README.txt', 'elm/log.txt', 'elm/setup.jpg'"
    assert query(table, path).files == [str(path / f"{name}.txt") for name in FILES]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines("{x} {y}", X[0], AXIS + 500), "from 900.5 to 1090.5, but .* 20 points from 400.5 to 590.5"),
        (lines("{x} {y}", X[0, :15]), "15 points"),
        (lines("{x} {y}", X[0]).replace(" 0.13\n", " ?\n", 1), "line 1, column 2: '\\?' is not a number"),
        (lines("{x} {y}", X[0]).replace("420.5", "lost"), "line 3, column 1"),
        (lines("{x} {y}", X[0]).replace("500.5", "lost"), "line 11, column 1"),
        (lines("{x}", X[0]), "an axis but no column of samples"),
    ],
)
def test_a_spectrum_that_does_not_fit_is_refused(save, query, content, message):
    path = folder(save, EXPORTS["bare"])
    with pytest.raises(InputError, match=f"new.txt: .*{message}"):
        query(read_table(path), save(content, "new.txt"))
    save(content, "train/oak/3.txt")
    with pytest.raises(InputError, match=f"3.txt: .*{message}"):
        read_table(path)


def test_a_spectrum_may_have_another_axis_that_covers_the_models(save, query):
    table = read_table(folder(save, EXPORTS["bare"]))
    assert query(table, save(lines("{x},{y}", X[0, ::-1], AXIS[::-1]))).samples.tolist() == X[:1].tolist()
    finer = np.arange(380, 600, 4)
    found = query(table, save(lines("{x},{y}", 1000 - 2 * finer, finer)))
    assert np.allclose(found.samples, 1000 - 2 * AXIS)
    assert found.notes == ("interpolated spectra onto the one axis",)


def test_logs_of_unequal_length_and_several_channels(save, query):
    def log(y):
        return "t,ax,ay\n" + lines("{x},{y},{i}.5", y[: 12 if y[0] < 0 else 20], np.arange(20) / 50)

    table = read_table(folder(save, log, "csv"))
    assert (table.schema.channels, table.lengths.tolist()) == (2, [12 if y[0] < 0 else 20 for y in X])
    assert table.schema.signals(table.samples)[1, 0].tolist() == [*X[1, :12], *[0] * 8]
    turned = query(table, save("t,ay,ax\n0,1,4\n0.02,3,6\n0.04,2,5\n0.06,2,1\n"))
    assert turned.samples.tolist() == [[4, 6, 5, 1, 1, 3, 2, 2]]
    with pytest.raises(InputError, match=r"are 0.1 apart, but the model takes them 0.02 apart"):
        query(table, save("t,ay,ax\n0,1,4\n0.1,3,6\n0.2,2,5\n0.3,2,1\n"))


@pytest.mark.parametrize(
    ("header", "flags", "labels"),
    [
        ("nm,oak,oak,elm,elm", {}, ["oak", "oak", "elm", "elm"]),
        ("nm,oak,oak.1,elm,elm.1", {}, ["oak", "oak", "elm", "elm"]),
        (",oak_1,oak_2,elm_1,elm_2", {}, ["oak", "oak", "elm", "elm"]),
        ("nm,1,1,2,2", {}, list("1122")),
        ("nm,B-52,B-58,F-14,TR-1", {"signatures": "columns"}, ["B-52", "B-58", "F-14", "TR-1"]),
    ],
)
def test_signatures_in_columns(save, query, header, flags, labels):
    counts = (X * 2).round()
    path = save(
        header
        + "\n"
        + "".join(f"{x:.0f},{','.join(map(str, y))}\n" for x, y in zip(AXIS, counts.T, strict=True))
    )
    table = read_table(path, Hints(**flags))
    for found in (table, query(table, path)):
        assert (found.samples.tolist(), found.labels) == (counts.tolist(), labels)
    if flags:
        with pytest.raises(InputError, match="--signatures columns"):
            read_table(path)


def test_groups_come_from_the_path(save, tmp_path):
    for name, row in zip(("a/mon/ann_1", "a/tue/bo-1", "b/mon/bo-2", "b/tue/ann 2"), X, strict=True):
        save(EXPORTS["bare"](row), f"{name}.spectrum")
    assert read_table(tmp_path, Hints(group="folder")).groups == ["mon", "tue", "mon", "tue"]
    assert read_table(tmp_path, Hints(group="name")).groups == ["ann", "bo", "bo", "ann"]


def test_arrays_in_folders(tmp_path, query):
    for name, row in zip(FILES, X, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, row + 1j)
    table = read_table(tmp_path)
    assert np.array_equal(table.schema.signals(table.samples)[:, 0], X + 1j)
    assert query(table, tmp_path / "oak/1.npy").samples.tolist() == table.samples[2:3].tolist()


def tone(path, seconds, rate=8000, channels=1, **form):
    path.parent.mkdir(exist_ok=True)
    wave = 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate)
    soundfile.write(path, np.tile(wave[:, None], channels), rate, **form)
    return path


def test_recordings_of_any_length_rate_and_width(tmp_path, query):
    tone(tmp_path / "a/1.wav", 0.1)
    tone(tmp_path / "a/2.WAV", 3, subtype="PCM_24")
    tone(tmp_path / "b/1.flac", 0.2, channels=2)
    table = read_table(tmp_path)
    assert (table.schema.rate, table.labels, table.lengths.tolist()) == (
        8000,
        list("aab"),
        [800, 24000, 1600],
    )
    assert np.allclose(table.samples[:, :800], table.samples[1, :800], atol=1e-4)
    assert not table.samples[0, 800:].any()
    longer = query(table, tone(tmp_path / "new.wav", 4, rate=16000, subtype="FLOAT"))
    assert (longer.lengths.tolist(), longer.notes) == ([32000], ("resampled from 16000 Hz to 8000 Hz",))
    assert np.allclose(longer.samples[0, 100:24000], table.samples[1, 100:], atol=0.01)
    with pytest.raises(InputError, match=r"new.wav: has no label"):
        read_table(tmp_path / "new.wav")
    (tmp_path / "b/2.wav").write_text("not a recording")
    with pytest.raises(InputError, match=r"2.wav: not a readable sound file"):
        read_table(tmp_path)


def test_a_channel_is_not_taken_for_another_of_the_models(save, query):
    def log(header):
        return lambda y: f"{header}\n" + lines("{x},{y},{i}.5", y, np.arange(20) / 50)

    table = read_table(folder(save, log("t,ax,ay"), "csv"))
    assert query(table, save(log("t,ax,other")(X[0]))).samples.tolist() == table.samples[:1].tolist()
    with pytest.raises(InputError, match="no single column 'ax'"):
        query(table, save(log("t,ay,az")(X[0])))
