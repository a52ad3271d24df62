"""Carries out requests and sends their replies, as `rcaam.boards.link.protocol` defines them."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import crc, stream, wiring
from amaranth.lib.wiring import In, Out

from rcaam.boards.gateware.bridge import BUS, TAP
from rcaam.boards.link.protocol import HEADER, QUERY, WORD_BYTES, Operation
from rcaam.golden.layout.geometry import BEAT_BITS
from rcaam.hdl.layouts import struct
from rcaam.hdl.parts.registers import register

_CRC = crc.catalog.CRC32_ETHERNET(data_width=8)
_BEAT_BYTES = BEAT_BITS // 8

REPLY = wiring.Signature(
    {
        "header": Out(struct(HEADER)),  # the request's
        "begin": Out(1),  # the header is whole, so the reply may start
        "more": Out(1),  # `value` is one of a read's, and not its last
        "intact": Out(1),  # the request has passed its check, so the reply may end
        "value": Out(32),  # what the register read
        "crc": Out(32),  # the request's
        "sent": In(1),  # one clock, when what `more` or `intact` allowed has gone out
    }
)


class Executor(wiring.Component):
    """Turns each word of a request into a bus access as it arrives. After a fault it waits for reset."""

    def __init__(self) -> None:
        super().__init__(
            {
                "octets": In(stream.Signature(8)),  # the requests
                "bus": Out(BUS),  # to the registers
                "reply": Out(REPLY),  # for the replier
                "fault": Out(1),  # a CRC was wrong, or an expectation was not met
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        octets, bus, reply = self.octets, self.bus, self.reply
        m.submodules.check = check = _CRC.create()
        # These have no reset, so that they hold still until the bridge has seen a request withdrawn.
        header = register(struct(HEADER))
        word, ends = register(32, "word"), register(1, "ends")
        index, packet = Signal.like(header.last_byte), Signal.like(header.last_packet)
        filling = Signal()
        m.d.comb += [
            check.data.eq(octets.payload),
            check.valid.eq(octets.valid & octets.ready),
            bus.address.eq(header.address),
            bus.write.eq((header.operation == Operation.WRITE) | (header.operation == Operation.RECALL)),
            bus.w_data.eq(word),
            bus.last.eq(ends),
            reply.header.eq(header),
            reply.value.eq(bus.r_data),
            reply.crc.eq(word),
        ]
        word_is_whole = index[:2] == WORD_BYTES - 1

        def shift_into(target: Value) -> None:
            m.d.sync += [target.eq(Cat(target[8:], Mux(filling, 0, octets.payload))), index.eq(index + 1)]

        with m.FSM():
            with m.State("header"):
                m.d.comb += octets.ready.eq(1)
                with m.If(octets.valid):
                    shift_into(header.as_value())
                    with m.If(index[:3] == HEADER.width // 8 - 1):
                        m.d.sync += [index.eq(0), packet.eq(0), reply.begin.eq(1)]
                        m.next = "body"
            with m.State("body"):
                m.d.comb += octets.ready.eq(~filling)
                with m.If(octets.valid | filling):
                    shift_into(word)
                    exhausted = filling | (index == header.last_byte)
                    whole_beat = index[2] | (header.address != QUERY.address)
                    m.d.sync += [filling.eq(exhausted), ends.eq(exhausted & whole_beat)]
                    with m.If(word_is_whole):
                        m.next = "ask"
            with m.State("ask"), m.If(~bus.done):
                m.d.sync += bus.request.eq(1)
                m.next = "wait"
            with m.State("wait"), m.If(bus.done):
                m.d.sync += bus.request.eq(0)
                with m.If(ends):
                    m.d.sync += [index.eq(0), filling.eq(0), packet.eq(packet + 1)]
                with m.If((header.operation == Operation.EXPECT) & (bus.r_data != word)):
                    m.next = "fault"
                with m.Elif(ends & (packet == header.last_packet)):
                    m.next = "checksum"
                with m.Elif(ends & (header.operation == Operation.READ)):
                    m.next = "more"
                with m.Else():
                    m.next = "body"
            with m.State("more"):
                m.d.comb += reply.more.eq(1)
                with m.If(reply.sent):
                    m.next = "body"
            with m.State("checksum"):
                m.d.comb += octets.ready.eq(1)
                with m.If(octets.valid):
                    shift_into(word)
                    with m.If(word_is_whole):
                        m.next = "verdict"
            with m.State("verdict"):
                m.d.comb += reply.intact.eq(check.match_detected)
                with m.If(~check.match_detected):
                    m.next = "fault"
                with m.Elif(reply.sent):
                    m.d.comb += check.start.eq(1)
                    m.d.sync += [index.eq(0), reply.begin.eq(0)]
                    m.next = "header"
            with m.State("fault"):
                m.d.comb += self.fault.eq(1)
        return m


class Replier(wiring.Component):
    """Sends results while their request is still arriving, which keeps both directions of the line full."""

    def __init__(self) -> None:
        super().__init__(
            {
                "reply": In(REPLY),  # from the executor
                "tap": Out(TAP),  # to the results
                "octets": Out(stream.Signature(8)),  # the replies
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        reply, tap, octets = self.reply, self.tap, self.octets
        m.submodules.check = check = _CRC.create()
        index, packet = Signal(range(_BEAT_BYTES)), Signal.like(reply.header.last_packet)
        taken = octets.valid & octets.ready
        m.d.comb += [check.data.eq(octets.payload), check.valid.eq(taken)]

        def offer(value: Value, valid: Value) -> None:
            m.d.comb += [octets.payload.eq(value), octets.valid.eq(valid)]

        with m.FSM():
            with m.State("sequence"):
                offer(reply.header.sequence, reply.begin)
                m.d.comb += check.start.eq(1)
                m.d.sync += packet.eq(0)
                with m.If(taken & (reply.header.operation == Operation.RECALL)):
                    m.next = "ask"
                with m.Elif(taken):
                    m.next = "trailer"
            with m.State("ask"), m.If(~tap.done):
                m.d.sync += tap.request.eq(1)
                m.next = "beat"
            with m.State("beat"):
                offer(tap.beat.data.word_select(index, 8), tap.done)
                m.d.sync += index.eq(index + taken)
                with m.If(taken & index.all()):
                    m.d.sync += [tap.request.eq(0), packet.eq(packet + tap.beat.last)]
                    with m.If(tap.beat.last & (packet == reply.header.last_packet)):
                        m.next = "trailer"
                    with m.Else():
                        m.next = "ask"
            with m.State("trailer"):
                offer(
                    Cat(reply.value, check.crc ^ reply.crc).word_select(index, 8), reply.intact | reply.more
                )
                m.d.comb += check.valid.eq(taken & (index < WORD_BYTES))
                m.d.sync += index.eq(index + taken)
                with m.If(taken & reply.more & (index == WORD_BYTES - 1)):
                    m.d.comb += reply.sent.eq(1)
                    m.d.sync += index.eq(0)
                with m.If(taken & index.all()):
                    m.d.comb += reply.sent.eq(1)
                    m.next = "sequence"
        return m
