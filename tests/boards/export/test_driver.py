"""The C driver, as gcc compiles it, against Python's encoders and the Verilated export."""

import ctypes as c
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rcaam.sim.export
from rcaam.boards.export import firmware, vectors
from rcaam.boards.export.design import Firmware
from rcaam.cli.hardware.export import firmware_of
from rcaam.fitting import Options, fit
from rcaam.golden import events
from rcaam.golden.encoders import (
    ENCODERS,
    NORMALISATIONS,
    Convolution,
    Counts,
    LevelCode,
    Projection,
    Sampler,
    Thermometer,
)
from rcaam.golden.encoders.projection import MAX_DIRECTIONS, least_shift, random_frame
from rcaam.golden.encoders.sampler import MAX_SAMPLES
from rcaam.golden.layout import packets, registers
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.golden.recall import UNKNOWN, Memory, Settings, fixed
from rcaam.golden.recall.learning import Shelf
from rcaam.readers import Table
from rcaam.sim import tools

GCC = ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
ROOMY = Geometry()
OK, NO_CORE, TOO_BIG, CORRUPT, NOT_LOADED, BUSY, STREAM, MALFORMED, NOT_FINITE = range(9)
NO_PART, REFUSED, FULL, NO_EVENT = range(9, 13)
STATE, RANKING = (registers.OPTIONS.word.mask(name) for name in ("state", "ranking"))
CALLS = {
    "read": c.CFUNCTYPE(c.c_uint32, c.c_void_p, c.c_uint32),
    "write": c.CFUNCTYPE(None, c.c_void_p, c.c_uint32, c.c_uint32),
    "send": c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_size_t),
    "receive": c.CFUNCTYPE(c.c_size_t, c.c_void_p, c.c_void_p, c.c_size_t),
}


class Bus(c.Structure):
    _fields_ = (("context", c.c_void_p), *CALLS.items())


class Result(c.Structure):
    _fields_ = (
        ("label", c.c_int),
        ("name", c.c_char_p),
        *((name, c.c_int) for name in ("settled", "rejected", "iterations", "score", "cycles", "ranked")),
        ("row", c.c_size_t),
        ("runner_up", c.c_int),
        ("runner_up_name", c.c_char_p),
        ("lead", c.c_int),
    )


class Event(c.Structure):
    _fields_ = (
        ("start", c.c_uint64),
        ("label", c.c_int),
        ("name", c.c_char_p),
        ("score", c.c_int),
        ("overrun", c.c_int),
    )


def compiled(folder, models, geometry=ROOMY):
    """One library with the driver and every model. It stops at any undefined behaviour."""
    files = firmware.driver_files()
    files["encoders.c"] = "".join(
        f'#include "{name}_model.h"\nconst struct rcaam_encoder *{name}_encoder = &{name}_model.encoder;\n'
        for name in models
    )
    for name, model in models.items():
        files |= firmware.model_files(model, name, PROFILES["analog"] if model.listening else geometry)
    for name, text in files.items():
        (folder / name).write_text(text)
    flags = [
        "-O2",
        "-shared",
        "-fPIC",
        "-fsanitize=undefined,float-cast-overflow",
        "-fsanitize-undefined-trap-on-error",
    ]
    subprocess.run(
        [*GCC, *flags, "-o", "driver.so", *(f for f in files if f.endswith(".c"))], cwd=folder, check=True
    )
    return c.CDLL(str(folder / "driver.so"))


def convolution(rows, how, channels, rng):
    """Dilations from 1 to beyond the channel's length, with thresholds that the outputs do cross."""
    sampler, features = Sampler.fit(rows, how, channels), 50
    groups = np.array(
        sorted(zip(*(rng.choice(x, features) for x in (channels, [1, 2, 5, 9, 80])), strict=True))
    )
    spread = np.abs(sampler.normalise(rows)).mean() * 2**16
    draws = (
        rng.integers(84, size=features),
        rng.integers(2, size=features),
        rng.normal(0, 2 * spread, features),
    )
    counts = Counts(channels, *groups.T, *(draw.astype(int) for draw in draws))
    directions = rng.normal(size=(9, features))
    origin = directions @ counts.count(*sampler.prepare(rows)).mean(axis=0)
    return Convolution.from_real(sampler, counts, directions, origin, random_frame(100, 9, 0))


