import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import ThreadpoolController, threadpool_limits

from rcaam import Classifier
from rcaam.cli import main
from rcaam.golden.recall.quick import Network

X, Y = load_iris(return_X_y=True)
QUICK = {"encoder": "thermometer", "normalisation": "none", "decoder": "winner"}


@parametrize_with_checks([Classifier(network="fi", order=64, reject="off", **QUICK)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_in_a_pipeline():
    assert cross_val_score(make_pipeline(StandardScaler(), Classifier(**QUICK)), X, Y, cv=3).mean() > 0.9


@pytest.mark.parametrize(
    ("labels", "unknown"),
    [
        ([10, 2, 3], -1),
        ([-1, 0, 1], -2),
        ([1.0, 2.0, 3.0], -1),
        ([True, False, False], -1),
        (["a", "b", "c"], "unknown"),
        (["a", "b", "unknown"], "unknown?"),
    ],
)
def test_labels_keep_their_type_through_a_file(tmp_path, labels, unknown):
    truth = np.array(labels)[Y[::10]]
    Classifier(**QUICK).fit(X[::10], truth).save(tmp_path / "m")
    loaded = Classifier.load(tmp_path / "m", backend="exact")
    assert loaded.predict([*X[::10], np.zeros(4)]).tolist() == [*truth.tolist(), unknown]
    assert loaded.score([*X[::10], np.zeros(4)], [*truth, truth[0]]) == 15 / 16
    assert loaded.get_params()["encoder"] == "thermometer"


def test_aspects_and_front_end():
    pulses = np.sin(np.outer(np.linspace(0.5, 1.5, 8), np.arange(200))) * np.hanning(200)
    classifier = Classifier(front_end="spectrum", encoder="gray7", decoder="winner")
    answers = classifier.fit(pulses, list("aaaabbbb"), aspects=np.arange(8)).classify(pulses)
    assert answers.labels == list("aaaabbbb")
    assert answers.aspects == pytest.approx(np.arange(8), abs=1.5)


def test_saving_needs_a_fit(tmp_path):
    with pytest.raises(NotFittedError):
        Classifier().save(tmp_path / "m")


def test_a_batch_runs_on_one_blas_thread_and_the_callers_setting_comes_back(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in ThreadpoolController().info() if "numpy" in pool["filepath"]}

    X = np.random.default_rng(0).normal(size=(60, 20))
    classifier, seen, recall = Classifier(encoder="gray7").fit(X, [0, 1] * 30), [], Network.run
    monkeypatch.setattr(Network, "run", lambda *args: seen.append(threads()) or recall(*args))
    with threadpool_limits(2):
        classifier.predict(X)
        assert (seen, threads()) == ([{1}], {2})


def test_a_data_frame_gives_the_same_model_to_python_and_the_command(tmp_path, capsys):
    rows = np.random.default_rng(0).normal(size=(6, 12))
    frame = pd.DataFrame(rows, columns=sorted(f"x{k}" for k in range(12)))
    classifier = Classifier(**QUICK).fit(frame, list("abcdef"))
    assert classifier.predict(frame.iloc[:, ::-1]).tolist() == list("abcdef")
    classifier.save(tmp_path / "m")
    frame.to_csv(tmp_path / "rows.csv")
    assert main(["classify", str(tmp_path / "m"), str(tmp_path / "rows.csv")]) == 0
    assert [line[0] for line in capsys.readouterr().out.splitlines()[1:]] == list("abcdef")


@pytest.mark.parametrize("shape", [(6, 12), (6, 2, 12)])
def test_channels_and_complex_samples(shape):
    rows = np.random.default_rng(0).normal(size=(*shape, 2)).view(complex)[..., 0]
    classifier = Classifier(**QUICK).fit(rows, list("abcdef"), groups=range(6), background=-rows)
    assert classifier.predict(rows).tolist() == list("abcdef")
    assert set(classifier.predict(-rows)) == {"unknown"}


def test_a_frame_may_still_have_the_columns_that_fit_left_out(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd")).assign(id=range(len(X)), label=Y)
    frame.to_csv(tmp_path / "iris.csv", index=False)
    assert main(["fit", str(tmp_path / "iris.csv"), "-o", str(tmp_path / "model")]) == 0
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.predict(frame).tolist() == loaded.predict(frame[list("abcd")]).tolist()
