"""Training examples: a slice of the clicks is hidden, and sought from tables that lack it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Counts, Ids, Singles
from .._compute.contract.groups import Choice, Queries, Table
from .._lists.growth import GrowingRows
from .._lists.rows import SparseRows
from .features import TIME, VALUE
from .network import Examples
from .tables import Tables

#: Slices are taken until there are so many examples, but no more than _MOST_SLICES.
_ENOUGH, _MOST_SLICES = 5000, 3
_MOST_EXAMPLES = 12_000
#: A slice draws on so many users. A next click is found less often, so that takes more of them.
_USERS, _USERS_IN_ORDER = 12_000, 40_000
#: Of a user's clicks; less of a long history, which has enough to find without being thinned.
_HIDDEN_SHARE, _LONG_HISTORY = 0.2, 40
#: This share of a slice's users is hidden whole. Each is asked several times, with a few clicks as
#: a session has or, at this share of the times, with their friends alone.
_NEWCOMER_SHARE, _SESSIONS, _LONGEST_SESSION, _FRIENDS_ONLY_SHARE = 0.12, 8, 5, 0.4
_MOST_NEWCOMERS, _MOST_SESSIONS = 700, 2000
_GROUP = 512
Mask = NDArray[np.bool_]
NO_ROWS = Table(
    np.zeros(1, np.int64),
    np.zeros(2, np.int64),
    np.empty(0, np.int32),
    np.empty((0, 0), np.float32),
)


def find_examples(
    clicks: SparseRows,
    friends: GrowingRows,
    build: Callable[[SparseRows], Tables],
    choose: Callable[[Tables], Choice],
    is_ordered: bool,
    rng: np.random.Generator,
) -> list[Examples]:
    """`build` makes the tables of some clicks, and `choose` says how many candidates they give."""
    examples: list[Examples] = []
    for turn in range(_MOST_SLICES):
        able = np.flatnonzero(clicks.counts > 1 + turn * is_ordered).astype(np.int32)
        if not len(able) or sum(len(x.labels) for x in examples) >= _ENOUGH:
            break
        chosen = rng.permutation(able)[: _USERS_IN_ORDER if is_ordered else _USERS]
        newcomers, others = np.split(
            chosen, [min(int(_NEWCOMER_SHARE * len(chosen)), _MOST_NEWCOMERS)]
        )
        sessions = np.tile(newcomers, _SESSIONS)[:_MOST_SESSIONS]
        order = rng.permutation(len(sessions) + len(others))
        users, is_session = np.append(sessions, others)[order], order < len(sessions)
        n_kept = np.where(is_session, rng.integers(1, _LONGEST_SESSION + 1, len(users)), -1)
        n_kept[
            is_session
            & (rng.random(len(users)) < _FRIENDS_ONLY_SHARE)
            & (friends.lengths(users) > 0)
        ] = 0

        rows, entries = clicks.take(users), clicks.entries_of(users)[0]
        is_shown, is_sought = (
            _cut_in_order(rows, n_kept, turn, rng) if is_ordered else _cut(rows, n_kept, rng)
        )
        is_visible = np.ones(len(clicks.columns), bool)
        is_visible[entries] = is_shown & ~is_session.repeat(rows.counts)
        tables = build(clicks.where(is_visible))
        targets = rows.where(is_sought & (rows.values[:, VALUE] >= tables.high))
        known = rows.where(is_shown), friends.take(np.where(n_kept > 0, len(friends), users))
        histories, their_friends = (GrowingRows.of(x).table for x in known)
        asked = Queries(
            np.flatnonzero(targets.counts).astype(np.int32), histories, their_friends, NO_ROWS
        )
        examples += _labelled(tables, asked, choose(tables), targets)
        del tables  # before the next are built
    return _regrouped(examples, rng)


def _cut(rows: SparseRows, n_kept: Counts, rng: np.random.Generator) -> tuple[Mask, Mask]:
    """The clicks to show and those to find: about `n_kept` of a row, or most of it for -1."""
    hidden = _HIDDEN_SHARE * np.minimum(np.sqrt(_LONG_HISTORY / rows.counts), 1)
    shares = np.minimum(np.where(n_kept < 0, 1, n_kept / rows.counts), 1 - hidden)
    is_shown = rng.random(len(rows.columns)) < shares.repeat(rows.counts)
    return is_shown, ~is_shown


def _cut_in_order(
    rows: SparseRows, n_kept: Counts, turn: int, rng: np.random.Generator
) -> tuple[Mask, Mask]:
    """A click is sought, with any of the same instant: a session's at random, else the latest."""
    lengths, times = rows.counts, rows.values[:, TIME]
    last = rows.offsets[1:] - 1 - np.where(n_kept < 0, turn, rng.integers(lengths - 1))
    ages = last.repeat(lengths) - np.arange(len(times))
    # Where no click has an earlier time, there is only the order of the rows.
    is_tied = (times[rows.offsets[:-1]] == times[last]).repeat(lengths)
    is_sought = np.where(is_tied, ages == 0, times == times[last].repeat(lengths))
    n_tied = np.bincount(rows.row_numbers(), is_sought & (ages > 0), len(rows))
    oldest = np.where(n_kept < 0, lengths, n_kept + n_tied).repeat(lengths)
    return (ages > 0) & (ages <= oldest) & ~is_sought, is_sought


def _labelled(
    tables: Tables, asked: Queries, choice: Choice, targets: SparseRows
) -> list[Examples]:
    """The queries that have a target among their candidates, until there are enough."""
    examples: list[Examples] = []
    for first in range(0, len(asked.rows), step := _MOST_EXAMPLES // 4):
        some = asked._replace(rows=asked.rows[first : first + step])
        found: dict[int, Examples] = {}

        def label(
            queries: Counts,
            candidates: Ids,
            features: Singles,
            users: Ids = some.rows,
            found: dict[int, Examples] = found,
        ) -> None:
            sought = targets.take(users[queries])
            keys = np.append(
                np.sort(sought.row_numbers().astype(np.int64) << 32 | sought.columns), -2
            )
            wanted = np.arange(len(candidates))[:, None] << 32 | candidates
            labels = keys[keys[:-1].searchsorted(wanted)] == wanted
            useful = labels.any(axis=1)
            found[int(queries[0])] = Examples(
                features[useful], labels[useful].astype(np.float32), candidates[useful] >= 0
            )

        tables.describe(some, choice, label)
        examples += map(found.pop, sorted(found))
        if sum(len(x.labels) for x in examples) >= _MOST_EXAMPLES:
            break
    return examples


def _regrouped(examples: list[Examples], rng: np.random.Generator) -> list[Examples]:
    """In larger groups, so that a batch mixes the slices."""
    parts = [examples[at] for at in rng.permutation(len(examples)) if len(examples[at].labels)]
    examples.clear()
    while parts:
        group = [parts.pop()]
        while parts and sum(len(x.labels) for x in group) < _GROUP:
            group.append(parts.pop())
        examples.append(Examples(*map(np.concatenate, zip(*group, strict=True))))
    return examples