def encoders():
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(40, 23)) * rng.uniform(0.1, 30, 23) + 2
    found = {"bits": Thermometer.for_bits(130)}
    for how in NORMALISATIONS:
        found[f"projection_{how}"] = Projection.fit(rows, 129, how)
        found[f"thermometer_{how}"] = Thermometer.fit(rows, 64, how)
        found[f"convolution_{how}"] = convolution(rng.normal(size=(40, 140)), how, 2, rng)
        for code in ("gray7", "johnson5"):
            found[f"{code}_{how}"] = LevelCode.spanning(code, 23, (-1.6, 1.6), how)
    found["old"] = replace(
        found["gray7_standard"], sampler=replace(Sampler.plain(23, "standard"), recentres=False)
    )
    # The largest sums that the limits allow.
    sampler = Sampler.plain(4, "standard")
    first, bias = (
        np.tile([32767, -32767, -32767, -32767], (MAX_DIRECTIONS, 1)),
        np.full(MAX_DIRECTIONS, -131071),
    )
    second = np.array([[127], [-127]]).repeat(MAX_DIRECTIONS, axis=1)
    found["deepest"] = Projection(
        "projection", sampler, first, bias, least_shift(sampler, first, bias), second
    )
    longest = Sampler.plain(MAX_SAMPLES, "standard")
    found["longest"] = Thermometer(
        "thermometer", longest, np.array([0, 1, MAX_SAMPLES - 1]), np.array([131071, -512, 0])
    )
    return found


CODERS = encoders()


@pytest.fixture(scope="module")
def coders(tmp_path_factory):
    def around(encoder):
        return Firmware(
            Memory(np.ones((1, encoder.width), bool), np.array([0]), Settings(decoder="stored")),
            encoder,
            ("a",),
            np.zeros((1, encoder.sampler.length)),
        )

    return compiled(tmp_path_factory.mktemp("coders"), {name: around(e) for name, e in CODERS.items()})


def each_row(function, encoder, rows, length, kind):
    out = np.full((len(rows), length), 77, kind)
    for row, target in zip(rows, out, strict=True):
        function(encoder, row.ctypes, target.ctypes)
    return out


def test_every_kind_of_encoder_is_covered():
    assert {encoder.name for encoder in CODERS.values()} == {*ENCODERS, "convolution"}


