from functools import cache
from importlib.metadata import version
from unittest.mock import patch

import numpy as np
import pytest

from rcaam.boards.export import core_file
from rcaam.cli import main
from rcaam.fitting import Options, fit
from rcaam.readers import Table
from rcaam.sim import tools

# The buses do not depend on the geometry. This one has packets of two beats, and is quick in Icarus.
SMALL = {"bits": 72, "rows": 12, "labels": 4, "lanes": 2, "slots": 4}
STAGES = ["--samples=32", "--multipliers=4", "--adders=16", "--counters=4"]
EXPORTS = {
    "axi4-lite": ["rcaam"],
    "wishbone": ["second", "--bus=wishbone", "--tag-bits=5"],
    "analog": ["third", "--profile=analog", *STAGES],
}

# Each would end a comment or a string, or run as code, if it were pasted into C.
LABELS = ['*/ "); exit(1); //', "back\\slash??/\n#include <none>", "größe 7\x017", "%s%n {{ 1 }}"]


@pytest.fixture(scope="session")
def library():
    rng = np.random.default_rng(4)
    shapes = rng.normal(size=(len(LABELS), 24))
    return Table(shapes.repeat(3, axis=0) + 0.3 * rng.normal(size=(12, 24)), np.repeat(LABELS, 3).tolist())


@pytest.fixture(scope="session")
def model(library):
    return fit(
        library, Options(encoder="projection", bits=SMALL["bits"], network="di", order=2, decoder="gi")
    )


def shared_verilog(design, write=core_file.verilog):
    """Writing a core takes seconds, so workers and later runs share it until a source file changes."""
    key = f"{tools.source_digest()} {version('rcaam')} {design.geometry} {design.bus} {design.name}"
    folder = tools.cached("export-verilog", key, lambda folder: (folder / "core.v").write_text(write(design)))
    return (folder / "core.v").read_text()


@pytest.fixture(scope="session")
def exports(model, tmp_path_factory):
    """Gives the Verilog file in what the command writes for one of `EXPORTS`. Only the first has a model."""
    root = tmp_path_factory.mktemp("exports")
    model.save(root / "m")

    @cache
    def export(kind):
        name, *flags = EXPORTS[kind]
        flags += [f"--{size}={value}" for size, value in SMALL.items()]
        flags += [str(root / "m")] if name == "rcaam" else []
        with patch.object(core_file, "verilog", shared_verilog):
            assert main(["export", "-o", str(root / kind), f"--name={name}", *flags]) == 0
        return root / kind / f"{name}_core.v"

    return export
