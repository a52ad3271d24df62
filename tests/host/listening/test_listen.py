import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from rcaam.cli import main
from rcaam.fitting import Options, fit
from rcaam.golden import events
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.signals import aircraft
from rcaam.listening import echoes
from rcaam.listening.fit import fit_marks
from rcaam.listening.listen import find_events
from rcaam.listening.marks import Mark, Scorer
from rcaam.listening.recordings import Recording
from rcaam.listening.scans import Marked, Scan
from rcaam.listening.tables import as_listener, on_chip
from rcaam.model import Model
from rcaam.readers import Table

RATE = 1000


def pulses(seed, count=24):
    """Two shapes at random times and gains, each followed by an unmarked hump, on a wandering offset."""
    rng, time = np.random.default_rng(seed), np.linspace(-1, 1, 40)
    shapes = {"up": np.sin(9 * time * (time + 1)), "down": np.sin(9 * time * (time - 1))}
    signal, marks = 0.01 * rng.standard_normal(200 * count + 100), []
    for start in 200 * np.arange(count) + rng.integers(20, 70, count):
        label = str(rng.choice(list(shapes)))
        signal[start : start + 40] += rng.uniform(0.1, 0.3) * shapes[label] * np.hanning(40)
        signal[start + 70 : start + 110] += 0.1 * shapes["up"] * np.hanning(40) * (time < 0.4)
        marks.append(Mark((start + rng.integers(-2, 3)) / RATE, (start + 40) / RATE, label))
    return signal + 0.3 + 0.2 * np.sin(np.arange(len(signal)) / 300), marks


def tones(seed, count=18):
    """Bursts of noise in two bands, of unequal length. No waveform repeats."""
    rng, parts, marks = np.random.default_rng(seed), [], []
    for label in rng.permutation(["low", "high"] * (count // 2)):
        length, start = rng.integers(1200, 2400), sum(map(len, parts)) + 4000
        spectrum = np.fft.rfft(rng.standard_normal(length))
        spectrum[np.abs(np.linspace(0, 1, len(spectrum)) - (0.2 if label == "low" else 0.6)) > 0.1] = 0
        parts += [np.zeros(4000), 0.2 * np.fft.irfft(spectrum, length)]
        marks.append(Mark(start / 8000, (start + length) / 8000, str(label)))
    signal = np.concatenate([*parts, np.zeros(3000)])
    return signal + 0.01 * rng.standard_normal(len(signal)), marks


def learn(signal, marks, rate=RATE, **options):
    return fit_marks(Recording("x", rate, iter([signal[:, None]]), fits=True), marks, Options(**options))


def whole(signal):
    return np.rint(signal * 2**15).astype(np.int16)[:, None]


def score(model, samples, marks):
    scorer = Scorer(marks)
    for event in find_events(model, [samples]):
        scorer.claim((event.start + event.end) / 2, event.label)
    return len(scorer.taken), scorer.false


@pytest.fixture(scope="module")
def model():
    return learn(*pulses(0))


@pytest.fixture
def folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signal, marks = pulses(1)
    model.save("m.rcaam")
    soundfile.write("test.wav", whole(signal), RATE)
    (tmp_path / "marks.txt").write_text("".join(f"{a}\t{b}\t{label}\n" for a, b, label in marks))
    return tmp_path


@pytest.fixture
def tables(folder):
    """The same two rows as table.csv, and as one sound a label."""
    rows = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 20))
    np.savetxt("table.csv", np.c_[[0, 1], rows], "k%d" + ",%f" * 20)
    for label, row in zip("ab", rows, strict=True):
        (folder / "sounds" / label).mkdir(parents=True)
        soundfile.write(f"sounds/{label}/1.wav", row, RATE)


def test_waveforms_are_found_and_their_look_alikes_are_not(model):
    signal, marks = pulses(1)
    assert on_chip(model) and model.report["marks"] == 24
    assert score(model, whole(signal), marks) == (24, 0)


def test_sounds_that_never_repeat_get_a_spectrogram():
    model, (signal, marks) = learn(*tones(0), rate=8000), tones(1)
    assert model.front_end.name == "spectrogram" and model.listening.hop > 50
    assert score(model, whole(signal), marks) == (18, 0)


def test_a_threshold_that_is_given_is_obeyed_and_measured():
    model = learn(*pulses(0), reject=1.0)
    assert model.listening.threshold == 1
    assert model.report["missed"] == 24


def test_one_mark_of_each_label_is_enough():
    signal, marks = pulses(0, 3)
    model = learn(signal[:420], [marks[0], marks[1]._replace(label="other")])
    assert model.report["marks"] == 0
    assert [event.label for event in find_events(model, [whole(signal[:420])])] == [marks[0].label, "other"]


def test_any_blocks_give_the_events_of_the_chips_model_on_every_window(model):
    samples, rule = whole(pulses(2)[0]), replace(model.listening, threshold=0.2, veto=True)
    model, feed = replace(model, listening=rule), Feed(model.memory, PROFILES["analog"], model.front)

    def judge(windows):
        return (recall := feed.recall(windows)).label, recall.score

    expected = [
        (event.start + rule.span(event.label)[0], model.labels[event.label])
        for event in events.listen(rule, model.memory, judge, [samples[:, 0]])
    ]
    found = find_events(model, np.split(samples, [0, 1, 7, 50, 2000, 2001]))
    assert len(expected) >= 24
    assert [(round(event.start * RATE), event.label) for event in found] == expected


