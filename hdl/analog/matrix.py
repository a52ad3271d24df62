"""A loadable matrix of small integers times a vector."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from rcaam.golden.layout.geometry import index_bits
from rcaam.golden.layout.image import WORD_BITS
from rcaam.hdl.analog.layouts import LOAD, QUERIES, element
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, local_copy, register

CLUSTER = 4
"""Multipliers that share a memory and their own copy of every control signal."""
_CLUSTERS_A_WRITE_COPY = 4


class MatrixProduct(wiring.Component):
    """Each of `multipliers` takes a row, and a pass over the columns takes them all a clock a column.

    One more clock parts the passes, and up to QUERIES vectors may wait. The sums leave in order while the
    next pass runs, at full width, so that nothing can wrap. With `signs`, only their sign bits leave, CLUSTER
    a clock. `sizes` are the largest (rows, columns) that must fit. The words of `load` are those of
    `layout.pack_matrix`.
    """

    def __init__(
        self, value: Shape, bits: int, sizes: list[tuple[int, int]], multipliers: int, signs: bool = False
    ) -> None:
        if multipliers <= 0 or multipliers % CLUSTER:
            raise ValueError(f"multipliers must be a positive multiple of {CLUSTER}, not {multipliers!r}")
        self.bits, self.multipliers, self.signs = bits, multipliers, signs
        self.depth = max(-(-rows // multipliers) * columns for rows, columns in sizes)
        row_bits, column_bits = (index_bits(max(extent)) for extent in zip(*sizes, strict=True))
        self.sum = signed(value.width + bits + column_bits)
        self.together = CLUSTER if signs else 1
        super().__init__(
            {
                "load": In(LOAD),
                "last_row": In(row_bits),
                "last_column": In(column_bits),
                "vector": In(element(value)),
                "sums": Out(element(CLUSTER if signs else self.sum)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        last_output = delay(m, self.last_row >> exact_log2(self.together))
        active, address, value = self._sequence(m, last_output)
        write = self._deal(m)
        idle = delay(m, ~active, BlockRam.delay + 2)
        ends = delay(
            m, delay(m, active, name="was_active", reset=True) & ~active, BlockRam.delay + 2, reset=True
        )
        value = delay(m, value)

        # Each finished sum drops into a shift register that never stops.
        width = 1 if self.signs else self.sum.width
        finished = [register(width, f"finished{lane}") for lane in range(self.multipliers)]
        behind = finished[self.together :] + [0] * self.together
        for index, start in enumerate(range(0, self.multipliers, CLUSTER)):
            if index % _CLUSTERS_A_WRITE_COPY == 0:
                near_write = local_copy(m, write, f"write{index}")
            m.submodules[f"cluster{index}"] = cluster = Module()  # a floorplan finds its cells by this name
            cluster.submodules.rows = ram = BlockRam(self.bits, self.depth, CLUSTER)
            cluster.d.comb += [
                ram.w_enable.eq(near_write.lanes[start : start + CLUSTER]),
                ram.w_address.eq(near_write.address),
                ram.w_data.eq(near_write.word.replicate(CLUSTER * self.bits // WORD_BITS)),
                ram.r_address.eq(local_copy(cluster, address, "address")),
            ]
            factor = local_copy(cluster, value, "value")
            clear, capture = local_copy(cluster, Cat(idle, ends), "control")
            for lane, stored in enumerate(ram.r_data, start):
                coefficient = delay(cluster, stored, name=f"coefficient{lane}").as_signed()
                product = delay(cluster, factor * coefficient, name=f"product{lane}")
                total = register(self.sum, f"total{lane}")
                cluster.d.sync += total.eq(Mux(clear, 0, total + product))
                cluster.d.sync += finished[lane].eq(Mux(capture, total[-width:], behind[lane]))
        self._drain(
            m, delay(m, ends, reset=True, name="captures"), last_output, Cat(finished[: self.together])
        )
        return m

    def _sequence(self, m: Module, last_output: Value) -> tuple[Value, Value, Value]:
        """Whether a column is being read, its address in the matrix and, from a BlockRam, its value."""
        vector, outputs = self.vector, self.multipliers // self.together
        arriving, column = Signal.like(self.last_column), register(len(self.last_column))
        stored, spent = Signal(range(2 * QUERIES)), Signal(range(2 * QUERIES))
        m.submodules.vectors = vectors = BlockRam(len(vector.value), QUERIES << len(column))
        m.d.comb += [
            vectors.w_enable.eq(vector.valid),
            vectors.w_address.eq(Cat(arriving, stored)),
            vectors.w_data.eq(vector.value),
            vectors.r_address.eq(Cat(column, spent)),
        ]
        with m.If(vector.valid):
            m.d.sync += [arriving.eq(Mux(vector.last, 0, arriving + 1)), stored.eq(stored + vector.last)]

        active, opens, address = Signal(), Signal(init=1), register(range(max(self.depth, 2)))
        draining = Signal(
            signed(outputs.bit_length() + 1), init=-1
        )  # negative once the sums before can be gone
        left = register(signed(max(len(last_output), outputs.bit_length()) + 1))  # negative in the last pass
        with m.If(~draining[-1]):
            m.d.sync += draining.eq(draining - 1)
        with m.If(active):
            m.d.sync += [column.eq(column + 1), address.eq(address + 1)]
            with m.If(column == self.last_column):
                m.d.sync += [active.eq(0), opens.eq(left[-1]), spent.eq(spent + left[-1])]
        with m.Elif(draining[-1] & (stored != spent)):
            m.d.sync += [active.eq(1), column.eq(0), draining.eq(outputs - 1)]
            m.d.sync += [left.eq(Mux(opens, last_output, left) - outputs), address.eq(Mux(opens, 0, address))]
        return active, address, vectors.r_data[0].as_signed()

    def _deal(self, m: Module) -> Any:
        """Row r belongs to multiplier r modulo their number, after that multiplier's earlier rows."""
        load, rows_a_word = self.load, WORD_BITS // self.bits
        turn = register(self.multipliers // rows_a_word)
        address, base = register(range(max(self.depth, 2))), register(range(max(self.depth, 2)))
        with m.If(load.restart):
            m.d.sync += [turn.eq(1), address.eq(0), base.eq(0)]
        with m.Elif(load.strobe):
            m.d.sync += address.eq(Mux(load.closes & ~turn[-1], base, address + 1))
            with m.If(load.closes):
                m.d.sync += [turn.eq(turn.rotate_left(1)), base.eq(Mux(turn[-1], address + 1, base))]
        layout = StructLayout({"word": WORD_BITS, "address": len(address), "lanes": self.multipliers})
        lanes = Cat((mine & load.strobe).replicate(rows_a_word) for mine in turn)
        return delay(m, build(m, layout, "dealt", word=load.word, address=address, lanes=lanes), name="write")

    def _drain(self, m: Module, captures: Value, last_output: Value, value: Value) -> None:
        outputs = self.multipliers // self.together
        valid, index, left = Signal(), Signal(len(last_output)), register(range(outputs))
        last = index == last_output
        m.d.sync += [
            valid.eq(captures | valid & ~last & (left != 0)),
            left.eq(Mux(valid, left - 1, outputs - 1)),
        ]
        with m.If(valid):
            m.d.sync += index.eq(Mux(last, 0, index + 1))
        leaving = build(m, self.sums.shape(), "leaving", valid=valid, last=last, value=value)
        m.d.comb += self.sums.eq(delay(m, leaving, name="left_sum"))
