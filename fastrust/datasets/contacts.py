"""A generator of messages between colleagues."""

import numpy as np
import pandas as pd

from .._core.checks import check_count, check_memory

_START, _SPAN = 1_704_067_200, 365 * 86_400  # the year 2024
_TEAM_SIZE, _N_TOPICS = 25, 60
#: The share of a person's contacts that are in their team, and of messages that end a talk.
_IN_TEAM, _LAST = 0.8, 0.4
_MEAN_PAUSE = 600


def make_contacts(
    n_nodes: int = 500, n_events: int = 10_000, *, random_state: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Messages in order of time: source, target and time; and the people: node, team, topics, age.

    Each person has a few close contacts and many loose ones, mostly in their team. Messages come in
    short talks, in which either may write. Topics follow the team loosely; age plays no part.

    >>> [table.shape for table in make_contacts(50, 400, random_state=0)]
    [(400, 3), (50, 4)]
    """
    n_nodes, n_events = check_count("n_nodes", n_nodes, 2), check_count("n_events", n_events)
    check_memory("generating these messages", 100 * (n_events + 3 * n_nodes), "ask for fewer")
    rng = np.random.default_rng(random_state)
    talks = np.cumsum(rng.random(n_events) < _LAST)
    n_talks, activity = talks[-1] + 1, rng.lognormal(0, 1, n_nodes)
    callers = rng.choice(n_nodes, n_talks, p=activity / activity.sum())
    # A caller's nth contact is always the same person, as it is a hash of the two numbers.
    hashes = pd.util.hash_array(callers << 32 | rng.zipf(1.4, n_talks) % 2**32).view(np.int64) >> 1
    in_team = callers // _TEAM_SIZE * _TEAM_SIZE + hashes % _TEAM_SIZE
    called = np.where(hashes // _TEAM_SIZE % 100 < 100 * _IN_TEAM, in_team, hashes >> 20) % n_nodes
    called = np.where(called == callers, (called + 1) % n_nodes, called)

    firsts = talks.searchsorted(talks)
    pauses = np.cumsum(rng.exponential(_MEAN_PAUSE, n_events))
    times = _START + (_SPAN * rng.random(n_talks)[talks] + pauses - pauses[firsts]).astype(np.int64)
    is_reply = (rng.random(n_events) < 0.6) & (firsts < np.arange(n_events))
    ends, ids = np.array([callers, called])[:, talks], rng.permutation(n_nodes)
    sources, targets = ids[np.where(is_reply, ends[::-1], ends)]
    events = pd.DataFrame({"source": sources, "target": targets, "time": times})

    teams = np.arange(n_nodes) // _TEAM_SIZE
    own = 7 * teams[:, None] + rng.integers(5, size=(n_nodes, 2))
    topics = np.column_stack([own, rng.integers(_N_TOPICS, size=n_nodes)]) % _N_TOPICS
    people = {
        "node": ids,
        "team": [f"team{team}" for team in teams.tolist()],
        "topics": ["|".join(f"t{x}" for x in sorted(set(row))) for row in topics.tolist()],
        "age": rng.integers(20, 65, n_nodes),
    }
    return (
        events.sort_values("time", kind="stable", ignore_index=True),
        pd.DataFrame(people).sort_values("node", ignore_index=True),
    )
