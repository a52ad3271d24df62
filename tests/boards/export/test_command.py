from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rcaam.boards.export import bundle, core_file, vectors
from rcaam.boards.export.design import Export
from rcaam.cli import main
from rcaam.fitting import Options, fit
from rcaam.golden.events import Listening
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.readers import Table


@pytest.fixture
def export(model, tmp_path, monkeypatch, capsys):
    """The command, with a note of the design in place of its slow Verilog. Gives the status and the error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(core_file, "verilog", lambda d: f"// Written by rcaam export\n{d.geometry} {d.bus}")
    model.save("m")
    return lambda *flags: (main(["export", "-o", "out", *flags]), capsys.readouterr().err)


def test_sizes_override_the_profile(export, tmp_path):
    assert export("m", "--profile", "fast", "--rows", "1024", "--cost-bits", "19") == (0, "")
    geometry = replace(PROFILES["fast"], rows=1024, cost_bits=19)
    assert (tmp_path / "out/rcaam_core.v").read_text().endswith(f"{geometry} axi4-lite")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["m", "--bits", "64"], "m: the model has 72 bits a row and the core holds 64"),
        (["m", "--rows", "5", "--labels", "2"], "or export with --rows 16 --labels 4"),
        (["m", "--cost-bits", "12"], "or export with --cost-bits 1"),
        (["--slots", "3"], "slots must be a power of two, not 3"),
        (["--rows", "0"], "rows must be from 1"),
        (["--bus", "apb"], "invalid choice"),
        (["--name", "../x"], "name must be"),
        (["--name", "rcaam_core__core"], "name must be"),
        (["absent"], "absent"),
        (["-o", "m"], "m: "),
    ],
)
def test_refusals_write_nothing(flags, message, export, tmp_path):
    status, error = export(*flags)
    assert status == 2 and message in error and error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def exported(model, capsys, *flags):
    model.save("m")
    assert main(["export", "m", "-o", "out", *flags]) == 0
    return (
        capsys.readouterr().out,
        Path("out/rcaam_model.h").read_text(),
        Path("out/rcaam_model.c").read_text(),
    )


@pytest.mark.usefixtures("export")
def test_a_model_that_listens_gets_a_core_that_does(model, capsys):
    listener = replace(model, listening=Listening(24, 4, 8, 0.5, rate=8000.0))
    said, header, source = exported(listener, capsys)
    assert "the core listens" in said and "RCAAM_MODEL_RATE 8000ul" in header and ".listens = 1" in source
    said, _, source = exported(listener, capsys, "--profile", "default")
    assert "cannot listen, because only the analog profile listens" in said and ".listens = 0" in source
    said, _, source = exported(listener, capsys, "--samples", "16")
    assert "the C driver encodes" in said and "the chip takes 16 samples a query, not 24" in said


@pytest.mark.usefixtures("export")
def test_the_user_is_told_which_features_to_compute(library, capsys):
    long = Table(np.tile(library.samples, 8), library.labels)
    model = fit(long, Options(front_end="log-spectrum", encoder="thermometer", bits=64, network="fi"))
    said, header, _ = exported(model, capsys)
    assert f"must compute its {model.encoder.sampler.length} features" in said
    assert f'RCAAM_MODEL_FRONT_END "{model.front_end.describe()}"' in header


def test_it_replaces_its_own_files_and_spares_others(export, tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    assert export("m")[0] == 0
    before = contents()
    assert export("m")[0] == 0 and contents() == before
    (tmp_path / "out/rcaam.c").write_text("mine")
    status, error = export("m", "--bus", "wishbone")
    assert status == 2 and "rcaam.c: an export did not write this" in error
    assert contents() == before | {"rcaam.c": b"mine"}
    assert export("m", "--force")[0] == 0 and contents() == before


@pytest.mark.parametrize("geometry", [Geometry(1, 1, 1, 1, 1, 2, 12), Geometry(4096, 9, 2, 16, 8, 32, 12)])
def test_any_geometry_gets_a_testbench_whose_model_fits(geometry):
    geometry.check(vectors.random_firmware(geometry, np.random.default_rng(0)).memory)
    assert "rcaam_core_tb_model.mem" in bundle.companions(Export(geometry))
