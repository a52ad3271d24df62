"""Signals that are not aligned, strangers, and figures that must not flatter."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.signal import lfilter

from rcaam.fitting import Options, add, fit, remove
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES
from rcaam.model.describe import describe
from rcaam.readers import Schema, Table, as_table

SHAPES = {
    "bump": np.hanning(24),
    "ramp": np.linspace(0, 1, 24),
    "notch": -np.abs(np.sin(np.linspace(0, 2 * np.pi, 24))),
    "ring": np.sin(np.arange(24) * 1.3),
}
KNOWN = ("bump", "ramp", "notch")
ONE_RECIPE = Options(encoder="thermometer", normalisation="none")
"""For tests that are not about the search."""


def shapes(names, each, seed):
    """Each at a random place in a noisy row."""
    rng, labels = np.random.default_rng(seed), list(names) * each
    rows = 0.03 * rng.standard_normal((len(labels), 96))
    for row, label in zip(rows, labels, strict=True):
        row[(start := rng.integers(72)) : start + 24] += SHAPES[label]
    return Table(rows, labels)


def coloured(poles, each, seed, length=256):
    rng, labels = np.random.default_rng(seed), list(poles) * each
    rows = [lfilter([1], [1, -pole], rng.standard_normal(length)) for pole in labels]
    return Table(np.array(rows), list(map(str, labels)))


def blobs(counts, seed, length=12, spread=0.3):
    centres = np.random.default_rng(0).standard_normal((len(counts), length))
    which = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed + 1).standard_normal((len(which), length))
    return Table(centres[which] + spread * noise, [f"k{k}" for k in which])


def share(model, table, label=...):
    """Of the rows, those that get their own label, or else the given one."""
    given = np.array(model.classify(table.samples).labels)
    return np.mean(given == (np.array(table.labels) if label is ... else label))


@cache
def shapes_model():
    return fit(shapes(KNOWN, 12, 0))


def test_unaligned_shapes_get_convolution_and_its_accuracy():
    model, fresh = shapes_model(), shapes(KNOWN, 100, 1)
    assert (model.encoder.name, model.front_end) == ("convolution", None)
    assert share(model.with_reject("off"), fresh) > 0.98
    assert share(model, fresh) > 0.9
    assert model.encoder.obstacle(PROFILES["analog"]) is None


def test_strangers_and_noise_are_unknown():
    assert share(shapes_model(), shapes(["ring"], 100, 2), None) >= 0.9
    assert share(shapes_model(), Table(np.random.default_rng(3).standard_normal((200, 96)) / 4), None) >= 0.95


def test_separable_strangers_among_measurements_are_unknown():
    rows = blobs([30] * 8, 0)
    model, fresh = fit(rows[:180]), blobs([50] * 8, 1)
    assert share(model, fresh[300:], None) >= 0.9
    assert share(model, fresh[:300]) >= 0.97


def test_the_threshold_changes_nothing_else():
    usual, strict = shapes_model(), fit(shapes(KNOWN, 12, 0), Options(reject=0.9))
    assert np.array_equal(strict.memory.rows, usual.memory.rows)
    assert strict.memory.settings == replace(usual.memory.settings, reject=0.9)


def test_convolution_ignores_gain_and_offset_when_told_to():
    rows = shapes(KNOWN, 4, 0)
    model = fit(rows, Options(front_end="convolution", normalisation="standard"))
    assert np.mean(model.encode(rows.samples * 37 + 500) != model.encode(rows.samples)) < 0.002


@pytest.mark.parametrize("front_end", ["auto", "none"])
def test_noise_like_signals_are_not_mostly_unknown(front_end):
    model, fresh = (
        fit(coloured((-0.3, 0.3), 30, 0), Options(front_end=front_end)),
        coloured((-0.3, 0.3), 100, 1),
    )
    assert share(model, fresh, None) < 0.15
    assert front_end == "none" or share(model, fresh) > 0.85


@pytest.mark.parametrize(("length", "front_end"), [(128, "auto"), (600, "none")])
def test_only_what_the_chip_can_do_competes_for_it(length, front_end):
    model = fit(coloured((-0.3, 0.3), 20, 0, length), Options(profile="analog", front_end=front_end))
    assert model.front_end is None
    assert model.front.obstacle(PROFILES["analog"]) is None


def test_background_examples_make_their_kind_unknown():
    rumble = coloured((0.9,), 300, 0, 96).samples / 8
    model = fit(shapes(KNOWN, 12, 0), background=rumble[:100])
    assert share(model, Table(rumble[100:]), None) >= 0.95
    assert share(model, shapes(KNOWN, 100, 1)) > 0.9
    assert model.stored_labels == tuple(sorted(KNOWN))


def test_recordings_of_any_length_go_through_a_spectrum():
    rng = np.random.default_rng(0)

    def sweeps(longest):
        times = [np.linspace(0, 1, rng.integers(longest // 2, longest)) for _ in range(12)]
        sounds = [np.sin(len(t) * (t if k % 2 else 1 - t) ** 2) for k, t in enumerate(times)]
        return replace(as_table(sounds), labels=["down", "up"] * 6)

    train = sweeps(5000)
    model = fit(replace(train, schema=replace(train.schema, rate=8000)), Options(reject="off"))
    assert model.front_end.name == "spectrogram"
    assert share(model, sweeps(9000)) == 1


def test_a_recording_far_longer_than_a_row_is_refused():
    rows = shapes(KNOWN, 2, 0)
    model = fit(replace(rows, schema=Schema(96, ragged=True)), Options(front_end="none", reject="off"))
    assert model.classify(rows.samples[:, :95]).labels == rows.labels
    with pytest.raises(InputError, match="far over the model's 96 samples"):
        model.classify(np.tile(rows.samples, 2))


def test_the_phase_of_i_and_q_need_not_matter():
    def returns(seed):
        rows = blobs([15] * 3, seed, 20, 0.1)
        phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(rows.samples.shape))
        return replace(as_table((rows.samples + 4) * phases), labels=rows.labels)

    assert share(fit(returns(0), Options(reject="off")), returns(1)) == 1


def test_copies_of_a_row_do_not_flatter_the_estimate():
    rng = np.random.default_rng(0)
    rows, labels = rng.standard_normal((60, 8)), rng.choice(["a", "b"], 60).tolist()
    model = fit(Table(rows, labels))
    assert fit(Table(np.tile(rows, (2, 1)), labels * 2)).report["correct"] < 0.7
    assert add(model, Table(rows, labels)).report["correct"] < 0.7


def test_groups_are_held_out_whole():
    subjects = blobs([6] * 20, 0, spread=0.1)
    table = Table(subjects.samples, ["ab"[int(name[1:]) % 2] for name in subjects.labels])
    assert fit(table).report["correct"] > 0.9
    grouped = fit(replace(table, groups=subjects.labels))
    assert grouped.report["correct"] < 0.75
    assert remove(grouped, rows=[0]).report["correct"] < 0.75


def test_rows_that_were_picked_give_no_estimate():
    model = fit(blobs([60, 60, 0], 0, spread=1.5), replace(ONE_RECIPE, rows=20))
    for _ in range(2):
        model = add(model, replace(blobs([0, 0, 3], 1), labels=[f"new{len(model.labels)}"] * 3))
        assert "no estimate for new examples" in describe(model, "m")


def test_a_rare_label_survives_the_cut(monkeypatch):
    monkeypatch.setattr("rcaam.fitting.search.POOL", 800)
    model = fit(blobs([4000, 4000, 17], 0, spread=0.6), Options(encoder="projection", normalisation="none"))
    assert model.row_labels.count("k2") == 17
    assert share(model.with_reject("off"), blobs([0, 0, 100], 1, spread=0.6)) > 0.9
    assert "the worst label is" in describe(model, "m")


def test_a_label_keeps_its_number_for_life():
    rows = blobs([4] * 4, 0)
    model = add(fit(rows[4:], ONE_RECIPE), rows[:4])
    assert model.labels == ("k1", "k2", "k3", "k0")
    model = add(remove(model, ["k1", "k0"]), replace(rows[:4], labels=["a"] * 4))
    assert model.classify(rows.samples[[0, 8, 12]]).recall.label.tolist() == [4, 1, 2]
    assert add(model, rows[4:8]).classify(rows.samples[4:5]).recall.label.tolist() == [0]


def test_bits_are_added_as_the_model_spells_them():
    bits = np.random.default_rng(0).integers(2, size=(4, 40))
    model = add(fit(Table(bits[:3], list("abc"))), Table(2 * bits[3:] - 1, ["d"]))
    assert (model.encoder.name, np.unique(model.features).tolist()) == ("bits", [0, 1])


@pytest.mark.parametrize("encoder", ["projection", "thermometer"])
def test_far_outside_the_training_range_is_unknown(encoder):
    rows = blobs([10] * 3, 0)
    model = fit(rows, Options(encoder=encoder, normalisation="none", reject="off"))
    assert share(model, rows) == 1
    assert (
        share(model, Table(rows.samples * 1000), None) == share(model, Table(rows.samples + 100), None) == 1
    )


@pytest.mark.parametrize("network", ["di", "fi", "ad", "hcam", "ecam"])
def test_every_flag_is_obeyed_with_every_network(network):
    rows = blobs([6] * 3, 0, 20)
    flags = {"order": 3, "stability": 3, "limit": 9, "gain": "offset", "offset": 7, "decoder": "winner"}
    for normalisation, offset in (("energy", 0), ("standard", 50)):
        options = Options("projection", 90, normalisation, network, reject=0.1, rows=12, **flags)
        model = fit(rows, options)
        assert vars(model.memory.settings).items() >= (flags | {"network": network, "reject": 0.1}).items()
        assert (model.memory.rows.shape, model.normalisation) == ((12, 90), normalisation)
        assert model.classify(model.features * 7 + offset).recall.match == pytest.approx(
            model.classify(model.features).recall.match, abs=0.03
        )


def test_a_flag_that_cannot_be_obeyed_is_refused():
    with pytest.raises(InputError, match="ad network ignores gain"):
        Options(network="ad", normalisation="none")
    with pytest.raises(InputError, match="cannot have --encoder gray7"):
        Options(front_end="convolution", encoder="gray7")
