"""The link's protocol, from which the gateware, the power-up ROM and the driver are all derived.

A request is a `HEADER`, one or more packets of equal length, and the CRC-32 of all that. Its reply is the
sequence number, a result packet for each packet of a `RECALL`, the addressed register's value (for a `READ`,
one for each packet), and the CRC-32 of all that XORed with the request's, which ties a reply to its request.
Numbers are little-endian.

The board acts on a request as it arrives, but ends the reply only if the request was intact. After any
fault, and after reset, it ignores everything until a `RESTART`, so a host cannot miss either.
"""

import struct
import zlib
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

from rcaam.golden.layout.fields import Field, Packable, Word
from rcaam.golden.layout.registers import ADDRESS_BITS, Register

LINK_ID = 0x52434C02
"""The letters RCL, then the version of this protocol."""
BAUD_RATES = (1_000_000, 3_000_000, 115_200)
"""The default first."""

ESCAPE = 0xA7
"""Towards the board, a run of these and the byte after it are one `Code`. Replies are not escaped."""
REFUSAL = 0x15
"""What a closed link answers to a byte, if it is not still sending, so that a host need not time out."""


class Code(IntEnum):
    LITERAL = 0x00
    """A data byte equal to `ESCAPE`."""
    IDLE = 0x0F
    """Nothing. It stretches a request to the length of its reply."""
    RESTART = 0xF0
    """Drop whatever is under way, and expect a header."""


class Operation(IntEnum):
    READ = 0
    WRITE = 1
    EXPECT = 2
    """It is a fault unless the register equals the packet."""
    RECALL = 3
    """A write whose reply carries the results."""


BUS_ADDRESS_BITS = 6
BOARD_BASE = 2**ADDRESS_BITS
ADC_BASE = BOARD_BASE + 16
"""The core's registers come first, then the board's own, then those of `rcaam.boards.adc.registers`."""

HEADER = Word(
    Field("sequence", 8, "returned in the reply"),
    Field("address", BUS_ADDRESS_BITS, "a register of the core, the board or the ADC"),
    Field("operation", 2, "read, write, expect or recall"),
    Field("last_packet", 8, "packets, less 1"),
    Field("last_byte", 16, "bytes in a packet, less 1"),
)
MAX_PACKETS = HEADER.limit("last_packet") + 1
MAX_PACKET_BYTES = HEADER.limit("last_byte") + 1
WORD_BYTES = 4
REPLY_OVERHEAD = 1 + 2 * WORD_BYTES


def _register(name: str, offset: int, access: str, *fields: Field) -> Register:
    return Register(name, BOARD_BASE + offset, access, Word(*fields))


def at_adc(register: Register) -> Register:
    """One of `rcaam.boards.adc.registers`, as the link addresses it."""
    return replace(register, address=ADC_BASE + register.address)


LINK = _register("link", 0, "r", Field("id", 32, f"always {LINK_ID:#010x}"))
BUILD = _register(
    "build",
    1,
    "r",
    Field("clock_khz", 20, "the core's clock"),
    Field("buffer_beats", 12, "the beats that a recording may have"),
)
LAMPS = _register(
    "lamps", 2, "rw", Field("passed", 1, "the self-test's green LED"), Field("failed", 1, "its red LED")
)
QUERY = _register("query", 3, "w", Field("word", 32, "half a beat; a packet is filled up with zeros"))
MODE = _register(
    "mode",
    4,
    "w",
    Field("record", 1, "keep the queries that follow for a replay, instead of running them"),
    Field("single", 1, "replay each query only once the result before it is out"),
    Field("timing", 1, "let CYCLES count every clock"),
)
FETCH = _register("fetch", 5, "w", Field("last_beat", 20, "beats to replay, less 1, looping the recording"))
RUN = _register("run", 6, "w", Field("last_result", 16, "results to await, less 1; starts the replay"))
CYCLES = _register("cycles", 7, "r", Field("cycles", 32, "clocks that the replay took; waits for its end"))
SIGNATURE = _register("signature", 8, "r", Field("signature", 32, "of its results; waits for its end"))
PACE = _register("pace", 9, "r", Field("khz", 20, "the core's clocks in a millisecond of the line's time"))

