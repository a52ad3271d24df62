"""Takes from the ECP5's carry chains the ends that do no work.

nextpnr puts a slice before each chain whose carry in is connected, and one after each whose carry out is.
Yosys connects both even when the first is a constant and nothing reads the second. The core has a short
chain for every bit of a row, so those slices would be a tenth of its logic.
"""

from rcaam.boards.platforms.netlist import OPEN, Cell, Netlist

_ADDS = f"{0x96AA:016b}"
"""The table of a half slice that adds A to B, with B inverted if C is set."""


def trim(netlist: Netlist) -> None:
    read = netlist.nets_read()
    for cell in netlist.cells.values():
        if cell["type"] == "CCU2C":
            pins = cell["connections"]
            if read.isdisjoint(pins["COUT"]):
                pins["COUT"] = [OPEN]
            if read.isdisjoint(pins["S0"]):
                _start_chain(cell)


def _start_chain(cell: Cell) -> None:
    """A first half whose sum is not wanted can make its carry from A and B alone.

    With C and D high its table then gives 0, so it passes no carry on, and sends the table's lowest four bits
    in its place. nextpnr's own first slice works in the same way.
    """
    pins, parameters = cell["connections"], cell["parameters"]
    (carry,), (invert,) = pins["CIN"], pins["C0"]
    if {carry, invert} <= {"0", "1"} and pins["D0"] == ["1"] and parameters["INIT0"] == _ADDS:
        carries = (a + (b ^ int(invert)) + int(carry) >> 1 for b in (0, 1) for a in (0, 1))
        parameters["INIT0"] = f"{sum(bit << place for place, bit in enumerate(carries)):016b}"
        pins["CIN"], pins["C0"] = [OPEN], ["1"]
