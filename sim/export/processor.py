"""Runs the steps of a trial under cocotb, through any control port and any way of reaching the streams."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from rcaam.boards.export.vectors import Batch, Playback, Trial
from rcaam.golden.layout import registers
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.registers import Register
from rcaam.golden.layout.transactions import Expect, Write
from rcaam.sim.export.buses import AxiLitePort, WishbonePort

Packets = list[list[int]]
_POLLS = 100


@dataclass
class Processor:
    """Stands in for a processor beside the core."""

    port: AxiLitePort | WishbonePort
    exchange: Callable[[Packets], Awaitable[Packets]]
    """Sends queries, and gives their results."""
    base: int = 0
    """The address of the core's first register, in words."""

    async def read(self, register: Register) -> int:
        return await self.port.read(self.base + register.address)

    async def identify(self) -> Geometry:
        return registers.identify([await self.read(register) for register in registers.DESCRIPTION])

    async def run(self, trial: Trial) -> None:
        """An AssertionError says which step failed."""
        for step in trial:
            match step:
                case Write(register, words):
                    assert await self.port.write(self.base + register.address, words.tolist())
                case Expect():
                    await self._poll(step)
                case Batch(vectors):
                    results = await self.exchange([vector.query for vector in vectors])
                    for index, (vector, beats) in enumerate(zip(vectors, results, strict=True)):
                        seen = [beat & care for beat, care in zip(beats, vector.care, strict=True)]
                        assert seen == vector.result, f"result {index} differs"
                case Playback():
                    raise NotImplementedError("a processor plays no samples")

    async def _poll(self, step: Expect) -> None:
        for _ in range(_POLLS):
            if await self.read(step.register) == step.value:
                return
        raise AssertionError(step.otherwise)
