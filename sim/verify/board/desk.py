"""A simulated board with a host on each of its links. It all runs in simulated time, so it is repeatable."""

import ctypes
from collections.abc import Callable
from typing import Self, TypeVar

from numpy.random import Generator

from rcaam.boards.driver import Board
from rcaam.boards.gateware.clocks import Clocks
from rcaam.boards.gateware.ethernet.rmii import RMII_HZ
from rcaam.boards.gateware.replay import Buffer
from rcaam.boards.gateware.uart import MIN_CLOCKS_A_BIT
from rcaam.boards.link import protocol
from rcaam.boards.link.network import DEFAULT_ADDRESS, UDP_PORT, Purpose
from rcaam.boards.link.protocol import Request
from rcaam.boards.link.transport import Transport
from rcaam.boards.link.udp import ENVELOPE
from rcaam.boards.platforms.target import Build
from rcaam.golden.errors import ToolError
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import Geometry
from rcaam.sim.adc import describe_faults
from rcaam.sim.board import frames
from rcaam.sim.board.frames import IP, UDP, Ether, Packet, Raw
from rcaam.sim.board.pins import Pins
from rcaam.sim.board.rig import Rig

T = TypeVar("T")

GEOMETRY = Geometry(
    bits=66,
    rows=6,
    labels=9,
    gi_labels=2,
    lanes=1,
    slots=2,
    samples=16,
    multipliers=2,
    adders=16,
    counters=0,
    analog=True,
    ranking=True,
    learning=True,
    events=True,
)
"""The least that listens, learns, takes two beats a query and has more labels than the LEDs can show."""
BUILD = Build(GEOMETRY, 60, 2048, Buffer(beats=16, ring_words=128))
CLOCKS = Clocks(
    BUILD.clock_mhz * 1e6, RMII_HZ, round(RMII_HZ / MIN_CLOCKS_A_BIT), second=4e-4, epoch=-40_000 % 2**32
)
ADDRESS = DEFAULT_ADDRESS
LINKS = ("serial", "ethernet")

_STEP, _QUIET, _PATIENCE = 40, 200, 50_000
"""In clocks of the link: between two looks, of a board at rest, and of the longest wait."""
_LIFETIME = 1_000_000
"""Clocks of the core. A driver that is never satisfied stops here."""


def rig() -> Rig:
    return Rig(BUILD, CLOCKS, ADDRESS)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ToolError(otherwise)


