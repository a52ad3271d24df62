"""Which query goes past the correlators next."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from rcaam.hdl.layouts import Layouts, Task
from rcaam.hdl.parts.queue import Queue
from rcaam.hdl.parts.registers import build


class Scheduler(wiring.Component):
    """Queues an engine's jobs for the sweeper.

    A query under way goes before a new one: results leave in order, so the oldest holds up the rest.
    A slot has one job at most, so no queue can overflow.
    """

    delay = 3
    """The fewest clocks from `resume` to the job's first step."""

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        super().__init__(
            {
                "admit": In(1),  # the next slot in turn has a new query
                "resume": In(layouts.event),  # run a later pass
                "reviewed": In(1),  # the stability counter has decided
                "review": In(layouts.job),  # on this job
                "jobs": Out(stream.Signature(layouts.job)),  # for the sweeper
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        layouts = self.layouts
        slots = layouts.geometry.slots
        m.submodules.queue = queue = Queue(layouts.job, slots)
        m.submodules.reviews = reviews = Queue(layouts.job, slots)
        m.d.comb += [reviews.i.valid.eq(self.reviewed), reviews.i.payload.eq(self.review)]

        admitted = Signal(layouts.slot + 1)
        started = Signal(layouts.slot + 1)
        offered = Signal()
        m.d.sync += [admitted.eq(admitted + self.admit), offered.eq(0)]
        passed_on = self.jobs.ready if layouts.spread else 1  # a relay holds the last job until it starts
        with m.If(((admitted != started) | self.admit) & queue.empty & passed_on):
            m.d.sync += offered.eq(1)
        m.d.comb += queue.i.valid.eq(self.resume.valid | reviews.o.valid | offered)
        with m.If(self.resume.valid):
            m.d.comb += queue.i.payload.eq(
                build(m, layouts.job, "later", slot=self.resume.slot, task=Task.LATER)
            )
        with m.Elif(reviews.o.valid):
            m.d.comb += [queue.i.payload.eq(reviews.o.payload), reviews.o.ready.eq(1)]
        with m.Else():
            m.d.comb += queue.i.payload.eq(build(m, layouts.job, "first", slot=started, task=Task.FIRST))
            with m.If(offered):
                m.d.sync += [started.eq(started + 1), offered.eq(0)]
        wiring.connect(m, queue.o, wiring.flipped(self.jobs))
        return m
