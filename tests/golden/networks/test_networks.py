import numpy as np
import pytest

from rcaam.golden.errors import InputError
from rcaam.golden.networks import (
    Backpropagation,
    Bam,
    CorrelationMemory,
    GeneralizedInverse,
    Hopfield,
    Library,
    MatchedFilter,
    NearestNeighbour,
    Patterns,
    Synergetic,
)
from rcaam.golden.networks.synergetic import learn_adjoints
from rcaam.golden.recall import UNKNOWN, Settings, gi
from rcaam.golden.signals.patterns import add_noise, unit_energy


def patterns(rows):
    rows = np.array(rows, float)
    return Patterns(rows, unit_energy(rows), rows > 0)


def random_library(rows=8, width=200, labels=4, seed=0):
    return Library(
        patterns(np.random.default_rng(seed).standard_normal((rows, width))), np.arange(rows) % labels
    )


def noisy(library, snr, trials=5):
    rows = add_noise(np.tile(library.patterns.samples, (trials, 1)), snr, np.random.default_rng(1))
    return patterns(rows), np.tile(library.labels, trials)


NETWORKS = {
    "hopfield": Hopfield,
    "hopfield-gi": lambda library: Hopfield(library, decoder="gi"),
    "bam": Bam,
    "backpropagation": Backpropagation,
    "hidden layer": lambda library: Backpropagation(library, hidden=25),
    "gi": GeneralizedInverse,
    "nearest": NearestNeighbour,
    "matched": MatchedFilter,
    "synergetic": Synergetic,
    "synergetic state": lambda library: Synergetic(library, form="state", coded=True),
    "synergetic gradient": lambda library: Synergetic(library, learning_steps=20),
    "momentum": lambda library: CorrelationMemory(library, Settings(), momentum=0.5),
    "exact": lambda library: CorrelationMemory(library, Settings(), arithmetic=None),
    **{
        name: lambda library, name=name: CorrelationMemory(library, Settings(name, order=3, decoder="stored"))
        for name in ("di", "fi", "ad", "hcam", "ecam")
    },
}


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_names_a_few_well_separated_rows_through_noise(name):
    library = random_library(rows=4)
    queries, truth = noisy(library, 14)
    assert np.array_equal(NETWORKS[name](library).answer(queries).label, truth)


class TestHopfield:
    slides = Library(patterns([[-1, 1, -1, 1], [1, 1, 1, -1], [-1, -1, -1, 1]]), np.arange(3))

    def test_the_slides_worked_example(self):
        network = Hopfield(self.slides, diagonal=True)
        assert network.weights.tolist() == [[3, 1, 3, -3], [1, 3, 1, -1], [3, 1, 3, -3], [-3, -1, -3, 3]]
        assert network.sums(self.slides.patterns.bits[1:2]).tolist() == [[10, 6, 10, -10]]
        answers = network.answer(patterns([[1, 1, 1, 1]]))
        assert answers.state.tolist() == [[True, True, True, False]]
        assert (answers.label.tolist(), answers.iterations.tolist()) == ([1], [2])

    def test_energy_without_the_diagonal(self):
        assert Hopfield(self.slides).energy(self.slides.patterns.bits).tolist() == [-6, -12, -12]

    def test_a_state_that_alternates_stops_at_the_limit_as_unknown(self):
        answers = Hopfield(Library(patterns([[1, 1]]), np.array([0])), limit=7).answer(patterns([[1, -1]]))
        assert (answers.label[0], answers.iterations[0], answers.settled[0]) == (UNKNOWN, 7, False)

    def test_gi_names_states_that_are_not_stored(self):
        library = random_library(rows=60, width=100)  # far past its capacity
        plain, cascade = (
            Hopfield(library, decoder=name).answer(library.patterns) for name in ("stored", "gi")
        )
        assert np.all(plain.label == UNKNOWN)
        assert np.any(cascade.label != UNKNOWN)
        assert np.array_equal(cascade.label, gi.answer(library.gi, plain.state))


