"""What the build flow needs to know about an FPGA family and about a board."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from amaranth import Module, Value
from amaranth.build import Platform
from amaranth.lib import io

from rcaam.boards.gateware.marks import BOARD_QUEUE, SLOW
from rcaam.boards.gateware.replay import Buffer
from rcaam.boards.platforms.floorplan import Site
from rcaam.boards.platforms.netlist import Netlist
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import Geometry
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import COPY, ROLE

Pin = tuple[str, int] | tuple[str, int, str]
"""The name and number of a platform's resource, and the name of its part if it has several."""


class Area(NamedTuple):
    """What a design takes, or what a device has."""

    lut4: int
    ff: int
    bram: int
    dsp: int


class Pll(Protocol):
    @property
    def hz(self) -> float:
        """What it really gives the core."""

    @property
    def link_hz(self) -> float:
        """What it gives the link."""

    def place(self, m: Module, pad: io.SingleEndedPort) -> tuple[Value, Value, Value]:
        """Add it to the oscillator's port. Gives the link's clock, the core's, and `locked`."""


@dataclass(frozen=True)
class Rule:
    """A Yosys command for some of a design's modules or memories. A build fails if there are none."""

    command: str
    selection: str
    """By attribute or by type, and never by name."""


COPIES = f"a:{COPY} %m"
"""The modules of the registers that the core marks, so that they are not merged with their twins."""
QUEUES, TABLES, BLOCK_RAMS = (f"a:{ROLE}={role}" for role in ("queue", "table", "block"))
SLOW_PARTS = f"a:{SLOW} %m"
BOARD_QUEUES = f"a:{BOARD_QUEUE} %m {QUEUES} %i"


@dataclass(frozen=True)
class Family:
    """An FPGA family and its open tools, with all of their flags."""

    package: str
    """The Python package that has nextpnr and the packer."""
    rules: Sequence[Rule]
    """For the core. They go before `synthesis`."""
    board_rules: Sequence[Rule]
    """For the rest of a top level."""
    synthesis: str
    constraints: str
    """The suffix of the pin file, which is also nextpnr's flag for it."""
    router: str
    router_flags: Callable[[Platform], Sequence[str]]
    """They end with the flag that names the routed design."""
    packer: Sequence[str]
    cells: Mapping[str, str]
    """nextpnr's name for each part of an `Area` that it counts."""
    blocks: tuple[str, str]
    """Yosys's names for a block RAM and a multiplier."""
    block_shapes: Sequence[tuple[int, int]]
    """The depths and widths that a block RAM can have."""
    capacity: Callable[[Platform], Area]
    """The device's official size, which may be less than nextpnr would fill."""
    sites: Callable[[Platform], Sequence[Site]]
    """For the floorplan. A family that needs none has none."""
    pll: Callable[[float, float, float], Pll]
    """From the oscillator's frequency, the most that the core may get, and the least that suits the link."""
    is_lone_design: Callable[[bytes], bool]
    """Whether a flash that starts so holds one bitstream, and no bootloader that leads on to others."""
    block_ram: Callable[[BlockRam], Module | None] = lambda _: None
    """The family's own cells for a `BlockRam`, where they are better than what Yosys infers."""
    trim: Callable[[Netlist], None] = lambda _: None
    """Takes out of Yosys's netlist what nextpnr would only waste cells on."""


@dataclass(frozen=True)
class Build:
    """One profile on one board."""

    geometry: Geometry
    clock_mhz: float
    rom_bytes: int
    """For the power-up model and the self-test."""
    buffer: Buffer = field(default_factory=Buffer)
    seeds: Sequence[int] = (1, 2, 3)
    """Tried in turn until one meets timing."""


@dataclass(frozen=True)
class Target:
    """A board. `examples/boards` has two that show how to describe your own."""

    name: str
    family: Family
    platform: Callable[[], Platform]
    """Gives an Amaranth platform with a default clock and a `uart` resource."""
    builds: Mapping[str, Build]
    """By profile."""
    loader: Sequence[str] = ()
    """What openFPGALoader must be told about the board."""
    button: Pin | None = None
    """Runs the self-test."""
    reset: Pin | None = None
    leds: Mapping[str, Pin] = field(default_factory=dict)
    """Any of `failed`, `passed`, `busy`, `serving` and `locked`."""
    pulled: Sequence[Pin] = ()
    """Inputs that are there only for their pull resistors."""
    rmii: Pin | None = None
    """An Ethernet PHY: a resource with the parts `clock` and those of `rmii.RMII`."""
    adc: Pin | None = None
    """A MAX11125, as an SPI resource."""
    event: Pin | None = None
    """Pulses at each event that the ADC hears."""
    event_leds: Sequence[Pin] = ()
    """Show its label."""
    flash_only: bool = False
    """The FPGA can be configured from its flash alone."""

    def build(self, profile: str) -> Build:
        if profile not in self.builds:
            raise InputError(f"profile must be {' or '.join(self.builds)} on {self.name}, not {profile!r}")
        return self.builds[profile]
