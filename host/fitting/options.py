"""What a user may fix. `auto` and None leave a choice to validation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from numbers import Integral
from typing import Any, Self

from rcaam.frontends import FOR_TABLES
from rcaam.golden.encoders import CODES, ENCODERS, NORMALISATIONS
from rcaam.golden.errors import InputError
from rcaam.golden.layout import geometry
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.golden.recall import Settings
from rcaam.model.model import Model, threshold_of

MAX_SOFTWARE_BITS = 2**15 - 1
"""Of a row in software. A core holds fewer."""
FRONT_ENDS = ("auto", "none", "convolution", *FOR_TABLES)
_NORMALISATIONS_OF = {"bits": ("none",), **dict.fromkeys(CODES, ("energy", "standard"))}
"""For the encoders that cannot have them all."""


@dataclass(frozen=True)
class Options:
    encoder: str = "auto"
    bits: int | None = None
    normalisation: str = "auto"
    network: str = "auto"
    order: int | None = None
    stability: int | None = None
    limit: int | None = None
    gain: str = "auto"
    offset: int | None = None
    decoder: str = "auto"
    reject: float | str = "auto"
    """`auto`, `off`, or the lowest best match, as a fraction of the width, that still gets a label."""
    rows: int | str = "auto"
    """The most rows to store: a number, `all`, or `auto` for what the target holds."""
    front_end: str = "auto"
    profile: str | None = None
    """The target: the core that must hold the model. Without one, the default profile guides the sizes."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """Fields of the target's `Geometry`, besides bits and rows, that differ from the profile's."""

    def __post_init__(self) -> None:
        for name, choices in (
            ("encoder", ("auto", *ENCODERS)),
            ("normalisation", ("auto", *NORMALISATIONS)),
            ("front_end", FRONT_ENDS),
            ("profile", (*PROFILES, None)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}")
        if self.bits is not None and not (
            isinstance(self.bits, Integral) and 1 <= self.bits <= MAX_SOFTWARE_BITS
        ):
            raise InputError(f"bits must be a whole number from 1 to {MAX_SOFTWARE_BITS}, not {self.bits!r}")
        if self.rows not in ("auto", "all") and not (isinstance(self.rows, Integral) and int(self.rows) > 0):
            raise InputError(f"rows must be auto, all or a positive whole number, not {self.rows!r}")
        try:
            _ = self.threshold
        except (InputError, TypeError):
            raise InputError(
                f"reject must be auto, off or a fraction from 0 to 1, not {self.reject!r}"
            ) from None
        if self.offset is not None and self.gain not in ("auto", "offset"):
            raise InputError(f"an offset goes with the offset gain, not with {self.gain}")
        if self.normalisation not in ("auto", *_NORMALISATIONS_OF.get(self.encoder, NORMALISATIONS)):
            raise InputError(f"the {self.encoder} encoder cannot have normalisation {self.normalisation}")
        if self.analog and self.normalisation == "none":
            raise InputError("the ad network ignores gain, so it cannot have normalisation none")
        if self.front_end == "convolution" and (self.analog or self.encoder not in ("auto", "projection")):
            other = "--network ad" if self.analog else f"--encoder {self.encoder}"
            raise InputError(f"convolution counts go through a projection, so they cannot have {other}")

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        """From a model's flags, parsed arguments or an estimator's parameters. Other names are ignored."""
        return cls(**{f.name: flags[f.name] for f in fields(cls) if flags.get(f.name) is not None})

    @property
    def given(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value not in ("auto", None, {})}

    @property
    def settings(self) -> dict[str, Any]:
        """The network's settings that are fixed."""
        names = ("network", "order", "stability", "limit", "gain", "offset", "decoder")
        fixed = {name: value for name, value in self.given.items() if name in names}
        return fixed | ({"gain": "offset"} if self.offset is not None else {})

    @property
    def geometry(self) -> Geometry:
        """The target. A model for software alone may be larger than any core."""
        sizes: dict[str, Any] = dict(self.sizes)
        if self.bits:
            sizes["bits"] = min(self.bits, geometry.MAX_BITS)
        if not isinstance(self.rows, str):
            sizes["rows"] = min(self.rows, geometry.MAX_ROWS)
        return replace(PROFILES[self.profile or "default"], **sizes)

    @property
    def threshold(self) -> float | None:
        """What `reject` stands for, or None for `auto`."""
        return None if self.reject == "auto" else threshold_of(self.reject)

    @property
    def width(self) -> int:
        """Bits in a row, where the encoder leaves that open."""
        return self.bits or self.geometry.bits

    def most_rows(self, rows: int, labels: int) -> int:
        """To store, of a table with that many rows and labels."""
        if isinstance(self.rows, str):
            return rows if self.rows == "all" else max(self.geometry.rows, labels)
        if self.rows < labels:
            raise InputError(f"{labels} labels need at least as many rows, not {self.rows}")
        return self.rows

    @property
    def analog(self) -> bool:
        """The network correlates samples, not bits."""
        return Settings(**self.settings).analog

    @property
    def may_choose_features(self) -> bool:
        """A named encoder, or the `ad` network, is meant for the samples themselves."""
        return self.encoder == "auto" and not self.analog

    @property
    def chip_takes_samples(self) -> bool:
        return self.geometry.samples > 0

    def check(self, model: Model) -> None:
        """Refuse a model that a target which the user has named cannot run."""
        if not self.profile and not self.sizes:
            return
        target = self.geometry
        target.check(model.memory)
        if target.samples and self.encoder == "auto" and (obstacle := model.front.obstacle(target)):
            raise InputError(f"{obstacle}: give other sizes, or leave --profile out to encode on the host")
