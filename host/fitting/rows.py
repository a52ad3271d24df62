"""Which rows to learn from, to hold out, and to store. Background rows count as one more label."""

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.recall import UNKNOWN, Bits, Ints
from rcaam.golden.recall.memory import bipolar

POOL = 6000
"""The rows to store are chosen among at most this many, because the choice compares all pairs."""
_BACKGROUND_ROWS = 32
"""A library may store this many background rows, or as many as it has labelled ones."""
_BLOCK = 256


def affordable(features: Floats, rows: int, values: int) -> int:
    """That many rows, or fewer if they are so long as to pass that many values."""
    return min(rows, max(values // features.shape[1], 100))


def _shuffled_by_label(labels: Ints, seed: int) -> Ints:
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def _guaranteed(labels: Ints, most: int) -> int:
    """The rows that each label may keep however rare it is: half of the room, shared equally."""
    return max(most // (2 * len(np.unique(labels))), 1)


def ranks(labels: Ints) -> Ints:
    """How many of the same label come before each."""
    order = np.argsort(labels, kind="stable")
    return (np.arange(len(labels)) - np.searchsorted(labels[order], labels[order]))[np.argsort(order)]


def interleaved(labels: Ints) -> Ints:
    """All the indices, with the labels taking turns, so that a rare one comes as early as any."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    return shuffled[np.argsort(ranks(labels[shuffled]), kind="stable")]


def stratified(labels: Ints, most: int) -> Ints:
    """The indices of at most that many rows, in order: each label's guarantee, then all in proportion."""
    if len(labels) <= most:
        return np.arange(len(labels))
    order, counts = _shuffled_by_label(labels, 0), np.unique_counts(labels).counts
    rank = ranks(labels[order])
    turn = np.where(rank < _guaranteed(labels, most), -1, rank / np.repeat(counts, counts))
    return np.sort(order[np.argsort(turn, kind="stable")[:most]])


def folds(labels: Ints, families: Ints, count: int, seed: int) -> list[Ints]:
    """Sets of rows to hold out in turn, each with its share of every label.

    Rows of one *family* (copies of a row, or one subject's rows) are held out together. A label's last rows
    are never held out, so there may be no sets.
    """
    _, first, family = np.unique(families, return_index=True, return_inverse=True)
    fold = np.argsort(_shuffled_by_label(labels[first], seed))[family] % count
    sets = (np.flatnonzero((fold == k) & np.isin(labels, labels[fold != k])) for k in range(count))
    return [held for held in sets if np.any(labels[held] != UNKNOWN)]


def worth_storing(codes: Bits, labels: Ints, most: int) -> Ints:
    """The indices of the rows to store, in order."""
    background = np.flatnonzero(labels == UNKNOWN)
    room = max(min(len(labels) - len(background), most // 2), _BACKGROUND_ROWS)
    rows = np.setdiff1d(np.arange(len(labels)), np.random.default_rng(0).permutation(background)[room:])
    return rows if len(rows) <= most else rows[most_useful(codes[rows], labels[rows], most)]


def most_useful(codes: Bits, labels: Ints, most: int) -> Ints:
    """The indices of that many rows, in order, chosen to label all the others by nearest neighbour.

    Each step takes the row that adds the most value, and every label gets its guarantee first. A row that
    finds its own label nearest is worth 1, plus a little for closeness. No row earns anything by matching
    itself, so outliers and wrong labels go first.
    """
    pool = stratified(labels, max(POOL, most))
    if len(pool) <= most:
        return pool
    rows, labels, width = bipolar(codes[pool]), labels[pool], codes.shape[1]
    blocks = np.array_split(np.arange(len(pool)), len(pool) // _BLOCK + 1)
    closeness = np.empty((len(pool), len(pool)), np.int16)
    for block in blocks:
        closeness[block] = (rows[block] @ rows.T + width) / 2 + 1
    np.fill_diagonal(closeness, 0)
    # For each row: how close the nearest chosen row is, and the value that it has for this row.
    nearest, worth = np.zeros(len(pool), np.int16), np.zeros(len(pool), np.int32)

    def value(which: Ints, other: Ints | slice) -> Ints:
        """Of each of the `other` rows, as the nearest to each of these."""
        same = labels[which, None] == labels[other]
        return same * (closeness[which][:, other] + np.int32(width))

    def offers(which: Ints) -> Ints:
        """What these rows would gain from each candidate."""
        total = np.zeros(len(pool), np.int64)
        for block in np.array_split(which, len(which) // _BLOCK + 1):
            closer = closeness[block] > nearest[block, None]
            total += ((value(block, slice(None)) - worth[block, None]) * closer).sum(axis=0)
        return total

    gains, chosen = offers(np.arange(len(pool))), np.zeros(len(pool), bool)
    numbers, counts = np.unique_counts(labels)
    turns = [number for turn in range(_guaranteed(labels, most)) for number in numbers[counts > turn]]
    for step in range(most):
        barred = chosen | (labels != turns[step]) if step < len(turns) else chosen
        row = np.where(barred, -(2**62), gains).argmax()
        chosen[row] = True
        moved = np.flatnonzero(closeness[row] > nearest)
        gains -= offers(moved)
        nearest[moved], worth[moved] = closeness[row, moved], value(np.array([row]), moved)[0]
        gains += offers(moved)
    return pool[chosen]
