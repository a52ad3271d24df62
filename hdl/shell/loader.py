"""Parses the model image."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import crc, enum, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from rcaam.golden.layout import image
from rcaam.golden.layout.registers import CORE_ID, STATUS
from rcaam.golden.recall.memory import GI_PLANES
from rcaam.hdl.layouts import Layouts, struct
from rcaam.hdl.parts.registers import delay, register


class _Phase(enum.Enum, shape=4):  # type: ignore[call-arg]
    REST = 0
    DRAIN = 1
    ID = 2
    HEADER = 3
    TAG = 4
    BITS = 5
    GAINS = 6
    CRC = 7
    COMPARE = 8
    VERDICT = 9


class _Section(enum.Enum, shape=2):  # type: ignore[call-arg]
    MASK = 0
    ROWS = 1
    PLANES = 2


class Loader(wiring.Component):
    """Takes up to a word a clock. `ready` rises only after a whole image that fits and passes its CRC.

    It deals the rows out to the lanes itself, which is why one image serves every geometry.
    """

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        super().__init__(
            {
                "start": In(1),
                "drained": In(1),  # nothing uses the model any more
                "strobe": In(1),
                "word": In(image.WORD_BITS),
                "status": Out(struct(STATUS.word)),
                "checksum": Out(image.WORD_BITS),
                "settings": Out(layouts.settings),
                "load": Out(layouts.load),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layouts, status = self.layouts, self.status
        g = layouts.geometry
        is_id = delay(m, self.word == CORE_ID)
        word = delay(m, self.word)
        strobe = delay(m, self.strobe, reset=True)
        start = delay(m, self.start, reset=True)
        m.submodules.crc = check = crc.catalog.CRC32_ETHERNET(data_width=image.WORD_BITS).create()
        m.d.comb += [check.data.eq(word), check.valid.eq(strobe)]
        intact = delay(m, check.match_detected)

        header = [register(image.WORD_BITS, f"header{k}") for k in range(len(image.HEADER))]
        header_index = register(range(len(header)))
        fields = {
            field.name: part[offset : offset + field.width]
            for part, layout in zip(header, image.HEADER, strict=True)
            for offset, field in layout
        }
        fits = delay(
            m,
            Cat(
                fields["last_bit"] < g.bits,
                fields["last_row"] < g.rows,
                fields["last_label"] < g.labels,
                fields["last_score"] < g.scores,
                fields["cost_bits"] <= g.cost_bits,
                fields["analog"] <= g.analog,
            ),
        )
        # An image that does not fit is abandoned at once, so the counters need only this core's widths.
        last_word = (fields["last_bit"] >> exact_log2(image.WORD_BITS))[: (layouts.words - 1).bit_length()]
        index = register(range(layouts.words))
        left = register(range(max(g.rows, g.labels, g.scores)))
        section = register(_Section)
        plane = register(range(GI_PLANES))
        address = register(len(self.load.address))
        lane = register(layouts.lane)
        at_last_word = register()
        at_last_entry = delay(m, left == 0)
        last_group = register(layouts.group)
        row_lanes = register(g.lanes)
        last_address = register(layouts.address)
        label_lanes = register(g.lanes)
        lanes_so_far = Cat(lane >= k for k in range(g.lanes))
        wraps = lane == g.lanes - 1

        phase = Signal(_Phase)
        m.d.sync += check.start.eq(phase == _Phase.DRAIN)
        load = Signal(layouts.load)
        m.d.comb += [load.word.eq(word), load.address.eq(address), load.lane.eq(lane)]
        m.d.comb += self.load.eq(delay(m, load, name="loading"))

        def to_gains() -> None:
            m.d.sync += [left.eq(fields["last_score"]), address.eq(0)]
            m.d.sync += phase.eq(_Phase.GAINS)

        def store_entry() -> None:
            m.d.sync += phase.eq(_Phase.TAG)
            with m.Switch(section):
                with m.Case(_Section.MASK):
                    m.d.comb += load.to_mask.eq(1)
                    m.d.sync += [section.eq(_Section.ROWS), left.eq(fields["last_row"])]
                with m.Case(_Section.ROWS):
                    m.d.comb += [load.to_lane.eq(1 << lane), load.to_rows.eq(1)]
                    m.d.sync += [last_group.eq(address), last_address.eq(address), row_lanes.eq(lanes_so_far)]
                    m.d.sync += [left.eq(left - 1), lane.eq(lane + 1)]
                    with m.If(wraps | at_last_entry):
                        m.d.sync += [lane.eq(0), address.eq(address + 1)]
                    with m.If(at_last_entry & fields["gi"]):
                        m.d.sync += [section.eq(_Section.PLANES), left.eq(fields["last_label"])]
                    with m.Elif(at_last_entry):
                        to_gains()
                with m.Default():  # a label's planes go down one lane, beside those of the label before
                    m.d.comb += load.to_lane.eq(1 << lane)
                    m.d.sync += [last_address.eq(address), label_lanes.eq(lanes_so_far)]
                    m.d.sync += [plane.eq(plane + 1), address.eq(address + 1)]
                    with m.If(plane == GI_PLANES - 1):
                        m.d.sync += [left.eq(left - 1), lane.eq(Mux(wraps, 0, lane + 1))]
                        with m.If(at_last_entry):
                            to_gains()
                        with m.Elif(~wraps):
                            m.d.sync += address.eq(address - (GI_PLANES - 1))

        def fail(flag: Any) -> None:
            m.d.sync += [flag.eq(1), status.loading.eq(0), status.ready.eq(0)]
            m.d.sync += phase.eq(_Phase.REST)

        with m.Switch(phase):
            with m.Case(_Phase.REST), m.If(strobe & ~status.too_big):
                fail(status.corrupt)  # or the sender would take the old model for its own
            with m.Case(_Phase.DRAIN):
                with m.If(strobe):
                    fail(status.corrupt)
                with m.Elif(self.drained):
                    m.d.sync += status.loading.eq(1)
                    m.d.sync += phase.eq(_Phase.ID)
            with m.Case(_Phase.ID):
                m.d.comb += load.erase.eq(1)
                m.d.sync += [section.eq(_Section.MASK), Cat(header_index, address, lane, plane).eq(0)]
                with m.If(strobe & is_id):
                    m.d.sync += phase.eq(_Phase.HEADER)
                with m.Elif(strobe):
                    fail(status.corrupt)
            with m.Case(_Phase.HEADER), m.If(strobe):
                m.d.sync += header_index.eq(header_index + 1)
                for k, part in enumerate(header):
                    with m.If(header_index == k):
                        m.d.sync += part.eq(word)
                with m.If(header_index == len(header) - 1):
                    m.d.sync += phase.eq(_Phase.TAG)
            with m.Case(_Phase.TAG), m.If(strobe):
                m.d.comb += load.is_tag.eq(1)
                m.d.sync += [index.eq(0), at_last_word.eq(last_word == 0)]
                m.d.sync += phase.eq(_Phase.BITS)
            with m.Case(_Phase.BITS), m.If(strobe):
                m.d.comb += load.is_bits.eq(1 << index)
                m.d.sync += [index.eq(index + 1), at_last_word.eq(index + 1 == last_word)]
                with m.If(at_last_word):
                    store_entry()
            with m.Case(_Phase.GAINS), m.If(strobe):
                m.d.comb += load.to_gains.eq(1)
                m.d.sync += [address.eq(address + 1), left.eq(left - 1)]
                with m.If(left == 0):
                    m.d.sync += phase.eq(_Phase.CRC)
            with m.Case(_Phase.CRC), m.If(strobe):
                m.d.sync += self.checksum.eq(word)
                m.d.sync += phase.eq(_Phase.COMPARE)
            with m.Case(_Phase.COMPARE):
                m.d.sync += phase.eq(_Phase.VERDICT)
            with m.Case(_Phase.VERDICT):
                with m.If(intact):
                    m.d.sync += [status.loading.eq(0), status.ready.eq(1)]
                    m.d.sync += phase.eq(_Phase.REST)
                with m.Else():
                    fail(status.corrupt)
        too_big = delay(m, (phase == _Phase.BITS) & ~fits.all() & ~start, reset=True)
        with m.If(too_big):
            fail(status.too_big)
        with m.If(start):
            m.d.sync += [status.eq(0), phase.eq(_Phase.DRAIN)]

        settings = self.settings
        m.d.comb += [settings[name].eq(fields[name]) for name in layouts.settings.members if name in fields]
        slot_mask = delay(m, Cat(last_group < layouts.weight_depth >> bit + 1 for bit in range(layouts.slot)))
        m.d.comb += [
            settings.analog.eq(fields["analog"] & g.analog),
            settings.last_group.eq(last_group),
            settings.row_lanes.eq(row_lanes),
            settings.last_address.eq(last_address),
            settings.label_lanes.eq(label_lanes),
            settings.slot_mask.eq(slot_mask),
        ]
        return m
