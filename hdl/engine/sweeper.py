"""The stored rows, and their walk past the correlators."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out

from rcaam.hdl.engine.accumulators import is_pass
from rcaam.hdl.layouts import Layouts, Task
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import delay, local_copy, register


class Sweeper(wiring.Component):
    """Turns each job into an unbroken run of steps, with no gap between jobs, and reads each step's rows.

    Every pass takes the same rows in the same order, so several engines can run theirs on one reading.
    Any other job goes first, and alone.
    """

    delay = BlockRam.delay
    """Clocks from a step to its `rows`."""

    def __init__(self, layouts: Layouts, engines: int) -> None:
        self.layouts = layouts
        g = layouts.geometry
        super().__init__(
            {
                "settings": In(layouts.settings),  # of the model
                "store": In(layouts.store),  # an entry of the model
                "jobs": In(stream.Signature(layouts.job)).array(engines),  # from each engine's scheduler
                "steps": Out(ArrayLayout(layouts.step, engines)),  # for each engine
                "rows": Out(ArrayLayout(layouts.entry, g.lanes)),  # for them all
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        layouts, settings, g = self.layouts, self.settings, self.layouts.geometry
        # `left` counts the steps after the next, so its sign bit says that this step is the last.
        left = Signal(signed(layouts.address + 1), init=-1)
        first_plane = delay(m, settings.last_group + 1)
        rows_left = delay(m, settings.last_group - 1)
        all_left = delay(m, settings.last_address - 1)
        planes_left = delay(m, all_left - first_plane)
        opens = delay(m, left[-1])
        address = register(layouts.address)
        task, running = self._take(m, left[-1])
        with m.If(~left[-1]):
            m.d.sync += [left.eq(left - 1), address.eq(address + 1)]
        with m.Else():
            m.d.sync += address.eq(Mux(task == Task.DECODE, first_plane, 0))
            with m.If(Cat(job.valid for job in self.jobs).any()), m.Switch(task):
                with m.Case(Task.FIRST, Task.LATER):
                    m.d.sync += left.eq(rows_left)
                with m.Case(Task.CHECK):
                    m.d.sync += left.eq(all_left)
                with m.Case(Task.DECODE):
                    m.d.sync += left.eq(planes_left)
        for seat, (step, (valid, job)) in enumerate(zip(self.steps, running, strict=True)):
            place = self._sent(m, Cat(job, address, opens, left[-1]), f"step{seat}")
            m.d.comb += step.eq(Cat(delay(m, valid, layouts.spread, reset=True, name="stepping"), place))

        m.submodules.rows = rows = BlockRam(layouts.entry, g.groups + g.plane_groups, g.lanes)
        m.d.comb += [
            rows.w_enable.eq(self.store.lanes),
            rows.w_address.eq(self.store.address),
            rows.w_data.eq(self.store.entry.as_value().replicate(g.lanes)),
            rows.r_address.eq(self._sent(m, address, "group")),
            self.rows.eq(rows.r_data),
        ]
        return m

    def _take(self, m: Module, free: Value) -> tuple[Value, list[tuple[Value, Value]]]:
        """Take the jobs that can go together, whenever the rows are `free`.

        Gives the task of the first and, from a clock later, whether each engine has a job running, and which.
        """
        alone = Cat(job.valid & ~is_pass(job.payload.task) for job in self.jobs)
        task = Value.cast(Task.FIRST)  # all passes take the same steps
        running = []
        for seat, job in enumerate(self.jobs):
            yields = alone[:seat].any() | ~alone[seat] & alone[seat + 1 :].any()
            valid, current = Signal(name=f"valid{seat}"), register(self.layouts.job, f"job{seat}")
            m.d.comb += job.ready.eq(free & ~yields)
            with m.If(free):
                m.d.sync += [valid.eq(job.valid & ~yields), current.eq(job.payload)]
            task = Mux(alone[seat] & ~yields, job.payload.task, task)
            running.append((valid, current))
        return task, running

    def _sent(self, m: Module, value: Value, name: str) -> Value:
        """On its way to one engine, or to the memory."""
        return local_copy(m, value, name) if self.layouts.spread else value
