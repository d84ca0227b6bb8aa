"""The experiment on next events: each of the latest is scored from all that came before it."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Counts, Doubles, Ids
from .._compute.contract.groups import Questions
from .._core.checks import check_count
from .._pairs.forecaster import CHUNK_PAIRS
from .._pairs.model import oriented
from ..data.ids import id_table
from ..graph.events import Events
from ..graph.view import Columns
from ..links.base import check_all_links
from ..links.forecaster import LinkForecaster
from ..links.history import ContactHistory
from .comparison import Experiment, Outcome, timed
from .facts import graph_facts
from .link_tests import (
    NEGATIVES,
    Asked,
    Contest,
    LinkTest,
    at_chance,
    best_of,
    describe_negatives,
    draw_from,
)
from .plots import draw_curves
from .splits import own_stream, time_cut

BEST_HEURISTIC = "best heuristic"
_MOST_EVENTS = 20_000
_HALF_LIVES = [30.0, 300.0, 3000.0, 30_000.0]
#: Hard non-links come from so many candidates of a source, and a sampled contest takes so many.
_N_HARD, _N_FAVOURITES = 128, 512
#: The busiest targets are looked up anew after so many events.
_BATCH = 200
_DRAWN = {
    "uniform": "uniformly among the targets",
    "hard": "among the source's partners, theirs, and the busiest targets",
    "historical": "among the pairs of any source that had met before",
}


def _heuristics(columns: Columns) -> dict[str, Doubles]:
    """Those that go by a pair's past put strangers last, in order of popularity."""

    def feature(name: str) -> Doubles:
        return columns[name].astype(np.float64)

    n_events, busy = (
        feature("pair_sent") + feature("pair_received"),
        feature("target_received_this_season"),
    )
    busy += feature("target_sent_this_season") * (columns["target_received"] == 0)
    tie_break, has_met = busy / (1 + busy), n_events > 0
    two, three = (feature(f"walks_of_{n}_steps_by_degree") for n in ("two", "three"))

    def latest_first(age: str) -> Doubles:
        return np.where(has_met, 1 + 1 / (1 + feature(age)), tie_break)

    return {
        "latest partner": latest_first("pair_later_events_of_source"),
        "latest pair": latest_first("pair_events_since_last"),
        "most frequent partner": n_events + tie_break,
        "met before (EdgeBank)": np.sign(feature("pair_sent")),
        "recent popularity": busy,
        "shared partners": two + 0.01 * three,
    }


