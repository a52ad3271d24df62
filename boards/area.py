"""Roughly what a build takes, from its sizes alone, so that one that cannot fit is refused at once."""

from math import ceil

from rcaam.boards.design import Design
from rcaam.boards.gateware.ethernet.mailbox import SLOT_BYTES
from rcaam.boards.link.network import SLOTS
from rcaam.boards.platforms.target import Area, Target
from rcaam.golden.errors import InputError
from rcaam.hdl.layouts import Layouts

NAMES = ("LUTs", "flip-flops", "block RAMs", "multipliers")
"""In the order of an `Area`, as are the next two."""
_LEVERS = (*["--bits, --lanes or --engines"] * 2, "--rows, --bits, --lanes or --engines", "--multipliers")
_DOUBT = (0.1, 0.1, 0, 0)
"""How far too high each estimate may be. Block RAMs and multipliers are counted, and never too many."""


def estimate(design: Design) -> Area:
    """The figures for logic are fitted to the routed builds."""
    build, g = design.build, design.build.geometry
    layouts = Layouts(g)

    def blocks(depth: int, width: int) -> int:
        shapes = design.target.family.block_shapes
        return min(ceil(depth / deep) * ceil(width / wide) for deep, wide in shapes)

    engine = (
        blocks(g.rows, g.bits)
        + g.lanes * blocks(g.scores, layouts.gain.size)
        + 2 * blocks(layouts.weight_depth, g.lanes * layouts.weight.size)
    )
    sweeper = blocks(g.groups + g.plane_groups, g.lanes * layouts.entry.size)
    bram = g.engines * engine + len(g.teams) * sweeper
    bram += blocks(build.rom_bytes, 8) + blocks(2 * build.buffer.beats, 32)
    lut4: float = 2500 + g.engines * (1500 + g.bits * (18 + 5 * g.lanes))
    ff = 1500 + g.engines * (1200 + g.bits * (19 + 3.2 * g.lanes))
    dsp = 0
    if g.samples:
        dsp = g.multipliers + (10 if g.counters else 8)
        bram += g.multipliers // 2 + 3 * blocks(g.samples, 16)
        stages = 2500 + 45 * g.multipliers + 40 * g.adders + 150 * g.counters
        lut4, ff = lut4 + 1.8 * stages, ff + 2 * stages
    if g.events:
        bram += blocks(build.buffer.ring_words, 32)
    if design.address:
        lut4, ff, bram = lut4 + 2400, ff + 1250, bram + blocks(SLOTS * SLOT_BYTES, 8)
    return Area(round(lut4), round(ff), bram, dsp)


def check(design: Design) -> None:
    """Refuse a design that is surely too big for its board."""
    target, needed = design.target, estimate(design)
    least = Area(*(round(count * (1 - doubt)) for count, doubt in zip(needed, _DOUBT, strict=True)))
    if short := excess(target, least):
        about = ", ".join(
            f"{_rounded(count):,} {name}" for count, name in zip(needed, NAMES, strict=True) if count
        )
        has = target.family.capacity(target.platform())
        raise InputError(
            f"this geometry needs about {about}, and {target.name} has only "
            f"{' and '.join(f'{has[k]:,} {NAMES[k]}' for k in short)}: lower {_LEVERS[short[0]]}"
        )


def excess(target: Target, used: Area) -> list[int]:
    """The places in an `Area` of what the board has too few of."""
    has = target.family.capacity(target.platform())
    return [k for k, (count, limit) in enumerate(zip(used, has, strict=True)) if count > limit]


def _rounded(count: int) -> int:
    return round(count, -2) if count > 1000 else count
