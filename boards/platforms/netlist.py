"""A flat design as Yosys writes it in JSON, for the steps that change it before nextpnr reads it."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

Net = int | str
"""A number is a wire, and a string is a constant."""
OPEN: Net = "x"
"""What a pin that is not connected has."""


class Cell(TypedDict):
    type: str
    parameters: dict[str, str]
    attributes: dict[str, str]
    port_directions: dict[str, str]
    connections: dict[str, list[Net]]


class _Port(TypedDict):
    bits: list[Net]


class _Module(TypedDict):
    ports: dict[str, _Port]
    cells: dict[str, Cell]


class _File(TypedDict):
    modules: dict[str, _Module]


@dataclass(frozen=True)
class Netlist:
    """All of the design is in the module `top`."""

    file: _File

    @property
    def cells(self) -> dict[str, Cell]:
        return self.file["modules"]["top"]["cells"]

    def counts(self) -> Counter[str]:
        """Of each type of cell."""
        return Counter(cell["type"] for cell in self.cells.values())

    def nets_read(self) -> set[Net]:
        """Those that go into a cell, or reach a port."""
        return {net for port in self.file["modules"]["top"]["ports"].values() for net in port["bits"]} | {
            net
            for cell in self.cells.values()
            for pin, nets in cell["connections"].items()
            if cell["port_directions"][pin] != "output"
            for net in nets
        }

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(self.file))
