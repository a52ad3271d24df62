"""The recipes and networks that may compete, given the options. Each list has its likeliest first."""

from dataclasses import replace

import numpy as np

from rcaam.fitting import kernels
from rcaam.fitting.metrics import METRICS
from rcaam.fitting.options import Options
from rcaam.fitting.recipes import LIFT, MIN_DIRECTIONS, Recipe
from rcaam.fitting.views import View
from rcaam.golden.encoders import CODES, LevelCode
from rcaam.golden.encoders.sections import MAX_DIRECTIONS, largest_matrices
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import Geometry, cost_bits_needed
from rcaam.golden.recall import Memory, Settings

NEAREST = Settings("fi", 64, 1, gain="rectified", decoder="winner")
"""Nearest neighbour. At this order the best row nearly always dominates at once."""
_SIGNAL_SAMPLES = 24
"""A shorter row is a handful of measurements, with nothing to convolve."""


def recipes(view: View, options: Options, binary: bool, templates: bool) -> list[Recipe]:
    """One recipe for each kind of encoder and each way of normalising. `variants` gives the rest."""
    width, normalisations = view.features.shape[1], _normalisations(view, options, binary)
    if options.encoder == "bits" or options.encoder in CODES:
        bits = width if options.encoder == "bits" else 3 * width
        if options.bits not in (None, bits):
            raise InputError(f"{options.encoder} makes {bits} bits of {width} samples, not {options.bits}")
        return [Recipe(options.encoder, normalisations[0])]
    thermometers = [Recipe("thermometer", normalisation) for normalisation in normalisations]
    if options.encoder == "thermometer":
        return thermometers

    # A kernel's weights sum to zero, so `energy` would differ from `standard` only at the ends.
    distinct = [kind for kind in reversed(normalisations) if kind != "energy"] or normalisations
    convolutions = [Recipe("convolution", kind, "strong", lift=LIFT) for kind in distinct]
    length = width // view.channels if view.channels else 0
    if options.front_end == "convolution":
        if length < kernels.KERNEL_SAMPLES:
            raise InputError(f"a convolution needs {kernels.KERNEL_SAMPLES} samples a channel, not {length}")
        return convolutions

    found = []
    free = options.front_end != "none" and options.may_choose_features
    if free and length >= _SIGNAL_SAMPLES and not binary and not templates:
        found += convolutions
    fits = options.bits == width if options.bits else width <= options.width
    if binary and fits and normalisations == ("none",):
        found.append(Recipe("bits", "none"))
    for kind in normalisations:
        if templates and kind != "none":
            found += [Recipe("projection", kind, centring=centring) for centring in (1, 0.5, 0)]
        else:
            found += [Recipe("projection", kind, "gentle", scaled, lift=LIFT) for scaled in (False, True)]
    if view.channels and not templates:
        found += thermometers
    found = [recipe for recipe in found if options.encoder in ("auto", recipe.encoder)]
    return _on_the_chip(found, options.geometry, width) if options.chip_takes_samples else found


def _on_the_chip(found: list[Recipe], chip: Geometry, width: int) -> list[Recipe]:
    """Those that the chip's sample stages can run, each projection with as many directions as they hold."""
    room = max((rows for rows, columns in largest_matrices(chip) if width <= columns), default=0)
    able = [recipe for recipe in found if recipe.encoder == "convolution" and chip.counters]
    if room:
        directions = min(room, MAX_DIRECTIONS)
        able += [replace(recipe, directions=directions) for recipe in found if recipe.encoder == "projection"]
    if not able or width > chip.samples:
        raise InputError(
            f"the chip cannot encode rows of {width:,} samples: leave --profile out, and the host will"
        )
    return able


def _normalisations(view: View, options: Options, binary: bool) -> tuple[str, ...]:
    """Rows that come normalised say that their level means nothing, so the model must ignore it too."""
    features = view.features
    if view.front_end and view.front_end.normalisation:
        return ("none",)
    if options.normalisation != "auto":
        return (options.normalisation,)
    if options.analog or options.encoder in CODES:
        return (LevelCode.normalisation_for(features),)
    if binary or features.shape[1] < 3:
        return ("none",)
    lengths = np.linalg.norm(features, axis=1)
    if len(features) > 1 and np.ptp(lengths) > 0.005 * np.sqrt(features.var(axis=0).sum()):
        return ("energy", "none", "standard")
    centred = np.abs(features.sum(axis=1)).max() < 1e-3 * lengths.max() * np.sqrt(features.shape[1])
    return ("standard",) if centred else ("energy", "standard")


def variants(view: View, recipe: Recipe, templates: bool) -> list[Recipe]:
    """The same features through other metrics."""
    metrics = {
        "thermometer": ["relevance"],
        "convolution": ["gentle", "discriminant"],
        "projection": ["gentle"] if templates else list(METRICS),
    }
    found = [replace(recipe, metric=metric) for metric in metrics.get(recipe.encoder, [])]
    if recipe.encoder == "projection" and not templates and view.features.shape[1] >= 2 * MIN_DIRECTIONS:
        found.append(replace(recipe, metric="plain", denoised=True))
    return found


def networks(options: Options, memory: Memory) -> list[Settings]:
    """The settings that obey the options, and that the target holds with these rows if any do."""
    sharp_to_blunt = (NEAREST.order, 16, 8)
    if options.network == "auto":
        menu = [replace(NEAREST, order=order) for order in (*sharp_to_blunt, 4)]
    else:
        menu = [
            Settings(options.network, order, gain=gain, decoder=decoder)
            for order in ((2,) if options.network == "ecam" else sharp_to_blunt)
            for gain in (("rectified",) if options.order is None else ("rectified", "offset"))
            for decoder in ("winner", "gi")
        ]
    menu = list(dict.fromkeys(replace(settings, **options.settings) for settings in menu))
    target = options.geometry

    def held(settings: Settings) -> bool:
        cost_bits = cost_bits_needed(replace(memory, settings=replace(settings, decoder="winner")))
        decodes = settings.decoder != "gi" or memory.label_count <= target.gi_labels
        return decodes and cost_bits <= target.cost_bits

    menu = list(filter(held, menu)) or menu
    # The `winner` decoder names the nearest row at any order, so the quickest will do.
    return menu[:1] if options.network == "auto" and menu[0].decoder == "winner" else menu
