"""Times a board's core and its link with the board's own cycle counter, checking every result on the way."""

import time
from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from rcaam.boards.driver import Board
from rcaam.boards.link import protocol, scripts
from rcaam.boards.link.protocol import CYCLES, MODE, PACE, Request, read, write
from rcaam.golden.errors import InputError, ToolError
from rcaam.golden.layout import transactions
from rcaam.golden.layout.feed import Queries
from rcaam.golden.layout.packets import RESULT, CoreOptions
from rcaam.golden.layout.timing import Timing, check_results

_REPLAY_QUERIES, _REPLAY_CYCLES = 2048, 400_000
"""A replay that reaches either is long enough for filling and draining the pipeline to add little."""
_REPLAY_PATIENCE = 15.0
_LINK_FRAMES, _LINK_SECONDS = 8, 0.3
"""The link is timed over at least so many frames and so much of the host's time."""


def replay(board: Board, queries: Queries) -> Timing:
    """Replay the queries on the chip, a buffer at a time. For the streaming rate, each buffer is looped."""
    sent = scripts.packets(board.feed.pack(queries))
    expected = board.feed.results(queries, CoreOptions())[:, 0].tolist()
    if not (size := scripts.recordable(sent[0], board.buffer_beats)):
        raise InputError(
            f"a query takes {scripts.beats(sent[0])} beats, and a replay holds {board.buffer_beats}"
        )
    streaming = single = 0.0
    for start in range(0, len(sent), size):
        chunk, results = sent[start : start + size], expected[start : start + size]
        cycles, signature = _play(board, chunk, 1, single=True)
        laps = max(min(_REPLAY_QUERIES // len(chunk), _REPLAY_CYCLES // cycles), 1)
        looped, looped_signature = _play(board, chunk, laps, single=False)
        if (signature, looped_signature) != (protocol.signature(results), protocol.signature(results * laps)):
            check_results(board.recall(queries), board.feed.recall(queries))
            raise ToolError(
                f"{board.port}: queries {start} to {start + len(chunk) - 1} do not give the fixed "
                "model's results at full speed, though they do over the line"
            )
        streaming, single = streaming + looped / laps, single + cycles
    return Timing(streaming / len(sent), single / len(sent))


def _play(board: Board, sent: Sequence[bytes], laps: int, single: bool) -> list[int]:
    """Gives the cycles and the signature."""
    start = scripts.replay(sent, laps, single, board.session.line.frame_bytes)

    def play() -> list[int]:
        board.execute(transactions.choose(CoreOptions()))
        found = board.session.values([*start, read(CYCLES), read(protocol.SIGNATURE)], _REPLAY_PATIENCE)
        board.execute([transactions.write(MODE), *transactions.choose(board.options)])
        return found[-2:]

    return board.persist(play)


def link_queries_per_second(board: Board, queries: Queries) -> float:
    """From the host and back, as `Board.recall` sends them.

    The board reads its counter between two frames of an unbroken stream. So on the virtual board this is
    simulated time, and on a real one it includes any delay of the host's.
    """
    result_bytes = board.options.result_beats(board.feed.memory) * scripts.BEAT_BYTES
    sent, expected = scripts.packets(board.feed.pack(queries)), board.feed.results(queries, board.options)
    count = scripts.frame_packets(sent, result_bytes, board.session.line.frame_bytes)
    order = np.arange(-(-len(sent) // count) * count).reshape(-1, count) % len(sent)
    frames = [scripts.recall([sent[k] for k in chosen], result_bytes) for chosen in order.tolist()]

    def requests() -> Iterator[Request]:
        yield from (write(MODE, timing=1), read(PACE), frames[-1], read(CYCLES))
        deadline = time.monotonic() + _LINK_SECONDS
        for number, frame in enumerate(cycle(frames)):
            if number >= _LINK_FRAMES and time.monotonic() > deadline:
                break
            yield frame
        yield from (read(CYCLES), write(MODE))

    def stream() -> list[bytes]:
        board.session.frame_bytes = board.session.line.frame_bytes
        return list(board.session.exchange(requests()))

    _, pace, _, before, *replies, after, _ = board.persist(stream)
    found = (
        np.frombuffer(b"".join(map(protocol.results_of, replies)), "<u8")
        .reshape(-1, expected.shape[1])
        .copy()
    )
    found[:, 0] &= ~np.uint64(RESULT.pack(cycles=RESULT.limit("cycles")))
    if not np.array_equal(found, expected[np.resize(order, len(found))]):
        raise ToolError(f"{board.port}: a result over the link is not the fixed model's")
    clocks = (protocol.value_of(after) - protocol.value_of(before)) % (CYCLES.word.limit("cycles") + 1)
    # A virtual board with Ethernet runs its serial line faster than the baud rate allows.
    least = sum(map(board.session.line.least_seconds, frames)) * len(replies) / len(frames)
    return len(found) / max(clocks / (protocol.value_of(pace) * 1e3), least)
