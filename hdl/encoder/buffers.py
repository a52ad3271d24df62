"""Where vectors and packets wait, in block RAM, and the small helpers that every stage's timing uses."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.hdl import ShapeLike, ValueLike
from amaranth.lib import stream, wiring
from amaranth.lib.data import View
from amaranth.lib.wiring import In, Out

from rcaam.golden.layout.geometry import index_bits
from rcaam.hdl.encoder.layouts import IN_FLIGHT
from rcaam.hdl.parts.queue import Queue
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import delay

_PREFETCHED = 8


def countdown(m: Module, start: Value, last: ValueLike, name: str) -> Value:
    """Low for `last` clocks after `start`, and otherwise high. So a start that waits for it comes `last + 1`
    clocks after the one before."""
    left = Signal(signed(len(Value.cast(last)) + 1), init=-1, name=name)
    with m.If(start):
        m.d.sync += left.eq(last - 1)
    with m.Elif(~left[-1]):
        m.d.sync += left.eq(left - 1)
    return left[-1]


def burst(m: Module, start: Value, last: ValueLike, name: str) -> tuple[Value, Value]:
    """High for `last + 1` clocks after `start`; and high in the last of them, when it may start again."""
    running, over = Signal(name=name), countdown(m, start, last, f"{name}_left")
    m.d.sync += running.eq(start | ~over)
    return running, running & over


def ring(m: Module, name: str, vectors: View, depth: int, address: Value) -> View:
    """Keeps the latest `depth` elements, each at the address after the one before.

    The value at `address` comes out `BlockRam.delay` clocks later.
    """
    m.submodules[name] = ram = BlockRam(vectors.value.shape(), depth)
    arriving = Signal.like(ram.w_address)
    m.d.sync += arriving.eq(arriving + vectors.valid)
    m.d.comb += [
        ram.w_enable.eq(vectors.valid),
        ram.w_address.eq(arriving),
        ram.w_data.eq(vectors.value),
        ram.r_address.eq(address),
    ]
    return ram.r_data[0]


def waiting(m: Module, vectors: View, claim: Value) -> Value:
    """Whether a whole vector has come that nobody has claimed. It lags a claim by two clocks."""
    unclaimed = Signal(range(IN_FLIGHT + 1))
    m.d.sync += unclaimed.eq(unclaimed + (vectors.valid & vectors.last) - claim)
    return delay(m, unclaimed.any(), reset=True, name="waiting")


class DeepQueue(wiring.Component):
    """A queue in block RAM, for a writer that knows from `level` or otherwise that there is room."""

    def __init__(self, shape: ShapeLike, depth: int) -> None:
        self.depth = 1 << index_bits(depth)
        super().__init__(
            {
                "i": In(stream.Signature(shape, always_ready=True)),  # entries in
                "o": Out(stream.Signature(shape)),  # entries out
                "level": Out(range(self.depth + 1)),  # entries in the block RAM
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        shape = self.i.payload.shape()
        m.submodules.ram = ram = BlockRam(shape, self.depth)
        m.submodules.head = head = Queue(shape, _PREFETCHED)
        arriving, leaving = Signal.like(ram.w_address), Signal.like(ram.r_address)
        # An entry is fetched only if the head will have room for it when it gets there.
        promised, fetch = Signal(range(_PREFETCHED + 1)), Signal()
        left = delay(m, self.o.valid & self.o.ready, reset=True)
        m.d.sync += [
            fetch.eq(Mux(fetch, self.level[1:].any(), self.level.any()) & (promised < _PREFETCHED - 1)),
            promised.eq(promised + fetch - left),
            self.level.eq(self.level + self.i.valid - fetch),
            arriving.eq(arriving + self.i.valid),
            leaving.eq(leaving + fetch),
        ]
        m.d.comb += [
            ram.w_enable.eq(self.i.valid),
            ram.w_address.eq(arriving),
            ram.w_data.eq(self.i.payload),
            ram.r_address.eq(leaving),
            head.i.valid.eq(delay(m, fetch, BlockRam.delay, reset=True, name="fetched")),
            head.i.payload.eq(ram.r_data[0]),
        ]
        wiring.connect(m, head.o, wiring.flipped(self.o))
        return m
