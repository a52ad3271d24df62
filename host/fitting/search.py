"""The whole search for a model.

1. Score a few recipes for each view of the examples: their samples, or what a front end makes of them.
2. Try the other metrics on the best two, and keep the best recipe.
3. Learn the encoder from all the examples, and store the most useful rows.
4. Build the same model without some rows, and use those rows to choose the network and set the threshold.

Only the last step reads `--reject`, so that flag never changes the encoder.
"""

from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from rcaam import frontends
from rcaam.fitting import menu, views
from rcaam.fitting.assessment import Assessment
from rcaam.fitting.building import Builder, HeldOut, running
from rcaam.fitting.examples import Examples, is_binary
from rcaam.fitting.options import Options
from rcaam.fitting.probes import Probes
from rcaam.fitting.recipes import Recipe
from rcaam.fitting.rows import POOL, affordable
from rcaam.fitting.trial import TRIAL_ROWS, Trial
from rcaam.fitting.views import View
from rcaam.frontends import FrontEnd
from rcaam.golden.errors import InputError
from rcaam.golden.recall import Settings
from rcaam.model.model import Model
from rcaam.output import progress
from rcaam.readers import Table
from rcaam.threads import one_thread

Candidate = tuple[View, Recipe]

_QUICKER = 0.004
"""The lead that convolution needs over the plain samples, which are many times quicker."""
_OFF_CENTRE = 0.025
"""The lead that keeping some of the mean needs among magnitudes, where it makes strangers look familiar."""


def fit(
    table: Table,
    options: Options | None = None,
    front_end: FrontEnd | None = None,
    background: ArrayLike | None = None,
) -> Model:
    """The same rows and options always give the same model.

    `front_end` is an unfitted one to use. `background` holds rows of nothing there, laid out as the table's.
    """
    options = options or Options()
    if front_end is None and options.front_end in frontends.FOR_TABLES:
        front_end = frontends.create(options.front_end)
    examples = Examples.of(table, background, options.encoder == "bits" and not front_end)
    with one_thread():
        if front_end:
            features = View.fitting(examples, front_end, options).features
            examples = replace(examples, samples=features, front_end=front_end)
        model = search(examples, options)
    if table.lengths is not None:
        model.report["usual_length"] = float(np.median(table.lengths))
    return model


def search(given: Examples, options: Options, fair: bool = True) -> Model:
    """`fair` is False if the examples were picked for being typical. They then give no expected accuracy."""
    dead = given.dead()
    examples = given if dead is None else given.subset(np.flatnonzero(~dead))
    if not examples.labelled:
        raise InputError("every row is empty or constant")
    most_rows = options.most_rows(len(examples), len(np.unique(examples.labels)))
    grouped = pool = examples.cut(max(POOL, 2 * len(examples.names)))
    if pool.known_groups and not pool.folds(2, seed=0):  # each label lies in one group
        pool, fair = pool.ungrouped(), False

    view, recipe, probes = _choose_recipe(pool, options)
    builder = Builder(pool, view, recipe, options.width, most_rows, flat_is_unknown=dead is not None)
    tuned = probes.at_snr and len(pool) <= TRIAL_ROWS and not options.analog
    model, kept = builder.thinned(builder.model(drill=probes.drill() if tuned else None))
    held_out = HeldOut(builder)
    model = running(model, _choose_network(menu.networks(options, model.memory), held_out))
    assessment = Assessment(model, builder, held_out, probes)
    threshold = assessment.threshold() if options.threshold is None else options.threshold

    # If there is room for more rows than could be compared, a sample of them all is stored instead.
    stored = examples.cut(most_rows) if len(pool) < min(most_rows, len(examples)) else grouped.subset(kept)
    features = View.of(stored, view.front_end).features
    model = running(model, replace(model.memory.settings, reject=threshold))
    model = model.with_rows(features, stored.labels, stored.names, stored.known_aspects, stored.known_groups)
    report = assessment.report(threshold, fair)
    report |= {"unstored_rows": examples.labelled - stored.labelled, "flat_rows": len(given) - len(examples)}
    model = replace(model, front_end=view.front_end, schema=given.schema, flags=options.given, report=report)
    options.check(model)
    return model


def _choose_recipe(examples: Examples, options: Options) -> tuple[View, Recipe, Probes]:
    """The view is of all the examples, though only some of them may have chosen it."""
    some = examples.cut(max(affordable(examples.samples, TRIAL_ROWS, 2**23), 3 * len(examples.names)))
    binary, swept = is_binary(some.samples), some.known_aspects is not None
    others = views.competing(some, options)
    first = next(others)
    probes = Probes(first.features, some.labels, binary, first.front_end, swept)
    trial = Trial(some, probes, options.width)
    rivals = chain([first], () if trial.templates else others)  # templates are best matched as they are
    candidates = [
        (view, each) for view in rivals for each in menu.recipes(view, options, binary, trial.templates)
    ]

    scores = {candidate: trial.score(*candidate) for candidate in progress(candidates, "trying encoders")}
    # Few rows cannot show which is best, so the kind that usually wins on such data starts a standard error
    # ahead: convolution on signals, and on measurements a projection of the values themselves.
    luck = float(np.sqrt((1 - max(scores.values()) + 1 / len(some)) / len(some)))

    def standing(candidate: Candidate) -> float:
        view, recipe = candidate
        if recipe.encoder == "convolution":
            return scores[candidate] + (luck - _QUICKER if view.ordered else -luck)
        if recipe.centring < 1 and not probes.at_snr:
            return scores[candidate] - _OFF_CENTRE
        return scores[candidate] - luck / 2 * ((view is not first) + (recipe.encoder == "thermometer"))

    for view, recipe in sorted(scores, key=standing, reverse=True)[:2]:
        for variant in menu.variants(view, recipe, probes.templates):
            if (view, variant) not in scores:
                scores[view, variant] = trial.score(view, variant) - luck / 4
    view, recipe = max(scores, key=standing)

    if view is not first:
        probes = Probes(view.features, some.labels, binary, view.front_end, swept=False)
    return view if some is examples else View.of(examples, view.front_end), recipe, probes


def _choose_network(candidates: list[Settings], held_out: HeldOut) -> Settings:
    """The first or else the quickest, among those that the most accurate one does not clearly beat."""
    if len(candidates) == 1 or not held_out:
        return candidates[0]
    recalls = [held_out.recall(settings) for settings in progress(candidates, "trying networks")]
    right = np.array([recall.label == held_out.truth for recall in recalls], int)
    behind = right[right.sum(axis=1).argmax()] - right
    # McNemar's test: a lead within 1.5 standard errors of the rows on which two disagree is luck.
    close = np.flatnonzero(behind.sum(axis=1) <= 1.5 * np.sqrt(np.abs(behind).sum(axis=1))).tolist()
    return candidates[0 if 0 in close else min(close, key=lambda index: recalls[index].iterations.mean())]
