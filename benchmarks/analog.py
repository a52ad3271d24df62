"""The figures of docs/reference/samples.md: raw samples through the analog profile's RTL."""

from bisect import bisect_left

import numpy as np

from rcaam.fitting import Options, fit
from rcaam.golden.encoders import Convolution, Counts, Floats, Sampler
from rcaam.golden.encoders.projection import random_frame
from rcaam.golden.encoders.sections import MAX_FEATURES
from rcaam.golden.events import Listening, Samples
from rcaam.golden.layout import packets, registers
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.layout.timing import Timing, check_results
from rcaam.golden.layout.transactions import Read, choose
from rcaam.golden.recall import UNKNOWN, Memory, Settings
from rcaam.golden.signals import aircraft
from rcaam.golden.signals.patterns import SNR_LEVELS, add_noise
from rcaam.model import Model
from rcaam.readers import Table
from rcaam.sim.drivers.steps import Hear, Wait
from rcaam.sim.rtl import RtlCore

ANALOG, HZ = PROFILES["analog"], 110e6
DATA = aircraft.load()
ROWS, LABELS = DATA.time_patterns[DATA.stored], DATA.labels[DATA.stored]
TRIALS = 30
MODELS = {
    "projection": ({}, -4),
    "ad": ({"network": "ad"}, -5.5),
    "ad12-GI": ({"network": "ad", "order": 1, "stability": 2, "gain": "plain", "decoder": "gi"}, -5.5),
    "gray7": ({"encoder": "gray7"}, 3),
    "johnson5": ({"encoder": "johnson5"}, 3),
}
"""Each one's options, and the SNR at which it is tried."""
WORST_CONVOLUTIONS = ((1, 128, 8), (1, 1024, 12), (3, 682, 12))
"""Channels, samples in each, and the most dilations that `fit` uses at that length."""


def fitted(rows: Floats = ROWS, **options: object) -> Model:
    names = [DATA.names[label] for label in np.resize(LABELS, len(rows))]
    return fit(Table(rows, names), Options.from_flags(options))


def adc(signals: Floats, bits: int = 12, decibels: float = 0) -> Samples:
    """One gain for all rows, with the largest sample that far below full scale."""
    scale = (2 ** (bits - 1) - 1) * 10 ** (-decibels / 20) / np.abs(signals).max()
    return np.rint(signals * scale).astype(np.int16)


def noisy(snr: float) -> Floats:
    return add_noise(np.tile(ROWS, (TRIALS, 1)), snr, np.random.default_rng(0))


def unaligned(copies: int, seed: int) -> Floats:
    """The echoes at 20 dB, each starting anywhere in the first 29 of 128 samples."""
    rng, padded = np.random.default_rng(seed), np.pad(np.tile(ROWS, (copies, 1)), ((0, 0), (0, 28)))
    return add_noise(np.array([np.roll(row, rng.integers(29)) for row in padded]), 20, rng)


def rates(timing: Timing) -> str:
    cycles = timing.cycles_per_query
    return f"{cycles:.1f} cycles, {HZ / cycles:,.0f} a second, latency {timing.latency_cycles:.0f}"


def on_the_rtl(model: Model, signals: Floats) -> str:
    raw = model.front.sampler.normalisation != "none"
    samples = adc(signals) if raw else model.front.sampler.quantise(signals)
    with RtlCore(model.memory, ANALOG, state=False, front=model.front) as core:
        assert core.feed.on_chip
        found = core.recall(samples)
        check_results(found, core.feed.recall(samples))
        timing = Timing(core.cycles_per_query(samples[:1000]), core.cycles_per_query(samples[:30], window=1))
    return f"{np.mean(found.label == np.resize(LABELS, len(samples))):.1%} correct, {rates(timing)}"


def listening_period(model: Model, signals: Floats) -> int:
    """The fewest clocks from one sample to the next at which a window at every sample has no overrun.

    256 means more than 255.
    """
    listening, samples = Listening(ROWS.shape[1], 1, 50, 0.5), adc(signals[:5]).ravel()

    def overruns(period: int) -> int:
        with RtlCore(model.memory, ANALOG, front=model.front, listening=listening) as core:
            core.run(choose(packets.CoreOptions(listen=True)))
            return int(core.run([Wait(100), Hear(samples, 1000, period), Read(registers.OVERRUNS)])[-1])

    return bisect_left(range(256), True, lo=32, key=lambda period: overruns(period) == 0)


def worst_convolution(channels: int, length: int, dilations: int) -> str:
    """The features that take the most passes: every channel and dilation has one, and the first the rest."""
    rng, groups = np.random.default_rng(0), channels * dilations
    channel, dilation = np.divmod((np.arange(MAX_FEATURES) - MAX_FEATURES + groups).clip(0), dilations)
    kernel, padded, threshold = rng.integers([[84], [2], [5000]], size=(3, MAX_FEATURES))
    counts = Counts(channels, channel, dilation + 1, kernel, padded, threshold)
    sampler, signals = Sampler.plain(channels * length, "standard"), rng.normal(size=(40, channels * length))
    directions = rng.standard_normal((64, MAX_FEATURES))
    origin = directions @ counts.count(*sampler.prepare(signals)).mean(axis=0)
    encoder = Convolution.from_real(sampler, counts, directions, origin, random_frame(ANALOG.bits, 64, 0))
    memory = Memory(encoder.encode(signals), np.arange(len(signals)), Settings(decoder="winner"))
    with RtlCore(memory, ANALOG, front=encoder) as core:
        one, many = (count * core.cycles_per_query(adc(signals[:count])) for count in (1, 6))
    return rates(Timing((many - one) / 5, one))


def across_gain(model: Model, bits: int) -> str:
    feed, loud = Feed(model.memory, ANALOG, model.front), noisy(10)
    noise = np.random.default_rng(1).standard_normal(loud.shape)
    labels, strangers = (
        np.array([feed.recall(adc(signals, bits, decibels)).label for decibels in range(0, 25, 6)])
        for signals in (loud, noise)
    )
    changed, rejected = (labels != labels[0]).any(axis=0).mean(), (strangers == UNKNOWN).mean(axis=1).min()
    return f"{changed:.2%} of labels change, at least {rejected:.1%} of noise is unknown"


def against_floats(model: Model) -> str:
    same = [
        np.mean(np.equal(*(model.classify(noisy(snr), way).recall.label for way in ("fixed", "exact"))))
        for snr in SNR_LEVELS
    ]
    return f"{np.mean(same):.2%} the same label, {min(same):.2%} at the worst noise level"


def main() -> None:
    for name, (options, snr) in MODELS.items():
        model, rejecting = fitted(**options, reject="off"), fitted(**options)
        print(f"{name}, as {type(model.front).__name__} with {model.memory.settings}")
        print(f"  RTL at {snr} dB: {on_the_rtl(model, noisy(snr))}")
        print(f"  listening at every sample: {listening_period(rejecting, noisy(snr))} cycles a window")
        for bits in (12, 8):
            print(f"  24 dB of gain, {bits} bits: {across_gain(rejecting, bits)}", flush=True)
        if model.memory.settings.analog:
            print(f"  against floating point: {against_floats(model)}")
    model = fitted(unaligned(6, 0), front_end="convolution", reject="off")
    print(f"convolution, on unaligned echoes: {on_the_rtl(model, unaligned(3, 1))}")
    for shape in WORST_CONVOLUTIONS:
        print(f"  worst for {shape[0]} x {shape[1]} samples: {worst_convolution(*shape)}", flush=True)


if __name__ == "__main__":
    main()
