"""Row numbers, ids and time stamps are never samples or labels, and an axis is never a row."""

import json
import re

import numpy as np
import pytest

from rcaam.golden.errors import InputError
from rcaam.readers import Hints, Schema, read_table

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 10)).round(2)
COUNTS = RNG.integers(0, 4000, X.shape)
LABELS = ["oak"] * 4 + ["elm"] * 4 + ["ash"] * 4
NUMBERS = list("111122223333")
AXIS = list(range(400, 420, 2))
NAMES = [f"band {letter}" for letter in "abcdefghij"]
IDS = {
    "from one": range(1, 13),
    "from anywhere, falling": range(9000, 8988, -1),
    "with gaps": [3, 4, 8, 9, 15, 16, 23, 42, 43, 57, 70, 71],
    "again for each label": [1, 2, 3, 4] * 3,
    "shuffled": RNG.permutation(12),
    "shuffled, with gaps": RNG.choice(90000, 12, replace=False),
    "seconds": np.cumsum(RNG.uniform(0.1, 9, 12)).round(3),
    "since 1970": 1.7e9 + RNG.integers(0, 4, 12) * 1000,
    "spreadsheet days": RNG.uniform(45000, 45100, 12).round(4),
    "dates": [f"2024-03-0{1 + i // 5} 10:00" for i in range(12)],
    "files": [f"{label}_{i}.wav" for i, label in enumerate(LABELS)],
    "codes": [f"S{i:03}" for i in range(12)],
}


def csv(*blocks, header=None):
    rows = np.column_stack([np.array(list(block)).astype(str) for block in blocks]).tolist()
    return "".join(",".join(map(str, row)) + "\n" for row in ([header] if header else []) + rows)


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("labels", [LABELS, NUMBERS], ids=["words", "numbers"])
def test_ids_are_left_out_whatever_they_are_called(save, query, kind, labels):
    ids = IDS[kind]
    forms = [
        csv(ids, labels, X, header=["thing", "label", *NAMES]),
        csv(labels, X, ids, header=["label", *NAMES, "thing"]),
        csv(ids, X, labels, header=["thing", *AXIS, "kind"]),
        csv(ids, labels, X),
        csv(ids, X, labels),
    ]
    if kind == "again for each label" and labels is NUMBERS:  # then either could be the labels
        for content in forms[2:]:
            with pytest.raises(InputError, match=r"ambiguous.*--label"):
                read_table(save(content))
        del forms[2:]
    for content in forms:
        table = read_table(save(content))
        assert (table.samples.tolist(), table.labels) == (X.tolist(), labels)
        assert re.fullmatch("left out the column ('thing'|1)", table.notes[-1])
        lines = content.splitlines(keepends=True)
        last = query(table, save("".join(lines[:-12] + lines[-1:])))
        assert (last.samples.tolist(), last.labels, last.notes) == (X[-1:].tolist(), labels[-1:], ())


def test_row_numbers_are_left_out_of_an_array(tmp_path, query):
    np.savez(tmp_path / "a.npz", X=np.c_[range(12), X], y=LABELS)
    table = read_table(tmp_path / "a.npz")
    assert table.samples.tolist() == query(table, tmp_path / "a.npz").samples.tolist() == X.tolist()


def test_measurements_are_kept(save):
    header = ["refractive index", "rise time", "NO", "mass", "kind"]
    table = read_table(save(csv(X[:, :3], COUNTS[:, 0], LABELS, header=header)))
    assert table.schema.columns == tuple(header[:4])
    rising = np.outer(np.arange(1, 13), np.arange(5, 15) ** 2 % 17 + 1.5)
    for samples in (rising, COUNTS, X + 1.7e9):
        assert read_table(save(csv(LABELS, samples))).samples.tolist() == samples.tolist()


def test_a_doubtful_column_among_few_needs_a_flag(save):
    path = save(csv(IDS["seconds"], X[:, :3], LABELS, header=["height", "a", "b", "c", "kind"]))
    with pytest.raises(InputError, match="--keep 'height' or --ignore 'height'"):
        read_table(path)
    assert read_table(path, Hints(keep=["height"])).schema.columns == ("height", "a", "b", "c")
    assert read_table(path, Hints(ignore=["1"])).schema.columns == ("a", "b", "c")


def test_a_column_of_bits_is_not_taken_for_the_labels(save):
    for blocks in ((X, np.repeat(np.eye(3, dtype=int), 4, axis=0)), (range(12), COUNTS % 2)):
        with pytest.raises(InputError, match="ambiguous"):
            read_table(save(csv(*blocks)))


