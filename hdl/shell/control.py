"""The registers of the control port."""

from amaranth import Module, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rcaam.golden.layout import registers
from rcaam.golden.layout.geometry import Geometry
from rcaam.hdl.layouts import struct
from rcaam.hdl.parts.registers import delay, register

CONTROL = wiring.Signature(
    {
        "address": Out(registers.ADDRESS_BITS),  # of a register
        "write": Out(1),  # write to it in this clock
        "w_data": Out(32),  # what to write
        "r_data": In(32),  # what it read
    }
)
"""The control port, from the side that drives it. It never stalls, and takes a write on any clock.

`r_data` is the register that `address` named a clock ago; reading changes nothing. A read sees a write
that is `Core.write_delay` clocks older.
"""

_LIVE = (registers.STATUS, registers.CHECKSUM, registers.ROWS, registers.FETCHED, registers.OVERRUNS)


class RegisterFile(wiring.Component):
    """Turns writes into pulses, and answers reads. A register that changes has an input of the same name."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        super().__init__(
            {
                "control": In(CONTROL),  # the core's own port
                **{live.name: In(struct(live.word)) for live in _LIVE},
                "word": Out(32),  # what is being written
                "start": Out(1),  # it is the `load` command
                "strobe": Out(1),  # it is a word of an image
                "lesson": Out(1),  # it is a lesson
                "flushing": Out(1),  # it is the `flush` command
                "flush": Out(1),  # it was, a clock ago
                "options": Out(struct(registers.OPTIONS.word)),  # as last written
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        control = self.control

        def written(target: registers.Register) -> Value:
            return control.write & (control.address == target.address)

        def value(target: registers.Register) -> data.View:
            return struct(target.word)(control.w_data[: target.word.width])

        commanded, command = written(registers.COMMAND), value(registers.COMMAND)
        m.d.comb += [
            self.flushing.eq(commanded & command.flush),
            self.flush.eq(delay(m, self.flushing, reset=True, name="flush_written")),
            self.start.eq(commanded & command.load),
            self.strobe.eq(written(registers.IMAGE)),
            self.lesson.eq(written(registers.LESSON)),
            self.word.eq(control.w_data),
        ]
        with m.If(written(registers.OPTIONS)):
            m.d.sync += self.options.eq(value(registers.OPTIONS))

        readable = (
            (registers.ID, registers.CORE_ID),
            (registers.OPTIONS, self.options),
            *zip(registers.DESCRIPTION, registers.describe(self.geometry), strict=True),
            *((live, getattr(self, live.name)) for live in _LIVE),
        )
        r_data = register(32)
        m.d.comb += control.r_data.eq(r_data)
        with m.Switch(control.address):
            for source, content in readable:
                with m.Case(source.address):
                    m.d.sync += r_data.eq(content)
            with m.Default():
                m.d.sync += r_data.eq(0)
        return m
