"""Workbooks, gzip, the time series archives and arrays in memory; limits; formats that are not read."""

import gzip
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from rcaam.golden.errors import InputError
from rcaam.readers import Hints, Schema, as_table, read_table, table, text

ROWS = [["label", 400, 410.5], ["oak, red", 0.125, 2], ["elm", -1, 1e-9]]
CSV = 'label,400,410.5\n"oak, red",0.125,2\nelm,-1,1e-9\n'


def workbook(path, **sheets):
    """The least that makes an .xlsx file. Each sheet is its rows, or its XML."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    with zipfile.ZipFile(path, "w") as archive:
        listed = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
        )
        for name, links in (
            ("_rels/.rels", [("book", "officeDocument", "xl/workbook.xml")]),
            (
                "xl/_rels/workbook.xml.rels",
                [(name, "worksheet", f"worksheets/{name}.xml") for name in sheets],
            ),
        ):
            linked = (f'<Relationship Id="{i}" Type="{office}/{t}" Target="{to}"/>' for i, t, to in links)
            archive.writestr(name, f"<Relationships>{''.join(linked)}</Relationships>")
        for name, rows in sheets.items():
            if not isinstance(rows, str):
                cells = (
                    "".join(cell(f"{c}{r}", v) for c, v in zip("BCD", row, strict=False))
                    for r, row in enumerate(rows, 3)
                )
                rows = "".join(f'<row r="{r}">{row}</row>' for r, row in enumerate(cells, 3))
            archive.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            )
    return path


def test_workbooks_and_gzip_give_what_the_csv_gives(tmp_path, save):
    clean = read_table(save(CSV))
    book = read_table(workbook(tmp_path / "a.xlsx", About=[["Spectra of trees"]], Data=ROWS))
    assert "read the sheet 'Data', and left out 'About'" in book.notes
    two = workbook(tmp_path / "b.xlsx", Train=ROWS, Test=ROWS[:2])
    with pytest.raises(InputError, match="choose with --sheet NAME"):
        read_table(two)
    for found in (
        book,
        read_table(two, Hints(sheet="train")),
        read_table(save(gzip.compress(CSV.encode()), "a.csv.gz")),
    ):
        assert (found.samples.tolist(), found.labels) == (clean.samples.tolist(), clean.labels)
        assert found.schema == clean.schema


def test_series_of_several_channels(save):
    ts = read_table(save("# made up\n@classLabel true a b\n@data\n1,2,3:4,5,6:a\n7,8:9,1:b\n", "a.ts"))
    assert (ts.samples.tolist(), ts.lengths.tolist()) == ([[1, 2, 3, 4, 5, 6], [7, 8, 0, 9, 1, 0]], [3, 2])
    head = "@relation r\n@attribute s relational\n@attribute t0 numeric\n@attribute t1 numeric\n@end s\n"
    arff = read_table(save(head + "@attribute kind {a,b}\n@data\n'1,2\\n3,4',a\n'5,6\\n7,8',b\n", "a.arff"))
    assert (arff.samples.tolist(), arff.labels) == ([[1, 2, 3, 4], [5, 6, 7, 8]], ["a", "b"])
    assert ts.schema.channels == arff.schema.channels == 2


def test_arrays_in_memory_agree_with_files(tmp_path):
    signals = np.arange(24).reshape(2, 3, 4) + 1j * np.arange(100, 124).reshape(2, 3, 4)
    np.savez(tmp_path / "iq.npz", X=signals, y=["a", "b"])
    found, saved = as_table(signals), read_table(tmp_path / "iq.npz")
    assert found.schema == saved.schema == Schema(4, channels=3, iq=True)
    assert found.samples[0].tolist() == saved.samples[0].tolist() == [*range(12), *range(100, 112)]
    assert np.array_equal(found.schema.signals(found.samples), signals)
    assert np.array_equal(as_table(found.samples, found.schema).samples, found.samples)
    with pytest.raises(InputError, match="has 3 channels, but the model takes 3 complex channels"):
        as_table(signals.real, found.schema)
    assert as_table([[1, 2, 3], [4, 5]]).samples.tolist() == [[1, 2, 3], [4, 5, 0]]


def test_a_dataframe_and_its_file_agree(save, query):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame([range(12)], columns=[f"x{i}" for i in range(12)], dtype=float) ** 2 % 7
    shuffled = frame[sorted(frame.columns)]  # x0, x1, x10, ...
    train = as_table(shuffled)
    train = table.Table(train.samples, ["a"], schema=train.schema)
    for each in (frame, shuffled):
        assert as_table(each, train.schema).samples.tolist() == train.samples.tolist()
        assert query(train, save(each.to_csv())).samples.tolist() == train.samples.tolist()
    assert as_table(shuffled, Schema(12)).samples.tolist() == frame.to_numpy().tolist()


def test_bits_come_out_as_the_model_spells_them(save):
    schema = as_table([[1, -1, 1]]).schema
    assert as_table([[0, 1, 0]], schema, bits=True).samples.tolist() == [[-1, 1, -1]]
    with pytest.raises(InputError, match="line 2, column 2: 2 is not a bit"):
        read_table(save("0,1,1\n1,2,0\n"), Hints(labelled=False, schema=schema, bits=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.h5", b"\x89HDF", "HDF5 and NetCDF files are not read: load the arrays with h5py"),
        ("a.m4a", b"x", "convert it with ffmpeg"),
        ("a.dat", b"\0\1\2", "not a text file"),
        ("a.s2p", b"# MHz", "Touchstone sweeps are read only by a model"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-9] + bytes(4), "not a readable gzip file"),
        ("a.csv", "1+2j,3-4j\n", "complex numbers are not read from text"),
        ("a.xlsx", CSV, "not a readable workbook"),
        ("a.ts", "@classLabel true a\n@data\n1,?,3:a\n", r"line 3: '\?' is not a number"),
        ("a.csv", "1," * 600_000, "line 1: over the limit of 1,048,576 characters"),
        ("a.csv", "a" + ",0.5" * 16385, "16,385 samples"),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_refusals(save, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_table(save(content, name))


def test_limits(tmp_path, save, monkeypatch):
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="900000"><c r="XFD900000"><v>1</v></c></row>'
    with pytest.raises(InputError, match="spans over 4,000,000 cells"):
        read_table(workbook(tmp_path / "a.xlsx", Data=corners))
    arrays = {"X": np.ones((2000, 2)), "y": np.arange(2000) % 2}
    np.savez(tmp_path / "a.npz", **arrays)
    savemat(tmp_path / "a.mat", arrays, do_compression=True)
    monkeypatch.setattr(table, "MAX_VALUES", 3)
    for path in (save(CSV), tmp_path / "a.npz", tmp_path / "a.mat"):
        with pytest.raises(InputError, match="over the limit of 3 values"):
            read_table(path)
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="MB for a table that is read whole"):
        read_table(save(gzip.compress(CSV.encode()), "a.gz"))
