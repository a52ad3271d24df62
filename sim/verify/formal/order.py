"""Every query gives one result, in order and on time.

The core is the real one with its intake, outlets, backlogs and merger. What lies between a query's arrival
and its outcome is left to the solver: it finishes the queries in any order, but one every few clocks.

Each query bears its own number. The induction rests on seeing the core as *lines*, oldest first: one of
tickets, and one of queries for each engine. An engine's n-th query is that of the n-th ticket to name it.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from amaranth import Array, Cat, Const, Fragment, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring

from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.packets import RESULT
from rcaam.hdl.core import Core
from rcaam.hdl.engine.outlet import Outlet
from rcaam.hdl.layouts import BEAT, Layouts, struct
from rcaam.hdl.parts.registers import build
from rcaam.sim.verify.formal.harness import Harness, Proof, blank
from rcaam.sim.verify.inside import Inside

_NUMBER_BITS = 3
_SLOTS = 2
_IDLE = 2
"""The most clocks that an engine with work may let pass without finishing a query."""
BOUND = 16
"""Clocks within which the oldest query's result then shows."""
_SENDING_STATE, _FREEING = 1, 2
"""Two states of the outlet, as Amaranth numbers them."""


class _Place(NamedTuple):
    """In a line."""

    taken: Value
    holds: Value


class _Ring(wiring.Component):
    """An engine that gives each query's lowest bits back as its score."""

    def __init__(self, h: Harness, layouts: Layouts, engine: wiring.Component) -> None:
        self.h, self.layouts, self.outlet = h, layouts, Outlet(layouts)
        self.running, self.numbers = Signal(_SLOTS), Array(Signal(_NUMBER_BITS) for _ in range(_SLOTS))
        Fragment.get(engine, None)  # or Amaranth warns that it is never used
        super().__init__(engine.signature)

    def elaborate(self, platform: Platform | None) -> Module:
        m, h, running, numbers = Module(), self.h, self.running, self.numbers
        m.submodules.outlet = outlet = self.outlet
        wiring.connect(m, outlet.results, wiring.flipped(self.results))
        slot, arrival = h.free(range(_SLOTS)), self.arrival
        ends = h.free() & running.bit_select(slot, 1)
        h.assume(h.count(2, 1, clear=ends | ~running.any()) <= _IDLE)
        outcome = build(m, self.layouts.outcome, valid=ends, final=1, first=1, slot=slot, score=numbers[slot])
        m.d.comb += [outlet.outcome.eq(outcome), outlet.settings.eq(self.settings)]
        with m.If(ends):
            m.d.sync += running.bit_select(slot, 1).eq(0)
        with m.If(arrival.valid & arrival.last):
            m.d.sync += [running.bit_select(arrival.slot, 1).eq(1), numbers[arrival.slot].eq(arrival.data)]
        return m


def _length(line: list[_Place]) -> Value:
    return sum((place.taken for place in line), Const(0))[: len(line).bit_length()]


def _queued(h: Harness, inside: Inside, path: str) -> Iterator[_Place]:
    queue, (stored, head, tail) = (
        inside.unit(path),
        (inside[f"{path}.{n}"] for n in ("stored", "head", "tail")),
    )
    h.prove((stored <= queue.depth) & ((head + stored)[: len(tail)] == tail))
    yield _Place(queue.o.valid, Value.cast(queue.o.payload))
    for behind in range(queue.depth):
        yield _Place(stored > behind, inside.word(f"{path}.storage", (head + behind)[: len(head)]))


def _result(h: Harness, taken: Value, payload: Value) -> _Place:
    """A waiting result is one beat, and its score is its number."""
    beat = BEAT(Value.cast(payload)[: BEAT.size])
    h.prove(beat.last, when=taken)
    return _Place(taken, struct(RESULT)(beat.data).score)


