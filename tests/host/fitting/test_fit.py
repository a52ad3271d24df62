from functools import cache

import numpy as np
import pytest
from sklearn import datasets
from sklearn.neighbors import KNeighborsClassifier

from rcaam.fitting import Options, add, fit, remove
from rcaam.fitting.rows import most_useful
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.recall import UNKNOWN, Settings
from rcaam.golden.signals import aircraft
from rcaam.golden.signals.patterns import add_noise
from rcaam.model.describe import describe
from rcaam.readers import Table

DATA = aircraft.load()
NAMES = np.array(DATA.names)[DATA.labels]
STORED, UNSTORED = (
    Table(DATA.time_patterns[rows], NAMES[rows].tolist(), DATA.aspects[rows])
    for rows in (DATA.stored, ~DATA.stored)
)
QUICK = {"encoder": "thermometer", "normalisation": "none", "decoder": "winner"}


@cache
def aircraft_model(reject="auto"):
    return fit(STORED) if reject == "auto" else aircraft_model().with_reject(reject)


def correct(model, samples, labels):
    return np.mean(np.array(model.classify(samples).labels) == np.array(labels))


def clusters(rows, labels, length=12, spread=0.3, seed=0):
    centres = np.random.default_rng(0).standard_normal((labels, length))
    which = np.arange(rows) % labels
    noise = np.random.default_rng(seed + 1).standard_normal((rows, length))
    return Table(centres[which] + spread * noise, [f"k{k}" for k in which])


@pytest.mark.parametrize(("reject", "snr"), [("auto", -3), ("off", -5)])
def test_aircraft_are_recognised_below_the_noise(reject, snr):
    noisy = add_noise(np.tile(STORED.samples, (30, 1)), snr, np.random.default_rng(7))
    assert correct(aircraft_model(reject), noisy, STORED.labels * 30) >= 0.95
    assert PROFILES["default"].holds(aircraft_model(reject).memory)


def test_noise_and_dead_signals_are_unknown():
    model = aircraft_model()
    noise = np.random.default_rng(7).standard_normal((2000, 100))
    unknown = np.mean(model.classify(noise).recall.label == UNKNOWN)
    assert 0.94 <= unknown <= 0.99
    assert model.report["noise_unknown"] == pytest.approx(unknown, abs=0.02)
    assert aircraft_model("off").classify(np.outer([0, 3], np.ones(100))).labels == [None, None]


def test_gain_does_not_change_the_answer():
    model = aircraft_model()
    assert model.classify(UNSTORED.samples * 1e-6).labels == model.classify(UNSTORED.samples).labels


def test_aspects_are_estimated_between_the_stored_ones():
    answers = aircraft_model().classify(add_noise(UNSTORED.samples, 20, np.random.default_rng(7)))
    right = np.array(answers.labels) == UNSTORED.labels
    assert np.median(np.abs(answers.aspects - UNSTORED.aspects)[right]) < 0.5


@pytest.mark.parametrize(("load", "lead"), [(datasets.load_wine, 0.15), (datasets.load_iris, -0.04)])
def test_measurements_against_nearest_neighbour(load, lead):
    """Wine's columns are in mixed units, which validation must notice."""
    samples, labels = load(return_X_y=True)
    train, test = (Table(samples[start::2], labels[start::2].astype(str)) for start in (0, 1))
    nearest = KNeighborsClassifier(1).fit(train.samples, train.labels).score(test.samples, test.labels)
    assert correct(fit(train, Options(reject="off")), test.samples, test.labels) >= nearest + lead


def test_in_two_dimensions_accuracy_comes_before_rejection():
    model, fresh = fit(clusters(60, 4, 2, 0.1)), clusters(400, 4, 2, 0.1, seed=1)
    assert correct(model, fresh.samples, fresh.labels) > 0.95
    assert model.report["noise_unknown"] < 0.9
    assert "more would cost accuracy" in describe(model, "m")


@pytest.mark.parametrize("rows_a_label", [1, 8])
def test_random_patterns_reject_noise(rows_a_label):
    rng = np.random.default_rng(0)
    table = Table(rng.standard_normal((4 * rows_a_label, 64)), list("abcd") * rows_a_label)
    model = fit(table)
    assert correct(model, add_noise(table.samples, 6, rng), table.labels) == 1
    assert model.report["noise_unknown"] > 0.95


def test_flags_are_obeyed_exactly():
    flags = {"network": "di", "order": 3, "stability": 4, "limit": 9, "gain": "offset", "offset": 7}
    model = fit(STORED, Options(encoder="johnson5", decoder="stored", reject=0.25, **flags))
    assert model.memory.settings == Settings(decoder="stored", reject=0.25, **flags)
    assert (model.encoder.name, model.memory.width, model.row_labels) == ("johnson5", 300, STORED.labels)
    assert fit(clusters(9, 3), Options(bits=77, **QUICK)).memory.width == 77


