"""Does on the LiteX example's bus what its firmware would."""

import json
import os
import random
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from rcaam.boards.export import vectors
from rcaam.sim.export.buses import WishbonePort
from rcaam.sim.export.processor import Processor

VALID, LAST = 1, 2


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def loads_and_queries(dut):
    places = json.loads(Path(os.environ["CSR_JSON"]).read_text())
    base = places["memories"]["rcaam"]["base"] // 4
    query, push, result, pop = (
        places["csr_registers"][f"rcaam_{name}"]["addr"] // 4 for name in ("query", "push", "result", "pop")
    )
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 1, rising=False)
    port = WishbonePort(dut)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    async def ask(packet):
        for index, beat in enumerate(packet, 1):
            await port.write(query, [beat >> 32])
            await port.write(query + 1, [beat & 0xFFFFFFFF])
            await port.write(push, [int(index == len(packet))])
            while await port.read(push):
                pass
        beats, flags = [], 0
        while not flags & LAST:
            while not (flags := await port.read(pop)) & VALID:
                pass
            beats.append(await port.read(result) << 32 | await port.read(result + 1))
            await port.write(pop, [0])
        return beats

    async def exchange(packets):
        return [await ask(packet) for packet in packets]

    processor, rng = Processor(port, exchange, base=base), np.random.default_rng(random.getrandbits(64))
    geometry = await processor.identify()
    await processor.run(vectors.trial(vectors.random_firmware(geometry, rng), geometry, 6, rng))
