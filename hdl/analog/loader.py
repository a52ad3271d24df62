"""Parses the front's part of an image, and drives the core's control port."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import crc, enum, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from rcaam.golden.analog.layout import FRONT_ID, HEADER, Mode, largest_matrices
from rcaam.golden.encoders.projection import FIRST_BITS, MAX_DIRECTIONS, SECOND_BITS
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import WORD_BITS
from rcaam.golden.layout.registers import COMMAND, IMAGE, OPTIONS, STATUS, Register
from rcaam.hdl.analog.layouts import SETTINGS, TABLES
from rcaam.hdl.core import Core
from rcaam.hdl.layouts import struct
from rcaam.hdl.parts.registers import delay, register
from rcaam.hdl.shell.control import CONTROL


class _Phase(enum.Enum, shape=4):  # type: ignore[call-arg]
    REST = 0
    DRAIN = 1
    OPEN = 2
    ID = 3
    HEADER = 4
    CORE = 5
    FIRST = 6
    BIASES = 7
    SECOND = 8
    CRC = 9
    COMPARE = 10
    VERDICT = 11
    CORE_VERDICT = 12


class FrontLoader(wiring.Component):
    """Takes up to a word a clock. An image that does not start with FRONT_ID goes to the core as it is.

    `ready` rises only when both parts of an image fit and pass their CRCs.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        super().__init__(
            {
                "start": In(1),
                "flush": In(1),  # a clock later than `start` and `strobe` would be
                "strobe": In(1),
                "word": In(WORD_BITS),
                "options": In(struct(OPTIONS.word)),
                "empty": In(1),  # no query is inside
                "drained": In(1),  # and none can enter
                "status": Out(struct(STATUS.word)),
                "checksum": Out(WORD_BITS),
                "sampling": Out(1),
                "settings": Out(SETTINGS),
                "tables": Out(TABLES),
                "core": Out(CONTROL),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        status, settings, core = self.status, self.settings, self.core
        word, is_id = delay(m, self.word), delay(m, self.word == FRONT_ID)
        strobe, start = (delay(m, x, reset=True) for x in (self.strobe, self.start))
        flush = self.flush
        m.submodules.crc = check = crc.catalog.CRC32_ETHERNET(data_width=WORD_BITS).create()
        m.d.comb += [check.data.eq(word), check.valid.eq(strobe)]
        intact = delay(m, check.match_detected)

        header = [register(WORD_BITS, f"header{k}") for k in range(len(HEADER))]
        header_index = register(range(len(header)))
        m.d.comb += settings.eq(
            Cat(part[: layout.width] for part, layout in zip(header, HEADER, strict=True))
        )
        fits = self._fits(m)

        # The core's port shows its status whenever it is not being written.
        recent = Signal(Core.write_delay + 1)
        m.d.sync += [core.write.eq(0), core.address.eq(STATUS.address), core.w_data.eq(word)]
        m.d.sync += recent.eq(Cat(core.write, recent))
        inner, current = struct(STATUS.word)(core.r_data[: STATUS.word.width]), ~core.write & ~recent.any()

        def write(target: Register, value: Any = word) -> None:
            m.d.sync += [core.write.eq(1), core.address.eq(target.address), core.w_data.eq(value)]

        phase, tables = Signal(_Phase), Signal(TABLES)
        m.d.sync += check.start.eq(phase == _Phase.OPEN)
        m.d.comb += self.tables.eq(delay(m, tables, name="loading"))
        m.d.comb += [tables[name].word.eq(word) for name in TABLES.members]
        # Each counts down, and is negative at the last.
        words, column, group = register(WORD_BITS + 1), register(17), register(17)

        def enter(target: Any, last_column: Any = 0, last_row: Any = 0, bits: int = WORD_BITS) -> None:
            last_group = last_row >> exact_log2(WORD_BITS // bits)
            m.d.sync += [phase.eq(target), column.eq(last_column - 1), group.eq(last_group - 1)]

        def take(table: Any, last_column: Any) -> Any:
            """Whether this word is the table's last."""
            m.d.comb += [table.strobe.eq(1), table.closes.eq(column[-1])]
            m.d.sync += [column.eq(Mux(column[-1], last_column, column) - 1), group.eq(group - column[-1])]
            return column[-1] & group[-1]

        def fail(flag: Any) -> None:
            m.d.sync += [flag.eq(1), status.loading.eq(0), status.ready.eq(0), phase.eq(_Phase.REST)]

        sent = Signal.like(self.options)
        with m.Switch(phase):
            with m.Case(_Phase.REST):
                with m.If(strobe & ~status.too_big):
                    fail(status.corrupt)
                with m.If(self.empty & ~flush & (sent != self.options)):
                    write(OPTIONS, self.options)
                    m.d.sync += sent.eq(self.options)
            with m.Case(_Phase.DRAIN):
                with m.If(strobe):
                    fail(status.corrupt)
                with m.Elif(self.drained & ~flush):
                    write(COMMAND, COMMAND.word.pack(load=1))
                    m.d.sync += phase.eq(_Phase.OPEN)
            with m.Case(_Phase.OPEN):
                with m.If(strobe):
                    fail(status.corrupt)
                with m.Elif(current & inner.loading):
                    m.d.sync += [status.loading.eq(1), phase.eq(_Phase.ID)]
            with m.Case(_Phase.ID):
                m.d.comb += [tables[name].restart.eq(1) for name in TABLES.members]
                m.d.sync += [header_index.eq(0), self.sampling.eq(is_id)]
                with m.If(strobe & is_id):
                    m.d.sync += phase.eq(_Phase.HEADER)
                with m.Elif(strobe):
                    write(IMAGE)
                    m.d.sync += phase.eq(_Phase.CORE_VERDICT)
            with m.Case(_Phase.HEADER), m.If(strobe):
                m.d.sync += [header_index.eq(header_index + 1), words.eq(word - 1)]
                for k, part in enumerate(header):
                    with m.If(header_index == k):
                        m.d.sync += part.eq(word)
                with m.If(header_index == len(header) - 1):
                    m.d.sync += phase.eq(_Phase.CORE)
            with m.Case(_Phase.CORE):
                with m.If(strobe):
                    write(IMAGE)
                    m.d.sync += words.eq(words - 1)
                    m.d.comb += check.valid.eq(~words[-1])
                    with m.If(words[-1] & (settings.mode == Mode.LEVELS)):
                        enter(_Phase.BIASES, settings.last_bias)
                    with m.Elif(words[-1]):
                        enter(_Phase.FIRST, settings.last_sample, settings.last_bias, FIRST_BITS)
                with m.If(~fits):
                    fail(status.too_big)
            with m.Case(_Phase.FIRST), m.If(strobe), m.If(take(tables.first, settings.last_sample)):
                enter(_Phase.BIASES, settings.last_bias)
            with m.Case(_Phase.BIASES), m.If(strobe), m.If(take(tables.biases, settings.last_bias)):
                enter(_Phase.SECOND, settings.last_bias, settings.last_bit, SECOND_BITS)
                with m.If(settings.mode != Mode.PROJECTION):
                    m.d.sync += phase.eq(_Phase.CRC)
            with m.Case(_Phase.SECOND), m.If(strobe), m.If(take(tables.second, settings.last_bias)):
                m.d.sync += phase.eq(_Phase.CRC)
            with m.Case(_Phase.CRC), m.If(strobe):
                m.d.sync += phase.eq(_Phase.COMPARE)
            with m.Case(_Phase.COMPARE):
                m.d.sync += phase.eq(_Phase.VERDICT)
            with m.Case(_Phase.VERDICT):
                m.d.sync += phase.eq(_Phase.CORE_VERDICT)
                with m.If(~intact):
                    fail(status.corrupt)
            with m.Case(_Phase.CORE_VERDICT):
                with m.If(strobe):
                    write(IMAGE)
                with m.Elif(current & ~inner.loading):
                    m.d.sync += [status.eq(inner), phase.eq(_Phase.REST)]
        with m.If(strobe & status.loading):
            m.d.sync += self.checksum.eq(word)
        with m.If(flush):
            write(COMMAND, COMMAND.word.pack(flush=1))
        with m.If(start):
            m.d.sync += [status.eq(0), phase.eq(_Phase.DRAIN)]
        return m

    def _fits(self, m: Module) -> Any:
        """Right two clocks after the words that it depends on, which come well before the header's end."""
        settings = self.settings
        rooms = Cat(
            delay(m, (settings.last_bias < rows) & (settings.last_sample < samples), name="room")
            for rows, samples in largest_matrices(self.geometry)
        )
        thin = delay(m, (settings.mode != Mode.PROJECTION) | (settings.last_bias < MAX_DIRECTIONS))
        return delay(m, rooms.any() & thin & (settings.mode <= max(Mode)), name="fits")
