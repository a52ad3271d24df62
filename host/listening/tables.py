"""How a model that was fitted on a table listens."""

from dataclasses import replace

import numpy as np

from rcaam.fitting.menu import NEAREST
from rcaam.golden.errors import InputError
from rcaam.golden.events import DC_FRACTION_BITS, Listening
from rcaam.golden.layout.geometry import PROFILES
from rcaam.model.model import Model, memory_of

ONE_PASS = replace(NEAREST, network="ad", limit=1)
"""Nearest neighbour on the correlations. Nothing is quicker."""
FALSE_EVENTS = 1e-8
"""The chance that a window of white noise passes the threshold of a correlation."""
_FALSE_EVENTS_WITH_BITS = 3e-7
"""Bits leave less room between noise and a weak signal."""
_NOISE_SAMPLES = 2**21
_HOPS = 16
"""The hops in a window, if the model's features forgive a shift."""


def as_listener(model: Model) -> Model:
    """The model itself if it already listens. Otherwise, one whose window is a row of its table.

    A correlation finds a weak signal far better than bits do, so plain rows go to the `ad` network unless the
    user chose another, or only that other fits the chip.
    """
    if model.listening:
        return model
    if model.front_end is None and not model.memory.settings.analog:
        memory = memory_of(model.memory.rows, model.memory.labels, ONE_PASS)
        analog = replace(model, memory=memory, centred=True)
        chosen = {"network", "encoder", "front_end"} & set(model.flags) or on_chip(model) > on_chip(analog)
        model = model if chosen and model.normalisation != "none" else analog
    window = model.schema.length
    assert window is not None
    if model.schema.ragged and model.front_end and model.front_end.any_length:
        window = round(model.report.get("usual_length", window / 2))
    forgiving = model.front_end is not None or model.front.name == "convolution"
    hop = max(window // _HOPS, 1) if forgiving else 1
    dc_shift = 0 if model.schema.iq else min(window.bit_length() + 3, DC_FRACTION_BITS)
    threshold = _noise_threshold(model)
    listening = Listening(window, hop, window, threshold, dc_shift, rate=model.schema.rate or 0)
    return with_listening(model, listening)


def rule_of(model: Model) -> Listening:
    """How a listener listens. It must know its rate."""
    if not (model.listening and model.listening.rate):
        raise InputError("the model needs a sample rate to listen: add --rate")
    return model.listening


def with_listening(model: Model, listening: Listening) -> Model:
    """The memory's own threshold is set to match, or it could turn away a window that listening wants."""
    settings = replace(model.memory.settings, reject=listening.threshold)
    return replace(model, memory=replace(model.memory, settings=settings), listening=listening)


def on_chip(model: Model) -> bool:
    """Whether the analog profile can listen with it unaided."""
    chip, schema = PROFILES["analog"], model.schema
    plain = model.front_end is None and schema.width == schema.length and model.normalisation != "none"
    return plain and chip.holds(model.memory) and model.front.obstacle(chip) is None


def _noise_threshold(model: Model) -> float:
    """Noise's best matches have about a Gaussian tail, which is followed far beyond a sample."""
    width = model.schema.width
    assert width is not None
    count = min(max(_NOISE_SAMPLES // width, 200), 20_000)
    matches = model.classify(np.random.default_rng(0).standard_normal((count, width))).recall.match
    wanted = FALSE_EVENTS if model.memory.settings.analog else _FALSE_EVENTS_WITH_BITS
    chances = np.r_[np.geomspace(0.5, 10 / count, 12), wanted]
    deviations = np.sqrt(-2 * np.log(chances / len(model.memory.rows)))
    tail = np.arctanh(np.quantile(matches, 1 - chances[:-1]).clip(-0.999, 0.999))
    return round(float(np.tanh(np.polyval(np.polyfit(deviations[:-1], tail, 1), deviations[-1]))), 3)
