"""A model's encoder as the members of the C driver's `struct rcaam_encoder`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rcaam.golden.encoders import CODES, Convolution, Front, LevelCode, Projection, Thermometer
from rcaam.golden.encoders.counts import KERNELS
from rcaam.golden.encoders.sampler import FULL_SCALE
from rcaam.golden.errors import InputError
from rcaam.golden.layout import packets

KINDS = ("projection", "levels", "thermometer", "on_chip", "convolution")
"""The members of `enum rcaam_kind`, in order."""


class Array(NamedTuple):
    """A constant array in C."""

    type: str
    rows: ArrayLike
    per_line: int = 12


Members = dict[str, Array | int | str]


def members(front: Front, on_chip: bool) -> Members:
    """A core that takes samples needs only the sampler."""
    return _sampler(front) | ({"kind": "RCAAM_ON_CHIP"} if on_chip else _code(front))


def _sampler(front: Front) -> Members:
    sampler = front.sampler
    found: Members = {"normalisation": f"RCAAM_{sampler.normalisation.upper()}"}
    if sampler.normalisation != "none":
        return found | {"recentres": int(sampler.recentres and sampler.normalisation == "standard")}
    found |= {"zero": Array("double", sampler.zero, 4), "scale": Array("double", sampler.scale, 4)}
    if front.name == "bits":  # its samples are bits already, and have no range
        return found
    wild, stray = sampler.limits
    clips = FULL_SCALE / sampler.scale
    clipping = np.select([clips >= wild, clips >= stray], ["RCAAM_WILD", "RCAAM_STRAY"], "RCAAM_SLIGHT")
    return found | {
        "wild": wild.hex(),
        "stray": Array("double", stray, 4),
        "clipping": Array("uint8_t", clipping, 7),
    }


def _code(front: Front) -> Members:
    match front:
        case Projection():
            return {
                "kind": "RCAAM_PROJECTION",
                "first": Array("int16_t", front.first),
                "bias": Array("int32_t", front.bias),
                "second": Array("int8_t", front.second, 24),
                "directions": front.bias.size,
                "shift": front.shift,
            }
        case Convolution(counts=counts):
            scalars = np.column_stack([counts.threshold, counts.channel, counts.dilation, counts.padded])
            rows = np.hstack([scalars, KERNELS[counts.kernel]])
            features = ["{{{}, {}, {}, {}, {{{}, {}, {}}}}}".format(*row) for row in rows]
            return _code(front.projection) | {
                "kind": "RCAAM_CONVOLUTION",
                "features": Array("struct rcaam_feature", features, 3),
                "feature_count": len(counts),
                "channels": counts.channels,
                "count_shift": front.count_shift,
            }
        case LevelCode():
            return {
                "kind": "RCAAM_LEVELS",
                "thresholds": Array("int32_t", front.thresholds),
                "codes": Array("uint8_t", packets.pack_bits(CODES[front.name], 8)),
                "edges": front.thresholds.size,
            }
        case Thermometer():
            return {
                "kind": "RCAAM_THERMOMETER",
                "thresholds": Array("int32_t", front.thresholds),
                "columns": Array("uint16_t", front.columns),
            }
    raise InputError(f"the C driver has no {front.name} encoder")
