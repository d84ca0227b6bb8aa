"""Running models through their job's experiment, over several seeds."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from .._compute import stage
from .._core.model import Model, seeded_clone

Result = TypeVar("Result")


class Outcome(NamedTuple):
    """One model, or one baseline, on one split."""

    #: By name, with `fit_seconds` and `predict_seconds` where a model ran.
    metrics: dict[str, float]
    #: Whatever the experiment needs to draw it.
    detail: Any = None


class Experiment(ABC):
    """A job's protocol on one data set. Module `evaluation.<job>` names its own `EXPERIMENT`."""

    @classmethod
    def of(cls, models: Mapping[str, Any], data: Any, **options: Any) -> "Experiment":
        """The experiment that suits these models."""
        make: Callable[..., Experiment] = cls
        return make(data, **options)

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """What was read and cleaned, and how it is split, as JSON values."""

    @abstractmethod
    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        """Fit and score these unfitted models on one split; then score the trivial baselines."""

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        raise ValueError("this job has no curves to draw")


class Report(NamedTuple):
    experiment: Experiment
    #: A row for each model and seed.
    runs: pd.DataFrame
    #: The first seed's outcomes.
    first: dict[str, Outcome]

    def means(self) -> pd.DataFrame:
        return self.runs.groupby(level="model", sort=False).mean()


def compare(
    models: Any,
    data: Any,
    seeds: Iterable[int] = range(5),
    *,
    by_seed: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Metrics and times, a row for each model and each trivial baseline, as means over the seeds.

    `models` is one model, a list, or a dict by name, all of one job. They are cloned, and a seed
    fixes both the split and any `random_state` left at None. `options` go to the job's experiment,
    such as `test_share` or `sources`. With `by_seed`, each seed keeps its own row.

    >>> from fastrust import TrustPredictor, datasets
    >>> edges = datasets.make_signed_network(300, 3000, random_state=0)
    >>> list(compare([TrustPredictor()], edges, seeds=[0]).index)
    ['TrustPredictor', 'always trust', "ratee's share of trust"]
    """
    report = evaluate(models, data, seeds, **options)
    return report.runs if by_seed else report.means()


def evaluate(models: Any, data: Any, seeds: Iterable[int], **options: Any) -> Report:
    named, seeds = _by_name(models), list(seeds)
    jobs = {model.job for model in named.values() if isinstance(model, Model)} - {None}
    if len(jobs) != 1:
        raise ValueError(
            "give one or more models of a single job: trust, links, stream, ratings or clicks"
        )
    if not seeds:
        raise ValueError("give at least one seed")
    experiment = import_module(f".{jobs.pop()}", __package__).EXPERIMENT.of(named, data, **options)
    rows, first = {}, {}  # type: ignore[var-annotated]
    with stage("evaluating", len(seeds) * len(named)) as advance:
        for seed in seeds:
            fresh = {name: seeded_clone(model, seed) for name, model in named.items()}
            for name, outcome in experiment.run(fresh, seed):
                rows[name, seed] = outcome.metrics
                first.setdefault(name, outcome)
                if name in named:
                    advance()
    index = pd.MultiIndex.from_tuples(rows, names=["model", "seed"])
    return Report(experiment, pd.DataFrame(list(rows.values()), index), first)


def timed(function: Callable[..., Result], *args: Any, **kwargs: Any) -> tuple[Result, float]:
    start = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - start


def _by_name(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        return dict(models)
    named: dict[str, Any] = {}
    for model in [models] if isinstance(models, Model) else models:
        name = type(model).__name__
        named[f"{name} #{len(named) + 1}" if name in named else name] = model
    return named
