"""`rcaam bench`"""

import argparse
import json
from dataclasses import asdict

from rcaam.cli.hardware import geometry
from rcaam.cli.library import arguments
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES
from rcaam.model import Model
from rcaam.readers import blame, hints_from


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    parser.add_argument(
        "--backend",
        choices=("rtl", "board"),
        default="rtl",
        help="simulate, or replay the queries on a board",
    )
    parser.add_argument(
        "--port", help="the board's serial port, or udp://ADDRESS (default: the one board attached)"
    )
    parser.add_argument("--json", action="store_true", help="one JSON object")
    geometry.add_options(parser, default=None)


def run(args: argparse.Namespace) -> None:
    if args.port and args.backend != "board":
        raise InputError("a port goes with the board backend, not with rtl")
    if args.backend == "board" and (given := ["profile"] * bool(args.profile) + list(geometry.given(args))):
        raise InputError(
            f"a board runs the profile that it was programmed with: leave {geometry.flag(given[0])} out"
        )
    model = Model.load(args.model)
    samples = model.read(args.data, hints_from(args)).samples
    with blame(args.data):
        queries = model.front.sampler.quantise(model.to_features(samples))

    figures: dict[str, object] = {"queries": len(queries)}
    if args.backend == "rtl":
        from rcaam.sim.rtl import RtlCore

        profile = args.profile or ("analog" if model.memory.settings.analog else "default")
        chosen = geometry.chosen(args, PROFILES[profile])
        with blame(args.model):
            chosen.check(model.memory)
        with RtlCore(model.memory, chosen, front=model.front) as core:
            timing = core.bench(queries)
        mhz, link_rate, sizes = 100.0, None, geometry.flags(PROFILES[profile], chosen)
        figures |= {"profile": profile, **asdict(timing)}
        where = f"the simulated {profile} profile{f' with {sizes}' if sizes else ''}"
    else:
        from rcaam.boards.driver import Board
        from rcaam.boards.timing import link_queries_per_second

        with Board(model.memory, args.port, state=False, front=model.front) as board:
            timing, link_rate, mhz = (
                board.bench(queries),
                link_queries_per_second(board, queries),
                board.clock_mhz,
            )
        figures |= {"clock_mhz": mhz, **asdict(timing), "link_queries_per_second": link_rate}
        where = f"{board.port} at {mhz:g} MHz"

    if args.json:
        print(json.dumps(figures))
        return
    cycles, latency = timing.cycles_per_query, timing.latency_cycles
    print(f"{len(queries)} queries on {where}, every result equal to the fixed model's")
    print(f"streaming:     {cycles:7.1f} cycles a query ({mhz / cycles:.2f} million a second at {mhz:g} MHz)")
    print(f"one at a time: {latency:7.1f} cycles ({latency / mhz:.2f} us at {mhz:g} MHz)")
    if link_rate:
        print(f"over the link: {link_rate:,.0f} queries a second")
