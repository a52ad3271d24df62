"""The trained networks. Each has one output a label, and answers only when exactly one is positive."""

from itertools import pairwise

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.networks.interface import Answers, Library, Patterns
from rcaam.golden.recall import UNKNOWN, gi


class GeneralizedInverse:
    """The GI network alone, on the query's bits."""

    def __init__(self, library: Library) -> None:
        self.weights = library.gi

    def answer(self, queries: Patterns) -> Answers:
        return Answers(gi.answer(self.weights, queries.bits))


class Backpropagation:
    """ML/BP: bipolar sigmoids on the real samples, without biases, trained with momentum.

    The dissertation gives the first weights, and trains on for 414 to 1,012 epochs once no stored row is
    wrong. The rate, the momentum and taking all rows in one batch are inferred.
    """

    INITIAL_SPREAD = 0.2
    RATE = 2.0
    MOMENTUM = 0.9
    LEAST_SLOPE = 0.1
    """Added to the sigmoid's slope, or a row that saturates on the wrong side never comes back."""
    EXTRA_EPOCHS = 700
    MAX_EPOCHS = 5000

    def __init__(self, library: Library, hidden: int = 0, seed: int = 0) -> None:
        samples = library.patterns.samples
        targets = np.where(library.labels[:, None] == np.arange(library.label_count), 1.0, -1.0)
        sizes = [size for size in (samples.shape[1], hidden, library.label_count) if size]
        rng = np.random.default_rng(seed)
        self.layers = [self.INITIAL_SPREAD * rng.standard_normal(shape) for shape in pairwise(sizes)]
        self._train(samples, targets)

    def activations(self, samples: Floats) -> list[Floats]:
        """The inputs, then each layer's outputs."""
        values = [samples]
        for layer in self.layers:
            values.append(np.tanh(values[-1] @ layer))
        return values

    def gradients(self, values: list[Floats], targets: Floats) -> list[Floats]:
        """Of half the mean squared error, by each layer's weights; exact if LEAST_SLOPE is 0."""
        gradients, error = [], (values[-1] - targets) / len(targets)
        for depth in reversed(range(len(self.layers))):
            error = error * (1 - values[depth + 1] ** 2 + self.LEAST_SLOPE)
            gradients.append(values[depth].T @ error)
            if depth:
                error = error @ self.layers[depth].T
        return gradients[::-1]

    def _train(self, samples: Floats, targets: Floats) -> None:
        velocities = [np.zeros_like(layer) for layer in self.layers]
        # A hidden layer's outputs carry more energy than the samples, so the next layer steps less far.
        rates = [self.RATE] + [self.RATE / np.sqrt(len(layer)) for layer in self.layers[1:]]
        epoch, learnt = 0, self.MAX_EPOCHS
        while epoch < learnt + self.EXTRA_EPOCHS:
            values = self.activations(samples)
            if epoch < learnt and np.all(values[-1] * targets > 0):
                learnt = epoch
            steps = zip(self.layers, velocities, rates, self.gradients(values, targets), strict=True)
            for layer, velocity, rate, gradient in steps:
                velocity *= self.MOMENTUM
                velocity -= rate * gradient
                layer += velocity
            epoch += 1

    def answer(self, queries: Patterns) -> Answers:
        positive = self.activations(queries.samples)[-1] > 0
        return Answers(np.where(positive.sum(axis=1) == 1, positive.argmax(axis=1), UNKNOWN))
