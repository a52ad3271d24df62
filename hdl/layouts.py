"""Every structure that passes between units, with its widths derived from one `Geometry`.

A structure that starts with `valid` is a *pulse*: it lasts one clock and cannot be refused. A *slot* holds
one query inside an engine, a *group* is the rows that the lanes take in one clock, and a *job* is one trip of
a query past the correlators.
"""

from enum import IntEnum

from amaranth import signed
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2

from rcaam.golden.layout import image
from rcaam.golden.layout.fields import Word
from rcaam.golden.layout.geometry import BEAT_BITS, Geometry, index_bits
from rcaam.golden.layout.packets import RESULT
from rcaam.golden.recall.arithmetic import HARDWARE

_WEIGHT_DEPTH = 512
"""Words in a block RAM at its widest. The slots share them, so a large library gets fewer slots."""
_FEWEST_SLOTS = 4


def struct(word: Word) -> StructLayout:
    return StructLayout({field.name: field.width for field in word.fields})


def tagged_beat(tag_bits: int) -> StructLayout:
    """The payload of the query and result streams: 64 bits, whether they end a packet, and any tag."""
    return StructLayout({"data": BEAT_BITS, "last": 1} | ({"tag": tag_bits} if tag_bits else {}))


BEAT = tagged_beat(0)
SECTION = StructLayout(
    {
        "start": 1,  # an image is about to come, so forget the last
        "strobe": 1,  # `word` is the next word of a section
        "kind": struct(image.SECTION)["kind"].width,  # that section's kind
        "word": image.WORD_BITS,
    }
)
"""How the optional parts receive their sections of an image."""

_HEADER = {field.name: field.width for word in image.HEADER for field in word.fields}
_PASSES, _RUN = _HEADER["limit"], _HEADER["stability"]


class Task(IntEnum):
    """Why a query goes past the correlators."""

    FIRST = 0
    """Its first pass."""
    LATER = 1
    """Any other pass."""
    CHECK = 4
    """It has ended in a state not yet compared with the rows: take those, then the GI planes."""
    DECODE = 5
    """It has ended in a state that is not stored: take the GI planes."""
    REPORT = 6
    """It has ended, and its label is known."""


class Ending(IntEnum):
    """What follows the last row of a pass's sum."""

    NONE = 0
    """This is not the last."""
    DISCARD = 1
    """One row dominates, so the sum is not needed."""
    CONTINUE = 4
    """Take the signs. This cannot be the last pass, so start the next at once."""
    REVIEW = 5
    """Take the signs, and let the stability counter decide."""
    RETIRE = 6
    """Take the signs only to send the state: one row dominates."""


