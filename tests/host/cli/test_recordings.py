"""Sound files of unequal length, from their folders or from Python."""

import numpy as np
import pytest
import soundfile

from rcaam import Classifier
from rcaam.golden.errors import InputError
from rcaam.model import Model

RATE, PITCHES = 8000, {"low": 400, "high": 1500}


def tone(label, seed, rate=RATE):
    """On an ADC's offset."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(rng.uniform(0.1, 0.4) * rate)) / rate
    return 0.3 + 0.1 * np.sin(2 * np.pi * PITCHES[label] * time) + 0.003 * rng.standard_normal(len(time))


LABELS = list(PITCHES) * 6
TONES = [tone(label, seed) for seed, label in enumerate(LABELS)]


@pytest.fixture
def sets(tmp_path):
    for number, (label, samples) in enumerate(zip(LABELS, TONES, strict=True)):
        folder = tmp_path / "sets" / ("train" if number < 8 else "Test") / label
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{number}.wav", samples, RATE)
    return tmp_path / "sets"


@pytest.mark.parametrize("front_end", ["log-spectrum", "spectrogram", "convolution"])
def test_a_recording_has_the_same_features_alone_and_in_any_batch(front_end):
    model = Classifier(front_end=front_end).fit(TONES, LABELS).model_
    queries = [*TONES[:4], np.full(900, 0.3)]
    alone = np.vstack([model.to_features([query]) for query in queries])
    np.testing.assert_allclose(model.to_features(queries), alone, atol=1e-9)


def test_a_model_from_python_takes_sound_files_only_if_it_knows_its_rate(tmp_path):
    soundfile.write(path := tmp_path / "quick.wav", tone("high", 99, 4 * RATE), 4 * RATE)
    classifier = Classifier(front_end="log-spectrum", reject="off")
    with pytest.raises(InputError, match="does not know its sample rate"):
        classifier.fit(TONES, LABELS).model_.read(path)
    model = classifier.fit(TONES, LABELS, rate=RATE).model_
    assert model.classify(model.read(path).samples).labels == ["high"]


def test_a_newcomers_mistakes_each_get_the_next_step(rcaam, sets):
    model, files = sets.with_name("model"), sorted((sets / "Test/low").iterdir())
    assert f"not labels: give {sets / 'train'}\n" in rcaam(f"fit {sets} -o {model}", 2).err
    rcaam(f"fit {sets / 'train'} --front-end log-spectrum -o {model}")
    assert "give their folder" in rcaam(f"classify {model} {files[0]} {files[1]}", 2).err
    assert f"{sets}: not an rcaam model" in rcaam(f"classify {sets} {model}", 2).err
    table = sets.with_name("table.csv")
    np.savetxt(table, TONES[0][:600].reshape(-1, 4), delimiter=",", header="a,b,c,d", comments="")
    assert "the model takes sound files" in rcaam(f"classify {model} {table}", 2).err
    assert "'Low' and 'low' are spelt differently" in rcaam(f"add {model} {files[0]} --as Low").out
    assert Model.load(model).stored_labels == ("high", "low", "Low")
