from rcaam.cli import main


def test_the_units_show_no_x_under_icarus(tmp_path, capsys):
    assert main(["sim", "--simulator", "icarus", "--suite", "units", "-o", str(tmp_path)]) == 0
    assert capsys.readouterr().out.endswith("PASSED\n")
