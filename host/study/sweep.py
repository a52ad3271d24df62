"""One fitted model against noise."""

from rcaam.golden.networks import Answers
from rcaam.model import Model
from rcaam.output import progress
from rcaam.study.runner import Schedule
from rcaam.study.scores import Score
from rcaam.study.workload import Split


def sweep(
    model: Model, split: Split, schedule: Schedule, backend: str, port: str | None
) -> dict[float, Score]:
    scores = {}
    with model.open(backend, port, state=False) as classify:
        for level in progress(schedule.levels, "noise levels"):
            parts = []
            for signals, truth in schedule.queries(split, level):
                recall = classify(signals).recall
                answers = Answers(recall.label, recall.iterations, settled=recall.settled)
                parts.append(Score.of(answers, truth))
            scores[level] = Score.total(parts)
    return scores
