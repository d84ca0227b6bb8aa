"""One model in a service: readers, writers, checkpoints and forked workers at once."""

import copy
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

import fastrust as fr
from fastrust._core.locking import ModelLock
from fastrust._core.saved import Saved
from tests import zoo

pytestmark = pytest.mark.one_backend

N_UPDATES = 24
LATEST = zoo.network()["time"].max()
ASKED = [*zoo.PAIRS, (-5, 3), (-5, -6), *((1000 + n, 2) for n in range(N_UPDATES))]


class Service(NamedTuple):
    """How to give a model its nth batch, and a question whose answer shows every batch."""

    teach: object
    ask: object


def rows(n):
    rng = np.random.default_rng(n)
    return rng.normal(size=(4, 4)), np.array([0, 1, 0, n % 2])


ON_ROWS = Service(
    lambda model, n: model.partial_fit(*rows(n)), lambda model: model.decision_function(zoo.ROWS)
)
ON_RATINGS = Service(
    lambda model, n: model.update([(1000 + n, 2, 1), (1, 1000 + n, 5), (2, 3, 1 + n % 5)]),
    lambda model: model.recommend([1, 2, -5, 1003], k=60)[["item", "score", "rating"]],
)
ON_EVENTS = Service(
    lambda model, n: model.update([(1000 + n, x, -1, LATEST + n) for x in (2, 3, 7)]),
    lambda model: model.decision_function(ASKED),
)
SERVICES = {
    **dict.fromkeys(("OnlineTransferClassifier", "OTLMS", "HomOTLMS", "KernelPA"), ON_ROWS),
    "ELMClassifier": ON_ROWS,
    "ELMRegressor": ON_ROWS._replace(ask=lambda model: model.predict(zoo.ROWS)),
    **dict.fromkeys(("RatingPredictor", "ALS", "TLNNLF", "MLF", "CMF", "NLF"), ON_RATINGS),
    "Recommender": ON_RATINGS._replace(
        ask=lambda model: model.recommend([1, 2, -5, 1003], k=60)[["item", "score"]]
    ),
    **dict.fromkeys(("TrustForecaster", "LinkForecaster"), ON_EVENTS),
}


def test_every_model_that_can_learn_more_is_served():
    classes = {name: getattr(fr, name) for name in zoo.ZOO}
    assert {x for x, cls in classes.items() if {"update", "partial_fit"} & set(dir(cls))} == set(
        SERVICES
    )


@pytest.fixture
def eager_switching():
    before = sys.getswitchinterval()
    sys.setswitchinterval(2e-5)
    yield
    sys.setswitchinterval(before)


def in_a_child(answer):
    """What `answer()` returns in a forked process."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os.write(writing, answer())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        found = pipe.read()
    os.waitpid(child, 0)
    return found


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", SERVICES)
def test_every_answer_is_that_of_a_state_between_updates(
    name, tmp_path, monkeypatch, eager_switching
):
    (teach, question), model = SERVICES[name], zoo.fitted(name)
    twin, order, batch, done = copy.deepcopy(model), [], threading.local(), threading.Event()
    transact = ModelLock._transact

    def ask(some_model):
        return np.asarray(question(some_model), float).tobytes()

    def noting_the_order(lock, owner, call):
        if owner is model and hasattr(batch, "n"):
            order.append(batch.n)
        return transact(lock, owner, call)

    def write(first):
        for batch.n in range(first, N_UPDATES, 2):
            teach(model, batch.n)

    def checkpoint():
        model.save(tmp_path / "model")
        return ask(fr.load(tmp_path / "model"))

    def worker():
        answer = ask(model)
        vars(batch).clear()
        ask(teach(model, N_UPDATES))
        return answer

    def until_done(read):
        return [read(), *(read() for _ in iter(done.is_set, True))]

    ask(teach(copy.deepcopy(model), 0))  # a fork must not meet a first import or compilation
    monkeypatch.setattr(ModelLock, "_transact", noting_the_order)
    readers = [
        lambda: ask(model),
        lambda: ask(model),
        checkpoint,
        lambda: ask(pickle.loads(pickle.dumps(model))),
        lambda: in_a_child(worker),
    ]
    with ThreadPoolExecutor(len(readers) + 2) as pool:
        reading = [pool.submit(until_done, read) for read in readers]
        try:
            list(pool.map(write, (0, 1)))
        finally:
            done.set()
    answers = {answer for reader in reading for answer in reader.result()}

    assert sorted(order) == list(range(N_UPDATES))
    states = [ask(twin), *(ask(teach(twin, n)) for n in order)]
    assert ask(model) == checkpoint() == states[-1]
    assert answers <= set(states) and len(answers) > 2


def test_readers_share_a_model_and_a_waiting_writer_holds_back_later_ones():
    lock, log, both_in, may_leave = ModelLock(), [], threading.Barrier(3), threading.Event()

    def first_readers():
        both_in.wait(10)
        may_leave.wait(10)
        lock.reading(log.append, "nested")

    def wait_for(n_queued):
        while len(lock._queue) < n_queued:
            may_leave.wait(0.001)

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(lock.reading, first_readers) for _ in range(2)]
        both_in.wait(10)
        calls.append(pool.submit(lock.writing, pool, lambda transaction: log.append("write")))
        wait_for(3)
        calls.append(pool.submit(lock.reading, log.append, "late"))
        wait_for(4)
        may_leave.set()
    assert not any(call.exception() for call in calls)
    assert log == ["nested", "nested", "write", "late"]


def test_a_subclass_may_build_its_own_calls_from_ours():
    class Learner(fr.ELMClassifier):
        def relearn(self, X, y):
            return self.fit(X, y).partial_fit(X, y).predict(X)

    assert Learner().relearn([[0], [1]], [0, 1]).tolist() == [0, 1]


def test_a_cache_that_is_filled_meanwhile_does_not_break_a_copy():
    class Name(str):
        """Looking at it stands for a switch to a reader that fills a cache."""

        def __hash__(self):
            vars(model)[f"_cache{len(vars(model))}"] = None
            return str.__hash__(self)

        def endswith(self, suffix):
            return not hash(self)

    model = fr.ALS()
    vars(model)[Name("name")], model.fitted_ = 1, 2
    assert model.__sklearn_is_fitted__()
    assert Saved.__getstate__(model)["fitted_"] == 2
