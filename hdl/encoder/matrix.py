"""The two loadable matrices: one of 16-bit integers, and one of signs."""

from abc import ABC, abstractmethod

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.build import Platform
from amaranth.hdl import ShapeLike
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout, StructLayout, View
from amaranth.lib.wiring import In, Out

from rcaam.golden.encoders.projection import FIRST_BITS
from rcaam.golden.encoders.sections import MAX_DIRECTIONS, SIGN_ROWS
from rcaam.golden.layout.geometry import index_bits
from rcaam.golden.layout.image import WORD_BITS
from rcaam.hdl.encoder.buffers import burst, countdown, ring, waiting
from rcaam.hdl.encoder.layouts import OPERAND, VALUE, Sizes, element, pair
from rcaam.hdl.encoder.tables import TABLE
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, local_copy, register

_CLUSTERS_A_HUB = 4
_HOPS = 2
"""Clocks that a signal takes to reach a cluster: one to its hub, and one from there."""
_SHORTEST_PASS = 3
"""In less, `waiting` would not yet know that a vector was claimed."""


class Matrix(wiring.Component, ABC):
    """A matrix times each vector, at a pair of columns a clock.

    The work is shared among *cells*. Each has a memory with a word for every pair of columns, and makes one
    *output* in a *pass* over the vector. A matrix with more outputs than cells takes several passes, with no
    clock between them. Finished outputs drop into a shift register, and leave in order during the next pass.

    The cells cover much of a chip. So each *cluster* of them has its own copy of every shared signal, which
    it takes from a *hub* that serves a few clusters.
    """

    cluster: int
    """Cells in a cluster."""
    term_delay: int
    """Clocks from a cell's word to the addition that it causes."""

    def __init__(
        self, value: Shape, output: ShapeLike, cells: int, extents: list[tuple[int, int]], room: int
    ) -> None:
        """`extents` are the largest (outputs, columns) that must fit."""
        self.cells, self.room = cells, room
        self.depth = max(2, *(-(-outputs // cells) * columns // 2 for outputs, columns in extents))
        outputs, columns = map(max, zip(*extents, strict=True))
        super().__init__(
            {
                "load": In(TABLE),  # for each output in turn, its word for each pair
                "last_output": In(index_bits(outputs)),  # outputs for one vector, less 1
                "last_pair": In(index_bits(columns // 2)),  # pairs in a vector, less 1
                "vectors": In(pair(value)),  # what the matrix multiplies
                "outputs": Out(element(output)),  # each vector's, in order
            }
        )

    def _operands(self, values: View) -> Value:
        """What the cells need of a pair."""
        return Value.cast(values)

    @abstractmethod
    def _cell(self, m: Module, word: Value, operands: Value, clear: Value) -> Value:
        """The output with this clock's term included. After a clock with `clear`, the sums are zero."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        running, ending, address, values = self._sequence(m)
        operands = delay(m, self._operands(values))
        control = delay(m, Cat(~running | ending, ending), BlockRam.delay + 1 + self.term_delay)
        write = self._deal(m)

        finished = [register(self.outputs.value.shape(), f"finished{cell}") for cell in range(self.cells)]
        behind = [*finished[1:], finished[-1]]
        for index, start in enumerate(range(0, self.cells, self.cluster)):
            if index % _CLUSTERS_A_HUB == 0:
                hub = local_copy(m, Cat(address, operands, control), f"hub{index}")
                near_write = local_copy(m, write, f"write{index}")
            m.submodules[f"cluster{index}"] = cluster = Module()
            own = local_copy(cluster, hub, "shared")
            own_address, own_operands, (clear, capture) = (
                own[: len(address)],
                own[len(address) : -2],
                own[-2:],
            )
            for cell in range(start, min(start + self.cluster, self.cells)):
                cluster.submodules[f"words{cell}"] = ram = BlockRam(WORD_BITS, self.depth)
                cluster.d.comb += [
                    ram.w_enable.eq(near_write.cells[cell]),
                    ram.w_address.eq(near_write.address),
                    ram.w_data.eq(near_write.word),
                    ram.r_address.eq(own_address),
                ]
                output = self._cell(cluster, ram.r_data[0], own_operands, clear)
                cluster.d.sync += finished[cell].eq(Mux(capture, output, behind[cell]))
        self._drain(
            m, delay(m, ending, BlockRam.delay + 1 + self.term_delay + _HOPS, reset=True), finished[0]
        )
        return m

    def _sequence(self, m: Module) -> tuple[Value, Value, Value, View]:
        """Whether a pair is being read, whether it ends a pass, its words' address, and its values."""
        begin, fresh = Signal(), Signal(init=1)  # `fresh`: the next pass is a vector's first
        running, ending = burst(m, begin, self.last_pair, "passing")
        drained = countdown(m, begin, max(self.cells, _SHORTEST_PASS) - 1, "draining")
        ready = waiting(m, self.vectors, begin & fresh)
        m.d.comb += begin.eq((~running | ending) & drained & (ready | ~fresh))

        left = Signal(signed(max(len(self.last_output), self.cells.bit_length()) + 1), init=-1)
        address, position, base = (
            register(range(self.depth)),
            Signal(range(self.room)),
            Signal(range(self.room)),
        )
        m.d.comb += fresh.eq(left[-1])
        with m.If(running):
            m.d.sync += [address.eq(address + 1), position.eq(Mux(ending & ~fresh, base, position + 1))]
        with m.If(ending & fresh):
            m.d.sync += base.eq(position + 1)
        with m.If(begin):
            m.d.sync += left.eq(Mux(fresh, self.last_output, left) - self.cells)
        with m.If(fresh & (~running | ending)):
            m.d.sync += address.eq(0)
        return running, ending, address, ring(m, "vectors", self.vectors, self.room, position)

    def _deal(self, m: Module) -> View:
        """Output n belongs to cell n modulo their number, after that cell's earlier outputs."""
        column = register(len(self.last_pair))
        closing = column == self.last_pair
        m.d.sync += column.eq(
            Mux(self.load.restart | self.load.strobe & closing, 0, column + self.load.strobe)
        )
        load, closes, turn = delay(m, self.load, name="late"), delay(m, closing), register(self.cells)
        address, base = register(range(self.depth)), register(range(self.depth))
        with m.If(load.restart):
            m.d.sync += [turn.eq(1), address.eq(0), base.eq(0)]
        with m.Elif(load.strobe):
            m.d.sync += address.eq(Mux(closes & ~turn[-1], base, address + 1))
            with m.If(closes):
                m.d.sync += [turn.eq(turn.rotate_left(1)), base.eq(Mux(turn[-1], address + 1, base))]
        layout = StructLayout({"word": WORD_BITS, "address": len(address), "cells": self.cells})
        dealt = build(m, layout, word=load.word, address=address, cells=Mux(load.strobe, turn, 0))
        return delay(m, dealt, name="write")

    def _drain(self, m: Module, captures: Value, value: Value) -> None:
        shifting, _ = burst(m, captures, self.cells - 1, "shifting")
        index, spent = Signal.like(self.last_output), Signal()  # `spent`: the rest of this pass is no output
        valid, last = shifting & ~spent, index == self.last_output
        with m.If(valid):
            m.d.sync += [index.eq(Mux(last, 0, index + 1)), spent.eq(last)]
        with m.If(captures):
            m.d.sync += spent.eq(0)
        leaving = build(m, self.outputs.shape(), valid=valid, last=last, value=value)
        m.d.comb += self.outputs.eq(delay(m, leaving, name="output"))


def _accumulator(m: Module, shape: Shape, term: Value, carry: Value, clear: Value) -> Value:
    """A running sum with `term` and `carry` added, before the register takes it."""
    total, widened = register(shape), Signal(shape)
    m.d.comb += widened.eq(term)
    # With the carry below both operands, synthesis makes one adder of this, and not two.
    whole = (Cat(carry, total) + Cat(carry, widened))[1 : 1 + shape.width]
    m.d.sync += total.eq(Mux(clear, 0, whole))
    return whole


class FirstMatrix(Matrix):
    """A cell is a row and has two multipliers. Its output is the sum at full width, so nothing wraps."""

    cluster = 2
    term_delay = 2

    def __init__(self, sizes: Sizes) -> None:
        columns = max(columns for _, columns in sizes.matrices)
        self.sum = signed(VALUE.width + FIRST_BITS - 1 + index_bits(columns))
        super().__init__(VALUE, self.sum, sizes.geometry.multipliers // 2, sizes.matrices, sizes.room)

    def _cell(self, m: Module, word: Value, operands: Value, clear: Value) -> Value:
        coefficients = View(ArrayLayout(signed(FIRST_BITS), 2), delay(m, word, name="coefficients"))
        first, second = (
            delay(m, coefficient * value, name="product")
            for coefficient, value in zip(coefficients, View(ArrayLayout(VALUE, 2), operands), strict=True)
        )
        return _accumulator(m, self.sum, delay(m, first + second, name="term"), Const(0), clear)


class SignMatrix(Matrix):
    """A cell is SIGN_ROWS rows and has no multiplier. Its output says of each whether its sum is above 0.

    Two signs times a pair is the pair's sum or its difference, perhaps negated. The cells add up the opposite
    of that, so that a total's sign bit is the answer.
    """

    cluster = 1
    term_delay = 1
    _COMBINED = signed(OPERAND.width + 1)
    _SUM = signed(OPERAND.width + MAX_DIRECTIONS.bit_length())

    def __init__(self, sizes: Sizes) -> None:
        g = sizes.geometry
        extents = [(-(-g.bits // SIGN_ROWS), MAX_DIRECTIONS)]
        room = min(sizes.room, sizes.room // sizes.least_share * MAX_DIRECTIONS // 2)
        super().__init__(OPERAND, SIGN_ROWS, g.adders // SIGN_ROWS, extents, room)

    def _operands(self, values: View) -> Value:
        return Cat(values[0] + values[1], values[0] - values[1])

    def _cell(self, m: Module, word: Value, operands: Value, clear: Value) -> Value:
        together, apart = View(ArrayLayout(self._COMBINED, 2), operands)
        signs = []
        for first, second in View(ArrayLayout(2, SIGN_ROWS), word):
            negate, differ = delay(m, Cat(~first, first ^ second), name="choice")
            inverted = (Mux(differ, apart, together) ^ negate.replicate(len(apart)))[: len(apart)]
            term, carry = delay(m, inverted.as_signed(), name="term"), delay(m, negate, name="carry")
            signs.append(_accumulator(m, self._SUM, term, carry, clear)[-1])
        return Cat(signs)
