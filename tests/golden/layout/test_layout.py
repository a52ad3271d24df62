import re
import zlib
from dataclasses import replace

import numpy as np
import pytest

from rcaam.golden.errors import InputError, ToolError
from rcaam.golden.layout import image, packets, registers
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.golden.layout.timing import check_results
from rcaam.golden.recall import Memory, Settings, fixed


def memory(rows=2, width=8, labels=1, **settings):
    bits = np.random.default_rng(0).random((rows, width)) < 0.5
    return Memory(bits, np.arange(rows) % labels, Settings(decoder="stored", **settings))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (memory(width=301), "has 301 bits a row and the core holds 300: fit it with --bits 300"),
        (memory(rows=513), "has 513 rows and the core holds 512: fit it with --rows 512"),
        (memory(rows=257, labels=257), "has 257 labels and the core holds 256"),
        (
            Memory(np.eye(17, dtype=bool), np.arange(17), gi=np.ones((17, 17), int)),
            "GI layer has 17 labels and the core holds 16: fit it with --decoder winner",
        ),
        (memory(network="ad"), "needs the analog profile"),
        (
            memory(width=300, order=200),
            "need 18-bit accumulators and the core has 17: fit it with --order 100",
        ),
    ],
)
def test_a_model_that_does_not_fit_is_told_what_would(model, message):
    with pytest.raises(InputError, match=re.escape(message)):
        PROFILES["default"].check(model)
    assert PROFILES["default"].grown_for(model).holds(model)


def test_a_geometry_that_holds_the_model_does_not_grow():
    assert PROFILES["fast"].grown_for(memory()) == PROFILES["fast"]


@pytest.mark.parametrize(
    "geometry",
    [
        *PROFILES.values(),
        Geometry(4096, 65536, 4095, 16, 8, 32, 19, False, 4095, True, True, 32),
        Geometry(analog=True, samples=16384, multipliers=256, adders=512, counters=64),
    ],
)
def test_the_registers_describe_the_geometry(geometry):
    assert registers.identify(registers.describe(geometry)) == replace(geometry, sharing=1)


def test_words_fit_their_ports():
    words = [
        *(register.word for register in registers.REGISTERS),
        *image.HEADER,
        image.ENTRY,
        image.SECTION,
        image.GAIN,
    ]
    assert max(word.width for word in words) == 32 and packets.RESULT.width == 64 >= packets.RANKING.width


@pytest.mark.parametrize("value", [4096, -1, np.array([0, 4096]), np.array([-1, 0])])
def test_a_value_never_spills_into_the_next_field(value):
    with pytest.raises(ValueError, match="label has 12 bits"):
        packets.RESULT.pack(label=value)


def test_a_small_image_word_by_word():
    rows = np.array([[1, 0], [1, 1]], bool)
    words = image.build(Memory(rows, np.array([1, 0]), Settings("hcam", 1, 3, 7, decoder="stored", reject=0)))
    header = [0x0001_0001, 0x0000_0001, 1152 << 16 | 2, 1 << 18 | 11 << 12 | 3 << 8 | 7]
    mask, entries = [0x2000, 0b11], [0x1001, 0b01, 0x1000, 0b11]
    gains = [0, 0x7FFFF, 0x80000]  # correlations of 2, 0 and -2
    assert words[:-1].tolist() == [
        registers.CORE_ID,
        *(0x100_0003, *header),
        *(0x200_0002, *gains),
        *(0x300_0001, *mask),
        *(0x400_0003, *entries),
        0,
    ]
    assert words[-1] == zlib.crc32(words[:-1].astype("<u4").tobytes())


@pytest.mark.parametrize("width", [1, 63, 64, 65, 300])
def test_bits_travel_lowest_first(width):
    bits = np.eye(width, dtype=bool)
    beats = packets.pack_bits(bits)
    assert [int(beats[k, k // 64]) for k in range(width)] == [1 << k % 64 for k in range(width)]
    assert (packets.unpack_bits(beats, width) == bits).all()


def test_a_mismatch_names_the_query_and_the_bit():
    model = memory()
    expected = fixed.recall(model, model.rows)
    state = expected.state.copy()
    state[1, 5] ^= True
    with pytest.raises(ToolError, match=r"query 1: the core's state\[5\]"):
        check_results(replace(expected, state=state), expected)
