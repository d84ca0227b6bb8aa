"""Replaying a log of events, for features that see only what came before."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

import numpy as np

from .._compute import even_blocks
from .._compute.contract import Counts
from .._compute.contract.groups import Links, Log, Questions
from ..graph.events import Events

_STEP_EVENTS = 2**17


class History(ABC):
    """Tallies after the first so many events of a log. It only moves forward.

    `settings` are whatever else the tallies depend on. An event that is dated after `present`
    counts as having happened then.
    """

    def __init__(self, events: Events, settings: object, present: float) -> None:
        self.events, self.settings, self.present = events, settings, present
        # Twice what is needed, so that starting afresh is rare. Untouched zeros cost no memory.
        self.max_events, self.n_rows = 2 * events.n_edges + 1024, 2 * events.n_nodes + 1024
        table = np.zeros((1 << (3 * self.max_events // 2).bit_length(), 2), np.int64)
        self.links = Links(table, np.zeros(2, np.int64))

    @property
    def n_events(self) -> int:
        return int(self.links.used[0])

    @property
    def log(self) -> Log:
        events = self.events
        columns = events.sources, events.targets, events.weights, events.times
        return Log(*columns, float(self.present), not events.directed)

    def can_become(self, events: Events, settings: object, present: float, n_events: int) -> bool:
        """Whether moving forward can give that history. `events` begins as our own do."""
        has_room = events.n_edges <= self.max_events and events.n_nodes < self.n_rows
        if not has_room or settings != self.settings or n_events < self.n_events:
            return False
        latest = events.times[self.n_events - 1] if self.n_events else -math.inf
        return present == self.present or bool(latest <= min(present, self.present))

    def advance(self, n_events: int) -> None:
        """Take in the events up to `n_events`, in steps that let Ctrl-C through."""
        if n_events <= (n_before := self.n_events):
            return
        nobody = np.array([self.events.n_nodes], np.int32)
        for stop in even_blocks(n_events, _STEP_EVENTS)[n_before // _STEP_EVENTS + 1 :]:
            self.replay(Questions(nobody, nobody, np.zeros(1), np.array([stop])))

    @abstractmethod
    def replay(self, asked: Questions) -> object:
        """The kernel's answers. The questions are in order of time."""


Tallies = TypeVar("Tallies", bound=History)


class IdleHistories(Generic[Tallies]):
    """The histories that calls have left behind, so that the next need not start from nothing.

    One that is in use is not here, so neither an interrupt nor a fork finds it half advanced.
    """

    #: One for the present, and one for a walk through the past.
    _MOST = 2

    def __init__(self, histories: Iterable[Tallies] = ()) -> None:
        self.histories = list(histories)

    def within(self, n_events: int) -> "IdleHistories[Tallies]":
        """Those that a change after the first `n_events` leaves valid."""
        return IdleHistories(x for x in self.histories if x.n_events <= n_events)

    def take(
        self, events: Events, settings: object, present: float, n_events: int
    ) -> Tallies | None:
        """One that has seen at most `n_events`. If there is none, room is made for a new one."""
        usable = [x for x in self.histories if x.can_become(events, settings, present, n_events)]
        if not usable:
            del self.histories[: 1 - self._MOST]
            return None
        self.histories.remove(history := max(usable, key=lambda x: x.n_events))
        history.events, history.present = events, present
        return history

    def put_back(self, history: Tallies) -> None:
        self.histories = [*self.histories, history][-self._MOST :]


def first_events(log: Events, n_events: int) -> Counts:
    """By node, the place of its first event among so many; `n_events` if it has none."""
    first = np.full(log.n_nodes + 1, n_events)
    for ends in (log.sources, log.targets):
        np.minimum.at(first, ends[:n_events], np.arange(n_events))
    return first
