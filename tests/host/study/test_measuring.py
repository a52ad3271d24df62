import numpy as np
import pytest
from scipy.stats import binomtest

from rcaam.golden.networks import Answers, CorrelationMemory
from rcaam.golden.recall import Settings
from rcaam.study import workload
from rcaam.study.runner import Key, Schedule, measure, memories, memory_name
from rcaam.study.scores import Rate, Score
from rcaam.study.workload import Domain, Split, Workload


@pytest.mark.parametrize(("count", "total"), [(0, 10), (10, 10), (1, 3), (618, 680)])
def test_intervals_are_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert Rate(count, total).interval == pytest.approx((100 * expected.low, 100 * expected.high), abs=1e-5)


def test_scores_of_parts_add_up_to_the_whole():
    labels, passes, truth = np.array([0, 1, -1, 1]), np.array([2, 4, 40, 2]), np.array([0, 0, 1, 1])
    parts = [
        Score.of(Answers(labels[at], passes[at], settled=passes[at] < 40), truth[at])
        for at in ([0], [1, 2, 3])
    ]
    score = Score.total(parts)
    assert [rate.percent for rate in (score.correct, score.wrong, score.unknown, score.unsettled)] == [
        50,
        25,
        25,
        25,
    ]
    assert (score.iterations, score.iteration_spread) == (12, pytest.approx(passes.std()))


def test_noise_has_its_level_keeps_each_rows_energy_and_ignores_the_block_size(monkeypatch):
    split = Split("stored", np.array([[3.0] * 500, [-70.0] * 500]), np.array([0, 1]))
    ((rows, labels),) = split.noisy(10, 20, seed=0)
    assert np.allclose(np.linalg.norm(rows, axis=1), np.linalg.norm(split.signals, axis=1)[labels])
    assert np.mean(rows.var(axis=1) / rows.mean(axis=1) ** 2) == pytest.approx(0.1, rel=0.05)
    monkeypatch.setattr(workload, "BLOCK", 7)
    assert np.array_equal(np.concatenate([block for block, _ in split.noisy(10.0, 20, seed=0)]), rows)
    assert not np.array_equal(next(split.noisy(10, 20, seed=1))[0], rows[:7])


@pytest.mark.parametrize(
    ("rows", "given", "count"),
    [
        (68, {}, 680),
        (500, {}, 1500),
        (9000, {}, 9000),
        (400, {"most": 900}, 800),
        (1000, {"most": 250}, 250),
        (1000, {"most": 250, "trials": 4}, 4000),
    ],
)
def test_large_tables_get_fewer_queries_unless_told(rows, given, count):
    split, schedule = Split("stored", np.ones((rows, 1)), np.arange(rows)), Schedule((0,), **given)
    asked = np.concatenate([labels for _, labels in schedule.queries(split, 0)])
    assert len(asked) == schedule.count(split) == count
    assert len(set(asked)) == min(rows, count)
    assert asked.max() > 0.9 * rows


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (Settings(), "di22"),
        (Settings("fi", 1, 10), "fi1X"),
        (Settings("hcam", 5), "HCAM5"),
        (Settings("ecam"), "ECAM"),
        (Settings(gain="matches"), "di22 matches"),
    ],
)
def test_names(settings, name):
    assert memory_name(settings) == name


def test_one_recall_scores_a_memory_as_both_of_its_decoders_would():
    domain, schedule = Domain.fit("time", Workload.aircraft()), Schedule((0,), trials=2)
    split = domain.workload.stored
    scores = measure(domain, memories(domain, Settings()), split, 0, schedule)
    ((signals, truth),) = split.noisy(0, 2, schedule.seed)
    for name, decoder in (("di22", "stored"), ("di22-GI", "gi")):
        answers = CorrelationMemory(domain.library, Settings(decoder=decoder)).answer(
            domain.patterns(signals)
        )
        assert scores[Key("time", name, "stored", 0)] == Score.of(answers, truth)
    assert len(set(scores.values())) == 2
