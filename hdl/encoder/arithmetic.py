"""A wide product, a sum of many terms, a quotient and a square root."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rcaam.golden.encoders.base import MULTIPLIER_BITS
from rcaam.hdl.encoder.buffers import burst
from rcaam.hdl.parts.registers import delay, register

MULTIPLY_DELAY = 3


def multiply(m: Module, narrow: Value, wide: Value) -> Value:
    """A signed operand times an unsigned number of any width, with each multiplier between two registers."""
    narrow, wide, limb = delay(m, narrow), delay(m, wide), MULTIPLIER_BITS - 1
    parts = [delay(m, narrow * wide[at : at + limb], name="part") << at for at in range(0, len(wide), limb)]
    return delay(m, sum(parts[1:], parts[0])[: len(narrow) + len(wide)].as_signed(), name="product")


def add_up(m: Module, terms: Sequence[Value]) -> Value:
    """The sum, after a clock for each halving of the number of terms."""
    while len(terms) > 1:
        terms = [
            delay(m, sum(terms[at + 1 : at + 2], terms[at]), name="sum") for at in range(0, len(terms), 2)
        ]
    return terms[0]


class Divider(wiring.Component):
    """Unsigned, rounded down, a bit a clock. The quotient must fit its port."""

    def __init__(self, quotient_bits: int, divisor_bits: int) -> None:
        self.delay = quotient_bits + 1
        """Clocks from `start` to `done`."""
        super().__init__(
            {
                "start": In(1),  # take `dividend`
                "dividend": In(quotient_bits + divisor_bits),  # what is divided
                "divisor": In(divisor_bits),  # it must hold from the clock after `start` until `done`
                "done": Out(1),  # a pulse
                "quotient": Out(quotient_bits),  # right from `done` until the next start
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        digits, remainder = register(len(self.quotient)), register(len(self.divisor))
        running, ending = burst(m, self.start, len(digits) - 1, "dividing")
        widened = Cat(digits[-1], remainder)
        trial = widened - self.divisor
        with m.If(self.start):
            m.d.sync += Cat(digits, remainder).eq(self.dividend)
        with m.Elif(running):
            m.d.sync += [digits.eq(Cat(~trial[-1], digits)), remainder.eq(Mux(trial[-1], widened, trial))]
        m.d.sync += self.done.eq(ending)
        m.d.comb += self.quotient.eq(digits)
        return m


class SquareRoot(wiring.Component):
    """Rounded down, a bit a clock."""

    def __init__(self, root_bits: int) -> None:
        self.delay = root_bits + 1
        """Clocks from `start` to `done`."""
        super().__init__(
            {
                "start": In(1),  # take `square`
                "square": In(2 * root_bits),  # the number whose root is wanted
                "done": Out(1),  # a pulse
                "root": Out(root_bits),  # right from `done` until the next start
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        digits, root = register(len(self.square)), register(len(self.root))
        remainder = register(len(root) + 1)
        running, ending = burst(m, self.start, len(root) - 1, "rooting")
        widened = Cat(digits[-2:], remainder)
        trial = widened - Cat(Const(1, 2), root)
        with m.If(self.start):
            m.d.sync += [digits.eq(self.square), root.eq(0), remainder.eq(0)]
        with m.Elif(running):
            m.d.sync += [digits.eq(digits << 2), root.eq(Cat(~trial[-1], root))]
            m.d.sync += remainder.eq(Mux(trial[-1], widened, trial))
        m.d.sync += self.done.eq(ending)
        m.d.comb += self.root.eq(root)
        return m
