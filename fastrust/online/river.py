"""The stream models behind river's interface. Needs the extra `river`."""

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.base import clone

from .._core.checks import check_count
from .._core.locking import lock_of
from ..kernel_space.rows import Rows
from .base import StreamModel
from .transfer import WIDE, OnlineTransferClassifier

try:
    from river.base import Classifier
except ImportError as error:
    raise ImportError("the river adapter needs river: install fastrust's extra 'river'") from error

Features = Mapping[Any, Any]


class RiverClassifier(Classifier):
    """A fastrust stream model as a river classifier, fed one dict of numbers at a time.

    Features may come and go; one that is absent counts as 0.

    Parameters
    ----------
    model
        An unfitted stream model, which is copied. None means `OnlineTransferClassifier()`. For the
        other models, probabilities are a softmax of scores and are not calibrated.
    sources
        Related domains, each an iterable of (features, label) pairs.
    n_features
        The room for feature names. Up to 100, each name gets a column and one too many is an
        error. Above that, as for the words of a text, names are hashed: use 2**18 or so.

    Examples
    --------
    >>> model = RiverClassifier()
    >>> for size, label in [(1, "small"), (9, "large"), (2, "small"), (8, "large")]:
    ...     model.learn_one({"size": size}, label)
    >>> model.predict_one({"size": 7})
    'large'
    """

    def __init__(
        self,
        model: StreamModel | None = None,
        sources: Iterable[Iterable[tuple[Features, Any]]] | None = None,
        n_features: int = WIDE,
    ) -> None:
        self.model = model
        # river clones from these settings, so an iterator among them must not be left spent.
        domains = [list(source) for source in sources or ()]
        self.sources = domains or None
        self.n_features = check_count("n_features", n_features)
        #: The model that learns. Its classes are places in `labels_`.
        self.model_ = OnlineTransferClassifier() if model is None else clone(model)
        self.labels_: dict[Hashable, int] = {}
        self._columns: dict[Hashable, int] = {}
        for x, y in (pair for domain in domains for pair in domain):
            self._columns, self.labels_ = self._extended(x, y)
        if domains:
            self.model_.fit_sources(
                (
                    self._rows([x for x, _ in domain], self._columns),
                    [self.labels_[y] for _, y in domain],
                )
                for domain in domains
            )

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Features, y: Any) -> None:
        lock_of(self).writing(self, lambda transaction: self._learn(x, y))

    def predict_proba_one(self, x: Features, **kwargs: Any) -> dict[Any, float]:
        return lock_of(self).reading(self._chances, x)

    def _learn(self, x: Features, y: Any) -> None:
        columns, labels = self._extended(x, y)
        # A copy learns, so that the labels and the model change in one step.
        model = self.model_._with_state(self.model_.__dict__)
        model.partial_fit(self._rows([x], columns), [labels[y]])
        self.__dict__ = vars(self) | {"model_": model, "_columns": columns, "labels_": labels}

    def _chances(self, x: Features) -> dict[Any, float]:
        if not self.labels_:
            return {}
        scores = self.model_._class_scores(self._rows([x], self._columns))[0]
        return dict(zip(self.labels_, softmax(scores).tolist(), strict=True))

    def _extended(self, x: Features, y: Any) -> tuple[dict[Hashable, int], dict[Hashable, int]]:
        """The columns and the labels, with room for this row's."""
        if y is None or y != y:
            raise ValueError("the label is missing")
        columns = self._columns
        if self.n_features <= WIDE and (new := sorted(x.keys() - columns.keys(), key=repr)):
            columns = columns | {name: at for at, name in enumerate(new, len(columns))}
            if len(columns) > self.n_features:
                raise ValueError(
                    f"there are more than {self.n_features} feature names: raise n_features"
                )
        return columns, self.labels_ if y in self.labels_ else self.labels_ | {y: len(self.labels_)}

    def _rows(self, rows: Sequence[Features], columns: Mapping[Hashable, int]) -> Rows:
        is_hashed = self.n_features > WIDE
        cells = [
            (
                row,
                zlib.crc32(str(name).encode()) % self.n_features if is_hashed else columns[name],
                _number(name, value),
            )
            for row, x in enumerate(rows)
            for name, value in x.items()
            if is_hashed or name in columns
        ]
        table = np.array(cells, np.float64).reshape(-1, 3)
        places, shape = tuple(table[:, :2].T.astype(np.int32)), (len(rows), self.n_features)
        if is_hashed:
            return sp.csr_array((table[:, 2], places), shape)
        dense = np.zeros(shape)
        dense[places] = table[:, 2]
        return dense


def _number(name: Hashable, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"feature {name!r} is {value!r}, not a number: encode it first") from None