class EventExperiment(Experiment):
    """A forecaster takes in each event once it is scored, and keeps its trees.

    Any other model sees only the graph of the earlier events.
    """

    def __init__(
        self,
        log: Events,
        *,
        test_share: float = 0.1,
        non_links: int = 10,
        k: int = 100,
        negatives: str | None = None,
    ) -> None:
        check_all_links(log)
        self.log, self.cut, self.k = log, time_cut(log.times, test_share), check_count("k", k)
        self.non_links = check_count("non_links", non_links)
        self.kinds = NEGATIVES if negatives is None else (negatives,)
        self.found: dict[str, Any] = {}

    def facts(self) -> dict[str, Any]:
        n_later = self.log.n_edges - self.cut
        hidden = f"the latest {n_later:,} events; each is scored from strictly earlier ones"
        drawn = describe_negatives({x: _DRAWN[x] for x in self.kinds}, self.non_links, "event")
        return graph_facts(self.log) | {"hidden": hidden} | drawn | self.found

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        log, test = self.log, self._test(own_stream(seed, 0))
        for name, model in models.items():
            past = log.head(self.cut)
            if isinstance(model, LinkForecaster):
                _, fit_seconds = timed(model.fit, past)
                model.update(log.to_frame(slice(self.cut, None)), refit=False)
            else:
                _, fit_seconds = timed(model.fit, past.to_graph())
            outcomes, seconds = timed(test.outcomes, partial(self._by_model, model), self.k)
            outcomes[""].metrics.update(fit_seconds=fit_seconds, predict_seconds=seconds)
            yield name, outcomes[""]
        best, names = best_of(test.outcomes(self._by_heuristics, self.k))
        assert test.is_new is not None
        self.found = {
            "ranks": test.contest.describe("events"),
            "new_pairs": f"{test.is_new.mean():.0%} of those: their ends had never met, either way",
            "best_by_metric": names,
        }
        yield BEST_HEURISTIC, best
        yield from test.outcomes(at_chance, self.k).items()

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        draw_curves(figure, {name: outcome.detail for name, outcome in outcomes.items()}, "events")

    def _test(self, rng: np.random.Generator) -> LinkTest:
        log = self.log
        rows = self.cut + np.sort(rng.permutation(log.n_edges - self.cut)[:_MOST_EVENTS])
        links = Asked(log.sources[rows], log.targets[rows], log.times[rows])
        targets = np.unique(log.targets if log.bipartite else np.r_[log.sources, log.targets])
        repeated = links.take(np.arange(len(rows)).repeat(self.non_links))
        non_links = {}
        for kind in self.kinds:
            if kind == "uniform":
                drawn = repeated._replace(targets=rng.choice(targets, len(repeated.sources)))
            elif kind == "hard":
                queries, found = self._favourites(links, _N_HARD)
                kept = draw_from(queries, self.non_links, rng)
                drawn = links.take(queries[kept])._replace(targets=found[kept])
            else:
                keys = self._keys(log.sources, log.targets)
                firsts = np.sort(np.unique(keys, return_index=True)[1])
                n_met = firsts.searchsorted(log.times.searchsorted(log.times[rows]))
                old = firsts[rng.integers(n_met.repeat(self.non_links))]
                drawn = Asked(log.sources[old], log.targets[old], repeated.times)
            non_links[kind] = drawn.take(self._are_open(drawn))
        favourites = partial(self._favourites, width=_N_FAVOURITES)
        contest = Contest.of(links, targets, favourites, self._are_open, rng)
        n_events = [x["pair_sent"] + x["pair_received"] for x in self._replay(contest.links)]
        return LinkTest(links, non_links, contest, np.concatenate(n_events) == 0)

    def _keys(self, sources: Ids, targets: Ids) -> Counts:
        sources, targets = oriented(self.log, sources, targets)
        return sources.astype(np.int64) << 32 | targets

    def _are_open(self, asked: Asked) -> NDArray[np.bool_]:
        """Whether each pair is of two nodes, and has no event at its time."""
        log, later = self.log, slice(self.cut, None)
        assert asked.times is not None
        pairs, met = pd.factorize(self._keys(log.sources[later], log.targets[later]))
        places = pd.Index(met).get_indexer(self._keys(asked.sources, asked.targets))
        is_open, rows = asked.sources != asked.targets, np.flatnonzero(places >= 0)
        events = pairs << 32 | log.times.searchsorted(log.times[later])
        wanted = places[rows] << 32 | log.times.searchsorted(asked.times[rows])
        is_open[rows] &= ~np.isin(wanted, events)
        return is_open

    def _favourites(self, links: Asked, width: int) -> tuple[Counts, Ids]:
        history, parts = ContactHistory(self.log, _HALF_LIVES), []
        for asked in self._batches(links, _BATCH):
            parts.append(history.candidates(asked.sources, asked.times, asked.visible, width))
        queries, places = np.nonzero((found := np.vstack(parts)) >= 0)
        return queries, found[queries, places]

    def _batches(self, asked: Asked, size: int) -> Iterator[Questions]:
        assert asked.times is not None
        columns = asked.sources, asked.targets, asked.times
        visible = self.log.times.searchsorted(asked.times)
        for start in range(0, max(len(asked.sources), 1), size):
            yield Questions._make(column[start : start + size] for column in (*columns, visible))

    def _replay(self, asked: Asked) -> Iterator[Columns]:
        history = ContactHistory(self.log, _HALF_LIVES)
        history.advance(self.cut)
        return (history.replay(part).features for part in self._batches(asked, CHUNK_PAIRS))

    def _by_heuristics(self, asked: Asked, joint: bool) -> dict[str, Doubles]:
        parts = list(map(_heuristics, self._replay(asked)))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _by_model(self, model: Any, asked: Asked, joint: bool) -> dict[str, Doubles]:
        pairs = id_table(source=self.log.ids(asked.sources), target=self.log.ids(asked.targets))
        if isinstance(model, LinkForecaster):
            return {"": model.decision_function(pairs, asked.times, joint=joint or None)}
        return {"": model.decision_function(pairs)}
