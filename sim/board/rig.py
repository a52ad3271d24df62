"""A board's top level among the parts that surround it, with the same ports whatever it has."""

from ipaddress import IPv4Interface

from amaranth import ClockDomain, Module, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rcaam.boards.gateware.clocks import Clocks
from rcaam.boards.gateware.ethernet.rmii import RMII
from rcaam.boards.gateware.sources import Rom
from rcaam.boards.gateware.top import ADC_PORTS, ETHERNET_PORTS, PORTS, Top
from rcaam.boards.platforms.target import Build
from rcaam.sim.adc import Max11125


class _OutsideRom(Rom):
    """The harness holds its bytes, so that one simulator serves every power-up model."""

    def __init__(self, size: int) -> None:
        self.address, self.data = Signal(32), Signal(8)
        super().__init__(bytes(size))

    def read(self, m: Module, address: Value) -> Value:
        m.d.comb += self.address.eq(address)
        return self.data


class Rig(wiring.Component):
    def __init__(self, build: Build, clocks: Clocks, address: IPv4Interface | None) -> None:
        self.rom, self.core_hz = _OutsideRom(build.rom_bytes), clocks.core_hz
        self.top = Top(build.geometry, self.rom, build.buffer, clocks, address)
        super().__init__(
            {
                **PORTS,
                **{name: port for name, port in (ETHERNET_PORTS | ADC_PORTS).items() if port.is_port},
                **{f"rmii_{name}": port for name, port in RMII.members.items()},
                "rom_address": Out(32),
                "rom_data": In(8),  # a clock of the link later
                "level": In(signed(16)),  # these four are the ADC model's
                "channel": Out(4),
                "position": Out(32),
                "faults": Out(32),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.board = top = self.top
        for path, port, inner in top.signature.flatten(top):
            if (outer := getattr(self, "_".join(path), None)) is not None:
                m.d.comb += inner.eq(outer) if port.flow == In else outer.eq(inner)
        m.d.comb += [self.rom_address.eq(self.rom.address), self.rom.data.eq(self.rom_data)]
        if top.listener:
            m.submodules.chip = chip = Module()  # its own `sync` must not reach the top level's
            chip.domains.sync = domain = ClockDomain("sync", local=True, reset_less=True)
            chip.submodules.converter = converter = Max11125(self.core_hz)
            wiring.connect(m, top.adc, converter.spi)
            m.d.comb += [
                domain.clk.eq(self.core_clock),
                converter.level.eq(self.level),
                self.channel.eq(converter.channel),
                self.position.eq(converter.position),
                self.faults.eq(converter.faults),
            ]
        return m