@pytest.mark.parametrize(
    "axis",
    [AXIS, AXIS[::-1], range(10), np.geomspace(1e3, 1e6, 10).round(), np.linspace(-1, 1, 10).round(3)],
    ids=["rising", "falling", "counting", "logarithmic", "among the samples"],
)
@pytest.mark.parametrize("corner", ["Tree kind", ""])
@pytest.mark.parametrize("labels", [LABELS, NUMBERS], ids=["words", "numbers"])
def test_an_axis_is_never_a_row(save, query, axis, corner, labels):
    table = read_table(save(csv(labels, X, header=[corner, *axis])))
    assert (table.samples.tolist(), table.labels) == (X.tolist(), labels)
    assert query(table, save(csv(X, header=list(axis)))).samples.tolist() == X.tolist()


def test_a_short_ramp_is_a_row(save, query):
    train = read_table(save("up,0,1,2,3\nnoise,3,1,4,1\nhum,2,7,1,8\n"))
    assert train.labels == ["up", "noise", "hum"]
    assert len(query(train, save("1,2,3,4\n0.5,3,1,2\n"))) == 2
    assert query(train, save("0,1,2,3\n0.5,3,1,2\n")).notes == ("the header is line 1",)


def test_a_row_that_could_be_an_axis_needs_a_flag(save):
    path = save("ramp,1,2,3,4,5,6,7,9\nnoise,3,1,4,1,5,9,2,6\n")
    with pytest.raises(InputError, match="line 1 could be a header or data: choose with --header"):
        read_table(path)
    assert [len(read_table(path, Hints(header=flag))) for flag in ("yes", "no")] == [1, 2]


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "{} nm", "X{}", "{}.01"])
def test_the_models_axis_may_be_spelt_or_ordered_otherwise(save, query, spelling):
    train = read_table(save(csv(LABELS, X, header=["label", *AXIS])))
    for order in (slice(None), slice(None, None, -1), np.random.default_rng(1).permutation(10)):
        header = [spelling.format(point) for point in np.array(AXIS)[order]]
        assert query(train, save(csv(X[:, order], header=header))).samples.tolist() == X.tolist()
    for shift in (2, 500):
        with pytest.raises(InputError, match="but the model takes 10 points from 400 to 418"):
            query(train, save(csv(X, header=[spelling.format(point + shift) for point in AXIS])))


def test_a_query_is_read_by_the_models_names(save, query):
    train = read_table(save(csv(X[:, :2], NUMBERS, header=["Sepal width", "height", "kind"])))
    found = query(train, save("kind,note,HEIGHT,sepal.width,weight\n7,wet,1,2,3\n"))
    assert (found.samples.tolist(), found.labels) == ([[2, 1]], ["7"])
    assert found.notes == ("left out the columns 'note', 'weight'",)
    assert query(train, save("1,2\n3,4\n")).labels is None
    assert query(train, save("7,0.5,2\n9,0.5,1\n")).labels == ["2", "1"]
    for content, message in (
        ("Sepal width,depth\n1,2\n", "no single column 'height'"),
        ("mass,depth\n1,2\n", "no single column 'Sepal width'"),
        ("0.5,0.25,0.75\n", "rows have 3 samples, but the model takes 2"),
    ):
        with pytest.raises(InputError, match=message):
            query(train, save(content))


def test_groups_and_aspects(save, query):
    content = csv(LABELS, range(12), NUMBERS, X, header=["label", "aspect", "site", *NAMES])
    table = read_table(save(content.replace("oak,0,", "oak,,")), Hints(group="site"))
    assert (table.groups, table.samples.tolist()) == (NUMBERS, X.tolist())
    assert np.array_equal(table.aspects, [np.nan, *range(1, 12)], equal_nan=True)
    assert query(table, save(content)).groups == NUMBERS
    assert Schema.from_json(json.loads(json.dumps(table.schema.to_json()))) == table.schema
    with pytest.raises(InputError, match="damaged"):
        Schema.from_json(table.schema.to_json() | {"length": 3})


def test_labels_that_are_nearly_the_same_are_pointed_out(save):
    assert "'Oak' and 'oak' are spelt" in read_table(save(csv(["Oak", *LABELS[1:]], X))).notes[-1]


def test_two_columns_that_pandas_numbered(save, query):
    table = read_table(save(csv(X[:, :2], LABELS, header=[0, 1, "kind"])))
    assert (table.samples.tolist(), table.labels) == (X[:, :2].tolist(), LABELS)
    bare = save(csv(X[:, :2], header=[0, 1]))
    with pytest.raises(InputError, match="line 1 could be a header or data"):
        query(read_table(save(csv(X[:, :2], LABELS), "train.csv")), bare)
    assert query(table, bare).samples.tolist() == X[:, :2].tolist()
