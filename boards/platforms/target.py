"""What the build flow needs to know about an FPGA family and about a board."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from amaranth import Module

from rcaam.boards.gateware.replay import Buffer
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import Geometry

Pin = tuple[str, int]
"""The name and number of a platform's resource."""


class Pll(Protocol):
    @property
    def hz(self) -> float:
        """What it really gives."""

    def place(self, m: Module, pad: Any) -> tuple[Any, Any, Any]:
        """Add it to the oscillator's port. Gives the oscillator's clock, its own, and `locked`."""


@dataclass(frozen=True)
class Family:
    """An FPGA family and its open tools, with all of their flags."""

    package: str
    """The Python package that has nextpnr and the packer."""
    preparation: Sequence[str]
    """Yosys commands that go before `synthesis`."""
    synthesis: str
    constraints: str
    """The suffix of the pin file, which is also nextpnr's flag for it."""
    router: str
    router_flags: Callable[[Any], Sequence[str]]
    """From the platform. They end with the flag that names the routed design."""
    packer: Sequence[str]
    cells: Mapping[str, str]
    """nextpnr's name for each of lut4, ff, bram and dsp that it counts."""
    pll: Callable[[float, float], Pll]
    """From the oscillator's frequency and the one wanted, the fastest that is not above it."""


@dataclass(frozen=True)
class Build:
    """One profile on one board."""

    geometry: Geometry
    clock_mhz: float
    rom_bytes: int
    buffer: Buffer = field(default_factory=Buffer)
    floorplan: Callable[[dict[str, Any], Geometry], None] | None = None
    """Edits the synthesised cells, to pin some of them to sites."""
    seeds: Sequence[int] = (1, 2, 3)
    """Tried in turn until one meets timing."""


@dataclass(frozen=True)
class Target:
    name: str
    family: Family
    platform: Callable[[], Any]
    """Gives an Amaranth platform with a default clock and a `uart` resource."""
    builds: Mapping[str, Build]
    loader: Sequence[str]
    """What openFPGALoader must be told about the board."""
    button: Pin
    leds: Mapping[str, Pin]
    """Those of `Top`'s outputs that have an LED, and `locked`."""
    reset: Pin | None = None
    pulled: Sequence[Pin] = ()
    """Inputs that are there only for their pull resistors."""
    flash_only: bool = False
    """The FPGA can be configured from its flash alone."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """The device's official size, where nextpnr would allow more."""

    def build(self, profile: str) -> Build:
        if profile not in self.builds:
            raise InputError(f"profile must be {' or '.join(self.builds)} on {self.name}, not {profile!r}")
        return self.builds[profile]
