"""The ULX3S, in its four sizes."""

from dataclasses import replace
from functools import partial

from amaranth.build import Attrs, Clock, Pins, Resource, Subsignal
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from rcaam.boards.gateware.ethernet.rmii import RMII_HZ
from rcaam.boards.gateware.replay import Buffer
from rcaam.boards.platforms.ecp5 import BLOCK_BYTES, ECP5
from rcaam.boards.platforms.target import BOARD_QUEUES, QUEUES, TABLES, Build, Rule, Target
from rcaam.golden.layout.geometry import PROFILES, Geometry

_ONE_BLOCK = Buffer(beats=256, wide=False)
_12F = Geometry(rows=256, lanes=1, slots=2)
# The 12F is short of LUTs, so the two-word tables go in flip-flops and the link's queue in block RAM.
# A block RAM would be too slow for the queue before the core, so that is a single register.
_FEWEST_LUTS = replace(
    ECP5,
    board_rules=(
        *ECP5.board_rules,
        Rule('setattr -set ram_style "logic"', f"{TABLES} {QUEUES}"),
        Rule('setattr -set ram_style "block"', BOARD_QUEUES),
        Rule("setparam -set RD_COLLISION_X_MASK 1'1", BOARD_QUEUES),
    ),
)

# Board: device, and for each profile its geometry, clock in MHz, ROM and query buffer.
_BOARDS = {
    "ulx3s": (
        "85F",
        {
            "default": Build(PROFILES["default"], 130, 16 * BLOCK_BYTES),
            "fast": Build(PROFILES["fast"], 132.5, 5 * BLOCK_BYTES),
            "analog": Build(PROFILES["analog"], 110, 24 * BLOCK_BYTES),
        },
    ),
    "ulx3s-45f": ("45F", {"default": Build(PROFILES["default"], 130, 16 * BLOCK_BYTES)}),
    "ulx3s-25f": ("25F", {"default": Build(Geometry(), 130, 3 * BLOCK_BYTES, _ONE_BLOCK)}),
    "ulx3s-12f": ("12F", {"default": Build(_12F, 100, 7 * BLOCK_BYTES, replace(_ONE_BLOCK, ahead=1))}),
}

# The ESP32 may reboot the board unless its gpio0 is high. That pin is L2 up to v3.0.8 and F1 from v3.1.6,
# and on the other revision each is another of the ESP32's pins. So both are pulled up and neither is driven.
_ESP32_PINS = ("L2", "F1")
_PULLED_UP, _PULLED_DOWN = (Attrs(IO_TYPE="LVCMOS33", PULLMODE=way) for way in ("UP", "DOWN"))


def _header(pins: str, direction: str) -> Pins:
    """`10+` is GP10, and `10-` is GN10."""
    return Pins(pins, dir=direction, conn=("gpio", 0))


class Ulx3sPlatform(ULX3S_85F_Platform):
    device = None

    def __init__(self, size: str) -> None:
        self.device = f"LFE5U-{size}"
        super().__init__()
        # A LAN8720 reads its mode from the three receive pins at reset, and all high means "negotiate".
        rmii = Resource(
            "rmii",
            0,
            Subsignal("clock", _header("12-", "i"), Clock(RMII_HZ)),
            Subsignal("tx_en", _header("10-", "o"), _PULLED_DOWN),
            Subsignal("tx_data", _header("10+ 9-", "o"), _PULLED_DOWN),
            Subsignal("crs_dv", _header("12+", "i")),
            Subsignal("rx_data", _header("11- 11+", "i")),
            Subsignal("mdc", _header("13+", "o")),
            Subsignal("mdio", _header("13-", "o")),
            _PULLED_UP,
        )
        gpio0 = [Resource("gpio0", k, Pins(pin, dir="i"), _PULLED_UP) for k, pin in enumerate(_ESP32_PINS)]
        self.add_resources([*gpio0, rmii, Resource("event", 0, _header("0+", "o"), _PULLED_DOWN)])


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
        rmii=("rmii", 0),
        adc=("adc", 0),
        event=("event", 0),
        event_leds=[("led", k) for k in (4, 5, 6)],
    )
    for name, (size, builds) in _BOARDS.items()
]
