"""Haken's synergetic computer: one order parameter a stored row, competing until one survives.

The equations are the standard ones (inferred: the source's own are lost). With order parameters
`a = adjoints @ state`,

    da[k]/dt = a[k] * (attention[k] - B * sum of the other a**2 - C * sum of all a**2)
"""

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.golden.networks.interface import Answers, Library, Patterns
from rcaam.golden.recall import UNKNOWN, Ints
from rcaam.golden.recall.memory import bipolar
from rcaam.golden.signals.patterns import unit_energy

B = C = 1.0
SURVIVOR = 0.99
"""An order parameter has won when it holds this share of the sum of their squares."""
LIMIT = 2000
FORMS = ("order", "state")
_CELLS = 30_000
"""Queries x rows in a batch, whose arrays then stay in the processor's cache."""
_BUFFER = 512
"""NumPy copies a broadcast column into its buffer unless the rows are longer, and that doubles the time."""


def learn_adjoints(rows: Floats, steps: int) -> Floats:
    """Gradient descent on `|adjoints @ rows.T - I|**2` (inferred), which tends to the pseudo-inverse.

    The directions in which the rows barely differ are learnt last. They are also those in which the
    pseudo-inverse magnifies noise, so stopping early is a regulariser. Each singular direction of the rows
    descends by itself, so the steps are taken on one gain for each.
    """
    left, strengths, right = np.linalg.svd(rows, full_matrices=False)
    rate, gains = 1 / max(strengths[0] ** 2, 1), np.zeros_like(strengths)
    for _ in range(steps):
        gains += rate * strengths * (1 - gains * strengths)
    return left * gains @ right


class Synergetic:
    """`form` says what evolves: the order parameters, or the whole state from which they are taken.

    The adjoints are the pseudo-inverse, or with `learning_steps` are learnt by gradient. `attention` has one
    positive value a row. With `coded` it works on the bits rather than the real samples.
    """

    def __init__(
        self,
        library: Library,
        *,
        form: str = "order",
        learning_steps: int | None = None,
        attention: Floats | None = None,
        coded: bool = False,
    ) -> None:
        self.attention = np.ones(len(library.labels)) if attention is None else attention
        if form not in FORMS:
            raise InputError(f"form must be one of {', '.join(FORMS)}, not {form!r}")
        if self.attention.shape != library.labels.shape or not np.all(self.attention > 0):
            raise InputError(f"attention needs one positive value for each of the {len(library.labels)} rows")
        self.form, self.coded, self.labels = form, coded, library.labels
        self.rows = self.prepare(library.patterns)
        self.adjoints = (
            np.linalg.pinv(self.rows).T
            if learning_steps is None
            else learn_adjoints(self.rows, learning_steps)
        )
        if form == "state" and not self.biorthogonal:
            raise InputError("the state form needs linearly independent rows, and adjoints learnt in full")

    @property
    def biorthogonal(self) -> bool:
        """Each adjoint sees its own row and no other. Only then are the two forms the same system."""
        return np.allclose(self.adjoints @ self.rows.T, np.eye(len(self.rows)), atol=1e-6)

    def prepare(self, patterns: Patterns) -> Floats:
        values = bipolar(patterns.bits).astype(np.float64) if self.coded else patterns.samples
        return unit_energy(values - values.mean(axis=1, keepdims=True))

    def compete(self, states: Floats) -> tuple[Ints, Ints]:
        """Each query's surviving row (-1 if a tie lasts to the limit), and the Euler steps that it took.

        A query takes the largest step that keeps every factor above 1/2, because nearly dependent rows can
        start the order parameters at any size.
        """
        orders = states @ self.adjoints.T
        winners, steps = np.full(len(states), -1), np.full(len(states), LIMIT)
        live, scratch = np.arange(len(states)), np.empty_like(orders)
        attention = self.attention if np.ptp(self.attention) else self.attention[0]  # one number is quicker
        least, most = attention.min(), attention.max()
        for step in range(LIMIT):
            squares = np.square(orders, out=scratch[: len(live)])
            total = np.vecdot(orders, orders)[:, None]
            won = squares.max(axis=1) > SURVIVOR * total[:, 0]
            if np.count_nonzero(won):
                winners[live[won]], steps[live[won]] = squares[won].argmax(axis=1), step
                live, states, orders, total = (each[~won] for each in (live, states, orders, total))
                squares = np.square(orders, out=scratch[: len(live)])
            if not len(live):
                break
            dt = 0.5 / np.maximum((B + C) * total - least, most)
            shrink, common = 1 - dt * C * total, dt * (attention - B * total)
            growth = np.multiply(squares, B * dt, out=squares)  # with `common`, dt * (attention - B * others)
            if self.form == "state":
                states = shrink * states + ((growth + common) * orders) @ self.rows
                orders = states @ self.adjoints.T
            else:
                growth += common + shrink
                orders *= growth
        return winners, steps

    def answer(self, queries: Patterns) -> Answers:
        batches = np.array_split(self.prepare(queries), len(queries) * len(self.rows) // _CELLS + 1)
        with np.errstate():  # which restores the buffer's size
            np.setbufsize(_BUFFER)
            winners, steps = map(np.concatenate, zip(*map(self.compete, batches), strict=True))
        return Answers(np.where(winners < 0, UNKNOWN, self.labels[winners]), steps)
