"""The memory as a scikit-learn classifier."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from rcaam.fitting import Options, fit
from rcaam.golden.errors import InputError
from rcaam.model import Model, Results
from rcaam.readers import as_table, label_text
from rcaam.threads import one_thread


def _is_plain(X: ArrayLike) -> bool:
    """Whether scikit-learn's own checks apply. They know nothing of channels, I and Q, or unequal rows."""
    if isinstance(X, list):
        if len({np.shape(row) for row in X}) > 1:
            return False
        X = np.asarray(X[:1])
    return not isinstance(X, np.ndarray) or (X.ndim < 3 and X.dtype.kind != "c")


class Classifier(ClassifierMixin, BaseEstimator):
    """An associative memory that names a signature, or says unknown.

    The parameters are the flags of `rcaam fit` and `rcaam classify`. `unknown` is what `predict` gives for a
    query that gets no label; by default that is "unknown" among text labels and -1 among numbers, changed
    if need be so that it is no real label. Once fitted, `unknown_` holds that value and `model_` the model.
    """

    def __init__(
        self,
        *,
        encoder: str = "auto",
        bits: int | None = None,
        normalisation: str = "auto",
        network: str = "auto",
        order: int | None = None,
        stability: int | None = None,
        limit: int | None = None,
        gain: str = "auto",
        offset: int | None = None,
        decoder: str = "auto",
        reject: float | str = "auto",
        rows: int | str = "auto",
        front_end: str | None = None,
        profile: str | None = None,
        backend: str = "fixed",
        port: str | None = None,
        unknown: Any = None,
    ) -> None:
        self.encoder = encoder
        self.bits = bits
        self.normalisation = normalisation
        self.network = network
        self.order = order
        self.stability = stability
        self.limit = limit
        self.gain = gain
        self.offset = offset
        self.decoder = decoder
        self.reject = reject
        self.rows = rows
        self.front_end = front_end
        self.profile = profile
        self.backend = backend
        self.port = port
        self.unknown = unknown

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        aspects: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        background: ArrayLike | None = None,
        rate: int | None = None,
    ) -> Self:
        """`X` is rows x samples or rows x channels x samples. Complex samples are I and Q.

        With `aspects`, in degrees, `classify` also estimates each query's. `groups` names each row's subject
        or batch, and `background` holds rows of nothing there. With `rate`, in samples a second, the model
        also takes sound files.
        """
        if _is_plain(X):
            samples, labels = validate_data(self, X, y, dtype=np.float64)
            table = as_table(X if hasattr(self, "feature_names_in_") else samples)
        else:
            table, labels = as_table(X), column_or_1d(y)
        check_classification_targets(labels)
        if rate is not None and not 1 <= rate < 2**31:
            raise InputError(f"rate must be a positive number of samples a second, not {rate!r}")
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        names = [label_text(label) for label in self.classes_]
        if len(set(names)) < len(names):
            raise InputError("two labels differ only in outer spaces or in how an accent is written")
        for name, given in (("aspects", aspects), ("groups", groups)):
            if given is not None and np.shape(given) != labels.shape:
                raise InputError(f"there are {np.size(given)} {name} for {len(labels)} rows")
        table = replace(
            table,
            schema=replace(table.schema, rate=None if rate is None else round(rate)),
            labels=[names[n] for n in numbers],
            aspects=None if aspects is None else np.asarray(aspects, np.float64),
            groups=None if groups is None else [label_text(group) for group in np.asarray(groups)],
        )
        model = fit(table, Options.from_flags(self.get_params()), background=background)
        self.model_ = replace(model, label_dtype=labels.dtype.name if labels.dtype.kind in "biuf" else None)
        self.n_features_in_ = table.samples.shape[1]
        return self

    @property
    def unknown_(self) -> Any:
        if self.unknown is not None:
            return self.unknown
        if self.classes_.dtype.kind in "biuf":
            return min(-1, int(self.classes_.min()) - 1)
        word = "unknown"
        while word in self.classes_:
            word += "?"
        return word

    def classify(self, X: ArrayLike) -> Results:
        """All that the backend says: labels as text, iterations, best matches, final states and aspects."""
        samples = self._checked(X)
        return self.model_.classify(samples, self.backend, self.port)

    def _checked(self, X: ArrayLike) -> ArrayLike:
        check_is_fitted(self)
        schema = self.model_.schema
        others = {extra.name for extra in schema.extras}
        by_name = schema.columns and set(getattr(X, "columns", ())) - others == set(schema.columns)
        if _is_plain(X) and not (by_name or schema.ragged or schema.planes > 1):
            # The model checks the values itself, and names the row and the column.
            X = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite=False)
        return X

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        samples, model = self._checked(X), self.model_
        with model.open(self.backend, self.port, state=False) as session, one_thread():
            features = model.to_features(samples)
            numbers = model.refuse(features, session.recall(features)).label
        by_name = dict(zip(map(label_text, self.classes_), self.classes_.tolist(), strict=True))
        answers = [*(by_name.get(name, self.classes_[0]) for name in self.model_.labels), self.unknown_]
        mixed = isinstance(answers[0], str) != isinstance(self.unknown_, str)
        return np.array(answers, object if mixed or self.classes_.dtype == object else None)[numbers]

    def save(self, path: str | Path) -> None:
        """Write the file that the `rcaam` commands read."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: str | Path, backend: str = "fixed", port: str | None = None) -> Self:
        """A fitted classifier, from `save` or from `rcaam fit`."""
        model = Model.load(path)
        self = cls(backend=backend, port=port)
        self.set_params(**{name: value for name, value in model.flags.items() if name in self.get_params()})
        if model.front_end and not model.front_end.normalisation:
            self.front_end = model.front_end.name
        labels = np.array(model.stored_labels)
        if model.label_dtype:
            labels = labels == "True" if model.label_dtype == "bool" else labels.astype(model.label_dtype)
        self.model_, self.classes_ = model, np.sort(labels)
        self.n_features_in_ = model.schema.width
        if model.schema.columns:
            self.feature_names_in_ = np.array(model.schema.columns, object)
        return self
