"""The event that is waiting, as two registers, so that a processor can take it with no stream FIFO."""

from amaranth import Module, Mux
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from rcaam.golden.events import EVENT
from rcaam.golden.layout.fields import Field, Word
from rcaam.golden.layout.registers import Register
from rcaam.hdl.bus.access import DATA_BITS
from rcaam.hdl.parts.registers import register
from rcaam.hdl.shell.control import CONTROL

NO_EVENT = 2**DATA_BITS - 1
"""What EVENT_LOW reads when no event waits. No event looks like this, as no label has the highest number."""
EVENT_LOW = Register(
    "event_low", 14, "r", Word(Field("word", 32, "bits 31:0 of the waiting event; all ones if there is none"))
)
EVENT_HIGH = Register(
    "event_high", 15, "rw", Word(Field("word", 32, "its bits 63:32; a write of any value takes the event"))
)


class EventRegisters(wiring.Component):
    """Sits in a core's control port and event stream. An event leaves by the stream or by a write."""

    def __init__(self) -> None:
        super().__init__(
            {
                "control": In(CONTROL),  # from the bridge
                "core": Out(CONTROL),  # to the core, where both registers read 0
                "i": In(stream.Signature(EVENT.width)),  # the core's events
                "o": Out(stream.Signature(EVENT.width)),  # the same, for the design outside
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        control, event = self.control, self.i
        word = register(DATA_BITS)
        with m.If(control.address == EVENT_LOW.address):
            m.d.sync += word.eq(Mux(event.valid, event.payload[:DATA_BITS], NO_EVENT))
        with m.Elif((control.address == EVENT_HIGH.address) & event.valid):
            m.d.sync += word.eq(event.payload[DATA_BITS:])
        with m.Else():
            m.d.sync += word.eq(0)
        m.d.comb += [
            self.core.address.eq(control.address),
            self.core.write.eq(control.write),
            self.core.w_data.eq(control.w_data),
            control.r_data.eq(self.core.r_data | word),
            self.o.payload.eq(event.payload),
            self.o.valid.eq(event.valid),
            event.ready.eq(self.o.ready | control.write & (control.address == EVENT_HIGH.address)),
        ]
        return m
