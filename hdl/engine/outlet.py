"""Puts an engine's results back in the order of its queries."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from rcaam.golden.layout.geometry import BEAT_BITS, index_bits
from rcaam.golden.layout.packets import RANKING, RESULT
from rcaam.hdl.engine.states import States
from rcaam.hdl.layouts import BEAT, Layouts, struct
from rcaam.hdl.parts.registers import build, delay, lookup, register


class Outlet(wiring.Component):
    """Sends the oldest slot's result once that slot is done, then whichever beats the options ask for.

    `ready` only ever clears `valid`, so the stream can cross the chip. A packet takes at least four clocks.
    """

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        super().__init__(
            {
                "settings": In(layouts.settings),  # of the model
                "outcome": In(layouts.outcome),  # of each job
                "dominated": In(ArrayLayout(layouts.event, 2)),  # a slot's last outcome holds
                "ranking": In(layouts.ranking),  # each query's, well before it is done
                "peek_slot": Out(layouts.slot),  # the oldest slot, whose state is wanted
                "peeking": In(1),  # `state` is that slot's
                "state": In(layouts.geometry.bits),  # from the states
                "results": Out(stream.Signature(BEAT)),  # a packet for each slot in turn
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        g, settings, outcome, results = self.layouts.geometry, self.settings, self.outcome, self.results
        head = self.peek_slot
        latest = lookup(m, "outcomes", g.slots, write=(outcome.valid, outcome.slot, outcome), read=head)
        write = (outcome.valid & outcome.first, outcome.slot, outcome.score)
        score = lookup(m, "scores", g.slots, write=write, read=head)
        accepted = score < settings.accepted
        known = latest.label.known & accepted
        result = build(
            m,
            struct(RESULT),
            label=Mux(known, latest.label.number, 0),
            known=known,
            settled=latest.settled,
            rejected=~accepted,
            iterations=latest.iterations,
            score=score,
        )

        done = Signal(g.slots)
        final = build(m, self.layouts.event, valid=outcome.valid & outcome.final, slot=outcome.slot)
        events = (final, *self.dominated)
        arrived = Cat(Cat(e.valid & (e.slot == slot) for e in events).any() for slot in range(g.slots))
        leaving = Signal(g.slots)
        m.d.sync += done.eq(done & ~leaving | arrived)
        head_done = delay(m, done.bit_select(head, 1), reset=True)

        index = Signal(index_bits(g.beats))
        spread = self.layouts.spread
        word = delay(m, delay(m, self.state, spread, name="gathered").word_select(index, BEAT_BITS))
        stale = delay(m, leaving.any(), States.read_delay + spread)  # it is still the last slot's state
        word_valid = delay(m, delay(m, self.peeking, spread, name="peeked") & ~stale)
        last_word = delay(m, index == settings.last_bit >> exact_log2(BEAT_BITS))
        beat = register(BEAT)
        m.d.comb += results.payload.eq(beat)
        with m.If(results.ready):
            m.d.sync += results.valid.eq(0)

        def on_to_the_state() -> None:
            with m.If(settings.state):
                m.next = "state"
            with m.Else():
                m.next = "free"

        ranking = self._ranking(m) if g.ranking else None
        with m.FSM(name="sending"):
            with m.State("result"), m.If(~results.valid):
                m.d.sync += [beat.data.eq(result), beat.last.eq(~Cat(settings.state, settings.ranking).any())]
                with m.If(head_done):
                    m.d.sync += results.valid.eq(1)
                    on_to_the_state()
                    if g.ranking:
                        with m.If(settings.ranking):
                            m.next = "ranking"
            if g.ranking:
                with m.State("ranking"), m.If(~results.valid):
                    m.d.sync += [beat.data.eq(ranking), beat.last.eq(~settings.state), results.valid.eq(1)]
                    on_to_the_state()
            with m.State("state"), m.If(~results.valid):
                m.d.sync += [beat.data.eq(word), beat.last.eq(last_word)]
                with m.If(word_valid):
                    m.d.sync += [results.valid.eq(1), index.eq(index + 1)]
                    with m.If(last_word):
                        m.next = "free"
            with m.State("free"):
                m.d.comb += leaving.eq(1 << head)
                m.d.sync += [head.eq(head + 1), index.eq(0)]
                m.next = "look"
            with m.State("look"):
                m.next = "result"
        return m

    def _ranking(self, m: Module) -> Value:
        """The oldest slot's ranking beat."""
        write = (self.ranking.valid, self.ranking.slot, self.ranking)
        kept = lookup(m, "rankings", self.layouts.geometry.slots, write=write, read=self.peek_slot)
        return build(
            m, struct(RANKING), "ranked", **{field.name: kept[field.name] for field in RANKING.fields}
        )
