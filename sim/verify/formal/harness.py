"""What a proof is written with."""

from collections.abc import Callable
from dataclasses import dataclass

from amaranth import Fragment, Module, ResetSignal, Signal, Value
from amaranth.asserts import AnyConst
from amaranth.back import rtlil
from amaranth.build import Platform
from amaranth.hdl import Assert, Assume, Cover, ShapeLike, ValueLike
from amaranth.lib import wiring

from rcaam.hdl.parts.registers import delay
from rcaam.sim.verify.inside import Inside


class _Blank(wiring.Component):
    def elaborate(self, platform: Platform | None) -> Module:
        return Module()


def blank(unit: wiring.Component) -> wiring.Component:
    """What stands in for a unit that a proof leaves out: only its ports, whose outputs the harness drives."""
    Fragment.get(unit, None)  # or Amaranth warns that it is never used
    return _Blank(unit.signature)


class Harness:
    """The design starts from its power-up values, which are also the reset values of all that has one."""

    def __init__(self) -> None:
        self.m = Module()
        self.inputs: list[Value] = []
        self.units: list[Inside] = []
        self.assume(~ResetSignal())

    def place(self, unit: wiring.Component) -> Inside:
        """Add the unit, with every input left to the solver."""
        self.units.append(Inside(unit))
        self.m.submodules += self.units[-1]
        ports = unit.signature.flatten(unit)
        self.inputs += [Value.cast(port) for _, member, port in ports if member.flow == wiring.In]
        return self.units[-1]

    def free(self, shape: ShapeLike = 1) -> Signal:
        """Any value, in each clock."""
        signal = Signal(shape, name=f"free{len(self.inputs)}")
        self.inputs.append(Value.cast(signal))
        return signal

    def named(self, value: Value) -> Signal:
        """An expression is built again wherever it is used, and a signal is not."""
        signal = Signal(value.shape())
        self.m.d.comb += signal.eq(value)
        return signal

    def hold(self, value: ValueLike) -> None:
        """It may be anything, but never changes."""
        self.assume(Value.cast(value) == AnyConst(len(Value.cast(value))))

    def past(self, value: ValueLike, clocks: int = 1) -> Value:
        """Zero until so many clocks have passed."""
        return delay(self.m, value, clocks, name="past")

    def stable(self, value: ValueLike) -> Value:
        return Value.cast(value) == self.past(Value.cast(value))

    def count(self, width: int, step: ValueLike, clear: ValueLike = 0) -> Signal:
        counter = Signal(width)
        self.m.d.sync += counter.eq(counter + step)
        with self.m.If(clear):
            self.m.d.sync += counter.eq(0)
        return counter

    def assume(self, claim: ValueLike, when: ValueLike = 1) -> None:
        with self.m.If(when):
            self.m.d.comb += Assume(claim, src_loc_at=1)

    def prove(self, claim: ValueLike, when: ValueLike = 1) -> None:
        with self.m.If(when):
            self.m.d.comb += Assert(claim, src_loc_at=1)

    def cover(self, *events: ValueLike) -> None:
        self.m.d.comb += [Cover(event, src_loc_at=1) for event in events]


@dataclass(frozen=True)
class Proof:
    name: str
    write: Callable[[Harness], None]
    depth: int
    """The clocks that the induction looks back."""
    fault: tuple[str, int]
    """A signal of the first unit placed, and a value that breaks the proof if the signal sticks at it."""
    reach: int = 0
    """Clocks that the covers and the fault need, if more than `depth`."""
    any_memory: bool = False
    """The solver chooses what each RAM reads, which is both quicker and stronger."""

    def rtlil(self, faulty: bool = False) -> str:
        harness = Harness()
        self.write(harness)
        if faulty:
            harness.units[0].force(*self.fault)
        return rtlil.convert(harness.m, ports=[port for port in harness.inputs if len(port)])
