from dataclasses import replace

import numpy as np
import pytest

from rcaam.golden.encoders import Projection
from rcaam.golden.errors import InputError
from rcaam.golden.layout.timing import check_results
from rcaam.golden.recall import Settings
from rcaam.model import Model
from rcaam.model.model import memory_of
from rcaam.model.session import Session

RNG = np.random.default_rng(0)
SHAPES = RNG.standard_normal((4, 40))


def looks(shape, count):
    return SHAPES[shape] + 0.4 * RNG.standard_normal((count, 40))


def model_of(rows, **settings):
    encoder, numbers = (
        Projection.fit(np.vstack([np.eye(40), -np.eye(40)]), 120),
        np.arange(len(rows)) * 2 // len(rows),
    )
    settings = Settings(**{"network": "fi", "order": 8, "decoder": "winner", "reject": 0.5} | settings)
    return Model(encoder, memory_of(encoder.encode(rows), numbers, settings), ("a", "b"), rows)


ROWS = np.vstack([looks(0, 35), looks(1, 35)])
MODEL = model_of(ROWS)
QUERIES = np.vstack([looks(shape, 3) for shape in range(4)])
NEW, NOISE = looks(2, 5), looks(3, 4)


@pytest.mark.parametrize("backend", ["fixed", "exact", "rtl"])
def test_what_is_taught_is_recalled_read_back_and_saved(backend, tmp_path):
    with Session(MODEL, backend) as session:
        assert session(QUERIES).labels == [*"aaabbb", *[None] * 6]
        assert session.learn(NEW, "c") == [70, 71, 72, 73, 74]
        session.retire(range(35, 70))
        assert session.learn(NOISE, None) == [35, 36, 37, 38]
        answers = session(QUERIES)
        assert answers.labels == [*"aaa", *[None] * 3, *"ccc", *[None] * 3]
        assert set(answers.recall.row[6:9]) <= {70, 71, 72, 73, 74} and (answers.recall.match[9:] > 0.5).all()
        stored = session.rows()
        assert stored.numbers.tolist() == [*range(39), *range(70, 75)]
        assert stored.labels == ["a"] * 35 + [None] * 4 + ["c"] * 5
        assert np.array_equal(stored.bits, MODEL.encode(np.vstack([ROWS[:35], NOISE, NEW])))
        session.save(tmp_path / "taught.rcaam")
    saved = Model.load(tmp_path / "taught.rcaam")
    again = saved.classify(QUERIES, "exact" if backend == "exact" else "fixed").recall
    check_results(answers.recall, replace(again, row=stored.numbers[again.row]))
    assert saved.labels == ("a", "b", "c") and np.array_equal(saved.encode(saved.features), stored.bits)


@pytest.mark.parametrize("backend", ["fixed", "rtl"])
def test_learning_a_row_again_corrects_its_label_and_switching_forgets_it(backend):
    with Session(MODEL, backend) as session:
        assert session.learn(ROWS[[3, 3]], ["b", 7]) == [3, 3]
        assert session(ROWS[3:4]).labels == ["7"] and len(session.model.features) == 70
        session.switch(model_of(ROWS[::-1], decoder="gi"))
        assert session(ROWS[3:4]).labels == ["b"] and session.rows().labels[:2] == ["a", "a"]


def test_a_full_core_keeps_the_rows_that_fitted():
    rows = np.vstack([looks(0, 255), looks(1, 255)])
    with Session(model_of(rows), "rtl") as session:
        with pytest.raises(
            InputError, match=r"row 3: all 512 of the core's rows are in use.*before it are stored"
        ):
            session.learn(NEW, "c")
        assert session.model.row_labels[-3:] == ["b", "c", "c"] and session(NEW[:1]).labels == ["c"]


@pytest.mark.parametrize(
    ("model", "call", "message"),
    [
        (model_of(ROWS, decoder="gi"), lambda s: s.learn(NEW, "c"), "the gi decoder cannot learn"),
        (model_of(ROWS, decoder="stored"), lambda s: s.retire(0), "the stored decoder cannot learn"),
        (model_of(ROWS, network="ad"), lambda s: s.learn(NEW, "c"), "the ad network cannot learn"),
        (MODEL, lambda s: s.learn(NEW, ["c"]), "there are 5 rows and 1 labels"),
        (MODEL, lambda s: s.learn(NEW, " "), "row 1: the label is missing"),
        (MODEL, lambda s: s.learn(np.ones((1, 40)), "c"), "row 1 is empty or constant"),
        (MODEL, lambda s: s.retire([0, 70]), "there is no row 70"),
    ],
)
def test_a_refusal_changes_nothing(model, call, message):
    with Session(model) as session:
        with pytest.raises(InputError, match=message):
            call(session)
        assert session.model is model


def test_the_last_labelled_row_stays():
    with Session(MODEL) as session, pytest.raises(InputError, match="no row with a label"):
        session.retire(range(70))
