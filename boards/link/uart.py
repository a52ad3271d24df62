"""A board's serial port. Nothing is written to any port while looking for one."""

import errno
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from rcaam.boards.link import protocol, transport
from rcaam.boards.link.protocol import BAUD_RATES, Request
from rcaam.boards.link.transport import Fault, Transport
from rcaam.golden.errors import ToolError

WINDOW_BYTES = 3200
"""Sent and not yet answered: 10 ms at 3 Mbaud, to bridge USB's delays, yet within a terminal's buffer."""
_POLL = 0.05
_REFUSED = bytes([protocol.REFUSAL] * 4)
_CHASER = protocol.read(protocol.LINK)
"""It follows the last request, so that a lost byte shows as a bad reply and not as silence."""
_FTDI, _FT231X, _FT2232H = 0x0403, 0x6015, 0x6010
_CAUSES = {
    errno.ENOENT: "there is no such port (a board on Ethernet is udp://ADDRESS)",
    errno.EACCES: "permission denied: join the group that owns it, usually dialout",
    errno.EAGAIN: "another program is using it",
    errno.EBUSY: "another program is using it",
    None: "it is not a serial port",
}

_TERMINAL_ERRORS: tuple[type[Exception], ...] = ()
with suppress(ImportError):  # Windows has no terminals
    import termios

    _TERMINAL_ERRORS = (termios.error,)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """pyserial's own errors are `OSError`s, but it lets those of the terminal's settings through."""
    try:
        yield
    except _TERMINAL_ERRORS as error:
        raise OSError(error.args[0], f"its settings were refused ({error.args[-1]})") from None


def _is_second_channel(port: ListPortInfo) -> bool:
    """Of an FT2232H, as on the iCEBreaker. The first channel programs the flash.

    Linux and Windows end the location with the channel's number, and macOS the device's name.
    """
    place = port.location if ":" in (port.location or "") else port.device
    return (port.vid, port.pid) == (_FTDI, _FT2232H) and (place or "").endswith("1")


def _is_board(port: ListPortInfo) -> bool:
    """FTDI's ids are on all sorts of equipment, so the product's name counts too, if it is known."""
    name = (port.product or "").lower()
    if (port.vid, port.pid) == (_FTDI, _FT231X):
        return not name or "ulx3s" in name
    return _is_second_channel(port) and "icebreaker" in name


def find() -> str:
    ports = sorted(list_ports.comports(), key=lambda port: port.device)
    boards = [port.device for port in ports if _is_board(port)]
    if len(boards) > 1:
        raise ToolError(f"{len(boards)} boards are attached ({', '.join(boards)}): choose one with --port")
    if boards:
        return boards[0]
    if maybe := next(filter(_is_second_channel, ports), None):
        raise ToolError(
            f"no board is recognised, but {maybe.device} is a {maybe.product or 'FT2232H'}, as many "
            f"iCEBreakers call themselves: if it is yours, choose it with --port {maybe.device}"
        )
    others = ", ".join(port.device for port in ports if port.vid is not None)
    raise ToolError(
        f"no board is attached{f' (no board is recognised among {others})' if others else ''}: "
        "plug one in, name it with --port, or start one with rcaam virtual-board"
    )


class Uart(Transport):
    frame_bytes = 1000
    """A frame's own 9 bytes then cost 1 %, and three frames fit the window."""
    greeting = (0.2,) * len(BAUD_RATES) + (1.0,) * len(BAUD_RATES)
    """Each baud rate is tried briefly, for a real board, and then for longer, for a simulated one."""
    absent = "load one with make program"
    advice = "check its cable and power, or build it with a lower --baud"

    def __init__(self, path: str) -> None:
        """The port is locked, so that two hosts cannot mix their frames."""
        self._rates = cycle(BAUD_RATES)
        try:
            with _as_os_errors():
                self.line = serial.Serial(
                    path, next(self._rates), timeout=_POLL, write_timeout=transport.PATIENCE, exclusive=True
                )
        except OSError as error:
            raise ToolError(f"{path}: {_CAUSES.get(error.errno, error.strerror)}") from None
        except ValueError as error:  # pyserial's word for a baud rate that the port does not have
            raise ToolError(f"{path}: its settings were refused ({error})") from None
        with suppress(
            AttributeError, NotImplementedError, ValueError
        ):  # only Linux has it, and not everywhere
            self.line.set_low_latency_mode(True)  # or the bridge holds a short reply back for 16 ms
        self._waiting: deque[tuple[Request, int]] = deque()
        """The requests that are under way, each with its length on the line."""

    def close(self) -> None:
        with suppress(OSError), _as_os_errors():
            if self.line.is_open:
                self.line.reset_output_buffer()  # or closing waits for a line that may be stuck
        self.line.close()

    def retune(self) -> None:
        with suppress(ValueError), _as_os_errors():
            self.line.baudrate = next(self._rates)

    def restart(self, request: Request, patience: float) -> bytes:
        self._waiting.clear()
        with _as_os_errors():
            self.line.reset_output_buffer()
            self.line.reset_input_buffer()
        # The first bytes may land in the middle of one that the board is already receiving.
        self._write(b"\xff\xff" + 2 * protocol.RESTART + request.sent())
        latest, deadline = b"", time.monotonic() + 3 * patience
        while time.monotonic() < deadline:
            latest = (latest + self._read(1, patience))[-request.reply_bytes :]
            if request.accepts(latest):
                return latest
        raise Fault("it sends bytes that are not a reply")

    def has_room(self, request: Request) -> bool:
        return sum(length for _, length in self._waiting) + len(request.sent()) <= WINDOW_BYTES

    def least_seconds(self, request: Request) -> float:
        return 10 * len(request.sent()) / self.line.baudrate

    def send(self, request: Request) -> None:
        self._write(sent := request.sent())
        self._waiting.append((request, len(sent)))

    def receive(self, request: Request, patience: float, last: bool) -> bytes:
        if last and self._waiting[-1][0] is not _CHASER:
            self.send(_CHASER)
        while self._waiting.popleft()[0] is _CHASER:
            if not _CHASER.accepts(self._read(_CHASER.reply_bytes, patience)):
                raise Fault("its replies fail their checksum")
        return self._read(request.reply_bytes, patience)

    def _write(self, data: bytes) -> None:
        try:
            self.line.write(data)
        except serial.SerialTimeoutException:
            raise Fault("it takes no bytes") from None

    def _read(self, length: int, patience: float) -> bytes:
        data, heard = b"", time.monotonic()
        while len(data) < length:
            if more := self.line.read(length - len(data)):
                data, heard = data + more, time.monotonic()
            elif data.endswith(_REFUSED):
                raise Fault("our requests reach it damaged")
            elif time.monotonic() - heard > patience:
                raise Fault("it does not answer")
        return data
