"""Running tallies of a history, and the features that they give a pair."""

import math
from collections.abc import Iterable

import numpy as np

from .._compute import even_blocks, kernels
from .._compute.contract import Bytes, Counts, Doubles, Ids
from ..graph.adjacency import Rows
from ..graph.events import Events
from ..graph.motifs import SIGNED_TRIADS
from ..graph.view import SIGN_BY_STATE, Columns
from .constants import HistoryConstants
from .evidence import TRIAD_SHARES, triad_shares

# The layout of csrc/history/replay.hpp.
_MEMORIES = ("just_now", "lately", "this_season")
_TALLIES = (
    *("ratings", "trust", "distrust", "rating_total", "last_rating", "recent_mood", "standing"),
    *("certainty", "time_since_first", "time_since_last"),
    *(f"{sign}_{span}" for span in _MEMORIES for sign in ("trust", "distrust")),
)
_SIDES = [(end, way) for end in ("source", "target") for way in ("given", "received")]
_ARC = ("sign", "trusts", "distrusts", "rating", "age")
_NAMES = [
    *(f"{end}_{tally}_{way}" for end, way in _SIDES for tally in _TALLIES),
    *(f"{arc}_{field}" for arc in ("previous", "reverse") for field in _ARC),
    *SIGNED_TRIADS.names,
]
_SPANS = ("", "_lately", "_this_season")
HISTORY_FEATURES = [
    *(name for name in _NAMES if "rating_total" not in name),
    *(
        f"{end}_{name}_{way}"
        for end, way in _SIDES
        for name in (*(f"trust_share{span}" for span in _SPANS), "mean_rating")
    ),
    "expected_trust",
    *TRIAD_SHARES,
]
#: The age, in spans, of what has never happened.
_NEVER = 1e6
_STEP_EVENTS = 2**17


def time_span(times: Doubles) -> float:
    """The unit in which features measure time: how long the bulk of a history took."""
    early, late = np.quantile(times, [0.02, 0.98]) if len(times) else (0, 0)
    return float(late - early) or 1.0


