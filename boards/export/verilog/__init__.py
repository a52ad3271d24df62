"""Writes an Amaranth design as Verilog-2001 that people and lint tools can read.

Amaranth's own Verilog goes through Yosys, which gives every operator a numbered wire, leaves widths to
Verilog's implicit rules, and keeps logic that nothing reads. This package prints the same netlist directly:

- `logic` turns one cell of the netlist into text, with every width explicit;
- `circuit` finds what the outputs depend on, what it is called, and which modules it crosses;
- `module` lays out one module.

A *net* is one bit, a *cell* is an operator, register or memory port, and a *value* is a list of nets. The
netlist is private to Amaranth, whose version is pinned. The tests compare with Amaranth's simulator.
"""

from collections.abc import Mapping

from amaranth.lib import wiring

from rcaam.boards.export.verilog.circuit import Circuit
from rcaam.boards.export.verilog.module import Attributes, ModuleText


def modules(component: wiring.Component, name: str, ports: Mapping[str, Attributes]) -> dict[str, str]:
    """Each module's name and text, the top one first. `ports` gives attributes to the top one's ports."""
    circuit = Circuit(component, name)
    texts = (ModuleText(circuit, index, ports) for index in sorted(circuit.modules))
    return {text.name: str(text) for text in texts}
