"""The cocotbext bus models, with random stalls, behind one interface for both control ports."""

import logging
import random
from collections.abc import Iterator, Sequence

from cocotb import start_soon
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from rcaam.golden.layout.geometry import BEAT_BITS
from rcaam.sim.benches.ports import Dut

_ACK = 1


def stalls(share: float) -> Iterator[bool]:
    """Runs of stalled and free clocks. cocotb seeds `random`."""
    while True:
        yield from [random.random() < share] * random.choice((1, 1, 1, 2, 7))


class AxiLitePort:
    """Reads and writes the `s_axil` pins. Addresses count words."""

    def __init__(self, dut: Dut) -> None:
        self.manager = manager = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        w, r = manager.write_if, manager.read_if
        for channel in (w.aw_channel, w.w_channel, w.b_channel, r.ar_channel, r.r_channel):
            channel.set_pause_generator(stalls(0.25))

    async def read(self, address: int) -> int:
        answer = await self.manager.read(4 * address, 4)
        assert answer.resp == AxiResp.OKAY
        return int.from_bytes(answer.data, "little")

    async def write(self, address: int, words: Sequence[int], size: int = 4) -> bool:
        """Writes each word's lowest `size` bytes, without waiting in between. False if any is refused."""
        writes = [
            start_soon(self.manager.write(4 * address, word.to_bytes(size, "little"))) for word in words
        ]
        return all([(await write).resp == AxiResp.OKAY for write in writes])


class WishbonePort:
    """Reads and writes the `wb` pins. Addresses count words."""

    def __init__(self, dut: Dut) -> None:
        pins = {name: f"{name}_i" for name in ("cyc", "stb", "we", "adr", "sel")}
        pins |= {"datwr": "dat_i", "datrd": "dat_o", "ack": "ack_o", "err": "err_o"}
        self.master = WishboneMaster(dut, "wb", dut.clk, signals_dict=pins)

    async def read(self, address: int) -> int:
        (answer,) = await self.master.send_cycle([WBOp(address, idle=random.randrange(3))])
        assert answer.ack == _ACK
        return int(answer.datrd)

    async def write(self, address: int, words: Sequence[int], size: int = 4) -> bool:
        """Writes each word's lowest `size` bytes, in one block cycle. False if any is refused."""
        writes = [WBOp(address, word, random.choice((0, 0, 1, 5)), sel=2**size - 1) for word in words]
        answers = await self.master.send_cycle(writes)
        assert len(answers) == len(words)
        return all(answer.ack == _ACK for answer in answers)


class Streams:
    """A source of queries and a sink of results."""

    def __init__(self, dut: Dut) -> None:
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        self.tag_bits = len(dut.s_axis_tuser) if hasattr(dut, "s_axis_tuser") else 0
        self.source, self.sink = (
            kind(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_size=BEAT_BITS)
            for kind, prefix in ((AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis"))
        )

    def stall(self, source: float, sink: float) -> None:
        self.source.set_pause_generator(stalls(source))
        self.sink.set_pause_generator(stalls(sink))

    async def exchange(self, queries: list[list[int]]) -> list[list[int]]:
        """If the core has tags, each query gets one, which must come back on every beat of its result."""
        tags = [random.getrandbits(self.tag_bits) if self.tag_bits else None for _ in queries]
        for beats, tag in zip(queries, tags, strict=True):
            self.source.send_nowait(AxiStreamFrame(beats, tuser=tag))
        results = [await self.sink.recv() for _ in queries]
        assert [result.tuser for result in results] == tags
        return [list(result.tdata) for result in results]
