"""The iCEBreaker."""

from amaranth_boards.icebreaker import ICEBreakerPlatform

from rcaam.boards.gateware.replay import Buffer
from rcaam.boards.platforms.ice40 import BLOCK_BYTES, ICE40
from rcaam.boards.platforms.target import Build, Target
from rcaam.golden.layout.geometry import Geometry

_GEOMETRY = Geometry(bits=16, rows=128, labels=4, lanes=1, slots=2)

TARGETS = [
    Target(
        "icebreaker",
        ICE40,
        ICEBreakerPlatform,
        {"default": Build(_GEOMETRY, 36, 5 * BLOCK_BYTES, Buffer(beats=128, wide=False, ahead=1))},
        loader=("--board", "ice40_generic"),
        button=("button", 0),
        leds={"failed": ("led_r", 0), "passed": ("led_g", 0)},
        flash_only=True,
    )
]
