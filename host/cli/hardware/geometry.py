"""The options that size a core, shared by every command that builds, simulates or fits for one."""

import argparse
from collections.abc import Collection
from dataclasses import asdict

from rcaam.golden.layout.geometry import PROFILES, Geometry

SIZES = {
    "bits": "the most bits in a row",
    "rows": "the most rows",
    "labels": "the most labels",
    "lanes": "rows that an engine correlates in one clock",
    "engines": "copies of the whole datapath",
    "sharing": "engines that sweep one copy of the rows together",
    "slots": "queries in flight in an engine",
    "cost_bits": "the width of a row's accumulator",
    "gi_labels": "the most labels of a model with the gi decoder",
    "samples": "the longest window that the analog profile takes",
    "multipliers": "of the analog profile's first matrix; it takes up to 10 more",
    "adders": "rows of the analog profile's sign matrix that are summed at once",
    "counters": "convolution features that the analog profile counts at once, or 0 for none",
}
"""The fields of `Geometry` that have an option, and what each means."""


def flag(size: str) -> str:
    return f"--{size.replace('_', '-')}"


def add_options(
    parser: argparse.ArgumentParser, default: str | None = "default", without: Collection[str] = ()
) -> None:
    """`--profile`, and an option for each size but those that the command defines for itself."""
    group = parser.add_argument_group("geometry", "The profile gives every size that is left out.")
    group.add_argument(
        "--profile", choices=PROFILES, default=default, help=f"(default: {default or 'what suits the model'})"
    )
    for size, meaning in SIZES.items():
        if size not in without:
            group.add_argument(flag(size), type=int, metavar="N", help=meaning)


def given(args: argparse.Namespace) -> dict[str, int]:
    """The sizes that the user typed."""
    return {size: value for size in SIZES if (value := getattr(args, size, None)) is not None}


def chosen(args: argparse.Namespace, base: Geometry | None = None) -> Geometry:
    """`base`, or else the profile, with the sizes that the user typed."""
    sizes = asdict(base or PROFILES[args.profile or "default"])
    sizes.update(given(args))
    return Geometry(**sizes)


def flags(base: Geometry, wanted: Geometry) -> str:
    """The options that turn one geometry into the other."""
    changed = (size for size in SIZES if getattr(wanted, size) != getattr(base, size))
    return " ".join(f"{flag(size)} {getattr(wanted, size)}" for size in changed)
