"""The core as one Verilog file that can sit in anybody's project."""

from rcaam.boards.export.design import Export
from rcaam.boards.export.render import render
from rcaam.boards.export.verilog import modules


def verilog(design: Export) -> str:
    """Verilog-2001, in which every module is `NAME_core` or starts with `NAME_core__`."""
    texts = modules(design.component(), design.top, vivado_attributes(list(design.ports)))
    return render("core.v", design=design, modules="\n".join(texts.values()))


def vivado_attributes(ports: list[str]) -> dict[str, dict[str, str]]:
    """What AMD's IP integrator reads from each port, as its guide UG994 defines it. It knows no Wishbone."""

    def marks(kind: str, interface: str, role: str, parameters: str = "") -> dict[str, str]:
        info = {"X_INTERFACE_INFO": f"xilinx.com:{kind}:1.0 {interface} {role}"}
        return info | ({"X_INTERFACE_PARAMETER": parameters} if parameters else {})

    found, buses = {}, []
    for port in ports:
        bus, _, pin = port.rpartition("_")
        if bus == "s_axil":
            found[port] = marks("interface:aximm", bus, pin.upper(), "PROTOCOL AXI4LITE" * (bus not in buses))
        elif "_axis" in bus:
            found[port] = marks("interface:axis", bus, pin.upper())
        if port in found and bus not in buses:
            buses.append(bus)
    return found | {
        "clk": marks(
            "signal:clock", "clk", "CLK", f"ASSOCIATED_BUSIF {':'.join(buses)}, ASSOCIATED_RESET rst"
        ),
        "rst": marks("signal:reset", "rst", "RST", "POLARITY ACTIVE_HIGH"),
        "irq": marks("signal:interrupt", "irq", "INTERRUPT", "SENSITIVITY LEVEL_HIGH"),
    }