REGISTERS = (LINK, BUILD, LAMPS, QUERY, MODE, FETCH, RUN, CYCLES, SIGNATURE, PACE)

SIGNATURE_TAPS = 0xEDB88320


def fold(result: Packable) -> Packable:
    """The 40 bits of a result beat below `cycles`, in 32. It takes integers and Amaranth values alike."""
    return result & 0xFFFFFFFF ^ (result >> 32 & 0xFF) << 4


def signature(results: list[int]) -> int:
    """A feedback shift register that takes in one result a step, so order and repeats both count."""
    value = 0
    for result in results:
        value = value >> 1 ^ (value & 1) * SIGNATURE_TAPS ^ fold(result)
    return value


def escape(data: bytes) -> bytes:
    return data.replace(bytes([ESCAPE]), bytes([ESCAPE, Code.LITERAL]))


def idle(length: int) -> bytes:
    """At least `length` bytes that mean nothing."""
    return bytes([ESCAPE] * max(length - 1, 1) + [Code.IDLE]) if length > 0 else b""


RESTART = bytes([ESCAPE, Code.RESTART])


@dataclass(frozen=True)
class Request:
    operation: Operation
    register: Register
    packets: tuple[bytes, ...]
    result_bytes: int = 0
    """In the reply, for each packet. A read's are its words."""
    sequence: int = 0

    @cached_property
    def _header(self) -> bytes:
        return HEADER.pack(
            sequence=self.sequence,
            address=self.register.address,
            operation=self.operation,
            last_packet=len(self.packets) - 1,
            last_byte=len(self.packets[0]) - 1,
        ).to_bytes(HEADER.width // 8, "little")

    @cached_property
    def _crc(self) -> int:
        return zlib.crc32(self._header + b"".join(self.packets))

    @property
    def reply_bytes(self) -> int:
        results = len(self.packets) - (self.operation == Operation.READ)  # its last word is the usual value
        return REPLY_OVERHEAD + results * self.result_bytes

    @property
    def waits(self) -> bool:
        """It may wait for the core, while the requests behind it pile up."""
        return self.register in (QUERY, CYCLES) or self.register.address >= ADC_BASE

    def stored(self) -> bytes:
        """As the ROM holds it, and as datagrams carry it."""
        return self._header + b"".join(self.packets) + _word(self._crc)

    def sent(self) -> bytes:
        """As a serial line carries it: never shorter than its reply, so that requests cannot pile up.

        The last 1/64 allows for the two ends' baud rates to differ.
        """
        gap = idle(self.result_bytes - len(self.packets[0]))
        body = b"".join(escape(packet) + gap for packet in self.packets)
        line = escape(self._header) + body + escape(_word(self._crc))
        return line + idle(self.reply_bytes + self.reply_bytes // 64 + 1 - len(line))

    def accepts(self, reply: bytes) -> bool:
        return (
            len(reply) == self.reply_bytes
            and reply[0] == self.sequence
            and reply[-WORD_BYTES:] == _word(zlib.crc32(reply[:-WORD_BYTES]) ^ self._crc)
        )


def results_of(reply: bytes) -> bytes:
    return reply[1 : -2 * WORD_BYTES]


def value_of(reply: bytes) -> int:
    return int.from_bytes(reply[-2 * WORD_BYTES : -WORD_BYTES], "little")


def words_of(reply: bytes) -> list[int]:
    """All that a read gave."""
    return [word for (word,) in struct.iter_unpack("<I", reply[1:-WORD_BYTES])]


def _word(value: int) -> bytes:
    return value.to_bytes(WORD_BYTES, "little")


def read(register: Register, count: int = 1, nonce: int = 0) -> Request:
    """`count` reads, one after another. The packets are ignored, but they change the reply's checksum."""
    packet = _word(nonce) if count == 1 else b"\0"
    return Request(Operation.READ, register, (packet,) * count, WORD_BYTES)


def write(register: Register, **fields: int) -> Request:
    return Request(Operation.WRITE, register, (_word(register.word.pack(**fields)),))


def expect(register: Register, **fields: int) -> Request:
    return Request(Operation.EXPECT, register, (_word(register.word.pack(**fields)),))