def _queries(h: Harness, core: Core, inside: Inside, index: int) -> list[_Place]:
    """An engine's line, as far as the merger."""
    ring, outlet = core.engines[index], f"engine{index}.outlet"
    assert isinstance(ring, _Ring)
    head, done, state = ring.outlet.peek_slot, inside[f"{outlet}.done"], inside[f"{outlet}.sending_state"]
    in_use = [(done | ring.running).bit_select(slot, 1) for slot in (head, ~head)]
    h.prove((state != _SENDING_STATE) & ~(done & ring.running).any() & (in_use[0] >= in_use[1]))
    h.prove(done.bit_select(head, 1) & ring.results.valid, when=state == _FREEING)
    h.prove(inside[f"intake.slot{index}"] == head ^ in_use[0] ^ in_use[1])

    line = [_result(h, ring.results.valid, ring.results.payload)]
    for slot, taken in ((head, in_use[0] & (state != _FREEING)), (~head, in_use[1])):
        kept = inside.word(f"{outlet}.scores", slot)
        line.append(_Place(taken, Mux(done.bit_select(slot, 1), kept, ring.numbers[slot])))
    used, arriving = inside[f"intake.used{index}"], ring.arrival.valid & ring.arrival.last
    promised = arriving + (core.intake.inside & inside["intake.turn"][index])
    h.prove((used == _length(line) + core.intake.vacated[index]) & (used + promised <= _SLOTS))
    line.append(_Place(arriving, ring.arrival.data[:_NUMBER_BITS]))
    if not core.layouts.spread:
        return line
    relay = inside.unit(f"result_relay{index}").o
    waiting = (relay.valid, relay.payload), *_queued(h, inside, f"backlog{index}")
    return [*(_result(h, *place) for place in waiting), *line]


def _lines_agree(h: Harness, core: Core, inside: Inside, answered: Value, due: Value) -> None:
    engines, results, serving = len(core.engines), core.results, inside["merger.serving"]
    waiting = [_Place(serving, inside["merger.current"]), *_queued(h, inside, "merger.tickets")]
    tickets = [*waiting, _Place(core.intake.ticket.valid, core.intake.ticket.engine)]
    count, one_hot = inside["intake.count"], [1 << index for index in range(engines)]
    h.prove((_length(tickets) == due) & (count == _length(waiting) + core.merger.freed))
    h.prove(count + core.intake.ticket.valid + core.intake.inside <= core.layouts.tickets + (engines == 1))
    h.prove(inside["intake.turn"].matches(*one_hot) & inside["merger.opens"] & (serving >= results.valid))
    h.prove(Cat(core.registers.options, inside["in_force"]) == 0)
    for ticket in tickets:
        h.prove(ticket.holds[:engines].matches(*one_hot), when=ticket.taken)

    for index in range(engines):
        own = [_Place(ticket.taken & ticket.holds[index], ticket.holds) for ticket in tickets]
        line = [_result(h, results.valid & own[0].taken, results.payload), *_queries(h, core, inside, index)]
        h.prove(_length(line) == _length(own))
        ranks = [h.named(_length(line[:place])) for place in range(len(line))]
        for place, ticket in enumerate(own):
            number = h.named((answered + _length(tickets[:place]))[:_NUMBER_BITS])
            rank = h.named(_length(own[:place]))
            wrong = Cat(
                q.taken & (at == rank) & (q.holds != number) for q, at in zip(line, ranks, strict=True)
            )
            h.prove(~wrong.any(), when=ticket.taken)


def in_order(h: Harness, engines: int, on_time: bool = False) -> None:
    core = Core(Geometry(bits=2**_NUMBER_BITS - 1, rows=2, labels=1, lanes=1, slots=_SLOTS, engines=engines))
    core.layouts.tickets = _SLOTS * engines  # with more, the solver takes far longer over the same argument
    core.loader, core.dealer = blank(core.loader), blank(core.dealer)
    core.engines = [_Ring(h, core.layouts, engine) for engine in core.engines]
    core.sweepers = [blank(sweeper) for sweeper in core.sweepers]
    inside = h.place(core)
    h.m.d.comb += [core.loader.status.ready.eq(1), core.dealer.settings.slot_mask.eq(_SLOTS - 1)]
    queries, results = core.queries, core.results
    h.assume(~core.control.write)

    asked = h.count(_NUMBER_BITS + 1, queries.valid & queries.ready & queries.payload.last)
    answered = h.count(_NUMBER_BITS + 1, results.valid & results.ready)
    h.assume(queries.payload.data[:_NUMBER_BITS] == asked[:_NUMBER_BITS])
    result, due = struct(RESULT)(results.payload.data), (asked - answered)[: len(asked)]
    h.prove(due.any() & (result.score == answered[:_NUMBER_BITS]) & results.payload.last, when=results.valid)
    h.prove(results.valid, when=h.past(results.valid & ~results.ready))
    _lines_agree(h, core, inside, answered, due)
    if on_time:
        h.prove(h.count(5, 1, clear=results.valid | ~due.any()) < BOUND)
    h.cover(due > engines, h.past(results.valid & ~results.ready))


PROOFS = (
    Proof("order_one_engine", partial(in_order, engines=1, on_time=True), BOUND + 1, ("merger.serving", 0)),
    Proof("order_two_engines", partial(in_order, engines=2), 4, ("intake.chosen", 2), reach=14),
)
