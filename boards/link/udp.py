"""A board's Ethernet port. It sends to the one address that it is given, and hears no other."""

import socket
import struct
import time
from collections.abc import Iterator
from ipaddress import IPv4Address
from urllib.parse import urlsplit

from rcaam.boards.link import protocol, transport
from rcaam.boards.link.network import DATAGRAM_BYTES, ENVELOPE_BYTES, SLOTS, UDP_PORT, Purpose
from rcaam.boards.link.protocol import Request
from rcaam.boards.link.transport import Fault, Transport
from rcaam.golden.errors import InputError, ToolError

SCHEME = "udp://"
ENVELOPE = struct.Struct("<BII")
"""`network.ENVELOPE`, in the form that Python packs fastest."""
_ROOM = DATAGRAM_BYTES - ENVELOPE_BYTES
_WINDOW = SLOTS - 2
"""Datagrams under way. The other slots are for probes and for ARP."""
_FIRST_PROBE = 0.05
"""The least silence, in seconds, after which the board is asked where it stands."""
_PROBE = 1 << 31
"""A probe bears the oldest ticket with this bit flipped, so it is refused, after all that came before it."""
_TICKETS = 1 << 32
_RIVALS = 8
"""Times that another host may take the ticket first, in one restart."""


def _endpoint(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, UDP_PORT if parts.port is None else parts.port
        if not host or not port or parts.path.strip("/") or parts.query or parts.username:
            raise ValueError
        address = IPv4Address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f"{url}: a network port is udp://ADDRESS or udp://ADDRESS:PORT, in IPv4") from None
    if address.is_multicast or address.is_unspecified or address.is_reserved:
        raise InputError(f"{url}: the address must be one board's own")
    return str(address), port


class Udp(Transport):
    """Requests that fit share a datagram, and a longer one spans several.

    A datagram that never reached the board is sent again. One whose answer is lost is a fault, as the board
    keeps no copy.
    """

    frame_bytes = (_ROOM - protocol.REPLY_OVERHEAD) // protocol.WORD_BYTES * protocol.WORD_BYTES
    greeting = (transport.PATIENCE,) * 2
    absent = "check the cable and this host's address, and that the build had LINK=ethernet"
    advice = "check its cable and power, and that no other host is using it"

    def __init__(self, url: str) -> None:
        endpoint = _endpoint(url)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.connect(endpoint)
        except OSError as error:
            self._socket.close()
            raise ToolError(
                f"{url}: {error.strerror}: give this host an address in the board's subnet"
            ) from None
        self._ticket = 0
        """For the next datagram."""
        self._usual = 0.0
        """Seconds that answers have lately taken at worst, so that a simulated board is not pestered."""
        self._replies = b""
        """What has been answered and not yet taken."""
        self._forget()

    def close(self) -> None:
        self._socket.close()

    def restart(self, request: Request, patience: float) -> bytes:
        self._forget()
        for _ in range(_RIVALS):
            datagram = ENVELOPE.pack(Purpose.RESTART, self._ticket, 0) + request.stored()
            self._socket.send(datagram)
            for answer in self._answers(datagram, patience):
                kind, ticket, following = ENVELOPE.unpack_from(answer)
                restarted = kind == Purpose.RESTARTED and request.accepts(answer[ENVELOPE_BYTES:])
                if ticket == self._ticket and (restarted or kind == Purpose.REFUSED):
                    self._ticket = following
                    if restarted:
                        return answer[ENVELOPE_BYTES:]
                    break
        raise Fault("another host keeps it busy")

    def has_room(self, request: Request) -> bool:
        return len(self._sent) < _WINDOW

    def send(self, request: Request) -> None:
        stored = request.stored()
        if len(self._unsent) + len(stored) > _ROOM or self._due + request.reply_bytes > _ROOM:
            self._flush()
        self._unsent += stored
        self._due += request.reply_bytes

    def receive(self, request: Request, patience: float, last: bool) -> bytes:
        length = request.reply_bytes
        while len(self._replies) < length:
            if self._unsent and len(self._sent) < _WINDOW:
                self._flush()
            if not self._sent:
                raise Fault("its replies are too short")
            self._collect(patience)
        reply, self._replies = self._replies[:length], self._replies[length:]
        return reply

    def _forget(self) -> None:
        self._unsent, self._due = b"", 0
        """Requests that wait for others to share their datagram, and the length of their replies."""
        self._sent: dict[int, bytes] = {}
        """The datagrams that are under way, by ticket, oldest first."""
        self._early: dict[int, bytes] = {}
        """Answers that have overtaken an older one."""
        self._replies = b""

    def _flush(self) -> None:
        for start in range(0, len(self._unsent), _ROOM):
            while len(self._sent) >= _WINDOW:
                self._collect(transport.PATIENCE)
            datagram = ENVELOPE.pack(Purpose.DATA, self._ticket, 0) + self._unsent[start : start + _ROOM]
            self._socket.send(datagram)
            self._sent[self._ticket] = datagram
            self._ticket = (self._ticket + 1) % _TICKETS
        self._unsent, self._due = b"", 0

    def _collect(self, patience: float) -> None:
        """Take the answer to the oldest datagram."""
        oldest, repeated, began = next(iter(self._sent)), False, time.monotonic()
        answers = self._answers(ENVELOPE.pack(Purpose.DATA, oldest ^ _PROBE, 0), patience)
        while oldest not in self._early:
            answer = next(answers)
            kind, ticket, following = ENVELOPE.unpack_from(answer)
            is_probe = ticket == oldest ^ _PROBE
            if ticket not in self._sent and not is_probe:
                continue  # it is a repeat, or from before a restart
            if kind == Purpose.SERVED and following == (ticket + 1) % _TICKETS:
                self._early[ticket] = answer[ENVELOPE_BYTES:]
            elif kind != Purpose.REFUSED:
                raise Fault("its answers are damaged")
            elif ticket == oldest or (is_probe and following != oldest):
                raise Fault("it has lost its place: an answer went missing, or it was reset or taken over")
            elif following == oldest and (is_probe or not repeated):  # the oldest never arrived
                repeated = True
                for datagram in self._sent.values():
                    self._socket.send(datagram)
        self._usual = max(0.9 * self._usual, 0 if repeated else time.monotonic() - began)
        del self._sent[oldest]
        self._replies += self._early.pop(oldest)

    def _answers(self, probe: bytes, patience: float) -> Iterator[bytes]:
        """What arrives within `patience`, however much that is. `probe` is sent whenever nothing does."""
        wait, deadline = min(max(_FIRST_PROBE, 3 * self._usual), patience / 2), time.monotonic() + patience
        while (left := deadline - time.monotonic()) > 0:
            self._socket.settimeout(min(wait, left))
            try:
                if len(answer := self._socket.recv(DATAGRAM_BYTES)) >= ENVELOPE_BYTES:
                    yield answer
            except TimeoutError:
                self._socket.send(probe)
                wait = max(wait, min(2 * wait, patience / 8))
        raise Fault("it does not answer")
