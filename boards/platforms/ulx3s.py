"""The ULX3S, in its four sizes."""

from dataclasses import replace
from functools import partial

from amaranth.build import Attrs, Pins, Resource
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from rcaam.boards.gateware.replay import Buffer
from rcaam.boards.platforms.ecp5 import BLOCK_BYTES, ECP5, Ecp5Platform
from rcaam.boards.platforms.floorplan import ANALOG_ON_85F, ON_45F, ON_85F
from rcaam.boards.platforms.target import Build, Target
from rcaam.golden.layout.geometry import PROFILES, Geometry

_ONE_BLOCK = Buffer(beats=256, wide=False)
_12F = Geometry(rows=256, lanes=1, slots=2)
# The 12F runs out of LUTs first, so the two-word tables go in flip-flops and the board's FIFOs in block RAM.
_FEWEST_LUTS = replace(
    ECP5,
    preparation=(
        *ECP5.preparation,
        'setattr -set ram_style "logic" *.core.*/m:* *.worklist/m:* %d',
        'setattr -set ram_style "block" *.link.queue/m:* *.replay.ahead/m:*',
        "setparam -set COLLISION_X_MASK 1'1 *.link.queue/t:$memrd_v2 *.replay.ahead/t:$memrd_v2",
        "scratchpad -copy abc9.script.default.area abc9.script",
    ),
)

# Board: device, and for each profile its geometry, clock in MHz, ROM and query buffer.
_BOARDS = {
    "ulx3s": (
        "85F",
        {
            "default": Build(PROFILES["default"], 130, 16 * BLOCK_BYTES, floorplan=ON_85F),
            "fast": Build(PROFILES["fast"], 125, 5 * BLOCK_BYTES, floorplan=ON_85F, seeds=(2, 1, 3)),
            "analog": Build(PROFILES["analog"], 110, 24 * BLOCK_BYTES, floorplan=ANALOG_ON_85F),
        },
    ),
    "ulx3s-45f": ("45F", {"default": Build(PROFILES["default"], 130, 16 * BLOCK_BYTES, floorplan=ON_45F)}),
    "ulx3s-25f": ("25F", {"default": Build(PROFILES["default"], 130, 3 * BLOCK_BYTES, _ONE_BLOCK)}),
    "ulx3s-12f": ("12F", {"default": Build(_12F, 100, 7 * BLOCK_BYTES, _ONE_BLOCK)}),
}
_12F_LIMITS = {"lut4": 12_144, "ff": 12_144, "bram": 32, "dsp": 28}

# The ESP32 may reboot the board unless its gpio0 is high. That pin is L2 up to v3.0.8 and F1 from v3.1.6,
# and on the other revision each is another of the ESP32's pins. So both are pulled up and neither is driven.
_ESP32_PINS = ("L2", "F1")


class Ulx3sPlatform(Ecp5Platform, ULX3S_85F_Platform):
    device = None

    def __init__(self, size: str) -> None:
        self.device = f"LFE5U-{size}"
        super().__init__()
        pull_up = Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")
        self.add_resources(
            [Resource("gpio0", k, Pins(pin, dir="i"), pull_up) for k, pin in enumerate(_ESP32_PINS)]
        )


TARGETS = [
    Target(
        name,
        _FEWEST_LUTS if size == "12F" else ECP5,
        partial(Ulx3sPlatform, size),
        builds,
        loader=("--board", "ulx3s"),
        button=("button_fire", 0),
        reset=("button_pwr", 0),
        leds={
            "failed": ("led", 0),
            "busy": ("led", 1),
            "passed": ("led", 2),
            "locked": ("led", 3),
            "serving": ("led", 7),
        },
        pulled=[("gpio0", k) for k in range(len(_ESP32_PINS))],
        limits=_12F_LIMITS if size == "12F" else {},
    )
    for name, (size, builds) in _BOARDS.items()
]