class Layouts:
    """The widths, and then the structures by the part of the core that they serve."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = g = geometry
        self.slot = ceil_log2(g.slots)
        self.lane = ceil_log2(g.lanes)
        self.group = index_bits(g.groups)
        self.address = index_bits(g.groups + g.plane_groups)
        """Of the sweeper's memory, which has the GI planes straight after the rows."""
        self.distance = g.bits.bit_length()
        self.score = index_bits(g.scores)
        self.beat = index_bits(max(g.beats, g.groups if g.analog else 0))
        """Of a beat's number within its packet."""
        self.sum = (g.rows * HARDWARE.top_weight // 2 + 1).bit_length() + 1
        """Of a signed accumulator, which ends as half of the weighted sum."""
        self.words = -(-g.bits // image.WORD_BITS)
        """Image words in a row."""
        self.weight_depth = min(g.slots, max(_FEWEST_SLOTS, _WEIGHT_DEPTH >> self.group)) << self.group
        """Groups of weights that an engine holds, over all its slots."""
        self.tickets = g.slots * (2 * g.engines if g.engines > 1 else 1)
        """Queries that may wait for their turn to leave, in slots or in the engines' backlogs."""
        self.spread = int(g.engines > 1)
        """Several engines span the chip, so the longest paths get this many more registers."""
        self._model()
        self._shell()
        self._sweep()
        self._verdicts()
        self._sum()

    def _model(self) -> None:
        g = self.geometry
        self.settings = StructLayout(
            {
                # These are the image header's fields.
                "last_bit": index_bits(g.bits),
                "accepted": g.scores.bit_length(),
                "reach": HARDWARE.horizon.bit_length(),
                "limit": _PASSES,
                "stability": _RUN,
                **dict.fromkeys(("accumulate", "feed_back", "analog", "may_exit", "gi", "winner"), 1),
                "last_group": self.group,  # the last group that holds rows
                "row_lanes": g.lanes,  # the lanes of that group that hold one
                "last_address": self.address,  # the last group of rows or planes
                "label_lanes": g.lanes,  # the lanes of the last planes that hold a label
                "slot_mask": self.slot,  # the slots in use, less one
                # These are the options in force.
                "state": 1,
                "no_savings": 1,
                "ranking": int(g.ranking),
            }
        )
        """What the units need to know of the model. It changes only while the core is empty."""
        self.label = StructLayout({"number": index_bits(g.labels), "known": 1})
        """An answer: a label's number, unless it is unknown."""
        self.entry = StructLayout(
            {
                "bits": g.bits,  # a row, or a GI plane
                "label": self.label,  # what it decodes as
                "background": int(g.ranking or g.learning),  # it has no label
                "retired": int(g.learning),  # it takes no part in a recall
            }
        )
        self.store = StructLayout(
            {
                "lanes": g.lanes,  # write to these lanes
                "address": self.address,  # of this group
                "entry": self.entry,
            }
        )
        """An entry on its way to the sweeper's memory."""
        self.weight = StructLayout({"cost": g.cost_bits, "negative": 1})
        """A cost of all ones is a weight of zero."""
        self.gain = StructLayout({"first": self.weight, "later": self.weight})
        """What a score makes of a weight: its value in the first pass, and its factor in a later one."""
        self.load = StructLayout(
            {
                "word": image.WORD_BITS,  # from the image, or from a lesson
                "erase": 1,  # an image starts
                "is_head": 1,  # the word is an entry's `ENTRY` word
                "is_bits": self.words,  # which word of the entry's bits it is
                "to_mask": 1,  # the entry is complete, and is the mask
                "to_lane": g.lanes,  # it is complete, and goes to this lane of the sweeper
                "to_rows": 1,  # and it is a row, so the weighted sum needs it too
                "to_gains": 1,  # the word is a gain
                "fetch": int(g.learning),  # read a row back
                "address": max(self.address, self.score),  # the entry's group, or the gain's score
                "lane": self.lane,  # the entry's lane
            }
        )
        """One word on its way to the engines' memories."""

    def _shell(self) -> None:
        g = self.geometry
        self.port = tagged_beat(g.tag_bits)
        self.arrival = StructLayout(
            {
                "valid": 1,
                "data": BEAT_BITS,  # bits or scores
                "index": self.beat,  # the beat's number in its packet
                "fits": 1,  # the packet is not yet too long
                "last": 1,  # the packet ends
                "slot": self.slot,  # where it goes
            }
        )
        """A beat of a query."""
        self.ticket = StructLayout(
            {
                "valid": 1,
                "engine": g.engines,  # which has the query, one bit each
                "malformed": 1,  # the packet had the wrong length
                "tag": g.tag_bits,  # from its last beat
                "admitted": struct(RESULT)["cycles"].width,  # the time of that beat
            }
        )
        """A query's place in line."""

    def _sweep(self) -> None:
        g = self.geometry
        self.event = StructLayout({"valid": 1, "slot": self.slot})
        """Something has happened to a slot. The port says what."""
        self.job = StructLayout({"slot": self.slot, "task": Task})
        self.step = StructLayout(
            {
                "valid": 1,
                "slot": self.slot,
                "task": Task,
                "address": self.address,  # the group
                "opens": 1,  # the job's first step
                "closes": 1,  # its last
            }
        )
        """One clock of a job at the correlators."""
        self.update = StructLayout(
            {
                "cost": g.cost_bits + 1,  # it keeps its carry, so any cost from all ones up is zero
                "negative": 1,  # the weight's sign
                "gain_negative": 1,  # the sign of the factor that this score gives in a later pass
                "score": self.score,  # what the gain was looked up with
            }
        )
        """A row's new weight."""
        self.candidate = StructLayout(
            {
                "key": self.score + 1,  # the score, under a bit that is set if there is no row
                "label": self.label,
                "background": int(g.ranking),  # the row has no label
                "lane": self.lane * g.ranking,  # with `group`, where the row is
                "group": self.group * g.ranking,
            }
        )
        """A row that may be the nearest."""

    def _verdicts(self) -> None:
        g, slot, label = self.geometry, self.slot, self.label
        self.standing = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "best": g.cost_bits + 1,  # the heaviest row's cost
                "may_exit": 1,  # the recall can end here if that row dominates
                "may_end": 1,  # this pass could be the last in any case
            }
        )
        """What the judge tells the weigher about a pass."""
        self.plan = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "passes": _PASSES,  # so far, with this one
                "run": _RUN,  # unchanged passes just before this one
                "stateless": 1,  # this is the first pass of `ad`
                "stored": 1,  # the state before this pass is a row
                "stored_label": label,  # that row's
                "fallback": label,  # the answer for a state that is no row
            }
        )
        """What the judge tells the stability counter about a pass."""
        self.progress = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "passes": _PASSES,  # so far
                "run": _RUN,  # unchanged passes at the end of those
                "settled": 1,  # the run is long enough
                "may_end": 1,  # the next pass could be the last
                "label": label,  # the answer, as far as it is known
            }
        )
        """What the stability counter tells the judge after a pass."""
        self.outcome = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "final": 1,  # otherwise it holds only if this pass proves to be dominated
                "first": 1,  # it follows the first pass, so `score` is the result's
                "score": self.score,  # the nearest row's
                "iterations": _PASSES,  # this and the rest are the result's fields
                "settled": 1,
                "label": label,
            }
        )
        """What the judge tells the outlet after a job."""
        self.ranking = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "row": index_bits(g.rows),  # this and the rest are the ranking beat's fields
                "runner_score": self.score,
                "lead": self.score,
                "runner_up": index_bits(g.labels),
                "named": 1,
                "alone": 1,
            }
        )
        """What the ranker tells the outlet after a first pass."""

    def _sum(self) -> None:
        lanes = self.geometry.lanes
        self.linear = signed(HARDWARE.weight_bits + 1)
        """A weight as the adders take it."""
        self.terms = StructLayout(
            {
                "lanes": lanes,  # those whose rows join
                "ending": Ending,  # what follows them
                "slot": self.slot,
                "group": self.group,
                "weights": ArrayLayout(self.linear, lanes),
                "single": 1,  # one row or an ending, and nothing else; the worklist sets it
            }
        )
        """The rows of one group that join a sum."""
        self.finish = StructLayout({"valid": 1, "slot": self.slot, "ending": Ending})
        """A sum is complete."""
