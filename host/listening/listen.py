"""The events that a model finds, on any backend."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from rcaam.golden import events
from rcaam.golden.errors import InputError
from rcaam.golden.events import DcBlocker, Event, Listening, Samples
from rcaam.golden.recall.arithmetic import score_correlations
from rcaam.listening.judges import open_judge
from rcaam.listening.tables import on_chip, rule_of
from rcaam.model.model import Model
from rcaam.threads import one_thread


class Found(NamedTuple):
    """An event as a user sees it."""

    start: float
    """Seconds from the beginning of the signal."""
    end: float
    label: str
    match: float


def find_events(
    model: Model, blocks: Iterable[Samples], backend: str = "fixed", port: str | None = None
) -> Iterator[Found]:
    """From blocks of samples x planes at the model's rate, each event as soon as its hold-off ends."""
    rule = rule_of(model)
    length = 0

    def padded() -> Iterator[Samples]:
        """The last sample is held, so that an event at the very end outlasts its hold-off."""
        nonlocal length
        last = None
        for block in filter(len, blocks):
            length, last = length + len(block), block[-1:]
            yield block
        if last is not None:
            yield last.repeat(_overhang(rule), axis=0)

    with one_thread(), _listener(model, backend, port) as listen:
        yield from _named(model, listen(padded()), lambda: length)


def find_live(
    model: Model, port: str | None, seconds: float | None, warn: Callable[[str], None]
) -> Iterator[Found]:
    """From a board's own ADC, for that long or for ever."""
    from rcaam.boards.adc.host import Sensor
    from rcaam.boards.driver import Board

    rule = rule_of(model)
    if not on_chip(model):
        front_end = model.front_end
        why = f"its {front_end.name} front end runs on the host" if front_end else "it is too large"
        raise InputError(
            f"a board cannot listen alone with this model, as {why}: fit it with --profile analog"
        )
    length = np.inf if seconds is None else round(seconds * rule.rate)
    with Board(model.memory, port, False, model.front, rule) as board:
        heard = Sensor(board).listen(None if seconds is None else int(length) + _overhang(rule), warn)
        yield from _named(model, heard, lambda: length)


def _overhang(rule: Listening) -> int:
    """The samples past the end of a signal that its last event needs."""
    return rule.window + rule.hold_off + rule.hop + 1


def _named(model: Model, found: Iterable[Event], length: Callable[[], float]) -> Iterator[Found]:
    """Without the events whose middle lies past the end of the signal."""
    rule, matches = rule_of(model), score_correlations(model.memory) / model.memory.width
    for event in found:
        start, end = (event.start + offset for offset in rule.span(event.label))
        if (start + end) / 2 < length():
            label, match = model.labels[event.label], float(matches[event.score])
            yield Found(max(start, 0) / rule.rate, end / rule.rate, label, match)


@contextmanager
def _listener(
    model: Model, backend: str, port: str | None
) -> Iterator[Callable[[Iterable[Samples]], Iterator[Event]]]:
    """Hardware does all the listening if it can. Otherwise the host cuts windows and picks events."""
    rule, memory = rule_of(model), model.memory
    if backend == "rtl" and not port and on_chip(model):
        from rcaam.sim.rtl import RtlCore

        with RtlCore(memory, state=False, front=model.front, listening=rule) as core:
            yield lambda blocks: map(Event.unpack, chain.from_iterable(core.listen(b[:, 0]) for b in blocks))
    elif backend == "board" and on_chip(model):
        from rcaam.boards.adc.host import Sensor
        from rcaam.boards.driver import Board

        with Board(memory, port, False, model.front, rule) as board:
            yield lambda blocks: Sensor(board).play(block[:, 0] for block in blocks)
    else:
        with open_judge(model, backend, port) as judge:
            plain = replace(rule, dc_shift=0)
            yield lambda blocks: events.listen(plain, memory, judge, _without_dc(blocks, rule.dc_shift))


def _without_dc(blocks: Iterable[Samples], shift: int) -> Iterator[Samples]:
    blockers: list[DcBlocker] = []
    for block in blocks:
        blockers = blockers or [DcBlocker(shift) for _ in block.T]
        yield np.column_stack([blocker.push(plane) for blocker, plane in zip(blockers, block.T, strict=True)])
