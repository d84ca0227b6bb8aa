"""The replay of contacts against a naive reading of the earlier events."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust._compute.contract.groups import Questions
from fastrust._pairs.history import first_events
from fastrust.links.history import CONTACT_FEATURES, ContactHistory
from fastrust.links.rivals import UniformRivals, activity, draw_busy

KINDS = {"directed": {}, "undirected": {"directed": False}, "two-sided": {"bipartite": True}}
HALF_LIVES = [5.0, 20.0, 100.0, 1000.0]
SPANS = "just_now", "lately", "this_season", "long_term"
NEVER = 1e30


def random_log(kind, n_events=900):
    """Many ties in time, and nodes with more partners than are kept."""
    rng = np.random.default_rng(0)
    ends = (70 * rng.random((2, n_events)) ** 3).astype(int)
    columns = [*ends, rng.integers(1, 9, n_events), rng.integers(300, size=n_events)]
    return fr.Events(np.column_stack(columns), **KINDS[kind])


def ask(log, rows, targets):
    times = log.times[rows]
    return Questions(log.sources[rows], targets, times, log.times.searchsorted(times))


class Past:
    def __init__(self, log, now):
        n_seen = log.times.searchsorted(now)
        clocks = log.times.searchsorted(log.times)
        self.now, self.clock, self.both_ways = now, clocks[n_seen - 1], not log.directed
        #: By node: partner, whether it sent, time, clock and weight.
        self.of = defaultdict(list)
        for u, v, *rest in zip(
            log.sources[:n_seen], log.targets, log.times, clocks, log.weights, strict=False
        ):
            self.of[u].append((v, True, *rest))
            self.of[v].append((u, self.both_ways, *rest))

    def partners(self, node):
        return list(dict.fromkeys(x[0] for x in reversed(self.of[node])))

    def faded(self, events, half_life):
        return sum(0.5 ** ((self.clock - x[3]) / half_life) for x in events)

    def common(self, events):
        sent, received = ([x for x in events if x[1] == way] for way in (True, False))
        since = [self.now - x[-1][2] if x else NEVER for x in (sent, received)]
        pauses = [x for x in np.diff([x[2] for x in events]) if x]
        return pauses, {
            "sent": len(sent),
            "received": len(received),
            "time_since_sending": since[0],
            "time_since_receiving": since[1],
            "idle_time": min(since),
            "events_since_last": self.clock - events[-1][3] if events else NEVER,
            "events_since_first": self.clock - events[0][3] if events else NEVER,
            "last_pause": pauses[-1] if pauses else NEVER,
        }

    def node(self, node):
        events, met = self.of[node], [x[0] for x in self.of[node]]
        pauses, found = self.common(events)
        is_new = [x not in met[:at] for at, x in enumerate(met)]
        firsts = [x for x, new in zip(events, is_new, strict=True) if new]
        usual = np.exp(running_mean(np.log(pauses))) if pauses else NEVER
        kinds = {
            "sent": [x for x in events if x[1]],
            "received": [x for x in events if not x[1]],
            "new_partners": firsts,
        }
        return found | {
            "events_since_new_partner": self.clock - firsts[-1][3] if firsts else NEVER,
            "partners": len(firsts),
            "run_with_one_partner": next(
                (n for n, x in enumerate(met[::-1]) if x != met[-1]), len(met)
            ),
            "share_of_new_partners": running_mean(is_new),
            "share_of_repeats": running_mean(
                [a == b for a, b in zip(met, [None, *met], strict=False)]
            ),
            "usual_pause": usual,
            "idle_time_over_usual_pause": found["idle_time"] / usual if pauses else NEVER,
            **{
                f"{kind}_{span}": self.faded(part, half_life)
                for kind, part in kinds.items()
                for span, half_life in zip(SPANS, HALF_LIVES, strict=True)
            },
        }

    def pair(self, u, v):
        events, met = [x for x in self.of[u] if x[0] == v], [x[0] for x in self.of[u]]
        pauses, found = self.common(events)
        usual = (events[-1][2] - events[0][2]) / len(events) if pauses else NEVER
        moves = {a: b for a, b in pairwise(met) if a != b}
        found |= {
            "usual_pause": usual,
            "idle_time_over_usual_pause": found["idle_time"] / usual if pauses else NEVER,
            **{
                f"events_{x}": self.faded(events, y) for x, y in zip(SPANS, HALF_LIVES, strict=True)
            },
            "came_next_last_time": int(bool(met) and moves.get(met[-1]) == v),
            "share_of_source": len(events) / max(len(met), 1),
            "last_weight": events[-1][4] if events else 0,
            "total_weight": sum(x[4] for x in events),
        }
        for end, own, other in (("source", u, v), ("target", v, u)):
            back = [at for at, x in enumerate(reversed(self.of[own])) if x[0] == other]
            found |= {
                f"among_last_5_of_{end}": sum(0.8**at for at in back),
                f"among_last_30_of_{end}": sum(0.97**at for at in back),
                f"place_among_partners_of_{end}": min(self.partners(own).index(other), 32)
                if back
                else 32,
                f"events_until_last_of_{end}": self.of[own][-1][3] - events[-1][3]
                if back
                else NEVER,
                f"later_events_of_{end}": back[0] if back else NEVER,
            }
            for span, half_life in zip(SPANS[2:], HALF_LIVES[2:], strict=True):
                whole = self.faded(self.of[own], half_life) or 1
                found[f"share_of_{end}_{span}"] = self.faded(events, half_life) / whole
        return found

    def steps(self, node, to_middle):
        clocks = {x[0]: x[3] for x in self.of[node]}
        return {
            x: 1
            / np.array(
                [
                    1,
                    1 + at,
                    1 + (self.clock - clocks[x]) / 20,
                    len(self.partners(x)) ** (to_middle / 2),
                ]
            )
            for at, x in enumerate(self.partners(node)[:20])
        }

    def walks(self, u, v):
        first, last, totals = self.steps(u, True), self.steps(v, True), np.zeros((2, 4))
        for middle, weights in first.items():
            totals[0] += weights * last.get(middle, 0)
            for far, second in self.steps(middle, False).items():
                totals[1] += weights * second * last.get(far, 0) * (far != u)
        return dict(zip(CONTACT_FEATURES[-8:], totals.ravel(), strict=True))


def running_mean(values):
    mean = 0.0
    for count, value in enumerate(values, 1):
        mean += (value - mean) / min(count, 10)
    return mean


@pytest.mark.parametrize("kind", KINDS)
def test_every_feature_equals_a_naive_count_of_earlier_events(kind):
    log = random_log(kind)
    rows = np.arange(5, log.n_edges, 13)
    asked = ask(log, rows, np.where(rows % 3, log.targets[rows], log.targets[rows // 2]))
    met = ContactHistory(log, HALF_LIVES).replay(asked)
    assert met.features["source_partners"].max() > 32
    for at, (u, v, now, _) in enumerate(zip(*asked, strict=True)):
        if u == v:
            continue
        past = Past(log, now)
        parts = {"source": past.node(u), "target": past.node(v), "pair": past.pair(u, v)}
        expected = {f"{x}_{name}": y for x in parts for name, y in parts[x].items()} | past.walks(
            u, v
        )
        for name in CONTACT_FEATURES:
            assert met.features[name][at] == pytest.approx(expected[name], rel=1e-3, abs=1e-9), name
        assert [x for x in met.partners[1, :, at] if x >= 0] == past.partners(v)[:8]


@pytest.mark.parametrize("kind", KINDS)
def test_features_at_a_time_are_those_of_a_log_cut_just_before_it(kind):
    log = random_log(kind)
    asked = ask(log, rows := np.arange(log.n_edges), log.targets)
    whole = pd.DataFrame(ContactHistory(log, HALF_LIVES).replay(asked).features)
    assert (asked.visible < rows).mean() > 0.5
    for row in rows[::29]:
        alone = Questions._make(column[row : row + 1] for column in asked)
        cut = ContactHistory(log.head(asked.visible[row]), HALF_LIVES).replay(alone).features
        assert pd.DataFrame(cut).iloc[0].tolist() == whole.iloc[row].tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("new_only", [False, True])
def test_candidates_are_distinct_and_begin_with_partners(kind, new_only):
    log = random_log(kind)
    sources, _, times, visible = ask(log, np.arange(400, log.n_edges, 41), None)
    targets = set(log.nodes_of_side(True).tolist())
    for width in (16, 400):
        found = ContactHistory(log, HALF_LIVES).candidates(sources, times, visible, width, new_only)
        for u, now, row in zip(sources, times, found.tolist(), strict=True):
            past, row = Past(log, now), [x for x in row if x >= 0]
            partners = past.partners(u)
            assert len(set(row)) == len(row) and set(row) <= targets - {u}
            assert not set(row) & set(partners) if new_only else set(partners[:width]) <= set(row)
            if width == 400:
                assert {x for y in partners[:20] for x in past.partners(y)[:20]} & targets <= {
                    *row,
                    u,
                    *partners,
                }


@pytest.mark.one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_rivals_are_drawn_at_the_stated_rates(kind):
    log, rng, n_draws = random_log(kind), np.random.default_rng(0), 200_000
    now, nodes = log.times[150], log.nodes_of_side(True)
    visible = np.full(len(nodes), log.times.searchsorted(now))
    met = ContactHistory(log, HALF_LIVES).replay(
        Questions(nodes, nodes, 0.0 * nodes + now, visible)
    )
    busy, busy_rate = draw_busy(log, visible[:1], HALF_LIVES[1], n_draws, True, rng)
    rivals = UniformRivals(log, first_events(log, 300), 300, True)
    flat, flat_rate = rivals.draw(visible[:1], n_draws, rng)
    is_known = met.features["target_partners"] > 0
    for drawn, expected in (
        (busy, busy_rate[0] * activity(met.features, "target")),
        (flat, flat_rate[0] * is_known),
    ):
        counts = np.bincount(drawn[0], minlength=log.n_nodes)[nodes]
        assert (
            not is_known.all() and (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 0.01).all()
        )
