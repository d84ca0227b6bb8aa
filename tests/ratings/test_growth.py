"""Updates change tables in place. Nothing but their cost may show it."""

import copy
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust._core.locking import Transaction

pytestmark = pytest.mark.one_backend

RATINGS = fr.datasets.make_ratings(400, 200, 5000, random_state=0)
EVERYONE = [(user, item) for user in range(395, 412) for item in range(195, 207)]


def fitted(name="RatingPredictor"):
    return getattr(fr, name)(n_factors=3, n_iter=5, random_state=0).fit(RATINGS)


def batches(seed, count):
    """Ratings, likes and clicks of old and new users and items, often of a pair seen before."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        stars, likes, clicks = (rng.permutation(EVERYONE)[: rng.integers(5)] for _ in range(3))
        yield (
            [(*pair, rng.integers(1, 6)) for pair in stars.tolist()],
            [(*pair, rng.integers(2)) for pair in likes.tolist()],
            clicks.tolist(),
        )


def answers(model):
    lists = model.recommend(range(395, 412), k=300), model.similar_items([3], k=300)
    return np.concatenate([model.predict(EVERYONE), *(x.to_numpy().ravel() for x in lists)])


@pytest.mark.parametrize("name", ["RatingPredictor", "NLF"])
def test_a_run_of_updates_equals_one_that_reloads_after_each(name, tmp_path):
    running, reloaded = fitted(name), fitted(name)
    for batch in batches(0, 40):
        running.update(*batch)
        reloaded.update(*batch).save(tmp_path / "model")
        reloaded = fr.load(tmp_path / "model")
        np.testing.assert_array_equal(answers(running), answers(reloaded))


def test_replaced_rows_do_not_pile_up():
    model, busiest = fitted(), RATINGS["user"].mode()[0]
    for step in range(300):
        model.update([(busiest, 7, 1 + step % 5)])
    assert len(model.history_.pool.columns) < 2.5 * len(RATINGS)
    seen = {7, *RATINGS["item"][RATINGS["user"] == busiest]}
    assert set(model.recommend(busiest, k=200)["item"]) == set(RATINGS["item"]) - seen


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_and_its_original_go_their_own_ways(clone):
    def after(model, *seeds):
        for batch in (batch for seed in seeds for batch in batches(seed, 4)):
            model.update(*batch)
        return model

    original = after(fitted(), 0)
    twin = clone(original)
    after(original, 1), after(twin, 2), after(original, 3)
    np.testing.assert_array_equal(answers(original), answers(after(fitted(), 0, 1, 3)))
    np.testing.assert_array_equal(answers(twin), answers(after(fitted(), 0, 2)))


@pytest.mark.parametrize("n_writes", range(9))
def test_an_update_cut_short_leaves_no_trace(n_writes, monkeypatch):
    first = [(400, 200, 5), (1, 200, 1)]
    model, untroubled = fitted().update(first), fitted().update(first)
    write, allowed = Transaction.write, iter(range(n_writes))

    def write_a_few(*arguments):
        write(*arguments)
        if next(allowed, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "write", write_a_few)
        model.update([(400, 201, 1), (401, 200, 2), (402, 5, 2)])
    np.testing.assert_array_equal(answers(model), answers(untroubled))
    later = [(402, 202, 4), (401, 201, 4)]
    np.testing.assert_array_equal(answers(model.update(later)), answers(untroubled.update(later)))


@pytest.mark.parametrize("spell", [int, str])
def test_an_update_allocates_nothing_as_long_as_the_model(spell):
    users = np.arange(60_000).repeat(2)
    table = pd.DataFrame(
        {"user": map(spell, users), "item": np.arange(120_000) % 50, "rating": users % 5}
    )
    model = fr.ALS(n_factors=2, n_iter=1).fit(table).update([(spell(-1), 99, 3)])
    model.update([(spell(-2), 98, 3)])
    tracemalloc.start()
    model.update([(spell(-3), 99, 3), (spell(5), 97, 1)]).recommend([spell(-3)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 60_000


def test_updates_from_several_threads_all_count():
    model = fitted("ALS")

    def join(user):
        model.update([(user, item, 3) for item in range(user % 7 + 1)])
        return set(model.recommend([user], k=200)["item"])

    with ThreadPoolExecutor(4) as pool:
        lists = list(pool.map(join, users := range(1000, 1120)))
    everything = set(RATINGS["item"])
    assert lists == [everything - set(range(user % 7 + 1)) for user in users]