class TestBam:
    def test_the_group_code_is_two_label_bits_and_five_aspect_bits(self):
        library = Library(random_library(rows=68).patterns, np.repeat(np.arange(4), 17))
        codes = Bam(library).codes.astype(int)
        assert codes[2 * 17 + 16].tolist() == [1, 0, 1, 0, 0, 0, 0]
        assert len(np.unique(codes, axis=0)) == 68

    def test_an_added_pair_is_recalled_and_deleting_it_restores_the_weights(self):
        bam = Bam(random_library(rows=3, labels=3))
        before = bam.weights.copy()
        row, code = random_library(rows=1, seed=5).patterns.bits, np.array([[True, True, False]])
        bam.add(row, code)
        assert np.array_equal(bam.settle(row)[1], code)
        assert bam.answer(Patterns(row, row, row)).label.tolist() == [UNKNOWN]  # there is no label 3
        bam.delete(row, code)
        assert np.array_equal(bam.weights, before)

    def test_energy_of_one_pair(self):
        library = Library(patterns([[1, -1, 1]]), np.array([0]))
        bam = Bam(library)
        assert bam.energy(library.patterns.bits, bam.codes).tolist() == [-6]

    def test_recall_lowers_the_energy_and_ends_where_both_sides_hold(self):
        bam = Bam(random_library(rows=40))
        starts = random_library(rows=50, seed=2).patterns.bits
        rows, codes, _ = bam.settle(starts)
        assert np.all(bam.energy(rows, codes) < bam.energy(starts, codes))
        assert np.all(np.where(rows, 1, -1) @ bam.weights * np.where(codes, 1, -1) >= 0)
        assert np.all(np.where(codes, 1, -1) @ bam.weights.T * np.where(rows, 1, -1) >= 0)


class TestBackpropagation:
    def test_gradients_match_finite_differences(self):
        library = random_library(width=6)
        network = Backpropagation(library, hidden=3)
        rng = np.random.default_rng(0)
        network.LEAST_SLOPE, network.layers = 0, [rng.standard_normal(w.shape) for w in network.layers]
        samples, targets = library.patterns.samples, rng.standard_normal((8, 4))

        def error():
            return np.sum((network.activations(samples)[-1] - targets) ** 2) / 2 / 8

        gradients = network.gradients(network.activations(samples), targets)
        for layer, gradient in zip(network.layers, gradients, strict=True):
            before = error()
            layer[1, 2] += 1e-7
            assert (error() - before) / 1e-7 == pytest.approx(gradient[1, 2], rel=1e-4)

    def test_only_the_hidden_layer_learns_labels_that_no_plane_separates(self):
        angles = np.arange(6) * np.pi / 3
        library = Library(patterns(np.c_[np.cos(angles), np.sin(angles)]), np.arange(6) % 2)
        assert not np.array_equal(Backpropagation(library).answer(library.patterns).label, library.labels)
        assert np.array_equal(Backpropagation(library, 25).answer(library.patterns).label, library.labels)

    def test_silence_is_unknown(self):
        assert Backpropagation(random_library()).answer(patterns(np.zeros((1, 200)))).label[0] == UNKNOWN


class TestSynergetic:
    library = random_library(rows=12, width=40, labels=12)

    @pytest.mark.parametrize("attention", [None, np.linspace(0.7, 1.4, 12)])
    def test_the_two_forms_agree_step_for_step(self, attention):
        queries, _ = noisy(self.library, -6, trials=20)
        order, state = (
            Synergetic(self.library, form=form, attention=attention).answer(queries)
            for form in ("order", "state")
        )
        assert np.array_equal(order.label, state.label)
        assert np.array_equal(order.iterations, state.iterations)

    def test_with_equal_attention_the_largest_order_parameter_survives(self):
        network = Synergetic(self.library)
        queries, _ = noisy(self.library, -6, trials=20)
        largest = np.abs(network.prepare(queries) @ network.adjoints.T).argmax(axis=1)
        assert np.array_equal(network.answer(queries).label, largest)

    def test_attention_decides_an_ambiguous_query(self):
        rows = Synergetic(self.library).rows
        query = patterns([0.52 * rows[0] + 0.48 * rows[1]])
        assert Synergetic(self.library).answer(query).label[0] == 0
        attention = np.where(np.arange(12) == 1, 1.3, 1)
        assert Synergetic(self.library, attention=attention).answer(query).label[0] == 1

    def test_gradient_learning_reaches_the_direct_adjoints(self):
        direct = Synergetic(self.library)
        assert direct.biorthogonal
        assert np.allclose(learn_adjoints(direct.rows, 500), direct.adjoints)

    def test_each_learning_step_descends_the_gradient(self):
        rows = Synergetic(random_library(rows=30, width=8)).rows  # more rows than directions
        before, after = learn_adjoints(rows, 3), learn_adjoints(rows, 4)
        gradient = (before @ rows.T - np.eye(30)) @ rows
        assert np.allclose(after, before - gradient / np.linalg.norm(rows, 2) ** 2)

    def test_silence_is_unknown(self):
        assert Synergetic(self.library).answer(patterns(np.zeros((1, 40)))).label[0] == UNKNOWN

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"form": "both"}, "form must be one of order, state, not 'both'"),
            ({"attention": np.zeros(12)}, "one positive value for each of the 12 rows"),
            ({"form": "state", "learning_steps": 2}, "adjoints learnt in full"),
        ],
    )
    def test_refusals(self, options, message):
        with pytest.raises(InputError, match=message):
            Synergetic(self.library, **options)
