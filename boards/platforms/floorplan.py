"""Pins block RAMs and multipliers to sites on the larger ECP5s.

On a roomy chip, nextpnr leaves some of them far from their logic. Once they are pinned it places the
logic around them, which for three engines takes a third less wire.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from rcaam.boards.cells.ecp5_ram import WIDTH
from rcaam.golden.layout.geometry import Geometry

_CONTROL_ORDER = ("correlator", "given", "gains", "weights", "mirror")
_MULTIPLIER_SITES = (0, 1, 4, 5)


class Cluster(NamedTuple):
    """Where four multipliers of a matrix go, and the block RAMs that feed them."""

    block: int
    multiplier_row: int
    ram_row: int
    first_ram: int = 0
    """Of the block's four."""


@dataclass(frozen=True)
class Floorplan:
    blocks: Sequence[int]
    """The column at which each group of four block RAMs, or of four multipliers, starts in a row."""
    strips: tuple[range, ...]
    """Which of a row's block RAMs each engine gets. The first strip is beside the ULX3S's serial pins."""
    control_row: int
    data_rows: tuple[int, ...]
    matrices: Mapping[str, Sequence[Cluster]] = field(default_factory=dict)
    """Each is a path, because a matrix's sums shift from cluster to cluster towards the first."""

    def __call__(self, cells: dict[str, Any], geometry: Geometry) -> None:
        """Set the sites of cells in a Yosys netlist."""
        for name, site in (*self._engines(cells, geometry), *self._matrices(cells)):
            cells[name]["attributes"]["BEL"] = site

    def _ram(self, index: int, row: int) -> str:
        block, place = divmod(index, 4)
        return f"X{self.blocks[block] + 2 * place}/Y{row}/EBR{place}"

    def _engines(self, cells: dict[str, Any], geometry: Geometry) -> Iterator[tuple[str, str]]:
        """The gain tables and weights have a row to themselves.

        The other rows take the copies of the library in the order of their bits, so that all the logic of
        one bit is together.
        """
        for engine in range(geometry.engines):
            strip = self.strips[engine]
            data, control = _sort(cells, engine, geometry)
            snake = [(k, row) for turn, row in enumerate(self.data_rows) for k in strip[:: (-1) ** turn]]
            for name, site in zip(data, snake[: len(data)], strict=True):
                yield name, self._ram(*site)
            for k, name in enumerate(control, strip.start + max(len(strip) - len(control), 0) // 2):
                yield name, self._ram(k, self.control_row)

    def _matrices(self, cells: dict[str, Any]) -> Iterator[tuple[str, str]]:
        placed: Counter[Cluster] = Counter()
        for name, cell in cells.items():
            if cell["type"] not in ("DP16KD", "MULT18X18D"):
                continue
            if not (found := re.search(r"(\w+)\.cluster(\d+)\.(?:rows\.cell(\d+)$)?", name)):
                continue
            cluster = self.matrices[found[1]][int(found[2])]
            if cell["type"] == "DP16KD":
                yield name, self._ram(4 * cluster.block + cluster.first_ram + int(found[3]), cluster.ram_row)
            else:
                place = _MULTIPLIER_SITES[placed[cluster]]
                placed[cluster] += 1
                yield name, f"X{self.blocks[cluster.block] + place}/Y{cluster.multiplier_row}/MULT18_{place}"


ON_45F = Floorplan((*range(4, 32, 9), *range(42, 79, 9)), (range(21),), 34, (10, 58))
ON_85F = Floorplan(
    (*range(4, 59, 9), *range(69, 115, 9)), (range(17), range(17, 35), range(35, 52)), 46, (22, 70, 82)
)
# The multipliers are in rows 10, 34 and 58. So the engine takes the corner below them, the second matrix
# the top, and the first matrix the right. Two blocks between the matrices are left for the rest of the front.
ANALOG_ON_85F = replace(
    ON_85F,
    strips=(range(21),),
    data_rows=(70, 82),
    matrices={
        "first": [
            *(Cluster(block, 34, 46) for block in range(9, 13)),
            *(Cluster(block, 58, 70) for block in range(12, 7, -1)),
        ],
        "second": [
            *(Cluster(block, 34, 22, first_ram=1) for block in range(6, -1, -1)),
            *(Cluster(block, 10, 22, first_ram=2) for block in range(12)),
        ],
    },
)


def _sort(cells: dict[str, Any], engine: int, geometry: Geometry) -> tuple[list[str], list[str]]:
    """The cells that hold 36 bits of a row, by those bits; and the rest, in the order of the data flow."""
    whole = geometry.bits // WIDTH
    data, control = [], []
    for name, cell in cells.items():
        if cell["type"] == "DP16KD" and (found := re.search(rf"engine{engine}\.(.+)\.cell(\d+)$", name)):
            owner, index = found[1], int(found[2])
            if owner.startswith("weighted_sum"):
                data.append((index, geometry.lanes / 2, name))
            elif owner.startswith("correlator") and index < whole * geometry.lanes:
                data.append((index % whole, index // whole, name))
            else:
                control.append((next(k for k, part in enumerate(_CONTROL_ORDER) if part in owner), name))
    return [name for *_, name in sorted(data)], [name for _, name in sorted(control)]
