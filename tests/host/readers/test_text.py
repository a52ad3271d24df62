import csv
import io
import re
import unicodedata

import numpy as np
import pytest

from rcaam.golden.errors import InputError
from rcaam.readers import Hints, read_table, stream_table, text

LABELS = ["Bücker", "01", "NA", "a, b; c.d", "Bücker"]
SAMPLES = [[0.25, -1.5, 3], [0.5, 2.25, -3], [1.75, 2, 3.5], [1e-5, 7, 1500], [1.5, 2.5, 0]]
HEADER = ["label", "x0", "x1", "x2"]
ROWS = [[label, *row] for label, row in zip(LABELS, SAMPLES, strict=True)]
COMMAS = [[row[0], *(str(value).replace(".", ",") for value in row[1:])] for row in ROWS]


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


CLEAN = written([HEADER, *ROWS])
SAME = {
    "clean": CLEAN,
    "no header": written(ROWS),
    "label last": written(row[1:] + row[:1] for row in ROWS),
    "label in the middle": written([row[1], row[0], *row[2:]] for row in [HEADER, *ROWS]),
    "samples out of order": written(row[::-1] for row in [HEADER, *ROWS]),
    "tabs": written([HEADER, *ROWS], delimiter="\t"),
    "spaces": written(ROWS, delimiter=" ").replace(" 2", "   2"),
    "semicolons": written([HEADER, *COMMAS], delimiter=";"),
    "semicolons, no header": written(COMMAS, delimiter=";"),
    "quoted decimal commas": written([HEADER, *COMMAS]),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "crlf": written([HEADER, *ROWS], lineterminator="\r\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": written([HEADER, *COMMAS], delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "titles": "Range 3, exported 2024\nOperator,Ann,,\n\n" + CLEAN,
    "title, no header": "Sweeps of March\n" + written(ROWS),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": written(["", *row] for row in [HEADER, *ROWS]),
    "upper case": CLEAN.replace("label,x0,x1,x2", " Label , X0, X1, X2"),
    "another name": CLEAN.replace("label", "aircraft"),
    "frequencies as names": CLEAN.replace("label,x0,x1,x2", "class,1.5,2.5,3.5"),
    "pandas index": written([["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))]),
    "remarks": written([[*HEADER, "remarks"], *([*row, "checked"] for row in ROWS)]),
    "header repeated": written([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "remarks on two lines": written([[*HEADER, "remarks"], *([*row, "wet\nand cold"] for row in ROWS)]),
    "R's row names": written(
        [HEADER, *([str(i + 1), *row] for i, row in enumerate(ROWS))],
        delimiter=" ",
        quoting=csv.QUOTE_NONNUMERIC,
    ),
    "units": CLEAN.replace("x2\n", "x2\n,V,V,V\n"),
    "thousands": CLEAN.replace("1500", '"1,500.0"'),
    "thousands with spaces": written([HEADER, *COMMAS], delimiter=";").replace("1500", "1\u00a0500"),
    "savetxt comment": "# " + CLEAN,
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_of_saving_gives_the_same_table(save, query, form):
    path = save(SAME[form])
    for found in (read_table(path), query(read_table(save(CLEAN, "clean.csv")), path)):
        assert (found.labels, found.samples.tolist()) == (LABELS, SAMPLES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2.25", "NaN"), "line 3, column 3 ('x1'): NaN is not a finite number"),
        (CLEAN.replace("2.25", "1e300"), "line 3, column 3 ('x1'): 1e+300 is not a finite number below"),
        (CLEAN.replace("2.25", "n/a"), "line 3, column 3 ('x1'): 'n/a' is not a number"),
        (CLEAN.replace("2.25", ""), "line 3, column 3 ('x1'): the cell is empty"),
        (CLEAN.replace("2.25,", ""), "line 3: expected 4 columns, found 3"),
        (CLEAN.replace("2.25", "2,25"), "line 3: expected 4 columns, found 5"),
        (written(ROWS).replace("0.25,", ""), "line 1: expected 4 columns, found 3"),
        (CLEAN.replace(",-1.5,3", ""), "line 2: expected 4 columns, found 2"),
        (CLEAN.replace("NA", ""), "line 4, column 1 ('label'): the label is missing"),
        (SAME["semicolons"].replace("1500", "1.500"), "line 5, column 4 ('x2'): '1.500' is ambiguous"),
        ("1,0.5,2\n2,0.7,1\n1,0.1,1\n", "the label column is ambiguous: it could be column 1 or 3"),
        ("a,0.5,u\nb,0.7,v\n", "the label column is ambiguous"),
        ("x0,x1\n1,0.5\n2,0.7\n", "no column holds labels"),
        ("label,x0,label\na,1,b\n", "2 columns called label"),
        ("label,x0\na,1\nb,2\nTotal,3\n", "the total of the others"),
        (CLEAN.encode("cp1252"), "not UTF-8 or UTF-16"),
        ('label,x0,x1\na,"2,029",837\nb,14,"1,181"\n', "line 2, column 2: '2,029' could be a decimal"),
        ("label,x0\n", "no rows"),
        ("\n\n", "the file is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(save, content, message):
    with pytest.raises(InputError, match=f"data.csv: .*{re.escape(message)}"):
        read_table(save(content))


@pytest.mark.parametrize(
    ("content", "label", "expected"),
    [
        ("1,0.5,2\n2,0.7,1\n", "last", ["2", "1"]),
        ("1,0.5,2\n2,0.7,1\n", "1", ["1", "2"]),
        ("a,Kind,b\n1,7,2\n2,8,1\n", "kind", ["7", "8"]),
        ("0,0.5,2\n0,0.7,1\n", None, ["2", "1"]),
        ("01,0.5,2.5\n1,0.7,1.5\n", None, ["01", "1"]),
        ("1.000e+00 5.0e-01 2.5e+00\n2.000e+00 7.0e-01 1.5e+00\n", None, ["1", "2"]),
        ("target,0.1,0.2\nclutter,0.4,0.3\ntarget,0.5,0.1\n", None, ["target", "clutter", "target"]),
    ],
)
def test_finding_the_label_column(save, content, label, expected):
    assert read_table(save(content), Hints(label)).labels == expected


def test_streaming_keeps_every_row_and_line_number(save, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 1000)
    content = "label,x0,x1\n" + "".join(f"a,{i},{i / 2 if i > 300 else i}\n" for i in range(400))
    batches = list(stream_table(save(content), Hints()))
    assert len(batches) > 2
    assert np.array_equal(np.vstack([b.samples for b in batches]), read_table(save(content)).samples)
    with pytest.raises(InputError, match="line 402, column 2"):
        list(stream_table(save(content + "a,?,1\n"), Hints()))


@pytest.mark.parametrize(("mark", "value"), [("point", 2029), ("comma", 2.029)])
def test_the_decimal_flag_settles_thousands(save, mark, value):
    assert read_table(save("a\t2,029\t837\n"), Hints(decimal=mark)).samples.tolist() == [[value, 837]]


def test_a_row_that_starts_with_a_hash_is_no_comment(save):
    content = "label,x0,x1,remarks\n#1,1,2,wet\n#2,3,4\n# a break\n#b,5,6\n"
    table = read_table(save(content))
    assert (table.labels, table.samples.tolist()) == (["#1", "#2", "#b"], [[1, 2], [3, 4], [5, 6]])
    with pytest.raises(InputError, match="line 6: expected 4 columns, found 2"):
        read_table(save(content + "#3,7\n"))


def test_a_label_s_is_not_a_total(save):
    assert read_table(save("label,x0,x1\nN,1,2\nE,2,1\nS,3,3\n")).labels == list("NES")
