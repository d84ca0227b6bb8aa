"""The base of every model."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from .archive import save
from .files import PathLike
from .saved import Saved

Method = TypeVar("Method", bound=Callable[..., Any])
Seed = int | np.random.RandomState | np.random.Generator | None


class Model(Saved, BaseEstimator):
    """A scikit-learn estimator that can be saved. Fitted attributes end in an underscore."""

    #: Names the modules of `evaluation` and `cli` that serve this model, if any do.
    job: ClassVar[str | None] = None
    #: Whether it learns from the attributes of nodes and edges.
    uses_attributes: ClassVar[bool] = False

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, atomically. `fastrust.load` reads it back."""
        self._require_fitted()
        save(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """A parameter that is newer than the file takes its default."""
        parameters = inspect.signature(cls).parameters.values()
        return {x.name: x.default for x in parameters if x.default is not x.empty}

    def _scoring_part(self) -> Self:
        """As much of the model as a worker needs to score pairs."""
        return self

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")


def all_or_nothing(method: Method) -> Method:
    """Put the model back as it was if `method` fails or is interrupted.

    The method must rebind attributes, not change them in place. Cached properties are dropped
    before it runs.
    """

    @wraps(method)
    def guarded(self: Model, *args: Any, **kwargs: Any) -> Any:
        before = self.__dict__
        self._drop_caches()
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


def make_rng(random_state: Seed) -> np.random.Generator:
    """A generator of the model's own, from any of scikit-learn's forms of `random_state`."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return np.random.default_rng(int.from_bytes(random_state.bytes(16)))
    return np.random.default_rng(random_state)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` left at None is `seed`."""
    fresh = clone(estimator)
    settings = fresh.get_params().items()
    unset = [name for name, value in settings if name.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unset, seed))
