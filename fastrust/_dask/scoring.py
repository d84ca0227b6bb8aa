"""Scoring a Dask DataFrame of pairs, lazily."""

import pickle
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import pandas as pd

from .._compute import as_worker_task
from .._core.model import Method, Model
from ..data.columns import FROM_FILES
from ..data.tables import as_table
from .tasks import is_dask_frame, shared, task


def by_partition(*names: str) -> Callable[[Method], Method]:
    """Let a method of pairs also take a Dask DataFrame. `names` are those of its result's columns.

    The result is then a lazy Series, or a DataFrame if it has several columns, with the same index.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def either(model: Model, *args: Any, **kwargs: Any) -> Any:
            if not is_dask_frame(args[0] if args else kwargs.get("pairs")):
                return method(model, *args, **kwargs)
            pairs = args[0] if args else kwargs.pop("pairs")
            return _lazily(model, pairs, partial(_answer, method.__name__, args[1:], kwargs, names))

        return cast(Method, either)

    return decorate


def lists_by_partition(method: Method) -> Method:
    """Let a method that lists items for `users` also take a Dask Series or DataFrame of them."""

    @wraps(method)
    def either(model: Model, users: Any = None, *args: Any, **kwargs: Any) -> Any:
        if hasattr(users, "__dask_graph__") and hasattr(users, "to_frame"):
            users = users.to_frame(name="user")
        if not is_dask_frame(users):
            return method(model, users, *args, **kwargs)
        return _lazily(model, users, partial(_answer, method.__name__, args, kwargs, ()))

    return cast(Method, either)


def _lazily(model: Model, pairs: Any, answer: Callable[[pd.DataFrame, Model], Any]) -> Any:
    from dask.dataframe.utils import make_meta

    meta = answer(make_meta(pairs), model)  # a missing column raises now, not on a worker
    # Pickled now, so that a later fit or update cannot change the answers.
    frozen = task(pickle.loads)(shared(pickle.dumps(model._scoring_part())))
    return pairs.map_partitions(as_worker_task(answer), frozen, meta=meta)


def _answer(
    method: str,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    names: tuple[str, ...],
    pairs: pd.DataFrame,
    model: Model,
) -> pd.Series | pd.DataFrame:
    values = getattr(model, method)(as_table(pairs, origin=FROM_FILES), *args, **kwargs)
    if isinstance(values, pd.DataFrame):
        return values
    if isinstance(values, tuple):
        return pd.DataFrame(dict(zip(names, values, strict=True)), pairs.index)
    if values.ndim == 2:
        return pd.DataFrame(values, pairs.index, list(names))
    return pd.Series(values, pairs.index, name=names[0])
