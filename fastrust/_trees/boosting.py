"""Training boosted trees with LightGBM."""

import math
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._compute import n_threads, stage
from .._compute.contract import Counts, Doubles, Singles
from .forest import Columns, FeatureKinds, Forest
from .openmp import Throttle, import_lightgbm

_ROWS_PER_THREAD = 2000
_PATIENCE = 15
_HELD_OUT_SHARE = 0.15
#: With more rows than this, the held-out ones would add too little to grow the trees again.
_MAX_ROWS_TO_REGROW = 50_000
#: With fewer rows than this, random split points do better than the best-looking ones.
_MIN_ROWS_FOR_BEST_SPLITS = 5_000


class BoostingParameters(NamedTuple):
    #: The most trees to grow.
    n_trees: int
    rate: float
    n_leaves: int = 48
    feature_share: float = 0.3
    ridge: float = 10.0
    #: The fewest rows in a leaf, where there are enough.
    leaf_rows: int = 40


class Examples(NamedTuple):
    names: list[str]
    x: Singles
    y: NDArray[np.bool_]
    weights: Doubles
    kinds: FeatureKinds = FeatureKinds()
    #: The log-odds that the trees start from, if not those of the share of `y`.
    offsets: Doubles | None = None
    #: Rows of one unit may repeat each other, so they are held out together.
    units: Counts | None = None

    def take(self, rows: NDArray[Any]) -> "Examples":
        offsets = None if self.offsets is None else self.offsets[rows]
        units = None if self.units is None else self.units[rows]
        return self._replace(
            x=self.x[rows], y=self.y[rows], weights=self.weights[rows], offsets=offsets, units=units
        )

    def columns(self) -> dict[str, Singles]:
        return dict(zip(self.names, np.ascontiguousarray(self.x.T), strict=True))

    def with_only(self, names: list[str]) -> "Examples":
        return self._replace(names=names, x=self.x[:, list(map(self.names.index, names))])

    def after(self, forest: Forest) -> "Examples":
        """For trees that add to this forest."""
        before = 0 if self.offsets is None else self.offsets
        return self._replace(offsets=before + forest.score(self.columns()))


def as_matrix(columns: Columns, names: Iterable[str]) -> Singles:
    """The columns of these names, side by side."""
    return np.array([columns[name] for name in names], np.float32).T


def boost(examples: Examples, parameters: BoostingParameters, rng: np.random.Generator) -> Forest:
    """Trees whose sum is the log-odds of `y`. They are the same at any thread count.

    Growth stops where the log-loss of held-out rows is lowest, which keeps the odds calibrated on
    noisy data.
    """
    held_out = hold_out(examples.y, rng)
    if examples.units is not None:
        held_out = np.isin(examples.units, examples.units[held_out & examples.y])
    if not held_out.any():
        return grow(examples, parameters, rng)
    forest = grow(examples.take(~held_out), parameters, rng, examples.take(held_out))
    if len(examples.y) > _MAX_ROWS_TO_REGROW:
        return forest
    return grow(examples, parameters._replace(n_trees=math.ceil(1.1 * len(forest.roots))), rng)


def hold_out(y: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.bool_]:
    """A random share of each label's rows."""
    share = _HELD_OUT_SHARE * min(1, _MAX_ROWS_TO_REGROW / len(y))
    held_out = np.zeros(len(y), bool)
    for rows in (np.flatnonzero(y), np.flatnonzero(~y)):
        held_out[rng.choice(rows, round(share * len(rows)), replace=False)] = True
    return held_out


def grow(
    examples: Examples,
    parameters: BoostingParameters,
    rng: np.random.Generator,
    held_out: Examples | None = None,
) -> Forest:
    """`parameters.n_trees` trees, or as many of them as help on `held_out`."""
    n_rows = len(examples.y)
    lightgbm = import_lightgbm()
    settings = {
        "objective": "binary",
        "learning_rate": parameters.rate,
        "num_leaves": parameters.n_leaves,
        "feature_fraction": parameters.feature_share,
        "lambda_l2": parameters.ridge,
        "min_data_in_leaf": int(np.clip(n_rows // 100, 3, parameters.leaf_rows)),
        "extra_trees": n_rows < _MIN_ROWS_FOR_BEST_SPLITS,
        "max_bin": 63,
        "bin_construct_sample_cnt": 30_000,
        "use_missing": any(name in examples.kinds.optional for name in examples.names),
        "max_cat_threshold": 16,
        "enable_bundle": False,
        "is_enable_sparse": False,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "seed": int(rng.integers(2**31 - 1)),
        "num_threads": min(n_threads(), n_rows // _ROWS_PER_THREAD + 1),
        "verbosity": -1,
    }
    categorical = [at for at, x in enumerate(examples.names) if x in examples.kinds.categorical]
    cancelled = threading.Event()

    def dataset(part: Examples, reference: Any = None) -> Any:
        rows = np.ascontiguousarray(part.x), part.y, reference, part.weights
        return lightgbm.Dataset(
            *rows, init_score=part.offsets, categorical_feature=categorical, params=settings
        )

    def train() -> Any:
        rows = dataset(examples)
        booster = lightgbm.Booster(settings, rows)
        if held_out:
            booster.add_valid(dataset(held_out, rows), "held out")
        best, lowest_loss, throttle = 0, math.inf, Throttle(lightgbm.basic._LIB)
        for grown in range(1, parameters.n_trees + 1):
            with throttle.step():
                booster.update()
                loss = booster.eval_valid()[0][2] if held_out else -grown
            advance()
            if loss < lowest_loss:
                best, lowest_loss = grown, loss
            if grown - best >= _PATIENCE or cancelled.is_set():
                break
        return booster.dump_model(best)["tree_info"]

    # OpenMP's workers end with the thread that started them. Were that the caller's thread, a
    # child forked later would wait for ever on workers that it does not have.
    # An executor would refuse the work once the main thread has returned.
    trees: Future[Any] = Future()

    def report() -> None:
        try:
            trees.set_result(train())
        except BaseException as failure:
            trees.set_exception(failure)

    with stage("growing trees", parameters.n_trees) as advance:
        own_thread = threading.Thread(target=report)
        own_thread.start()
        try:
            return Forest.from_lightgbm(examples.names, trees.result(), examples.kinds)
        finally:
            cancelled.set()
            own_thread.join()
