"""The two places that requests come from: the line and the ROM."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from rcaam.boards.link.protocol import ESCAPE, Code


class Unescaper(wiring.Component):
    """It comes before any queue, so a restart gets through however stuck the rest may be.

    An unknown code is dropped, which the frame's checksum then shows.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "received": In(8),  # a byte from the line
                "arrived": In(1),  # one clock for each
                "data": Out(8),  # a byte of a request
                "valid": Out(1),  # one clock for each
                "restart": Out(1),  # one clock for each restart code
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        escaped, is_escape = Signal(), self.received == ESCAPE
        m.d.comb += self.data.eq(Mux(escaped, ESCAPE, self.received))
        with m.If(self.arrived):
            m.d.sync += escaped.eq(is_escape)
            m.d.comb += [
                self.valid.eq(Mux(escaped, self.received == Code.LITERAL, ~is_escape)),
                self.restart.eq(escaped & (self.received == Code.RESTART)),
            ]
        return m


class Rom(wiring.Component):
    """From reset, gives its bytes from the first up, or from the last down."""

    def __init__(self, contents: bytes) -> None:
        self.contents = contents
        super().__init__(
            {
                "downwards": In(1),  # start at the last byte
                "octets": Out(stream.Signature(8)),  # the bytes
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        size, octets = len(self.contents), self.octets
        index, taken = Signal(range(size)), octets.valid & octets.ready
        m.d.comb += octets.payload.eq(self.read(m, Mux(self.downwards, size - 1 - index, index)))
        m.d.sync += [index.eq(index + taken), octets.valid.eq(~taken)]
        return m

    def read(self, m: Module, address: Value) -> Value:
        """The byte comes a clock later."""
        m.submodules.memory = memory = Memory(shape=8, depth=len(self.contents), init=self.contents)
        reader = memory.read_port()
        m.d.comb += reader.addr.eq(address)
        return reader.data
