import numpy as np
import pytest
from scipy.io import savemat

from rcaam.golden.errors import InputError
from rcaam.readers import Hints, Schema, arrays, read_table, stream_table

X = np.random.default_rng(0).standard_normal((4, 6))
NUMBERS, WORDS = np.array([1, 2, 2, 10]), np.array(["F-14", "B", "B", "TR-1"])
RECORDS = np.array(list(zip(WORDS, X, strict=True)), [("label", "U4"), ("signal", "f8", 6)])


def save(folder, suffix, content):
    path = folder / f"data.{suffix}"
    if suffix == "npy":
        np.save(path, content)
    elif suffix == "npz":
        np.savez(path, **content)
    else:
        savemat(path, content)
    return path


@pytest.mark.parametrize(
    ("suffix", "content", "labels"),
    [
        ("npy", np.column_stack([NUMBERS, X]), NUMBERS),
        ("npy", np.asfortranarray(np.column_stack([X, NUMBERS])), NUMBERS),
        ("npy", RECORDS, WORDS),
        ("npz", {"X": X, "y": WORDS}, WORDS),
        ("npz", {"echoes": X, "kind": WORDS.astype("S"), "hertz": np.linspace(1, 2, 6)}, WORDS),
        ("mat", {"X": X, "y": NUMBERS[:, None] * 1.0, "rate": 5.0}, NUMBERS),
        ("mat", {"X": X.T, "labels": WORDS}, WORDS),
        ("mat", {"set": {"data": X, "names": WORDS.astype(object)}}, WORDS),
        ("mat", {"A": np.column_stack([X, NUMBERS])}, NUMBERS),
    ],
)
def test_layouts(tmp_path, suffix, content, labels):
    table = read_table(save(tmp_path, suffix, content))
    assert np.array_equal(table.samples, X)
    assert table.labels == labels.astype(str).tolist()


def test_label_and_aspect_by_name(tmp_path):
    path = save(tmp_path, "npz", {"X": X, "kind": WORDS, "site": NUMBERS, "aspect": [0, 1, 2, 3]})
    table = read_table(path, Hints("site"))
    assert (table.labels, table.aspects.tolist()) == (["1", "2", "2", "10"], [0, 1, 2, 3])
    with pytest.raises(InputError, match="the labels are ambiguous: they could be 'kind' or 'site'"):
        read_table(path)


def test_streaming_one_row_or_many(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_VALUES", 18)
    hints = Hints(labelled=False, schema=Schema(6))
    batches = list(stream_table(save(tmp_path, "npy", X), hints))
    assert [len(batch) for batch in batches] == [3, 1]
    assert np.array_equal(np.vstack([batch.samples for batch in batches]), X)
    assert np.array_equal(next(stream_table(save(tmp_path, "npy", X[0]), hints)).samples, X[:1])


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("npz", {"X": np.where(X[2, 1] == X, np.nan, X), "y": WORDS}, "row 3, column 2: NaN is not"),
        ("npz", {"X": X, "y": WORDS[:3]}, "3 labels for 4 rows"),
        ("npz", {"X": X, "y": WORDS.astype(object)}, "pickled objects"),
        ("npz", {"a": X, "b": X, "y": WORDS}, "the samples are ambiguous"),
        ("npy", X, "no column holds labels"),
        ("npz", {"X": X.reshape(4, 1, 2, 3), "y": WORDS}, "rows x channels x samples"),
        ("npy", X[:0], "no rows"),
    ],
)
def test_faults(tmp_path, suffix, content, message):
    with pytest.raises(InputError, match=f"data.{suffix}: .*{message}"):
        read_table(save(tmp_path, suffix, content))


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = save(tmp_path, suffix, X if suffix == "npy" else {"X": X, "y": NUMBERS})
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=f"not a readable {suffix.upper()} file"):
        read_table(path)


@pytest.mark.parametrize("flags", [{"keep": ["train"]}, {"ignore": ["test"]}])
def test_a_flag_chooses_between_matrices_that_hold_their_labels(tmp_path, flags):
    path = save(tmp_path, "npz", {"train": np.c_[NUMBERS, X], "test": np.c_[NUMBERS, -X]})
    table = read_table(path, Hints(**flags))
    assert (table.samples.tolist(), table.labels) == (X.tolist(), ["1", "2", "2", "10"])


def test_a_column_is_left_out_though_another_array_holds_the_labels(tmp_path, query):
    path = save(tmp_path, "npz", {"X": X, "y": WORDS})
    table = read_table(path, Hints(ignore=["last"]))
    assert table.samples.tolist() == query(table, path).samples.tolist() == X[:, :-1].tolist()
    with pytest.raises(InputError, match="there is no column 'typo'"):
        read_table(path, Hints(ignore=["typo"]))


def test_aspects_are_never_labels(tmp_path):
    table = read_table(save(tmp_path, "npz", {"X": np.c_[NUMBERS, X], "Aspect": [0, 0, 5, 5]}))
    assert (table.labels, table.aspects.tolist()) == (["1", "2", "2", "10"], [0, 0, 5, 5])
