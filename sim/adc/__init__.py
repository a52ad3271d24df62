"""A model of the MAX11125 that answers on its pins and checks their timing. It is for simulation only.

It shares no constant with the controller. Times are counted in clocks of the FPGA, rounded against it.
"""

from math import ceil

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rcaam.boards.adc.controller import SPI
from rcaam.golden.layout.fields import Field, Word
from rcaam.hdl.layouts import struct

# The limits of the MAX11120-MAX11128 family, in nanoseconds.
SCLK_PERIOD = 62.4
SCLK_PULSE = 0.4 * SCLK_PERIOD
CS_TO_SCLK = 4
CS_HIGH = 5
DIN_SETUP = 4
DIN_HOLD = 1
CONVERSION_PERIOD = 1000
DOUT_DELAY = 16.5 + 10
"""The ADC's own, and an allowance for the FPGA's pads and the tracks. Until then DOUT shows the wrong bit."""

FAULTS = Word(
    Field("fast_clock", 1, "SCLK is faster than 16 MHz"),
    Field("short_pulse", 1, "SCLK is high or low for less than 40 % of its shortest period"),
    Field("early_clock", 1, "SCLK falls too soon after CS"),
    Field("early_frame", 1, "CS falls before SCLK has been high for a period"),
    Field("short_rest", 1, "CS is high too briefly"),
    Field("fast_rate", 1, "conversions are less than a microsecond apart"),
    Field("unsteady_data", 1, "DIN changes too near to the rise of SCLK"),
    Field("frame_length", 1, "a frame does not have 16 clocks"),
    Field("command", 1, "a command is neither a reset nor manual mode on one of the eight channels"),
)


def describe_faults(faults: int) -> list[str]:
    return [field.doc for offset, field in FAULTS if faults >> offset & 1]


class Max11125(wiring.Component):
    """Converts `level` on whichever channel is chosen. A test bench plays a recording by `position`."""

    def __init__(self, clock_hz: float) -> None:
        self.clock_hz = clock_hz
        super().__init__(
            {
                "spi": In(SPI),  # its pins
                "level": In(signed(16)),  # the input, from ground at -32768 to the reference at 32768
                "position": Out(32),  # conversions since the last reset command
                "channel": Out(4),  # the input that is chosen
                "faults": Out(FAULTS.width),  # each rule that has ever been broken
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        spi, faults = self.spi, struct(FAULTS)(self.faults)

        def edges(pin: Value) -> tuple[Value, Value]:
            before = Signal.like(pin)
            m.d.sync += before.eq(pin)
            return pin & ~before, ~pin & before

        def within(nanoseconds: float, edge: Value) -> Value:
            """Whether less than that has passed since an edge in an earlier clock."""
            clocks = ceil(nanoseconds * 1e-9 * self.clock_hz)
            left = Signal(range(clocks + 1))
            m.d.sync += left.eq(Mux(edge, clocks - 1, left - (left != 0)))
            return left != 0

        (ends, begins), (rises, falls) = edges(spi.cs_n), edges(spi.sclk)
        changes, selected = Cat(edges(spi.mosi)).any(), ~spi.cs_n
        command, result, clocks = Signal(16), Signal(16), Signal(8)
        manual, names_channel, bit = Signal(), Signal(), Signal()
        code = Cat(self.level[4:-1], ~self.level[-1])

        with m.If(begins):
            m.d.sync += [clocks.eq(0), self.position.eq(self.position + manual)]
            m.d.sync += result.eq(Mux(manual, Mux(names_channel, Cat(code, self.channel), code << 3), 0))
        with m.If(selected & falls):
            m.d.sync += [bit.eq(result[-1]), result.eq(result << 1)]
        with m.If(selected & rises):
            m.d.sync += [command.eq(Cat(spi.mosi, command)), clocks.eq(clocks + 1)]
        settling = within(DOUT_DELAY, falls)
        m.d.comb += spi.miso.eq(Mux(selected, Mux(falls, ~result[-1], bit ^ settling), 1))

        resets, converts = command.matches("0--------10-----"), command.matches("000010---0000-00")
        with m.If(ends & (clocks == 16) & resets):
            m.d.sync += [manual.eq(0), self.position.eq(0)]
        with m.Elif(ends & (clocks == 16) & converts):
            m.d.sync += [manual.eq(1), names_channel.eq(command[2]), self.channel.eq(command[7:11])]

        broken = {
            "fast_clock": falls & within(SCLK_PERIOD, falls) | rises & within(SCLK_PERIOD, rises),
            "short_pulse": (rises | falls) & within(SCLK_PULSE, rises | falls),
            "early_clock": falls & (begins | within(CS_TO_SCLK, begins)),
            "early_frame": begins & (~spi.sclk | rises | within(SCLK_PERIOD, rises)),
            "short_rest": begins & within(CS_HIGH, ends),
            "fast_rate": begins & within(CONVERSION_PERIOD, begins),
            "unsteady_data": selected
            & (rises & (changes | within(DIN_SETUP, changes)) | changes & within(DIN_HOLD, rises)),
            "frame_length": ends & (clocks != 16),
            "command": ends & (clocks == 16) & ~resets & ~converts,
        }
        for name, condition in broken.items():
            with m.If(condition):
                m.d.sync += faults[name].eq(1)
        return m
