"""What a host can ask of a core, over any driver that executes scripts."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from rcaam.golden.encoders import Front
from rcaam.golden.events import Listening
from rcaam.golden.layout import image, packets, transactions
from rcaam.golden.layout.feed import Feed, Queries
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.transactions import Reply, Script
from rcaam.golden.recall import UNKNOWN, Bits, Ints, Memory, Recall


class Client(ABC):
    """A core with a model loaded. A subclass sets `geometry` and `options`, and then calls `load`."""

    geometry: Geometry
    options: CoreOptions
    feed: Feed
    """What the core holds now, taught rows included. Loading its image restores a core that was reset."""

    @abstractmethod
    def run(self, script: Script) -> list[Reply]:
        """Execute the steps in order, and give the replies. A failed `Expect` is a `ToolError`."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self, memory: Memory, front: Front | None = None, listening: Listening | None = None) -> None:
        """Replace the model."""
        self.feed = Feed(memory, self.geometry, front, listening)
        self.run(self.feed.install(self.options))

    def recall(self, queries: Queries) -> Recall:
        [results] = self.run([self.feed.ask(queries, self.options)])
        return self.feed.read(queries, np.asarray(results), self.options)

    def store(self, query: Queries, label: int) -> int:
        """Teach one query, as `Shelf.store` does, and give its row."""
        feed, row, script = self.feed.store(query, label, self.options)
        self.run(script)
        self.feed = feed
        return row

    def retire(self, row: int) -> None:
        """As `Shelf.retire` does."""
        feed, script = self.feed.retire(row)
        self.run(script)
        self.feed = feed

    def fetch(self, rows: Ints) -> tuple[Bits, Ints]:
        """The bits and the label of these rows, as the core itself has them."""
        self.feed.check_learning()
        width = self.feed.memory.width
        words = 1 + -(-width // image.WORD_BITS)
        replies = self.run([step for row in rows.tolist() for step in transactions.fetch(row, words)])
        entries = np.array(replies, np.uint32).reshape(len(rows), words)
        heads = image.ENTRY.unpack(entries[:, 0].astype(np.int64))
        return packets.unpack_bits(entries[:, 1:], width), np.where(
            heads["background"], UNKNOWN, heads["label"]
        )
