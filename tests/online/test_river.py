import pytest

import fastrust as fr

checks = pytest.importorskip("river.checks")
from fastrust.online.river import RiverClassifier  # noqa: E402

pytestmark = pytest.mark.one_backend


def test_rivers_own_checks():
    checks.check_estimator(RiverClassifier())


@pytest.mark.parametrize("model", [None, fr.OTLMS(random_state=0)])
@pytest.mark.parametrize("n_features", [10, 2**12])
def test_sources_serve_before_any_row_and_labels_may_be_anything(model, n_features):
    source = [({"cheap": 1, "pills": 1}, ("spam", 1)), ({"agenda": 1, "notes": 2}, 0)] * 3
    adapter = RiverClassifier(model, [source], n_features).clone()
    assert adapter.predict_one({"cheap": 1, "pills": 1, "unheard": 1}) == ("spam", 1)
    adapter.learn_one({"invoice": 1}, "bill")
    assert set(adapter.predict_proba_one({})) == {("spam", 1), 0, "bill"}


def test_a_refused_row_changes_nothing():
    adapter = RiverClassifier(n_features=2)
    adapter.learn_one({"a": 1}, True)
    for x, message in (({"b": "red"}, "'b' is 'red'"), ({"b": 1, "c": 1}, "raise n_features")):
        with pytest.raises(ValueError, match=message):
            adapter.learn_one(x, False)
    assert adapter.predict_proba_one({"a": 1}) == {True: 1}


def test_sources_in_any_container_survive_cloning():
    rows, labels = [{"size": 1}, {"size": 9}] * 3, ["small", "large"] * 3
    for sources in ([zip(rows, labels, strict=True)], iter([list(zip(rows, labels, strict=True))])):
        assert RiverClassifier(sources=sources).clone().predict_one({"size": 8}) == "large"
    assert RiverClassifier(sources=()).clone().predict_one({"size": 8}) is None