@pytest.mark.parametrize("name", CODERS)
def test_c_encodes_as_python_does(name, coders):
    encoder, pointer = CODERS[name], c.c_void_p.in_dll(coders, f"{name}_encoder")
    rng, length = np.random.default_rng(2), encoder.sampler.length
    shape = (min(500, 400_000 // length), length)
    halves = rng.integers(-6, 7, shape) / 2
    halves[:, 0] = 32767
    reals = np.vstack(
        [
            rng.normal(size=shape) * 10.0 ** rng.uniform(-1, 2, (shape[0], 1)),
            rng.normal(size=shape) * 10.0 ** rng.uniform(-320, 307, (shape[0], 1)),
            rng.integers(-14, 15, shape).astype(float),
            halves,
            rng.normal(size=shape) + 1e6,
            np.zeros(length),
            np.full(length, -3.0),
        ]
    )
    quantised = encoder.sampler.quantise(reals)
    np.testing.assert_array_equal(
        each_row(coders.rcaam_quantise, pointer, reals, length, np.int16), quantised
    )

    spikes = np.where(np.eye(2, length), 32767, -32768)
    extremes = [rng.choice([-32768, 32767], shape), rng.integers(-2, 2, shape), spikes, ~spikes]
    integers = np.vstack([quantised, *extremes]).astype(np.int16)
    due = packets.pack_bits(encoder.encode_integers(integers))
    np.testing.assert_array_equal(
        each_row(coders.rcaam_encode, pointer, integers, due.shape[1], np.uint64), due
    )


def clipped(sampler, rows):
    """What integers still show of the rows: not how far a column went past full scale."""
    clip = 1.001 * 32767 / sampler.scale
    return sampler.zero + (rows - sampler.zero).clip(-clip, clip) if sampler.normalisation == "none" else rows


@pytest.mark.parametrize("name", ["projection_none", "convolution_none", "projection_energy"])
def test_c_knows_what_is_out_of_range(name, coders):
    sampler, pointer = CODERS[name].sampler, c.c_void_p.in_dll(coders, f"{name}_encoder")
    rng, clip = np.random.default_rng(5), 32767 / sampler.scale
    shape = (400, sampler.length)
    rows = sampler.zero + clip * (
        rng.normal(size=shape) * rng.uniform(0, 0.5, (400, 1)) + rng.normal(size=(400, 1))
    )
    due = sampler.beyond(rows)
    assert [bool(coders.rcaam_beyond_real(pointer, row.ctypes)) for row in rows] == due.tolist()
    seen = sampler.beyond(clipped(sampler, rows))
    assert [bool(coders.rcaam_beyond(pointer, row.ctypes)) for row in sampler.quantise(rows)] == seen.tolist()
    assert (0.2 < due.mean() < 0.9) == (sampler.normalisation == "none")


def test_an_analog_core_is_sent_the_samples(library, tmp_path):
    odd = Table(library.samples[:, :23], library.labels)
    model = firmware_of(fit(odd, Options(encoder="gray7", network="ad", order=1, reject="off")))
    feed, driver = model.feed(PROFILES["analog"]), compiled(tmp_path, {"ad": model}, PROFILES["analog"])
    assert feed.on_chip and list((c.c_uint32 * len(feed.image)).in_dll(driver, "ad_model_image")) == list(
        feed.image
    )
    integers, pointer = model.front.sampler.quantise(odd.samples), c.c_void_p.in_dll(driver, "ad_encoder")
    np.testing.assert_array_equal(
        each_row(driver.rcaam_encode, pointer, integers, 6, np.uint64), feed.pack(integers)
    )


SAMPLE = vectors.random_firmware(Geometry(bits=72, rows=10, labels=4), np.random.default_rng(6))
"""It listens, and its nine rows leave room for three."""
_TWICE = [0, 1, 2, 1, 3, 3]
TWINS = replace(
    SAMPLE,
    memory=replace(SAMPLE.memory, rows=SAMPLE.memory.rows[_TWICE], labels=np.array([0, 1, UNKNOWN, 3, 3, 1])),
    examples=SAMPLE.examples[_TWICE],
    listening=None,
)


class Rig:
    """The driver on a Verilated core. `tamper` puts a function of its own before one of the bus's."""

    def __init__(self, driver, harness):
        self.driver, self.harness = driver, harness
        self.core = c.c_void_p(harness.bus_open())
        self.real = {name: kind((f"bus_{name}", harness)) for name, kind in CALLS.items()}
        self.bus, self.result = Bus(self.core, *self.real.values()), Result()

    def tamper(self, name, function=None):
        setattr(self.bus, name, CALLS[name](function) if function else self.real[name])

    def call(self, function, model, *arguments):
        address = c.byref(c.c_char.in_dll(self.driver, f"{model}_model"))
        return getattr(self.driver, f"rcaam_{function}")(c.byref(self.bus), address, *arguments)

    def classify(self, row, model="main"):
        scratch = np.empty(len(row), np.int16)
        return self.call("classify_real", model, row.ctypes, scratch.ctypes, c.byref(self.result))


@pytest.fixture(scope="module")
def models(model, library):
    few = Table(library.samples[:, :5], library.labels)
    plain = {"network": "fi", "order": 4, "decoder": "winner", "reject": "off"}
    return {
        "main": model,
        "short": replace(
            fit(few, Options(encoder="thermometer", bits=40, normalisation="none", **plain)),
            flat_is_unknown=False,
        ),
        "levels": fit(library, Options(encoder="gray7", **plain)),
        "wide": fit(library, Options(encoder="projection", bits=200, **plain)),
    }


@pytest.fixture(scope="module")
def libraries(models, exports, tmp_path_factory):
    source, verilog = Path(rcaam.sim.export.__file__).with_name("harness.cpp"), exports("analog")

    def make(folder):
        flags = ("-CFLAGS", "-fPIC", "-LDFLAGS", "-shared -Wl,-Bsymbolic")
        tools.verilate(folder, [verilog, source], *flags, top=verilog.stem)

    harness = c.CDLL(
        str(tools.cached("export", verilog.read_text() + source.read_text(), make) / "obj_dir/model")
    )
    harness.bus_open.restype = c.c_void_p
    wrapped = {name: firmware_of(m) for name, m in models.items()} | {"sample": SAMPLE, "twins": TWINS}
    wrapped["crowded"] = replace(SAMPLE, labels=tuple(map(str, range(4098))))
    return compiled(tmp_path_factory.mktemp("driver"), wrapped), harness


@pytest.fixture
def rig(libraries):
    rig = Rig(*libraries)
    assert rig.call("load", "main", 0) == OK
    yield rig
    rig.harness.bus_close(rig.core)


@pytest.mark.parametrize("name", ["main", "short", "levels"])
def test_the_driver_answers_as_classify_does(name, rig, models):
    model, rng = models[name], np.random.default_rng(3)
    stored = model.features.repeat(20, axis=0)
    rows = stored + rng.normal(size=stored.shape) * rng.uniform(0, 4, (len(stored), 1))
    rows[:2] = [[0], [1.5]]
    answers = model.classify(rows)
    assert set(answers.labels) >= set(model.labels)
    assert rig.call("load", name, RANKING) == OK
    recall, found = answers.recall, rig.result
    from_integers = model.classify(clipped(model.encoder.sampler, rows)).recall.label
    for k, (row, integers) in enumerate(zip(rows, model.encoder.sampler.quantise(rows), strict=True)):
        assert rig.classify(row, name) == OK
        assert (found.name and found.name.decode(), found.label) == (answers.labels[k], recall.label[k])
        assert (found.iterations, found.settled) == (recall.iterations[k], recall.settled[k])
        assert 1 - 2 * found.score / model.memory.width == pytest.approx(recall.match[k])
        assert (found.ranked, found.row, found.runner_up) == (1, recall.row[k], recall.runner_up[k])
        assert found.runner_up_name.decode() == model.labels[found.runner_up]
        assert 2 * found.lead / model.memory.width == pytest.approx(recall.margin[k])
        assert rig.call("classify", name, integers.ctypes, c.byref(found)) == OK
        assert found.label == from_integers[k] or (k < 2 and model.encoder.sampler.normalisation == "none")


def test_the_state_comes_only_when_it_is_switched_on(rig, model):
    query, state = packets.pack_bits(~model.memory.rows[:1] ^ (np.arange(72) > 9)), np.zeros(2, np.uint64)
    assert rig.call("query", "main", query.ctypes, c.byref(rig.result), state.ctypes) == STREAM
    assert rig.call("load", "main", STATE | RANKING) == OK
    assert rig.call("query", "main", query.ctypes, c.byref(rig.result), state.ctypes) == OK
    assert state.tolist() == packets.pack_bits(model.memory.rows[:1])[0].tolist()
    assert rig.classify(model.features[0]) == OK


def test_a_query_far_outside_the_training_range_is_unknown(rig, models):
    model = models["short"]
    far = model.features[0] + 100 * np.abs(model.features).max()
    assert fixed.recall(model.memory, model.encode(far[None])).label[0] != UNKNOWN
    assert rig.call("load", "short", 0) == OK
    assert rig.classify(far, "short") == OK and rig.result.name is None


def rows_in(rig, name):
    """What the core holds, read back."""
    found = {}
    for place in range(rig.driver.rcaam_rows(c.byref(rig.bus)) + 1):
        label, bits = c.c_int(), np.zeros((1, 2), np.uint64)
        if (status := rig.call("fetch", name, c.c_size_t(place), c.byref(label), bits.ctypes)) != REFUSED:
            assert status == OK
            found[place] = label.value, packets.unpack_bits(bits, 72)[0].tolist()
    return found


@pytest.mark.parametrize("name", ["sample", "twins"])
def test_what_is_taught_is_what_the_golden_model_holds_and_answers(name, rig):
    model = {"sample": SAMPLE, "twins": TWINS}[name]
    rng, shelf, row = np.random.default_rng(7), Shelf.of(model.memory), c.c_size_t()
    new = model.front.sampler.quantise(rng.normal(size=(2, 12)))
    old = model.front.sampler.quantise(model.examples)
    assert rig.call("load", name, RANKING) == OK
    for samples, label in ((new[0], 2), (new[1], UNKNOWN), (old[1], 2), (new[0], 0), (None, 4), (None, 0)):
        if samples is None:
            shelf = shelf.retire(label)
            assert rig.call("retire", name, c.c_size_t(label)) == OK
        else:
            shelf, place = shelf.store(model.front.encode_integers(samples[None])[0], label)
            assert rig.call("learn", name, samples.ctypes, label, c.byref(row)) == OK and row.value == place
        memory, queries = shelf.memory, np.vstack([new, old])
        held = zip(memory.labels.tolist(), memory.rows.tolist(), strict=True)
        assert rows_in(rig, name) == dict(zip(shelf.places.tolist(), held, strict=True))
        recall = shelf.numbered(fixed.recall(memory, model.front.encode_integers(queries)))
        for k, query in enumerate(queries):
            assert rig.call("classify", name, query.ctypes, c.byref(rig.result)) == OK
            assert (rig.result.label, rig.result.row) == (recall.label[k], recall.row[k])
    assert rig.classify(np.arange(24.0)) == NOT_LOADED


def test_a_lesson_that_cannot_be_taught_changes_nothing(rig, model):
    def learn(samples, label=1, name="sample"):
        return rig.call("learn", name, samples.ctypes, label, c.byref(row))

    row, new = c.c_size_t(), np.random.default_rng(8).integers(-999, 999, (5, 24), np.int16)
    assert learn(new[0], name="main") == REFUSED and learn(new[0]) == NOT_LOADED
    assert rig.call("load", "sample", 0) == OK and [learn(samples) for samples in new[:3]] == [OK] * 3
    before = rows_in(rig, "sample")
    assert [learn(new[3]), learn(new[0], 4), learn(new[0], -2), learn(0 * new[0])] == [FULL, *[REFUSED] * 3]
    assert rig.call("retire", "sample", c.c_size_t(12)) == REFUSED and rows_in(rig, "sample") == before
    assert [rig.call("retire", "sample", c.c_size_t(5)) for _ in range(2)] == [OK, REFUSED]
    assert learn(new[3]) == OK and row.value == 5
    assert rig.call("classify", "sample", new[3].ctypes, c.byref(rig.result)) == OK and not rig.result.ranked
    parts = 4 * registers.PARTS.address
    rig.tamper("read", lambda core, offset: 0 if offset == parts else rig.real["read"](core, offset))
    assert learn(new[4]) == rig.call("listen", "sample", 1) == rig.call("load", "sample", RANKING) == NO_PART


def test_a_label_too_large_for_a_lesson_does_not_become_its_action(rig):
    samples = np.arange(12, dtype=np.int16)
    assert rig.call("load", "crowded", 0) == OK
    before = rows_in(rig, "crowded")
    for label in (4, 4095, 4096, 4097):
        assert rig.call("learn", "crowded", samples.ctypes, label, None) == REFUSED
    assert rows_in(rig, "crowded") == before


def test_a_core_whose_rows_are_all_retired_knows_nothing_and_learns_again(rig):
    samples = SAMPLE.front.sampler.quantise(SAMPLE.examples)[0]
    assert rig.call("load", "sample", 0) == OK
    assert [rig.call("retire", "sample", c.c_size_t(row)) for row in range(9)] == [OK] * 9
    assert rig.call("classify", "sample", samples.ctypes, c.byref(rig.result)) == OK
    assert rig.result.label == UNKNOWN
    assert rig.call("learn", "sample", samples.ctypes, 3, None) == OK
    assert rig.call("classify", "sample", samples.ctypes, c.byref(rig.result)) == OK and rig.result.label == 3


@pytest.mark.parametrize("failure", [NOT_LOADED, STREAM, NOT_FINITE])
def test_a_failure_keeps_nothing_of_the_result_before(failure, rig, model):
    row, found = model.features[0], rig.result
    assert rig.call("load", "main", RANKING) == OK and rig.classify(row) == OK and found.runner_up_name
    if failure == NOT_LOADED:
        rig.harness.bus_reset(rig.core)
    rig.tamper("receive", lambda *_: 0)
    assert rig.classify(row * np.nan if failure == NOT_FINITE else row) == failure
    assert (found.label, found.name, found.runner_up, found.runner_up_name) == (UNKNOWN, None) * 2
    assert not any((found.ranked, found.lead, found.settled, found.iterations, found.cycles))


def test_events_come_through_the_registers_on_irq(rig):
    def play(samples, pace=0):
        found, event = [], Event()
        irq = rig.harness.bus_play(rig.core, samples.ctypes, c.c_size_t(len(samples)), pace)
        while (status := rig.call("next_event", "sample", c.byref(event))) != NO_EVENT:
            assert status == OK and event.name.decode() == str(event.label)
            found.append(events.Event(event.start, event.label, event.score, event.overrun).pack())
        assert irq == bool(found) and not rig.harness.bus_play(rig.core, None, c.c_size_t(0), 0)
        return found, rig.driver.rcaam_overruns(c.byref(rig.bus))

    playback = vectors.playback(SAMPLE, SAMPLE.feed(PROFILES["analog"]), 3)
    samples = np.array(playback.samples, np.uint16)
    assert rig.call("listen", "main", 1) == REFUSED and len(playback.events) == 3
    assert rig.call("load", "sample", 0) == OK and rig.call("listen", "sample", 1) == OK
    assert play(samples) == (playback.events, 0)
    assert rig.classify(SAMPLE.examples[0], "sample") == BUSY
    assert rig.call("listen", "sample", 1) == OK and play(np.tile(samples, 8), pace=1)[1] > 0
    assert rig.call("listen", "sample", 0) == OK and rig.classify(SAMPLE.examples[0], "sample") == OK


def test_a_time_stamp_that_wraps_is_restored(rig):
    model, event = c.byref(c.c_char.in_dll(rig.driver, "sample_model")), Event(start=2**38 - 5)
    beat = c.c_uint64(events.Event(2**38 + 7, 2, 9, True).pack())
    assert rig.driver.rcaam_unpack_event(model, beat, c.byref(event)) == OK
    assert (event.start, event.label, event.score, event.overrun) == (2**38 + 7, 2, 9, 1)


def test_a_model_that_is_not_there_gives_no_label(rig, model):
    row = model.features[0]
    assert rig.classify(row) == OK and rig.result.name
    assert rig.classify(row, "levels") == NOT_LOADED and rig.result.name is None
    rig.harness.bus_reset(rig.core)
    assert rig.classify(row) == NOT_LOADED
    assert rig.call("load", "wide", 0) == TOO_BIG
    assert rig.classify(row, "wide") == NOT_LOADED
    rig.tamper("read", lambda *_: 0xFFFFFFFF)
    assert rig.call("load", "main", 0) == NO_CORE


@pytest.mark.parametrize("copies", [0, 2])
@pytest.mark.parametrize("position", [2, 20, 150])
def test_a_lost_or_repeated_word_fails_the_load_and_not_the_next(position, copies, rig, model):
    written = []

    def write(*arguments):
        for _ in range(copies if len(written) == position else 1):
            rig.real["write"](*arguments)
        written.append(arguments)

    rig.tamper("write", write)
    assert rig.call("load", "main", 0) in (CORRUPT, TOO_BIG)
    assert rig.classify(model.features[0]) == NOT_LOADED
    rig.tamper("write")
    assert rig.call("load", "main", 0) == OK and rig.classify(model.features[0]) == OK


def test_a_failed_query_does_not_answer_the_next(rig, model):
    def next_is_right():
        assert rig.result.name is None
        rig.tamper("send")
        rig.tamper("receive")
        assert rig.classify(model.features[-1]) == OK and rig.result.label == model.memory.labels[-1]

    first = model.features[0]
    rig.tamper("receive", lambda *_: 0)
    assert rig.classify(first) == STREAM
    next_is_right()
    rig.tamper("send", lambda core, beats, count: rig.real["send"](core, beats, count - 1))
    assert rig.classify(first) == MALFORMED
    next_is_right()
    for bad in (np.nan, np.inf):
        assert rig.classify(np.append(first[1:], bad)) == NOT_FINITE
        next_is_right()
    unread = packets.pack_bits(model.memory.rows[:1])
    rig.real["send"](rig.core, unread.ctypes.data, unread.size)
    assert rig.classify(first) == BUSY
    assert rig.call("load", "main", 0) == OK
    next_is_right()


def test_the_exported_files_compile_as_c_and_their_headers_as_cpp(exports):
    folder = exports("axi4-lite").parent
    subprocess.run([*GCC, "-ffreestanding", "-fsyntax-only", *folder.glob("*.c")], check=True)
    subprocess.run(
        ["g++", "-Wall", "-Werror", "-fsyntax-only", "-xc++", folder / "rcaam_model.h"], check=True
    )
