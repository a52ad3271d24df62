"""What a session needs from a way of reaching the board."""

from abc import ABC, abstractmethod

from rcaam.boards.link.protocol import Request

PATIENCE = 2.0
"""Seconds of silence after which a reply is lost. A board needs milliseconds, and a simulated one more."""


class Fault(Exception):
    """A reply was wrong or missing. Nothing more can be trusted until the next restart."""


class Transport(ABC):
    """Carries requests to the board and the bytes of their replies back, in order, or raises `Fault`.

    An `OSError` means that the board is gone.
    """

    frame_bytes: int
    """How many bytes of queries, or of results, suit one request. It is a whole number of words."""
    greeting: tuple[float, ...]
    """The patience of each try at a first restart."""
    absent: str
    """What to do if the board never answers."""
    advice: str
    """What to do about faults that do not stop."""

    @abstractmethod
    def restart(self, request: Request, patience: float) -> bytes:
        """Bring the link to a known state from any other, and give the reply to a first request.

        Leftovers of earlier replies may come first, so the request should be one that none can answer.
        """

    @abstractmethod
    def has_room(self, request: Request) -> bool:
        """Whether it may be sent before another reply is taken."""

    @abstractmethod
    def send(self, request: Request) -> None: ...

    @abstractmethod
    def receive(self, request: Request, patience: float, last: bool) -> bytes:
        """The reply to the oldest request, unchecked. `last` says that no more requests are about to come."""

    @abstractmethod
    def close(self) -> None: ...

    def least_seconds(self, request: Request) -> float:
        """How long it takes on a line that never pauses, if the transport knows."""
        return 0

    def retune(self) -> None:  # noqa: B027
        """Nothing has answered the greeting, so try the next setting, if there is a choice."""
