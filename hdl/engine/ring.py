"""Joins the units of one engine."""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from rcaam.golden.recall.memory import GI_PLANES
from rcaam.hdl.engine.accumulators import Accumulators, is_pass
from rcaam.hdl.engine.correlator import XnorCorrelator
from rcaam.hdl.engine.gi_decoder import GiDecoder
from rcaam.hdl.engine.judge import Judge
from rcaam.hdl.engine.outlet import Outlet
from rcaam.hdl.engine.ranker import Ranker
from rcaam.hdl.engine.scheduler import Scheduler
from rcaam.hdl.engine.stability import StabilityCounter
from rcaam.hdl.engine.stager import Stager
from rcaam.hdl.engine.states import States
from rcaam.hdl.engine.sweeper import Sweeper
from rcaam.hdl.engine.weigher import Weigher
from rcaam.hdl.engine.weighted_sum import WeightedSum
from rcaam.hdl.engine.worklist import Worklist
from rcaam.hdl.layouts import BEAT, Ending, Layouts, Task
from rcaam.hdl.parts.registers import build, delay, local_copy


class Engine(wiring.Component):
    """A pass is a sweep, a scan and a sum, and the three work on different queries at once.

        scheduler -> (sweeper) -> correlator -> accumulators -> judge   sweep: rows / lanes clocks
                     weigher -> worklist                                scan:  rows / lanes clocks
                     weighted sum -> states -> stability counter        sum:   a clock for each row that joins

    Queries fill the slots in turn, and results leave in the same order. The sender keeps count of the slots.
    """

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self.stager = Stager(layouts)
        self.scheduler = Scheduler(layouts)
        self.correlator = XnorCorrelator(layouts)
        self.accumulators = Accumulators(layouts)
        self.gi_decoder = GiDecoder(layouts)
        self.judge = Judge(layouts)
        self.ranker = Ranker(layouts, self.judge.delay) if layouts.geometry.ranking else None
        self.weigher = Weigher(layouts)
        self.worklist = Worklist(layouts)
        self.weighted_sum = WeightedSum(layouts)
        self.states = States(layouts)
        self.stability = StabilityCounter(layouts)
        self.outlet = Outlet(layouts)
        super().__init__(
            {
                "settings": In(layouts.settings),  # of the model
                "load": In(layouts.load),  # the model, a word at a time
                "store": Out(layouts.store),  # its entries, for the sweeper
                "jobs": Out(stream.Signature(layouts.job)),  # for the sweeper
                "step": In(layouts.step),  # its progress through one
                "rows": In(data.ArrayLayout(layouts.entry, layouts.geometry.lanes)),  # of that step, later
                "arrival": In(layouts.arrival),  # the beats of this engine's queries
                "busy": Out(1),  # no beat may arrive two clocks from now
                "results": Out(stream.Signature(BEAT)),  # a packet for each query, in order
                "fetched": Out(layouts.entry),  # the row that `load` asks for
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        settings = local_copy(m, self.settings)
        for name, unit in vars(self).items():
            if isinstance(unit, wiring.Component):
                m.submodules[name] = unit
                if "settings" in unit.signature.members:
                    m.d.comb += unit.settings.eq(settings)
        self._load(m)
        self._sweep(m, settings)
        self._sum(m)
        wiring.connect(m, self.scheduler.jobs, wiring.flipped(self.jobs))
        wiring.connect(m, self.outlet.results, wiring.flipped(self.results))
        return m

    def _load(self, m: Module) -> None:
        stager, target = self.stager, self.stager.target
        m.d.comb += [
            stager.load.eq(self.load),
            self.store.lanes.eq(target.to_lane),
            self.store.address.eq(target.address),
            self.store.entry.eq(stager.entry),
            self.weighted_sum.w_enable.eq(target.to_rows),
            self.weighted_sum.w_group.eq(target.address),
            self.weighted_sum.w_lane.eq(target.lane),
            self.weighted_sum.w_entry.eq(stager.entry),
            self.weighted_sum.fetch.eq(target.fetch),
            self.fetched.eq(self.weighted_sum.fetched),
            self.accumulators.w_enable.eq(target.to_gains),
            self.accumulators.w_score.eq(target.address),
            self.accumulators.w_gain.eq(stager.gain),
            self.states.mask.eq(stager.mask),
            self.states.arrival.eq(self.arrival),
            self.accumulators.arrival.eq(delay(m, self.arrival, name="scores")),
            self.scheduler.admit.eq(self.arrival.valid & self.arrival.last),
        ]

    def _sweep(self, m: Module, settings: data.View) -> None:
        correlator, accumulators, decoder, judge = (
            self.correlator,
            self.accumulators,
            self.gi_decoder,
            self.judge,
        )
        # The clocks after the sweeper's step at which each unit takes it.
        spread = self.layouts.spread
        scored = Sweeper.delay + correlator.delay
        fetched = scored - accumulators.distance_delay
        weighed = fetched + accumulators.delay + spread
        judged = weighed + judge.delay
        steps = [self.step]
        for clock in range(1, judged + 1):
            steps.append(delay(m, steps[-1], name=f"step{clock}"))
        row_lanes, top_plane, bottom_planes = self._occupancy(m, settings, steps[0])
        retired = Cat(row.retired.any() for row in self.rows)

        m.d.comb += [
            correlator.rows.eq(self.rows),
            self.states.sweep_slot.eq(steps[0].slot),
            correlator.state.eq(self.states.swept),
            accumulators.step.eq(steps[fetched]),
            accumulators.lanes.eq(
                delay(m, row_lanes & ~retired, fetched - Sweeper.delay, name="lanes_fetched")
            ),
            accumulators.distances.eq(correlator.distances),
            decoder.opens.eq(steps[scored].opens),
            decoder.top.eq(delay(m, top_plane, scored - 2, name="top")),
            decoder.bottom.eq(delay(m, bottom_planes, scored - 2, name="bottom")),
            decoder.distances.eq(correlator.distances),
            decoder.labels.eq(correlator.labels),
            judge.step.eq(steps[weighed]),
            judge.lanes.eq(delay(m, accumulators.lanes, weighed - fetched, name="lanes_weighed")),
            judge.updates.eq(delay(m, accumulators.updates, spread, name="updates")),
            judge.distances.eq(delay(m, correlator.distances, weighed - scored, name="distances")),
            judge.labels.eq(delay(m, correlator.labels, weighed - scored, name="labels")),
            judge.backgrounds.eq(delay(m, correlator.backgrounds, weighed - scored, name="backgrounds")),
            judge.decoded.eq(delay(m, decoder.answer, judged - scored - decoder.delay, name="decoded")),
            judge.progress.eq(self.stability.progress),
            self.stability.plan.eq(judge.plan),
            self.outlet.outcome.eq(judge.outcome),
        ]
        if ranker := self.ranker:
            m.d.comb += [
                ranker.step.eq(judge.step),
                ranker.candidates.eq(judge.candidates),
                ranker.leader.eq(judge.leader),
                self.outlet.ranking.eq(ranker.ranking),
            ]
        # The scan starts while the judge is still at work, and meets its standing on the way.
        closing = steps[max(judged - self.weigher.lead, weighed)]
        m.d.comb += [
            self.weigher.start.valid.eq(closing.valid & closing.closes & is_pass(closing.task)),
            self.weigher.start.slot.eq(closing.slot),
            self.weigher.standing.eq(judge.standing),
            accumulators.scan_slot.eq(self.weigher.scan_slot),
            accumulators.scan_group.eq(self.weigher.scan_group),
            self.weigher.scanned.eq(accumulators.scanned),
        ]
        # A pass that starts early must find the progress of the pass before it, and its state.
        assert self.scheduler.delay + judged - 1 > States.delay + StabilityCounter.delay
        assert self.scheduler.delay + States.read_delay - 1 > WeightedSum.delay

    def _occupancy(self, m: Module, settings: data.View, step: data.View) -> tuple[Value, Value, Value]:
        """Two clocks after a step: the lanes with a row, whether planes start, and where they end."""
        plane_bits = exact_log2(GI_PLANES)
        # A library of few groups has a narrower number, whose complement would lack the upper ones.
        last_group = Cat(settings.last_group, Const(0, max(plane_bits - len(settings.last_group), 0)))
        plane = delay(m, (step.address + ~last_group)[:plane_bits])
        in_planes = delay(m, step.address > settings.last_group)
        at_last_rows = delay(m, step.address == settings.last_group)
        at_last_planes = delay(m, step.address == settings.last_address)
        no_rows = in_planes | delay(m, step.task == Task.REPORT, name="reporting")
        row_lanes = delay(m, Mux(no_rows, 0, Mux(at_last_rows, settings.row_lanes, -1)))
        top = delay(m, plane == 0)
        bottom = delay(m, Mux(in_planes & plane.all(), Mux(at_last_planes, settings.label_lanes, -1), 0))
        return row_lanes, top, bottom

    def _sum(self, m: Module) -> None:
        weigher, worklist, states, outlet = self.weigher, self.worklist, self.states, self.outlet
        finish, terms = self.weighted_sum.finish, weigher.terms
        finished = delay(m, finish, States.delay)
        wiring.connect(m, worklist.head, self.weighted_sum.terms)
        discarded = weigher.push & (terms.ending == Ending.DISCARD)
        m.d.comb += [
            weigher.room.eq(worklist.room),
            worklist.push.eq(weigher.push),
            worklist.terms.eq(terms),
            worklist.needed.eq(weigher.needed),
            states.finish.eq(finish),
            self.weighted_sum.state.eq(states.previous),
            states.signs.eq(self.weighted_sum.signs),
            self.busy.eq(finish.valid),
            self.scheduler.resume.valid.eq(finish.valid & (finish.ending == Ending.CONTINUE)),
            self.scheduler.resume.slot.eq(finish.slot),
            self.stability.finish.eq(finished),
            self.stability.changed.eq(states.changed),
            self.scheduler.reviewed.eq(self.stability.reviewed),
            self.scheduler.review.eq(self.stability.review),
            outlet.dominated[0].eq(
                delay(m, build(m, self.layouts.event, "exit", valid=discarded, slot=terms.slot))
            ),
            outlet.dominated[1].valid.eq(finished.valid & (finished.ending == Ending.RETIRE)),
            outlet.dominated[1].slot.eq(finished.slot),
            states.peek_slot.eq(outlet.peek_slot),
            outlet.peeking.eq(states.peeking),
            outlet.state.eq(states.previous),
        ]