class History:
    """The tallies after the first so many events of a log. It only moves forward.

    An event that is dated after `present` counts as having happened then.
    """

    def __init__(
        self, events: Events, span: float, constants: HistoryConstants, present: float = math.inf
    ) -> None:
        self.events, self.span, self.constants, self.present = events, span, constants, present
        # Twice what is needed, so that starting afresh is rare. Untouched zeros cost no memory.
        self.max_events, n_rows = 2 * events.n_edges + 1024, 2 * events.n_nodes + 1024
        self.strengths = np.zeros(self.max_events)
        self.tallies = np.zeros((2 * n_rows, len(_TALLIES)))
        self.arcs = np.zeros((2 * self.max_events, len(_ARC)))
        neighbors, self.slot_arcs = np.zeros((2, 8 * self.max_events), np.int32)
        starts, ends = np.zeros((2, n_rows), np.int64)
        self.rows = Rows(starts, ends, neighbors)
        self.table = np.zeros((1 << (3 * self.max_events // 2).bit_length(), 2), np.int64)
        self.used = np.zeros(3, np.int64)
        self.fading = np.log(2) / (span * np.array(constants.half_lives))

    @property
    def n_events(self) -> int:
        return int(self.used[0])

    def can_become(
        self,
        events: Events,
        span: float,
        constants: HistoryConstants,
        present: float,
        n_events: int,
    ) -> bool:
        """Whether moving forward can give that history. `events` begins as our own do."""
        has_room = events.n_edges <= self.max_events and events.n_nodes < len(self.rows.starts)
        if (
            not has_room
            or (span, constants) != (self.span, self.constants)
            or n_events < self.n_events
        ):
            return False
        latest = events.times[self.n_events - 1] if self.n_events else -math.inf
        return present == self.present or bool(latest <= min(present, self.present))

    def advance(self, n_events: int) -> None:
        """Take in the events up to `n_events`, in steps that let Ctrl-C through."""
        nobody = np.array([self.events.n_nodes], np.int32)
        for stop in even_blocks(n_events, _STEP_EVENTS)[self.used[0] // _STEP_EVENTS + 1 :]:
            if stop > self.used[0]:
                self._replay(nobody, nobody, np.zeros(1), np.array([stop]))

    def describe(self, sources: Ids, targets: Ids, times: Doubles, visible: Counts) -> Columns:
        """Features at `times`, each after its number of `visible` events."""
        raw = self._replay(sources, targets, times, visible)
        columns = dict(zip(_NAMES, np.ascontiguousarray(raw.T), strict=True))
        for name, values in columns.items():
            if "time_since" in name or name.endswith("_age"):
                columns[name] = np.minimum(values / self.span, _NEVER)
        for name in ("previous_sign", "reverse_sign"):
            columns[name] = SIGN_BY_STATE[columns[name].astype(int)]
        prior = 0.5 * self.constants.prior_trust
        for end, way in _SIDES:
            for span in _SPANS:
                trust, distrust = (columns[f"{end}_{x}{span}_{way}"] for x in ("trust", "distrust"))
                columns[f"{end}_trust_share{span}_{way}"] = (trust + prior) / (
                    trust + distrust + 0.5
                )
            total = columns.pop(f"{end}_rating_total_{way}")
            columns[f"{end}_mean_rating_{way}"] = total / (columns[f"{end}_ratings_{way}"] + 1)
        standings = columns["source_standing_given"] + columns["target_standing_received"]
        return columns | {"expected_trust": standings} | triad_shares(columns)

    def arc_states(self, sources: Ids, targets: Ids) -> tuple[Bytes, Bytes]:
        """The state of each pair's own arc, and of its reverse arc."""
        raw = self._replay(sources, targets, np.zeros(len(sources)), None)
        own, reverse = (raw[:, _NAMES.index(f"{arc}_sign")] for arc in ("previous", "reverse"))
        return own.astype(np.uint8), reverse.astype(np.uint8)

    def _replay(
        self, sources: Ids, targets: Ids, times: Doubles, visible: Counts | None
    ) -> Doubles:
        events, (starts, ends, neighbors) = self.events, self.rows
        if visible is None:
            visible = np.zeros(len(sources), np.int64)
        fresh = slice(self.used[0], visible.max(initial=0))
        self.strengths[fresh] = np.nan_to_num(events.weights[fresh] - events.threshold)
        dates = events.times
        if fresh.stop > fresh.start and dates[fresh.stop - 1] > self.present:
            dates = np.minimum(dates, self.present)
        features = np.zeros((len(sources), len(_NAMES)))
        for start in range(0, len(sources), 4096):
            kernels.replay(
                events.sources, events.targets, self.strengths, dates, not events.directed,
                self.tallies, self.arcs, starts, ends, neighbors, self.slot_arcs, self.table,
                self.used, self.fading, SIGNED_TRIADS.table, sources, targets, times, visible,
                features, start, min(start + 4096, len(sources)),
            )  # fmt: skip
        return features


class IdleHistories:
    """The histories that calls have left behind, so that the next need not start from nothing.

    One that is in use is not here, so neither an interrupt nor a fork finds it half advanced.
    """

    #: One for the present, and one for a walk through the past.
    _MOST = 2

    def __init__(self, histories: Iterable[History] = ()) -> None:
        self.histories = list(histories)

    def within(self, n_events: int) -> "IdleHistories":
        """Those that a change after the first `n_events` leaves valid."""
        return IdleHistories(x for x in self.histories if x.n_events <= n_events)

    def take(
        self,
        events: Events,
        span: float,
        constants: HistoryConstants,
        present: float,
        n_events: int,
    ) -> History:
        """One that has seen at most `n_events`."""
        usable = [
            x for x in self.histories if x.can_become(events, span, constants, present, n_events)
        ]
        if not usable:
            del self.histories[: 1 - self._MOST]
            return History(events, span, constants, present)
        self.histories.remove(history := max(usable, key=lambda x: x.n_events))
        history.events, history.present = events, present
        return history

    def put_back(self, history: History) -> None:
        self.histories = [*self.histories, history][-self._MOST :]
