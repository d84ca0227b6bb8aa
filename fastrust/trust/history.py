"""Running tallies of a history, and the features that they give a pair."""

import math
from itertools import pairwise

import numpy as np

from .._compute import even_blocks, kernels
from .._compute.contract import Bytes, Counts, Doubles, Ids
from .._compute.contract.groups import Questions, Ratings
from .._pairs.history import History
from ..graph.adjacency import Rows
from ..graph.events import Events
from ..graph.motifs import SIGNED_TRIADS
from ..graph.view import SIGN_BY_STATE, Columns
from .constants import HistoryConstants
from .evidence import TRIAD_SHARES, triad_shares

# The layout of csrc/history/ratings.hpp.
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
_BLOCK_PAIRS = 4096


def time_span(times: Doubles) -> float:
    """The unit in which features measure time: how long the bulk of a history took."""
    early, late = np.quantile(times, [0.02, 0.98]) if len(times) else (0, 0)
    return float(late - early) or 1.0


class RatingHistory(History):
    def __init__(
        self, events: Events, span: float, constants: HistoryConstants, present: float = math.inf
    ) -> None:
        super().__init__(events, (span, constants), present)
        self.span, self.constants = span, constants
        neighbors, slot_arcs = np.zeros((2, 8 * self.max_events), np.int32)
        starts, ends = np.zeros((2, self.n_rows), np.int64)
        self.rows = Rows(starts, ends, neighbors)
        self.ratings = Ratings(
            tallies=np.zeros((2 * self.n_rows, len(_TALLIES))),
            arcs=np.zeros((2 * self.max_events, len(_ARC))),
            starts=starts,
            ends=ends,
            neighbors=neighbors,
            slot_arcs=slot_arcs,
            n_slots=np.zeros(1, np.int64),
            fading=np.log(2) / (span * np.array(constants.half_lives)),
            motifs=SIGNED_TRIADS.table,
            threshold=float(events.threshold),
        )

    def describe(self, sources: Ids, targets: Ids, times: Doubles, visible: Counts) -> Columns:
        """Features at `times`, each after its number of `visible` events."""
        raw = self.replay(Questions(sources, targets, times, visible))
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
        times, visible = np.zeros(len(sources)), np.zeros(len(sources), np.int64)
        raw = self.replay(Questions(sources, targets, times, visible))
        own, reverse = (raw[:, _NAMES.index(f"{arc}_sign")] for arc in ("previous", "reverse"))
        return own.astype(np.uint8), reverse.astype(np.uint8)

    def replay(self, asked: Questions) -> Doubles:
        features = np.zeros((len(asked.sources), len(_NAMES)))
        for block in pairwise(even_blocks(len(features), _BLOCK_PAIRS)):
            kernels.replay_ratings(self.log, self.links, self.ratings, asked, features, *block)
        return features
