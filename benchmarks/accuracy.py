"""`fit` with no flags beside MiniRocket and nearest neighbour, and on the simulated aircraft under noise.

    pip install aeon==1.6.0        # for MiniRocket; without it that column is left empty
    python benchmarks/accuracy.py [FOLDER ...]

Each folder holds one set as two files or folders that `fit` reads, with `train` and `test` in their names, as
the UCR archive's do. With no folder, scikit-learn's bundled tables run, split in half, and then the aircraft.
"""

import argparse
import importlib.util
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from rcaam.fitting import fit
from rcaam.golden.encoders import Floats
from rcaam.golden.encoders.analog import unit_energy
from rcaam.golden.signals import aircraft
from rcaam.golden.signals.patterns import add_noise
from rcaam.model import Model
from rcaam.readers import Hints, Table, read_table

COLUMNS = (
    "no flags",
    "`--reject off`",
    "MiniRocket",
    "1-NN",
    "strangers unknown",
    "others correct",
    "fit, s",
)


def sets(folders: list[Path]) -> Iterator[tuple[str, Table, Table]]:
    for folder in folders:
        train, test = (
            min(p for p in folder.iterdir() if part in p.stem.lower()[-5:]) for part in ("train", "test")
        )
        table = read_table(train)
        yield folder.name, table, read_table(test, Hints(schema=table.schema))
    for name in () if folders else ("iris", "wine", "breast_cancer", "digits"):
        samples, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        x, query, y, truth = train_test_split(samples, labels.astype(str), test_size=0.5, random_state=0)
        yield name, Table(x, y), Table(query, truth)


def answers(model: Model, samples: Floats) -> NDArray[np.str_]:
    return np.array([label or "" for label in model.classify(samples).labels])


def same_length(train: Table, test: Table) -> list[Floats]:
    """Both as rows x channels x samples. The peers cannot take recordings of unequal length."""
    parts = [table.samples.reshape(len(table), train.schema.planes, -1) for table in (train, test)]
    longest = max(part.shape[2] for part in parts)
    return [np.pad(part, ((0, 0), (0, 0), (0, longest - part.shape[2]))).astype(float) for part in parts]


def nearest_neighbour(train: Table, test: Table) -> float:
    """Euclidean: the best of the rows as they are, each row scaled, and each column scaled."""
    rows, queries = (part.reshape(len(part), -1) for part in same_length(train, test))
    spreads = np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)
    forms = np.asarray, lambda x: unit_energy(x, centred=True), lambda x: x / spreads
    return max(
        KNeighborsClassifier(1).fit(f(rows), train.labels).score(f(queries), test.labels) for f in forms
    )


def minirocket(train: Table, test: Table) -> float:
    rows, queries = same_length(train, test)
    if not importlib.util.find_spec("aeon") or rows.shape[2] < 24:
        return np.nan
    from aeon.classification.convolution_based import MiniRocketClassifier

    peer = MiniRocketClassifier(random_state=0).fit(rows, np.array(train.labels))
    return float(np.mean(peer.predict(queries) == np.array(test.labels)))


def strangers(train: Table, test: Table) -> Floats:
    """With every fifth label (every third, of five or fewer) left out of the fit, in two ways."""
    labels, truth, scores = np.unique(train.labels), np.array(test.labels), []
    for first in (0, 1) if len(labels) > 2 else ():
        absent = labels[first :: 5 if len(labels) > 5 else 3]
        kept, strange = ~np.isin(train.labels, absent), np.isin(truth, absent)
        rest = replace(train, samples=train.samples[kept], labels=np.array(train.labels)[kept], aspects=None)
        given = answers(fit(rest), test.samples)
        scores.append([np.mean(given[strange] == ""), np.mean((given == truth)[~strange])])
    return np.mean(scores, axis=0) if scores else np.full(2, np.nan)


def line(name: str, size: str, chosen: str, figures: Floats) -> None:
    cells = ("" if np.isnan(figure) else f"{figure:.1f}" for figure in figures)
    print("", name, size, chosen, *cells, "", sep=" | ", flush=True)


def real_sets(folders: list[Path]) -> None:
    print("", "set", "rows x samples", "`fit` chose", *COLUMNS, "", sep=" | ")
    rows = []
    for name, train, test in sets(folders):
        start = time.process_time()
        model = fit(train)
        seconds = time.process_time() - start
        ours = [
            np.mean(answers(m, test.samples) == np.array(test.labels))
            for m in (model, model.with_reject("off"))
        ]
        shares = *ours, minirocket(train, test), nearest_neighbour(train, test), *strangers(train, test)
        rows.append(np.append(100 * np.array(shares), seconds))
        chosen = model.front_end.name if model.front_end else model.encoder.name
        line(name, f"{len(train)} x {train.samples.shape[1]}", chosen, rows[-1])
    line("mean", "", "", np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan))


def noisy_aircraft() -> None:
    data, rng, levels = aircraft.load(), np.random.default_rng(5), (0, -3, -5, -6)
    rows, labels = data.time_patterns[data.stored], data.labels[data.stored].astype(str)
    print("\n| simulated aircraft", *(f"{snr} dB" for snr in levels), "white noise unknown |", sep=" | ")
    usual, copies = fit(Table(rows, labels)), np.tile(rows, (100, 1))
    for name, model in (("no flags", usual), ("`--reject off`", usual.with_reject("off"))):
        shares = [
            np.mean(answers(model, add_noise(copies, snr, rng)) == np.tile(labels, 100)) for snr in levels
        ]
        shares.append(np.mean(answers(model, rng.standard_normal(copies.shape)) == ""))
        print("", name, *(f"{100 * share:.1f}" for share in shares), "", sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    real_sets(folders := parser.parse_args().folders)
    if not folders:
        noisy_aircraft()
