"""rcaam export"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rcaam.cli.hardware import geometry as geometry_options
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.output import atomic_write

if TYPE_CHECKING:
    from rcaam.boards.export.design import Firmware
    from rcaam.golden.recall import Memory
    from rcaam.model import Model


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, nargs="?", metavar="MODEL", help="also write this model for C and for $readmemh"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument(
        "--bus",
        choices=("axi4-lite", "wishbone"),
        default="axi4-lite",
        help="the control port's bus (default: axi4-lite)",
    )
    parser.add_argument(
        "--name", default="rcaam", help="gives the module NAME_core and NAME_model in C (default: rcaam)"
    )
    parser.add_argument("--force", action="store_true", help="replace files that an export did not write")
    parser.add_argument(
        "--tag-bits",
        type=int,
        default=0,
        metavar="N",
        help="the width of a tag in TUSER, which comes back with its query's result (default: 0)",
    )
    geometry_options.add_options(parser, default=None)


def run(args: argparse.Namespace) -> None:
    from rcaam.boards.export import bundle, core_file
    from rcaam.boards.export.design import Export
    from rcaam.model import Model

    firmware = firmware_of(Model.load(args.model)) if args.model else None
    listens = firmware and firmware.listening and not firmware.listening_obstacle(PROFILES["analog"])
    profile = PROFILES[args.profile or ("analog" if listens else "default")]
    geometry = geometry_options.chosen(args, replace(profile, tag_bits=args.tag_bits))
    design = Export(geometry, args.bus, args.name)
    if firmware:
        try:
            design = replace(design, firmware=firmware)
        except InputError as error:
            raise InputError(f"{args.model}: {error}{_larger(geometry, firmware.memory)}") from None
    texts, top_file = bundle.companions(design), f"{design.top}.v"
    if not args.force:
        _spare_others(args.output, [top_file, *texts])
    texts[top_file] = core_file.verilog(design)
    args.output.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        with atomic_write(args.output / name) as file:
            file.write(text)
    print(
        f"wrote {design.top} to {args.output}: "
        f"{geometry.rows} rows of {geometry.bits} bits, {geometry.labels} labels, {args.bus}"
    )
    if firmware:
        print(*_notes(firmware, geometry), sep="\n")


def firmware_of(model: "Model") -> "Firmware":
    from rcaam.boards.export.design import Firmware

    return Firmware(
        model.memory,
        model.front,
        model.labels,
        model.features,
        model.flat_is_unknown,
        model.listening,
        front_end=model.front_end.describe() if model.front_end else "",
        channels=1 if model.front_end else model.schema.channels * (1 + model.schema.iq),
    )


def _notes(firmware: "Firmware", geometry: Geometry) -> Iterator[str]:
    """Lines that divide the work between the user's program, the C driver and the core."""
    front, feed = firmware.front, firmware.feed(geometry)
    if firmware.front_end:
        yield (
            f"the front end is not exported: your program must compute its {front.sampler.length} features "
            f"as Model.to_features does, and give the driver those ({firmware.front_end})"
        )
    encodes = f"encodes each query's {front.sampler.length} samples as {feed.memory.width} bits"
    if feed.on_chip:
        yield f"the core takes each query as {front.sampler.length} samples"
    elif geometry.samples:
        yield f"the C driver {encodes}, because {front.obstacle(geometry)}"
    else:
        yield f"the C driver {encodes}"
    if feed.listening:
        yield "the core listens: samples go to s_axis_sample, and each event raises irq"
    elif firmware.listening:
        reason = firmware.listening_obstacle(geometry)
        yield f"the core takes single windows and cannot listen, because {reason}"


def _larger(geometry: Geometry, memory: "Memory") -> str:
    """The options that would make the core hold the model."""
    try:
        grown = geometry.grown_for(memory)
    except InputError:
        return ""
    flags = geometry_options.flags(geometry, grown)
    enough = flags and grown.analog == geometry.analog and grown.holds(memory)
    return f", or export with {flags}" if enough else ""


def _spare_others(folder: Path, names: list[str]) -> None:
    from rcaam.boards.export.render import MARK

    for path in (folder / name for name in names):
        if path.exists() and not (path.is_file() and MARK.encode() in path.read_bytes()[:100]):
            raise InputError(f"{path}: an export did not write this; choose another folder, or add --force")
