"""A first-in, first-out queue between two streams."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from rcaam.hdl.parts.registers import ROLE


class Queue(wiring.Component):
    """Holds `depth` items, rounded up to a power of two, and one more in its output register.

    An item shows at `o` two clocks after it is taken at `i`. Both sides can move an item on every clock.
    """

    def __init__(self, shape: ShapeLike, depth: int) -> None:
        self.shape, self.depth = shape, 1 << ceil_log2(depth)
        super().__init__(
            {
                "i": In(stream.Signature(shape)),  # items in
                "o": Out(stream.Signature(shape)),  # items out, from registers
                "level": Out(range(self.depth + 2)),  # items inside
                "empty": Out(1),  # that is 0, without the adder
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.storage = storage = Memory(
            shape=self.shape, depth=self.depth, init=[], attrs={ROLE: "queue"}
        )
        writer, reader = storage.write_port(), storage.read_port()
        stored = Signal(range(self.depth + 1))
        tail = Signal(range(self.depth))
        head = Signal(range(self.depth))
        free = ~self.o.valid | self.o.ready
        m.d.comb += [
            self.i.ready.eq(~stored[-1]),
            self.level.eq(stored + self.o.valid),
            self.empty.eq(~stored.any() & ~self.o.valid),
            writer.en.eq(self.i.valid & self.i.ready),
            writer.addr.eq(tail),
            writer.data.eq(self.i.payload),
            reader.en.eq(stored.any() & free),
            reader.addr.eq(head),
            self.o.payload.eq(reader.data),
        ]
        with m.If(writer.en):
            m.d.sync += tail.eq(tail + 1)
        with m.If(reader.en):
            m.d.sync += head.eq(head + 1)
        # One adder and no enable: an enable is a longer way round, and `ready` may come from far off.
        shrinks = reader.en & ~writer.en
        m.d.sync += stored.eq(stored + Cat(writer.en ^ reader.en, shrinks.replicate(len(stored) - 1)))
        with m.If(free):
            m.d.sync += self.o.valid.eq(stored.any())
        return m
