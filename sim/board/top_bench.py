"""cocotb: a board's top level, through its pins alone, with the ULX3S's clocks and fastest baud rate.

The core is small but takes two beats a query. The two clocks are unrelated, and a bit is 8 1/3 link clocks.
"""

from dataclasses import replace

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.handle import LogicObject
from cocotb.triggers import FallingEdge, Timer
from cocotbext.uart import UartSink, UartSource

from rcaam.boards.gateware.clocks import Clocks
from rcaam.boards.gateware.replay import Buffer
from rcaam.boards.gateware.sources import Rom
from rcaam.boards.gateware.top import Top
from rcaam.boards.link import protocol, scripts
from rcaam.boards.link.protocol import Request, read
from rcaam.golden.layout import registers, transactions
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.timing import check_results
from rcaam.golden.recall import Settings
from rcaam.hdl.verilog import convert
from rcaam.sim import cases
from rcaam.sim.benches.ports import Dut, generator

GEOMETRY = Geometry(bits=67, rows=4, labels=4, lanes=1, slots=2)
LINK_HZ, BAUD, CORE_PERIOD_PS = 25_000_000, 3_000_000, 7_692
_BUFFER, _ROM_BYTES = Buffer(beats=32), 768


def _feed(rng: np.random.Generator, width: int = GEOMETRY.bits) -> Feed:
    rows = cases.coins(rng, GEOMETRY.rows, width)
    return Feed(cases.memory_of(rng, GEOMETRY, rows, Settings(decoder="winner")), GEOMETRY)


_BAKED = _feed(np.random.default_rng(0))


def verilog() -> str:
    queries = cases.noisy(np.random.default_rng(1), _BAKED.memory.rows, 4)
    rom = scripts.rom(_BAKED, queries, _ROM_BYTES, _BUFFER.beats)
    return convert(Top(GEOMETRY, Rom(rom), _BUFFER, Clocks(1e12 / CORE_PERIOD_PS, LINK_HZ, BAUD)))


class Host:
    def __init__(self, dut: Dut, baud: float) -> None:
        self.dut, self.source, self.sink = dut, UartSource(dut.rx, baud), UartSink(dut.tx, baud)
        for end in (self.source, self.sink):
            end.log.setLevel("WARNING")

    async def ask(self, *requests: Request) -> list[bytes]:
        """They go out back to back."""
        numbered = [replace(request, sequence=k) for k, request in enumerate(requests)]
        await self.source.write(b"".join(request.sent() for request in numbered))
        replies = [await self.hear(request.reply_bytes) for request in numbered]
        assert all(map(Request.accepts, numbered, replies)), f"bad replies: {[r.hex() for r in replies]}"
        return replies

    async def hear(self, length: int) -> bytes:
        heard = b""
        while len(heard) < length:
            heard += await self.sink.read(1)
        return heard

    async def restart(self) -> None:
        await self.source.write(protocol.RESTART)

    async def check_recall(self, feed: Feed, count: int) -> None:
        queries = cases.noisy(generator(), feed.memory.rows, count)
        options = CoreOptions(state=True)
        script = [*transactions.flush(), *transactions.choose(options), feed.ask(queries, options)]
        reply = (await self.ask(*scripts.unattended(script)))[-1]
        found = np.frombuffer(protocol.results_of(reply), "<u8").reshape(count, -1)
        check_results(feed.read(queries, found, options), feed.recall(queries))

    async def pulse(self, button: LogicObject) -> tuple[int, int]:
        """Gives the green and the red LED once the ROM's script has ended."""
        button.value = 1
        await Timer(1, "us")
        button.value = 0
        await FallingEdge(self.dut.busy)
        return int(self.dut.passed.value), int(self.dut.failed.value)


async def power_up(dut: Dut, baud: float = BAUD) -> Host:
    dut.button.value = 0
    Clock(dut.link_clock, 10**12 // LINK_HZ, "ps", impl="gpi").start()
    Clock(dut.core_clock, CORE_PERIOD_PS, "ps", impl="gpi").start()
    host = Host(dut, baud)
    assert await host.pulse(dut.reset) == (0, 0)
    return host


@cocotb.test(timeout_time=5, timeout_unit="ms")
@cocotb.parametrize(error=(-0.015, 0.015))
async def the_power_up_model_answers_a_host_whose_rate_is_off(dut: Dut, error: float) -> None:
    host = await power_up(dut, BAUD * (1 + error))
    assert await host.pulse(dut.button) == (1, 0)
    await host.restart()
    await host.check_recall(_BAKED, 4)


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def the_self_test_spares_a_loaded_model(dut: Dut) -> None:
    host, feed = await power_up(dut), _feed(generator(), width=9)
    await host.restart()
    await host.ask(*scripts.unattended(transactions.load(feed.image)))
    assert await host.pulse(dut.button) == (1, 1)
    await host.restart()
    await host.check_recall(feed, 3)


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def the_link_is_closed_after_reset_and_after_a_fault(dut: Dut) -> None:
    host, request = await power_up(dut), read(registers.ID)

    async def answer(sent: bytes) -> bytes:
        await host.source.write(sent)
        await host.source.wait()
        await Timer(10, "us")
        return bytes(host.sink.read_nowait())

    assert set(await answer(request.sent())) == {protocol.REFUSAL}

    damaged = protocol.escape(request.stored()[:-1] + b"?")
    heard = await answer(protocol.RESTART + damaged + request.sent())
    assert heard[0] == request.sequence and set(heard[1:]) == {protocol.REFUSAL}

    await host.restart()
    assert protocol.value_of((await host.ask(request))[0]) == registers.CORE_ID
