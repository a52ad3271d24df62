"""A view of the examples is what an encoder is given: their samples, or what a front end makes of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from rcaam.fitting.examples import Examples, is_binary
from rcaam.fitting.options import Options
from rcaam.fitting.probes import is_ordered
from rcaam.fitting.recipes import Trainer
from rcaam.frontends import FrontEnd
from rcaam.frontends.returns import Magnitude
from rcaam.frontends.spectra import MIN_SAMPLES, LogSpectrum, Spectrogram
from rcaam.golden.encoders import Floats
from rcaam.golden.encoders.sampler import MAX_SAMPLES
from rcaam.golden.errors import InputError
from rcaam.golden.recall import Ints
from rcaam.model.model import features_of

_SOUND_SAMPLES = 4096
"""Longer recordings compete only as spectra."""


@dataclass(frozen=True, eq=False)
class View:
    front_end: FrontEnd | None
    features: Floats
    labels: Ints
    channels: int
    """The real channels in a row of features, or 0 if they are no longer samples that can be convolved."""

    @classmethod
    def of(cls, examples: Examples, front_end: FrontEnd | None) -> Self:
        """Through a fitted front end, unless the examples have been through theirs already."""
        schema, features = examples.schema, examples.samples
        if examples.front_end is None:
            features = features_of(front_end, schema, features)
        channels = schema.channels if isinstance(front_end, Magnitude) else 0 if front_end else schema.planes
        return cls(front_end, features, examples.labels, channels)

    @classmethod
    def fitting(cls, examples: Examples, front_end: FrontEnd, options: Options) -> Self:
        """Through a front end that learns from these examples."""
        if front_end.normalisation and options.normalisation != "auto":
            front_end.normalisation = options.normalisation
        front_end.fit(examples.samples, examples.schema)
        return cls.of(examples, front_end)

    @cached_property
    def trainer(self) -> Trainer:
        return Trainer(self.features, self.labels, self.channels)

    @cached_property
    def ordered(self) -> bool:
        return is_ordered(self.features)


def competing(examples: Examples, options: Options) -> Iterator[View]:
    """The views that the options and the kind of input allow, the likeliest first."""
    schema = examples.schema
    if examples.front_end:
        yield View.of(examples, examples.front_end)
        return
    assert schema.length and schema.width
    free = options.front_end == "auto" and options.may_choose_features and not options.chip_takes_samples
    spectra: list[FrontEnd] = []
    if free and schema.length >= 2 * MIN_SAMPLES and not is_binary(examples.samples):
        spectra = [Spectrogram(), LogSpectrum()] if schema.rate else [LogSpectrum(), Spectrogram()]
        if options.normalisation == "auto":  # loudness may say what is wrong with a machine
            spectra.append(LogSpectrum(normalisation="none"))
    through_spectra = (View.fitting(examples, front_end, options) for front_end in spectra)
    if schema.rate:  # spectra come first for sounds, and last for anything else
        yield from through_spectra
    if schema.width <= (_SOUND_SAMPLES if schema.rate and spectra else MAX_SAMPLES):
        yield View.of(examples, None)
    elif not spectra:
        raise InputError(
            f"rows have {schema.width:,} samples, and over {MAX_SAMPLES:,} need "
            "--front-end spectrogram or log-spectrum"
        )
    if free and schema.iq and schema.width <= 2 * MAX_SAMPLES:
        yield View.fitting(examples, Magnitude(), options)
    if not schema.rate:
        yield from through_spectra
