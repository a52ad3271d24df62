"""cocotb tests of an exported core, of either bus and any geometry."""

import random
from dataclasses import replace
from typing import Self

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from rcaam.boards.export import vectors
from rcaam.boards.export.design import Firmware
from rcaam.golden.layout import registers, transactions
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.registers import OPTIONS, STATUS
from rcaam.golden.recall import Settings, gi
from rcaam.hdl.bus import wrapper
from rcaam.sim.benches.ports import Dut
from rcaam.sim.export.buses import AxiLitePort, Streams, WishbonePort
from rcaam.sim.export.processor import Processor

test = cocotb.test(timeout_time=20, timeout_unit="ms")

# Each valid, with its ready and what must hold still until then.
_CHANNELS = {
    "m_axis_tvalid": ("m_axis_tready", "m_axis_tdata", "m_axis_tlast"),
    "s_axil_bvalid": ("s_axil_bready", "s_axil_bresp"),
    "s_axil_rvalid": ("s_axil_rready", "s_axil_rdata", "s_axil_rresp"),
}


class System:
    """The core among its bus models. Its outputs are watched in every clock."""

    geometry: Geometry

    @classmethod
    async def start(cls, dut: Dut) -> Self:
        dut.rst.value = 1
        Clock(dut.clk, 10, "ns").start(start_high=False)
        await FallingEdge(dut.clk)
        system = cls(dut)
        await system.reset()
        system.geometry = await system.processor.identify()
        cocotb.start_soon(system._watch())
        return system

    def __init__(self, dut: Dut) -> None:
        self.dut, self.streams = dut, Streams(dut)
        self.bus = "axi4-lite" if hasattr(dut, "s_axil_awaddr") else "wishbone"
        self.port = AxiLitePort(dut) if self.bus == "axi4-lite" else WishbonePort(dut)
        self.processor = Processor(self.port, self.streams.exchange)
        self.rng = np.random.default_rng(random.getrandbits(64))

    async def reset(self) -> None:
        self.dut.rst.value = 1
        await RisingEdge(self.dut.clk)
        self.dut.rst.value = 0

    async def _watch(self) -> None:
        dut, ports = self.dut, wrapper.ports(self.geometry, self.bus)
        outputs = {name: getattr(dut, name) for name, port in ports.items() if port.flow.name == "Out"}
        held: dict[str, str] = {}
        while True:
            await RisingEdge(dut.clk)
            now = {name: str(output.value) for name, output in outputs.items()}
            assert not any(value.strip("01") for value in now.values()), f"an output is X or Z: {now}"
            assert held.items() <= now.items(), f"{held} changed before its handshake: {now}"
            held = {
                name: now[name]
                for valid, (ready, *payload) in _CHANNELS.items()
                if now.get(valid) == "1" and not getattr(dut, ready).value and not dut.rst.value
                for name in (valid, *payload)
            }

    def model(self, settings: Settings) -> Firmware:
        """A random model that is narrower than the core, so that its packets have padding."""
        model = vectors.random_firmware(replace(self.geometry, bits=self.geometry.bits - 2), self.rng)
        memory = model.memory
        weights = gi.train(memory.rows, memory.labels) if settings.decoder == "gi" else None
        return replace(model, memory=replace(memory, settings=settings, gi=weights), listening=None)

    async def status(self) -> dict[str, int]:
        return STATUS.word.unpack(await self.processor.read(STATUS))


@test
async def results_survive_stalls_and_malformed_packets(dut: Dut) -> None:
    system = await System.start(dut)
    learner = Settings(network="fi", decoder="winner", reject=0.4, limit=8)
    for settings, stalls in ((Settings(limit=8), (0.6, 0.1)), (learner, (0, 0.9))):
        system.streams.stall(*stalls)
        await system.processor.run(vectors.trial(system.model(settings), system.geometry, 8, system.rng))
        await ClockCycles(dut.clk, 8)
        assert (await system.status())["idle"] and system.streams.sink.empty()


@test
async def queries_wait_for_a_good_model_and_reset_drops_them(dut: Dut) -> None:
    system = await System.start(dut)
    processor, streams = system.processor, system.streams
    model = system.model(Settings(decoder="stored", limit=8))
    feed = model.feed(system.geometry)
    (case,) = vectors.well_formed(feed, model.front.sampler.quantise(model.examples[:1]), CoreOptions())
    answered = cocotb.start_soon(processor.run([vectors.Batch([case])]))
    damaged = feed.image.copy()
    damaged[-5] ^= 4
    with pytest.raises(AssertionError, match="the core refused the model"):
        await processor.run(vectors.checked(transactions.load(damaged)))
    assert (await system.status())["corrupt"] and not dut.s_axis_tready.value and not answered.done()
    install = vectors.checked(feed.install(CoreOptions()))
    await processor.run(install)
    await answered
    for _ in range(2 * system.geometry.slots):
        streams.source.send_nowait(case.query)
    await ClockCycles(dut.clk, random.randrange(10, 60))
    streams.source.clear()
    await system.reset()  # for one clock, with queries in flight
    streams.sink.clear()
    assert not (await system.status())["ready"]
    await processor.run([*install, vectors.Batch([case] * 3)])


@test
async def registers_follow_the_map(dut: Dut) -> None:
    system = await System.start(dut)
    port = system.port
    assert await port.read(registers.ID.address) == registers.CORE_ID
    for value in (1, 2, 3):
        assert await port.write(OPTIONS.address, [value])
        assert await port.read(OPTIONS.address) == value
    for size in (1, 2, 3):
        assert not await port.write(OPTIONS.address, [0], size), "part of a word was taken"
    by_address = {register.address: register.access for register in registers.REGISTERS}
    for address in range(2**registers.ADDRESS_BITS):
        before = await port.read(address)
        assert before == 0 or "r" in by_address.get(address, "")
        if "w" not in by_address.get(address, ""):
            assert await port.write(address, [2**32 - 1])
            assert await port.read(address) == before
    assert await port.read(OPTIONS.address) == 3


@test
async def transfers_do_not_disturb_each_other(dut: Dut) -> None:
    """On AXI4-Lite, reads amid writes. On Wishbone, a cycle straight after one that was abandoned."""
    system = await System.start(dut)
    port = system.port
    if system.bus == "axi4-lite":
        writes = cocotb.start_soon(port.write(OPTIONS.address, [1, 2] * 20))
        reads = [cocotb.start_soon(port.read(registers.ID.address)) for _ in range(8)]
        assert [await read for read in reads] == [registers.CORE_ID] * 8
        assert not writes.done(), "the reads starved"
        assert await writes and await port.read(OPTIONS.address) == 2
        return
    for patience in (1, 2, 3):
        dut.wb_adr_i.value, dut.wb_we_i.value = STATUS.address, 0
        for asking, clocks in ((1, patience), (0, 1)):
            dut.wb_cyc_i.value = dut.wb_stb_i.value = asking
            await ClockCycles(dut.clk, clocks)
            assert not dut.wb_ack_o.value
        dut.wb_adr_i.value = registers.ID.address
        dut.wb_cyc_i.value = dut.wb_stb_i.value = 1
        while not dut.wb_ack_o.value:
            await RisingEdge(dut.clk)
        assert dut.wb_dat_o.value == registers.CORE_ID
        dut.wb_cyc_i.value = dut.wb_stb_i.value = 0
        await RisingEdge(dut.clk)
