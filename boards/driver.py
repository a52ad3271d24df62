"""A board on a serial port or on the network, as a backend. It needs no Amaranth."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from rcaam.boards.adc.registers import Route
from rcaam.boards.link import protocol, scripts, uart
from rcaam.boards.link.protocol import Operation, Request
from rcaam.boards.link.session import LinkSession, connect
from rcaam.boards.link.transport import Fault, Transport
from rcaam.golden.encoders import Front
from rcaam.golden.errors import ToolError
from rcaam.golden.events import Listening
from rcaam.golden.layout import registers, transactions
from rcaam.golden.layout.client import Client
from rcaam.golden.layout.feed import Feed, Queries
from rcaam.golden.layout.packets import Beats, CoreOptions
from rcaam.golden.layout.timing import Timing
from rcaam.golden.layout.transactions import Exchange, Expect, Read, Reply, Script
from rcaam.golden.recall import Memory

T = TypeVar("T")

ATTEMPTS = 12
"""Faults in a row, with no progress between them, after which the driver gives up."""
_SILENT_ATTEMPTS = 3


class _Unmet(ToolError):
    """The core's own answer to an `Expect` was wrong, so asking again would not help."""


class Board(Client):
    """With no port it takes the one board on a serial port, and with no memory it loads nothing.

    After a fault on the line, a reset of the board or a visit from another host, it restores the model and
    asks again. So a call either returns checked results or raises `ToolError`.
    """

    def __init__(
        self,
        memory: Memory | None,
        port: str | Transport | None = None,
        state: bool = True,
        front: Front | None = None,
        listening: Listening | None = None,
    ) -> None:
        self.port = port or uart.find()
        self.faults = 0
        """How many it has recovered from. Each flushes the core."""
        self.loads = 0
        """How often it has sent a model."""
        self.session = LinkSession(connect(self.port) if isinstance(self.port, str) else self.port)
        self._setbacks, self._in_step, self._has_model = 0, False, False
        self._identity: list[Reply] = []
        try:
            with self._connected():
                if (link := self.session.greet()) is None:
                    raise ToolError(f"{self.port}: no rcaam bitstream answers: {self.session.line.absent}")
            self._check_version("link", link, protocol.LINK_ID)
            self.persist(lambda: None)
            self.options = CoreOptions(state=state, ranking=self.geometry.ranking)
            if memory is not None:
                self.load(memory, front, listening)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.session.line.close()

    def load(self, memory: Memory, front: Front | None = None, listening: Listening | None = None) -> None:
        """Replace the model. A board that already holds it is left as it is."""
        self.feed = Feed(memory, self.geometry, front, listening)
        self._in_step, self._has_model = False, True
        self.persist(lambda: None)

    def run(self, script: Script) -> list[Reply]:
        """After a fault a lone `Exchange` goes on where it stopped, and any other script starts again."""
        if len(script) == 1 and isinstance(script[0], Exchange):
            return [self._stream(script[0])]
        return self.persist(lambda: self.execute(script))

    def bench(self, queries: Queries) -> Timing:
        from rcaam.boards import timing

        return timing.replay(self, queries)

    def persist(self, action: Callable[[], T]) -> T:
        """Repeat `action` until it meets no `Fault`, each time on a board with the model and options."""
        self._setbacks = silences = 0
        with self._connected():
            while True:
                try:
                    if not self._in_step:
                        silences += 1
                        self.session.restart()
                        silences = 0
                        self._prepare()
                    self._in_step = False  # until the end, in case the caller is interrupted
                    result = action()
                    self._in_step = True
                    return result
                except Fault as fault:
                    self._in_step = False
                    self.faults += 1
                    self._setbacks += 1
                    self.session.slow_down()
                    if self._setbacks >= ATTEMPTS or silences >= _SILENT_ATTEMPTS:
                        advice = self.session.line.advice
                        raise ToolError(f"{self.port}: gave up on the board, as {fault}: {advice}") from None

    def ask(self, requests: Iterable[Request]) -> list[int]:
        """Every word that the reads among them give. It belongs in an action of `persist`."""
        requests = list(requests)
        replies = zip(requests, list(self.session.exchange(requests)), strict=True)
        reads = (reply for request, reply in replies if request.operation == Operation.READ)
        return [word for reply in reads for word in protocol.words_of(reply)]

    def execute(self, script: Script) -> list[Reply]:
        """As `run`, in one batch and one try. It belongs in an action of `persist`."""
        batches = [list(scripts.requests(step, self.session.line.frame_bytes)) for step in script]
        answers = iter(list(self.session.exchange(request for batch in batches for request in batch)))
        replies: list[Reply] = []
        for step, batch in zip(script, batches, strict=True):
            own = [next(answers) for _ in batch]
            if isinstance(step, Read):
                replies.append(protocol.value_of(own[-1]))
            elif isinstance(step, Exchange):
                replies.append(_beats(own, step))
            elif isinstance(step, Expect) and protocol.value_of(own[-1]) != step.value:
                raise _Unmet(f"{self.port}: {step.otherwise}")
        return replies

    def _stream(self, step: Exchange) -> Beats:
        sent, result_bytes = scripts.packets(step.packets), step.result_beats * scripts.BEAT_BYTES
        replies: list[bytes] = []
        answered = 0

        def frames() -> Iterator[Request]:
            start = answered
            while start < len(sent):
                count = scripts.frame_packets(sent, result_bytes, self.session.frame_bytes)
                yield scripts.recall(sent[start : start + count], result_bytes)
                start += count

        def stream() -> None:
            nonlocal answered
            for reply in self.session.exchange(frames()):
                replies.append(reply)
                answered += (len(reply) - protocol.REPLY_OVERHEAD) // result_bytes
                self._setbacks = 0
                self.session.speed_up()

        self.persist(stream)
        return _beats(replies, step)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            raise ToolError(f"{self.port}: the board was disconnected") from None

    def _check_version(self, part: str, found: Reply, wanted: int) -> None:
        if found != wanted:
            raise ToolError(
                f"{self.port}: the board's {part} is version {found:#010x}, not {wanted:#010x}: "
                "run make bitstream and make program again"
            )

    def _prepare(self) -> None:
        """Drop whatever an interrupted host left in the core, and load the model unless it is there."""
        identity = self.execute([Read(registers.ID), Read(protocol.BUILD), *transactions.identify()])
        if not self._identity:
            self._learn(identity)
        if identity != self._identity:
            raise ToolError(f"{self.port}: the board was given a different bitstream while in use")
        if not self._has_model:
            return
        quiet = [*scripts.route(self.geometry, Route.HOST), *transactions.flush()]
        try:
            self.execute([*quiet, *transactions.choose(self.options), *transactions.holds(self.feed.image)])
        except _Unmet:
            self.loads += 1
            self.execute(self.feed.install(self.options))

    def _learn(self, identity: list[Reply]) -> None:
        core, build, *description = map(int, identity)
        self._check_version("core", core, registers.CORE_ID)
        self._identity, self.geometry = identity, registers.identify(description)
        stated = protocol.BUILD.word.unpack(build)
        self.clock_mhz: float = stated["clock_khz"] / 1e3
        """The core's clock, as the bitstream states it."""
        self.buffer_beats: int = stated["buffer_beats"]


def _beats(replies: Sequence[bytes], step: Exchange) -> Beats:
    results = b"".join(map(protocol.results_of, replies))
    return np.frombuffer(results, "<u8").reshape(len(step.packets), step.result_beats)