class Desk:
    """`fault` is as for `Pins`. Leaving a `with` block checks the timing of the ADC and of the frames."""

    def __init__(self, library: ctypes.CDLL, rom: bytes, rng: Generator, fault: int = 0) -> None:
        self.pins, self.rng = Pins(library, rom, CLOCKS, phy=True, fault=fault), rng
        self.serial, self.ethernet = Serial(self), Ethernet(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        state = self.pins.state
        self.pins.close()
        require(not state.adc_faults, "; ".join(describe_faults(state.adc_faults)))
        require(not state.crowded, "the board broke the timing of its frames")

    def until(self, done: Callable[[], T], otherwise: str) -> T:
        """Run until `done` gives something true, and give that."""
        require(self.pins.state.clocks < _LIFETIME, "the scenario does not end")
        for _ in range(0, _PATIENCE, _STEP):
            if result := done():
                return result
            self.pins.run(_STEP)
        raise ToolError(otherwise)

    def settle(self, quiet: int = _QUIET, reset: bool = False, button: bool = False) -> None:
        """Hold the buttons as given for a moment, and wait until the board and its lines are at rest."""
        self.pins.run(_STEP, reset, button)
        self.until(lambda: self.pins.state.quiet >= quiet, "the board does not come to rest")

    def connect(self, link: str, feed: Feed) -> Board:
        """The real driver, with that model loaded."""
        return Board(feed.memory, getattr(self, link), front=feed.front, listening=feed.listening)


class _Line(Transport):
    """It raises `ToolError` and never `Fault`, so that the driver hides nothing by trying again."""

    frame_bytes, greeting, absent, advice = 400, (1.0,), "", ""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.heard = desk, b""

    def __str__(self) -> str:
        return type(self).__name__.lower()

    def has_room(self, request: Request) -> bool:
        return True

    def receive(self, request: Request, patience: float, last: bool) -> bytes:
        reply, self.heard = self.heard[: request.reply_bytes], self.heard[request.reply_bytes :]
        require(request.accepts(reply), f"{self}: a bad reply to a request for {request.register.name}")
        return reply

    def close(self) -> None:
        pass


class Serial(_Line):
    def blurt(self, line: bytes) -> bytes:
        """What the board says to any bytes, until it is silent."""
        pins, heard = self.desk.pins, b""
        pins.send(line)
        self.desk.until(lambda: not pins.send(), "the line is stuck")
        while True:
            pins.run(20 * _STEP)
            if not (more := pins.hear()):
                return heard
            heard += more
            require(len(heard) < 10_000, "the board babbles")

    def restart(self, request: Request, patience: float) -> bytes:
        self.heard = self.blurt(b"\xff\xff" + 2 * protocol.RESTART + request.sent())[-request.reply_bytes :]
        return self.receive(request, patience, last=True)

    def send(self, request: Request) -> None:
        self.desk.pins.send(request.sent())

    def receive(self, request: Request, patience: float, last: bool) -> bytes:
        def complete() -> bool:
            self.heard += self.desk.pins.hear()
            return len(self.heard) >= request.reply_bytes

        self.desk.until(complete, f"serial: no reply to a request for {request.register.name}")
        return super().receive(request, patience, last)


class Ethernet(_Line):
    """A host that sends one datagram at a time, each from new addresses, and so tries all of their bits."""

    ticket = 0
    """What the board last said that it waits for."""

    def envelop(self, payload: Packet) -> Packet:
        """As a frame to the board, from some host of its subnet."""
        rng, subnet = self.desk.rng, ADDRESS.network
        mac = bytes([2 * rng.integers(128), *rng.bytes(5)]).hex(":")
        ip = IP(src=str(subnet[int(rng.integers(1, subnet.num_addresses - 1))]), dst=str(ADDRESS.ip))
        return Ether(src=mac, dst=frames.mac_text(ADDRESS)) / ip / payload

    def datagram(self, data: bytes) -> Packet:
        return self.envelop(UDP(sport=int(self.desk.rng.integers(2**16)), dport=UDP_PORT) / Raw(data))

    def ask(self, purpose: Purpose, data: bytes = b"", ticket: int | None = None) -> tuple[int, bytes]:
        """The purpose and the bytes of the answer. The ticket is the board's own unless one is given."""
        ticket = self.ticket if ticket is None else ticket
        sent = self.datagram(ENVELOPE.pack(purpose, ticket, 0) + data)
        self.desk.pins.send_frame(frames.on_the_wire(sent))
        wire = self.desk.until(self.desk.pins.hear_frame, "no answer to a datagram")
        payload = frames.payload_of(frames.off_the_wire(wire))
        require(wire == frames.on_the_wire(frames.answer(sent, payload)), "an answer has wrong headers")
        answered, echoed, self.ticket = ENVELOPE.unpack_from(payload)
        require(echoed == ticket, "an answer bears another ticket")
        return answered, payload[ENVELOPE.size :]

    def restart(self, request: Request, patience: float) -> bytes:
        self.heard = b""
        self._exchange(Purpose.RESTART, request, Purpose.RESTARTED)
        return self.receive(request, patience, last=True)

    def send(self, request: Request) -> None:
        before = self.ticket
        self._exchange(Purpose.DATA, request, Purpose.SERVED)
        require(self.ticket == (before + 1) % 2**32, "the tickets do not count up")

    def _exchange(self, purpose: Purpose, request: Request, wanted: Purpose) -> None:
        answered, reply = self.ask(purpose, request.stored())
        require(answered == wanted, f"ethernet: a request for {request.register.name} is refused")
        self.heard += reply
