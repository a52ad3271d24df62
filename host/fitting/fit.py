"""From labelled examples to a model."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rcaam.fitting import encoders, networks, recipes
from rcaam.fitting.assessment import assess
from rcaam.fitting.networks import HeldOut, Library
from rcaam.fitting.options import Options
from rcaam.fitting.probes import Probes
from rcaam.fitting.recipes import Learner
from rcaam.fitting.rows import most_useful
from rcaam.golden import grnn
from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import MAX_LABELS, PROFILES
from rcaam.golden.recall import Ints
from rcaam.model.model import Model, is_flat, to_features
from rcaam.readers import Table
from rcaam.readers.table import Expect, as_samples, check_length, label_text
from rcaam.threads import one_thread

if TYPE_CHECKING:
    from rcaam.frontends import FrontEnd


def fit(table: Table, options: Options | None = None, front_end: "FrontEnd | None" = None) -> Model:
    """The same rows and options always give the same model."""
    options = options or Options()
    samples = table.samples if front_end else as_samples(table.samples, options.encoder == "bits")
    if table.labels is None or not len(table) or len(table.labels) != len(table):
        raise InputError("fitting needs rows, each with a label")
    if front_end:
        front_end.fit(samples)
    model = fit_features(replace(table, samples=to_features(front_end, samples)), options, front_end)
    return replace(model, length=samples.shape[1])


def fit_features(table: Table, options: Options, front_end: "FrontEnd | None") -> Model:
    """The same, from rows that have been through the fitted front end."""
    with one_thread():
        return _fit(table, options, front_end)


def _fit(table: Table, options: Options, front_end: "FrontEnd | None") -> Model:
    features = as_samples(table.samples, options.encoder == "bits")
    check_length(features.shape[1], Expect())
    binary = bool(np.all((features == 1) | (features == (-1 if features.min() == -1 else 0))))
    flat, length = is_flat(features), features.shape[1]
    # Among a handful of measurements, equal values are an ordinary row rather than a dead signal.
    flat_is_unknown = not binary and (length >= 16 or (length >= 4 and not flat.any()))
    usable = np.flatnonzero(~(flat & flat_is_unknown))
    if not len(usable):
        raise InputError("every row is empty or constant")
    features = features if len(usable) == len(table) else features[usable]
    names, labels = number_labels([label_text(label) for label in np.array(table.labels, object)[usable]])
    most = _most_rows(options, len(labels), len(names))

    probes = Probes(features, labels, binary, front_end)
    width = options.bits or PROFILES["default"].bits
    menu = recipes.candidates(options, features, binary, probes.echoes)
    recipe = encoders.choose(menu, features, labels, probes, width, options.reject == "auto")
    library = Library(Learner(features, labels).encoder(recipe, width), features, labels)
    kept = most_useful(library.codes, labels, most)
    library = library.subset(kept)
    held_out = HeldOut(recipe, width, features, labels, most)
    settings = networks.choose(networks.candidates(options, library), held_out)
    settings, report = assess(options.reject, settings, recipe, library, kept, held_out, probes)
    report |= {"unstored_rows": len(usable) - len(kept), "flat_rows": len(table) - len(usable)}

    aspects = None if table.aspects is None or np.isnan(table.aspects).all() else table.aspects[usable[kept]]
    return Model(
        library.encoder,
        library.memory(settings),
        names,
        library.features,
        aspects,
        smoothing_for(library, aspects),
        front_end=front_end,
        length=length,
        columns=table.columns,
        flat_is_unknown=flat_is_unknown,
        flags=options.given,
        report=report,
    )


def number_labels(labels: list[str]) -> tuple[tuple[str, ...], Ints]:
    """The sorted names, and each row's place among them."""
    numbers = {name: number for number, name in enumerate(sorted(set(labels)))}
    if len(numbers) > MAX_LABELS:
        raise InputError(f"{len(numbers):,} different labels, over the limit of {MAX_LABELS:,}")
    if "" in numbers:
        raise InputError(f"row {labels.index('') + 1}: the label is missing")
    return tuple(numbers), np.array([numbers[label] for label in labels], np.int64)


def smoothing_for(library: Library, aspects: Floats | None) -> grnn.Smoothing | None:
    if aspects is None:
        return None
    return grnn.fit_smoothing(library.encoder.sampler.points(library.features), library.labels, aspects)


def _most_rows(options: Options, rows: int, labels: int) -> int:
    if isinstance(options.rows, str):
        return rows if options.rows == "all" else max(PROFILES["default"].rows, labels)
    if options.rows < labels:
        raise InputError(f"{labels} labels need at least as many rows, not {options.rows}")
    return options.rows
