"""A core with the flat, conventional port names by which vendor tools recognise its buses."""

from amaranth import Const, Module, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rcaam.golden.layout import registers
from rcaam.golden.layout.geometry import BEAT_BITS, Geometry
from rcaam.golden.layout.packets import SAMPLE_BITS
from rcaam.hdl.bus.axi_lite import AxiLiteBridge
from rcaam.hdl.bus.events import EVENT_HIGH, EVENT_LOW, EventRegisters
from rcaam.hdl.bus.wishbone import WishboneBridge
from rcaam.hdl.core import Core

Ports = dict[str, wiring.Member]

BRIDGES: dict[str, type[AxiLiteBridge | WishboneBridge]] = {
    "axi4-lite": AxiLiteBridge,
    "wishbone": WishboneBridge,
}
REGISTERS = (*registers.REGISTERS, EVENT_LOW, EVENT_HIGH)
"""The address map behind a bridge."""

_BEATS = {
    "tdata": Out(BEAT_BITS),  # a beat
    "tlast": Out(1),  # it ends its packet
    "tvalid": Out(1),  # it is on offer
    "tready": In(1),  # it is taken
}
LISTENING_PORTS: Ports = {
    "s_axis_sample_tdata": In(SAMPLE_BITS),  # two's complement
    "s_axis_sample_tvalid": In(1),  # there is no `tready`, since an ADC cannot wait
    "sample_room": Out(1),  # a sample in this clock causes no overrun
    **{f"m_axis_event_{pin}": member for pin, member in _BEATS.items()},  # one beat an event
    "irq": Out(1),  # an event is waiting
}


def stream_ports(tag_bits: int = 0) -> Ports:
    """Queries in and results out. A query's tag goes in with its last beat."""
    pins = _BEATS | ({"tuser": Out(tag_bits)} if tag_bits else {})
    queries = {f"s_axis_{pin}": member.flip() for pin, member in pins.items()}
    return queries | {f"m_axis_{pin}": member for pin, member in pins.items()}


def control_ports(bus: str) -> Ports:
    bridge = BRIDGES[bus]
    return {f"{bridge.prefix}_{name}": member for name, member in bridge.pins.members.items()}


def ports(geometry: Geometry, bus: str) -> Ports:
    """Every port but the clock and the reset."""
    return stream_ports(geometry.tag_bits) | control_ports(bus) | (LISTENING_PORTS if geometry.events else {})


class BusCore(wiring.Component):
    """Queries on `s_axis`, results on `m_axis`, and the control port on one of `BRIDGES`.

    The core's streams already keep AXI4-Stream's rules and have registered outputs, so they are only
    renamed, and gain no latency.
    """

    def __init__(self, core: Core, bus: str = "axi4-lite") -> None:
        self.core, self.bridge = core, BRIDGES[bus]()
        super().__init__(ports(core.geometry, bus))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core, m.submodules.bridge = core, bridge = self.core, self.bridge
        inner = {f"{bridge.prefix}_{name}": getattr(bridge.bus, name) for name in bridge.pins.members}
        for prefix, stream in (("s_axis", core.queries), ("m_axis", core.results)):
            beat = stream.payload
            pins = {"tdata": beat.data, "tlast": beat.last, "tvalid": stream.valid, "tready": stream.ready}
            pins |= {"tuser": beat.tag} if core.geometry.tag_bits else {}
            inner |= {f"{prefix}_{pin}": value for pin, value in pins.items()}
        if core.geometry.events:
            inner |= self._listen(m)
        else:
            wiring.connect(m, bridge.control, core.control)
        for name, member in self.signature.members.items():
            port = getattr(self, name)
            m.d.comb += inner[name].eq(port) if member.flow == In else port.eq(inner[name])
        return m

    def _listen(self, m: Module) -> dict[str, Value]:
        """What lies behind each of `LISTENING_PORTS`."""
        m.submodules.events = events = EventRegisters()
        wiring.connect(m, self.bridge.control, events.control)
        wiring.connect(m, events.core, self.core.control)
        wiring.connect(m, self.core.events, events.i)
        samples = self.core.samples
        return {
            "s_axis_sample_tdata": samples.payload,
            "s_axis_sample_tvalid": samples.valid,
            "sample_room": samples.ready,
            "m_axis_event_tdata": events.o.payload,
            "m_axis_event_tlast": Const(1),
            "m_axis_event_tvalid": events.o.valid,
            "m_axis_event_tready": events.o.ready,
            "irq": events.o.valid,
        }
