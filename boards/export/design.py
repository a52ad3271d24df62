"""What an export is made from."""

import re
from dataclasses import dataclass

from rcaam.golden.encoders import Correlator, Floats, Front
from rcaam.golden.errors import InputError
from rcaam.golden.events import Listening
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.golden.recall import Memory
from rcaam.hdl.bus import wrapper
from rcaam.hdl.bus.wrapper import BRIDGES

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
_LONGEST_NAME = 32


@dataclass(frozen=True, eq=False)
class Firmware:
    """What a processor beside the core needs of a model."""

    memory: Memory
    front: Front
    """What turns samples into the memory's queries."""
    labels: tuple[str, ...]
    """The name of each label number."""
    examples: Floats
    """The stored rows as samples, from which the testbench makes its queries."""
    flat_is_unknown: bool = True
    """The driver gives no label to a query whose samples are all equal."""
    listening: Listening | None = None
    """How the model listens, if it does."""
    front_end: str = ""
    """Describes the features that the user must compute from raw samples. It is empty if there are none."""
    channels: int = 1
    """The driver's samples hold this many channels, one after the other."""

    def listening_obstacle(self, geometry: Geometry) -> str | None:
        """Why this core cannot listen with a model that listens, or None if it can."""
        if self.front_end:
            return "its front end runs only on the host"
        return self.front.obstacle(geometry) if geometry.events else "only the analog profile listens"

    def feed(self, geometry: Geometry) -> Feed:
        """Refuses a model that this core and the C driver cannot run between them."""
        listening = None if self.listening_obstacle(geometry) else self.listening
        feed = Feed(self.memory, geometry, self.front, listening)
        if isinstance(self.front, Correlator) and (reason := self.front.obstacle(geometry)):
            raise InputError(f"{reason}: fit it with --network fi")
        return feed


@dataclass(frozen=True, eq=False)
class Export:
    """The Verilog does not depend on `firmware`: any model that fits is loaded at run time."""

    geometry: Geometry = PROFILES["default"]
    bus: str = "axi4-lite"
    """The control port's bus, one of `BRIDGES`."""
    name: str = "rcaam"
    """Starts the name of every Verilog module, and of the model in C."""
    firmware: Firmware | None = None

    def __post_init__(self) -> None:
        if self.bus not in BRIDGES:
            raise InputError(f"bus must be one of {', '.join(BRIDGES)}, not {self.bus!r}")
        if not _NAME.fullmatch(self.name) or len(self.name) > _LONGEST_NAME:
            raise InputError(
                f"name must be up to {_LONGEST_NAME} letters and digits, a letter first, "
                f"with single underscores between them, not {self.name!r}"
            )
        if self.firmware:
            self.firmware.feed(self.geometry)

    @property
    def top(self) -> str:
        return f"{self.name}_core"

    @property
    def ports(self) -> wrapper.Ports:
        return wrapper.ports(self.geometry, self.bus)
