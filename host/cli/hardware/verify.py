"""`rcaam verify`"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.sim import runner
from rcaam.sim.verify import Report


def _formal(args: argparse.Namespace, folder: Path) -> Report:
    from rcaam.sim.verify.formal import sby

    if unknown := set(args.only) - set(sby.PROOFS):
        raise InputError(f"--only must be one of {', '.join(sby.PROOFS)}, not {min(unknown)!r}")
    return sby.run(folder, args.only)


def _coverage(args: argparse.Namespace, folder: Path) -> Report:
    from rcaam.sim.verify.coverage import measure

    return measure.run(args.seed, folder)


def _mutate(args: argparse.Namespace, folder: Path) -> Report:
    from rcaam.sim.verify.mutation import hunt

    return hunt.run(args.seed, args.faults)


def _gatesim(args: argparse.Namespace, folder: Path) -> Report:
    from rcaam.sim.verify.gates import netlist

    return netlist.run(args.seed, folder, args.simulator)


def _soak(args: argparse.Namespace, folder: Path) -> Report:
    from rcaam.sim.verify import exhaustive, fuzz, soak

    jobs = [
        (fuzz.loader, args.seed),
        (fuzz.board, args.seed),
        (fuzz_model_files, args.seed, folder, fuzz.CASES),
    ]
    return soak.run(args.seed, args.queries) + exhaustive.run(args.seed) + Report.gather(jobs)


def fuzz_model_files(seed: int, folder: Path, count: int) -> Report:
    from rcaam.fitting import Options, fit
    from rcaam.model import Model
    from rcaam.model.describe import describe
    from rcaam.readers import Table
    from rcaam.sim.verify import fuzz

    features = np.random.default_rng(seed).standard_normal((12, 8))
    table, saved = Table(features, ["a", "b", "c"] * 4, np.arange(12.0)), []
    folder.mkdir(parents=True, exist_ok=True)
    for encoder, decoder in (("projection", "gi"), ("gray7", "winner"), ("thermometer", "stored")):
        fit(table, Options(encoder=encoder, decoder=decoder)).save(path := folder / "sound.rcaam")
        saved.append(path.read_bytes())

    def use(path: Path) -> None:
        model = Model.load(path)
        describe(model, path)
        _ = model.classify(features).aspects  # they are worked out on demand

    return fuzz.model_file(seed, saved, use, folder, count)


def _count(low: int, high: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return int(text)

    return count


def configure(parser: argparse.ArgumentParser) -> None:
    checks = parser.add_subparsers(metavar="CHECK", dest="name", required=True)
    parsers = {}
    for name, check, summary in (
        ("formal", _formal, "prove the arithmetic and the handshakes with SymbiYosys"),
        ("coverage", _coverage, "count the cover points and lines that the benches reach"),
        ("mutate", _mutate, "plant faults in the netlist, and count those that the benches catch"),
        ("gatesim", _gatesim, "run the synthesised ECP5 netlist against the golden model"),
        ("soak", _soak, "run random queries, every query of a tiny core, and damaged input"),
    ):
        parsers[name] = own = checks.add_parser(name, help=summary, description=summary)
        own.set_defaults(check=check)
        own.add_argument("-o", "--output", type=Path, default=Path("build/verify"), metavar="DIR")
        if name != "formal":
            own.add_argument("--seed", type=_count(0, 2**32 - 1), default=runner.DEFAULT_SEED)
    parsers["formal"].add_argument("--only", action="append", default=[], metavar="PROOF")
    parsers["mutate"].add_argument("--faults", type=_count(1, 5000), default=600, metavar="N")
    parsers["gatesim"].add_argument("--simulator", choices=runner.SIMULATORS, default="icarus")
    parsers["soak"].add_argument("--queries", type=_count(1, 10**12), default=1_000_000, metavar="N")


def run(args: argparse.Namespace) -> int:
    folder = args.output / args.name
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Running {args.name}, which takes some minutes. Its files go in {folder}", flush=True)
    report = args.check(args, folder)
    verdict = [f"FAILED {failure}" for failure in report.failures] or ["PASSED"]
    text = "\n".join([*report.lines, *verdict])
    (folder / "report.txt").write_text(text + "\n")
    print(text)
    return 1 if report.failures else 0
