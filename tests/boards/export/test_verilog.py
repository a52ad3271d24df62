import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rcaam.boards.export import core_file
from rcaam.cli import main
from rcaam.fitting import Options, fit
from rcaam.golden.layout import image
from rcaam.readers import Table
from rcaam.sim import runner, tools

BUSES = pytest.mark.parametrize("bus", ["axi4-lite", "wishbone"])
EVERY = pytest.mark.parametrize("bus", ["axi4-lite", "wishbone", "analog"])


def icarus(folder, top, *sources, language="2001"):
    command = [tools.require("iverilog"), f"-g{language}", "-s", top, "-o", "tb", *sources]
    subprocess.run(command, cwd=folder, check=True)
    return subprocess.run(["vvp", "tb"], cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture
def copy(exports, tmp_path):
    return shutil.copytree(exports("axi4-lite").parent, tmp_path / "copy")


@BUSES
def test_the_bus_models_drive_it_with_no_x_on_any_output(bus, exports, tmp_path):
    core = exports(bus)
    verdicts = runner.run(
        "rcaam.sim.export.bench", core.read_text(), tmp_path, top=core.stem, simulator="icarus"
    )
    runner.check(verdicts)
    assert len(verdicts) == 4


@BUSES
@pytest.mark.parametrize("language", ["2001", "2012"])
def test_its_own_testbench_passes_beside_another_export(bus, language, exports, tmp_path):
    core = exports(bus)
    folder = shutil.copytree(core.parent, tmp_path / "copy")
    done = icarus(
        folder,
        f"{core.stem}_tb",
        f"{core.stem}_tb.v",
        exports("axi4-lite"),
        exports("wishbone"),
        language=language,
    )
    results = 28 if bus == "axi4-lite" else 30  # the random model learns, which takes two more
    assert done.returncode == 0 and f"PASS: {results} results" in done.stdout


def test_an_analog_core_listens_and_learns_in_its_own_testbench(exports):
    done = icarus(exports("analog").parent, "third_core_tb", "third_core_tb.v", "third_core.v")
    assert done.returncode == 0 and "and 2 events equal" in done.stdout


def test_the_ad_network_exports_with_samples_for_queries(library, exports, tmp_path, capsys, monkeypatch):
    few = Table(library.samples[::2, :7], library.labels[::2])
    fit(few, Options(encoder="gray7", network="ad", order=1, limit=4, reject="off")).save(tmp_path / "m")
    same = exports("analog").read_text()
    monkeypatch.setattr(core_file, "verilog", lambda _: same)  # it does not depend on the model
    command = ["export", str(tmp_path / "m"), "-o", str(tmp_path), "--name=third"]
    command += ["--bits=72", "--rows=12", "--labels=4", "--lanes=2", "--slots=4"]
    assert main(command) == 2 and "needs the analog profile" in capsys.readouterr().err
    stages = ["--samples=32", "--multipliers=4", "--adders=16", "--counters=4"]
    assert main([*command, "--profile=analog", *stages]) == 0
    done = icarus(tmp_path, "third_core_tb", "third_core_tb.v", "third_core.v")
    assert done.returncode == 0 and "PASS" in done.stdout


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("rcaam_model.mem", "the core refused the model"), ("rcaam_core_tb_results.mem", "a result differs")],
)
def test_its_testbench_fails_on_one_wrong_bit(name, complaint, copy):
    lines = (copy / name).read_text().splitlines()
    lines[-1] = f"{int(lines[-1], 16) ^ 1:x}"
    (copy / name).write_text("\n".join(lines))
    done = icarus(copy, "rcaam_core_tb", "rcaam_core_tb.v", "rcaam_core.v")
    assert done.returncode and f"FAIL: {complaint}" in done.stdout


def test_its_testbench_fails_without_its_vectors(copy):
    (copy / "rcaam_core_tb_results.mem").unlink()
    done = icarus(copy, "rcaam_core_tb", "rcaam_core_tb.v", "rcaam_core.v")
    assert done.returncode and "FAIL: a .mem file is missing" in done.stdout


@EVERY
def test_it_is_a_good_guest_in_another_project(bus, exports):
    core = exports(bus)
    text = core.read_text()
    modules = re.findall(r"(?m)^module ([^\s(]+)", text)
    assert all(re.fullmatch(rf"{core.stem}(__\w+)?", module) for module in modules)
    assert "(* top" not in text and '(* keep_hierarchy = "yes" *)' in text
    assert set(re.findall(r"`\w+", text)) == {"`ifndef", "`endif"}
    subprocess.run([tools.require("verilator"), "--lint-only", "-Wall", core], check=True)
    assert re.findall(r"lint_off (\w+)", text) == ["DECLFILENAME", "TIMESCALEMOD"]


@EVERY
def test_vivado_is_told_what_each_port_is(bus, exports):
    head = exports(bus).read_text().partition(");")[0]
    marked = re.findall(
        r'X_INTERFACE_INFO = "xilinx.com:\S+ (\w+) (\w+)".*\n(?:.*PARAMETER.*\n)?.* (\w+),?\n', head
    )
    ports = re.findall(r"(?m)^ +(?:in|out)put .* (\w+),?$", head)
    assert [port for *_, port in marked] == [
        port for port in ports if not port.startswith(("wb_", "sample_room"))
    ]
    assert all(port in (name, f"{name}_{role.lower()}") for name, role, port in marked)
    buses = ":".join(dict.fromkeys(name for name, _, _ in marked if "_axi" in name))
    assert buses.startswith("s_axis:m_axis") and ("s_axil" in buses) == (bus != "wishbone")
    assert f"ASSOCIATED_BUSIF {buses}, ASSOCIATED_RESET rst" in head and "POLARITY ACTIVE_HIGH" in head


def test_the_memory_file_is_the_image(exports, model):
    lines = exports("axi4-lite").with_name("rcaam_model.mem").read_text().splitlines()
    assert [int(line, 16) for line in lines if not line.startswith("//")] == image.build(
        model.memory
    ).tolist()


def test_fusesoc_runs_the_testbench(copy, monkeypatch):
    tools.require("iverilog")
    monkeypatch.setenv("XDG_CACHE_HOME", str(copy / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(copy / "data"))
    command = [
        Path(sys.executable).with_name("fusesoc"),
        "--cores-root=.",
        "run",
        "--target=sim",
        "rcaam_core",
    ]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "PASS" in done.stdout, done.stdout + done.stderr
