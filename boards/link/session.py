"""Requests and their checked replies over any transport, with several requests under way at once."""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

from rcaam.boards.link import protocol, transport, uart, udp
from rcaam.boards.link.protocol import Request
from rcaam.boards.link.transport import Fault, Transport


def connect(port: str) -> Transport:
    """`port` is a serial port's name, or udp://ADDRESS:PORT."""
    return udp.Udp(port) if port.lower().startswith(udp.SCHEME) else uart.Uart(port)


class LinkSession:
    def __init__(self, line: Transport) -> None:
        self.line = line
        self.frame_bytes = line.frame_bytes
        """How long a frame of queries should be. It shrinks with each fault, and grows back."""
        self._sequence = count()

    def slow_down(self) -> None:
        self.frame_bytes = max(self.frame_bytes // 4, 1)

    def speed_up(self) -> None:
        self.frame_bytes = min(self.frame_bytes + max(self.frame_bytes // 4, 1), self.line.frame_bytes)

    def greet(self) -> int | None:
        """The first restart, which tries each of the transport's settings. None means no answer."""
        for patience in self.line.greeting:
            with suppress(Fault, ConnectionRefusedError):
                return self.restart(patience)
            self.line.retune()
        return None

    def restart(self, patience: float | None = None) -> int:
        """Bring the link to a known state from any other. Gives what the LINK register reads."""
        request = self._numbered(protocol.read(protocol.LINK, nonce=secrets.randbits(32)))
        return protocol.value_of(self.line.restart(request, patience or transport.PATIENCE))

    def exchange(self, requests: Iterable[Request], patience: float | None = None) -> Iterator[bytes]:
        """Each request's reply, once it has passed its check.

        Until the frames have grown back after a fault, each frame of queries is answered before the next is
        sent. A lone query cannot overrun the board, however slow its model, so shrinking ends in progress.
        """
        waiting: deque[Request] = deque()

        def collect(last: bool) -> bytes:
            request = waiting.popleft()
            reply = self.line.receive(request, patience or transport.PATIENCE, last)
            if not request.accepts(reply):
                raise Fault("its replies fail their checksum")
            return reply

        for request in map(self._numbered, requests):
            while waiting and not self.line.has_room(request):
                yield collect(last=False)
            self.line.send(request)
            waiting.append(request)
            while waiting and request.waits and self.frame_bytes < self.line.frame_bytes:
                yield collect(last=True)
        while waiting:
            yield collect(last=True)

    def values(self, requests: Iterable[Request], patience: float | None = None) -> list[int]:
        """What each request's register read."""
        return [protocol.value_of(reply) for reply in self.exchange(requests, patience)]

    def _numbered(self, request: Request) -> Request:
        return replace(request, sequence=next(self._sequence) & protocol.HEADER.limit("sequence"))
