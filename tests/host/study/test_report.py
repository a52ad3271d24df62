import re

import numpy as np
import pytest

from rcaam.cli import main
from rcaam.study.report import published
from rcaam.study.report.claims import Claim, level_at
from rcaam.study.report.correlations import Form
from rcaam.study.runner import DI22, FI12, Key, Schedule, measure, memories
from rcaam.study.scores import Score
from rcaam.study.workload import Domain, Workload


def test_the_aircraft_report(tmp_path, read_csv):
    assert main(["report", "-o", str(tmp_path), "--trials", "1", "--jobs", "1"]) == 0
    page = (tmp_path / "index.html").read_text()
    assert all(re.match("#|data:", link) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert '<td class="theirs">90.9</td>' in page
    scores = {
        (row["domain"], row["network"], row["rows"], row["snr_db"]): row
        for row in read_csv(tmp_path / "scores.csv")
    }
    assert all((*key, "0") in scores for key in published.ROWS)
    for domain in published.TABLE_NUMBERS:
        assert scores[domain, "fi12-GI", "stored", "40"]["correct"] == "100"
        assert scores[domain, "Hopfield", "stored", "40"]["unknown"] == "100"
    verdicts = {row["claim"]: row["verdict"] for row in read_csv(tmp_path / "claims.csv")}
    assert verdicts["Hopfield's network recognises nothing."] == "holds"
    assert verdicts["ECAM cannot be built, because of the range of its weights."] == "does not hold"
    assert "1320 of 1320 queries" in page  # the synergetic computer's two forms


def test_a_users_table_keeps_its_labels_as_text_and_gets_no_published_figures(
    write_table, tmp_path, read_csv, monkeypatch
):
    # The page's plots are made but not rendered. accuracy.png still is, with the file's name as its title.
    monkeypatch.setattr("rcaam.study.report.page._embed", lambda draw: str(draw()))
    train = write_table("$x^$ <i>.csv", labels=("<script>alert(1)</script>", "=1+1", "plain"))
    assert main(["report", train, "-o", str(tmp_path / "out"), "--trials", "1", "--jobs", "1"]) == 0
    page = (tmp_path / "out" / "index.html").read_text()
    assert "&lt;script&gt;" in page
    assert not re.search('<script|<i>|<td class="theirs">', page)
    assert "'=1+1" in {row["query"] for row in read_csv(tmp_path / "out" / "target-gains.csv")}
    assert {(row["domain"], row["rows"]) for row in read_csv(tmp_path / "out" / "scores.csv")} == {
        ("time", "stored")
    }


@pytest.mark.parametrize("level", [40, 0])
def test_iterations_are_within_one_and_a_half_of_table_6_5(level):
    domain = Domain.fit("time", Workload.aircraft())
    scores = measure(domain, memories(domain, DI22, FI12), domain.workload.stored, level, Schedule((level,)))
    for name in ("di22", "fi12"):
        expected = published.ITERATIONS["time"][name][level == 0]
        assert scores[Key("time", name, "stored", level)].iterations == pytest.approx(expected, abs=1.5)


def test_target_gains_worked_by_hand():
    correlations = np.array([[1, 0.5, 0.4], [0.5, 1, 0.2], [0.4, 0.2, 1]])
    form = Form("time", "analog", correlations, np.array([0, 0, 1]))
    assert form.active(0.3) == pytest.approx(700 / 9)
    assert form.target_gains[0.3] == pytest.approx(np.array([[1, 0.4 / 3], [0.4, 1]]))


def test_the_level_at_which_a_curve_falls_to_a_rate():
    curve = {level: Score(100, correct, 0, 0, 0, 0) for level, correct in ((10, 100), (0, 96), (-4, 80))}
    assert (level_at(curve, 92), level_at(curve, 50)) == (-1, None)


def test_verdicts():
    verdicts = [Claim("", "", tests).verdict for tests in ([True, True], [True, False], [None], [False])]
    assert verdicts == ["holds", "partly holds", "too close to call", "does not hold"]
