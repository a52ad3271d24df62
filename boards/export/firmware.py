"""The C side: the driver, the address map and the model as constants."""

import numpy as np

from rcaam.boards.export import encoder
from rcaam.boards.export.design import Firmware
from rcaam.boards.export.render import render
from rcaam.golden.encoders import NORMALISATIONS, sections
from rcaam.golden.encoders.sampler import FULL_SCALE, LEVEL_BITS
from rcaam.golden.errors import InputError
from rcaam.golden.events import EVENT
from rcaam.golden.layout import geometry, image, packets, registers
from rcaam.golden.layout.feed import Feed
from rcaam.hdl.bus.wrapper import REGISTERS

_WORDS = {
    "result": ("The first beat of a result packet.", packets.RESULT),
    "ranking": ("Its second, with RCAAM_OPTIONS_RANKING.", packets.RANKING),
    "event": ("An event.", EVENT),
    "entry": ("The first word of a row that is fetched.", image.ENTRY),
}


def driver_files() -> dict[str, str]:
    """The driver is the same for every core and model, so that one program can drive several."""
    constants = {
        "CORE_ID": f"{registers.CORE_ID:#010x}ul",
        "BEAT_BITS": geometry.BEAT_BITS,
        "SAMPLES_A_BEAT": packets.SAMPLES_A_BEAT,
        "MAX_BEATS": geometry.MAX_BITS // geometry.BEAT_BITS,
        "MAX_DIRECTIONS": sections.MAX_DIRECTIONS,
        "MAX_FEATURES": sections.MAX_FEATURES,
        "FULL_SCALE": FULL_SCALE,
        "LEVEL_BITS": LEVEL_BITS,
        **{f"ACTION_{action.name}": f"{action.value}u" for action in registers.Action},
    }
    return {
        "rcaam_registers.h": render("registers.h", constants=constants, registers=REGISTERS, words=_WORDS),
        "rcaam.h": render("driver.h", kinds=encoder.KINDS, normalisations=NORMALISATIONS),
        "rcaam.c": render("driver.c"),
        "rcaam_encode.c": render("encode.c"),
    }


def _learns(feed: Feed) -> bool:
    try:
        feed.shelf.check()
    except InputError:
        return False
    return True


def model_files(firmware: Firmware, name: str, core: geometry.Geometry) -> dict[str, str]:
    """The header and the source that hold one model, as it runs on that core."""
    front, feed = firmware.front, firmware.feed(core)
    members = encoder.members(front, feed.on_chip)
    tables = {member: value for member, value in members.items() if isinstance(value, encoder.Array)}
    values = {
        "name": name,
        "firmware": firmware,
        "tables": tables,
        "scalars": {member: value for member, value in members.items() if member not in tables},
        "feed": feed,
        "learns": _learns(feed),
        "has_twins": len(np.unique(feed.memory.rows, axis=0)) < len(feed.memory.rows),
        "query_beats": feed.pack(front.sampler.quantise(firmware.examples[:1])).size,
        "state_beats": packets.CoreOptions(state=True).result_beats(feed.memory) - 1,
    }
    return {f"{name}_model.{kind}": render(f"model.{kind}", **values) for kind in "hc"}
