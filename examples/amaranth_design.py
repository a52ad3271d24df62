"""The core inside an Amaranth design with no processor: it reads noisy 8 x 8 glyphs and lights a lamp.

Run this file to simulate it. For a fitted model, pass `Model.load(path).memory` instead.
"""

import numpy as np
from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator, SimulatorContext

from rcaam.golden.layout import packets
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.registers import ADDRESS_BITS
from rcaam.golden.layout.transactions import Expect, Script, Write
from rcaam.golden.recall import Bits, Memory, Settings
from rcaam.hdl.core import Core
from rcaam.hdl.layouts import struct

Y, X = np.indices((8, 8)) - 3.5
GLYPHS = {
    "plus": np.minimum(abs(X), abs(Y)) < 1,
    "cross": abs(abs(X) - abs(Y)) < 1.5,
    "frame": np.maximum(abs(X), abs(Y)) > 3,
    "stripes": Y % 2 < 1,
}
LIBRARY = Memory(
    np.array([glyph.ravel() for glyph in GLYPHS.values()]),
    np.arange(len(GLYPHS)),
    Settings(network="fi", order=4, gain="rectified", decoder="winner", reject=0.5),
)


STEP = data.StructLayout({"write": 1, "address": ADDRESS_BITS, "word": 32})
"""If `write` is 1, write `word` to the register at `address`. Otherwise wait until it holds that word."""


def rom_steps(script: Script) -> list[dict[str, int]]:
    steps = []
    for step in script:
        assert isinstance(step, Write | Expect)
        words = step.words.tolist() if isinstance(step, Write) else [step.value]
        target = {"write": isinstance(step, Write), "address": step.register.address}
        steps += [target | {"word": word} for word in words]
    return steps


class GlyphReader(wiring.Component):
    """Loads `library` from a ROM after every reset."""

    def __init__(self, library: Memory) -> None:
        self.feed = Feed(library, Geometry(bits=64, rows=4, labels=4, lanes=1, slots=2))
        super().__init__(
            {
                "glyphs": In(stream.Signature(64)),  # a pixel a bit
                "lamps": Out(library.label_count),  # one a label; all are dark for unknown
                "fresh": Out(1),  # the lamps have just been set
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = Core(self.feed.geometry)

        # Each step has four clocks: the ROM answers in the second, and the register by the fourth.
        steps = rom_steps(self.feed.install(packets.CoreOptions()))
        m.submodules.rom = rom = memory.Memory(shape=STEP, depth=len(steps), init=steps)
        reader, control = rom.read_port(), core.control
        step = reader.data
        index = Signal(range(len(steps)))
        phase = Signal(2)
        loaded = Signal()
        m.d.sync += phase.eq(phase + 1)
        m.d.comb += [
            reader.addr.eq(index),
            control.address.eq(step.address),
            control.w_data.eq(step.word),
            control.write.eq(step.write & (phase == 1) & ~loaded),
        ]
        with m.If((phase == 3) & (step.write | (control.r_data == step.word))):
            with m.If(index == len(steps) - 1):
                m.d.sync += loaded.eq(1)
            with m.Else():
                m.d.sync += index.eq(index + 1)

        m.d.comb += [
            core.queries.payload.data.eq(self.glyphs.payload),
            core.queries.payload.last.eq(1),  # 64 bits are one beat
            core.queries.valid.eq(self.glyphs.valid & loaded),
            self.glyphs.ready.eq(core.queries.ready & loaded),
            core.results.ready.eq(1),
        ]
        result = struct(packets.RESULT)(core.results.payload.data)
        m.d.sync += self.fresh.eq(core.results.valid)
        with m.If(core.results.valid):
            m.d.sync += self.lamps.eq(result.known << result.label[:2])
        return m


def simulate(glyphs: Bits) -> list[int]:
    """The lamps after each glyph."""
    design, lamps = GlyphReader(LIBRARY), []

    async def show(ctx: SimulatorContext) -> None:
        ctx.set(design.glyphs.valid, 1)
        for beat in packets.pack_bits(glyphs)[:, 0].tolist():
            ctx.set(design.glyphs.payload, beat)
            await ctx.tick().until(design.glyphs.ready)
        ctx.set(design.glyphs.valid, 0)

    async def watch(ctx: SimulatorContext) -> None:
        for _ in glyphs:
            lamps.extend(await ctx.tick().sample(design.lamps).until(design.fresh))

    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(show)
    simulator.add_testbench(watch)
    simulator.run()
    return lamps


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    shown = np.vstack([LIBRARY.rows ^ (rng.random(LIBRARY.rows.shape) < 0.12), rng.random(64) < 0.5])
    for name, lit in zip([*GLYPHS, "noise"], simulate(shown), strict=True):
        print(f"{name:8} lamps {lit:04b}")
