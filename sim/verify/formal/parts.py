"""A lesson never disturbs a query in flight, and the detector reports every overrun."""

from amaranth import Cat, Signal

from rcaam.golden.events import EVENT
from rcaam.golden.layout.geometry import Geometry
from rcaam.hdl.core import Core
from rcaam.hdl.events.detector import Detector
from rcaam.hdl.layouts import struct
from rcaam.sim.verify.formal.harness import Harness, Proof, blank

_WRITE_CLOCKS = 8
"""More than it takes a row to get from the learner into the memories, and its extent to every unit."""


def lessons(h: Harness) -> None:
    """On the real registers, gate, intake and learner, whatever is written to the control port.

    From before a lesson first touches the engines until its last write has arrived, no query is inside and no
    beat is taken. The solver stands in for the other units, and frees queries whenever it likes.
    """
    core = Core(Geometry(bits=2, rows=2, labels=2, lanes=1, slots=2, learning=True))
    core.loader, core.dealer, core.merger = map(blank, (core.loader, core.dealer, core.merger))
    core.engines, core.sweepers = ([blank(unit) for unit in units] for units in (core.engines, core.sweepers))
    inside, learner = h.place(core), core.learner
    assert learner
    queries, freed, count = core.queries, h.free(), inside["intake.count"]
    h.m.d.comb += [core.merger.freed.eq(freed), core.engines[0].results.valid.eq(freed)]
    h.m.d.comb += [core.engines[0].results.payload.last.eq(1), core.merger.sources[0].ready.eq(1)]
    h.assume(count != 0, when=freed)
    for output in (core.loader.status, core.dealer.settings, core.dealer.rows):
        h.m.d.comb += output.eq(h.free(output.shape()))

    quiet = (count == 0) & ~core.intake.inside & ~core.intake.ticket.valid & ~queries.ready & ~core.gate.open
    h.prove(quiet & learner.busy, when=learner.teaching)
    phase = inside["learner.phase"]
    h.prove((phase <= 5) & (learner.teaching == (phase >= 3)))
    loads = Cat(h.past(core.registers.start, clocks) for clocks in range(_WRITE_CLOCKS + 4)).any()
    for clocks in range(_WRITE_CLOCKS):
        h.prove(learner.teaching | loads, when=h.past(learner.lesson.to_rows, clocks))
    h.cover(learner.lesson.to_rows, learner.busy & (count != 0), learner.refused)


def overruns(h: Harness) -> None:
    """Whatever the samples, results and stalls: each window is sent or counted, and so is each event.

    The first event queued after a loss has been counted carries the `overrun` flag.
    """
    detector = Detector(Geometry(analog=True, samples=16, events=True))
    inside = h.place(detector)
    starts, queue = inside.unit("starts"), inside.unit("queue")
    completes, queued = inside["arrived"] & inside["left"][-1], queue.i.valid & queue.i.ready
    made = h.count(4, completes + inside.unit("picker").found)
    passed = h.count(4, starts.i.valid + queued)
    unaccounted = made - passed - inside["pending"] - inside["lost"] - detector.overruns
    h.prove((unaccounted[:4] == 0) | detector.overruns.all())
    h.prove(detector.overruns.all(), when=h.past(detector.overruns.all()))

    owed = Signal()
    h.m.d.sync += owed.eq(inside["lost"].any() | owed & ~queued)
    h.prove(struct(EVENT)(queue.i.payload).overrun == owed)
    h.cover(detector.overruns == 2, owed & queued)


PROOFS = (
    Proof("lessons", lessons, 14, ("gate.drained", 1), reach=14, any_memory=True),
    Proof("overruns", overruns, 4, ("lost", 0), reach=16, any_memory=True),
)
