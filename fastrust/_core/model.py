"""The base of every model."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self, SupportsIndex, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from .archive import save
from .files import PathLike
from .locking import Transaction, lock_of
from .saved import SAVED_CLASSES, Saved

Method = TypeVar("Method", bound=Callable[..., Any])
Seed = int | np.random.RandomState | np.random.Generator | None
_TAKES_TURNS = "takes_turns"


def all_or_nothing(method: Method) -> Method:
    """Marks a public method that changes the model. It waits its turn, and is undone if it fails.

    The method must rebind attributes, not change them in place. Cached properties are dropped
    before it runs.
    """
    return _writer(method, lambda model, transaction: Saved.__getstate__(model))


def incremental(method: Method) -> Method:
    """As `all_or_nothing`, for a method whose cost must follow its batch and not the model.

    It keeps the cached properties up to date itself, and may write in place through
    `self._transaction`.
    """
    return _writer(method, lambda model, transaction: vars(model) | {"_transaction": transaction})


def _writer(method: Method, first_state: Callable[[Any, Transaction], dict[str, Any]]) -> Method:
    @wraps(method)
    def guarded(self: "Model", *args: Any, **kwargs: Any) -> Any:
        def on_a_draft(transaction: Transaction) -> Any:
            """So that even a plain look at an attribute finds a finished state."""
            draft = self._with_state(first_state(self, transaction))
            result = method(draft, *args, **kwargs)
            draft.__dict__.pop("_transaction", None)
            self.__dict__ = draft.__dict__
            return self if result is draft else result

        return lock_of(self).writing(self, on_a_draft)

    vars(guarded)[_TAKES_TURNS] = True
    return cast(Method, guarded)


def _reader(method: Method) -> Method:
    @wraps(method)
    def guarded(self: "Model", *args: Any, **kwargs: Any) -> Any:
        return lock_of(self).reading(method, self, *args, **kwargs)

    vars(guarded)[_TAKES_TURNS] = True
    return cast(Method, guarded)


class Model(Saved, BaseEstimator):
    """A scikit-learn estimator that can be saved. Fitted attributes end in an underscore.

    Threads may share it. Its public methods and properties are readers under `locking`'s rule,
    unless they are marked `all_or_nothing` or `incremental`.
    """

    #: Names the modules of `evaluation` and `cli` that serve this model, if any do.
    job: ClassVar[str | None] = None
    #: Whether it learns from the attributes of nodes and edges.
    uses_attributes: ClassVar[bool] = False

    _transaction: Transaction

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if SAVED_CLASSES.get(cls.__name__) is not cls:
            return  # a user's own methods are built from ours, and may call those that write
        for name, member in list(vars(cls).items()):
            if name.startswith("_") or hasattr(member, _TAKES_TURNS):
                continue
            if inspect.isfunction(member) and member.__module__ == cls.__module__:
                setattr(cls, name, _reader(member))
            elif isinstance(member, property) and member.fget:
                setattr(cls, name, member.getter(_reader(member.fget)))

    @_reader
    def save(self, path: PathLike) -> None:
        """Write the model to `path`, atomically. `fastrust.load` reads it back.

        The file holds the training data or a sample of it: share it only as you would the data.
        """
        self._require_fitted()
        save(self._saved_form(), path)

    @_reader
    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        lock_of(self).share_tables()
        return object.__reduce_ex__(self, protocol)

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self).copy())

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """A parameter that is newer than the file takes its default."""
        parameters = inspect.signature(cls).parameters.values()
        return {x.name: x.default for x in parameters if x.default is not x.empty}

    def _with_state(self, attributes: dict[str, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = attributes
        return twin

    def _snapshot(self) -> Self:
        """The fitted model as it stands, which a later `fit` leaves alone. It waits for no lock."""
        snapshot = self._with_state(self.__dict__)
        snapshot._require_fitted()
        return snapshot

    def _saved_form(self) -> Self:
        """The model as its file holds it."""
        return self

    def _scoring_part(self) -> Self:
        """As much of the model as a worker needs to score pairs."""
        return self

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")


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