@pytest.mark.parametrize("network", ["di", "fi", "ad", "hcam", "ecam"])
def test_auto_fills_in_the_rest_for_any_network(network):
    model = fit(STORED, Options(encoder="gray7", network=network, decoder="winner"))
    assert model.memory.settings.network == network
    assert PROFILES["analog"].holds(model.memory)
    assert correct(model, STORED.samples, STORED.labels) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "gray7", "bits": 200}, "gray7 makes 300 bits of 100 samples, not 200"),
        ({"encoder": "bits"}, "row 1, column 1: .* is not a bit"),
        ({"rows": 3}, "4 labels need at least as many rows"),
        ({"reject": 95}, "reject must be"),
        ({"order": -1}, "order must be"),
        ({"gain": "plain", "offset": 3}, "an offset goes with the offset gain"),
    ],
)
def test_impossible_flags_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit(STORED, Options(**options))


@pytest.mark.parametrize(
    ("samples", "labels"),
    [
        ([[1.0, 2, 4, 3]], "a"),
        ([[1.0], [2], [5], [6]], "aabb"),
        ([[0, 0], [0, 1], [1, 0], [1, 1]], "abba"),
        ([[1e90, 1e-90, 0], [2e90, 3e-90, 0], [-1e90, 0, 0]], "abc"),
        ([[1.0, 2, 3, 5], [1, 2, 3, 5], [5, 1, 2, 0]], "aab"),
    ],
)
def test_tiny_libraries_recall_themselves(samples, labels):
    assert fit(Table(np.array(samples), list(labels))).classify(samples).labels == list(labels)


def test_a_large_offset_is_not_taken_for_equal_energy():
    table = clusters(12, 3, 20)
    model = fit(Table(table.samples + 1e9, table.labels))
    assert correct(model, table.samples + 1e9, table.labels) == 1
    assert model.report["correct"] > 0.9


def test_dead_rows_are_left_out():
    table = clusters(12, 3, 20)
    table.samples[4] = 2
    assert "left out 1 empty or constant rows" in describe(fit(table, Options(**QUICK)), "m")


def test_a_long_table_is_cut_to_the_bitstream():
    model, fresh = fit(clusters(700, 5, spread=0.8), Options(**QUICK)), clusters(500, 5, spread=0.8, seed=1)
    assert len(model.features) == 512
    assert "kept the 512 most useful of 700" in describe(model, "m")
    assert model.report["correct"] == pytest.approx(correct(model, fresh.samples, fresh.labels), abs=0.05)
    assert add(model, clusters(5, 5)).encoder is model.encoder


def test_selection_covers_each_cluster_and_drops_wrong_labels():
    rng = np.random.default_rng(0)
    cluster = np.arange(240) % 8
    codes = (rng.random((8, 100)) < 0.5)[cluster] ^ (rng.random((240, 100)) < 0.1)
    labels = cluster % 2
    labels[:16] ^= 1
    kept = most_useful(codes, labels, 8)
    assert sorted(cluster[kept]) == list(range(8))
    assert kept.min() >= 16


def test_more_labels_than_the_bitstream_holds_still_run():
    table = clusters(40, 20)
    model = fit(table, Options(**QUICK | {"decoder": "gi", "order": 64}))
    assert correct(model, table.samples, table.labels) == 1
    assert "too large for the default bitstream" in describe(model, "m")


def test_adding_a_label_equals_fitting_with_it():
    grown = add(fit(STORED[:51]), STORED[51:])
    assert np.array_equal(grown.memory.rows, aircraft_model().memory.rows)
    assert grown.memory.settings == aircraft_model().memory.settings


def test_editing_with_the_encoder_kept():
    model = aircraft_model()
    smaller = remove(model, ["B-52"], [67], keep_encoder=True)
    assert (smaller.labels, smaller.stored_labels) == (model.labels, model.labels[1:])
    assert np.array_equal(smaller.memory.rows, model.memory.rows[17:67])
    assert np.array_equal(smaller.aspects, model.aspects[17:67])
    again = add(smaller, Table(STORED.samples[:1], ["new"]), keep_encoder=True)
    answers = again.classify(STORED.samples[:1])
    assert answers.labels == ["new"]
    assert np.isnan(answers.aspects[0])
    with pytest.raises(InputError, match="no label 'B-1'"):
        remove(model, ["B-1"])
    with pytest.raises(InputError, match="leave no rows"):
        remove(model, model.labels)
