"""The core's transactions as the link's requests, and what the board adds to them: the replay and the ROM."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rcaam.boards.adc import registers as adc
from rcaam.boards.link import protocol
from rcaam.boards.link.protocol import MAX_PACKET_BYTES, WORD_BYTES, Operation, Request, expect, read, write
from rcaam.golden.errors import InputError
from rcaam.golden.layout import transactions
from rcaam.golden.layout.feed import Feed, Queries
from rcaam.golden.layout.geometry import BEAT_BITS, Geometry
from rcaam.golden.layout.image import WORD_BITS
from rcaam.golden.layout.packets import Beats, CoreOptions
from rcaam.golden.layout.transactions import SETTLE, Exchange, Expect, Read, Script, Step, Write

BEAT_BYTES = BEAT_BITS // 8
_STOP = expect(protocol.LINK, id=0)
"""Any fault ends a script in the ROM."""
_FAILED = write(protocol.LAMPS, failed=1)


def requests(step: Step, chunk: int = MAX_PACKET_BYTES) -> Iterable[Request]:
    """One step, in requests of about `chunk` bytes. The last gives what a `Read` or `Expect` read."""
    match step:
        case Write(register, words):
            data = words.astype("<u4").tobytes()
            parts = (data[start : start + chunk] for start in range(0, len(data), chunk))
            return [Request(Operation.WRITE, register, (part,)) for part in parts]
        case Read(register):
            return [read(register)]
        case Expect(register, clocks=clocks):  # the link cannot poll, but each access takes `SETTLE` or more
            return [read(register, -(-clocks // SETTLE))]
        case Exchange(beats, result_beats):
            sent, result_bytes = packets(beats), result_beats * BEAT_BYTES
            count = frame_packets(sent, result_bytes, chunk)
            return [recall(sent[start : start + count], result_bytes) for start in range(0, len(sent), count)]


def unattended(script: Script) -> Iterator[Request]:
    """With no host to compare values, the link itself faults at an `Expect` that is not met."""
    for step in script:
        if isinstance(step, Expect):
            yield from requests(step) if step.clocks > SETTLE else ()
            yield Request(Operation.EXPECT, step.register, (step.value.to_bytes(WORD_BYTES, "little"),))
        else:
            yield from requests(step)


def packets(beats: Beats) -> list[bytes]:
    """One for each row. The board fills a last beat up with zeros, so any that end every row are cut."""
    octets = np.ascontiguousarray(beats, "<u8").view(np.uint8)
    used = int(np.bitwise_or.reduce(beats[:, -1]) | np.uint64(1)).bit_length()
    length = octets.shape[1] - BEAT_BYTES + -(-used // 8)
    return np.ascontiguousarray(octets[:, :length]).view(f"V{length}")[:, 0].tolist()


def frame_packets(sent: Sequence[bytes], result_bytes: int, chunk: int) -> int:
    """How many of the packets go in a request that, like its reply, should have `chunk` bytes."""
    longest = max(result_bytes, len(sent[0]) if sent else 1)
    return min(max(chunk // longest, 1), protocol.MAX_PACKETS)


def recall(sent: Sequence[bytes], result_bytes: int) -> Request:
    return Request(Operation.RECALL, protocol.QUERY, tuple(sent), result_bytes)


def route(geometry: Geometry, way: adc.Route) -> list[Step]:
    """Say where the ADC's samples go, if the board reads one."""
    return [transactions.write(protocol.at_adc(adc.ROUTE), route=way)] if geometry.events else []


def beats(packet: bytes) -> int:
    return -(-len(packet) // BEAT_BYTES)


def recordable(packet: bytes, buffer_beats: int) -> int:
    """How many such queries one replay holds."""
    return min(buffer_beats // beats(packet), protocol.MAX_PACKETS)


def replay(
    sent: Sequence[bytes], laps: int = 1, single: bool = False, chunk: int = MAX_PACKET_BYTES
) -> list[Request]:
    """Record the queries, and start running them `laps` times over at the core's own pace."""
    step = frame_packets(sent, 0, chunk)
    parts = (tuple(sent[start : start + step]) for start in range(0, len(sent), step))
    return [
        write(protocol.MODE, record=1, single=single),
        *(Request(Operation.WRITE, protocol.QUERY, part) for part in parts),
        write(protocol.FETCH, last_beat=laps * len(sent) * beats(sent[0]) - 1),
        write(protocol.RUN, last_result=laps * len(sent) - 1),
    ]


def self_test(feed: Feed, sent: Sequence[bytes], results: list[int]) -> list[Request]:
    """It loads nothing. Each step's verdict is lit beforehand, and stays if that step faults or hangs."""
    quiet = [*route(feed.geometry, adc.Route.HOST), *transactions.flush()]
    return [
        write(protocol.LAMPS, passed=1, failed=1),
        *unattended([*quiet, *transactions.choose(CoreOptions()), *transactions.holds(feed.image)]),
        _FAILED,
        *replay(sent),
        expect(protocol.SIGNATURE, signature=protocol.signature(results)),
        write(protocol.LAMPS, passed=1),
    ]


def rom(feed: Feed, queries: Queries, size: int, buffer_beats: int) -> bytes:
    """The power-up script from the first byte up, and the self-test from the last byte down.

    The self-test takes as many of the queries as there is room for. Neither the size nor the scripts' places
    depend on the model, so every model gives the same logic. One that listens does so after either script.
    """
    sent, results = packets(feed.pack(queries)), feed.results(queries, CoreOptions())[:, 0].tolist()
    listen = [*transactions.choose(CoreOptions(listen=True)), *route(feed.geometry, adc.Route.LISTEN)]
    ending = [*unattended(listen if feed.listening else []), _STOP]
    power_up = _stored([*unattended(feed.install(CoreOptions())), write(protocol.LAMPS), *ending])

    def test_of(count: int) -> bytes:
        return _stored([*self_test(feed, sent[:count], results[:count]), *ending])

    spare = size - len(power_up) - len(test_of(1))
    if spare < 0:
        row_bytes = WORD_BYTES * (1 + -(-feed.memory.width // WORD_BITS))
        rows = len(feed.memory.rows) + spare // row_bytes
        smaller = f"--rows {rows}" if rows >= feed.memory.label_count else "fewer --bits"
        raise InputError(
            f"the model and its self-test need {size - spare} bytes of ROM and this build has {size}: "
            f"fit it with {smaller}, or leave it out and let rcaam classify load it"
        )
    if not (count := min(1 + spare // len(sent[0]), recordable(sent[0], buffer_beats))):
        raise InputError(
            f"the self-test's query takes {beats(sent[0])} beats and this build's buffer has {buffer_beats}: "
            "fit the model on shorter rows, or leave it out and let rcaam classify load it"
        )
    return power_up + test_of(count)[::-1].rjust(size - len(power_up), b"\0")


def _stored(script: Sequence[Request]) -> bytes:
    return b"".join(request.stored() for request in script)
