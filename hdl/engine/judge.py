"""What a sweep of the rows has found, and what follows from it."""

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.lib.wiring import In, Out

from rcaam.hdl.engine.accumulators import is_pass, is_zero
from rcaam.hdl.layouts import Layouts, Task
from rcaam.hdl.parts.least import Least
from rcaam.hdl.parts.registers import build, delay, lookup, register


class Judge(wiring.Component):
    """Finds the heaviest row, the heaviest positive row and the nearest row of each job.

    After a pass it gives the `outcome` that holds if the heaviest row proves to dominate: the state would
    become that row and stay, so the iterations still to come can be counted without running them.
    """

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        g, label = layouts.geometry, layouts.label
        cost = g.cost_bits + 1
        self.heaviest = Least(StructLayout({"key": cost, "leads": 1, "is_state": 1, "label": label}), g.lanes)
        self.winner = Least(StructLayout({"key": cost + 1, "label": label}), g.lanes)
        self.nearest = Least(layouts.candidate, g.lanes)
        self.delay = self.heaviest.delay
        """Clocks from a job's last step to `standing`, and until `decoded` is read."""
        super().__init__(
            {
                "settings": In(layouts.settings),  # of the model
                "step": In(layouts.step),  # from the sweeper
                "lanes": In(g.lanes),  # those that hold a row
                "updates": In(ArrayLayout(layouts.update, g.lanes)),  # their new weights
                "distances": In(ArrayLayout(layouts.distance, g.lanes)),  # from the state
                "labels": In(ArrayLayout(label, g.lanes)),  # of the rows
                "backgrounds": In(g.lanes),  # the lanes whose rows have no label
                "decoded": In(label),  # the GI layer's answer
                "progress": In(layouts.progress),  # from the stability counter
                "standing": Out(layouts.standing),  # for the weigher, after a pass
                "plan": Out(layouts.plan),  # for the stability counter, after a pass
                "outcome": Out(layouts.outcome),  # for the outlet, after any job
                "candidates": Out(ArrayLayout(layouts.candidate, g.lanes)),  # with `step`, for the ranker
                "leader": Out(layouts.candidate),  # the nearest of them, `delay` clocks later
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        layouts, settings = self.layouts, self.settings
        heaviest, winner, nearest = self._search(m)
        m.d.comb += [self.candidates.eq(self.nearest.items), self.leader.eq(nearest)]
        before_end = delay(m, self.step, self.delay - 1)
        step = delay(m, before_end)
        write = (self.progress.valid, self.progress.slot, self.progress)
        progress = lookup(m, "progress", layouts.geometry.slots, write=write, read=before_end.slot)

        ends, first, passing = step.valid & step.closes, step.task == Task.FIRST, is_pass(step.task)
        one_pass = delay(m, (settings.stability == 1) | (settings.limit == 1))
        m.d.comb += [
            self.standing.valid.eq(ends & passing),
            self.standing.slot.eq(step.slot),
            self.standing.best.eq(heaviest.key),
            self.standing.may_exit.eq(heaviest.leads & settings.may_exit & ~settings.no_savings),
            self.standing.may_end.eq(Mux(first, one_pass, progress.may_end)),
        ]

        stored = nearest.key == 0
        stateless = first & settings.analog
        has_winner = settings.winner & ~winner.key[-1] & ~is_zero(winner.key[:-1])
        plan = build(
            m,
            layouts.plan,
            valid=ends & passing,
            slot=step.slot,
            passes=Mux(first, 0, progress.passes) + passing,
            run=Mux(first, 0, progress.run),
            stateless=stateless,
            stored=stored,
            stored_label=nearest.label,
            fallback=Mux(has_winner, winner.label, 0),
        )
        planned = delay(m, plan)
        m.d.comb += self.plan.eq(planned)

        unstored = Mux(settings.gi & (step.task != Task.REPORT), self.decoded, progress.label)
        found = build(
            m,
            layouts.outcome,
            valid=ends,
            slot=step.slot,
            final=~passing,
            first=first,
            score=nearest.key,
            settled=progress.settled,
            label=Mux(passing, heaviest.label, Mux(stored, nearest.label, unstored)),
        )
        unchanged = delay(m, heaviest.is_state & ~stateless)
        to_come = delay(m, settings.stability - Mux(unchanged, planned.run + 1, 0))
        waiting = delay(m, found, 2)
        passes = delay(m, planned.passes)
        due = register(len(passes) + 1)
        m.d.sync += due.eq(passes + Mux(waiting.final, 0, to_come[: len(planned.run)]))
        counted = delay(m, waiting)
        late = due > settings.limit
        iterations = delay(m, Mux(late, settings.limit, due))
        settled = register()
        m.d.sync += settled.eq(Mux(counted.final, counted.settled, ~late))
        m.d.comb += [
            self.outcome.eq(delay(m, counted, name="outcome")),
            self.outcome.iterations.eq(iterations),
            self.outcome.settled.eq(settled),
        ]
        return m

    def _search(self, m: Module) -> tuple[data.View, data.View, data.View]:
        trackers = {"heaviest": self.heaviest, "winner": self.winner, "nearest": self.nearest}
        for name, tracker in trackers.items():
            m.submodules[name] = tracker
            m.d.comb += tracker.opens.eq(self.step.opens)
        for lane, update in enumerate(self.updates):
            heaviest, winner, nearest = (tracker.items[lane] for tracker in trackers.values())
            score = distance = self.distances[lane]
            if self.layouts.geometry.analog:
                score = Mux(self.step.task == Task.FIRST, update.score, distance)
            m.d.comb += [
                heaviest.key.eq(update.cost),
                # With no feedback a negative gain comes back in every pass, and flips the weight.
                heaviest.leads.eq(~update.negative & (self.settings.feed_back | ~update.gain_negative)),
                heaviest.is_state.eq(distance == 0),
                winner.key.eq(Cat(update.cost, update.negative)),
                nearest.key[:-1].eq(score),
                nearest.key[-1].eq(~self.lanes[lane]),
                nearest.background.eq(self.backgrounds[lane]),
                nearest.lane.eq(lane),
                nearest.group.eq(self.step.address),
                *(item.label.eq(self.labels[lane]) for item in (heaviest, winner, nearest)),
            ]
        return self.heaviest.least, self.winner.least, self.nearest.least
