"""What travels on the core's 64-bit streams.

A query is one packet: its bits, lowest first, in as many beats as the *model's* width takes. A result is a
`RESULT` beat; then a `RANKING` beat, if that option is on; then the final state, packed like a query, if that
option is on.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import ToolError
from rcaam.golden.layout.fields import Field, Word
from rcaam.golden.layout.geometry import BEAT_BITS, SCORES_A_BEAT
from rcaam.golden.recall import UNKNOWN, Bits, Ints, Memory, Recall
from rcaam.golden.recall.ranking import Ranker, Ranking

Beats = NDArray[np.uint64]

SAMPLE_BITS = 16
SAMPLES_A_BEAT = BEAT_BITS // SAMPLE_BITS

RESULT = Word(
    Field("label", 12, "the label's number; 0 unless `known`"),
    Field("known", 1, "0 means unknown"),
    Field("settled", 1, "the state held still before the limit"),
    Field("rejected", 1, "the first pass's best match was below the threshold, so `known` is 0"),
    Field("malformed", 1, "the query's packet was too short, too long or cut by a load, so `known` is 0"),
    Field("iterations", 8, "passes, as if no saving had been taken"),
    Field("score", 16, "the best score of the first pass: the Hamming distance to the nearest row"),
    Field("cycles", 24, "clocks from the query's last beat until this beat was ready, modulo 2^24"),
)
RANKING = Word(
    Field("row", 16, "the row that gave `score`; the lowest wins a tie"),
    Field("runner_score", 16, "the best first score among the rows with another label than that row's"),
    Field("lead", 16, "`runner_score` less `score`"),
    Field("runner_up", 12, "the label of the row that gave `runner_score`; 0 unless `named`"),
    Field("named", 1, "0 means that the runner-up is background, or that there is none"),
    Field("alone", 1, "no row has another label, so `runner_score` and `lead` are 0"),
)


@dataclass(frozen=True)
class CoreOptions:
    """The fields of the OPTIONS register."""

    state: bool = False
    no_savings: bool = False
    ranking: bool = False
    listen: bool = False

    def result_beats(self, memory: Memory) -> int:
        return 1 + self.ranking + self.state * -(-memory.width // BEAT_BITS)


def pack_bits(bits: Bits, word_bits: int = BEAT_BITS) -> NDArray[np.unsignedinteger]:
    """Each row as little-endian words, padded with zeros."""
    packed = np.packbits(bits, axis=1, bitorder="little")
    size = word_bits // 8
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % size)))).view(f"<u{size}")


def unpack_bits(words: NDArray[np.unsignedinteger], width: int) -> Bits:
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little").view(bool)


def pack_scores(scores: Ints, lanes: int) -> Beats:
    """Queries for the `ad` network: each beat has the next `lanes` rows' scores, 16 bits each."""
    padded = np.pad(scores, ((0, 0), (0, -scores.shape[1] % lanes)))
    groups = padded.reshape(len(scores), padded.shape[1] // lanes, lanes)
    return np.pad(groups, ((0, 0), (0, 0), (0, SCORES_A_BEAT - lanes))).astype("<u2").view("<u8")[..., 0]


def pack_samples(samples: NDArray[np.int16]) -> Beats:
    """Queries for the sample stages: two's complement, lowest first, padded with zeros."""
    padded = np.pad(samples, ((0, 0), (0, -samples.shape[1] % SAMPLES_A_BEAT)))
    return np.ascontiguousarray(padded, "<i2").view("<u8")


def pack_results(memory: Memory, recall: Recall, options: CoreOptions) -> Beats:
    """The packets that a core must send, one a row, with `cycles` left at zero."""
    beats = [
        RESULT.pack(
            label=recall.label.clip(min=0),
            known=recall.label != UNKNOWN,
            settled=recall.settled,
            rejected=recall.match < memory.settings.reject,
            iterations=recall.iterations,
            score=recall.score,
        )
    ]
    if options.ranking:
        beats.append(
            RANKING.pack(
                row=recall.row,
                runner_score=recall.runner_score.clip(min=0),
                lead=(recall.runner_score - recall.score).clip(min=0),
                runner_up=recall.runner_up.clip(min=0),
                named=recall.runner_up != UNKNOWN,
                alone=recall.runner_score < 0,
            )
        )
    if options.state:
        beats.append(pack_bits(recall.state))
    return np.column_stack(beats)


def read_results(memory: Memory, beats: Beats, ranked: Ranking | None = None) -> Recall:
    """From one packet a row. Packets with no ranking beat need `ranked` to stand in for it."""
    head = _fields(RESULT, beats[:, 0])
    if head["malformed"].any():
        raise ToolError(f"the core took query {head['malformed'].argmax()} for a packet of the wrong length")
    if ranked is None:
        second, state = _fields(RANKING, beats[:, 1]), beats[:, 2:]
        runner_up = np.where(second["named"], second["runner_up"], UNKNOWN)
        rest = second["row"], runner_up, np.where(second["alone"], -1, second["runner_score"])
    else:
        rest, state = (ranked["row"], ranked["runner_up"], ranked["runner_score"]), beats[:, 1:]
    return Recall(
        label=np.where(head["known"], head["label"], UNKNOWN),
        iterations=head["iterations"],
        settled=head["settled"].astype(bool),
        state=unpack_bits(state, memory.width if state.shape[1] else 0),
        cycles=head["cycles"],
        **Ranker(memory).ranking(head["score"], *rest),
    )


def _fields(word: Word, beats: Beats) -> dict[str, Ints]:
    return {name: value.astype(np.int64) for name, value in word.unpack(beats).items()}
