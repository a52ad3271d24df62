"""Top levels that count their cover points."""

from collections.abc import Callable
from fractions import Fraction

from amaranth import Cat, ClockSignal, Instance, Module
from amaranth.build import Platform
from amaranth.lib import wiring

from rcaam.boards.gateware.link import Link
from rcaam.boards.gateware.sources import Rom
from rcaam.boards.link import protocol
from rcaam.hdl.verilog import convert
from rcaam.sim.benches.designs import expose
from rcaam.sim.verify.coverage.points import Points
from rcaam.sim.verify.inside import Inside

CLOCKS_A_BIT = 8
QUEUE_BYTES = 16
_ROM = protocol.expect(protocol.LINK, id=0).stored()
_SCRIPTS = (8 * protocol.read(protocol.LINK).stored() + _ROM).ljust(128, b"\0") + _ROM[::-1]


def small_link() -> Link:
    return Link(Rom(_SCRIPTS), Fraction(CLOCKS_A_BIT), QUEUE_BYTES)


class Covered(wiring.Component):
    def __init__(
        self, unit: wiring.Component, points: Callable[[Module, wiring.Component, Inside], Points]
    ) -> None:
        self.unit, self.points = unit, points
        self.names: list[str] = []
        super().__init__(dict(unit.signature.members))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.unit = inside = Inside(self.unit)
        expose(m, self.unit, self)
        points = dict(self.points(m, self.unit, inside))
        self.names = list(points)
        m.submodules.points = Instance(
            "cover_points", i_clk=ClockSignal(), i_hit=Cat(hit.bool() for hit in points.values())
        )
        return m


def covered(unit: wiring.Component, points: Callable[[Module, wiring.Component, Inside], Points]) -> str:
    """The unit as Verilog with the same ports, and a labelled `cover property` for each point."""
    design = Covered(unit, points)
    verilog = convert(design)
    counters = "".join(
        f"  {name}: cover property (@(posedge clk) hit[{k}]);\n" for k, name in enumerate(design.names)
    )
    ports = f"input clk, input [{len(design.names) - 1}:0] hit"
    return f"{verilog}module cover_points({ports});\n{counters}endmodule\n"