def test_an_event_that_ends_the_recording_is_reported_and_silence_is_not(model):
    signal, marks = pulses(1)
    assert score(model, whole(signal[: round(marks[2].end * RATE)]), marks) == (3, 0)
    assert list(find_events(model, [np.full((500, 1), 999, np.int16)])) == []


def test_a_long_recording_keeps_each_label_and_some_background():
    starts = 1000 * np.arange(1, 90)
    samples = np.random.default_rng(0).integers(-99, 99, 100_000).astype(np.int16)
    labels = (np.arange(89) == 70).astype(int)
    scan = Scan(Marked(samples, RATE, starts[:, None] + [0, 20], labels), 20, most=4000)
    assert len(scan.starts) < 4400 and set(scan.labels) == {0, 1} and scan.background.mean() > 0.3
    assert np.array_equal(scan.starts[scan.anchors], starts[scan.marks])
    piece = samples[starts[70] : starts[70] + 20]
    assert np.corrcoef(scan.features(scan.anchors[scan.labels == 1])[0], piece)[0, 1] > 0.9999


def test_a_table_of_clean_echoes_finds_unstored_ones_at_3_db_on_an_offset():
    data = aircraft.load()
    table = Table(data.time_patterns[data.stored], [data.names[k] for k in data.labels[data.stored]])
    model = as_listener(fit(table, Options(network="ad", order=64, decoder="winner", normalisation="energy")))
    samples, marks = echoes.simulate(100, 1000, False, np.random.default_rng(1))
    found, false = score(
        replace(model, listening=replace(model.listening, rate=echoes.RATE)), samples[:, None], marks
    )
    assert on_chip(model) and found >= 96 and false <= 1


def test_the_command_scores_draws_and_resamples(folder, capsys):
    assert main(["listen", "m.rcaam", "test.wav", "--marks", "marks.txt", "--plot", "events.svg"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("start,end,label,match\n") and out.count("\n") == 25
    assert err == "24 marks: 24 found, 0 missed, 0 false events; F1 100.0\n"
    assert "<svg" in (folder / "events.svg").read_text()
    soundfile.write("marks.wav", np.interp(np.arange(0, 4900, 0.25), np.arange(4900), pulses(1)[0]), 4 * RATE)
    assert main(["listen", "m.rcaam", "marks.wav", "--json"]) == 0
    out, err = capsys.readouterr()
    assert list(json.loads(out.splitlines()[0])) == ["start", "end", "label", "match"]
    assert "resampled from 4000 to the model's 1000" in err and "F1 100.0" in err


def test_fit_saves_the_settings_and_says_what_to_expect(folder, capsys):
    assert main(["fit", "test.wav", "--marks", "marks.txt", "--channel", "5", "-o", "new.rcaam"]) == 0
    assert "0.0% of events missed, and under 2,2" in capsys.readouterr().out
    rule = Model.load("new.rcaam").listening
    assert (rule.rate, rule.channel, rule.hop, len(rule.spans)) == (RATE, 5, 1, 2)


def test_a_table_that_is_saved_as_a_listener_keeps_the_threshold_it_was_given(tables):
    assert main(["fit", "table.csv", "--rate", "500", "--reject", "0.25", "-o", "new.rcaam"]) == 0
    saved = Model.load("new.rcaam")
    assert (saved.listening.rate, saved.listening.threshold, saved.memory.settings.reject) == (
        500,
        0.25,
        0.25,
    )


def test_an_event_is_printed_while_the_pipe_is_still_open(folder):
    signal, marks = pulses(1)
    command = ["timeout", "60", sys.executable, "-m", "rcaam", "listen", "m.rcaam", "-", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(whole(signal[:210]).tobytes()[:-1])
        assert json.loads(process.stdout.readline())["label"] == marks[0].label
        process.stdin.close()
        assert process.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("listen m.rcaam", "give a RECORDING"),
        ("listen m.rcaam test.wav --plot events.doc", "must end in .png"),
        ("listen m.rcaam test.wav --reject 2", "--reject must be from 0 to 1"),
        ("listen m.rcaam test.wav --port x", "a port goes with the board backend"),
        ("fit test.wav --marks late.txt -o new.rcaam", "test.wav: ends at 4.9 s, before the mark from 70"),
        ("fit test.wav --marks all.txt -o new.rcaam", "leave at least half as background"),
        ("fit test.wav --marks marks.txt --rows 1 -o new.rcaam", "2 labels need at least as many rows"),
        (
            "fit test.wav --marks marks.txt --profile fast --network ad -o new.rcaam",
            "needs the analog profile",
        ),
        ("fit table.csv --rate 1000 --profile fast -o new.rcaam", "needs the analog profile"),
        ("fit sounds --rate 2000 -o new.rcaam", "listens at 1000 samples a second, not the 2000 of --rate"),
        ("record -o test.wav --seconds 1", "test.wav: already exists"),
    ],
)
def test_bad_input_is_one_line(folder, tables, capsys, arguments, cause):
    (folder / "late.txt").write_text("1\t2\ta\n70\t71\ta\n")
    (folder / "all.txt").write_text("0\t4.8\ta\n")
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert cause in err and err.count("\n") == 1 and not out and not (folder / "new.rcaam").exists()
