"""Every structure that passes between units, with its widths derived from one `Geometry`."""

from amaranth.lib import enum
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2

from rcaam.golden.layout import image
from rcaam.golden.layout.fields import Word
from rcaam.golden.layout.geometry import BEAT_BITS, Geometry, index_bits
from rcaam.golden.recall.arithmetic import HARDWARE

_WEIGHT_DEPTH = 512
"""Words in a block RAM at its widest. The slots share them, so a large library gets fewer slots."""
_FEWEST_SLOTS = 4

BEAT = StructLayout({"data": BEAT_BITS, "last": 1})
"""The payload of the query and result streams."""


def struct(word: Word) -> StructLayout:
    return StructLayout({field.name: field.width for field in word.fields})


class Task(enum.Enum, shape=3):  # type: ignore[call-arg]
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


class Ending(enum.Enum, shape=3):  # type: ignore[call-arg]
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
    """A structure that starts with `valid` is a pulse: it lasts one clock and cannot be refused."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = g = geometry
        lanes = g.lanes
        self.slot = slot = ceil_log2(g.slots)
        self.lane = ceil_log2(lanes)
        self.group = group = index_bits(g.groups)
        self.address = address = index_bits(g.groups + g.plane_groups)
        """Of the correlators' memory, which has the GI planes straight after the rows."""
        self.distance = g.bits.bit_length()
        self.score = score = index_bits(g.scores)
        self.beat = beat = index_bits(max(g.beats, g.groups if g.analog else 0))
        self.words = -(-g.bits // image.WORD_BITS)
        self.weight_depth = min(g.slots, max(_FEWEST_SLOTS, _WEIGHT_DEPTH >> group)) << group
        self.tickets = g.slots * (2 * g.engines if g.engines > 1 else 1)
        """Queries that may wait for their turn to leave, in slots or in the engines' backlogs."""
        self.sum = (g.rows * HARDWARE.top_weight // 2 + 1).bit_length() + 1
        """Of a signed accumulator, which ends as half of the weighted sum."""

        header = {name: width for word in image.HEADER for name, width in struct(word).members.items()}
        passes, run = header["limit"], header["stability"]
        flags = ("accumulate", "feed_back", "analog", "may_exit", "gi", "winner")
        self.settings = StructLayout(
            {
                "last_bit": index_bits(g.bits),
                "accepted": g.scores.bit_length(),
                "reach": HARDWARE.horizon.bit_length(),
                "limit": passes,
                "stability": run,
                **dict.fromkeys(flags, 1),
                "last_group": group,
                "row_lanes": lanes,  # those of the last group that hold a row
                "last_address": address,
                "label_lanes": lanes,  # those of the last planes that hold a label
                "slot_mask": slot,  # the slots in use, less one
                "state": 1,
                "no_savings": 1,
            }
        )
        self.label = label = StructLayout({"number": index_bits(g.labels), "known": 1})
        self.entry = StructLayout({"bits": g.bits, "label": label})
        self.weight = weight = StructLayout({"cost": g.cost_bits, "negative": 1})
        """A cost of all ones is a weight of zero."""
        self.gain = StructLayout({"first": weight, "later": weight})
        self.update = StructLayout(
            {"cost": g.cost_bits + 1, "negative": 1, "gain_negative": 1, "score": score}
        )
        """A row's new weight. The cost keeps its carry, so any cost from all ones up is zero."""
        self.load = StructLayout(
            {
                "word": image.WORD_BITS,
                "erase": 1,  # an image starts
                "is_tag": 1,
                "is_bits": self.words,  # which word of the entry this is
                "to_mask": 1,  # the rest say where a complete entry goes
                "to_lane": lanes,
                "to_rows": 1,
                "to_gains": 1,
                "address": max(address, score),
                "lane": self.lane,
            }
        )
        self.arrival = StructLayout(
            {"valid": 1, "data": BEAT_BITS, "index": beat, "fits": 1, "last": 1, "slot": slot}
        )
        self.job = StructLayout({"slot": slot, "task": Task})
        self.step = StructLayout(
            {"valid": 1, "slot": slot, "task": Task, "address": address, "opens": 1, "closes": 1}
        )
        """One clock of a job at the correlators."""
        self.standing = StructLayout(
            {"valid": 1, "slot": slot, "best": g.cost_bits + 1, "may_exit": 1, "may_end": 1}
        )
        """What the weigher needs to know about a pass."""
        self.plan = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "passes": passes,
                "run": run,  # before this pass
                "stateless": 1,  # the first pass of `ad`
                "stored": 1,  # the state before this pass is a row
                "stored_label": label,
                "fallback": label,  # for a state that is not
            }
        )
        """What the stability counter needs to know about a pass."""
        self.progress = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "passes": passes,
                "run": run,
                "settled": 1,
                "may_end": 1,
                "label": label,
            }
        )
        self.outcome = StructLayout(
            {
                "valid": 1,
                "slot": slot,
                "final": 1,  # otherwise it holds only if this pass proves to be dominated
                "first": 1,
                "score": score,
                "iterations": passes,
                "settled": 1,
                "label": label,
            }
        )
        self.linear = linear = StructLayout({"magnitude": HARDWARE.weight_bits, "negative": 1})
        self.terms = StructLayout(
            {
                "lanes": lanes,
                "ending": Ending,
                "slot": slot,
                "group": group,
                "weights": ArrayLayout(linear, lanes),
                "single": 1,  # one row or an ending, and nothing else; the worklist sets it
            }
        )
        """The rows of one group that join a sum."""
        self.event = StructLayout({"valid": 1, "slot": slot})
        self.finish = StructLayout({"valid": 1, "slot": slot, "ending": Ending})
