"""Kosko's bidirectional associative memory (BAM), with the dissertation's group code."""

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.networks.hopfield import threshold
from rcaam.golden.networks.interface import Answers, Library, Patterns
from rcaam.golden.recall import UNKNOWN, Bits, Ints
from rcaam.golden.recall.memory import bipolar


def _binary(numbers: Ints) -> Bits:
    """Most significant bit first, in as few bits as the largest number needs."""
    places = np.arange(max(int(numbers.max()).bit_length(), 1))[::-1]
    return (numbers[:, None] >> places & 1).astype(bool)


class Bam:
    """Each row is paired with its label in binary, followed by its place among that label's rows.

    Four targets at 17 aspects give 2 + 5 bits. Only the label bits are read.
    """

    def __init__(self, library: Library) -> None:
        labels = library.labels
        places = np.zeros_like(labels)
        for label in range(library.label_count):
            places[labels == label] = np.arange(np.count_nonzero(labels == label))
        group = _binary(labels)
        self.label_count = library.label_count
        self.label_bits = group.shape[1]
        self.codes = np.hstack([group, _binary(places)])
        self.weights = np.zeros((library.patterns.bits.shape[1], self.codes.shape[1]))
        self.add(library.patterns.bits, self.codes)

    def add(self, rows: Bits, codes: Bits) -> None:
        self.weights += bipolar(rows).T @ bipolar(codes)

    def delete(self, rows: Bits, codes: Bits) -> None:
        self.add(rows, ~codes)

    def energy(self, rows: Bits, codes: Bits) -> Floats:
        return -np.sum(bipolar(rows) @ self.weights * bipolar(codes), axis=1)

    def settle(self, rows: Bits) -> tuple[Bits, Bits, Ints]:
        """The pair that each row leads to, and the passes taken, counting each direction as one (inferred).

        Every change lowers the energy, so it always ends.
        """
        rows, codes = rows.copy(), np.ones((len(rows), self.weights.shape[1]), bool)
        passes = np.zeros(len(rows), np.int64)
        live = np.arange(len(rows))
        while len(live):
            row, code = rows[live], codes[live]
            codes[live] = new_code = threshold(bipolar(row) @ self.weights, code)
            rows[live] = new_row = threshold(bipolar(new_code) @ self.weights.T, row)
            passes[live] += 2
            changed = (new_row != row).any(axis=1) | (new_code != code).any(axis=1)
            live = live[changed | (passes[live] == 2)]  # the first code had none to be compared with
        return rows, codes, passes

    def answer(self, queries: Patterns) -> Answers:
        _, codes, passes = self.settle(queries.bits)
        labels = codes[:, : self.label_bits] @ (1 << np.arange(self.label_bits)[::-1])
        return Answers(np.where(labels < self.label_count, labels, UNKNOWN), passes)
