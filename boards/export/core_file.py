"""The core as one Verilog file that can sit in anybody's project."""

from rcaam.boards.export.design import Export
from rcaam.boards.export.render import render
from rcaam.boards.export.verilog import modules
from rcaam.boards.export.verilog.module import Attributes
from rcaam.hdl.bus.wrapper import BusCore
from rcaam.hdl.core import Core


def verilog(design: Export) -> str:
    """Verilog-2001, in which every module is `NAME_core` or starts with `NAME_core__`."""
    core = BusCore(Core(design.geometry), design.bus)
    texts = modules(core, design.top, vivado_attributes(list(design.ports)))
    return render("core.v", design=design, modules="\n".join(texts.values()))


def vivado_attributes(ports: list[str]) -> dict[str, Attributes]:
    """What AMD's IP integrator reads from each port, as its guide UG994 defines it. It knows no Wishbone."""

    def marks(kind: str, interface: str, role: str, parameters: str = "") -> Attributes:
        info = {"X_INTERFACE_INFO": f"xilinx.com:{kind}:1.0 {interface} {role}"}
        return info | ({"X_INTERFACE_PARAMETER": parameters} if parameters else {})

    found, buses = {}, []
    for port in ports:
        bus, _, pin = port.rpartition("_")
        if "_axi" in bus:
            kind = "aximm" if bus == "s_axil" else "axis"
            protocol = "PROTOCOL AXI4LITE" if port == "s_axil_awaddr" else ""  # said once, on the first port
            found[port] = marks(f"interface:{kind}", bus, pin.upper(), protocol)
            buses.append(bus)
    clocked = f"ASSOCIATED_BUSIF {':'.join(dict.fromkeys(buses))}, ASSOCIATED_RESET rst"
    return found | {
        "clk": marks("signal:clock", "clk", "CLK", clocked),
        "rst": marks("signal:reset", "rst", "RST", "POLARITY ACTIVE_HIGH"),
        "irq": marks("signal:interrupt", "irq", "INTERRUPT", "SENSITIVITY LEVEL_HIGH"),
    }
